#include "kernel/command.h"
#include "kernel/exec.h"

#define COMMAND(name) extern const Command cmd_##name;
#include "commands.def"
#undef COMMAND

const Command *const all_commands[] = {
#define COMMAND(name) &cmd_##name,
#include "commands.def"
    NULL};
