#include "lib/text/utf8.h"

#include "lib/base/simd.h"

#include <wchar.h>
#include <wctype.h>

size_t utf8_decode_slow(Str s, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned char first = (unsigned char)s.data[0];
  size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  *code = UTF8_STRAY + first;
  if (first < 0xC2 || first > 0xF4 || size > s.len) return 1;
  uint32_t value = first & (0x7Fu >> size);
  for (size_t at = 1; at < size; at++) {
    if ((s.data[at] & 0xC0) != 0x80) return 1;
    value = value << 6 | (s.data[at] & 0x3F);
  }
  if (value < smallest[size] || value > 0x10FFFF || (value & ~0x7FFu) == 0xD800) return 1;
  *code = value;
  return size;
}

size_t utf8_encode(char out[4], uint32_t code) {
  if (code < 0x80 || code >= UTF8_STRAY) {
    out[0] = (char)code;
    return 1;
  }
  size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t at = size - 1; at > 0; at--, code >>= 6) out[at] = (char)(0x80 | (code & 0x3F));
  out[0] = (char)(0xF00u >> size | code);
  return size;
}

void buf_utf8(Buf *buf, uint32_t code) {
  char *end = buf_reserve(buf, 4);
  buf->len += utf8_encode(end, code);
}

size_t utf8_ascii_prefix(Str s) {
  size_t at = 0;
  for (; at + 16 <= s.len; at += 16) {
    uint32_t high = simd_mask((Test16)simd_load(s.data + at));
    if (high) return at + (size_t)__builtin_ctz(high);
  }
  while (at < s.len && (unsigned char)s.data[at] < 0x80) at++;
  return at;
}

// Where a byte can start no character, or none with the byte that follows it.
static inline Test16 find_bad_leads(Bytes16 bytes, Test16 next) {
  Test16 below_a0 = next < (int8_t)0xA0, below_90 = next < (int8_t)0x90;
  return ((bytes & 0xFE) == 0xC0) | (bytes > 0xF4) | ((bytes == 0xE0) & below_a0) |
         ((bytes == 0xED) & ~below_a0) | ((bytes == 0xF0) & below_90) |
         ((bytes == 0xF4) & ~below_90);
}

// As `skip`, 16 bytes at a time. It stops some way short of a stray byte, the end or the count.
static size_t skip_valid_blocks(Str s, size_t *count) {
  size_t at = 0, left = *count;
  uint32_t owed = 0; // the bytes of this block that must go on with a character of the last
  for (; at + 17 <= s.len && left >= 16; at += 16) {
    Bytes16 bytes = simd_load(s.data + at);
    uint32_t high = simd_mask((Test16)bytes);
    if (high | owed) {
      uint32_t tails = simd_mask((Test16)bytes < (int8_t)0xC0);
      uint32_t wanted = owed | (high & ~tails) << 1 | simd_mask(bytes >= 0xE0) << 2 |
                        simd_mask(bytes >= 0xF0) << 3;
      Test16 next = (Test16)simd_load(s.data + at + 1);
      if ((wanted & 0xFFFF) != tails || simd_mask(find_bad_leads(bytes, next))) break;
      owed = wanted >> 16;
      left += (size_t)__builtin_popcount(tails);
    }
    left -= 16;
  }
  *count = left + (owed != 0);
  while (owed && (s.data[--at] & 0xC0) == 0x80) continue;
  return at;
}

size_t utf8_valid_prefix(Str s) {
  size_t at = utf8_ascii_prefix(s), count = s.len;
  if (at < s.len) at += skip_valid_blocks(str_drop(s, at), &count);
  while (at < s.len) {
    uint32_t code;
    size_t size = utf8_decode(str_drop(s, at), &code);
    if (code >= UTF8_STRAY) break;
    at += size;
  }
  return at;
}

// Passes up to `*count` characters, lowers `*count` by as many, and returns their size.
static size_t skip(Str s, size_t *count) {
  size_t at = utf8_ascii_prefix(str_take(s, *count));
  *count -= at;
  while (*count && at < s.len) {
    at += skip_valid_blocks(str_drop(s, at), count);
    size_t end = MIN(at + 32, s.len), left = *count;
    for (uint32_t code; left && at < end; left--) at += utf8_decode(str_drop(s, at), &code);
    *count = left;
  }
  return at;
}

size_t utf8_length(Str s) {
  size_t left = s.len;
  skip(s, &left);
  return s.len - left;
}

size_t utf8_offset(Str s, size_t count) { return skip(s, &count); }

uint32_t utf8_change_case(uint32_t code, bool upper) {
  enum { SHARP_S = 0xDF };
  if (code >= UTF8_STRAY || code == SHARP_S) return code;
  return (uint32_t)(upper ? towupper((wint_t)code) : towlower((wint_t)code));
}

int utf8_width(uint32_t code) { return code >= UTF8_STRAY ? -1 : wcwidth((wchar_t)code); }
