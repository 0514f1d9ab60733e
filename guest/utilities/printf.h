// printf, for both the shell's builtin and the command.
#pragma once

#include "lib/base/buf.h"
#include "lib/time/clock.h"

typedef struct {
  Buf *out; // its heap also serves for scratch
  void *context;
  // Gets "x: invalid number": no name before it and no newline after. It may flush `out`.
  void (*report)(void *context, const char *message);
  // Optional, for %n. False if `name` is not a variable's name.
  bool (*assign)(void *context, const char *name, int64_t value);
  // For %(...)T. `zone` is optional, and gives the value of TZ or NULL.
  const char *(*zone)(void *context);
  Time started; // what the argument -2 stands for
  bool gnu;     // as the program differs: its %q, its messages, its escapes and its flags
} Printer;

// `argv` is the format and its arguments, so at least one word: the caller has taken "printf",
// "-v NAME" and "--". Returns the exit status.
int printf_run(const Printer *printer, size_t argc, char *const *argv);
