#include "commands/search/rust_syntax.h"
#include "commands/search/searcher.h"
#include "commands/search/selection.h"
#include "lib/base/map.h"
#include "lib/text/size.h"

typedef enum { CASE_SENSITIVE, CASE_IGNORED, CASE_SMART } CaseRule;
typedef enum { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO } Choice;
// Further values for Show, which only rg has.
enum { MODE_COUNT_MATCHES = SHOW_NOTHING + 1, MODE_FILES, MODE_TYPES };

typedef struct {
  Searcher searcher;
  Selection selection;
  CaseRule case_rule;
  Choice names, numbers, heading;
  int mode, unrestricted;
  bool fixed, perl, quiet, null_data, dot_all, include_zero, binary, reversed;
  const char *replacement;
  Map named; // the operands
} State;

static bool add_glob(Task *task, const char *glob, bool fold_case) {
  State *state = task->state;
  if (ignore_add(&task->heap, &state->selection.globs, str_from(glob), fold_case)) return true;
  command_error(task, 2, "error parsing glob '%s'", glob);
  return false;
}

static bool add_type(Task *task, const char *name, bool negated) {
  State *state = task->state;
  if (selection_add_type(&task->heap, &state->selection, name, negated)) return true;
  command_error(task, 2, "unrecognized file type: %s (see --type-list, or use -g)", name);
  return false;
}

static bool use_glob(Task *task, const char *glob) { return add_glob(task, glob, false); }
static bool use_iglob(Task *task, const char *glob) { return add_glob(task, glob, true); }
static bool use_type(Task *task, const char *name) { return add_type(task, name, false); }
static bool skip_type(Task *task, const char *name) { return add_type(task, name, true); }

static bool use_ignore_file(Task *task, const char *path) {
  State *state = task->state;
  Str text = {0};
  Err err = vfs_read(&task->place, path, &text);
  if (err) command_error(task, 0, "%s: %s", path, err_text(err));
  for (Str line; !err && str_split(&text, '\n', &line);) {
    ignore_add(&task->heap, &state->selection.extra, line, false);
  }
  return true;
}

static bool unrestrict(Task *task, const char *value) {
  State *state = task->state;
  (void)value;
  state->unrestricted++;
  return true;
}

static bool set_max_size(Task *task, const char *value) {
  State *state = task->state;
  if (size_parse(str_from(value), &state->selection.max_size)) return true;
  command_error(task, 2, "invalid size: %s", value);
  return false;
}

static bool set_order(Task *task, const char *value) {
  if (strcmp(value, "path") == 0 || strcmp(value, "none") == 0) return true;
  command_error(task, 2, "sorting by '%s' is not supported here: use --sort path", value);
  return false;
}

static bool set_reverse_order(Task *task, const char *value) {
  State *state = task->state;
  state->reversed = strcmp(value, "path") == 0;
  return set_order(task, value);
}

static bool set_color(Task *task, const char *value) {
  Searcher *searcher = task->state;
  searcher->color = strcmp(value, "always") == 0 || strcmp(value, "ansi") == 0;
  if (searcher->color || strcmp(value, "never") == 0 || strcmp(value, "auto") == 0) return true;
  command_error(task, 2, "error parsing flag --color: choice '%s' is unrecognized", value);
  return false;
}

