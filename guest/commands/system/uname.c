#include "commands/kit/arguments.h"

enum { KERNEL, NODE, RELEASE, VERSION, MACHINE, PROCESSOR, PLATFORM, SYSTEM, FIELD_COUNT };

typedef struct {
  bool all, shown[FIELD_COUNT];
} State;

static const Option options[] = {
    OPT_FLAG('a', "all", all, "everything that is known"),
    OPT_FLAG('s', "kernel-name", shown[KERNEL], "the kernel's name (default)"),
    OPT_FLAG('n', "nodename", shown[NODE], "the host name"),
    OPT_FLAG('r', "kernel-release", shown[RELEASE], "the kernel's release"),
    OPT_FLAG('v', "kernel-version", shown[VERSION], "the kernel's version"),
    OPT_FLAG('m', "machine", shown[MACHINE], "the machine's type"),
    OPT_FLAG('p', "processor", shown[PROCESSOR], "the processor's type"),
    OPT_FLAG('i', "hardware-platform", shown[PLATFORM], "the hardware platform"),
    OPT_FLAG('o', "operating-system", shown[SYSTEM], "the operating system"),
    {0}};

static Flow start(Task *task) {
  static const char *const values[] = {SYSTEM_NAMES, "unknown", "unknown", "GNU/Linux"};
  State *state = task->state;
  if (!check_operands(task, 0, 0)) return FLOW_EXIT;
  const char *separator = "";
  for (int i = 0; i < FIELD_COUNT; i++) {
    if (state->all ? i == PROCESSOR || i == PLATFORM : !state->shown[i]) continue;
    out_printf(task, "%s%s", separator, values[i]);
    separator = " ";
  }
  out_printf(task, "%s\n", separator[0] ? "" : values[KERNEL]);
  return FLOW_EXIT;
}

const Command cmd_uname = {.name = "uname",
                           .usage = "[OPTION]...",
                           .summary = "describe the system",
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};
