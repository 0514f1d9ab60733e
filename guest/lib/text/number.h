// Numbers to and from text. Everything is correctly rounded, and quick for everyday values.
#pragma once

#include "lib/base/buf.h"

// Reads [sign] digits [. digits] [e [sign] digits] from the very start of `s`; ".5" and "5." count.
// Returns the number of bytes used. If that is 0, the value is 0.
size_t number_parse(Str s, double *value);
// As strtod: also leading white space, hexadecimal, "inf" and "nan".
size_t number_parse_c(Str s, double *value);
// As strtold, which is what bash and the GNU tools read. See format_long_double.
size_t number_parse_long(Str s, long double *value);

enum { NUMBER_TEXT_MAX = 32 };

// These return the length, and add no NUL.
size_t number_write_int(char out[NUMBER_TEXT_MAX], int64_t value);
size_t number_write_uint(char out[NUMBER_TEXT_MAX], uint64_t value);
// The shortest text that reads back as `value`, laid out as JavaScript does: 0.1, 1e+21, 1e-7, NaN.
size_t number_write(char out[NUMBER_TEXT_MAX], double value);

// The fewest digits that read back as the magnitude of a finite value, for other layouts. The
// magnitude is 0.DIGITS * 10^point, so 12.5 is "125" with the point 2. Zero is "0" with the
// point 1.
typedef struct {
  char digits[NUMBER_TEXT_MAX];
  int count, point;
} NumberDigits;

void number_shortest(double value, NumberDigits *out);

// The powers of ten that a double holds exactly.
enum { NUMBER_EXACT_POWER_MAX = 22 };
extern const double number_powers_of_ten[NUMBER_EXACT_POWER_MAX + 1];
