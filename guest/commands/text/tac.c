#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"
#include "lib/regex/regex.h"

typedef struct {
  bool before, is_pattern;
  const char *separator_text;

  Str separator;
  Regex *pattern;
  const Input *inputs;
  size_t inputs_left;
  Str unprinted;
  size_t unsearched; // how much of it comes before the latest separator
} State;

static const Option options[] = {
    OPT_FLAG('b', "before", before, "the separator starts a record instead of ending it"),
    OPT_FLAG('r', "regex", is_pattern, "the separator is a regular expression"),
    OPT_TEXT('s', "separator", "STRING", separator_text, "separate with STRING, not newline"),
    {0}};

// tac reads Emacs's syntax: as a basic expression, but + and ? repeat, and there are no intervals.
FOR_SIZE static Str as_basic(Heap *heap, Str pattern) {
  Buf basic = {.heap = heap};
  size_t bracket = 0; // the length of the bracket expression so far
  for (const char *at = pattern.data; *at; at++) {
    if (bracket) {
      bool is_first = bracket == 1 || (bracket == 2 && at[-1] == '^');
      bracket = *at == ']' && !is_first ? 0 : bracket + 1;
    } else if (*at == '\\' && at[1]) {
      if (!strchr("+?{}", *++at)) buf_byte(&basic, '\\');
    } else if (*at == '+' || *at == '?') {
      buf_byte(&basic, '\\');
    } else {
      bracket = *at == '[';
    }
    buf_byte(&basic, *at);
  }
  return buf_view(&basic);
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  const char *text = state->separator_text ? state->separator_text : "\n", *error;
  state->separator = (Str){text, MAX(strlen(text), 1)};
  if (!state->is_pattern) return FLOW_ON;
  if (!text[0]) return command_error(task, 1, "separator cannot be empty");
  Str basic = as_basic(&task->heap, state->separator);
  state->pattern = regex_compile(&task->heap, basic, REGEX_BASIC, REGEX_MULTILINE, &error);
  return state->pattern ? FLOW_ON : command_error(task, 1, "%s", error);
}

static Flow unreadable(Task *task, const char *path, Err err) {
  command_error(task, 1, "failed to open %s for reading: %s", quoted(task, path), err_text(err));
  return FLOW_ON;
}

static Flow whole(Task *task, const Input *inputs, size_t count) {
  State *state = task->state;
  state->inputs = inputs;
  state->inputs_left = count;
  return FLOW_ON;
}

// The match that starts last.
FOR_SIZE static RegexResult find_last_match(Regex *pattern, Str text, RegexSpan *found) {
  RegexResult result = REGEX_NO_MATCH;
  size_t from = text.len;
  for (size_t reach = 32; result == REGEX_NO_MATCH && from > 0; reach *= 2) {
    from = text.len - MIN(reach, text.len);
    RegexSpan span;
    for (size_t at = from; at < text.len; at = span.start + 1) {
      RegexResult next = regex_search(pattern, text, at, &span, 1);
      if (next == REGEX_FAILED) return next;
      if (next == REGEX_NO_MATCH || span.start == text.len) break;
      *found = span;
      result = REGEX_MATCH;
    }
  }
  return result;
}

static RegexResult find_last_text(Str separator, Str text, RegexSpan *found) {
  for (const char *last; (last = str_find_last(text, separator.data[separator.len - 1]));
       text.len--) {
    text = str_span(text.data, last + 1);
    if (separator.len == 1 || str_ends(text, separator)) {
      *found = (RegexSpan){text.len - separator.len, text.len};
      return REGEX_MATCH;
    }
    if (work_interrupted(1)) break;
  }
  return REGEX_NO_MATCH;
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (state->unprinted.len == 0) {
    if (state->inputs_left-- == 0) return FLOW_EXIT;
    state->unprinted = state->inputs++->data;
    state->unsearched = state->unprinted.len;
    return FLOW_ON;
  }
  Str text = str_take(state->unprinted, state->unsearched);
  RegexSpan found = {0};
  RegexResult result = state->pattern ? find_last_match(state->pattern, text, &found)
                                      : find_last_text(state->separator, text, &found);
  if (result == REGEX_FAILED) return command_error(task, 1, "%s", regex_failure(state->pattern));
  size_t cut = state->before ? found.start : found.end;
  scan_append(&task->out, str_drop(state->unprinted, cut));
  out_commit(task);
  state->unprinted.len = cut;
  state->unsearched = found.start;
  return FLOW_ON;
}

const Command cmd_tac = {
    .name = "tac",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Print each file with its last line first.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .unreadable = unreadable,
    .whole = whole,
    .generate = generate,
};
