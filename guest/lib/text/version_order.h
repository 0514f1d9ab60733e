// The order of `sort -V` and `ls -v`, in which numbers inside names compare by value.
#pragma once

#include "lib/base/buf.h"

int version_compare(Str a, Str b);
// Appends bytes that are in that order when compared as bytes: at most VERSION_KEY_GROWTH for each
// of `name`, and for two more.
enum { VERSION_KEY_GROWTH = 6 };
void version_append_key(Buf *out, Str name);
