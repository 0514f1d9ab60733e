#include "commands/kit/arguments.h"

static Flow start(Task *task) {
  if (check_operands(task, 0, 0)) out_text(task, VFS_USER "\n");
  return FLOW_EXIT;
}

const Command cmd_whoami = {
    .name = "whoami", .usage = "", .summary = "print the user's name", .start = start};
