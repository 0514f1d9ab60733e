// Starting programs: the commands, which are files in /usr/bin, and scripts.
#pragma once

#include "kernel/task.h"

// Appends to `found` the first executable file called `name` in the folders of `search_path`.
// A name with a "/" stands for itself.
Err exec_find(Task *task, const char *name, const char *search_path, Buf *found);

// Whether a tool goes by that name as a command. If so, its own name is appended to `method`.
bool exec_find_tool(Str command, Buf *method);

// Starts a child, as task_create does, with copies of the words. `program` is a path, or a name to
// look for in the parent's PATH. A script runs under its "#!" line, or else under bash.
Err exec_spawn(Task *parent, const char *program, int argc, char *const *argv, Task **child);
// Starts `bash -c script`, whatever PATH is.
Task *exec_shell(Task *parent, Str script);

// The exit status for a failure to start: 127 or 126.
static inline int exec_status(Err err) { return err == ERR_NOENT ? 127 : 126; }

// Every command, ending in NULL.
extern const struct Command *const all_commands[];
