#include "lib/text/size.h"

static const char units[] = "KMGTPEZYRQ";

static int64_t multiply(int64_t a, int64_t b) { return a > INT64_MAX / b ? INT64_MAX : a * b; }

bool size_parse(Str text, int64_t *size) { return size_parse_with(text, "bkm", size); }

bool size_parse_with(Str text, const char *lower_case, int64_t *size) {
  while (text.len && ascii_is_space(text.data[0])) text = str_drop(text, 1);
  if (text.len > 1 && text.data[0] == '+' && ascii_is_digit(text.data[1])) text = str_drop(text, 1);
  size_t digits = 0;
  while (digits < text.len && ascii_is_digit(text.data[digits])) digits++;
  *size = 1;
  if (digits > 0 && !str_to_int(str_take(text, digits), size)) *size = INT64_MAX;
  Str unit = str_drop(text, digits);
  if (unit.len == 0) return digits > 0;
  char letter = unit.data[0];
  if (letter >= 'a' && !strchr(lower_case, letter)) return false;
  if (str_is(unit, "b")) {
    *size = multiply(*size, 512);
    return true;
  }
  if (letter >= 'a') letter -= 'a' - 'A';
  const char *found = memchr(units, letter, sizeof units - 1);
  Str rest = str_drop(unit, 1);
  bool decimal = str_is(rest, "B") || str_is(rest, "D");
  if (!found || !(decimal || rest.len == 0 || str_is(rest, "iB"))) return false;
  for (const char *at = units; at <= found; at++) *size = multiply(*size, decimal ? 1000 : 1024);
  return true;
}

void size_format(Buf *out, uint64_t size, unsigned base) {
  if (size < base) {
    buf_int(out, (int64_t)size);
    return;
  }
  size_t power = 0;
  uint64_t unit = base;
  for (; size / unit >= base; power++) unit *= base;
  uint64_t tenths = size / unit * 10 + (size % unit * 10 + unit - 1) / unit;
  uint64_t whole = (tenths + 9) / 10;
  if (whole == base) {
    power++;
    tenths = 10;
  }
  if (tenths < 100) {
    buf_printf(out, "%d.%d", (int)(tenths / 10), (int)(tenths % 10));
  } else {
    buf_int(out, (int64_t)whole);
  }
  buf_byte(out, (char)(power == 0 && base == 1000 ? 'k' : units[power]));
}
