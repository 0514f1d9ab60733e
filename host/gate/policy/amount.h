// Amounts that add up exactly, as decimals do: 0.1 and 0.2 make 0.3.
#pragma once

#include "base/json.h"

// `fraction` counts units of 10^-15, and is less than one whole.
typedef struct {
  uint64_t whole, fraction;
} Amount;

// Sums stop here, which every ledger can store. No limit is as high.
#define AMOUNT_WHOLE_MAX (UINT64_C(1) << 62)

// False unless it is a number, and not negative. Finer digits round up.
bool amount_read(const Json *number, Amount *amount);
// From numbers that a ledger or a file held.
Amount amount_of(uint64_t whole, uint64_t fraction);
void amount_write(Text *out, Amount amount);

Amount amount_add(Amount a, Amount b);
// Zero if `b` is more.
Amount amount_subtract(Amount a, Amount b);
static inline bool amount_exceeds(Amount a, Amount b) {
  return a.whole != b.whole ? a.whole > b.whole : a.fraction > b.fraction;
}
