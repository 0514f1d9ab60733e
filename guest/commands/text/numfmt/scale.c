#include "commands/text/numfmt/scale.h"

#include "commands/text/x87.h"

#include <math.h>

static const char units[] = "KMGTPEZY";
enum { DIGITS_MAX = 27, EXACT_DIGITS = 18, DECIMALS_MAX = 100 };

static long double power_of(int base, int exponent) {
  uint64_t exact = 1;
  for (; exponent > 0 && exact <= UINT64_MAX / (uint64_t)base; exponent--) exact *= (uint64_t)base;
  long double result = (long double)exact;
  for (; exponent > 0; exponent--) result = x87_round(result * base);
  return result;
}

// Returns how many digits there were, or -1 for too many.
static int read_digits(Str *text, long double *value) {
  int count = 0, significant = 0;
  uint64_t exact = 0;
  for (; text->len > 0 && ascii_is_digit(text->data[0]); *text = str_drop(*text, 1), count++) {
    int digit = text->data[0] - '0';
    significant += significant > 0 || digit > 0;
    if (significant > DIGITS_MAX || count > DECIMALS_MAX) return -1;
    if (significant <= EXACT_DIGITS) {
      exact = exact * 10 + (uint64_t)digit;
    } else {
      if (significant == EXACT_DIGITS + 1) *value = (long double)exact;
      *value = x87_round(x87_round(*value * 10) + digit);
    }
  }
  if (significant <= EXACT_DIGITS) *value = (long double)exact;
  return count;
}

static ScaledResult read_unit(Str text, Scale scale, Scaled *number) {
  while (text.len > 0 && ascii_is_blank(text.data[0])) text = str_drop(text, 1);
  const char *unit = text.len ? memchr(units, text.data[0], sizeof units - 1) : NULL;
  if (!unit) return SCALED_BAD_UNIT;
  if (scale == SCALE_NONE) return SCALED_UNWANTED_UNIT;
  bool has_i = (scale == SCALE_AUTO || scale == SCALE_IEC_I) && text.len > 1 && text.data[1] == 'i';
  if (scale == SCALE_IEC_I && !has_i) return SCALED_NEEDS_I;
  if (text.len > 1u + has_i) return SCALED_BAD_UNIT;
  int base = has_i || scale == SCALE_IEC ? 1024 : 1000;
  *number = (Scaled){x87_round(number->value * power_of(base, (int)(unit - units) + 1)), 0};
  return SCALED_OK;
}

ScaledResult scaled_read(Str text, Scale scale, Scaled *number) {
  *number = (Scaled){0};
  bool negative = str_starts(text, STR("-"));
  text = str_drop(text, negative);
  int digits = read_digits(&text, &number->value);
  if (digits >= 0 && str_starts(text, STR("."))) {
    long double fraction = 0;
    text = str_drop(text, 1);
    digits = number->decimals = read_digits(&text, &fraction);
    number->value = x87_round(number->value + x87_round(fraction / power_of(10, digits)));
  }
  if (digits <= 0) return digits ? SCALED_TOO_LARGE : SCALED_INVALID;
  if (negative) number->value = -number->value;
  if (text.len > 0) return read_unit(text, scale, number);
  return scale == SCALE_IEC_I ? SCALED_NEEDS_I : SCALED_OK;
}

static long double round_to(long double value, int decimals, Rounding rounding) {
  long double factor = power_of(10, decimals);
  if (decimals > 0) value = x87_round(value * factor);
  if (rounding == ROUND_NEAREST) value = x87_round(value + (value < 0 ? -0.5L : 0.5L));
  long double whole = truncl(value);
  bool away = rounding == ROUND_FROM_ZERO || rounding == (value < 0 ? ROUND_DOWN : ROUND_UP);
  if (away && whole != value) whole += value < 0 ? -1 : 1;
  return whole == 0 ? 0 : decimals > 0 ? x87_round(whole / factor) : whole;
}

bool scaled_write(Buf *out, Scaled number, Scale scale, Rounding rounding, FormatSpec spec) {
  long double value = number.value;
  if (scale == SCALE_NONE) {
    if (spec.precision < 0) spec.precision = number.decimals;
    if (spec.precision > EXACT_DIGITS ||
        fabsl(value) >= power_of(10, EXACT_DIGITS + 1 - spec.precision)) {
      return false;
    }
    format_long_double(out, &spec, round_to(value, spec.precision, rounding));
    return true;
  }
  int base = scale == SCALE_SI ? 1000 : 1024, power = 0;
  if (fabsl(value) >= 1e27L) return false;
  for (; fabsl(value) >= base; power++) value = x87_round(value / base);
  value = round_to(value, spec.precision < 0 ? fabsl(value) < 10 : MIN(3 * power, spec.precision),
                   rounding);
  for (; fabsl(value) >= base; power++) value = x87_round(value / base);
  if (power >= (int)sizeof units) return false;
  if (spec.precision < 0) spec.precision = value != 0 && fabsl(value) < 10 && power > 0;
  format_long_double(out, &spec, value);
  if (power > 0) buf_byte(out, units[power - 1]);
  if (power > 0 && scale == SCALE_IEC_I) buf_byte(out, 'i');
  return true;
}

// Rounds a quotient of numbers that are not negative.
static uint64_t divide(uint64_t dividend, uint64_t divisor, Rounding rounding) {
  if (rounding == ROUND_NEAREST) return (dividend + divisor / 2) / divisor;
  bool goes_up = rounding == ROUND_FROM_ZERO || rounding == ROUND_UP;
  return (dividend + (goes_up ? divisor - 1 : 0)) / divisor;
}

bool scaled_write_whole(Buf *out, Str text, Scale scale, Rounding rounding) {
  enum { WHOLE_DIGITS_MAX = 15 };
  if (scale == SCALE_NONE || text.len == 0 || text.len > WHOLE_DIGITS_MAX) return false;
  uint64_t value = 0, base = scale == SCALE_SI ? 1000 : 1024, unit = 1;
  for (size_t i = 0; i < text.len; i++) {
    if (!ascii_is_digit(text.data[i])) return false;
    value = value * 10 + (uint64_t)(text.data[i] - '0');
  }
  int power = 0;
  for (; value >= unit * base; power++) unit *= base;
  // At an exact boundary, the errors of GNU's divisions by 1000 decide.
  if (scale == SCALE_SI && power > 0 && value * 20 % unit == 0) return false;
  uint64_t tenths =
      value < 10 * unit ? divide(value * 10, unit, rounding) : divide(value, unit, rounding) * 10;
  if (tenths == base * 10) {
    tenths = 10;
    power++;
  }
  buf_int(out, (int64_t)(tenths / 10));
  if (power == 0) return true;
  if (tenths < 100) buf_str(out, (Str){(char[]){'.', (char)('0' + tenths % 10)}, 2});
  buf_byte(out, units[power - 1]);
  if (scale == SCALE_IEC_I) buf_byte(out, 'i');
  return true;
}
