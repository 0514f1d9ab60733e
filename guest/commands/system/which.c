#include "kernel/command.h"
#include "kernel/exec.h"

typedef struct {
  bool all, silent;
} State;

static const Option options[] = {OPT_FLAG('a', "all", all, "print every match, not just the first"),
                                 OPT_FLAG('s', NULL, silent, "print nothing"),
                                 {0}};

static bool locate(Task *task, const char *name, Str folders) {
  State *state = task->state;
  bool found = false;
  bool wants_more = true;
  for (Str folder; wants_more && str_split(&folders, ':', &folder);) {
    Buf path = {.heap = &task->heap};
    if (exec_find(task, name, folder.len ? str_copy(&task->heap, folder) : ".", &path)) continue;
    if (!state->silent) out_line(task, buf_view(&path), '\n');
    found = true;
    wants_more = state->all && !strchr(name, '/');
  }
  return found;
}

static Flow start(Task *task) {
  const char *search_path = env_get(task->env, "PATH");
  task->status = task->argc == 0;
  for (int i = 0; i < task->argc && !work_interrupted(50); i++)
    if (!locate(task, task->argv[i], str_from(search_path ? search_path : DEFAULT_PATH)))
      task->status = 1;
  return FLOW_EXIT;
}

const Command cmd_which = {.name = "which",
                           .usage = "[OPTION]... NAME...",
                           .summary = "print the path of a command",
                           .options = options,
                           .state_size = sizeof(State),
                           .usage_status = 2,
                           .start = start};
