// nice, nohup and stdbuf. With no priorities, terminals or line buffering, they just run a command.
#include "commands/kit/child.h"
#include "lib/text/size.h"

enum { FAILED = 125 };

typedef struct {
  int64_t adjustment;
  bool has_mode;
} State;

static Flow run(Task *task) {
  if (task->argc == 0) return command_usage_error(task, "missing operand");
  return child_run_in_place(task, (size_t)task->argc, task->argv);
}

#define WRAPPER(command)                                                                           \
  .name = #command, .usage = "[OPTION]... COMMAND [ARG]...", .state_size = sizeof(State),          \
  .flags = COMMAND_IN_ORDER, .usage_status = FAILED, .start = start_##command

static const Option nice_options[] = {
    OPT_NUMBER('n', "adjustment", "N", adjustment, "accepted, but all commands take equal turns"),
    OPT_NUMBER(OPTION_DIGITS, NULL, "N", adjustment, NULL),
    {0}};

static Flow start_nice(Task *task) {
  if (task->argc || ((State *)task->state)->adjustment) return run(task);
  out_text(task, "0\n");
  return FLOW_EXIT;
}

const Command cmd_nice = {WRAPPER(nice), .options = nice_options,
                          .summary = "run a command; there are no priorities here"};

static Flow start_nohup(Task *task) {
  task->ignored |= 1u << SIGNAL_HUP;
  return run(task);
}

const Command cmd_nohup = {WRAPPER(nohup),
                           .summary = "run a command that ignores HUP; it still ends with the run"};

static bool check_mode(Task *task, const char *mode) {
  int64_t size;
  ((State *)task->state)->has_mode = true;
  if (strcmp(mode, "L") == 0 || size_parse_with(str_from(mode), "k", &size)) return true;
  command_error(task, FAILED, "invalid mode ‘%s’", mode);
  return false;
}

static const Option stdbuf_options[] = {
    OPT_CALL('i', "input", "MODE", check_mode, "L, 0 or a size"),
    OPT_CALL('o', "output", "MODE", check_mode, "the same"),
    OPT_CALL('e', "error", "MODE", check_mode, "the same"),
    {0}};

static Flow start_stdbuf(Task *task) {
  if (((State *)task->state)->has_mode) return run(task);
  return command_usage_error(task, "you must specify a buffering mode option");
}

const Command cmd_stdbuf = {WRAPPER(stdbuf), .options = stdbuf_options,
                            .summary = "run a command; output is always flushed before a wait"};
