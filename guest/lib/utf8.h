// UTF-8. Bytes that are not valid count as one character each, and are kept.
#pragma once

#include "lib/buf.h"

// A stray byte decodes as UTF8_STRAY plus the byte, and encodes back to itself.
enum { UTF8_STRAY = 0x110000, UTF8_REPLACEMENT = 0xFFFD };

size_t utf8_decode_slow(Str s, uint32_t *code);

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
void buf_utf8(Buf *buf, uint32_t code);

// How many bytes at the start are ASCII.
size_t utf8_ascii_prefix(Str s);
// How many bytes at the start are valid.
size_t utf8_valid_prefix(Str s);
size_t utf8_length(Str s);
// The size in bytes of the first `count` characters, or of all if there are fewer.
size_t utf8_offset(Str s, size_t count);
// Columns on a terminal: 0, 1 or 2, or -1 for what does not print. For classes and case, use
// <wctype.h>.
int utf8_width(uint32_t code);