static const Option options[] = {
    SEARCHER_OPTIONS,
    OPT_FLAG('F', "fixed-strings", fixed, "patterns are plain text"),
    OPT_CHOICE('i', "ignore-case", case_rule, CASE_IGNORED, "ignore case"),
    OPT_CHOICE('s', "case-sensitive", case_rule, CASE_SENSITIVE, "mind case"),
    OPT_CHOICE('S', "smart-case", case_rule, CASE_SMART,
               "ignore case if the pattern has no capital"),
    OPT_FLAG('P', "pcre2", perl, "no set operators in brackets; look-around is always allowed"),
    OPT_FLAG('U', "multiline", searcher.multiline, "let a match span lines"),
    OPT_FLAG(0, "multiline-dotall", dot_all, "with -U, let . match a newline"),
    OPT_FLAG(0, "null-data", null_data, "lines end in NUL"),
    OPT_CHOICE('n', "line-number", numbers, CHOICE_YES, "print line numbers"),
    OPT_CHOICE('N', "no-line-number", numbers, CHOICE_NO, "print no line numbers"),
    OPT_CHOICE('H', "with-filename", names, CHOICE_YES, "print file names"),
    OPT_CHOICE('I', "no-filename", names, CHOICE_NO, "print no file names"),
    OPT_CHOICE(0, "heading", heading, CHOICE_YES, "print each file's name once, above its lines"),
    OPT_CHOICE(0, "no-heading", heading, CHOICE_NO, "print it on each line"),
    OPT_FLAG(0, "column", searcher.with_column, "print column numbers"),
    OPT_FLAG(0, "vimgrep", searcher.line_per_match, "print a line for each match, with its place"),
    OPT_TEXT('r', "replace", "TEXT", replacement, "print TEXT for each match; $1 and $name work"),
    OPT_FLAG(0, "passthru", searcher.pass_through, "print the other lines too"),
    OPT_FLAG(0, "trim", searcher.trim, "drop white space from the start of lines"),
    OPT_NUMBER('M', "max-columns", "NUM", searcher.max_columns, "omit lines over NUM bytes"),
    OPT_FLAG('0', "null", searcher.null_after_name, "end file names with NUL"),
    OPT_TEXT(0, "context-separator", "SEP", searcher.separator,
             "print SEP between groups of lines"),
    OPT_CALL(0, "no-context-separator", NULL, searcher_drop_separator, "print nothing there"),
    OPT_CALL(0, "color", "WHEN", set_color, "highlight matches: always, never or auto"),
    OPT_CHOICE('c', "count", mode, SHOW_COUNT, "count the selected lines"),
    OPT_CHOICE(0, "count-matches", mode, MODE_COUNT_MATCHES, "count the matches"),
    OPT_FLAG(0, "include-zero", include_zero, "print counts of 0 too"),
    OPT_CHOICE('l', "files-with-matches", mode, SHOW_MATCHING_FILES, "list files that match"),
    OPT_CHOICE(0, "files-without-match", mode, SHOW_OTHER_FILES, "list files with no match"),
    OPT_CHOICE(0, "files", mode, MODE_FILES, "list the files that would be searched"),
    OPT_FLAG('q', "quiet", quiet, "print nothing; only set the status"),
    OPT_FLAG(0, "no-messages", searcher.no_messages, "say nothing of unreadable files"),
    OPT_CALL('g', "glob", "GLOB", use_glob, "search only these files; !GLOB skips them"),
    OPT_CALL(0, "iglob", "GLOB", use_iglob, "the same, ignoring case"),
    OPT_CALL('t', "type", "TYPE", use_type, "search only files of this type"),
    OPT_CALL('T', "type-not", "TYPE", skip_type, "skip files of this type"),
    OPT_CHOICE(0, "type-list", mode, MODE_TYPES, "list the types"),
    OPT_FLAG('.', "hidden", selection.hidden, "search hidden files too"),
    OPT_FLAG('z', "search-zip", searcher.decompress, "search in files compressed with gzip"),
    OPT_FLAG(0, "binary", binary, "search binary files too"),
    OPT_FLAG(0, "no-ignore", selection.no_ignore, "do not read .gitignore, .ignore or .rgignore"),
    OPT_FLAG(0, "no-ignore-vcs", selection.no_ignore_git, "do not read .gitignore"),
    OPT_FLAG(0, "no-ignore-parent", selection.no_ignore_parent,
             "do not read them in parent folders"),
    OPT_FLAG(0, "no-require-git", selection.git_not_required,
             "read .gitignore outside repositories"),
    OPT_CALL(0, "ignore-file", "FILE", use_ignore_file, "read more rules from FILE"),
    OPT_CALL('u', "unrestricted", NULL, unrestrict,
             "--no-ignore; twice, --hidden; thrice, --binary"),
    OPT_FLAG('L', "follow", selection.follow, "follow links"),
    OPT_NUMBER('d', "max-depth", "NUM", selection.max_depth, "go at most NUM folders deep"),
    OPT_NUMBER(0, "maxdepth", "NUM", selection.max_depth, NULL),
    OPT_CALL(0, "max-filesize", "SIZE", set_max_size, "skip larger files"),
    OPT_CALL(0, "sort", "path", set_order, "search in order of path, as is always done"),
    OPT_CALL(0, "sortr", "path", set_reverse_order, "search in the reverse order"),
    OPT_NO_EFFECT(0, "sort-files", NULL, NULL),
    OPT_NO_EFFECT('j', "threads", "NUM", NULL),
    OPT_NO_EFFECT(0, "no-config", NULL, NULL),
    OPT_NO_EFFECT(0, "no-mmap", NULL, NULL),
    {0}};

