#include "commands/search/searcher.h"
#include "lib/text/glob.h"
#include "vfs/walk.h"

typedef enum { FOLDERS_READ, FOLDERS_SKIP, FOLDERS_RECURSE, FOLDERS_RECURSE_LINKS } Folders;
typedef enum { NAMES_AUTO, NAMES_ALWAYS, NAMES_NEVER } Names;

typedef struct {
  Str glob;
  bool include;
} Rule;

typedef struct {
  Searcher searcher;
  Folders folders;
  Names names;
  Show listing;
  int ignore_case;
  bool count, quiet, null_data, skip_devices, syntax_given;
  VEC(Rule) rules;
  Words excluded_folders;
} State;

static bool set_syntax(Task *task, RegexSyntax syntax) {
  State *state = task->state;
  if (state->syntax_given && state->searcher.syntax != syntax) {
    command_error(task, 2, "conflicting matchers specified");
    return false;
  }
  state->syntax_given = true;
  state->searcher.syntax = syntax;
  return true;
}

#define SYNTAX_OPTION(name, syntax)                                                                \
  static bool name(Task *task, const char *value) {                                                \
    (void)value;                                                                                   \
    return set_syntax(task, syntax);                                                               \
  }
SYNTAX_OPTION(use_basic, REGEX_BASIC)
SYNTAX_OPTION(use_extended, REGEX_EXTENDED)
SYNTAX_OPTION(use_fixed, REGEX_FIXED)
SYNTAX_OPTION(use_perl, REGEX_PERL)

static bool add_rule(Task *task, Str glob, bool include) {
  State *state = task->state;
  vec_push(&task->heap, &state->rules, (Rule){glob, include});
  return true;
}

static bool include(Task *task, const char *glob) { return add_rule(task, str_from(glob), true); }
static bool exclude(Task *task, const char *glob) { return add_rule(task, str_from(glob), false); }

static bool exclude_from(Task *task, const char *path) {
  Str text;
  Err err = vfs_read(&task->place, path, &text);
  if (err) {
    command_error(task, 2, "%s: %s", path, err_text(err));
    return false;
  }
  text.data = str_copy(&task->heap, text);
  for (Str line; str_split(&text, '\n', &line);) add_rule(task, line, false);
  return true;
}

// The index of `value` in the words, which end in NULL, or -1 after an error.
static int choose(Task *task, const char *option, const char *value, const char *const *words) {
  for (int i = 0; words[i]; i++) {
    if (strcmp(value, words[i]) == 0) return i;
  }
  command_usage_error(task, "invalid argument '%s' for '--%s'", value, option);
  return -1;
}

static bool set_folders(Task *task, const char *value) {
  State *state = task->state;
  int choice =
      choose(task, "directories", value, (const char *[]){"read", "skip", "recurse", NULL});
  state->folders = (Folders)MAX(choice, 0);
  return choice >= 0;
}

static bool set_devices(Task *task, const char *value) {
  State *state = task->state;
  int choice = choose(task, "devices", value, (const char *[]){"read", "skip", NULL});
  state->skip_devices = choice == 1;
  return choice >= 0;
}

static bool set_binary(Task *task, const char *value) {
  Searcher *searcher = task->state;
  int choice = choose(task, "binary-files", value,
                      (const char *[]){"binary", "text", "without-match", NULL});
  searcher->binary_policy = (BinaryPolicy)MAX(choice, 0);
  return choice >= 0;
}

static bool set_color(Task *task, const char *value) {
  static const char *const words[] = {"always", "yes",  "force", "never",  "no",
                                      "none",   "auto", "tty",   "if-tty", NULL};
  Searcher *searcher = task->state;
  int choice = choose(task, "color", value ? value : "auto", words);
  searcher->color = choice < 3;
  return choice >= 0;
}

