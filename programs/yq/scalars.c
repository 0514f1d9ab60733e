// What a scalar's text means.
#include "node.h"

#include "language/dates.h"
#include "lib/text/number.h"

#include <math.h>
#include <stdlib.h>

static const char *const tag_names[] = {"",      "!!null",      "!!bool",  "!!int", "!!float",
                                        "!!str", "!!timestamp", "!!merge", "!!seq", "!!map"};

static Str without_underscores(Str text) {
  if (!memchr(text.data, '_', text.len)) return text;
  Buf plain = new_buf();
  for (size_t i = 0; i < text.len; i++)
    if (text.data[i] != '_') buf_byte(&plain, text.data[i]);
  return buf_view(&plain);
}

// False if it is no integer, or needs more than 64 bits.
static bool read_integer(Str text, uint64_t *size, bool *is_negative) {
  *is_negative = str_starts(text, STR("-"));
  if (*is_negative || str_starts(text, STR("+"))) text = str_drop(text, 1);
  int mark = text.len > 2 && text.data[0] == '0' ? text.data[1] | 32 : 0;
  int base = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
  if (base != 10) text = str_drop(text, 2);
  *size = 0;
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] == '_' && i > 0) continue;
    int digit = ascii_hex_value(text.data[i]);
    if (digit < 0 || digit >= base) return false;
    if (i > 14 && *size > (UINT64_MAX - (uint64_t)digit) / (uint64_t)base) return false;
    *size = *size * (uint64_t)base + (uint64_t)digit;
  }
  return text.len > 0;
}

bool text_to_int(Str text, int64_t *value) {
  uint64_t size;
  bool is_negative;
  if (!read_integer(text, &size, &is_negative) || size > (uint64_t)INT64_MAX + is_negative)
    return false;
  *value = (int64_t)(is_negative ? -size : size);
  return true;
}

bool text_to_float(Str text, double *value) {
  text = without_underscores(text);
  if (text.len > 0 && number_parse(text, value) == text.len) return true;
  int64_t whole;
  if (!text_to_int(text, &whole)) return false;
  *value = (double)whole;
  return true;
}

static Tag tag_of_number(Str text) {
  uint64_t size;
  bool is_negative;
  double number;
  Instant instant;
  if (read_integer(text, &size, &is_negative)) return TAG_INT;
  if (text.len >= 8 && text.data[4] == '-' && timestamp_parse(text, &instant)) return TAG_TIMESTAMP;
  if (text_to_float(text, &number)) return isinf(number) ? TAG_STR : TAG_FLOAT;
  if (*text.data == '.' && str_is_among(text, ".nan .NaN .NAN")) return TAG_FLOAT;
  if (*text.data == '+' || *text.data == '-') text = str_drop(text, 1);
  return str_is_among(text, ".inf .Inf .INF") ? TAG_FLOAT : TAG_STR;
}

Tag tag_of_plain(Str text) {
  if (text.len == 0) return TAG_NULL;
  char first = *text.data;
  if (ascii_is_digit(first) || first == '-' || first == '+' || first == '.')
    return tag_of_number(text);
  if (text.len > 5) return TAG_STR;
  switch (first | 32) {
  case '~':
  case 'n': return str_is_among(text, "null ~ Null NULL") ? TAG_NULL : TAG_STR;
  case 't':
  case 'f': return str_is_among(text, "true false True False TRUE FALSE") ? TAG_BOOL : TAG_STR;
  default: return str_equal(text, STR("<<")) ? TAG_MERGE : TAG_STR;
  }
}

const char *node_tag_name(const Node *node) {
  return node->tag == TAG_CUSTOM ? node->notes->custom_tag.data : tag_names[node->tag];
}

void node_set_tag(Node *node, Str name) {
  int tag = 0;
  while (tag < TAG_CUSTOM && !str_is(name, tag_names[tag])) tag++;
  node->tag = tag;
  if (tag == TAG_CUSTOM) node_notes(node)->custom_tag = (Str){text_terminated(name), name.len};
}

Tag node_plain_tag(const Node *node) {
  bool is_known = node->tag != TAG_CUSTOM && node->tag != TAG_NONE;
  return is_known || node->kind != SCALAR ? node->tag : tag_of_plain(node->value);
}

int64_t node_int(const Node *node) {
  int64_t value;
  if (text_to_int(node->value, &value)) return value;
  fail("'%.*s' is not an integer of 64 bits", STR_ARG(node->value));
}

double node_float(const Node *node) {
  double value;
  if (text_to_float(node->value, &value)) return value;
  fail("'%.*s' is not a finite number", STR_ARG(node->value));
}

Str float_text(double value, int lowest, int highest) {
  if (!isfinite(value)) return isnan(value) ? STR("NaN") : value > 0 ? STR("+Inf") : STR("-Inf");
  NumberDigits number;
  number_shortest(value, &number);
  Buf text = new_buf();
  if (signbit(value)) buf_byte(&text, '-');
  int exponent = number.point - 1;
  bool has_exponent = exponent < lowest || exponent >= highest;
  int point = has_exponent ? 1 : number.point;
  for (int i = MIN(0, point - 1); i < MAX(number.count, point); i++) {
    if (i == point) buf_byte(&text, '.');
    buf_byte(&text, i >= 0 && i < number.count ? number.digits[i] : '0');
  }
  if (has_exponent) buf_printf(&text, "e%c%02d", exponent < 0 ? '-' : '+', abs(exponent));
  return buf_view(&text);
}