static void append_group(Buf *out, const Regex *regex, Str name, Str text,
                         const RegexSpan *groups) {
  int64_t number = -1;
  bool is_number = str_to_int(name, &number);
  for (size_t i = 0; i <= regex_group_count(regex); i++) {
    const char *own = regex_group_name(regex, i);
    if (is_number ? (int64_t)i == number : own && str_is(name, own)) {
      buf_str(out, regex_text(text, groups[i]));
    }
  }
}

// $1, $name, ${name} and $$
static void replace(Task *task, Buf *out, Str text, const RegexSpan *groups) {
  const State *state = task->state;
  for (const char *at = state->replacement; *at;) {
    if (*at != '$' || at[1] == '$') {
      at += *at == '$';
      buf_byte(out, *at++);
      continue;
    }
    bool braced = at[1] == '{';
    Str name = {at + 1 + braced, 0};
    while (ascii_is_word(name.data[name.len])) name.len++;
    if (name.len == 0 || (braced && name.data[name.len] != '}')) {
      buf_byte(out, *at++);
      continue;
    }
    append_group(out, state->searcher.regex, name, text, groups);
    at = name.data + name.len + braced;
  }
}

static bool prepare_patterns(Task *task, Strs *patterns) {
  State *state = task->state;
  Searcher *searcher = &state->searcher;
  bool has_literal = false, has_capital = false;
  for (size_t i = 0; i < patterns->count; i++) {
    Buf quoted = {.heap = &task->heap};
    Buf pattern = {.heap = &task->heap};
    if (state->fixed) regex_quote(&quoted, patterns->items[i]);
    Str source = state->fixed ? buf_view(&quoted) : patterns->items[i];
    PatternTraits traits = rust_syntax_translate(&pattern, source, state->perl);
    has_literal |= traits.has_literal;
    has_capital |= traits.has_capital;
    if (traits.has_newline && !searcher->multiline && !state->null_data) {
      command_error(task, 2, "the literal \"\\n\" is not allowed in a regex: use -U (--multiline)");
      return false;
    }
    buf_free(&quoted);
    patterns->items[i] = buf_view(&pattern);
  }
  searcher->ignore_case = state->case_rule == CASE_SMART ? has_literal && !has_capital
                                                         : state->case_rule == CASE_IGNORED;
  return true;
}

static void init(Task *task) {
  State *state = task->state;
  searcher_init(task);
  state->searcher.ripgrep = true;
  state->searcher.syntax = REGEX_PERL;
  state->searcher.input_label = "<stdin>";
  state->searcher.check_patterns = prepare_patterns;
  state->selection.max_depth = state->selection.max_size = -1;
}

static bool decide(Choice choice, bool otherwise) {
  return choice == CHOICE_DEFAULT ? otherwise : choice == CHOICE_YES;
}

static void configure(State *state) {
  Searcher *searcher = &state->searcher;
  state->selection.no_ignore |= state->unrestricted >= 1;
  state->selection.hidden |= state->unrestricted >= 2;
  state->binary |= state->unrestricted >= 3;
  bool counts = state->mode == SHOW_COUNT || state->mode == MODE_COUNT_MATCHES;
  searcher->show = counts ? SHOW_COUNT : (Show)state->mode;
  if (state->quiet && state->mode != SHOW_OTHER_FILES) searcher->show = SHOW_NOTHING;
  searcher->hide_listing = state->quiet;
  searcher->count_matches = !searcher->invert && (state->mode == MODE_COUNT_MATCHES ||
                                                  searcher->only_matching || searcher->multiline);
  searcher->hide_zero = !state->include_zero;
  searcher->with_column |= searcher->line_per_match;
  searcher->with_number = decide(state->numbers, searcher->with_column);
  searcher->heading = decide(state->heading, false) && !searcher->line_per_match;
  if (state->replacement) searcher->replace = replace;
  if (state->null_data) searcher->delimiter = '\0';
  if (searcher->multiline || state->null_data) searcher->regex_flags |= REGEX_MULTILINE;
  if (searcher->multiline && state->dot_all) searcher->regex_flags |= REGEX_DOT_ALL;
}

