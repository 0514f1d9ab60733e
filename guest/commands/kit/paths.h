// Small helpers for commands that work on paths.
#pragma once

#include "kernel/command.h"

// For the commands that recurse through folders on the C stack.
enum { FOLDER_DEPTH_MAX = 500 };

// Whether the last component is "." or "..".
bool is_dot_or_dot_dot(const char *path);
// The result is in the command's heap.
char *path_joined(Task *task, const char *folder, Str name);
// Sends standard output to a file.
Err redirect_output(Task *task, const char *path);
