// libgit2's blame places lines otherwise than git, and leaves out changes that are not committed.
#include "commands/commands.h"
#include "lib/pretty.h"

// A line of the file, and where it is in the oldest version known to have it.
typedef struct {
  Commit *commit;
  File file, previous;
  Commit *parent; // which has `previous`
  long number;
  bool is_settled;
} Origin;
typedef VEC(Origin) Origins;

static File version_in(Commit *parent, const Origin *origin) {
  File file = tree_file(commit_tree(parent), origin->file.path);
  Change rename;
  bool is_renamed = !file.mode && !origin->file.is_on_disk &&
                    find_rename_to(&parent->tree, &origin->commit->tree, file.path, &rename);
  return is_renamed ? rename.old : file;
}

// Hands a parent the lines that it has too.
static void pass_lines(Origins *origins, const Origin *from, Commit *parent, File old, int flags) {
  Hunks hunks = {0};
  if (!same_id(&old.id, &from->file.id)) {
    Text before = file_content(&old), now = file_content(&from->file);
    hunks = lines_compare(before, now, flags);
    text_free(&before);
    text_free(&now);
  }
  VEC_EACH (origin, *origins) {
    if (origin->commit != from->commit || origin->is_settled ||
        origin->file.path != from->file.path)
      continue;
    long shift = 0;
    const Hunk *hunk = hunks.items, *end = hunk + hunks.count;
    for (; hunk < end && hunk->new_start + hunk->new_count <= origin->number; hunk++)
      shift += hunk->old_count - hunk->new_count;
    if (hunk == end || origin->number < hunk->new_start) {
      *origin = (Origin){parent, old, .number = origin->number + shift};
    } else if (!origin->parent) {
      origin->parent = parent;
      origin->previous = old;
    }
  }
  free(hunks.items);
}

static void trace(Origins *origins, int flags) {
  for (;;) {
    Origin from = {0};
    program_work((int)origins->count);
    VEC_EACH (origin, *origins) {
      if (!origin->is_settled && (!from.commit || origin->commit->time > from.commit->time))
        from = *origin;
    }
    if (!from.commit) return;
    // A parent with the very same file takes every line.
    for (int compares = 0; compares < 2; compares++)
      VEC_EACH (parent, from.commit->parents) {
        File old = version_in(*parent, &from);
        if (old.mode && same_id(&old.id, &from.file.id) != compares)
          pass_lines(origins, &from, *parent, old, flags);
      }
    VEC_EACH (origin, *origins)
      origin->is_settled |= origin->commit == from.commit && origin->file.path == from.file.path;
  }
}

// The commit that the working tree would make.
static Commit *uncommitted(const char *path) {
  Commit *commit = commit_for(&(git_oid){0});
  commit->author = commit->committer =
      person_line((Person){text_of("Not Committed Yet"), text_of("not.committed.yet"), date_now()});
  commit->message = format("Version of %s from %s", path, path);
  commit->raw = text_of("");
  PUSH(commit->parents, need_commit("HEAD"));
  return commit;
}

static void print_porcelain(const Origins *origins, const Texts *lines, long first, bool repeats) {
  for (size_t i = 0, group_end = 0; i < origins->count; i++) {
    const Origin *origin = &origins->items[i];
    Commit *commit = origin->commit;
    printf("%s %ld %ld", hex(&commit->id), origin->number + 1, first + (long)i + 1);
    if (i == group_end) {
      while (group_end < origins->count && origins->items[group_end].commit == commit &&
             origins->items[group_end].number == origin->number + (long)(group_end - i))
        group_end++;
      printf(" %zu", group_end - i);
    }
    Text out = {0};
    if (repeats || !commit->marks++) {
      pretty_expand(&out,
                    "%nauthor %aN%nauthor-mail <%aE>%nauthor-time %at%nauthor-tz %ad%ncommitter "
                    "%cN%ncommitter-mail <%cE>%ncommitter-time %ct%ncommitter-tz %cd%nsummary %s",
                    &(Shown){commit, .date_style = "format:%z"});
      if (!commit->parents.count) text_put(&out, "\nboundary");
      if (origin->parent)
        text_printf(&out, "\nprevious %s %s", hex(&origin->parent->id), origin->previous.path);
      text_printf(&out, "\nfilename %s", origin->file.path);
    }
    Text line = text_chomp(lines->items[first + i]);
    printf("%s\n\t%.*s\n", text_string(&out), (int)line.size, line.data);
    text_free(&out);
  }
}

