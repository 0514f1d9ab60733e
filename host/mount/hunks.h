#pragma once

#include "base/text.h"

// Appends the hunks of a unified diff, with three lines of context.
void hunks_write(Text *out, AmlaBytes before, AmlaBytes after);
