#include "lib/text/format.h"

#include "lib/text/number.h"
#include "lib/text/utf8.h"

#include <math.h>
#include <stdlib.h>

static size_t parse_count(Str text, size_t at, int *count, bool *star) {
  *star = at < text.len && text.data[at] == '*';
  if (*star) return at + 1;
  int64_t value = 0;
  for (; at < text.len && ascii_is_digit(text.data[at]); at++)
    value = MIN(value * 10 + (text.data[at] - '0'), INT32_MAX);
  *count = (int)value;
  return at;
}

static bool parse_flag(char flag, FormatSpec *spec) {
  switch (flag) {
  case '-': return spec->left = true;
  case '+': return spec->plus = true;
  case ' ': return spec->space = true;
  case '#': return spec->alternate = true;
  case '0': return spec->zero = true;
  default: return flag == '\'';
  }
}

static bool is_length_modifier(char c) {
  return c == 'h' || c == 'l' || c == 'L' || c == 'j' || c == 't' || c == 'z';
}

size_t format_parse(Str text, FormatSpec *spec) {
  *spec = (FormatSpec){.precision = -1};
  size_t at = 0;
  while (at < text.len && parse_flag(text.data[at], spec)) at++;
  at = parse_count(text, at, &spec->width, &spec->width_star);
  if (at < text.len && text.data[at] == '.')
    at = parse_count(text, at + 1, &spec->precision, &spec->precision_star);
  while (at < text.len && is_length_modifier(text.data[at])) at++;
  if (at < text.len) spec->conversion = text.data[at++];
  return at;
}

void format_set_width(FormatSpec *spec, int64_t width) {
  if (width < 0) spec->left = true;
  spec->width = width < -INT32_MAX || width > INT32_MAX ? INT32_MAX : abs((int)width);
}

void format_set_precision(FormatSpec *spec, int64_t precision) {
  spec->precision = precision < 0 ? -1 : (int)MIN(precision, INT32_MAX);
}

// Widens what was written from `start`, which is `length` long. Zeros go after `prefix` bytes.
static void pad(Buf *out, const FormatSpec *spec, size_t start, size_t length, size_t prefix,
                bool zeros) {
  if (length >= (size_t)spec->width) return;
  size_t extra = (size_t)spec->width - length;
  buf_repeat(out, ' ', extra);
  if (spec->left) return;
  char *gap = out->data + start + (zeros ? prefix : 0);
  memmove(gap + extra, gap, (size_t)(out->data + out->len - gap) - extra);
  memset(gap, zeros ? '0' : ' ', extra);
}

void format_str(Buf *out, const FormatSpec *spec, Str text) {
  if (spec->precision >= 0) text = str_take(text, (size_t)spec->precision);
  buf_str(out, text);
  pad(out, spec, out->len - text.len, text.len, 0, false);
}

void format_chars(Buf *out, const FormatSpec *spec, Str text) {
  if (spec->precision >= 0) text.len = utf8_offset(text, (size_t)spec->precision);
  buf_str(out, text);
  if (spec->width) pad(out, spec, out->len - text.len, utf8_length(text), 0, false);
}

static void write_sign(Buf *out, const FormatSpec *spec, bool negative) {
  if (negative)
    buf_byte(out, '-');
  else if (spec->plus)
    buf_byte(out, '+');
  else if (spec->space)
    buf_byte(out, ' ');
}

static const char *hex_digits(bool upper) {
  return upper ? "0123456789ABCDEF" : "0123456789abcdef";
}

void format_int(Buf *out, const FormatSpec *spec, int64_t value) {
  char conversion = spec->conversion, room[NUMBER_TEXT_MAX];
  bool is_signed = conversion == 'd' || conversion == 'i', is_hex = (conversion | 32) == 'x';
  uint64_t magnitude = is_signed && value < 0 ? -(uint64_t)value : (uint64_t)value;
  Str digits = {room, 0};
  if (is_hex || conversion == 'o') {
    char *at = room + sizeof room;
    for (; magnitude; magnitude >>= is_hex ? 4 : 3)
      *--at = hex_digits(conversion == 'X')[magnitude & (is_hex ? 15 : 7)];
    digits = str_span(at, room + sizeof room);
  } else if (magnitude) {
    digits.len = number_write_uint(room, magnitude);
  }
  size_t start = out->len, least = spec->precision < 0 ? 1 : (size_t)spec->precision;
  if (is_signed) write_sign(out, spec, value < 0);
  if (spec->alternate && is_hex && value) buf_text(out, conversion == 'X' ? "0X" : "0x");
  if (spec->alternate && conversion == 'o') least = MAX(least, digits.len + 1);
  size_t prefix = out->len - start;
  if (least > digits.len) buf_repeat(out, '0', least - digits.len);
  buf_str(out, digits);
  pad(out, spec, start, out->len - start, prefix, spec->zero && spec->precision < 0);
}

