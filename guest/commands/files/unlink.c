#include "commands/kit/arguments.h"

static Flow start(Task *task) {
  if (!check_operands(task, 1, 1)) return FLOW_EXIT;
  Err err = vfs_unlink(&task->place, task->argv[0]);
  if (err) report_failure(task, "cannot unlink", task->argv[0], err);
  return FLOW_EXIT;
}

const Command cmd_unlink = {
    .name = "unlink", .usage = "FILE", .summary = "remove one file", .start = start};
