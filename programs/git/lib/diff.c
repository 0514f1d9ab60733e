#include "lib/diff.h"

#include "lib/pattern.h"

#include <ctype.h>

#define DEFAULTS                                                                                   \
  {.lines = {LINES_BY_INDENT, 3},                                                                  \
   .similarity = RENAME_SIMILARITY,                                                                \
   .old_prefix = "a/",                                                                             \
   .new_prefix = "b/"}

DiffSettings diff_settings = DEFAULTS;

static void set_patch(void) {
  diff_settings.formats = (diff_settings.formats & ~DIFF_NOTHING) | DIFF_PATCH;
}

static void set_context(const char *lines) {
  diff_settings.lines.context = to_number(lines);
  if (diff_settings.lines.context < 0) die("--unified expects a number that is not negative");
  set_patch();
}

static void set_stat(const char *widths) {
  diff_settings.formats |= DIFF_STAT;
  if (strchr(widths, ',') != strrchr(widths, ','))
    die_unsupported("a count of files for --stat", "pipe it to head");
  if (strchr(widths, ',')) diff_settings.stat_name_width = to_number(strchr(widths, ',') + 1);
  if (*widths) diff_settings.stat_width = to_number(copy_string(widths, strcspn(widths, ",")));
}

// "5" and "50%" both mean a half.
static void set_renames(const char *share) {
  char *end;
  double number = strtod(share, &end);
  if (end == share || (*end && !equal(end, "%")))
    die_with(STATUS_USAGE, "error: invalid similarity");
  if (!*end) number = 100 * (strchr(share, '.') ? number : strtod(format(".%s", share), NULL));
  diff_settings.similarity = (int)LARGER(SMALLER(number + 0.001, 100), 1);
}

static void set_copies(const char *share) {
  set_renames(share);
  diff_settings.finds_copies = true;
}

static void set_algorithm(const char *name) {
  int *flags = &diff_settings.lines.flags;
  *flags &= ~(LINES_MINIMAL | LINES_PATIENCE | LINES_HISTOGRAM);
  if (equal(name, "minimal"))
    *flags |= LINES_MINIMAL;
  else if (equal(name, "patience"))
    *flags |= LINES_PATIENCE;
  else if (equal(name, "histogram"))
    *flags |= LINES_HISTOGRAM;
  else if (!is_among(name, "myers default"))
    die_with(STATUS_USAGE, "error: the algorithms are myers, minimal, patience and histogram");
}

static void set_words(const char *mode) {
  if (!is_among(mode, "plain porcelain none"))
    die_unsupported(format("--word-diff=%s", mode), "use plain or porcelain");
  diff_settings.words = equal(mode, "none") ? NULL : mode;
}

static void set_word_regex(const char *regex) {
  diff_settings.word_regex = regex;
  if (!diff_settings.words) diff_settings.words = "plain";
}

static void drop_prefixes(const char *empty) {
  diff_settings.old_prefix = diff_settings.new_prefix = empty;
}

static void set_relative(const char *folder) {
  diff_settings.relative_to =
      *folder ? format("%s%s", folder, *path_base(folder) ? "/" : "") : repo.prefix;
}

