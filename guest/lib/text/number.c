#include "lib/text/number.h"

#include <dtoa.h>
#include <math.h>
#include <stdlib.h>

const double number_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { UINT64_DIGITS = 19, EXPONENT_CAP = 1 << 28, SHORT_COPY = 64 };
#define EXACT_INTEGER_MAX (UINT64_C(1) << 53)

// A decimal's magnitude is significand * 10^exponent, if it has at most UINT64_DIGITS digits.
typedef struct {
  uint64_t significand;
  int64_t exponent;
  size_t digits;
  bool negative;
} Decimal;

static inline const char *scan_digits(const char *at, const char *end, uint64_t *value) {
  uint64_t total = *value;
  for (; at < end && ascii_is_digit(*at); at++) total = total * 10 + (uint64_t)(*at - '0');
  *value = total;
  return at;
}

static const char *scan_exponent(const char *start, const char *end, int64_t *exponent) {
  const char *at = start + 1;
  bool negative = at < end && *at == '-';
  if (at < end && (*at == '-' || *at == '+')) at++;
  if (at == end || !ascii_is_digit(*at)) return start;
  int64_t value = 0;
  for (; at < end && ascii_is_digit(*at); at++) value = MIN(value * 10 + (*at - '0'), EXPONENT_CAP);
  *exponent += negative ? -value : value;
  return at;
}

static inline size_t scan_decimal(Str s, Decimal *decimal) {
  *decimal = (Decimal){0};
  if (s.len == 0) return 0;
  const char *at = s.data, *end = s.data + s.len;
  decimal->negative = *at == '-';
  if (*at == '-' || *at == '+') at++;
  const char *whole = at;
  at = scan_digits(at, end, &decimal->significand);
  decimal->digits = (size_t)(at - whole);
  if (at < end && *at == '.') {
    const char *fraction = at + 1;
    at = scan_digits(fraction, end, &decimal->significand);
    decimal->digits += (size_t)(at - fraction);
    decimal->exponent = fraction - at;
  }
  if (decimal->digits == 0) return 0;
  if (UNLIKELY(at < end && (*at | 32) == 'e')) at = scan_exponent(at, end, &decimal->exponent);
  return (size_t)(at - s.data);
}

static inline bool has_exact_parts(const Decimal *decimal) {
  return decimal->digits <= UINT64_DIGITS && llabs(decimal->exponent) <= NUMBER_EXACT_POWER_MAX;
}

// The libraries want a NUL. Free the result if it is not `room`.
static char *terminated(Str s, char room[SHORT_COPY]) {
  char *copy = s.len < SHORT_COPY ? room : memory_alloc(size_add(s.len, 1));
  if (s.len) memcpy(copy, s.data, s.len);
  copy[s.len] = '\0';
  return copy;
}

// js_atod is not exact past about 38 digits; strtod is, but is slow.
__attribute__((noinline)) static double parse_slowly(Str s, size_t digits) {
  char room[SHORT_COPY];
  char *text = terminated(s, room);
  JSATODTempMem scratch;
  double value = digits <= 36 ? js_atod(text, NULL, 10, 0, &scratch) : NAN;
  if (isnan(value)) value = strtod(text, NULL);
  if (text != room) memory_free(text);
  return value;
}

size_t number_parse(Str s, double *value) {
  Decimal decimal;
  size_t used = scan_decimal(s, &decimal);
  if (UNLIKELY(!has_exact_parts(&decimal) || decimal.significand > EXACT_INTEGER_MAX)) {
    *value = parse_slowly(str_take(s, used), decimal.digits);
    return used;
  }
  // Both operands are exact, so the one rounding is the right one.
  double magnitude = (double)(int64_t)decimal.significand;
  if (decimal.exponent < 0) magnitude /= number_powers_of_ten[-decimal.exponent];
  if (decimal.exponent > 0) magnitude *= number_powers_of_ten[decimal.exponent];
  *value = decimal.negative && used ? -magnitude : magnitude;
  return used;
}

