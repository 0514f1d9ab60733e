#include "commands/kit/scan.h"
#include "commands/text/tab_stops.h"

typedef struct {
  bool initial;
  TabStops tabs;
  int64_t column;
  bool past_indent;
} State;

static bool add_tabs(Task *task, const char *value) {
  return tab_stops_add(task, &((State *)task->state)->tabs, value);
}

static const Option options[] = {
    OPT_FLAG('i', "initial", initial, "convert only the tabs that indent a line"),
    OPT_CALL('t', "tabs", "LIST", add_tabs, "a stop every N columns, or at each of a list"),
    OPT_CALL(OPTION_DIGITS, NULL, "N", add_tabs, NULL),
    {0}};

static Flow block(Task *task, Str data) {
  State *state = task->state;
  while (data.len > 0 && !work_should_yield(1)) {
    // Up to a backspace, a tab or a newline.
    Str run = str_span(data.data, scan_past(data.data, data.data + data.len, '\n' + 1, '\b' - 1));
    scan_append(&task->out, run);
    state->column += (int64_t)run.len;
    for (size_t i = 0; state->initial && !state->past_indent && i < run.len; i++) {
      state->past_indent = run.data[i] != ' ';
    }
    data = str_drop(data, run.len);
    if (data.len == 0) break;
    char byte = data.data[0];
    data = str_drop(data, 1);
    if (byte == '\t' && !state->past_indent) {
      int64_t stop = MAX(tab_stops_next(&state->tabs, state->column), state->column + 1);
      size_t spaces = (size_t)(stop - state->column);
      scan_put_spaces(buf_reserve(&task->out, size_add(spaces, SCAN_STEP)), spaces);
      task->out.len += spaces;
      state->column = stop;
    } else {
      buf_byte(&task->out, byte);
      state->column = byte == '\n' ? 0 : MAX(state->column - 1, 0);
      state->past_indent = state->initial && byte != '\n';
    }
    out_commit(task);
  }
  task->feed->unused = data.len;
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_expand = {
    .name = "expand",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Convert tabs to spaces.",
    .options = options,
    .state_size = sizeof(State),
    .block = block,
};
