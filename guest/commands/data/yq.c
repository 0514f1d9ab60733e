// yq: in programs/yq/.
#include "kernel/process/process.h"

const Command cmd_yq = PROGRAM_COMMAND("yq", "yq", "[OPTION]... [EXPRESSION] [FILE]...",
                                       "query and edit YAML, and convert it to and from others");
