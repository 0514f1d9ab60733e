#include "commands/text/scan.h"
#include "commands/text/sorted_pair.h"

enum { BOTH = 2, COLUMNS = 3 };

typedef struct {
  Str rest, line, previous;
  bool has_line, disordered;
} Side;

typedef struct {
  bool hidden[COLUMNS], total, zero;
  OrderCheck check;
  const char *separator_text;

  Str separator;
  char ending;
  Side sides[2];
  int64_t counts[COLUMNS];
} State;

static const Option options[] = {
    OPT_FLAG('1', NULL, hidden[0], "hide lines that are only in FILE1"),
    OPT_FLAG('2', NULL, hidden[1], "hide lines that are only in FILE2"),
    OPT_FLAG('3', NULL, hidden[BOTH], "hide lines that are in both"),
    ORDER_CHECK_OPTIONS(check),
    OPT_TEXT(0, "output-delimiter", "STRING", separator_text, "separate the columns with STRING"),
    OPT_FLAG(0, "total", total, "end with the counts"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  const char *separator = state->separator_text ? state->separator_text : "\t";
  state->separator = (Str){separator, MAX(strlen(separator), 1)};
  state->ending = state->zero ? '\0' : '\n';
  return sorted_pair_operands(task) ? FLOW_ON : FLOW_EXIT;
}

static Flow whole(Task *task, const Input *inputs, size_t count) {
  State *state = task->state;
  for (size_t i = 0; i < count; i++) {
    Side *side = &state->sides[i];
    side->rest = inputs[i].data;
    side->has_line = scan_line(&side->rest, state->ending, &side->line);
    side->previous = side->line;
  }
  return FLOW_ON;
}

// False if disorder ends the command. At the end, the last two lines are checked once more.
static bool advance(Task *task, int index) {
  State *state = task->state;
  Side *side = &state->sides[index];
  if (side->rest.len > 0) side->previous = side->line;
  side->has_line = scan_line(&side->rest, state->ending, &side->line);
  if (side->disordered || !order_is_checked(state->check, state->counts[0] || state->counts[1]) ||
      str_compare(side->previous, side->line) <= 0) {
    return true;
  }
  side->disordered = true;
  command_error(task, 1, "file %d is not in sorted order", index + 1);
  return state->check != ORDER_CHECK_STRICT;
}

static Flow conclude(Task *task) {
  State *state = task->state;
  if (state->total) {
    for (int column = 0; column < COLUMNS; column++) {
      buf_int(&task->out, state->counts[column]);
      out_str(task, state->separator);
    }
    out_line(task, STR("total"), state->ending);
  }
  return task->status ? command_error(task, 1, "input is not in sorted order") : FLOW_EXIT;
}

static Flow generate(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  if (!left->has_line && !right->has_line) return conclude(task);
  int order = right->has_line - left->has_line;
  if (order == 0) order = str_compare(left->line, right->line);
  int column = order == 0 ? BOTH : order > 0;
  state->counts[column]++;
  if (!state->hidden[column]) {
    for (int before = 0; before < column; before++) {
      if (!state->hidden[before]) buf_str(&task->out, state->separator);
    }
    scan_append_line(&task->out, order > 0 ? right->line : left->line, state->ending);
    out_commit(task);
  }
  return (order > 0 || advance(task, 0)) && (order < 0 || advance(task, 1)) ? FLOW_ON : FLOW_EXIT;
}

const Command cmd_comm = {
    .name = "comm",
    .usage = "[OPTION]... FILE1 FILE2",
    .summary = "Compare two sorted files: lines only in the first, only in the second, in both.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .whole = whole,
    .generate = generate,
};
