// Linux's names and numbers of signals.
#pragma once

#include "lib/base/str.h"

// "TERM" for 15, "EXIT" for 0, and NULL past the last.
const char *signal_name(int signal);
// A number, or a name in any case, with or without "SIG". -1 if it is neither.
int signal_parse(Str text);
