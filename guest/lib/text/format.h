// One printf conversion: parse its specification, then format a value as glibc does.
#pragma once

#include "lib/base/buf.h"

// `{.conversion = 'f', .precision = 2}` is "%.2f". Note that no precision is -1, not 0.
typedef struct {
  char conversion; // any byte, for the caller to check; 0 if the text ended
  bool left, plus, space, alternate,
      zero;                        // the flags - + space # 0; ' is accepted and does nothing
  bool width_star, precision_star; // the caller fetches these, and calls format_set_*
  int width, precision;            // larger numbers become INT32_MAX
} FormatSpec;

// `text` starts just after the "%". Skips the length modifiers h, l, L, j, t and z. Returns the
// number of bytes used, the conversion included.
size_t format_parse(Str text, FormatSpec *spec);
// As "*" does: a negative width aligns left, and a negative precision is none.
void format_set_width(FormatSpec *spec, int64_t width);
void format_set_precision(FormatSpec *spec, int64_t precision);

// d and i; or o, u, x and X, which take the bits as unsigned.
void format_int(Buf *out, const FormatSpec *spec, int64_t value);
// e, E, f, F, g, G, a and A.
void format_double(Buf *out, const FormatSpec *spec, double value);
// The same after rounding to x86's 64-bit significand, as bash and the GNU tools compute.
void format_long_double(Buf *out, const FormatSpec *spec, long double value);
// As "%s", where the width and the precision count bytes.
void format_str(Buf *out, const FormatSpec *spec, Str text);
// The same, counting characters.
void format_chars(Buf *out, const FormatSpec *spec, Str text);
