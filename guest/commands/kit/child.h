// For commands that run other commands.
#pragma once

#include "kernel/command.h"

// NULL after a message, with the status set to 126 or 127.
Task *child_start(Task *task, size_t count, char *const *words);
// For a command that stands in for its one child: signals sent to it are meant for the child. Call
// the first once, and the second as each step.
void child_take_over(Task *task);
Step child_wait(Task *task, Task *child);
// A copy of `word` with each placeholder replaced.
char *child_fill_in(Heap *heap, const char *word, Str placeholder, Str value);
