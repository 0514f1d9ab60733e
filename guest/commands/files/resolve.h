// Absolute and relative names for paths that need not exist.
#pragma once

#include "kernel/task.h"

typedef enum { MISSING_LAST, MISSING_NONE, MISSING_ANY } MayBeMissing;

// Appends to an empty `out` the absolute path without ".", ".." or, with `follow`, symbolic links.
Err resolve_path(Task *task, const char *path, MayBeMissing missing, bool follow, Buf *out);
// These two take resolved paths. A folder is within itself.
bool path_is_within(Str path, Str folder);
void append_relative(Buf *out, Str path, Str folder);
