#include "commands/kit/arguments.h"

typedef struct {
  const char *suffix;
  bool multiple, zero;
} State;

static const Option options[] = {
    OPT_FLAG('a', "multiple", multiple, "take every operand as a NAME"),
    OPT_TEXT('s', "suffix", "SUFFIX", suffix, "remove SUFFIX; implies -a"),
    OPT_FLAG('z', "zero", zero, "end each line with NUL"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  bool multiple = state->multiple || state->suffix;
  if (!check_operands(task, 1, multiple ? INT32_MAX : 2)) return FLOW_EXIT;
  if (!multiple && task->argc == 2) state->suffix = task->argv[--task->argc];
  Str suffix = str_from(state->suffix ? state->suffix : "");
  for (int i = 0; i < task->argc; i++) {
    Str name = str_from(task->argv[i]);
    if (name.len) name = path_base(name);
    if (name.len > suffix.len && str_ends(name, suffix)) name.len -= suffix.len;
    out_line(task, name, state->zero ? '\0' : '\n');
  }
  return FLOW_EXIT;
}

const Command cmd_basename = {.name = "basename",
                              .usage = "NAME [SUFFIX], or OPTION... NAME...",
                              .summary = "print the last component of a path",
                              .options = options,
                              .state_size = sizeof(State),
                              .flags = COMMAND_IN_ORDER,
                              .start = start};