typedef struct {
  bool is_bare, has_emails, has_full_ids;
  const char *date_style, *path;
} Layout;

static void print_columns(const Origins *origins, const Texts *lines, long first,
                          const Layout *layout) {
  int name_width = 0, path_width = 0,
      number_width = snprintf(NULL, 0, "%zu", first + origins->count);
  bool has_paths = false;
  for (int prints = 0; prints < 2; prints++)
    VEC_EACH (origin, *origins) {
      Person author = person_mapped(person_parse(origin->commit->author));
      Text name = layout->has_emails ? text_of(strchr(person_address(author), '<')) : author.name;
      name_width = LARGER(name_width, text_width(name));
      path_width = LARGER(path_width, (int)strlen(origin->file.path));
      has_paths |= !equal(origin->file.path, layout->path);
      if (!prints) continue;
      long number = first + (origin - origins->items);
      bool is_root = !origin->commit->parents.count;
      static int digits;
      if (!digits)
        digits = layout->has_full_ids ? GIT_OID_SHA1_HEXSIZE
                                      : (int)strlen(short_hex(&origin->commit->id)) + 1;
      Text out = {0}, line = text_chomp(lines->items[number]);
      text_printf(&out, "%s%.*s", is_root ? "^" : "", digits - is_root, hex(&origin->commit->id));
      if (has_paths) text_printf(&out, " %-*s", path_width, origin->file.path);
      if (!layout->is_bare) {
        text_printf(&out, " (%.*s%*s ", (int)name.size, name.data, name_width - text_width(name),
                    "");
        date_write(&out, author.date, layout->date_style);
      }
      printf("%s %*ld) %.*s\n", out.data, number_width, number + 1, (int)line.size, line.data);
      text_free(&out);
    }
}

int command_blame(char **argv) {
  Layout layout = {.date_style = "iso"};
  bool is_porcelain = false, repeats = false;
  int flags = LINES_BY_INDENT;
  Strings ranges = {0};
  Operands operands =
      parse_options(argv, (Option[]){OPT_FLAG("-s", &layout.is_bare),
                                     OPT_FLAG("-e --show-email", &layout.has_emails),
                                     OPT_FLAG("-l", &layout.has_full_ids),
                                     OPT_TEXT("--date", &layout.date_style),
                                     OPT_FLAG("-p --porcelain", &is_porcelain),
                                     OPT_FLAG("--line-porcelain", &repeats),
                                     OPT_BITS("-w", &flags, LINES_IGNORE_SPACE),
                                     OPT_LIST("-L", &ranges),
                                     {0}});
  if (operands.count < 1 || operands.count > 2)
    die_usage("blame [<options>] [<revision>] [--] <file>");
  const char *path = layout.path = path_from_top(operands.items[operands.count - 1]),
             *range = ranges.count ? ranges.items[0] : "1";
  bool is_named = operands.count > 1 || !repo.top;
  Commit *commit = need_commit(operands.count > 1 ? operands.items[0] : "HEAD");
  File file = is_named               ? tree_file(&commit->tree, path)
              : index_has_path(path) ? disk_file(path)
                                     : (File){path};
  if (!file.mode)
    die("no such path '%s' in %s", path, operands.count > 1 ? operands.items[0] : "HEAD");
  if (!is_named) commit = uncommitted(path);
  Texts lines = text_lines(file_content(&file));
  if (ranges.count > 1 || range[strspn(range, "0123456789,+")])
    die_unsupported("this form of -L", "give one range of line numbers");
  const char *end = strchr(range, ',');
  long first = LARGER(atol(range), 1) - 1,
       last = !end || !end[1] ? (long)lines.count : atol(end + 1) + (end[1] == '+' ? first : 0);
  if (ranges.count && first >= (long)lines.count)
    die("file %s has only %zu line%s", path, lines.count, plural(lines.count));
  if (ranges.count && last <= first) die("-L %s ends before it starts", range);
  Origins origins = {0};
  for (long i = first; i < SMALLER(last, (long)lines.count); i++)
    PUSH(origins, (Origin){commit, file, .number = i});
  trace(&origins, flags);
  if (is_porcelain || repeats)
    print_porcelain(&origins, &lines, first, repeats);
  else
    print_columns(&origins, &lines, first, &layout);
  return 0;
}
