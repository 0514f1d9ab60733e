#pragma once

#include "base/text.h"

// Appends the output, with a line that says so in place of each stretch of binary data.
void write_without_binary(Text *out, AmlaBytes output);
