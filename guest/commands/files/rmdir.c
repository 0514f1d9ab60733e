#include "commands/kit/arguments.h"

typedef struct {
  bool parents, verbose, ignore_full;
} State;

static const Option options[] = {
    OPT_FLAG('p', "parents", parents, "also remove the parents that the path names"),
    OPT_FLAG('v', "verbose", verbose, "name each directory"),
    OPT_FLAG(0, "ignore-fail-on-non-empty", ignore_full, "skip what is not empty"),
    {0}};

static bool remove_folder(Task *task, const char *path, const char *action) {
  State *state = task->state;
  if (state->verbose) out_printf(task, "rmdir: removing directory, %s\n", quoted(task, path));
  Err err = vfs_rmdir(&task->place, path);
  if (err == ERR_NOTEMPTY && state->ignore_full) return false;
  return !err || report_failure(task, action, path, err);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  for (int i = 0; i < task->argc && !work_interrupted(20); i++) {
    char *path = task->argv[i];
    bool removed = remove_folder(task, path, "failed to remove");
    while (removed && state->parents) {
      Str whole = str_from(path);
      if (path_base(whole).data == path) break;
      path[path_folder(whole).len] = '\0';
      removed = remove_folder(task, path, "failed to remove directory");
    }
  }
  return FLOW_EXIT;
}

const Command cmd_rmdir = {.name = "rmdir",
                           .usage = "[OPTION]... DIRECTORY...",
                           .summary = "remove empty directories",
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};
