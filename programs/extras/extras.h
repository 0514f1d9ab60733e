// What the small tools share. What lasts as long as the process is not freed.
#pragma once

#include <errno.h>
#include <getopt.h>
#include <program.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const char *name;
  int (*main)(int argc, char **argv);
  int usage_status;
  const char *help; // what follows "Usage: NAME "
} Tool;

extern const Tool tool_cal, tool_clear, tool_dos2unix, tool_factor, tool_getopt, tool_less,
    tool_more, tool_pgrep, tool_pkill, tool_ps, tool_sponge, tool_tput, tool_unix2dos;

// Prints "NAME: message" and a newline to standard error, and returns `status`.
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
// The same with a pointer to --help, and exits with the tool's `usage_status`.
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
// As getopt_long, but an unknown option is a usage error. `names` may be NULL.
int next_option(int argc, char **argv, const char *letters, const struct option *names);
// Anything else is a usage error.
int number_between(const char *text, int least, int most);

typedef struct {
  char *data;
  size_t size;
} Bytes;

// These two set errno if they fail. Without a path, they use standard input or output.
bool read_whole(const char *path, Bytes *contents);
bool write_whole(const char *path, const char *mode, Bytes contents);
