#include "lib/text/escape.h"

// The letters of the characters 7 to 13.
static const char letters[] = "abtnvfr";

int escape_letter_value(char letter) {
  for (int i = 0; letters[i]; i++) {
    if (letters[i] == letter) return '\a' + i;
  }
  return -1;
}

char escape_letter(char byte) {
  if (byte < '\a' || byte > '\r') return 0;
  return letters[byte - '\a'];
}

// Reads up to `limit` digits from `at`, and returns where they end.
static size_t read_digits(Str text, size_t at, size_t limit, int base, uint32_t *value) {
  *value = 0;
  for (; limit > 0 && at < text.len; limit--, at++) {
    int digit = ascii_hex_value(text.data[at]);
    if (digit < 0 || digit >= base) break;
    *value = *value * (uint32_t)base + (uint32_t)digit;
  }
  return at;
}

// Bash uses the original UTF-8, which has surrogates and reaches 31 bits.
static void append_code(Buf *out, uint32_t code) {
  if (code < 0x80) {
    buf_byte(out, (char)code);
    return;
  }
  if (code > INT32_MAX) return;
  int tail = 1;
  while (code >> (5 * tail + 6)) tail++;
  buf_byte(out, (char)((0xFF80u >> tail) | code >> (6 * tail)));
  while (tail-- > 0) buf_byte(out, (char)(0x80 | (code >> (6 * tail) & 0x3F)));
}

static size_t escape_hex(Buf *out, Str text, EscapeStyle style) {
  char kind = text.data[1];
  uint32_t value;
  if (kind == 'x' && style == ESCAPE_ANSI_C && text.len > 2 && text.data[2] == '{') {
    size_t end = read_digits(text, 3, SIZE_MAX, 16, &value);
    buf_byte(out, (char)value);
    return end + (end < text.len && text.data[end] == '}');
  }
  size_t limit = kind == 'x' ? 2 : 4;
  size_t end = read_digits(text, 2, kind == 'U' ? 8 : limit, 16, &value);
  if (end == 2) {
    buf_byte(out, '\\');
    return 1;
  }
  if (kind == 'x') {
    buf_byte(out, (char)value);
  } else {
    append_code(out, value);
  }
  return end;
}

static size_t escape_control(Buf *out, Str text) {
  char byte = text.data[2];
  buf_byte(out, (char)(byte == '?' ? 0x7F : byte & 0x1F));
  return byte == '\\' && text.len > 3 && text.data[3] == '\\' ? 4 : 3;
}

size_t escape_one(Buf *out, Str text, EscapeStyle style) {
  char kind = (char)(text.len > 1 ? text.data[1] : 0);
  if (style == ESCAPE_GNU_ECHO && (kind == 'E' || kind == 'u' || kind == 'U')) kind = 0;
  bool like_echo = style < ESCAPE_FORMAT;
  int byte = escape_letter_value(kind);
  if (kind == 'e' || kind == 'E') byte = 0x1B;
  if (kind == '\\' || (!like_echo && (kind == '\'' || kind == '"' || kind == '?'))) {
    byte = (unsigned char)kind;
  }
  if (byte >= 0) {
    buf_byte(out, (char)byte);
    return 2;
  }
  if (kind == '0' || (kind >= '1' && kind <= '7' && style != ESCAPE_ECHO)) {
    uint32_t value;
    size_t end = read_digits(text, 1, like_echo && kind == '0' ? 4 : 3, 8, &value);
    buf_byte(out, (char)value);
    return end;
  }
  if (kind == 'x' || kind == 'u' || kind == 'U') return escape_hex(out, text, style);
  if (kind == 'c' && like_echo) return 0;
  if (kind == 'c' && style == ESCAPE_ANSI_C && text.len > 2) return escape_control(out, text);
  buf_byte(out, '\\');
  return 1;
}

bool escape_expand(Buf *out, Str text, EscapeStyle style) {
  while (text.len > 0) {
    size_t plain = 0;
    while (plain < text.len && text.data[plain] != '\\') plain++;
    buf_str(out, str_take(text, plain));
    text = str_drop(text, plain);
    if (text.len == 0) break;
    size_t size = escape_one(out, text, style);
    if (size == 0) return false;
    text = str_drop(text, size);
  }
  return true;
}
