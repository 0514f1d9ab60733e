#include "commands/kit/scan.h"
#include "commands/text/sorted_pair.h"
#include "lib/base/for_size.h"

enum { BOTH = 2, COLUMNS = 3 };

typedef struct {
  SortedInput input; // its key is the previous line
  bool has_line, disordered;
} Side;

typedef struct {
  bool hidden[COLUMNS], total, zero;
  OrderCheck check;
  const char *separator_text;

  Str separator;
  bool begun;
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

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  const char *separator = state->separator_text ? state->separator_text : "\t";
  state->separator = (Str){separator, MAX(strlen(separator), 1)};
  if (state->zero) task->feed->delimiter = '\0';
  return sorted_pair_open(task, &state->sides[0].input, &state->sides[1].input) ? FLOW_ON
                                                                                : FLOW_EXIT;
}

// False if disorder ends the command. At the end, the last two lines are checked once more.
static inline __attribute__((always_inline)) bool advance(Task *task, int index) {
  State *state = task->state;
  Side *side = &state->sides[index];
  SortedInput *input = &side->input;
  if (input->rest.len > 0) input->key = input->line;
  side->has_line = scan_line(&input->rest, task->feed->delimiter, &input->line);
  if (side->disordered || !order_is_checked(state->check, state->counts[0] || state->counts[1]) ||
      scan_compare(input->key, input->line) <= 0) {
    return true;
  }
  side->disordered = true;
  command_error(task, 1, "file %d is not in sorted order", index + 1);
  return state->check != ORDER_CHECK_STRICT;
}

FOR_SIZE static Flow conclude(Task *task) {
  State *state = task->state;
  if (state->total) {
    for (int column = 0; column < COLUMNS; column++) {
      buf_int(&task->out, state->counts[column]);
      out_str(task, state->separator);
    }
    out_line(task, STR("total"), task->feed->delimiter);
  }
  return task->status ? command_error(task, 1, "input is not in sorted order") : FLOW_EXIT;
}

static inline Flow compare_next(Task *task) {
  State *state = task->state;
  Side *left = &state->sides[0], *right = &state->sides[1];
  if (!left->has_line && !right->has_line) return conclude(task);
  int order = right->has_line - left->has_line;
  if (order == 0) order = scan_compare(left->input.line, right->input.line);
  int column = order == 0 ? BOTH : order > 0;
  state->counts[column]++;
  if (!state->hidden[column]) {
    for (int before = 0; before < column; before++) {
      if (!state->hidden[before]) buf_str(&task->out, state->separator);
    }
    scan_append_line(&task->out, order > 0 ? right->input.line : left->input.line,
                     task->feed->delimiter);
    out_commit(task);
  }
  return (order > 0 || advance(task, 0)) && (order < 0 || advance(task, 1)) ? FLOW_ON : FLOW_EXIT;
}

// Goes on until an input has to be read.
static Flow compare_some(Task *task) {
  State *state = task->state;
  SortedInput *left = &state->sides[0].input, *right = &state->sides[1].input;
  if (!state->begun) {
    state->begun = true;
    state->sides[0].has_line = scan_line(&left->rest, task->feed->delimiter, &left->line);
    state->sides[1].has_line = scan_line(&right->rest, task->feed->delimiter, &right->line);
    return FLOW_ON;
  }
  Flow flow;
  do flow = compare_next(task);
  while (flow == FLOW_ON && left->rest.len && right->rest.len && !work_should_yield(2));
  return flow;
}

static Step step(Task *task) {
  Side *sides = ((State *)task->state)->sides;
  return sorted_pair_step(task, &sides[0].input, &sides[1].input, compare_some);
}

const Command cmd_comm = {
    .name = "comm",
    .usage = "[OPTION]... FILE1 FILE2",
    .summary = "Compare two sorted files: lines only in the first, only in the second, in both.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .step = step,
};
