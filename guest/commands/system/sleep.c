#include "kernel/command.h"
#include "lib/time/duration.h"

typedef struct {
  Time until;
} State;

static Flow start(Task *task) {
  State *sleep = task->state;
  if (task->argc == 0) return command_usage_error(task, "missing operand");
  Time total = 0;
  for (int i = 0; i < task->argc; i++) {
    Time part;
    if (!duration_parse(task->argv[i], &part))
      return command_usage_error(task, "invalid time interval '%s'", task->argv[i]);
    total = MIN(total + part, DURATION_MAX);
  }
  sleep->until = clock_now() + total;
  return FLOW_ON;
}

static Flow generate(Task *task) {
  const State *sleep = task->state;
  if (clock_now() >= sleep->until) return FLOW_EXIT;
  task_set_alarm(task, sleep->until);
  return FLOW_WAIT;
}

const Command cmd_sleep = {.name = "sleep",
                           .usage = "NUMBER[s|m|h|d]...",
                           .summary = "Wait for the sum of the times given.",
                           .state_size = sizeof(State),
                           .start = start,
                           .generate = generate};
