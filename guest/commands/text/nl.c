#include "commands/kit/arguments.h"
#include "commands/kit/line_number.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"
#include "lib/regex/regex.h"
#include "lib/text/format.h"

// A section starts at a line that holds the delimiter this many times, less one.
enum { FOOTER, BODY, HEADER, SECTIONS };

typedef struct {
  const char *styles[SECTIONS], *delimiter_text, *format, *separator;
  int64_t increment, blank_group, first, width;
  bool keep_counting;

  Regex *patterns[SECTIONS];
  Str delimiter;
  FormatSpec spec;
  int section;
  int64_t number, blanks;
  bool overflowed;
} State;

static const Option options[] = {
    OPT_TEXT('b', "body-numbering", "STYLE", styles[BODY], "number body lines in this style"),
    OPT_TEXT('d', "section-delimiter", "CC", delimiter_text, "mark sections with CC, not \\:"),
    OPT_TEXT('f', "footer-numbering", "STYLE", styles[FOOTER], "the style for footers"),
    OPT_TEXT('h', "header-numbering", "STYLE", styles[HEADER], "the style for headers"),
    OPT_NUMBER('i', "line-increment", "N", increment, "count in steps of N"),
    OPT_NUMBER('l', "join-blank-lines", "N", blank_group, "count N empty lines as one"),
    OPT_TEXT('n', "number-format", "FORMAT", format, "ln (left), rn (right) or rz (zeros)"),
    OPT_FLAG('p', "no-renumber", keep_counting, "do not start again in each section"),
    OPT_TEXT('s', "number-separator", "STRING", separator, "put STRING after the number"),
    OPT_NUMBER('v', "starting-line-number", "N", first, "start at N"),
    OPT_NUMBER('w', "number-width", "N", width, "use N columns for the number"),
    {0}};

FOR_SIZE static void init(Task *task) {
  *(State *)task->state = (State){.styles = {"n", "t", "n"},
                                  .delimiter_text = "\\:",
                                  .format = "rn",
                                  .separator = "\t",
                                  .increment = 1,
                                  .blank_group = 1,
                                  .first = 1,
                                  .width = 6,
                                  .section = BODY};
}

FOR_SIZE static Flow start(Task *task) {
  static const char *const names[] = {"footer", "body", "header"};
  State *state = task->state;
  for (int i = 0; i < SECTIONS; i++) {
    const char *style = state->styles[i], *error;
    if (!style[0] || !strchr("atnp", style[0])) {
      return command_usage_error(task, "invalid %s numbering style: %s", names[i],
                                 quoted_value(task, style));
    }
    if (style[0] != 'p') continue;
    state->patterns[i] = regex_compile(&task->heap, str_from(style + 1), REGEX_BASIC, 0, &error);
    if (!state->patterns[i]) return command_error(task, 1, "%s", error);
  }
  state->spec = (FormatSpec){.conversion = 'd', .precision = -1};
  state->spec.left = strcmp(state->format, "ln") == 0;
  state->spec.zero = strcmp(state->format, "rz") == 0;
  if (!state->spec.left && !state->spec.zero && strcmp(state->format, "rn") != 0) {
    return command_usage_error(task, "invalid line numbering format: %s",
                               quoted_value(task, state->format));
  }
  if (state->width < 1 || state->width > INT32_MAX) {
    return command_error(task, 1, "invalid line number field width: ‘%lld’",
                         (long long)state->width);
  }
  if (state->blank_group < 1) return command_error(task, 1, "invalid line number of blank lines");
  state->spec.width = (int)state->width;
  Buf delimiter = {.heap = &task->heap};
  buf_text(&delimiter, state->delimiter_text);
  if (delimiter.len == 1) buf_byte(&delimiter, ':');
  state->delimiter = buf_view(&delimiter);
  state->number = state->first;
  return FLOW_ON;
}

static bool starts_section(State *state, Str line) {
  int count = 0;
  while (count < SECTIONS && line.len > 0 && line.data[0] == state->delimiter.data[0] &&
         str_starts(line, state->delimiter)) {
    line = str_drop(line, state->delimiter.len);
    count++;
  }
  if (count == 0 || line.len > 0) return false;
  state->section = count - 1;
  if (!state->keep_counting) {
    state->number = state->first;
    state->overflowed = false;
  }
  return true;
}

static RegexResult wants_number(State *state, Str line) {
  switch (state->styles[state->section][0]) {
  case 'a':
    if (line.len == 0 && ++state->blanks < state->blank_group) return REGEX_NO_MATCH;
    state->blanks = 0;
    return REGEX_MATCH;
  case 't': return line.len > 0 ? REGEX_MATCH : REGEX_NO_MATCH;
  case 'p': return regex_test(state->patterns[state->section], line);
  default: return REGEX_NO_MATCH;
  }
}

static Flow print_line(Task *task, Str text) {
  State *state = task->state;
  if (starts_section(state, text)) {
    out_byte(task, '\n');
    return FLOW_ON;
  }
  RegexResult wanted = wants_number(state, text);
  if (wanted == REGEX_FAILED) {
    return command_error(task, 1, "%s", regex_failure(state->patterns[state->section]));
  }
  if (wanted == REGEX_MATCH) {
    if (state->overflowed) return command_error(task, 1, "line number overflow");
    if (state->number >= 0 && state->width <= LINE_NUMBER_WIDTH_MAX && !state->spec.left &&
        !state->spec.zero)
      line_number_append(&task->out, (uint64_t)state->number, (size_t)state->width);
    else
      format_int(&task->out, &state->spec, state->number);
    for (const char *at = state->separator; *at; at++) buf_byte(&task->out, *at);
    state->overflowed = __builtin_add_overflow(state->number, state->increment, &state->number);
  } else {
    buf_repeat(&task->out, ' ', size_add((size_t)state->width, strlen(state->separator)));
  }
  scan_append_line(&task->out, text, '\n');
  out_commit(task);
  return FLOW_ON;
}

static Flow lines(Task *task, Str rest) {
  Flow flow = FLOW_ON;
  for (Str line; flow == FLOW_ON && !work_should_yield(2) && scan_line(&rest, '\n', &line);) {
    flow = print_line(task, line);
  }
  task->feed->unused = rest.len;
  return flow;
}

const Command cmd_nl = {
    .name = "nl",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Number lines.\n"
               "STYLE is a (all), t (not empty), n (none) or pBRE (those that match).",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .lines = lines,
};
