// What the file commands share: their operands, messages and questions.
#pragma once

#include "kernel/command.h"
#include "lib/text/quote.h"

// For the commands that recurse through folders on the C stack.
enum { FOLDER_DEPTH_MAX = 500 };

static inline const char *quoted(Task *task, const char *name) {
  return quoted_name(&task->heap, name);
}
static inline const char *quoted_value(Task *task, const char *text) {
  return quoted_text(&task->heap, str_from(text));
}
// Prints "rm: cannot remove 'x': why" and sets the status 1. Returns false.
bool report_failure(Task *task, const char *action, const char *path, Err err);
// False, after a message, unless there are from `least` to `most` operands.
bool check_operands(Task *task, int least, int most);
// The index of the name in the list "a b c" that `value` abbreviates, or -1 after a message.
int choose_name(Task *task, const char *option, const char *value, const char *names);

// For -i. A command waits until answers_ready before it starts, since it cannot wait in `ask`.
bool answers_ready(Task *task);
bool ask(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);

// "." or "..", as the last component.
bool is_dot_or_dot_dot(const char *path);
// The command's heap has the result.
char *path_joined(Task *task, const char *folder, Str name);

// Adds the lines of a file of patterns to exclude. False after a message.
bool read_patterns(Task *task, const char *path, Words *patterns);
