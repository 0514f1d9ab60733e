#include "commands/text/scan.h"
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

// The length of the run that has no tab, newline or backspace.
static size_t plain_run(Str data) {
  for (size_t at = 0; at < data.len; at += SCAN_STEP) {
    uint32_t mask = simd_mask((Test16)(simd_load(data.data + at) - '\b' <= '\n' - '\b'));
    if (mask) return MIN(at + (size_t)__builtin_ctz(mask), data.len);
  }
  return data.len;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  while (data.len > 0 && !work_should_yield(1)) {
    Str run = str_take(data, plain_run(data));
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
      buf_repeat(&task->out, ' ', (size_t)(stop - state->column));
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
