// The builtins. Each is a row of table.def, which declares its options, and a function.
#pragma once

#include "shell/run/run.h"

enum { OPTION_LETTERS_MAX = 24 };

// A builtin's words, after its options have been taken.
typedef struct {
  const struct Builtin *builtin;
  Text *items; // ends in NULL
  size_t count;
  uint64_t on, off; // the letters given after - and after +
  char last;        // the last letter given
  const char *values[OPTION_LETTERS_MAX];
} Args;

enum { BUILTIN_SPECIAL = 1 }; // in POSIX's sense

typedef struct Builtin {
  const char *name;
  // Gives the status or STATUS_WAIT. Its output is flushed afterwards.
  int (*run)(Shell *sh, Args *args);
  // Letters, each with a ":" if it takes a value. A leading "+" allows +x. NULL takes no options,
  // not even "--".
  const char *options;
  unsigned flags;
  const char *usage;
} Builtin;

#define BUILTIN(name, function, options, flags, usage)                                             \
  int sh_builtin_##function(Shell *sh, Args *args);
#include "shell/builtins/table.def"
#undef BUILTIN

// In order of name, and ended by a row without one.
extern const Builtin sh_builtins[];

// NULL if there is none, or it is disabled.
const Builtin *sh_builtin_find(const Shell *sh, Text name);
const Builtin *sh_builtin_named(Text name);
// Only in POSIX mode, where assignments before such a builtin last and its errors end the shell.
bool sh_is_special_builtin(const Shell *sh, Text name);
int sh_builtin_run(Shell *sh, const Builtin *builtin, Text *words, size_t count);

static inline uint64_t letter_bit(char letter) { return UINT64_C(1) << (letter - 'A'); }
static inline bool has(const Args *args, char letter) { return args->on & letter_bit(letter); }
// NULL if the option was not given.
const char *sh_option_value(const Args *args, char letter);
// Leaves `count` alone if the option was not given. False after an error that names `what`.
bool sh_count_option(Shell *sh, const Args *args, char letter, const char *what, int64_t *count);
// The file of -u, or standard input. NULL after an error.
File *sh_choose_input(Shell *sh, const Args *args);
static inline void shift_args(Args *args) {
  args->items++;
  args->count--;
}
// Skips a leading "--".
static inline void skip_dashes(Args *args) {
  if (args->count && strcmp(args->items[0], "--") == 0) shift_args(args);
}

// Prints the message after the builtin's name, and returns 1.
int sh_complain(Shell *sh, const Args *args, const char *format, ...) PRINTF_LIKE(3, 4);
// Prints the usage, and returns 2.
int sh_usage(Shell *sh, const Args *args);
int sh_invalid_option(Shell *sh, const Args *args, const char *option);
int sh_invalid_name(Shell *sh, const Args *args, const char *name);

// Runs the operands as a command, for `command` and `builtin`.
int sh_run_nested(Shell *sh, Args *args, unsigned find);
// `words` are the format and its arguments. %n has an effect only with `assigns`.
int sh_printf(Shell *sh, Buf *out, const Text *words, size_t count, bool assigns);
bool sh_is_binary(Str script);
Text sh_physical_folder(Shell *sh);
// By pid or by %..., among the jobs that `jobs` would list. NULL if there is none.
const Job *sh_find_job(Shell *sh, const char *spec);
void sh_show_function(Shell *sh, const Function *function);
// As `set` does.
void sh_list_variables(Shell *sh);
