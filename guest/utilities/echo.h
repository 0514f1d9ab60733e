// echo, as the shell's builtin has it.
#pragma once

#include "lib/base/buf.h"

// `argv` is the words after "echo", options included. `escapes` is the default: xpg_echo.
void echo_run(Buf *out, size_t argc, char *const *argv, bool escapes);
