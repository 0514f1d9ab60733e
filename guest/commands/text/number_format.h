// A format with one directive for a number, as seq, numfmt and csplit take.
#pragma once

#include "kernel/command.h"
#include "lib/text/format.h"

typedef struct {
  Str before, after; // with "%%" read
  FormatSpec spec;
} NumberFormat;

// False after a message.
bool number_format_parse(Task *task, const char *text, const char *conversions,
                         NumberFormat *format);
