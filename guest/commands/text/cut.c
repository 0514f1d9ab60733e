#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "commands/text/ranges.h"
#include "lib/base/for_size.h"

typedef struct {
  Words positions, fields;
  const char *delimiter_text, *joiner_text;
  bool complement, only_delimited, zero;

  Ranges ranges;
  char delimiter;
  Str joiner;
  bool same_joiner;
  Buf record; // the whole input, when fields end as lines do
} State;

static const Option options[] = {
    OPT_LIST('b', "bytes", "LIST", positions, "select these bytes"),
    OPT_LIST('c', "characters", "LIST", positions, "the same as -b"),
    OPT_TEXT('d', "delimiter", "DELIM", delimiter_text, "split fields at DELIM instead of TAB"),
    OPT_LIST('f', "fields", "LIST", fields, "select these fields"),
    OPT_NO_EFFECT('n', NULL, NULL, "ignored"),
    OPT_FLAG(0, "complement", complement, "select what the list does not"),
    OPT_FLAG('s', "only-delimited", only_delimited, "skip lines without a delimiter"),
    OPT_TEXT(0, "output-delimiter", "STRING", joiner_text, "join the parts with STRING"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

FOR_SIZE static const char *misuse(const State *state) {
  size_t lists = state->positions.count + state->fields.count;
  if (lists > 1) return "only one list may be specified";
  if (state->delimiter_text && strlen(state->delimiter_text) > 1) {
    return "the delimiter must be a single character";
  }
  if (lists == 0) return "you must specify a list of bytes, characters, or fields";
  if (state->fields.count) return NULL;
  if (state->delimiter_text) {
    return "an input delimiter may be specified only when operating on fields";
  }
  if (state->only_delimited) {
    return "suppressing non-delimited lines makes sense\n\tonly when operating on fields";
  }
  return NULL;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  const char *problem = misuse(state);
  if (problem) return command_usage_error(task, "%s", problem);
  bool fields = state->fields.count > 0;
  const char *list = fields ? state->fields.items[0] : state->positions.items[0];
  if (!ranges_parse(task, list, fields ? RANGES_OF_FIELDS : RANGES_OF_POSITIONS, &state->ranges)) {
    return FLOW_EXIT;
  }
  if (state->complement) state->ranges = ranges_complement(&task->heap, &state->ranges);
  if (state->zero) task->feed->delimiter = '\0';
  state->delimiter = (char)(state->delimiter_text ? state->delimiter_text[0] : '\t');
  state->joiner = (Str){&state->delimiter, fields ? 1 : 0};
  if (state->joiner_text) {
    state->joiner = (Str){state->joiner_text, MAX(strlen(state->joiner_text), 1)};
  }
  state->same_joiner = str_equal(state->joiner, (Str){&state->delimiter, 1});
  state->record.heap = &task->heap;
  return FLOW_ON;
}

static void cut_positions(const State *state, Buf *out, Str line) {
  for (size_t i = 0; i < state->ranges.count; i++) {
    Range range = state->ranges.items[i];
    if (range.first > (int64_t)line.len) break;
    if (i > 0) buf_str(out, state->joiner);
    size_t end = (size_t)MIN(range.last, (int64_t)line.len);
    scan_append(out, str_span(line.data + range.first - 1, line.data + end));
  }
}

static void append_rejoined(const State *state, Buf *out, const char *at, const char *end) {
  for (;;) {
    const char *stop = scan_for(at, end, state->delimiter);
    scan_append(out, str_span(at, stop));
    if (stop == end) return;
    buf_str(out, state->joiner);
    at = stop + 1;
  }
}

static inline void cut_fields(const State *state, Buf *out, Str line) {
  const char *at = line.data, *end = at + line.len;
  int64_t field = 1;
  for (size_t i = 0; i < state->ranges.count; i++) {
    Range range = state->ranges.items[i];
    if (range.first > field) {
      at = scan_nth(at, end, state->delimiter, (uint64_t)(range.first - field));
      if (at++ == end) return;
    }
    const char *stop = end;
    if (range.last != RANGE_OPEN) {
      stop = scan_nth(at, end, state->delimiter, (uint64_t)(range.last - range.first + 1));
    }
    if (state->same_joiner) {
      scan_append(out, str_span(i > 0 ? at - 1 : at, stop));
    } else {
      if (i > 0) buf_str(out, state->joiner);
      append_rejoined(state, out, at, stop);
    }
    if (stop == end) return;
    at = stop + 1;
    field = range.last + 1;
  }
}

static Flow lines(Task *task, Str rest) {
  State *state = task->state;
  char ending = task->feed->delimiter;
  if (state->fields.count && state->delimiter == ending) {
    buf_str(&state->record, rest);
    return FLOW_ON;
  }
  for (Str line; scan_line(&rest, ending, &line);) {
    const char *end = line.data + line.len;
    if (state->positions.count) {
      cut_positions(state, &task->out, line);
    } else if (scan_for(line.data, end, state->delimiter) < end) {
      cut_fields(state, &task->out, line);
    } else if (state->only_delimited) {
      continue;
    } else {
      scan_append(&task->out, line);
    }
    out_byte(task, ending);
  }
  return FLOW_ON;
}

FOR_SIZE static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->record.len == 0) return FLOW_ON;
  Str record = scan_view(&state->record);
  state->record.len = 0;
  bool delimited = str_find_last(record, state->delimiter) != NULL;
  if (record.data[record.len - 1] == state->delimiter) record.len--;
  if (delimited) {
    cut_fields(state, &task->out, record);
  } else if (state->only_delimited) {
    return FLOW_ON;
  } else {
    out_str(task, record);
  }
  out_byte(task, state->delimiter);
  return FLOW_ON;
}

const Command cmd_cut = {
    .name = "cut",
    .usage = "OPTION... [FILE]...",
    .summary = "Print selected parts of each line.\n"
               "LIST is N, N-, N-M or -M, separated by commas, counting from 1.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .lines = lines,
    .close = close_input,
};
