#include "gate/policy/amount.h"

enum { PLACES = 15 };
#define ONE UINT64_C(1000000000000000)

Amount amount_of(uint64_t whole, uint64_t fraction) {
  return (Amount){MIN(whole, AMOUNT_WHOLE_MAX), MIN(fraction, ONE - 1)};
}

Amount amount_add(Amount a, Amount b) {
  uint64_t fraction = a.fraction + b.fraction;
  return amount_of(a.whole + b.whole + fraction / ONE, fraction % ONE);
}

Amount amount_subtract(Amount a, Amount b) {
  if (!amount_exceeds(a, b)) return (Amount){0};
  bool borrows = a.fraction < b.fraction;
  return (Amount){a.whole - b.whole - borrows, a.fraction + borrows * ONE - b.fraction};
}

// The digit at `place` in a number's text, where 0 is the first digit and the point is skipped.
static unsigned digit_at(const char *text, long before_point, long count, long place) {
  if (place < 0 || place >= count) return 0;
  return (unsigned)(text[place + (place >= before_point)] - '0');
}

// JSON writes a double with the fewest digits that read back as it, which are those that were
// meant.
static Amount read_decimal(const char *text) {
  long before_point = (long)strcspn(text, ".eE"), size = (long)strcspn(text, "eE");
  long count = size - (before_point < size);
  long point = before_point + (text[size] ? strtol(text + size + 1, NULL, 10) : 0);
  Amount amount = {0};
  for (long place = 0; place < point; place++) {
    if (amount.whole > AMOUNT_WHOLE_MAX / 10) return (Amount){AMOUNT_WHOLE_MAX};
    amount.whole = 10 * amount.whole + digit_at(text, before_point, count, place);
  }
  for (long place = point; place < point + PLACES; place++)
    amount.fraction = 10 * amount.fraction + digit_at(text, before_point, count, place);
  bool has_more = false;
  for (long place = MAX(point + PLACES, 0); place < count; place++)
    has_more |= digit_at(text, before_point, count, place) != 0;
  return amount_add(amount, (Amount){0, has_more});
}

bool amount_read(const Json *number, Amount *amount) {
  Json *value = (Json *)number;
  *amount = amount_of(yyjson_mut_is_uint(value) ? yyjson_mut_get_uint(value) : 0, 0);
  if (yyjson_mut_is_uint(value)) return true;
  if (!json_is_number(value)) return false;
  if (yyjson_mut_is_num(value) && yyjson_mut_get_num(value) == 0) return true;
  Text text = {0};
  json_write(&text, value);
  bool is_positive = text_string(&text)[0] != '-';
  if (is_positive) *amount = read_decimal(text.data);
  text_free(&text);
  return is_positive;
}

void amount_write(Text *out, Amount amount) {
  text_decimal(out, amount.whole);
  if (!amount.fraction) return;
  size_t point = out->size;
  text_decimal(out, ONE + amount.fraction);
  out->data[point] = '.';
  while (out->data[out->size - 1] == '0') out->size--;
}
