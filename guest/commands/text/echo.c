#include "kernel/command.h"
#include "lib/printf.h"

static Flow start(Task *task) {
  echo_run_gnu(&task->out, (size_t)task->argc, task->argv);
  return FLOW_EXIT;
}

const Command cmd_echo = {
    .name = "echo",
    .usage = "[-neE] [STRING]...",
    .summary = "Print the strings.\n"
               "-n leaves out the newline, -e reads backslash escapes, and -E does not.",
    .flags = COMMAND_OWN_PARSER,
    .start = start,
};
