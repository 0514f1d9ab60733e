#include "kernel/command.h"

static Flow start(Task *task) {
  task->status = 0;
  return FLOW_EXIT;
}

const Command cmd_true = {
    .name = "true", .usage = "", .summary = "succeed", .flags = COMMAND_OWN_PARSER, .start = start};
