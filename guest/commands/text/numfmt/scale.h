// Reading and writing numbers with a unit such as K or Mi.
#pragma once

#include "lib/text/format.h"

typedef enum { SCALE_NONE, SCALE_SI, SCALE_IEC, SCALE_IEC_I, SCALE_AUTO } Scale;
typedef enum { ROUND_FROM_ZERO, ROUND_UP, ROUND_DOWN, ROUND_TOWARDS_ZERO, ROUND_NEAREST } Rounding;

typedef enum {
  SCALED_OK,
  SCALED_INVALID,
  SCALED_TOO_LARGE,
  SCALED_BAD_UNIT,
  SCALED_UNWANTED_UNIT,
  SCALED_NEEDS_I
} ScaledResult;

typedef struct {
  long double value;
  int decimals;
} Scaled;

ScaledResult scaled_read(Str text, Scale scale, Scaled *number);
// `spec` gives a precision or -1, and a width for leading zeros. False if the number is too large.
bool scaled_write(Buf *out, Scaled number, Scale scale, Rounding rounding, FormatSpec spec);
// As reading and then writing with no format, for plain digits, without long doubles, which are
// slow in WebAssembly. False if it cannot.
bool scaled_write_whole(Buf *out, Str text, Scale scale, Rounding rounding);