const Option diff_options[] = {
    OPT_BITS("-p -u --patch", &diff_settings.formats, DIFF_PATCH),
    OPT_BITS("-s --no-patch", &diff_settings.formats, DIFF_NOTHING),
    OPT_BITS("--patch-with-stat", &diff_settings.formats, DIFF_PATCH | DIFF_STAT),
    OPT_BITS("--numstat", &diff_settings.formats, DIFF_NUMSTAT),
    OPT_BITS("--shortstat", &diff_settings.formats, DIFF_SHORTSTAT),
    OPT_BITS("--summary", &diff_settings.formats, DIFF_SUMMARY),
    OPT_BITS("--raw", &diff_settings.formats, DIFF_RAW),
    OPT_BITS("--name-only", &diff_settings.formats, DIFF_NAMES),
    OPT_BITS("--name-status", &diff_settings.formats, DIFF_NAME_STATUS),
    OPT_BITS("--check", &diff_settings.formats, DIFF_CHECK),
    OPT_CALL("--stat", set_stat, ""),
    OPT_NUMBER("--stat-width", &diff_settings.stat_width),
    OPT_NUMBER("--stat-name-width", &diff_settings.stat_name_width),
    OPT_CALL("-U --unified", set_context, "3"),
    OPT_NUMBER("--inter-hunk-context", &diff_settings.lines.context_between),
    OPT_FLAG("-W --function-context", &diff_settings.lines.shows_functions),
    OPT_BITS("-w --ignore-all-space", &diff_settings.lines.flags, LINES_IGNORE_SPACE),
    OPT_BITS("-b --ignore-space-change", &diff_settings.lines.flags, LINES_IGNORE_SPACE_CHANGE),
    OPT_BITS("--ignore-space-at-eol", &diff_settings.lines.flags, LINES_IGNORE_SPACE_AT_END),
    OPT_BITS("--ignore-cr-at-eol", &diff_settings.lines.flags, LINES_IGNORE_CR),
    OPT_BITS("--ignore-blank-lines", &diff_settings.lines.flags, LINES_IGNORE_BLANK),
    OPT_BITS("--minimal", &diff_settings.lines.flags, LINES_MINIMAL),
    OPT_BITS("--patience", &diff_settings.lines.flags, LINES_PATIENCE),
    OPT_BITS("--histogram", &diff_settings.lines.flags, LINES_HISTOGRAM),
    OPT_CALL("--diff-algorithm", set_algorithm, NULL),
    OPT_CALL("-M --find-renames", set_renames, "50%"),
    OPT_CALL("-C --find-copies", set_copies, "50%"),
    OPT_CHOICE("--no-renames", &diff_settings.similarity, 0),
    OPT_TEXT("--diff-filter", &diff_settings.filter),
    OPT_TEXT("-S", &diff_settings.counted),
    OPT_TEXT("-G", &diff_settings.searched),
    OPT_FLAG("--pickaxe-regex", &diff_settings.counted_is_regex),
    OPT_FLAG("--pickaxe-all", &diff_settings.keeps_all),
    OPT_CALL("--word-diff", set_words, "plain"),
    OPT_CALL("--word-diff-regex", set_word_regex, NULL),
    OPT_FLAG("-R", &diff_settings.is_reversed),
    OPT_FLAG("-a --text", &diff_settings.is_text),
    OPT_FLAG("-z", &diff_settings.ends_with_nul),
    OPT_FLAG("-D --irreversible-delete", &diff_settings.omits_removed),
    OPT_FLAG("--full-index", &diff_settings.has_full_ids),
    OPT_OPTIONAL_NUMBER("--abbrev", &diff_settings.digits, "0"),
    OPT_CHOICE("--no-abbrev", &diff_settings.digits, GIT_OID_SHA1_HEXSIZE),
    OPT_TEXT("--src-prefix", &diff_settings.old_prefix),
    OPT_TEXT("--dst-prefix", &diff_settings.new_prefix),
    OPT_CALL("--no-prefix", drop_prefixes, ""),
    OPT_CALL("--relative", set_relative, ""),
    OPT_NO_EFFECT("--no-ext-diff --no-textconv --indent-heuristic --no-color-moved"),
    OPT_TABLE(color_options),
    {0}};

static size_t count_matches(const Pattern *pattern, Text text) {
  size_t count = 0;
  for (Text line, match;
       pattern->is_plain ? (line = text, text.size = 0, line.size) : text_next_line(&text, &line);)
    for (size_t at = 0; at < line.size && pattern_find(pattern, line, at, &match); count++)
      at = match.data - line.data + LARGER(match.size, 1);
  return count;
}

static bool has_changed_match(const Pattern *pattern, Text old, Text new) {
  Text hunks = {0};
  lines_unified(&hunks, old, new, &(LineOptions){0});
  bool is_found = false;
  for (Text rest = hunks, line; !is_found && text_next_line(&rest, &line);)
    is_found = strchr("+-", *line.data) &&
               pattern_is_in(pattern, text_chomp((Text){line.data + 1, line.size - 1}));
  text_free(&hunks);
  return is_found;
}

static bool passes_pickaxe(const Change *change) {
  static Pattern pattern;
  static bool is_compiled;
  const DiffSettings *settings = &diff_settings;
  if (!is_compiled)
    pattern = pattern_compile(settings->counted ? settings->counted : settings->searched,
                              settings->counted && !settings->counted_is_regex ? PATTERN_FIXED
                                                                               : PATTERN_EXTENDED,
                              settings->ignores_case);
  is_compiled = true;
  Text old = file_content(&change->old), new = file_content(&change->new);
  bool passes = settings->counted
                    ? count_matches(&pattern, old) != count_matches(&pattern, new)
                    : !change_is_binary(change, old, new) && has_changed_match(&pattern, old, new);
  text_free(&old);
  text_free(&new);
  return passes;
}

