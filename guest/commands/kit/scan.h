// Searching and copying 16 bytes at a time. These read up to 15 bytes past the end of their input,
// so it must be a view of a file or have come from scan_view.
#pragma once

#include "lib/base/blob.h"
#include "lib/base/buf.h"
#include "lib/base/simd.h"

enum { SCAN_STEP = 16 };

// What separates fields by default. A newline is within a line only under -z.
static inline bool is_field_blank(char byte) { return ascii_is_blank(byte) || byte == '\n'; }

static inline Str scan_view(Buf *buf) {
  buf_reserve(buf, BLOB_SLACK);
  return buf_view(buf);
}

// The first `byte`, or `end`.
static inline const char *scan_for(const char *at, const char *end, char byte) {
  for (; at < end; at += SCAN_STEP) {
    uint32_t mask = simd_match(at, (uint8_t)byte);
    if (mask) return MIN(at + __builtin_ctz(mask), end);
  }
  return end;
}

// The first byte that is not from `first` to `last`, or `end`. The range may wrap round.
static inline const char *scan_past(const char *at, const char *end, uint8_t first, uint8_t last) {
  for (; at < end; at += SCAN_STEP) {
    uint32_t mask = simd_mask(simd_load(at) - first > (uint8_t)(last - first));
    if (mask) return MIN(at + __builtin_ctz(mask), end);
  }
  return end;
}

// The `count`th `byte`, counting from 1, or `end`.
static inline const char *scan_nth(const char *at, const char *end, char byte, uint64_t count) {
  for (; at < end; at += SCAN_STEP) {
    for (uint32_t mask = simd_match(at, (uint8_t)byte); mask; mask &= mask - 1) {
      if (--count == 0) return MIN(at + __builtin_ctz(mask), end);
    }
  }
  return end;
}

// As str_split.
static inline bool scan_line(Str *rest, char delimiter, Str *line) {
  if (rest->len == 0) return false;
  *line = str_span(rest->data, scan_for(rest->data, rest->data + rest->len, delimiter));
  *rest = str_drop(*rest, MIN(line->len + 1, rest->len));
  return true;
}

static inline bool scan_equal(Str a, Str b) {
  if (a.len != b.len) return false;
  for (size_t at = 0; at < a.len; at += SCAN_STEP) {
    uint32_t mask = simd_mask((Test16)(simd_load(a.data + at) != simd_load(b.data + at)));
    if (mask) return at + (size_t)__builtin_ctz(mask) >= a.len;
  }
  return true;
}

// As str_compare.
static inline __attribute__((always_inline)) int scan_compare(Str a, Str b) {
  size_t shared = MIN(a.len, b.len);
  for (size_t at = 0; at < shared; at += SCAN_STEP) {
    uint32_t mask = simd_mask((Test16)(simd_load(a.data + at) != simd_load(b.data + at)));
    if (!mask) continue;
    at += (size_t)__builtin_ctz(mask);
    if (at < shared) return (uint8_t)a.data[at] - (uint8_t)b.data[at];
    break;
  }
  return (a.len > b.len) - (a.len < b.len);
}

// These two return the end of what they put at `to`, and may write SCAN_STEP bytes past it.
static inline char *scan_put(char *to, Str text) {
  for (size_t at = 0; at < text.len; at += SCAN_STEP)
    simd_store(to + at, simd_load(text.data + at));
  return to + text.len;
}

static inline char *scan_put_spaces(char *to, size_t count) {
  size_t at = 0;
  do simd_store(to + at, simd_splat(' '));
  while ((at += SCAN_STEP) < count);
  return to + count;
}

// As buf_str.
static inline void scan_append(Buf *out, Str text) {
  scan_put(buf_reserve(out, text.len + SCAN_STEP), text);
  out->len += text.len;
}

static inline void scan_append_line(Buf *out, Str line, char delimiter) {
  scan_append(out, line);
  out->data[out->len++] = delimiter;
}
