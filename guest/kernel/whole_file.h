// Reading a command's script, and editing a file in place: a file all at once.
#pragma once

#include "kernel/file.h"

// Reads all of `path`, where "-" is standard input. `*open` starts as NULL, and holds the file
// across an IO_WAIT. `text` is valid until the end of the step, and `err` is set for IO_ERROR.
Io whole_file_read(Task *task, const char *path, File **open, Str *text, Err *err);

// Goes through a new file, so that a full disk leaves the old one. With a `backup`, the old one
// gets that path.
Err whole_file_replace(Task *task, const char *path, Str contents, const char *backup);
