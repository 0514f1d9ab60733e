#include "commands/kit/child.h"
#include "lib/base/signals.h"
#include "lib/text/quote.h"
#include "lib/time/duration.h"

enum { TIMED_OUT = 124, FAILED = 125 };

typedef struct {
  const char *signal_text, *kill_after_text;
  bool preserve_status, foreground, verbose, expired;
  int signal;
  Time kill_after, alarm;
  Task *child;
} State;

static const Option options[] = {
    OPT_TEXT('s', "signal", "SIGNAL", signal_text, "send this signal instead of TERM"),
    OPT_TEXT('k', "kill-after", "DURATION", kill_after_text, "send KILL this long afterwards"),
    OPT_FLAG(0, "preserve-status", preserve_status, "exit as the command did, not with 124"),
    OPT_FLAG(0, "foreground", foreground, "do not signal the command's children"),
    OPT_FLAG('v', "verbose", verbose, "report each signal sent"),
    {0}};

// What outlives the signal, such as a trap that cleans up, must not be cut short by the old
// deadline.
static void set_deadlines(Task *root, Time deadline) {
  for (Task *task = root; task; task = task_next_in_tree(root, task)) task->deadline = deadline;
}

// A duration of 0 means never.
static void schedule(Task *task, Time duration) {
  State *state = task->state;
  state->alarm = duration ? clock_now() + duration : 0;
  task_set_alarm(task, state->alarm);
  Time own = state->alarm;
  bool outer_first = task->deadline && (!own || task->deadline < own);
  set_deadlines(state->child, outer_first ? task->deadline : own);
}

static bool read_duration(Task *task, const char *text, Time *duration) {
  if (duration_parse(text, duration)) return true;
  command_usage_error(task, "invalid time interval %s", quoted_text(&task->heap, str_from(text)));
  return false;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc < 2) return command_usage_error(task, "missing operand");
  state->signal = state->signal_text ? signal_parse(str_from(state->signal_text)) : SIGNAL_TERM;
  if (state->signal < 0)
    return command_usage_error(task, "‘%s’: invalid signal", state->signal_text);
  Time duration = 0;
  if (!read_duration(task, task->argv[0], &duration)) return FLOW_EXIT;
  if (state->kill_after_text && !read_duration(task, state->kill_after_text, &state->kill_after))
    return FLOW_EXIT;
  state->child = child_start(task, (size_t)task->argc - 1, task->argv + 1);
  if (!state->child) return FLOW_EXIT;
  command_catch_signals(task);
  schedule(task, duration);
  return FLOW_ON;
}

static void expire(Task *task) {
  State *state = task->state;
  if (state->expired) state->signal = SIGNAL_KILL;
  schedule(task, state->expired ? 0 : state->kill_after);
  state->expired = true;
  if (state->verbose)
    command_error(task, 0, "sending signal %s to command ‘%s’", signal_name(state->signal),
                  task->argv[1]);
  if (state->signal)
    (state->foreground ? task_signal : task_signal_tree)(state->child, state->signal);
}

static Step step(Task *task) {
  State *state = task->state;
  if (state->alarm && clock_now() >= state->alarm) expire(task);
  if (task_reap(state->child, &task->status)) {
    if (state->expired && state->signal == SIGNAL_KILL)
      task->status = 128 + SIGNAL_KILL;
    else if (state->expired && !state->preserve_status)
      task->status = TIMED_OUT;
    return STEP_DONE;
  }
  task_pass_signals(task, state->child, task_signal_tree);
  return STEP_WAIT;
}

const Command cmd_timeout = {.name = "timeout",
                             .usage = "[OPTION]... DURATION COMMAND [ARG]...",
                             .summary = "run a command with a time limit\n"
                                        "DURATION is in seconds, or ends in s, m, h or d.",
                             .options = options,
                             .state_size = sizeof(State),
                             .flags = COMMAND_IN_ORDER,
                             .usage_status = FAILED,
                             .start = start,
                             .step = step};
