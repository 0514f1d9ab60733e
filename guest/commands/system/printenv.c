#include "kernel/command.h"

typedef struct {
  bool zero;
} State;

static const Option options[] = {OPT_FLAG('0', "null", zero, "end each line with NUL"), {0}};

static Flow start(Task *task) {
  char end = ((State *)task->state)->zero ? '\0' : '\n';
  for (size_t i = 0; task->argc == 0 && i < task->env->count; i++)
    out_line(task, str_from(task->env->entries[i]), end);
  for (int i = 0; i < task->argc && !work_interrupted((uint32_t)task->env->count + 1); i++) {
    const char *value = strchr(task->argv[i], '=') ? NULL : env_get(task->env, task->argv[i]);
    if (value)
      out_line(task, str_from(value), end);
    else
      task->status = 1;
  }
  return FLOW_EXIT;
}

const Command cmd_printenv = {.name = "printenv",
                              .usage = "[OPTION]... [NAME]...",
                              .summary = "print environment variables",
                              .options = options,
                              .state_size = sizeof(State),
                              .flags = COMMAND_IN_ORDER,
                              .usage_status = 2,
                              .start = start};
