#include "commands/numbers/decimal.h"

#include "lib/base/work.h"
#include "lib/text/number.h"

enum { BASE = 1000000000, BASE_DIGITS = 9 };

static uint32_t power_of_ten(size_t exponent) { return (uint32_t)number_powers_of_ten[exponent]; }

// Zeroed.
static Decimal *create(Heap *heap, size_t count, size_t scale, bool negative) {
  work_spend(count / 2 + 1);
  Decimal *number = heap_zalloc(heap, size_add(sizeof(Decimal), size_mul(count, sizeof(uint32_t))));
  number->refs = 1;
  number->negative = negative;
  number->scale = scale;
  number->count = count;
  return number;
}

static Decimal *trim(Decimal *number) {
  while (number->count > 0 && number->limbs[number->count - 1] == 0) number->count--;
  if (number->count == 0) number->negative = false;
  return number;
}

Decimal *decimal_from_int(Heap *heap, int64_t value) {
  Decimal *number = create(heap, 3, 0, value < 0);
  uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
  for (size_t i = 0; magnitude; i++, magnitude /= BASE)
    number->limbs[i] = (uint32_t)(magnitude % BASE);
  return trim(number);
}

Decimal *decimal_parse(Heap *heap, Str text) {
  Decimal *number = create(heap, text.len / BASE_DIGITS + 1, 0, false);
  size_t place = 0;
  for (size_t i = text.len; i-- > 0;) {
    if (text.data[i] == '-') number->negative = true;
    if (text.data[i] == '.') number->scale = place;
    if (!ascii_is_digit(text.data[i])) continue;
    number->limbs[place / BASE_DIGITS] +=
        (uint32_t)(text.data[i] - '0') * power_of_ten(place % BASE_DIGITS);
    place++;
  }
  return trim(number);
}

int64_t decimal_to_int(Heap *heap, Decimal *number) {
  Decimal *whole = decimal_rescale(heap, number, 0);
  int64_t value = 0;
  for (size_t i = MIN(whole->count, 2); i-- > 0;) value = value * BASE + whole->limbs[i];
  if (whole->count > 2) value = (int64_t)BASE * BASE;
  decimal_release(heap, whole);
  return number->negative ? -value : value;
}

size_t decimal_digit_count(const Decimal *number) {
  char top[NUMBER_TEXT_MAX];
  if (number->count == 0) return 0;
  return (number->count - 1) * BASE_DIGITS +
         number_write_uint(top, number->limbs[number->count - 1]);
}

void decimal_write(Buf *out, const Decimal *number) {
  if (number->count == 0) {
    buf_byte(out, '0');
    return;
  }
  if (number->negative) buf_byte(out, '-');
  size_t digits = decimal_digit_count(number);
  work_spend(MAX(digits, number->scale) / 2);
  size_t places = MAX(digits, number->scale);
  size_t size = places + (number->scale > 0);
  char *next = buf_reserve(out, size) + size;
  out->len += size;
  uint32_t limb = 0;
  for (size_t place = 0; place < places; place++, limb /= 10) {
    if (place % BASE_DIGITS == 0 && place < digits) limb = number->limbs[place / BASE_DIGITS];
    *--next = (char)('0' + limb % 10);
    if (place + 1 == number->scale) *--next = '.';
  }
}

// Writes `count` + 1 limbs.
static void multiply_limbs(uint32_t *out, const uint32_t *limbs, size_t count, uint32_t factor) {
  uint64_t carry = 0;
  for (size_t i = 0; i < count; i++, carry /= BASE) {
    carry += (uint64_t)limbs[i] * factor;
    out[i] = (uint32_t)(carry % BASE);
  }
  out[count] = (uint32_t)carry;
}

static void divide_limbs(uint32_t *out, const uint32_t *limbs, size_t count, uint32_t divisor) {
  uint64_t rest = 0;
  for (size_t i = count; i-- > 0; rest %= divisor) {
    rest = rest * BASE + limbs[i];
    out[i] = (uint32_t)(rest / divisor);
  }
}

Decimal *decimal_rescale(Heap *heap, Decimal *number, size_t scale) {
  if (scale == number->scale) return decimal_retain(number);
  if (number->count == 0) return create(heap, 0, scale, false);
  size_t change = MAX(scale, number->scale) - MIN(scale, number->scale);
  size_t limbs = change / BASE_DIGITS;
  uint32_t factor = power_of_ten(change % BASE_DIGITS);
  if (scale > number->scale) {
    Decimal *longer = create(heap, number->count + limbs + 1, scale, number->negative);
    multiply_limbs(longer->limbs + limbs, number->limbs, number->count, factor);
    return trim(longer);
  }
  limbs = MIN(limbs, number->count);
  Decimal *shorter = create(heap, number->count - limbs, scale, number->negative);
  divide_limbs(shorter->limbs, number->limbs + limbs, shorter->count, factor);
  return trim(shorter);
}

