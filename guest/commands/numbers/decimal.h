// Decimal numbers of any size, for bc and expr. They are counted, and never change once made.
// Results are truncated. After work_interrupted they have any value.
#pragma once

#include "lib/base/buf.h"

// The value is the limbs, a whole number in base 10^9 with its lowest first, over 10^scale. The top
// limb is not 0, so zero has none, and zero is not negative.
typedef struct {
  uint32_t refs;
  bool negative;
  size_t scale, count;
  uint32_t limbs[];
} Decimal;

static inline Decimal *decimal_retain(Decimal *number) {
  number->refs++;
  return number;
}
// Accepts NULL.
static inline void decimal_release(Heap *heap, Decimal *number) {
  if (number && --number->refs == 0) heap_free(heap, number);
}
// Releases what was in `place`, and takes over the count of `number`.
static inline void decimal_replace(Heap *heap, Decimal **place, Decimal *number) {
  decimal_release(heap, *place);
  *place = number;
}

// Operands are borrowed, and each result has a count for the caller.
Decimal *decimal_from_int(Heap *heap, int64_t value);
// An optional "-", and digits with at most one ".".
Decimal *decimal_parse(Heap *heap, Str text);
// The whole part, clamped to about 10^18.
int64_t decimal_to_int(Heap *heap, Decimal *number);
// As bc writes it: ".5", and "0" whatever the scale.
void decimal_write(Buf *out, const Decimal *number);
// Without leading zeros.
size_t decimal_digit_count(const Decimal *number);

int decimal_compare(Heap *heap, Decimal *a, Decimal *b);
Decimal *decimal_rescale(Heap *heap, Decimal *number, size_t scale);
Decimal *decimal_negate(Heap *heap, Decimal *number);
// These four are exact.
Decimal *decimal_add(Heap *heap, Decimal *a, Decimal *b);
Decimal *decimal_subtract(Heap *heap, Decimal *a, Decimal *b);
Decimal *decimal_multiply(Heap *heap, const Decimal *a, const Decimal *b);
Decimal *decimal_power(Heap *heap, Decimal *base, uint64_t exponent);
// `b` is not zero. The remainder is what the quotient to `scale` places leaves.
Decimal *decimal_divide(Heap *heap, Decimal *a, Decimal *b, size_t scale);
Decimal *decimal_remainder(Heap *heap, Decimal *a, Decimal *b, size_t scale);
// `number` is not negative.
Decimal *decimal_sqrt(Heap *heap, Decimal *number, size_t scale);