static const Option options[] = {
    OPT_CALL('E', "extended-regexp", NULL, use_extended,
             "patterns are extended regular expressions"),
    OPT_CALL('F', "fixed-strings", NULL, use_fixed, "patterns are plain text"),
    OPT_CALL('G', "basic-regexp", NULL, use_basic, "patterns are basic regular expressions"),
    OPT_CALL('P', "perl-regexp", NULL, use_perl, "patterns are Perl regular expressions"),
    SEARCHER_OPTIONS,
    OPT_CHOICE('i', "ignore-case", ignore_case, true, "ignore case"),
    OPT_CHOICE('y', NULL, ignore_case, true, NULL),
    OPT_CHOICE(0, "no-ignore-case", ignore_case, false, "mind case"),
    OPT_FLAG('z', "null-data", null_data, "lines end in NUL"),
    OPT_FLAG('s', "no-messages", searcher.no_messages, "say nothing of unreadable files"),
    OPT_FLAG('n', "line-number", searcher.with_number, "print line numbers"),
    OPT_CHOICE('H', "with-filename", names, NAMES_ALWAYS, "print file names"),
    OPT_CHOICE('h', "no-filename", names, NAMES_NEVER, "print no file names"),
    OPT_TEXT(0, "label", "LABEL", searcher.input_label, "the name for standard input"),
    OPT_FLAG('q', "quiet", quiet, "print nothing; only set the status"),
    OPT_FLAG(0, "silent", quiet, NULL),
    OPT_CALL(0, "binary-files", "TYPE", set_binary, "binary, text or without-match"),
    OPT_CHOICE('I', NULL, searcher.binary_policy, BINARY_SKIP, "skip binary files"),
    OPT_CALL('d', "directories", "ACTION", set_folders, "read, recurse or skip"),
    OPT_CALL('D', "devices", "ACTION", set_devices, "read or skip"),
    OPT_CHOICE('r', "recursive", folders, FOLDERS_RECURSE, "search folders"),
    OPT_CHOICE('R', "dereference-recursive", folders, FOLDERS_RECURSE_LINKS, "and follow links"),
    OPT_CALL(0, "include", "GLOB", include, "search only these files"),
    OPT_CALL(0, "exclude", "GLOB", exclude, "skip these files"),
    OPT_CALL(0, "exclude-from", "FILE", exclude_from, "skip the files that FILE's globs match"),
    OPT_LIST(0, "exclude-dir", "GLOB", excluded_folders, "skip these folders"),
    OPT_CHOICE('L', "files-without-match", listing, SHOW_OTHER_FILES, "list files with no match"),
    OPT_CHOICE('l', "files-with-matches", listing, SHOW_MATCHING_FILES, "list files that match"),
    OPT_FLAG('c', "count", count, "count the selected lines"),
    OPT_FLAG('T', "initial-tab", searcher.initial_tab, "line the text up with a tab"),
    OPT_FLAG('Z', "null", searcher.null_after_name, "end file names with NUL"),
    OPT_CALL(OPTION_DIGITS, NULL, "NUM", searcher_set_context, "the same as -C NUM"),
    OPT_TEXT(0, "group-separator", "SEP", searcher.separator, "print SEP between groups of lines"),
    OPT_CALL(0, "no-group-separator", NULL, searcher_drop_separator, "print nothing there"),
    OPT_CALL(0, "color", "[WHEN]", set_color, "highlight matches: always, never or auto"),
    OPT_CALL(0, "colour", "[WHEN]", set_color, NULL),
    OPT_NO_EFFECT('U', "binary", NULL, "keep carriage returns, as is always done"),
    {0}};

// A name on the command line also matches by any part of it that follows a "/".
static bool name_matches(Str glob, Str name) {
  while (glob.len > 1 && glob.data[glob.len - 1] == '/') glob.len--;
  for (Str part; name.len; str_split(&name, '/', &part)) {
    if (glob_match(glob, name, 0)) return true;
  }
  return false;
}

static bool wants_file(const State *state, Str name) {
  for (size_t i = state->rules.count; i-- > 0;) {
    if (name_matches(state->rules.items[i].glob, name)) return state->rules.items[i].include;
  }
  return state->rules.count == 0 || !state->rules.items[0].include;
}

static bool wants_folder(const State *state, Str name) {
  for (size_t i = 0; i < state->excluded_folders.count; i++) {
    if (name_matches(str_from(state->excluded_folders.items[i]), name)) return false;
  }
  return true;
}

// With no `root`, it walks the current folder and leaves "./" out of the names.
static void add_tree(Task *task, State *state, const char *root) {
  bool all_links = state->folders == FOLDERS_RECURSE_LINKS;
  Walk walk = {.heap = &task->heap,
               .place = &task->place,
               .follow = all_links ? WALK_FOLLOW_ALL : WALK_FOLLOW_ROOT};
  if (state->names == NAMES_AUTO) state->searcher.with_name = true;
  for (walk_begin(&walk, root ? root : "."); walk_next(&walk);) {
    const char *path = root || walk.depth == 0 ? walk.path : walk.path + 2;
    if (walk.event == WALK_ENTER) {
      if ((root || walk.depth) && !wants_folder(state, walk.name)) walk_skip(&walk);
    } else if (walk.event == WALK_FILE) {
      bool readable = walk.stat.type == NODE_FILE || (all_links && walk.stat.type == NODE_LINK);
      if (readable && wants_file(state, walk.name)) {
        searcher_add(task, strcmp(path, "-") == 0 ? walk.path : path);
      }
    } else if (walk.event == WALK_CYCLE) {
      command_error(task, 0, "%s: warning: recursive directory loop", path);
    } else if (walk.event != WALK_LEAVE) {
      searcher_complain(task, path, err_text(walk.err));
    }
  }
  walk_free(&walk);
}

