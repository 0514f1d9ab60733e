#include "commands/kit/arguments.h"

static const Option options[] = {OPT_NO_EFFECT(0, "all", NULL, "the sandbox runs on one processor"),
                                 OPT_NO_EFFECT(0, "ignore", "N", "the count never goes below 1"),
                                 {0}};

static Flow start(Task *task) {
  if (check_operands(task, 0, 0)) out_text(task, "1\n");
  return FLOW_EXIT;
}

const Command cmd_nproc = {.name = "nproc",
                           .usage = "[OPTION]...",
                           .summary = "print the number of processors",
                           .options = options,
                           .start = start};
