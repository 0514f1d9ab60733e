// A format with one floating-point directive, as seq and numfmt take.
#pragma once

#include "kernel/command.h"
#include "lib/format.h"

typedef struct {
  Str before, after; // with "%%" read
  FormatSpec spec;
} FloatFormat;

// False after a message.
bool float_format_parse(Task *task, const char *text, const char *conversions, FloatFormat *format);