static void add_operand(Task *task, State *state, const char *path) {
  Stat stat;
  if (strcmp(path, "-") == 0 || vfs_stat(&task->place, path, &stat) != ERR_NONE) {
    searcher_add(task, path);
  } else if (stat.type != NODE_FOLDER) {
    bool skipped = state->skip_devices && stat.type != NODE_FILE;
    if (!skipped && wants_file(state, str_from(path))) searcher_add(task, path);
  } else if (state->folders >= FOLDERS_RECURSE) {
    add_tree(task, state, path);
  } else if (state->folders == FOLDERS_READ && wants_folder(state, str_from(path))) {
    searcher_add(task, path);
  }
}

// \d is a common slip, and by itself it would only fail to match.
static bool warn_of_digit_class(Task *task, Strs *patterns) {
  for (size_t i = 0; i < patterns->count; i++) {
    Str pattern = patterns->items[i];
    for (size_t at = 0; at + 1 < pattern.len; at++) {
      if (pattern.data[at] != '\\' || pattern.data[++at] != 'd') continue;
      command_error(task, 0, "warning: stray \\ before d (for a digit, use [0-9] or grep -P)");
      return true;
    }
  }
  return true;
}

static void init(Task *task) {
  Searcher *searcher = task->state;
  searcher_init(task);
  searcher->input_label = "(standard input)";
  searcher->regex_flags = REGEX_GREP;
}

static void init_egrep(Task *task) {
  init(task);
  set_syntax(task, REGEX_EXTENDED);
}

static void init_fgrep(Task *task) {
  init(task);
  set_syntax(task, REGEX_FIXED);
}

static void init_zgrep(Task *task) {
  init(task);
  ((Searcher *)task->state)->decompress = true;
}

static Flow start(Task *task) {
  State *state = task->state;
  Searcher *searcher = &state->searcher;
  if (!searcher_take_pattern(task)) return command_usage_error(task, "no pattern was given");
  searcher->show = state->count ? SHOW_COUNT : SHOW_LINES;
  if (state->listing != SHOW_LINES) searcher->show = state->listing;
  if (state->quiet) searcher->show = SHOW_NOTHING;
  searcher->ignore_case = state->ignore_case;
  bool bytes = env_uses_bytes(task->env);
  if (bytes) searcher->regex_flags |= REGEX_BYTES;
  searcher->needs_utf8 = !bytes && searcher->binary_policy != BINARY_AS_TEXT;
  if (state->null_data) searcher->delimiter = '\0';
  if (searcher->syntax <= REGEX_EXTENDED) searcher->check_patterns = warn_of_digit_class;
  searcher->with_name = state->names == NAMES_AUTO ? task->argc > 1 : state->names == NAMES_ALWAYS;

  for (int i = 0; i < task->argc; i++) add_operand(task, state, task->argv[i]);
  if (task->argc == 0 && state->folders >= FOLDERS_RECURSE)
    add_tree(task, state, NULL);
  else if (task->argc == 0)
    searcher_add(task, "-");
  return searcher_begin(task);
}

#define GREP(command, initialise, text)                                                            \
  const Command cmd_##command = {.name = #command,                                                 \
                                 .usage = "[OPTION]... PATTERNS [FILE]...",                        \
                                 .summary = (text),                                                \
                                 .options = options,                                               \
                                 .state_size = sizeof(State),                                      \
                                 .init = (initialise),                                             \
                                 .start = start,                                                   \
                                 .open = searcher_open,                                            \
                                 SEARCHER_CALLBACKS}

GREP(grep, init, "Print the lines that match patterns");
GREP(egrep, init_egrep, "The same as grep -E");
GREP(fgrep, init_fgrep, "The same as grep -F");
GREP(zgrep, init_zgrep, "The same as grep, for files that may be compressed with gzip");
