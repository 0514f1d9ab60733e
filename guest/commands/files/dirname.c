#include "commands/kit/arguments.h"

typedef struct {
  bool zero;
} State;

static const Option options[] = {OPT_FLAG('z', "zero", zero, "end each line with NUL"), {0}};

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  for (int i = 0; i < task->argc; i++)
    out_line(task, path_folder(str_from(task->argv[i])), state->zero ? '\0' : '\n');
  return FLOW_EXIT;
}

const Command cmd_dirname = {.name = "dirname",
                             .usage = "[OPTION] NAME...",
                             .summary = "print a path without its last component",
                             .options = options,
                             .state_size = sizeof(State),
                             .start = start};