Decimal *decimal_negate(Heap *heap, Decimal *number) {
  Decimal *negated = create(heap, number->count, number->scale, !number->negative);
  memcpy(negated->limbs, number->limbs, number->count * sizeof(uint32_t));
  return trim(negated);
}

static int compare_limbs(const Decimal *a, const Decimal *b) {
  if (a->count != b->count) return a->count < b->count ? -1 : 1;
  for (size_t i = a->count; i-- > 0;)
    if (a->limbs[i] != b->limbs[i]) return a->limbs[i] < b->limbs[i] ? -1 : 1;
  return 0;
}

// a + b, with `b_negative` for the sign of b.
static Decimal *add_signed(Heap *heap, Decimal *a, Decimal *b, bool b_negative) {
  size_t scale = MAX(a->scale, b->scale);
  a = decimal_rescale(heap, a, scale);
  b = decimal_rescale(heap, b, scale);
  bool swapped = compare_limbs(a, b) < 0;
  const Decimal *large = swapped ? b : a, *small = swapped ? a : b;
  Decimal *sum = create(heap, large->count + 1, scale, swapped ? b_negative : a->negative);
  int32_t sign = a->negative == b_negative ? 1 : -1, carry = 0;
  for (size_t i = 0; i < large->count; i++) {
    int32_t limb = (int32_t)large->limbs[i] + carry;
    if (i < small->count) limb += sign * (int32_t)small->limbs[i];
    carry = (limb >= BASE) - (limb < 0);
    sum->limbs[i] = (uint32_t)(limb - carry * BASE);
  }
  sum->limbs[large->count] = (uint32_t)carry;
  decimal_release(heap, a);
  decimal_release(heap, b);
  return trim(sum);
}

Decimal *decimal_add(Heap *heap, Decimal *a, Decimal *b) {
  return add_signed(heap, a, b, b->negative);
}

Decimal *decimal_subtract(Heap *heap, Decimal *a, Decimal *b) {
  return add_signed(heap, a, b, !b->negative);
}

int decimal_compare(Heap *heap, Decimal *a, Decimal *b) {
  if (a->negative != b->negative) return a->negative ? -1 : 1;
  if (a->scale == b->scale) return a->negative ? compare_limbs(b, a) : compare_limbs(a, b);
  Decimal *difference = decimal_subtract(heap, a, b);
  int order = difference->negative ? -1 : difference->count > 0;
  decimal_release(heap, difference);
  return order;
}

// A column at a time, so that many products share one division by the base.
static void multiply_columns(uint32_t *out, const Decimal *a, const Decimal *b) {
  enum { PRODUCTS_PER_SUM = 16 }; // what 64 bits hold, with the carry
  uint64_t carry = 0;
  for (size_t column = 0; column < a->count + b->count; column++) {
    size_t i = column < b->count ? 0 : column - b->count + 1, end = MIN(column + 1, a->count);
    if (work_interrupted((end - i) / 16 + 1)) return;
    uint64_t sum = carry;
    for (carry = 0; i < end; sum %= BASE) {
      for (size_t stop = MIN(i + PRODUCTS_PER_SUM, end); i < stop; i++)
        sum += (uint64_t)a->limbs[i] * b->limbs[column - i];
      carry += sum / BASE;
    }
    out[column] = (uint32_t)sum;
  }
}

Decimal *decimal_multiply(Heap *heap, const Decimal *a, const Decimal *b) {
  Decimal *product =
      create(heap, a->count + b->count, size_add(a->scale, b->scale), a->negative != b->negative);
  const Decimal *longer = a->count < b->count ? b : a, *shorter = a->count < b->count ? a : b;
  if (shorter->count == 1)
    multiply_limbs(product->limbs, longer->limbs, longer->count, shorter->limbs[0]);
  else if (shorter->count > 1)
    multiply_columns(product->limbs, a, b);
  return trim(product);
}

Decimal *decimal_power(Heap *heap, Decimal *base, uint64_t exponent) {
  Decimal *result = decimal_from_int(heap, 1);
  for (int bit = exponent ? 63 - __builtin_clzll(exponent) : -1; bit >= 0; bit--) {
    if (work_interrupted(1)) break;
    decimal_replace(heap, &result, decimal_multiply(heap, result, result));
    if (exponent >> bit & 1) decimal_replace(heap, &result, decimal_multiply(heap, base, result));
  }
  return result;
}

