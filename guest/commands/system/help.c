#include "kernel/command.h"
#include "kernel/exec.h"
#include "lib/base/sort.h"

static int compare_names(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp((*(const Command *const *)a)->name, (*(const Command *const *)b)->name);
}

static void list_commands(Task *task) {
  VEC(const Command *) commands = {0};
  int width = 0;
  for (size_t i = 0; all_commands[i]; i++) {
    vec_push(&task->heap, &commands, all_commands[i]);
    width = MAX(width, (int)strlen(all_commands[i]->name));
  }
  sort_stable(&task->heap, (void *)commands.items, commands.count, sizeof(const Command *),
              compare_names, NULL);
  out_text(task, "These commands exist, besides bash's builtins (`compgen -b` lists those).\n"
                 "`help NAME` describes one, and `tool --list` lists the host's tools.\n\n");
  for (size_t i = 0; i < commands.count; i++) {
    const Command *command = commands.items[i];
    out_printf(task, "%-*s %.*s\n", width, command->name, (int)strcspn(command->summary, "\n"),
               command->summary);
  }
}

static Flow start(Task *task) {
  if (task->argc == 0) list_commands(task);
  for (int i = 0; i < task->argc && !work_interrupted(200); i++) {
    const Command *const *command = all_commands;
    while (*command && strcmp((*command)->name, task->argv[i]) != 0) command++;
    if (*command)
      command_help(&task->out, *command);
    else
      command_error(task, 1, "no help topics match `%s'. Try `help' for a list.", task->argv[i]);
    out_commit(task);
  }
  return FLOW_EXIT;
}

const Command cmd_help = {.name = "help",
                          .usage = "[NAME]...",
                          .summary = "list the commands, or describe one",
                          .usage_status = 2,
                          .start = start};
