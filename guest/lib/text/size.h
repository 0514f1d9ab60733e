// Sizes as the GNU tools read and write them.
#pragma once

#include "lib/base/buf.h"

// Digits and an optional unit: b (512), K M G T P E Z Y R Q (powers of 1024, also as KiB, and k
// and m), or KB MB ... (powers of 1000). A unit alone counts one. No minus. What is too large gives
// INT64_MAX. False if it is not a size.
bool size_parse(Str text, int64_t *size);
// The same for a tool that takes other lower-case units than "bkm".
bool size_parse_with(Str text, const char *lower_case, int64_t *size);

// As -h (`base` 1024) and --si (1000) do, rounding up: 512, 1.0K, 15M.
void size_format(Buf *out, uint64_t size, unsigned base);
