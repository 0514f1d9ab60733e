// The GNU tools compute in x86's long double, which has a 64-bit significand. WebAssembly's has
// more, so each result that can show goes through this.
#pragma once

#include <float.h>

static inline long double x87_round(long double value) {
#if LDBL_MANT_DIG == 113
  // Rounds the significand's bits to the nearest, and a tie to even. A carry raises the exponent.
  const unsigned __int128 last = (unsigned __int128)1 << (LDBL_MANT_DIG - 64);
  unsigned __int128 bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  bits = (bits + last / 2 - !(bits & last)) & ~(last - 1);
  __builtin_memcpy(&value, &bits, sizeof bits);
#endif
  return value;
}
