// The GNU tools compute in x86's long double, which has a 64-bit significand. WebAssembly's has
// more, so each result that can show goes through this.
#pragma once

#include <float.h>

static inline long double extended(long double value) {
#if LDBL_MANT_DIG > 64
  // Veltkamp's splitting: the high part is the value, rounded.
  long double scaled = value * (long double)((1ull << (LDBL_MANT_DIG - 64)) + 1);
  return __builtin_isfinite(scaled) ? scaled - (scaled - value) : value;
#else
  return value;
#endif
}
