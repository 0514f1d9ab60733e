#include "commands/diff/diff.h"
#include "commands/kit/arguments.h"

enum { CONTEXT_DEFAULT = 3, COLUMNS_MAX = 1 << 20 };

static bool set_context(Task *task, Style style, const char *value) {
  State *state = task->state;
  state->style = style;
  if (!value || (str_to_int(str_from(value), &state->context) && state->context >= 0)) return true;
  command_usage_error(task, "invalid context length '%s'", value);
  return false;
}

static bool use_unified(Task *task, const char *value) {
  return set_context(task, STYLE_UNIFIED, value);
}

static bool use_context(Task *task, const char *value) {
  return set_context(task, STYLE_CONTEXT, value);
}

static bool set_color(Task *task, const char *value) {
  int choice = argument_choice(task, "--color", value ? value : "auto", "always auto never");
  if (choice < 0) task->status = command_usage_status(task);
  ((State *)task->state)->color = choice == 0;
  return choice >= 0;
}

static bool exclude_from(Task *task, const char *path) {
  return read_patterns(task, path, &((State *)task->state)->excluded);
}

const Option diff_options[] = {
    OPT_CHOICE(0, "normal", style, STYLE_NORMAL, "the default format"),
    OPT_CHOICE('u', NULL, style, STYLE_UNIFIED, "the unified format, with 3 lines of context"),
    OPT_CALL('U', NULL, "N", use_unified, "the same with N lines"),
    OPT_CALL(0, "unified", "[N]", use_unified, NULL),
    OPT_CHOICE('c', NULL, style, STYLE_CONTEXT, "the context format, with 3 lines of context"),
    OPT_CALL('C', NULL, "N", use_context, "the same with N lines"),
    OPT_CALL(0, "context", "[N]", use_context, NULL),
    OPT_NUMBER(OPTION_DIGITS, NULL, "N", context, NULL),
    OPT_CHOICE('e', "ed", style, STYLE_ED, "an ed script"),
    OPT_CHOICE('n', "rcs", style, STYLE_RCS, "the RCS format"),
    OPT_CHOICE('y', "side-by-side", style, STYLE_COLUMNS, "two columns"),
    OPT_NUMBER('W', "width", "N", width, "for -y; by default 130"),
    OPT_FLAG(0, "left-column", left_only, "for -y: show common lines only on the left"),
    OPT_FLAG(0, "suppress-common-lines", hide_common, "for -y: show no common lines"),
    OPT_FLAG('q', "brief", brief, "say only whether files differ"),
    OPT_FLAG('s', "report-identical-files", report_same, "say when files are the same"),
    OPT_FLAG('p', "show-c-function", c_functions, "show the function that each hunk is in"),
    OPT_LIST('F', "show-function-line", "REGEX", function_patterns, "show the last such line"),
    OPT_LIST('L', "label", "TEXT", labels, "use TEXT for a file's name and time"),
    OPT_FLAG('t', "expand-tabs", expand_tabs, "print spaces for tabs"),
    OPT_FLAG('T', "initial-tab", initial_tab, "put a tab before each line"),
    OPT_NUMBER(0, "tabsize", "N", tab_size, "by default 8"),
    OPT_FLAG(0, "suppress-blank-empty", bare_blanks, "print no space before an empty line"),
    OPT_CALL(0, "color", "[WHEN]", set_color, "always, or never (auto)"),
    OPT_FLAG('r', "recursive", recursive, "compare subdirectories"),
    OPT_FLAG(0, "no-dereference", no_follow, "compare symbolic links as links"),
    OPT_FLAG('N', "new-file", new_file, "take a missing file as empty"),
    OPT_FLAG('P', "unidirectional-new-file", new_first_file, "as -N, for the first file"),
    OPT_LIST('x', "exclude", "PATTERN", excluded, "leave out names that match"),
    OPT_CALL('X', "exclude-from", "FILE", exclude_from, "read such patterns from FILE"),
    OPT_TEXT(0, "from-file", "FILE", from_file, "compare FILE with each operand"),
    OPT_TEXT(0, "to-file", "FILE", to_file, "compare each operand with FILE"),
    OPT_FLAG('i', "ignore-case", ignore_case, "ignore the case of ASCII letters"),
    OPT_FLAG('E', "ignore-tab-expansion", ignore_tabs, "take tabs as spaces"),
    OPT_FLAG('Z', "ignore-trailing-space", ignore_trailing, "ignore white space at line ends"),
    OPT_FLAG('b', "ignore-space-change", ignore_amount, "ignore the amount of white space"),
    OPT_FLAG('w', "ignore-all-space", ignore_space, "ignore all white space"),
    OPT_FLAG('B', "ignore-blank-lines", ignore_blank, "ignore changes of blank lines only"),
    OPT_LIST('I', "ignore-matching-lines", "REGEX", ignored_patterns, "the same for such lines"),
    OPT_FLAG(0, "strip-trailing-cr", strip_cr, "take CRLF as a newline"),
    OPT_FLAG('a', "text", as_text, "take every file as text"),
    OPT_TEXT(0, "line-format", "FORMAT", line_format, "print each line by %L, %l and %dn"),
    OPT_TEXT(0, "old-line-format", "FORMAT", line_formats[OLD], "the same for removed lines"),
    OPT_TEXT(0, "new-line-format", "FORMAT", line_formats[NEW], "for added lines"),
    OPT_TEXT(0, "unchanged-line-format", "FORMAT", line_formats[UNCHANGED], "for common lines"),
    OPT_TEXT(0, "changed-group-format", "FORMAT", group_formats[CHANGED], "by %<, %> and %="),
    OPT_TEXT(0, "old-group-format", "FORMAT", group_formats[OLD], "the same for a removal"),
    OPT_TEXT(0, "new-group-format", "FORMAT", group_formats[NEW], "for an addition"),
    OPT_TEXT(0, "unchanged-group-format", "FORMAT", group_formats[UNCHANGED], "for common lines"),
    OPT_FLAG('d', "minimal", minimal, "find the fewest changes, however long it takes"),
    OPT_NUMBER(0, "horizon-lines", "N", horizon, "keep N common lines at each end in the search"),
    OPT_NO_EFFECT('H', "speed-large-files", NULL, NULL),
    OPT_NO_EFFECT(0, "binary", NULL, NULL),
    {0}};

