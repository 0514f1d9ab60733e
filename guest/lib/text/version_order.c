#include "lib/text/version_order.h"

#include "lib/base/for_size.h"

static bool starts_with_digit(Str text) { return text.len > 0 && ascii_is_digit(text.data[0]); }

// "~" comes before the end, and letters before other bytes.
static int weight_of_first(Str text) {
  if (text.len == 0) return -1;
  int byte = (unsigned char)text.data[0];
  if (ascii_is_digit(byte)) return 0;
  if (byte == '~') return -2;
  return ascii_is_alpha(byte) ? byte : byte + 256;
}

// Without leading zeros.
FOR_SIZE static Str take_number(Str *text) {
  while (text->len > 0 && text->data[0] == '0') *text = str_drop(*text, 1);
  const char *start = text->data;
  while (starts_with_digit(*text)) *text = str_drop(*text, 1);
  return str_span(start, text->data);
}

FOR_SIZE static int compare_parts(Str a, Str b) {
  while (a.len > 0 || b.len > 0) {
    while ((a.len > 0 && !starts_with_digit(a)) || (b.len > 0 && !starts_with_digit(b))) {
      int order = weight_of_first(a) - weight_of_first(b);
      if (order) return order;
      a = str_drop(a, 1);
      b = str_drop(b, 1);
    }
    Str left = take_number(&a), right = take_number(&b);
    if (left.len != right.len) return left.len < right.len ? -1 : 1;
    for (size_t i = 0; i < left.len; i++) {
      if (left.data[i] != right.data[i]) return left.data[i] - right.data[i];
    }
  }
  return 0;
}

// Drops (\.[A-Za-z~][A-Za-z0-9~]*)* from the end.
static Str without_suffixes(Str name) {
  for (size_t at = name.len; at-- > 0;) {
    char byte = name.data[at];
    if (ascii_is_alpha(byte) || ascii_is_digit(byte) || byte == '~') continue;
    if (byte != '.' || at + 1 == name.len || ascii_is_digit(name.data[at + 1])) break;
    name.len = at;
  }
  return name;
}

// "", ".", "..", other hidden names, then the rest.
static int rank(Str name) {
  if (name.len == 0) return 0;
  if (name.data[0] != '.') return 4;
  if (name.len == 1) return 1;
  return str_is(name, "..") ? 2 : 3;
}

FOR_SIZE int version_compare(Str a, Str b) {
  if (rank(a) != rank(b)) return rank(a) - rank(b);
  int order = compare_parts(without_suffixes(a), without_suffixes(b));
  return order ? order : compare_parts(a, b);
}

// In the order of weight_of_first.
enum { KEY_TILDE, KEY_PART_END, KEY_LETTERS, KEY_OTHERS = KEY_LETTERS + 52, KEY_LONG_NUMBER = 255 };

static char key_byte(int byte) {
  int letters_below = byte > 'z' ? 52 : byte > 'Z' ? 26 : 0;
  if (byte == '~') return KEY_TILDE;
  if (ascii_is_alpha(byte)) return (char)(KEY_LETTERS + letters_below + (byte | 32) - 'a');
  return (char)(KEY_OTHERS + byte - letters_below - (byte > '9' ? 10 : 0));
}

// Each part is its text, then its number's length and digits.
static char *write_parts(char *to, Str name) {
  const char *at = name.data, *end = at + name.len;
  do {
    while (at < end && !ascii_is_digit(*at)) *to++ = key_byte((unsigned char)*at++);
    *to++ = KEY_PART_END;
    while (at < end && *at == '0') at++;
    size_t size = 0;
    while (at + size < end && ascii_is_digit(at[size])) size++;
    *to++ = (char)MIN(size, KEY_LONG_NUMBER);
    for (int shift = 24; size >= KEY_LONG_NUMBER && shift >= 0; shift -= 8)
      *to++ = (char)(size >> shift);
    while (size-- > 0) *to++ = *at++;
  } while (at < end);
  *to++ = KEY_PART_END;
  return to;
}

void version_append_key(Buf *out, Str name) {
  char *to = buf_reserve(out, size_mul(name.len + 2, VERSION_KEY_GROWTH));
  *to++ = (char)rank(name);
  out->len = (size_t)(write_parts(write_parts(to, without_suffixes(name)), name) - out->data);
}
