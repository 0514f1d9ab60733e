#include "commands/kit/messages.h"

static const Option options[] = {OPT_NO_EFFECT('d', "data", NULL, "only the files' contents"),
                                 OPT_NO_EFFECT('f', "file-system", NULL, "their file systems"),
                                 {0}};

static Flow start(Task *task) {
  for (int i = 0; i < task->argc; i++) {
    Stat stat;
    Err err = vfs_stat(&task->place, task->argv[i], &stat);
    if (err) report_failure(task, "error opening", task->argv[i], err);
  }
  return FLOW_EXIT;
}

const Command cmd_sync = {.name = "sync",
                          .usage = "[OPTION]... [FILE]...",
                          .summary = "wait for writes, which here are always complete",
                          .options = options,
                          .start = start};
