#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "commands/text/number_format.h"
#include "lib/regex/regex.h"

#define FOREVER INT64_MAX

typedef struct {
  const char *text;
  Regex *regex;   // or NULL for a line number
  int64_t number; // the line, or the offset from the match
  int64_t repeats;
  bool skips;
} Pattern;

typedef struct {
  const char *prefix, *suffix_format;
  int64_t digits;
  bool keep_files, suppress_matched, quiet, skip_empty;

  NumberFormat suffix;
  VEC(Pattern) patterns;
  VEC(const char *) starts; // of each line, and then the end
  int64_t line_count;
  int64_t written, searched; // how many lines of each
  Words made;
} State;

static const Option options[] = {
    OPT_TEXT('b', "suffix-format", "FORMAT", suffix_format, "use a printf format instead of %02d"),
    OPT_TEXT('f', "prefix", "PREFIX", prefix, "use PREFIX instead of xx"),
    OPT_FLAG('k', "keep-files", keep_files, "do not remove the files after an error"),
    OPT_FLAG(0, "suppress-matched", suppress_matched, "leave out the lines that match"),
    OPT_NUMBER('n', "digits", "N", digits, "use N digits instead of 2"),
    OPT_FLAG('s', "quiet", quiet, "do not print the files' sizes"),
    OPT_FLAG('q', "silent", quiet, NULL),
    OPT_FLAG('z', "elide-empty-files", skip_empty, "make no empty files"),
    {0}};

static void init(Task *task) { *(State *)task->state = (State){.prefix = "xx", .digits = 2}; }

// These two return what is wrong, or NULL.
static const char *read_pattern(Task *task, Pattern *pattern, int64_t *latest_line) {
  const char *text = pattern->text, *error = NULL;
  if (text[0] != '/' && text[0] != '%') {
    if (!take_digits(&text, &pattern->number) || *text) return "invalid pattern";
    if (pattern->number == 0) return "line number must be greater than zero";
    if (pattern->number < *latest_line) return "line number is smaller than the preceding one";
    *latest_line = pattern->number;
    return NULL;
  }
  pattern->skips = text[0] == '%';
  const char *close = strrchr(text + 1, text[0]);
  if (!close) return "closing delimiter missing";
  if (close[1] && !str_to_int(str_from(close + 1), &pattern->number)) {
    return "integer expected after delimiter";
  }
  pattern->number = MIN(MAX(pattern->number, -INT32_MAX), INT32_MAX);
  pattern->regex = regex_compile(&task->heap, str_span(text + 1, close), REGEX_BASIC, 0, &error);
  return pattern->regex ? NULL : error;
}

static const char *read_repeats(const char *text, Pattern *pattern) {
  pattern->repeats = FOREVER;
  if (strcmp(text++, "{*}") == 0) return NULL;
  if (take_digits(&text, &pattern->repeats) && strcmp(text, "}") == 0) return NULL;
  return "integer required between '{' and '}'";
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 2, INT32_MAX)) return FLOW_EXIT;
  if (state->digits < 0 || state->digits > VFS_NAME_MAX)
    return command_error(task, 1, "invalid number of digits");
  FormatSpec digits = {
      .conversion = 'd', .zero = true, .width = (int)state->digits, .precision = -1};
  state->suffix = (NumberFormat){STR(""), STR(""), digits};
  if (state->suffix_format &&
      !number_format_parse(task, state->suffix_format, "diouxX", &state->suffix)) {
    return FLOW_EXIT;
  }
  int64_t latest_line = 0;
  for (int i = 1; i < task->argc; i++) {
    Pattern pattern = {.text = task->argv[i]};
    const char *problem = read_pattern(task, &pattern, &latest_line);
    if (!problem && i + 1 < task->argc && task->argv[i + 1][0] == '{') {
      problem = read_repeats(task->argv[++i], &pattern);
    }
    if (problem)
      return command_error(task, 1, "%s: %s", quoted_value(task, task->argv[i]), problem);
    vec_push(&task->heap, &state->patterns, pattern);
  }
  task->feed->count = 1;
  return FLOW_ON;
}

static void pass_to(State *state, int64_t line) {
  state->written = MIN(MAX(line, state->written), state->line_count);
  state->searched = MAX(state->searched, state->written);
}

