// UTF-8. Bytes that are not valid count as one character each, and are kept.
#pragma once

#include "lib/base/buf.h"

// A stray byte decodes as UTF8_STRAY plus the byte, and encodes back to itself.
enum { UTF8_STRAY = 0x110000, UTF8_REPLACEMENT = 0xFFFD };

size_t utf8_decode_slow(Str s, uint32_t *code);

// As utf8_decode_slow, with the usual sizes in line: for the hottest loops.
static inline __attribute__((always_inline)) size_t utf8_decode_inline(Str s, uint32_t *code) {
  const uint8_t *bytes = (const uint8_t *)s.data;
  if (s.len >= 2 && (bytes[1] & 0xC0) == 0x80) {
    uint32_t value = (bytes[0] & 0x1Fu) << 6 | (bytes[1] & 0x3F);
    *code = value;
    if (bytes[0] >= 0xC2 && bytes[0] < 0xE0) return 2;
    if (bytes[0] > 0xE0 && bytes[0] < 0xED && s.len >= 3 && (bytes[2] & 0xC0) == 0x80) {
      *code = value << 6 | (bytes[2] & 0x3F);
      return 3;
    }
  }
  uint32_t rare;
  size_t size = utf8_decode_slow(s, &rare);
  *code = rare;
  return size;
}

// Decodes the first character of `s`, which is not empty, and returns its size in bytes.
static inline size_t utf8_decode(Str s, uint32_t *code) {
  *code = (unsigned char)s.data[0];
  return LIKELY(*code < 0x80) ? 1 : utf8_decode_slow(s, code);
}
// With `bytes`, as in the C locale: every byte beyond ASCII is a stray one.
static inline size_t utf8_decode_as(bool bytes, Str s, uint32_t *code) {
  if (!bytes) return utf8_decode(s, code);
  *code = (unsigned char)s.data[0];
  if (*code >= 0x80) *code += UTF8_STRAY;
  return 1;
}
size_t utf8_encode(char out[4], uint32_t code);
// The same for the hottest loops.
static inline size_t utf8_encode_inline(char out[4], uint32_t code) {
  if (code < 0x80 || code >= 0x10000) return utf8_encode(out, code);
  size_t size = code < 0x800 ? 2 : 3;
  out[0] = (char)(0xE0 | code >> 12);
  out[size - 2] = (char)(size == 2 ? 0xC0 | code >> 6 : 0x80 | (code >> 6 & 0x3F));
  out[size - 1] = (char)(0x80 | (code & 0x3F));
  return size;
}
void buf_utf8(Buf *buf, uint32_t code);

// How many bytes at the start are ASCII.
size_t utf8_ascii_prefix(Str s);
// How many bytes at the start are valid.
size_t utf8_valid_prefix(Str s);
size_t utf8_length(Str s);
// The size in bytes of the first `count` characters, or of all if there are fewer.
size_t utf8_offset(Str s, size_t count);
// To upper or lower case, as glibc does: ß has no capital. A stray byte stays as it is.
uint32_t utf8_change_case(uint32_t code, bool upper);
// Columns on a terminal: 0, 1 or 2, or -1 for what does not print. For classes, use <wctype.h>.
int utf8_width(uint32_t code);