// Takes `factor` times the divisor from the `count` + 1 limbs of `rest`. True if that went below
// zero. No division waits for the limb before.
static bool subtract_multiple(uint32_t *rest, const uint32_t *divisor, size_t count,
                              uint32_t factor) {
  int32_t owed = 0;
  for (size_t i = 0; i <= count; i++) {
    uint64_t product = (uint64_t)factor * divisor[i];
    int32_t limb = (int32_t)rest[i] - (int32_t)(product % BASE) - owed;
    int32_t borrowed = (limb < 0) + (limb < -BASE);
    rest[i] = (uint32_t)(limb + borrowed * BASE);
    owed = (int32_t)(product / BASE) + borrowed;
  }
  return owed != 0;
}

static void add_back(uint32_t *rest, const uint32_t *divisor, size_t count) {
  for (uint32_t i = 0, carry = 0; i <= count; i++) {
    rest[i] += divisor[i] + carry;
    carry = rest[i] >= BASE;
    rest[i] -= carry * BASE;
  }
}

// The next limb of the quotient, or one more, from the top three limbs of the rest and the top two
// of the divisor.
static uint32_t guess_limb(const uint32_t rest[3], const uint32_t divisor[2]) {
  uint64_t top = (uint64_t)rest[2] * BASE + rest[1];
  uint64_t guess = MIN(top / divisor[1], BASE - 1);
  while (guess * divisor[0] > (top - guess * divisor[1]) * BASE + rest[0]) guess--;
  return (uint32_t)guess;
}

// Long division of the limbs, as in Knuth's algorithm D: the divisor's top limb is first made
// large.
static Decimal *divide_whole(Heap *heap, const Decimal *a, const Decimal *b, size_t scale) {
  if (b->count == 0 || a->count < b->count) return create(heap, 0, scale, false);
  size_t count = b->count;
  Decimal *quotient = create(heap, a->count - count + 1, scale, a->negative != b->negative);
  if (count == 1) {
    divide_limbs(quotient->limbs, a->limbs, a->count, b->limbs[0]);
    return trim(quotient);
  }
  uint32_t *rest = HEAP_ARRAY(heap, uint32_t, a->count + count + 2), *divisor = rest + a->count + 1;
  uint32_t factor = BASE / (b->limbs[count - 1] + 1);
  multiply_limbs(rest, a->limbs, a->count, factor);
  multiply_limbs(divisor, b->limbs, count, factor);
  for (size_t i = quotient->count; i-- > 0 && !work_interrupted(count / 2);) {
    quotient->limbs[i] = guess_limb(rest + i + count - 2, divisor + count - 2);
    if (!subtract_multiple(rest + i, divisor, count, quotient->limbs[i])) continue;
    add_back(rest + i, divisor, count);
    quotient->limbs[i]--;
  }
  heap_free(heap, rest);
  return trim(quotient);
}

Decimal *decimal_divide(Heap *heap, Decimal *a, Decimal *b, size_t scale) {
  Decimal *dividend = decimal_rescale(heap, a, size_add(scale, b->scale));
  Decimal *quotient = divide_whole(heap, dividend, b, scale);
  decimal_release(heap, dividend);
  return quotient;
}

Decimal *decimal_remainder(Heap *heap, Decimal *a, Decimal *b, size_t scale) {
  Decimal *result = decimal_divide(heap, a, b, scale);
  decimal_replace(heap, &result, decimal_multiply(heap, result, b));
  decimal_replace(heap, &result, decimal_subtract(heap, a, result));
  return result;
}

// Newton's method, from above, falls until it reaches the truncated root.
Decimal *decimal_sqrt(Heap *heap, Decimal *number, size_t scale) {
  Decimal *square = decimal_rescale(heap, number, size_mul(scale, 2));
  size_t digits = (decimal_digit_count(square) + 1) / 2;
  Decimal *root = create(heap, digits / BASE_DIGITS + 1, scale, false),
          *two = decimal_from_int(heap, 2);
  root->limbs[root->count - 1] = power_of_ten(digits % BASE_DIGITS);
  for (bool falling = true; falling && root->count > 0 && !work_interrupted(1);) {
    Decimal *next = decimal_divide(heap, square, root, scale);
    decimal_replace(heap, &next, decimal_add(heap, next, root));
    decimal_replace(heap, &next, decimal_divide(heap, next, two, scale));
    falling = compare_limbs(next, root) < 0;
    if (falling)
      decimal_replace(heap, &root, next);
    else
      decimal_release(heap, next);
  }
  decimal_release(heap, square);
  decimal_release(heap, two);
  return root;
}