// A magnitude of significand * 2^exponent. The top bit is set, unless it is zero.
typedef struct {
  uint64_t significand;
  int exponent;
} Binary;

// A magnitude of 0.DIGITS * 10^point. Digits past `count` are zeros.
typedef struct {
  char *digits;
  int count, point;
  char room[NUMBER_TEXT_MAX];
} Digits;

// Rounds by scaling in floating point. Rounding is monotonic and a half is exact, so a result that
// is not a tie lies on the same side of the tie as the true value.
static bool digits_quickly(Digits *out, double magnitude, int64_t places) {
  if (llabs(places) > NUMBER_EXACT_POWER_MAX) return false;
  double scaled = places < 0 ? magnitude / number_powers_of_ten[-places]
                             : magnitude * number_powers_of_ten[places];
  double rounded = nearbyint(scaled);
  if (scaled >= 1e15 || fabs(scaled - rounded) == 0.5) return false;
  out->digits = out->room;
  out->count = (int)number_write_uint(out->room, (uint64_t)(int64_t)rounded);
  out->point = out->count - (int)places;
  return true;
}

// The decimal point's place, for a magnitude that is easy to place.
static bool find_point(double magnitude, int *point) {
  if (magnitude < 1e-9 || magnitude >= 1e15) return false;
  int place = 0;
  if (magnitude >= 1) {
    while (magnitude >= number_powers_of_ten[place]) place++;
  } else {
    while (magnitude * number_powers_of_ten[1 - place] < 1) place--;
    if (magnitude * number_powers_of_ten[1 - place] == 1) return false;
  }
  *point = place;
  return true;
}

enum { LIMB = 1000000000, LIMB_DIGITS = 9 };

// Every digit, in a block of `heap`: 2^-n is 5^n with the point moved.
static void digits_exactly(Digits *out, Heap *heap, Binary value) {
  int spare = value.significand ? __builtin_ctzll(value.significand) : 0;
  uint64_t carry = value.significand >> spare;
  int exponent = carry ? value.exponent + spare : 0;
  size_t count = 0, capacity = (size_t)abs(exponent) / 12 + 4;
  uint32_t *limbs = HEAP_ARRAY(heap, uint32_t, capacity);
  for (int left = abs(exponent);;) {
    for (; carry || count == 0; carry /= LIMB) limbs[count++] = (uint32_t)(carry % LIMB);
    if (left == 0) break;
    uint64_t factor = 1;
    for (; left > 0 && factor < LIMB; left--) factor *= exponent < 0 ? 5 : 2;
    for (size_t i = 0; i < count; i++, carry /= LIMB) {
      carry += limbs[i] * factor;
      limbs[i] = (uint32_t)(carry % LIMB);
    }
  }
  out->digits = heap_alloc(heap, count * LIMB_DIGITS + NUMBER_TEXT_MAX);
  out->count = (int)number_write_uint(out->digits, limbs[--count]);
  for (; count-- > 0; out->count += LIMB_DIGITS)
    for (int i = LIMB_DIGITS; i-- > 0; limbs[count] /= 10)
      out->digits[out->count + i] = (char)('0' + limbs[count] % 10);
  out->point = out->count + MIN(exponent, 0);
  heap_free(heap, limbs);
}

static void drop_zeros(Digits *number) {
  while (number->count > 0 && number->digits[number->count - 1] == '0') number->count--;
}

// To the nearest, and ties to even.
static void round_digits(Digits *number, int64_t keep) {
  drop_zeros(number);
  if (keep >= number->count) return;
  bool up = keep >= 0 && number->digits[keep] >= '5';
  if (up && number->digits[keep] == '5' && keep + 1 == number->count)
    up = keep > 0 && (number->digits[keep - 1] & 1);
  number->count = (int)MAX(keep, 0);
  if (!up) return;
  while (number->count > 0 && number->digits[number->count - 1] == '9') number->count--;
  if (number->count > 0) {
    number->digits[number->count - 1]++;
    return;
  }
  number->digits[number->count++] = '1';
  number->point++;
}

// The digits before `point`, or a zero, then `places` more.
static void write_fixed(Buf *out, const Digits *number, int point, int64_t places, bool force_dot) {
  char *start = buf_reserve(out, size_of((uint64_t)(MAX(point, 1) + places + 1))), *at = start;
  if (point <= 0) *at++ = '0';
  for (int i = 0; i < point; i++) *at++ = (char)(i < number->count ? number->digits[i] : '0');
  if (places > 0 || force_dot) *at++ = '.';
  for (int64_t i = point; i < point + places; i++)
    *at++ = (char)(i >= 0 && i < number->count ? number->digits[i] : '0');
  out->len += (size_t)(at - start);
}

