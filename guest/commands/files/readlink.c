#include "commands/files/resolve.h"
#include "commands/kit/arguments.h"

enum { JUST_THE_TARGET = -1 };

typedef struct {
  int missing; // a MayBeMissing, or JUST_THE_TARGET
  int verbose;
  bool no_newline, zero;
} State;

static const Option options[] = {
    OPT_CHOICE('f', "canonicalize", missing, MISSING_LAST, "follow every link in the path"),
    OPT_CHOICE('e', "canonicalize-existing", missing, MISSING_NONE, "as -f; the file must exist"),
    OPT_CHOICE('m', "canonicalize-missing", missing, MISSING_ANY, "as -f; nothing need exist"),
    OPT_FLAG('n', "no-newline", no_newline, "print no newline at the end"),
    OPT_CHOICE('q', "quiet", verbose, false, "print no error messages (default)"),
    OPT_CHOICE('s', "silent", verbose, false, NULL),
    OPT_CHOICE('v', "verbose", verbose, true, "print error messages"),
    OPT_FLAG('z', "zero", zero, "end each line with NUL"),
    {0}};

static void init(Task *task) { ((State *)task->state)->missing = JUST_THE_TARGET; }

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  if (state->no_newline && task->argc > 1) {
    command_error(task, 0, "ignoring --no-newline with multiple arguments");
    state->no_newline = false;
  }
  Buf result = {.heap = &task->heap};
  for (int i = 0; i < task->argc; i++) {
    const char *path = task->argv[i];
    result.len = 0;
    Err err = state->missing == JUST_THE_TARGET
                  ? vfs_readlink(&task->place, path, &result)
                  : resolve_path(task, path, (MayBeMissing)state->missing, true, &result);
    if (err && state->verbose)
      command_error(task, 1, "%s: %s", quoted_name_if_needed(&task->heap, path), err_text(err));
    if (err)
      task->status = 1;
    else if (state->no_newline)
      out_str(task, buf_view(&result));
    else
      out_line(task, buf_view(&result), state->zero ? '\0' : '\n');
  }
  return FLOW_EXIT;
}

const Command cmd_readlink = {.name = "readlink",
                              .usage = "[OPTION]... FILE...",
                              .summary = "print what symbolic links point to",
                              .options = options,
                              .state_size = sizeof(State),
                              .init = init,
                              .start = start};
