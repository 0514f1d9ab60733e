// File modes as people write them: 644, u+x, go=rX.
#pragma once

#include "lib/base/buf.h"

// Changes `mode` as chmod does. A clause that names no users leaves the bits of `umask` alone.
// False, with `mode` unchanged, if `text` is not a mode.
//
// For the shell's umask, start from `~mask & 0777`, pass 0 as `umask`, and invert the result.
bool mode_apply(Str text, bool is_folder, uint32_t umask, uint32_t *mode);
// Writes "rwxr-xr-x" and a NUL.
void mode_letters(char out[10], uint32_t mode);
// Appends "u=rwx,g=rx,o=rx", as `umask -S` prints it.
void mode_clauses(Buf *out, uint32_t mode);
