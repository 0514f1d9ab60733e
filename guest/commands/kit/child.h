// For commands that run other commands.
#pragma once

#include "kernel/command.h"

// NULL after a message, with the status set to 126 or 127.
Task *child_start(Task *task, size_t count, char *const *words);
// For `start`: child_start, and then command_await_child.
Flow child_run_in_place(Task *task, size_t count, char *const *words);
// A copy of `word` with each placeholder replaced.
char *child_fill_in(Heap *heap, const char *word, Str placeholder, Str value);
