#include "kernel/process/process.h"

const Command cmd_git =
    PROGRAM_COMMAND("git", "git", "COMMAND [ARGUMENT]...", "use local repositories");
