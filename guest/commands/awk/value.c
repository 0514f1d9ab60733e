#include "commands/awk/value.h"

#include "commands/awk/array.h"
#include "lib/base/work.h"
#include "lib/text/number.h"

#include <math.h>

enum { SHORT_TEXT = 16, COSTLY_TEXT = 256 };

AwkString *awk_string_create(Heap *heap, size_t len) {
  if (UNLIKELY(len > COSTLY_TEXT)) work_spend(size_of(len) / 32);
  AwkString *string = heap_alloc(heap, sizeof(AwkString) + len + 1);
  *string = (AwkString){.refs = 1, .len = (uint32_t)len, .cap = (uint32_t)len};
  string->data[len] = '\0';
  return string;
}

static inline void copy_text(char *to, Str text) {
  const char *from = text.data;
  size_t len = text.len;
  if (len > SHORT_TEXT) {
    memcpy(to, from, len);
  } else if (len >= 8) {
    memcpy(to, from, 8);
    memcpy(to + len - 8, from + len - 8, 8);
  } else if (len >= 4) {
    memcpy(to, from, 4);
    memcpy(to + len - 4, from + len - 4, 4);
  } else if (len > 0) {
    to[0] = from[0];
    to[len / 2] = from[len / 2];
    to[len - 1] = from[len - 1];
  }
}

AwkString *awk_string_append(Heap *heap, AwkString *string, Str text) {
  size_t len = size_add(string->len, text.len);
  if (UNLIKELY(text.len > COSTLY_TEXT)) work_spend(text.len / 32);
  if (len > string->cap) {
    size_t cap = size_add(len, len / 2 + SHORT_TEXT);
    string = heap_resize(heap, string, sizeof(AwkString) + cap + 1);
    string->cap = (uint32_t)cap;
  }
  copy_text(string->data + string->len, text);
  string->len = (uint32_t)len;
  string->data[len] = '\0';
  return string;
}

Value awk_text_value(Heap *heap, Tag tag, Str text) {
  AwkString *string = awk_string_create(heap, text.len);
  copy_text(string->data, text);
  return from_pointer(tag, string);
}

// Only the signed forms count, so that a name such as "Nancy" is not a number.
static bool parse_special(Str text, double *number) {
  if (text.len != 4 || (text.data[0] != '+' && text.data[0] != '-')) return false;
  char lower[] = {(char)(text.data[1] | 32), (char)(text.data[2] | 32), (char)(text.data[3] | 32),
                  0};
  if (strcmp(lower, "inf") != 0 && strcmp(lower, "nan") != 0) return false;
  *number = copysign(lower[0] == 'i' ? INFINITY : NAN, text.data[0] == '-' ? -1 : 1);
  return true;
}

double awk_text_to_number(Str text) {
  double number;
  if (UNLIKELY(text.len > COSTLY_TEXT)) work_spend(text.len / 32);
  if (LIKELY(number_parse(text, &number))) return number;
  text = str_trim(text);
  if (!number_parse(text, &number)) parse_special(text, &number);
  return number;
}

bool awk_looks_numeric(Str text, double *number) {
  if (text.len == 0 || (unsigned char)text.data[0] > '9') return false;
  if (UNLIKELY(text.len > COSTLY_TEXT)) work_spend(text.len / 32);
  if (number_parse(text, number) == text.len) return true;
  text = str_trim(text);
  return text.len > 0 && (number_parse(text, number) == text.len || parse_special(text, number));
}

size_t awk_parse_constant(Str text, double *number) {
  size_t used = number_parse(text, number);
  if (text.len < 2 || text.data[0] != '0') return used;
  bool is_hex = (text.data[1] | 32) == 'x';
  int base = is_hex ? 16 : 8;
  size_t start = is_hex ? 2 : 1, at = start;
  double total = 0;
  for (; at < text.len; at++) {
    int digit = ascii_hex_value(text.data[at]);
    if (digit < 0 || digit >= base) break;
    total = total * base + digit;
  }
  if (at == start || at < used) return used;
  *number = total;
  return at;
}

bool awk_is_numeric(Value value, double *number) {
  *number = is_number(value) ? as_number(value) : 0;
  if (!is_counted(value) || is_undecided(value)) return true;
  return tag_of(value) == TAG_INPUT && awk_looks_numeric(as_text(value), number);
}

int64_t awk_to_int(double number) {
  if (LIKELY(fabs(number) < 0x1p63)) return (int64_t)number;
  if (isnan(number)) return 0;
  return number < 0 ? INT64_MIN : INT64_MAX;
}