size_t number_parse_c(Str s, double *value) {
  size_t used = number_parse(s, value);
  if (used == s.len || (used && (s.data[used] | 32) != 'x')) return used;
  char room[SHORT_COPY];
  char *text = terminated(s, room), *end;
  *value = strtod(text, &end);
  used = (size_t)(end - text);
  if (text != room) memory_free(text);
  return used;
}

size_t number_parse_long(Str s, long double *value) {
  Decimal decimal;
  size_t used = scan_decimal(s, &decimal);
  if (used && used == s.len && has_exact_parts(&decimal)) {
    long double magnitude = (long double)decimal.significand;
    if (decimal.exponent < 0) magnitude /= number_powers_of_ten[-decimal.exponent];
    if (decimal.exponent > 0) magnitude *= number_powers_of_ten[decimal.exponent];
    *value = decimal.negative ? -magnitude : magnitude;
    return used;
  }
  char room[SHORT_COPY];
  char *text = terminated(s, room), *end;
  *value = strtold(text, &end);
  used = (size_t)(end - text);
  if (text != room) memory_free(text);
  return used;
}

size_t number_write_uint(char out[NUMBER_TEXT_MAX], uint64_t value) {
  size_t count = 1;
  for (uint64_t limit = 10; count <= UINT64_DIGITS && value >= limit; limit *= 10) count++;
  for (size_t i = count; i-- > 0; value /= 10) out[i] = (char)('0' + value % 10);
  return count;
}

size_t number_write_int(char out[NUMBER_TEXT_MAX], int64_t value) {
  if (value >= 0) return number_write_uint(out, (uint64_t)value);
  size_t count = number_write_uint(out, -(uint64_t)value);
  for (size_t i = count; i > 0; i--) out[i] = out[i - 1];
  out[0] = '-';
  return count + 1;
}

// No two decimals of up to 15 digits are the same double, so one that reads back is the shortest.
static bool shortest_quickly(double magnitude, NumberDigits *out) {
  for (int places = 0; places <= 18; places += places < 6 ? 2 : 6) {
    double scaled = nearbyint(magnitude * number_powers_of_ten[places]);
    if (scaled >= 1e15) return false;
    if (scaled / number_powers_of_ten[places] != magnitude) continue;
    out->count = (int)number_write_uint(out->digits, (uint64_t)(int64_t)scaled);
    out->point = out->count - places;
    while (out->count > 1 && out->digits[out->count - 1] == '0') out->count--;
    return true;
  }
  return false;
}

void number_shortest(double value, NumberDigits *out) {
  if (shortest_quickly(fabs(value), out)) return;
  char text[NUMBER_TEXT_MAX + 8];
  JSDTOATempMem scratch;
  int flags = JS_DTOA_FORMAT_FREE | JS_DTOA_EXP_ENABLED;
  const char *end = text + js_dtoa(text, fabs(value), 10, 0, flags, &scratch), *at = text;
  out->count = 0;
  for (; *at != 'e'; at++)
    if (*at != '.') out->digits[out->count++] = *at;
  int64_t point = 1;
  scan_exponent(at, end, &point);
  out->point = (int)point;
}

size_t number_write(char out[NUMBER_TEXT_MAX], double value) {
  NumberDigits number;
  if (!(fabs(value) >= 1e-6) || !shortest_quickly(fabs(value), &number)) {
    JSDTOATempMem scratch;
    return (size_t)js_dtoa(out, value, 10, 0, JS_DTOA_FORMAT_FREE, &scratch);
  }
  char *at = out;
  if (value < 0) *at++ = '-';
  for (int i = MIN(number.point - 1, 0); i < MAX(number.count, number.point); i++) {
    if (i == number.point) *at++ = '.';
    *at++ = (char)(i >= 0 && i < number.count ? number.digits[i] : '0');
  }
  return (size_t)(at - out);
}
