#include "commands/kit/scan.h"
#include "commands/text/tab_stops.h"

typedef struct {
  bool all, first_only;
  TabStops tabs;

  int64_t column;
  bool finished_line, after_text;
  size_t spaces;   // withheld, since they may become a tab
  bool lone_space; // the first of them reaches a stop: it becomes a tab only if another follows
} State;

static bool add_tabs_for_indent(Task *task, const char *value) {
  return tab_stops_add(task, &((State *)task->state)->tabs, value);
}

static bool add_tabs(Task *task, const char *value) {
  ((State *)task->state)->all = true;
  return add_tabs_for_indent(task, value);
}

static const Option options[] = {
    OPT_FLAG('a', "all", all, "convert all blanks, not only those that indent"),
    OPT_FLAG(0, "first-only", first_only, "convert only those that indent, despite -a or -t"),
    OPT_CALL('t', "tabs", "LIST", add_tabs, "a stop every N columns, or at a list; implies -a"),
    OPT_CALL(OPTION_DIGITS, NULL, "N", add_tabs_for_indent, NULL),
    {0}};

static void release_spaces(State *state, Buf *out) {
  if (state->spaces == 0) return;
  buf_byte(out, state->lone_space && state->spaces > 1 ? '\t' : ' ');
  buf_repeat(out, ' ', state->spaces - 1);
  state->spaces = 0;
  state->lone_space = false;
}

// False if the blank lies past the last stop.
static bool convert_blank(State *state, Buf *out, char byte) {
  int64_t stop = tab_stops_next(&state->tabs, state->column);
  if (stop == 0) return false;
  state->column = byte == '\t' ? stop : state->column + 1;
  if (byte == ' ' && (state->after_text || state->column < stop)) {
    state->lone_space |= state->column == stop;
    state->spaces++;
  } else {
    if (state->lone_space) buf_byte(out, '\t');
    buf_byte(out, '\t');
    state->spaces = 0;
    state->lone_space = false;
  }
  state->after_text = false;
  return true;
}

// Takes at once all but the last of the spaces that lead up to the next stop, and returns how many.
static size_t withhold_spaces(State *state, Str rest) {
  int64_t room = tab_stops_next(&state->tabs, state->column) - state->column;
  if (room <= 1) return 0;
  const char *end = rest.data + MIN(rest.len, (uint64_t)room);
  size_t count = (size_t)(scan_past(rest.data, end, ' ', ' ') - rest.data) - 1;
  state->column += (int64_t)count;
  state->spaces += count;
  state->after_text &= count == 0;
  return count;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  bool all = state->all && !state->first_only;
  for (size_t i = 0; i < data.len; i++) {
    char byte = data.data[i];
    if (!state->finished_line) {
      if (byte == ' ') i += withhold_spaces(state, str_drop(data, i));
      if (ascii_is_blank(byte) && convert_blank(state, &task->out, byte)) continue;
      release_spaces(state, &task->out);
      state->column = byte == '\b' ? MAX(state->column - 1, 0) : state->column + 1;
      state->after_text = true;
      state->finished_line = !all || ascii_is_blank(byte);
    }
    buf_byte(&task->out, byte);
    if (byte == '\n') {
      state->column = 0;
      state->finished_line = state->after_text = false;
      continue;
    }
    // What follows is copied as far as it holds nothing that could matter.
    const char *next = data.data + i + 1, *end = data.data + data.len;
    Str run = str_span(next, state->finished_line ? scan_for(next, end, '\n')
                                                  : scan_past(next, end, '!', UINT8_MAX));
    scan_append(&task->out, run);
    state->column += (int64_t)run.len;
    i += run.len;
  }
  out_commit(task);
  return FLOW_ON;
}

static Flow finish(Task *task) {
  release_spaces(task->state, &task->out);
  return FLOW_ON;
}

const Command cmd_unexpand = {
    .name = "unexpand",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Convert spaces to tabs.",
    .options = options,
    .state_size = sizeof(State),
    .block = block,
    .finish = finish,
};
