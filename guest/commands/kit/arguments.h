// Reading operands and the values of options. On failure these print GNU's message and return
// false.
#pragma once

#include "commands/kit/messages.h"

// Checks that there are from `least` to `most` operands.
bool check_operands(Task *task, int least, int most);

// Moves leading digits from `*text` to `value`, which stops at INT64_MAX. False, with no message,
// if there are none.
bool take_digits(const char **text, int64_t *value);

// A whole number of at least `minimum`. The message is "`problem`: ‘text’".
bool argument_count(Task *task, const char *text, int64_t minimum, const char *problem,
                    int64_t *count);
// The same with a unit, as in 10K.
bool argument_size(Task *task, const char *text, int64_t minimum, const char *problem,
                   int64_t *size);
// The index of the name in the list "a b c" that `value` is or abbreviates, or -1 after a message.
int argument_choice(Task *task, const char *option, const char *value, const char *names);
// Adds the lines of a file of patterns to exclude.
bool read_patterns(Task *task, const char *path, Words *patterns);

// For --files0-from. `start` makes the list the only input, and `close` hands its contents over,
// so that the names in it become the operands and the further inputs.
Flow read_file_list_first(Task *task, const char **list_path);
bool read_listed_files_next(Task *task, Str list, int status);