// Capitals choose statuses, and small letters leave them out.
static bool passes_filter(const Change *change) {
  const char *filter = diff_settings.filter;
  if (filter[strspn(filter, "ACDMRTUXBacdmrtuxb")])
    die_with(STATUS_USAGE, "error: unknown change class in --diff-filter=%s", filter);
  return !strchr(filter, tolower(change->status)) &&
         (strchr(filter, change->status) || !strpbrk(filter, "ACDMRTUXB"));
}

static bool is_in_folder(const Change *change) {
  return after(change->new.path, diff_settings.relative_to);
}

static void keep_if(Changes *changes, bool (*passes)(const Change *), bool all_or_none) {
  size_t kept = 0;
  VEC_EACH (change, *changes) {
    if (!passes(change)) continue;
    if (all_or_none) return;
    changes->items[kept++] = *change;
  }
  changes->count = kept;
}

void diff_refine(Changes *changes) {
  const DiffSettings *settings = &diff_settings;
  if (settings->relative_to) keep_if(changes, is_in_folder, false);
  if (settings->is_reversed)
    VEC_EACH (change, *changes) {
      char status = change->status == 'A' ? 'D' : change->status == 'D' ? 'A' : change->status;
      *change = (Change){change->new, change->old, status};
    }
  if (settings->similarity) find_renames(changes, settings->similarity, settings->finds_copies);
  if (settings->counted || settings->searched)
    keep_if(changes, passes_pickaxe, settings->keeps_all);
  if (settings->filter) keep_if(changes, passes_filter, false);
}

const char *diff_path(const File *file) {
  return file->path + (diff_settings.relative_to ? strlen(diff_settings.relative_to) : 0);
}

static void write_field(Text *out, const char *text, char end) {
  text_put(out, diff_settings.ends_with_nul ? text : path_quoted(text));
  text_repeat(out, diff_settings.ends_with_nul ? 0 : end, 1);
}

// The working tree's files have no id in this format.
static const char *raw_id(const File *file) {
  return abbreviate(file->is_on_disk || !file->mode ? &(git_oid){0} : &file->id,
                    diff_settings.digits);
}

static void write_names(Text *out, const Change *change, int formats) {
  bool has_two = strchr("RC", change->status);
  if (!(formats & (DIFF_NAMES | DIFF_NAME_STATUS)))
    text_printf(out, ":%06o %06o %s %s ", change->old.mode, change->new.mode, raw_id(&change->old),
                raw_id(&change->new));
  if (!(formats & DIFF_NAMES)) {
    text_printf(out, has_two ? "%c%03d" : "%c", change->status, change->similarity);
    write_field(out, "", '\t');
    if (has_two) write_field(out, diff_path(&change->old), '\t');
  }
  write_field(out, diff_path(&change->new), '\n');
}

void diff_write(Text *out, const Changes *changes) {
  int formats = diff_settings.formats;
  size_t start = out->size;
  if (formats & DIFF_NOTHING) return;
  if (formats & (DIFF_NAMES | DIFF_NAME_STATUS | DIFF_CHECK))
    formats &= DIFF_NAMES | DIFF_NAME_STATUS | DIFF_CHECK;
  if (formats & (DIFF_RAW | DIFF_NAMES | DIFF_NAME_STATUS))
    VEC_EACH (change, *changes) write_names(out, change, formats);
  if (formats & DIFF_CHECK)
    VEC_EACH (change, *changes) patch_check(out, change);
  if (formats & DIFF_COUNTS) stat_write(out, changes);
  if (formats & DIFF_SUMMARY)
    VEC_EACH (change, *changes) summary_write(out, change);
  if (!(formats & DIFF_PATCH)) return;
  if (out->size > start) write_field(out, "", '\n');
  VEC_EACH (change, *changes) patch_write(out, change);
}

bool diff_has_changes(const Changes *changes) {
  if (!(diff_settings.lines.flags & LINES_IGNORING)) return changes->count;
  Text patch = {0};
  VEC_EACH (change, *changes) patch_write(&patch, change);
  return patch.size;
}

void diff_print_summary(const git_oid *old, const git_oid *new, int formats) {
  diff_settings = (DiffSettings)DEFAULTS;
  diff_settings.formats = formats | DIFF_SUMMARY;
  Changes changes = changes_of_trees(old, new, NULL);
  Text out = {0};
  diff_refine(&changes);
  diff_write(&out, &changes);
  print_text(&out);
}
