#include "commands/kit/arguments.h"
#include "lib/text/mode.h"

typedef struct {
  const char *mode;
} State;

static const Option options[] = {OPT_TEXT('m', "mode", "MODE", mode, "set the mode, as chmod does"),
                                 {0}};

static Flow start(Task *task) {
  const State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  uint32_t mode = 0666;
  if (state->mode &&
      (!mode_apply(str_from(state->mode), false, task->place.umask, &mode) || mode > 0777))
    return command_error(task, 1, "invalid mode");
  if (state->mode) task->place.umask = 0;
  for (char **path = task->argv; *path && !work_interrupted(20); path++) {
    Err err = vfs_mkfifo(&task->place, *path, mode);
    if (err)
      command_error(task, 1, "cannot create fifo %s: %s", quoted(task, *path), err_text(err));
  }
  return FLOW_EXIT;
}

const Command cmd_mkfifo = {.name = "mkfifo",
                            .usage = "[OPTION]... NAME...",
                            .summary = "make named pipes",
                            .options = options,
                            .state_size = sizeof(State),
                            .start = start};