static void write_exponent(Buf *out, char letter, int exponent, bool two_digits) {
  buf_byte(out, letter);
  buf_byte(out, exponent < 0 ? '-' : '+');
  if (two_digits && abs(exponent) < 10) buf_byte(out, '0');
  buf_int(out, abs(exponent));
}

// `quick` is the same magnitude as a double, or NaN if a double does not hold it.
static void write_decimal(Buf *out, const FormatSpec *spec, Binary value, double quick) {
  char style = (char)(spec->conversion | 32);
  int64_t places = spec->precision < 0 ? 6 : spec->precision;
  int64_t significant = style == 'e' ? places + 1 : MAX(places, 1);
  Digits number;
  int point;
  bool done =
      !isnan(quick) && (style == 'f' ? digits_quickly(&number, quick, places)
                                     : find_point(quick, &point) &&
                                           digits_quickly(&number, quick, significant - point));
  if (!done) {
    digits_exactly(&number, out->heap, value);
    round_digits(&number, style == 'f' ? number.point + places : significant);
  }
  bool scientific = style == 'e';
  if (style == 'g') {
    scientific = number.point < -3 || number.point > significant;
    drop_zeros(&number);
    places = (spec->alternate ? significant : number.count) - (scientific ? 1 : number.point);
  }
  write_fixed(out, &number, scientific ? 1 : number.point, MAX(places, 0), spec->alternate);
  if (scientific) write_exponent(out, spec->conversion & 32 ? 'e' : 'E', number.point - 1, true);
  if (!done) heap_free(out->heap, number.digits);
}

// The first digit holds `lead_bits` bits: one for a double, four for a long double.
static void write_hex(Buf *out, const FormatSpec *spec, Binary value, int lead_bits) {
  int exponent = value.significand ? value.exponent + 64 - lead_bits : 0;
  uint64_t bits = value.significand >> (4 - lead_bits);
  if (lead_bits == 1 && exponent < -1022) {
    bits >>= -1022 - exponent;
    exponent = -1022;
  }
  int places = spec->precision;
  if (places < 0) places = bits ? 15 - __builtin_ctzll(bits) / 4 : 0;
  if (places < 15) {
    uint64_t unit = UINT64_C(1) << (60 - 4 * places), rest = bits & (unit - 1);
    bits -= rest;
    bool up = rest > unit / 2 || (rest == unit / 2 && (bits & unit));
    if (up && __builtin_add_overflow(bits, unit, &bits)) {
      bits = UINT64_C(1) << 60;
      exponent += 4;
    }
  }
  bool upper = spec->conversion == 'A';
  Digits number = {.count = 16};
  number.digits = number.room;
  for (int i = 0; i < 16; i++) number.room[i] = hex_digits(upper)[bits >> (60 - 4 * i) & 15];
  write_fixed(out, &number, 1, places, spec->alternate);
  write_exponent(out, upper ? 'P' : 'p', exponent, false);
}

static void write_float(Buf *out, const FormatSpec *spec, bool negative, Binary value, double quick,
                        int lead_bits) {
  size_t start = out->len;
  bool is_hex = (spec->conversion | 32) == 'a';
  write_sign(out, spec, negative);
  if (is_hex) buf_text(out, spec->conversion == 'A' ? "0X" : "0x");
  size_t prefix = out->len - start;
  if (is_hex)
    write_hex(out, spec, value, lead_bits);
  else
    write_decimal(out, spec, value, quick);
  pad(out, spec, start, out->len - start, prefix, spec->zero);
}

void format_double(Buf *out, const FormatSpec *spec, double value) {
  if (UNLIKELY(!isfinite(value))) {
    size_t start = out->len;
    write_sign(out, spec, signbit(value));
    if (spec->conversion & 32)
      buf_text(out, isnan(value) ? "nan" : "inf");
    else
      buf_text(out, isnan(value) ? "NAN" : "INF");
    pad(out, spec, start, out->len - start, 0, false);
    return;
  }
  int exponent;
  uint64_t significand = (uint64_t)(int64_t)(frexp(fabs(value), &exponent) * 0x1p53) << 11;
  write_float(out, spec, signbit(value), (Binary){significand, exponent - 64}, fabs(value), 1);
}

void format_long_double(Buf *out, const FormatSpec *spec, long double value) {
  if (!isfinite(value)) {
    format_double(out, spec, (double)value);
    return;
  }
  int exponent;
  long double scaled = rintl(frexpl(fabsl(value), &exponent) * 0x1p64L);
  Binary binary = scaled == 0x1p64L ? (Binary){UINT64_C(1) << 63, exponent - 63}
                                    : (Binary){(uint64_t)scaled, exponent - 64};
  write_float(out, spec, signbit(value), binary, NAN, 4);
}
