#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"

typedef struct {
  bool bytes, spaces;
  int64_t width;
  Buf row; // the unfinished one, between blocks
  int64_t column;
} State;

static bool set_width(Task *task, const char *value) {
  return argument_count(task, value, 1, "invalid number of columns",
                        &((State *)task->state)->width);
}

static const Option options[] = {
    OPT_FLAG('b', "bytes", bytes, "count tabs and other controls as one column"),
    OPT_FLAG('s', "spaces", spaces, "break after blanks"),
    OPT_CALL('w', "width", "WIDTH", set_width, "use WIDTH columns instead of 80"),
    OPT_CALL(OPTION_DIGITS, NULL, "WIDTH", set_width, NULL),
    {0}};

static void init(Task *task) {
  State *state = task->state;
  state->width = 80;
  state->row.heap = &task->heap;
}

static inline int64_t column_after(const State *state, int64_t column, char byte) {
  if ((unsigned char)byte > '\r' || state->bytes) return column + 1;
  if (byte == '\b') return MAX(column - 1, 0);
  if (byte == '\r') return 0;
  return byte == '\t' ? column + 8 - column % 8 : column + 1;
}

// Prints the start of a row that is too wide to go on at `at`, and returns the rest's start.
static const char *break_row(Task *task, const char *row, const char *at) {
  State *state = task->state;
  const char *cut = at;
  while (state->spaces && cut > row && !ascii_is_blank(cut[-1])) cut--;
  if (cut == row) cut = at;
  scan_append_line(&task->out, str_span(row, cut), '\n');
  return cut;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  size_t seen = state->row.len;
  buf_str(&state->row, data);
  const char *row = scan_view(&state->row).data, *end = row + state->row.len;
  int64_t column = state->column;
  for (const char *at = row + seen; at < end;) {
    const char *ordinary = at; // these take one column each
    at = scan_past(at, at + MIN(MAX(state->width - column, 0), end - 1 - at), '\r' + 1, UINT8_MAX);
    column += at - ordinary;
    int64_t next = column_after(state, column, *at);
    if (*at == '\n') {
      scan_append(&task->out, str_span(row, ++at));
      row = at;
      column = 0;
    } else if (next <= state->width || at == row) {
      column = next;
      at++;
    } else {
      row = break_row(task, row, at);
      column = 0;
      for (const char *kept = row; kept < at; kept++) column = column_after(state, column, *kept);
    }
  }
  state->column = column;
  state->row.len = (size_t)(end - row);
  if (row != state->row.data) memmove(state->row.data, row, state->row.len);
  out_commit(task);
  return FLOW_ON;
}

static Flow close_input(Task *task) {
  State *state = task->state;
  out_str(task, buf_view(&state->row));
  state->row.len = 0;
  state->column = 0;
  return FLOW_ON;
}

const Command cmd_fold = {
    .name = "fold",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Wrap lines to a width.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .block = block,
    .close = close_input,
};
