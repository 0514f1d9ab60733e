// libgit2 reads only patches with git's headers, and does not look for a hunk that has moved.
#include "commands/commands.h"

typedef struct {
  long start, new_start;
  Text old, new;
  bool has_trailing_context;
} Part;

typedef struct {
  const char *from, *to; // NULL where the file does not exist
  uint32_t mode;
  VEC(Part) parts;
  Tally tally;
} Patch;
typedef VEC(Patch) Patches;

static const char *read_path(const char *text, int stripped) {
  const char *path =
      *text == '"' ? path_unquote(&text) : copy_string(text, strcspn(text, "\t\r\n"));
  if (equal(path, "/dev/null")) return NULL;
  for (; stripped-- && strchr(path, '/');) path = strchr(path, '/') + 1;
  return path;
}

static void read_part(Patch *patch, const Texts *lines, size_t *at, bool reverses) {
  long starts[2], left[2];
  char *cursor = lines->items[*at].data + strlen("@@");
  for (int i = 0; i < 2; i++) {
    if (!after(cursor, i ? " +" : " -"))
      die_with(STATUS_FATAL, "error: corrupt patch at line %zu", *at + 1);
    starts[i ^ reverses] = strtol(cursor + 2, &cursor, 10);
    left[i ^ reverses] = *cursor == ',' ? strtol(cursor + 1, &cursor, 10) : 1;
  }
  Part part = {starts[0], starts[1]};
  while (left[0] || left[1]) {
    Text line = ++*at < lines->count ? lines->items[*at] : text_of("?");
    char sign = *line.data;
    bool is_shared = sign == ' ' || sign == '\n', is_new = sign == (reverses ? '-' : '+');
    if (!strchr(" \n+-", sign) || (!is_new && !left[0]--) || ((is_shared || is_new) && !left[1]--))
      die_with(STATUS_FATAL, "error: corrupt patch at line %zu", *at + 1);
    if (sign != '\n') line = (Text){line.data + 1, line.size - 1};
    if (*at + 1 < lines->count && *lines->items[*at + 1].data == '\\' && ++*at)
      line = text_chomp(line);
    if (!is_new) text_add(&part.old, line.data, line.size);
    if (is_shared || is_new) text_add(&part.new, line.data, line.size);
    if (!is_shared) ++*(is_new ? &patch->tally.added : &patch->tally.removed);
    part.has_trailing_context = is_shared;
  }
  PUSH(patch->parts, part);
}

static void read_patches(Patches *patches, Text text, int stripped, bool reverses) {
  Texts lines = text_lines(text);
  bool is_in_header = false;
  for (size_t at = 0; at < lines.count; at++) {
    const char *line = lines.items[at].data;
    bool has_names =
        after(line, "--- ") && at + 1 < lines.count && after(lines.items[at + 1].data, "+++ ");
    if (after(line, "diff --git ") || (has_names && !is_in_header)) PUSH(*patches, (Patch){0});
    if (!patches->count) continue;
    Patch *patch = &patches->items[patches->count - 1];
    const char **from = reverses ? &patch->to : &patch->from,
               **to = reverses ? &patch->from : &patch->to;
    if (skip(&line, "diff --git ")) {
      is_in_header = true;
      *from = *to = read_path(line + strcspn(line, "\n") / 2 + 1, stripped);
    } else if (has_names) {
      *from = read_path(line + 4, stripped);
      *to = read_path(lines.items[++at].data + 4, stripped);
      if (!is_in_header && *from && *to) *from = *to;
    } else if (after(line, "@@ -")) {
      is_in_header = false;
      read_part(patch, &lines, &at, reverses);
    } else if (!is_in_header) {
      continue;
    } else if (after(line, "GIT binary patch") || after(line, "Binary files ") ||
               after(line, "copy from ")) {
      die_unsupported("a binary patch or a copy", "use `git checkout REVISION -- FILE`, or cp");
    } else if (skip(&line, "rename from ") || skip(&line, "rename to ")) {
      *(line[-2] == 'm' ? from : to) = read_path(line, 0);
    } else if (skip(&line, "new file mode ") || skip(&line, "deleted file mode ")) {
      *(*lines.items[at].data == 'n' ? from : to) = NULL;
      patch->mode = strtol(line, NULL, 8);
    } else if (skip(&line, reverses ? "old mode " : "new mode ")) {
      patch->mode = strtol(line, NULL, 8);
    }
  }
}

// Takes the place that is nearest to where the hunk says it is.
static bool apply_part(Text *content, const Part *part) {
  Text rest = *content, line, result = {0};
  long best = -1, least = 0;
  for (long number = 1;; number++) {
    long distance = labs(2 * (number - part->new_start) - 1);
    program_work(4);
    if ((best < 0 || distance < least) && rest.size >= part->old.size &&
        (part->has_trailing_context || rest.size == part->old.size) &&
        !memcmp(rest.data, part->old.data, part->old.size)) {
      best = (long)(content->size - rest.size);
      least = distance;
    }
    if (part->start <= 1 || !text_next_line(&rest, &line)) break;
  }
  if (best < 0) return false;
  text_add(&result, content->data, best);
  text_add(&result, part->new.data, part->new.size);
  text_add(&result, content->data + best + part->old.size, content->size - best - part->old.size);
  text_free(content);
  *content = result;
  return true;
}

typedef struct {
  File file;
  Text content;
} Draft;
typedef VEC(Draft) Drafts;

