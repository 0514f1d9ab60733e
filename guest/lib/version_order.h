// The order of `sort -V` and `ls -v`, in which numbers inside names compare by value.
#pragma once

#include "lib/str.h"

int version_compare(Str a, Str b);