// Makes a file of what is left of the first `line` lines. False after a message.
static bool write_to(Task *task, int64_t line) {
  State *state = task->state;
  const char *from = state->starts.items[state->written];
  pass_to(state, line);
  Str piece = str_span(from, state->starts.items[state->written]);
  if (piece.len == 0 && state->skip_empty) return true;
  Buf name = {.heap = &task->heap};
  buf_text(&name, state->prefix);
  buf_str(&name, state->suffix.before);
  format_int(&name, &state->suffix.spec, (int64_t)state->made.count);
  buf_str(&name, state->suffix.after);
  Err err = vfs_write(&task->place, buf_cstr(&name), piece);
  if (err) {
    command_error(task, 1, "%s: %s", quoted_if_needed(task, name.data), err_text(err));
    return false;
  }
  vec_push(&task->heap, &state->made, name.data);
  if (!state->quiet) out_printf(task, "%zu\n", piece.len);
  return true;
}

static Flow fail(Task *task, const Pattern *pattern, int64_t repetition, const char *problem) {
  const char *text = quoted_value(task, pattern->text);
  if (repetition == 0) return command_error(task, 1, "%s: %s", text, problem);
  return command_error(task, 1, "%s: %s on repetition %lld", text, problem, (long long)repetition);
}

static Flow cut_at_number(Task *task, const Pattern *pattern, int64_t repetition) {
  State *state = task->state;
  int64_t before = MIN(pattern->number, INT32_MAX) * (repetition + 1) - 1;
  bool exhausted = state->searched == state->line_count;
  if (!write_to(task, exhausted && state->suppress_matched ? 0 : before)) return FLOW_EXIT;
  if (state->suppress_matched ? exhausted || before > state->line_count
                              : state->searched == state->line_count) {
    return fail(task, pattern, repetition, "line number out of range");
  }
  if (state->suppress_matched) pass_to(state, state->written + 1);
  return FLOW_ON;
}

static Flow cut_at_match(Task *task, const Pattern *pattern, int64_t repetition) {
  State *state = task->state;
  RegexResult result = REGEX_NO_MATCH;
  for (; result == REGEX_NO_MATCH && state->searched < state->line_count; state->searched++) {
    Str line =
        str_span(state->starts.items[state->searched], state->starts.items[state->searched + 1]);
    line.len -= line.data[line.len - 1] == '\n';
    result = regex_test(pattern->regex, line);
  }
  if (result == REGEX_FAILED) return fail(task, pattern, repetition, regex_failure(pattern->regex));
  int64_t before =
      result == REGEX_MATCH ? state->searched - 1 + pattern->number : state->line_count;
  bool in_range = before >= state->written && before <= state->line_count;
  if (!pattern->skips && !write_to(task, before)) return FLOW_EXIT;
  if (result == REGEX_NO_MATCH) {
    return pattern->repeats == FOREVER ? FLOW_EXIT
                                       : fail(task, pattern, repetition, "match not found");
  }
  if (!in_range) return fail(task, pattern, 0, "line number out of range");
  if (pattern->number > 0) state->searched = before + 1;
  pass_to(state, before + state->suppress_matched);
  state->searched = MIN(state->searched, state->line_count);
  return FLOW_ON;
}

static void cut_all(Task *task) {
  State *state = task->state;
  for (size_t i = 0; i < state->patterns.count; i++) {
    const Pattern *pattern = &state->patterns.items[i];
    for (int64_t repetition = 0; repetition <= pattern->repeats; repetition++) {
      Flow flow = pattern->regex ? cut_at_match(task, pattern, repetition)
                                 : cut_at_number(task, pattern, repetition);
      if (flow == FLOW_EXIT || work_interrupted(50)) return;
    }
  }
  write_to(task, state->line_count);
}

static Flow whole(Task *task, const Input *inputs, size_t count) {
  (void)count;
  State *state = task->state;
  Str rest = inputs[0].data;
  for (Str line; scan_line(&rest, '\n', &line);) vec_push(&task->heap, &state->starts, line.data);
  state->line_count = (int64_t)state->starts.count;
  vec_push(&task->heap, &state->starts, rest.data);
  cut_all(task);
  for (size_t i = 0; task->status && !state->keep_files && i < state->made.count; i++) {
    vfs_unlink(&task->place, state->made.items[i]);
  }
  return FLOW_EXIT;
}

const Command cmd_csplit = {
    .name = "csplit",
    .usage = "[OPTION]... FILE PATTERN...",
    .summary = "Split a file into xx00, xx01 and so on, at the lines that patterns pick.\n"
               "PATTERN is a line number, /BRE/[OFFSET], or %BRE%[OFFSET] to skip to a match.\n"
               "{N} or {*} repeats the one before.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .whole = whole,
};
