// chown and chgrp. There is one user, so they succeed only where nothing would change.
#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"

typedef struct {
  bool no_follow;
} State;

static const Option options[] = {
    OPT_NO_EFFECT('R', "recursive", NULL, "a directory's files all have its owner"),
    OPT_FLAG('h', "no-dereference", no_follow, "act on a link itself"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 2, INT32_MAX)) return FLOW_EXIT;
  for (Str rest = str_from(task->argv[0]), name; str_split(&rest, ':', &name);)
    if (name.len && !check_owner(task, str_copy(&task->heap, name))) return FLOW_EXIT;
  for (int i = 1; i < task->argc && !work_interrupted(20); i++) {
    Stat stat;
    Err err = (state->no_follow ? vfs_lstat : vfs_stat)(&task->place, task->argv[i], &stat);
    if (err)
      report_failure(task, "cannot access", task->argv[i], err);
    else if (stat.uid != VFS_UID)
      report_failure(task, "changing ownership of", task->argv[i], ERR_PERM);
  }
  return FLOW_EXIT;
}

const Command cmd_chown = {.name = "chown",
                           .usage = "[OPTION]... [OWNER][:GROUP] FILE...",
                           .summary = "set the owner, which here can only be " VFS_USER,
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};

const Command cmd_chgrp = {.name = "chgrp",
                           .usage = "[OPTION]... GROUP FILE...",
                           .summary = "set the group, which here can only be " VFS_USER,
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};