static bool compile(Task *task, Words words, Regex **regex) {
  if (!words.count) return true;
  Str *patterns = HEAP_ARRAY(&task->heap, Str, words.count);
  for (size_t i = 0; i < words.count; i++) patterns[i] = str_from(words.items[i]);
  const char *error = NULL;
  *regex = regex_compile_any(&task->heap, patterns, words.count, REGEX_BASIC, 0, &error);
  if (!*regex) command_error(task, TROUBLE, "%s", error);
  return *regex != NULL;
}

static bool settle_formats(Task *task) {
  State *state = task->state;
  const char **groups = state->group_formats;
  for (int kind = OLD; kind <= CHANGED; kind++) {
    if (groups[kind] && strstr(groups[kind], "%(")) {
      command_error(task, TROUBLE, "%%(A=B?T:E) in a group format is not supported here");
      return false;
    }
    if (groups[kind] || state->line_format || (kind < CHANGED && state->line_formats[kind]))
      state->style = STYLE_FORMATTED;
  }
  if (state->style != STYLE_FORMATTED) return true;
  for (int kind = OLD; kind < CHANGED; kind++)
    if (!state->line_formats[kind])
      state->line_formats[kind] = state->line_format ? state->line_format : "%l\n";
  if (!groups[OLD]) groups[OLD] = groups[CHANGED] ? groups[CHANGED] : "%<";
  if (!groups[NEW]) groups[NEW] = groups[CHANGED] ? groups[CHANGED] : "%>";
  if (!groups[UNCHANGED]) groups[UNCHANGED] = "%=";
  Buf both = {.heap = &task->heap};
  buf_printf(&both, "%s%s", groups[OLD], groups[NEW]);
  if (!groups[CHANGED]) groups[CHANGED] = buf_cstr(&both);
  return true;
}

bool diff_settle_options(Task *task) {
  State *state = task->state;
  if (MIN(state->width, state->tab_size) < 1 || MAX(state->width, state->tab_size) > COLUMNS_MAX) {
    command_usage_error(task, "the width and the tab size must be from 1 to %d", COLUMNS_MAX);
    return false;
  }
  if (state->c_functions) {
    vec_push(&task->heap, &state->function_patterns, str_copy(&task->heap, STR("^[[:alpha:]$_]")));
    if (state->style == STYLE_NORMAL) state->style = STYLE_CONTEXT;
  }
  if (state->context < 0) state->context = CONTEXT_DEFAULT;
  state->context = MIN(state->context, INT32_MAX);
  if (state->style != STYLE_UNIFIED && state->style != STYLE_CONTEXT)
    state->context = 0;
  else if (!task_zone(task, &state->zone))
    task->status = TROUBLE;
  return !task->status && settle_formats(task) &&
         compile(task, state->ignored_patterns, &state->ignored) &&
         compile(task, state->function_patterns, &state->function);
}
