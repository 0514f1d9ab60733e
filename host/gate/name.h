// Methods' names, and the patterns that match them.
#pragma once

#include "base/text.h"

enum { NAME_SIZE_MAX = 512 };

// Appends the "/" form. False unless each segment holds only letters, digits, "_", "-" and ":" or,
// in a pattern, is "*" or "**".
bool name_normalize(Text *out, AmlaBytes name, bool is_pattern);
// Appends the JavaScript name of a "/" form.
void name_flatten(Text *out, AmlaBytes name);
// Both are in their "/" form. If `name` is a pattern too: whether all that it matches is matched.
bool pattern_matches(AmlaBytes pattern, AmlaBytes name);
// Whether some name matches both.
bool patterns_overlap(AmlaBytes a, AmlaBytes b);
