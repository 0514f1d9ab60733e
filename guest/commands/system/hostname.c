#include "kernel/command.h"

static const Option options[] = {OPT_NO_EFFECT('s', "short", NULL, "the name has no domain"),
                                 OPT_NO_EFFECT('f', "fqdn", NULL, "the same"),
                                 {0}};

static Flow start(Task *task) {
  if (task->argc) return command_error(task, 1, "you must be root to change the host name");
  out_text(task, HOST_NAME "\n");
  return FLOW_EXIT;
}

const Command cmd_hostname = {.name = "hostname",
                              .usage = "[OPTION]",
                              .summary = "print the sandbox's host name",
                              .options = options,
                              .start = start};
