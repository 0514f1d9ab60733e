#include "lib/printf.h"

#include "kernel/command.h"

static void report(void *task, const char *message) { command_error(task, 0, "%s", message); }

static const char *zone(void *task) { return env_get(((Task *)task)->env, "TZ"); }

static Flow start(Task *task) {
  int skipped = task->argc > 0 && strcmp(task->argv[0], "--") == 0;
  if (task->argc == skipped) return command_usage_error(task, "missing operand");
  Printer printer = {
      .out = &task->out, .context = task, .report = report, .zone = zone, .gnu = true};
  task->status = printf_run(&printer, (size_t)(task->argc - skipped), task->argv + skipped);
  return FLOW_EXIT;
}

const Command cmd_printf = {
    .name = "printf",
    .usage = "FORMAT [ARGUMENT]...",
    .summary = "Print the arguments in a format.\n"
               "Has C's conversions, %b for backslash escapes and %q for shell quoting.",
    .flags = COMMAND_OWN_PARSER,
    .start = start,
};