// Without operands, rg reads standard input only if something was piped or redirected to it.
static bool has_piped_input(Task *task) {
  if (!task_fd(task, 0)) return false;
  Stat stat;
  file_stat(task_fd(task, 0), &stat);
  bool is_empty_default = stat.type == NODE_FILE && stat.links == 0 && stat.size == 0;
  return stat.type != NODE_DEVICE && !is_empty_default;
}

// True if it walked a folder.
static bool add_inputs(Task *task, State *state) {
  Searcher *searcher = &state->searcher;
  bool walked = task->argc == 0 && (state->mode == MODE_FILES || !has_piped_input(task));
  if (walked)
    selection_walk(task, &state->selection, NULL);
  else if (task->argc == 0)
    searcher_add(task, "-");
  for (int i = 0; i < task->argc; i++) {
    const char *path = task->argv[i];
    map_put(&task->heap, &state->named, str_from(path));
    Stat stat = {0};
    Err err = strcmp(path, "-") == 0 ? ERR_NONE : vfs_stat(&task->place, path, &stat);
    if (err)
      searcher_complain(task, path, err_text(err));
    else if (stat.type == NODE_FOLDER)
      selection_walk(task, &state->selection, path);
    else
      searcher_add(task, path);
    walked |= stat.type == NODE_FOLDER;
  }
  char **paths = searcher->paths.items;
  for (size_t i = searcher->pattern_files.count, j = searcher->paths.count;
       state->reversed && i + 1 < j;) {
    char *first = paths[i];
    paths[i++] = paths[--j];
    paths[j] = first;
  }
  return walked;
}

static Flow list_files(Task *task, State *state) {
  Searcher *searcher = &state->searcher;
  add_inputs(task, state);
  for (size_t i = 0; i < searcher->paths.count && !state->quiet; i++) {
    out_line(task, str_from(searcher->paths.items[i]), searcher->null_after_name ? '\0' : '\n');
  }
  searcher->selected_any = searcher->paths.count > 0;
  return searcher_finish(task);
}

static Flow start(Task *task) {
  State *state = task->state;
  Searcher *searcher = &state->searcher;
  configure(state);
  if (state->mode == MODE_FILES) return list_files(task, state);
  if (state->mode == MODE_TYPES) {
    selection_list_types(&task->out);
    return FLOW_EXIT;
  }
  if (searcher->line_per_match && state->replacement) {
    return command_error(task, 2, "--vimgrep with --replace is not supported here");
  }
  if (searcher->word && searcher->whole_line)
    return command_error(task, 2, "give only one of -w and -x");
  if (!searcher_take_pattern(task)) return command_usage_error(task, "no pattern was given");
  bool walked = add_inputs(task, state);
  searcher->with_name = decide(state->names, walked || task->argc > 1 || searcher->line_per_match);
  if (task->argc == 0 && searcher->paths.count == searcher->pattern_files.count) {
    searcher->failed = true;
    command_error(task, 0, "No files were searched: there are none, or all were filtered out.");
  }
  return searcher_begin(task);
}

// A binary file is skipped unless it was named.
static Flow open_input(Task *task) {
  State *state = task->state;
  if (state->searcher.binary_policy != BINARY_AS_TEXT) {
    Str path = str_from(task->feed->path);
    bool named = state->binary || str_is(path, "-") || map_find(&state->named, path);
    state->searcher.binary_policy = named ? BINARY_REPORT : BINARY_SKIP;
  }
  return searcher_open(task);
}

const Command cmd_rg = {.name = "rg",
                        .usage = "[OPTION]... PATTERN [PATH]...",
                        .summary =
                            "Search folders for a pattern, skipping hidden and ignored files",
                        .options = options,
                        .state_size = sizeof(State),
                        .init = init,
                        .start = start,
                        .open = open_input,
                        SEARCHER_CALLBACKS};
