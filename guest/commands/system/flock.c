// This is no program, since those that wait for a lock would use up the places for processes.
#include "commands/kit/child.h"
#include "kernel/exec.h"
#include "kernel/lock.h"
#include "lib/time/duration.h"

// From sysexits.h.
enum { STATUS_USAGE = 64, STATUS_BAD_DATA = 65, STATUS_NO_INPUT = 66, STATUS_UNAVAILABLE = 69 };

typedef struct {
  LockKind kind;
  bool never_waits, closes;
  const char *wait;
  int64_t conflict_status;
  Time until;
  File *file;
  Task *child;
} State;

static const Option options[] = {
    OPT_CHOICE('s', "shared", kind, LOCK_SHARED, "take a shared lock"),
    OPT_CHOICE('x', "exclusive", kind, LOCK_EXCLUSIVE, "take an exclusive lock (default)"),
    OPT_CHOICE('e', NULL, kind, LOCK_EXCLUSIVE, NULL),
    OPT_CHOICE('u', "unlock", kind, LOCK_NONE, "remove a lock"),
    OPT_FLAG('n', "nonblocking", never_waits, "fail rather than wait"),
    OPT_FLAG(0, "nb", never_waits, NULL),
    OPT_TEXT('w', "timeout", "SECONDS", wait, "wait no longer than this"),
    OPT_TEXT(0, "wait", "SECONDS", wait, NULL),
    OPT_NUMBER('E', "conflict-exit-code", "N", conflict_status, "fail with this instead of 1"),
    OPT_FLAG('o', "close", closes, "do not let the command inherit the lock"),
    {0}};

static void init(Task *task) {
  *(State *)task->state = (State){LOCK_EXCLUSIVE, .conflict_status = 1};
}

static bool runs_script(const Task *task) {
  return strcmp(task->argv[1], "-c") == 0 || strcmp(task->argv[1], "--command") == 0;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc == 0) return command_usage_error(task, "not enough arguments");
  if (state->wait && !duration_parse(state->wait, &state->until))
    return command_usage_error(task, "invalid timeout value: '%s'", state->wait);
  if (state->conflict_status < 0 || state->conflict_status > 255)
    return command_usage_error(task, "exit code out of range (expected 0 to 255)");
  if (state->wait) state->until += clock_now();
  const char *name = task->argv[0];
  if (task->argc == 1) {
    int64_t fd;
    if (!str_to_int(str_from(name), &fd))
      return command_usage_error(task, "bad file descriptor: '%s'", name);
    state->file = task_fd(task, fd >= 0 && fd < FDS_MAX ? (int)fd : -1);
    if (state->file) return FLOW_ON;
    return command_error(task, STATUS_BAD_DATA, "%s: %s", name, err_text(ERR_BADF));
  }
  if (runs_script(task) && task->argc != 3)
    return command_usage_error(task, "%s requires exactly one command argument", task->argv[1]);
  Err err = task_open(task, name, OPEN_READ | OPEN_CREATE, &state->file);
  if (!err) return FLOW_ON;
  return command_error(task, STATUS_NO_INPUT, "cannot open lock file %s: %s", name, err_text(err));
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (state->child) return task_reap(state->child, &task->status) ? FLOW_EXIT : FLOW_WAIT;
  if (!lock_set_whole(task, state->file, state->kind)) {
    task->status = (int)state->conflict_status;
    if (state->never_waits || (state->wait && clock_now() >= state->until)) return FLOW_EXIT;
    task_set_alarm(task, state->until);
    return FLOW_WAIT;
  }
  task->status = 0;
  task_set_alarm(task, 0);
  if (task->argc == 1) return FLOW_EXIT;
  state->child = runs_script(task) ? exec_shell(task, str_from(task->argv[2]))
                                   : child_start(task, (size_t)task->argc - 1, task->argv + 1);
  if (!state->child) {
    task->status = STATUS_UNAVAILABLE;
    return FLOW_EXIT;
  }
  int fd = 3;
  while (task_fd(task, fd)) fd++;
  if (!state->closes && fd < FDS_MAX) task_set_fd(state->child, fd, state->file);
  return FLOW_WAIT;
}

const Command cmd_flock = {.name = "flock",
                           .usage = "[OPTION]... FILE COMMAND [ARG]... | FILE -c SCRIPT | FD",
                           .summary = "hold a lock on a file",
                           .options = options,
                           .state_size = sizeof(State),
                           .flags = COMMAND_IN_ORDER,
                           .usage_status = STATUS_USAGE,
                           .init = init,
                           .start = start,
                           .generate = generate};
