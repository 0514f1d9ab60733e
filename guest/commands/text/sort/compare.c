#include "commands/text/sort/key.h"
#include "commands/text/x87.h"
#include "lib/base/for_size.h"
#include "lib/codec/digest.h"
#include "lib/text/number.h"

#include <math.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// A number for -n and -h, of any length. Zeros that mean nothing are dropped from both ends.
typedef struct {
  Str whole, fraction;
  int sign;
  int unit; // for -h: 1 for K, 2 for M and so on, times the sign
} Decimal;

static const char *skip_digits(const char *at, const char *end) {
  while (at < end && ascii_is_digit(*at)) at++;
  return at;
}

static inline Decimal read_decimal(Str text, bool with_unit) {
  const char *end = text.data + text.len, *at = key_skip_blanks(text.data, end);
  bool negative = at < end && *at == '-';
  at += negative;
  while (at < end && *at == '0') at++;
  Decimal number = {.whole = str_span(at, skip_digits(at, end))};
  at += number.whole.len;
  at += at < end && *at == '.';
  Str fraction = str_span(at, skip_digits(at, end));
  at += fraction.len;
  while (fraction.len > 0 && fraction.data[fraction.len - 1] == '0') fraction.len--;
  number.fraction = fraction;
  if (number.whole.len + fraction.len > 0) number.sign = negative ? -1 : 1;
  if (with_unit && at < end) {
    static const char units[] = "KMGTPEZYRQ";
    const char *unit = memchr(units, *at == 'k' ? 'K' : *at, sizeof units - 1);
    if (unit) number.unit = (int)(unit - units + 1) * number.sign;
  }
  return number;
}

FOR_SIZE static int compare_decimals(Decimal a, Decimal b) {
  if (a.unit != b.unit) return a.unit - b.unit;
  if (a.sign != b.sign) return a.sign - b.sign;
  int order = ORDER(a.whole.len, b.whole.len);
  if (!order) order = str_compare(a.whole, b.whole);
  if (!order) order = str_compare(a.fraction, b.fraction);
  return ORDER(order, 0) * a.sign;
}

// From the top: the unit, then a signed magnitude of the whole part's length, the first digits,
// and a bit that says that there are more.
static inline uint64_t rank_decimal(Decimal number) {
  enum { DIGITS = 15, DIGIT_BITS = 50, LENGTH_MAX = 63, SIGN_BIT = 57, UNIT_BIAS = 16 };
  size_t length = MIN(number.whole.len, LENGTH_MAX), used = 0;
  uint64_t digits = 0;
  if (length < LENGTH_MAX) {
    for (; used < MIN(length, DIGITS); used++) digits = digits * 10 + number.whole.data[used] - '0';
    for (size_t i = 0; i < number.fraction.len && used < DIGITS; i++, used++) {
      digits = digits * 10 + number.fraction.data[i] - '0';
    }
    digits *= (uint64_t)(int64_t)number_powers_of_ten[DIGITS - used];
  }
  bool more = number.whole.len + number.fraction.len > DIGITS;
  uint64_t magnitude = ((uint64_t)length << DIGIT_BITS | digits) << 1 | more;
  uint64_t zero = (uint64_t)(2 * (number.unit + UNIT_BIAS) + 1) << SIGN_BIT;
  return number.sign < 0 ? zero - magnitude : zero + magnitude;
}

// What is not a number comes first, then NaN, then the numbers.
FOR_SIZE static int read_general(Str text, long double *value) {
  if (number_parse_long(text, value) == 0) return 0;
  *value = x87_round(*value);
  return isnan(*value) ? 1 + (signbit(*value) != 0) : 3;
}

FOR_SIZE static int compare_general(Str a, Str b) {
  if (str_equal(a, b)) return 0;
  long double left, right;
  int order = read_general(a, &left) - read_general(b, &right);
  return order ? order : ORDER(left, right);
}

static uint64_t rank_general(Str text) {
  double value;
  return number_parse_c(text, &value) ? sort_key_of_double(value) | 1 : 0;
}

static int read_month(Str text) {
  const char *end = text.data + text.len, *at = key_skip_blanks(text.data, end);
  if (end - at < 3) return 0;
  char name[3] = {(char)(at[0] | 32), (char)(at[1] | 32), (char)(at[2] | 32)};
  for (int month = 0; month < 12; month++) {
    if (memcmp(&"janfebmaraprmayjunjulaugsepoctnovdec"[3 * (size_t)month], name, 3) == 0) {
      return month + 1;
    }
  }
  return 0;
}

// The same hash as GNU's, so that --random-source gives the same order.
FOR_SIZE static uint64_t rank_random(Str seed, Str text) {
  Digest digest;
  digest_init(&digest, DIGEST_MD5);
  digest_update(&digest, seed);
  digest_update(&digest, text);
  if (text.len > 0) digest_update(&digest, (Str){"", 1});
  uint8_t hash[DIGEST_SIZE_MAX];
  digest_finish(&digest, hash);
  uint64_t rank = 0;
  for (int i = 0; i < 8; i++) rank = rank << 8 | hash[i];
  return rank | 1;
}

FOR_SIZE int key_compare(const Key *key, Str a, Str b) {
  if (key->flags & (KEY_NUMERIC | KEY_HUMAN)) {
    bool human = key->flags & KEY_HUMAN;
    return compare_decimals(read_decimal(a, human), read_decimal(b, human));
  }
  if (key->flags & KEY_GENERAL) return compare_general(a, b);
  if (key->flags & KEY_MONTH) return read_month(a) - read_month(b);
  if (key->flags & KEY_RANDOM) {
    if (str_equal(a, b)) return 0;
    uint64_t left = rank_random(key->seed, a), right = rank_random(key->seed, b);
    if (left != right) return ORDER(left, right);
  }
  return str_compare(a, b);
}

uint64_t key_rank(const Key *key, Str text) {
  if (key->flags & (KEY_NUMERIC | KEY_HUMAN)) {
    return rank_decimal(read_decimal(text, key->flags & KEY_HUMAN));
  }
  if (key->flags & KEY_GENERAL) return rank_general(text);
  if (key->flags & KEY_MONTH) return 2 * (uint64_t)read_month(text);
  return rank_random(key->seed, text);
}