// The file as the patches so far have left it.
static Draft *draft_of(Drafts *drafts, const char *path, bool is_staged) {
  VEC_EACH (draft, *drafts) {
    if (equal(draft->file.path, path)) return draft;
  }
  if (*path == '/' || strstr(format("/%s/", path), "/../"))
    die_with(STATUS_FATAL, "error: invalid path '%s'", path);
  struct stat about;
  File file = is_staged ? index_file(path, 0) : (File){path, .is_on_disk = true};
  if (!is_staged && !lstat(path, &about))
    file.mode = S_ISLNK(about.st_mode)    ? MODE_LINK
                : about.st_mode & S_IXUSR ? MODE_PROGRAM
                                          : MODE_FILE;
  PUSH(*drafts, (Draft){file, file_content(&file)});
  return &drafts->items[drafts->count - 1];
}

static void apply_patch(Drafts *drafts, const Patch *patch, bool is_staged) {
  Draft result = {{.mode = MODE_FILE}, text_of("")};
  if (patch->from) {
    Draft *source = draft_of(drafts, patch->from, is_staged);
    if (!source->file.mode)
      die_with(1, "error: %s: %s", patch->from,
               is_staged ? "does not exist in index" : "No such file or directory");
    result = *source;
    source->file.mode = 0;
  }
  VEC_EACH (part, patch->parts) {
    if (!apply_part(&result.content, part))
      die_with(1, "error: patch failed: %s:%ld\nerror: %s: patch does not apply", patch->tally.name,
               part->start, patch->tally.name);
  }
  if (!patch->to && result.content.size) die_with(1, "error: removal patch leaves file contents");
  if (!patch->to) return;
  Draft *target = draft_of(drafts, patch->to, is_staged);
  if (target->file.mode)
    die_with(1, "error: %s: already exists in %s", patch->to,
             is_staged ? "index" : "working directory");
  *target = (Draft){{patch->to, patch->mode ? patch->mode : result.file.mode}, result.content};
}

static void print_stat(const Tallies *tallies) {
  int width = 0;
  size_t most = 1;
  VEC_EACH (tally, *tallies) {
    width = LARGER(width, SMALLER((int)strlen(tally->name), 50));
    most = LARGER(most, tally->added + tally->removed);
  }
  size_t bar = SMALLER(most, (size_t)(70 - width));
  Text out = {0};
  VEC_EACH (tally, *tallies) {
    size_t total = tally->added + tally->removed, added = (tally->added * bar + most / 2) / most;
    text_printf(&out, " %-*s |%5zu ", width, tally->name, total);
    text_repeat(&out, '+', (long)added);
    text_repeat(&out, '-', (long)((total * bar + most / 2) / most - added));
    text_put(&out, "\n");
  }
  stat_write_totals(&out, tallies);
  print_text(&out);
}

int command_apply(char **argv) {
  bool checks = false, has_stat = false, has_numbers = false, reverses = false, is_staged = false,
       to_both = false;
  int stripped = 1;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--check", &checks),
                                                     OPT_FLAG("--stat", &has_stat),
                                                     OPT_FLAG("--numstat", &has_numbers),
                                                     OPT_FLAG("-R --reverse", &reverses),
                                                     OPT_FLAG("--cached", &is_staged),
                                                     OPT_FLAG("--index", &to_both),
                                                     OPT_NUMBER("-p", &stripped),
                                                     {0}});
  if ((is_staged || to_both) && !repo.top) die("'--index' and '--cached' need a repository");
  if (*repo.prefix) die_unsupported("git apply in a subfolder", "run it at the top, with `git -C`");
  Patches patches = {0};
  if (!operands.count) PUSH(operands, "-");
  VEC_EACH (name, operands) {
    Text text = equal(*name, "-") ? read_input() : (Text){0};
    if (!text.data && !file_read(*name, &text))
      die_with(STATUS_FATAL, "error: can't open patch '%s': %s", *name, strerror(errno));
    read_patches(&patches, text, stripped, reverses);
  }
  if (!patches.count)
    die_with(STATUS_FATAL, "error: No valid patches in input (allow with \"--allow-empty\")");
  Tallies tallies = {0};
  Drafts drafts = {0};
  VEC_EACH (patch, patches) {
    if (!(patch->tally.name = patch->to ? patch->to : patch->from)) die("the patch names no file");
    PUSH(tallies, patch->tally);
    if (to_both && patch->from) {
      File staged = index_file(patch->from, 0), on_disk = disk_file(patch->from);
      if (!same_file(&staged, &on_disk))
        die_with(1, "error: %s: does not match index", patch->from);
    }
    if (checks || (!has_stat && !has_numbers)) apply_patch(&drafts, patch, is_staged);
    if (has_numbers)
      printf("%zu\t%zu\t%s\n", patch->tally.added, patch->tally.removed, patch->tally.name);
  }
  if (has_stat) print_stat(&tallies);
  if (checks) return 0;
  VEC_EACH (draft, drafts) {
    if (is_staged || to_both) {
      if (draft->file.mode) draft->file.id = object_write(draft->content, GIT_OBJECT_BLOB);
      index_put(&draft->file, NULL);
    }
    if (!is_staged && draft->file.mode)
      disk_write_content(draft->file.path, draft->content, draft->file.mode);
    if (!is_staged && !draft->file.mode) disk_remove(draft->file.path);
  }
  if (is_staged || to_both) index_save();
  return 0;
}
