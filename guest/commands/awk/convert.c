// Conversions between numbers and strings, and comparison.
#include "commands/awk/awk.h"
#include "lib/text/utf8.h"

double awk_to_number_slow(Value value) {
  return is_text(value) ? awk_text_to_number(as_text(value)) : 0;
}

bool awk_is_true(Value value) {
  double number;
  if (awk_is_numeric(value, &number)) return number != 0;
  return is_text(value) && as_text(value).len > 0;
}

void awk_write_value(Awk *awk, Buf *out, Value value, AwkVariable format) {
  if (is_text(value))
    buf_str(out, as_text(value));
  else if (is_number(value))
    awk_write_number(awk, out, as_number(value), format);
}

void awk_convert_to_text(Awk *awk, Value *value) {
  if (is_true_array(*value)) awk_fail_as_scalar(awk, *value);
  awk->digits.len = 0;
  awk_write_value(awk, &awk->digits, *value, VAR_CONVFMT);
  store(awk->heap, value, awk_text_value(awk->heap, TAG_STRING, buf_view(&awk->digits)));
}

size_t awk_character_count(const Awk *awk, Str text) {
  if (UNLIKELY(text.len > 256)) work_spend(text.len / 32);
  return awk->bytes ? text.len : utf8_length(text);
}

size_t awk_character_offset(const Awk *awk, Str text, size_t count) {
  return awk->bytes ? MIN(count, text.len) : utf8_offset(text, count);
}

static inline size_t decode(const Awk *awk, Str text, uint32_t *code) {
  return utf8_decode(awk->bytes ? str_take(text, 1) : text, code);
}

size_t awk_after_character(const Awk *awk, Str text, size_t at) {
  uint32_t code;
  return at + (at < text.len ? decode(awk, str_drop(text, at), &code) : 1);
}

void awk_write_case(const Awk *awk, Buf *out, Str text, bool upper) {
  work_spend(text.len / 4);
  for (uint8_t first = upper ? 'a' : 'A';;) {
    char *to = buf_reserve(out, text.len);
    size_t at = 0;
    for (uint8_t byte; at < text.len && (byte = (uint8_t)text.data[at]) < 0x80; at++)
      to[at] = (char)(byte ^ ((uint8_t)(byte - first) < 26) << 5);
    out->len += at;
    if (at == text.len) return;
    uint32_t code;
    text = str_drop(text, at + decode(awk, str_drop(text, at), &code));
    buf_utf8(out, utf8_change_case(code, upper));
  }
}

int awk_compare_texts(const Awk *awk, Str a, Str b) {
  if (UNLIKELY(a.len > 256)) work_spend(MIN(a.len, b.len) / 32);
  if (LIKELY(!awk->ignore_case)) return str_compare(a, b);
  while (a.len > 0 && b.len > 0) {
    uint32_t left, right;
    a = str_drop(a, decode(awk, a, &left));
    b = str_drop(b, decode(awk, b, &right));
    left = utf8_change_case(left, false);
    right = utf8_change_case(right, false);
    if (left != right) return left < right ? -1 : 1;
  }
  return (a.len > 0) - (b.len > 0);
}

unsigned awk_compare(Awk *awk, Value a, Value b) {
  double left, right;
  if (tag_of(b) != TAG_STRING && awk_is_numeric(a, &left) && awk_is_numeric(b, &right))
    return awk_compare_numbers(left, right);
  retain(a);
  retain(b);
  int order = awk_compare_texts(awk, to_text(awk, &a), to_text(awk, &b));
  release(awk->heap, a);
  release(awk->heap, b);
  return awk_compare_numbers(order, 0);
}
