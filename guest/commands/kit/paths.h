// Small helpers for commands that work on paths.
#pragma once

#include "kernel/command.h"

// For the commands that recurse through folders on the C stack.
enum { FOLDER_DEPTH_MAX = 500 };

// Whether the last component is "." or "..".
bool is_dot_or_dot_dot(const char *path);
// The result is in the command's heap.
char *path_joined(Task *task, const char *folder, Str name);
// For task_open_input, in tools that take /dev/stdin for their own descriptor, and so do not read a
// file behind it from the top again.
static inline const char *as_own_input(const char *path) {
  return strcmp(path, "/dev/stdin") == 0 ? "-" : path;
}
// As task_open for reading, but with the same meaning of /dev/stdin.
Err open_or_share_input(Task *task, const char *path, File **file);
// Sends standard output to a file.
Err redirect_output(Task *task, const char *path);
