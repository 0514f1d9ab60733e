#include "kernel/command.h"

static Flow start(Task *task) {
  task->status = 1;
  return FLOW_EXIT;
}

const Command cmd_false = {
    .name = "false", .usage = "", .summary = "fail", .flags = COMMAND_OWN_PARSER, .start = start};
