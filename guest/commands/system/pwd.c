#include "kernel/command.h"

typedef struct {
  int logical;
} State;

static const Option options[] = {
    OPT_CHOICE('L', "logical", logical, true, "print $PWD, if it names the directory"),
    OPT_CHOICE('P', "physical", logical, false, "resolve symbolic links (default)"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  const char *logical = env_get(task->env, "PWD");
  Err err = ERR_NONE;
  if (state->logical && logical && place_is_named(&task->place, logical))
    out_text(task, logical);
  else
    err = place_path(&task->place, &task->out);
  if (err) return command_error(task, 1, "cannot get the current directory: %s", err_text(err));
  out_byte(task, '\n');
  return FLOW_EXIT;
}

const Command cmd_pwd = {.name = "pwd",
                         .usage = "[OPTION]...",
                         .summary = "print the current directory",
                         .options = options,
                         .state_size = sizeof(State),
                         .start = start};
