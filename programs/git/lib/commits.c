#include "lib/commits.h"

#include "lib/paths.h"

static struct {
  Commit **buckets;
  size_t size, count;
} table;

static Commit **bucket_for(const git_oid *id) {
  uint32_t hash;
  memcpy(&hash, id->id, sizeof hash);
  return &table.buckets[hash & (table.size - 1)];
}

static void table_insert(Commit *commit) {
  commit->next_in_bucket = *bucket_for(&commit->id);
  *bucket_for(&commit->id) = commit;
}

static void table_grow(void) {
  Commit **old = table.buckets;
  size_t old_size = table.size;
  table.size = old_size ? old_size * 4 : 64;
  table.buckets = allocate(table.size * sizeof *table.buckets);
  for (size_t i = 0; i < old_size; i++)
    for (Commit *commit = old[i], *next; commit; commit = next) {
      next = commit->next_in_bucket;
      table_insert(commit);
    }
  free(old);
}

Commit *commit_for(const git_oid *id) {
  if (table.count == table.size) table_grow();
  for (Commit *commit = *bucket_for(id); commit; commit = commit->next_in_bucket)
    if (same_id(&commit->id, id)) return commit;
  Commit *commit = allocate(sizeof *commit);
  commit->id = *id;
  table_insert(commit);
  table.count++;
  return commit;
}

const char *object_header(const char *raw, const char *name) {
  for (const char *line = raw, *value; *line && *line != '\n';) {
    if ((value = after(line, name)) && *value == ' ') return value + 1;
    line = strchrnul(line, '\n');
    line += *line == '\n';
  }
  return NULL;
}

const char *object_message(const char *raw) {
  const char *gap = strstr(raw, "\n\n");
  return gap ? gap + 2 : "";
}

// Whether a shallow clone ends at this commit.
static bool is_cut_off(const Commit *commit) {
  static Text ends;
  if (!ends.data && !file_read(format("%sshallow", git_repository_commondir(repo.git)), &ends))
    ends = text_of("");
  return ends.size && strstr(ends.data, hex(&commit->id));
}

Commit *commit_load(Commit *commit) {
  if (!commit || commit->raw.data) return commit;
  git_object_t type;
  commit->raw = object_read(&commit->id, &type);
  const char *raw = commit->raw.data, *tree = object_header(raw, "tree");
  commit->author = object_header(raw, "author");
  commit->committer = object_header(raw, "committer");
  if (type != GIT_OBJECT_COMMIT || !tree || !commit->author || !commit->committer)
    die("%s is not a valid commit", hex(&commit->id));
  check(git_oid_fromstr(&commit->tree, tree));
  for (const char *at = tree; !is_cut_off(commit) && (at = after(strchr(at, '\n'), "\nparent "));) {
    git_oid id;
    check(git_oid_fromstr(&id, at));
    PUSH(commit->parents, commit_for(&id));
  }
  commit->time = person_parse(commit->committer).date.seconds;
  commit->message = object_message(commit->committer);
  return commit;
}

Commit *commit_first_parent(Commit *commit) {
  return commit_load(commit)->parents.count ? commit_load(commit->parents.items[0]) : NULL;
}

const git_oid *commit_tree(Commit *commit) { return commit ? &commit_load(commit)->tree : NULL; }

char *commit_subject(Commit *commit) {
  Text subject = {0};
  message_subject(&subject, commit_load(commit)->message);
  return text_string(&subject);
}

char *commit_oneline(Commit *commit) {
  return format("%s %s", short_hex(&commit->id), commit_subject(commit));
}

Commit *commit_create(const git_oid *tree, Commits parents, const Person *author,
                      const char *message) {
  Text raw = {0};
  text_printf(&raw, "tree %s\n", hex(tree));
  VEC_EACH (parent, parents) text_printf(&raw, "parent %s\n", hex(&(*parent)->id));
  text_printf(&raw, "author %s\n", person_line(author ? *author : person_current("AUTHOR", true)));
  text_printf(&raw, "committer %s\n\n%s", person_line(person_current("COMMITTER", true)), message);
  git_oid id = object_write(raw, GIT_OBJECT_COMMIT);
  return commit_load(commit_for(&id));
}

static const char *skip_blank_lines(const char *message) {
  for (const char *end; *(end = message + strspn(message, " \t\r")) == '\n';) message = end + 1;
  return message;
}

// Adds the first paragraph to `out`, if given, and returns what follows it.
static const char *take_subject(Text *out, const char *message) {
  Text rest = text_of(skip_blank_lines(message)), line;
  for (bool is_first = true; text_next_line(&rest, &line); is_first = false) {
    line = text_trim_end(line);
    if (!line.size) break;
    if (out && !is_first) text_put(out, " ");
    if (out) text_add(out, line.data, line.size);
  }
  return rest.data;
}

void message_subject(Text *out, const char *message) { take_subject(out, message); }

const char *message_body(const char *message) {
  return skip_blank_lines(take_subject(NULL, message));
}

char *message_tidy(const char *message, bool drops_comments) {
  Text tidy = {0};
  bool has_gap = false;
  for (Text rest = text_of(message), line; text_next_line(&rest, &line);) {
    if (drops_comments && line.data[0] == '#') continue;
    line = text_trim_end(line);
    if (line.size)
      text_printf(&tidy, "%s%.*s\n", has_gap && tidy.size ? "\n" : "", (int)line.size, line.data);
    has_gap = !line.size;
  }
  return text_string(&tidy);
}

static bool ends_in_trailers(const char *message) {
  Texts lines = text_lines(text_of(message));
  for (size_t i = lines.count; i--;) {
    const char *line = lines.items[i].data;
    if (*line == '\n') return true;
    if (line[strcspn(line, ": \n")] != ':' && !after(line, "(cherry picked from")) break;
  }
  return false;
}

char *message_add_trailer(const char *message, const char *trailer) {
  char *tidy = message_tidy(message, false);
  if (equal(strstr(tidy, trailer), format("%s\n", trailer))) return tidy;
  return format("%s%s%s\n", tidy, ends_in_trailers(tidy) ? "" : "\n", trailer);
}

char *message_from_options(const Strings *paragraphs, const char *file) {
  Text message = {0};
  if (file && paragraphs->count) die("options '-m' and '-F' cannot be used together");
  if (equal(file, "-")) return read_input().data;
  if (file && !file_read(path_as_typed(file), &message))
    die("could not read log file '%s': %s", file, strerror(errno));
  VEC_EACH (paragraph, *paragraphs) {
    Text line = text_chomp(text_of(*paragraph));
    text_printf(&message, "%s%.*s\n", message.size ? "\n" : "", (int)line.size, line.data);
  }
  return message.data;
}
