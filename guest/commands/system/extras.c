// These are programs/extras.
#include "kernel/process/process.h"

#define EXTRA(name, summary)                                                                       \
  const Command cmd_##name = PROGRAM_COMMAND(#name, "extras", "[OPTION]... [ARG]...", summary)

EXTRA(cal, "print a calendar");
EXTRA(clear, "print the codes that clear a screen");
EXTRA(dos2unix, "turn CRLF into LF");
EXTRA(factor, "print prime factors");
EXTRA(getopt, "parse a script's options");
EXTRA(less, "print files");
EXTRA(more, "print files");
EXTRA(pgrep, "find processes");
EXTRA(pkill, "signal processes by name");
EXTRA(ps, "list processes");
EXTRA(sponge, "read all input, then write a file");
EXTRA(tput, "print a terminal's codes");
EXTRA(unix2dos, "turn LF into CRLF");
