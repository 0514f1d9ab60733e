// Sorts lines that are nearly in order, as logs and exports are, by merging their runs.
#pragma once

#include "lib/base/sort.h"

// Sorts `places` by the bytes of the lines that they index, and leaves their `key` alone. False,
// after little work, if the lines are not nearly in order or in its reverse. Either way, equal
// lines may change places. `scratch` has room for `count` too.
bool sort_by_runs(const Str *lines, SortKey *places, SortKey *scratch, size_t count, bool reverse);
