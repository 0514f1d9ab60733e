// Putting an archive's members in the task's folder, and nowhere else.
#pragma once

#include "kernel/task.h"

// Whether a component of the name is "..".
bool extract_climbs(Str name);
// Whether a link on the way to the relative `path`, or for a folder the path itself, leads outside.
bool extract_escapes(Task *task, Str path, bool is_folder);
// Makes the folders above `path`, and removes any file or link that is there.
Err extract_clear(Task *task, const char *path);
