// Reading the values of options, with GNU's messages. On failure these print one and return false.
#pragma once

#include "commands/files/common.h"

// For messages, with quotes only if it needs them.
static inline const char *show_path(Task *task, const char *path) {
  return quoted_name_if_needed(&task->heap, path);
}

// Moves leading digits from `*text` to `value`, which stops at INT64_MAX. False, with no message,
// if there are none.
bool take_digits(const char **text, int64_t *value);

// A whole number of at least `minimum`. The message is "`problem`: ‘text’".
bool argument_count(Task *task, const char *text, int64_t minimum, const char *problem,
                    int64_t *count);
// The same with a unit, as in 10K.
bool argument_size(Task *task, const char *text, int64_t minimum, const char *problem,
                   int64_t *size);
// The index in `names`, which ends in NULL, of the one that `text` is or abbreviates.
bool argument_choice(Task *task, const char *option, const char *text, const char *const *names,
                     int *choice);
// Sends standard output to a file.
Err redirect_output(Task *task, const char *path);

// For --files0-from. `start` makes the list the only input, and `close` hands its contents over,
// so that the names in it become the operands and the further inputs.
Flow read_file_list_first(Task *task, const char **list_path);
bool read_listed_files_next(Task *task, Str list, int status);
