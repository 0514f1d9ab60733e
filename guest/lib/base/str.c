#include "lib/base/str.h"

#include "lib/base/simd.h"

int str_compare(Str a, Str b) {
  size_t shared = MIN(a.len, b.len);
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.len > b.len) - (a.len < b.len);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ (hash >> 32);
}

uint32_t str_hash(Str s) {
  uint64_t hash = s.len, word = 0;
  if (s.len >= 8) {
    for (size_t at = 0; at + 8 < s.len; at += 8) {
      memcpy(&word, s.data + at, 8);
      hash = mix(hash, word);
    }
    memcpy(&word, s.data + s.len - 8, 8);
  } else {
    for (size_t at = 0; at < s.len; at++) word = word << 8 | (unsigned char)s.data[at];
  }
  return (uint32_t)mix(mix(hash, word), 0);
}

const char *str_find(Str s, Str needle) {
  if (needle.len == 0) return s.data;
  if (needle.len > s.len) return NULL;
  if (needle.len == 1) return memchr(s.data, needle.data[0], s.len);
  // Candidates agree in their first and last bytes. Too many false ones, and memmem's linear
  // search takes over.
  size_t last = needle.len - 1, at = 0;
  uint64_t compared = 0;
  for (; at + last + 16 <= s.len && compared < 8 * (uint64_t)at + 1024; at += 16) {
    uint32_t hits = simd_match(s.data + at, (uint8_t)needle.data[0]) &
                    simd_match(s.data + at + last, (uint8_t)needle.data[last]);
    for (; hits; hits &= hits - 1, compared += last) {
      const char *candidate = s.data + at + __builtin_ctz(hits);
      if (memcmp(candidate, needle.data, last) == 0) return candidate;
    }
  }
  if (at + last + 16 <= s.len) return memmem(s.data + at, s.len - at, needle.data, needle.len);
  for (; at + last < s.len; at++)
    if (s.data[at] == needle.data[0] && memcmp(s.data + at, needle.data, needle.len) == 0)
      return s.data + at;
  return NULL;
}

const char *str_find_last(Str s, char byte) {
  size_t end = s.len;
  for (; end >= 16; end -= 16) {
    uint32_t hits = simd_match(s.data + end - 16, (uint8_t)byte);
    if (hits) return s.data + end - 16 + (31 - __builtin_clz(hits));
  }
  while (end > 0)
    if (s.data[--end] == byte) return s.data + end;
  return NULL;
}

size_t str_count(Str s, char byte) {
  size_t count = 0, at = 0;
  Bytes16 wanted = simd_splat((uint8_t)byte);
  while (at + 16 <= s.len) {
    Bytes16 lanes = {0};
    size_t end = at + MIN(s.len - at, 255 * 16);
    for (; at + 64 <= end; at += 64) {
      const char *data = s.data + at;
      lanes -= (Bytes16)((simd_load(data) == wanted) + (simd_load(data + 16) == wanted) +
                         (simd_load(data + 32) == wanted) + (simd_load(data + 48) == wanted));
    }
    for (; at + 16 <= end; at += 16) lanes -= (Bytes16)(simd_load(s.data + at) == wanted);
    for (int lane = 0; lane < 16; lane++) count += lanes[lane];
  }
  for (; at < s.len; at++) count += s.data[at] == byte;
  return count;
}

bool str_split(Str *rest, char separator, Str *part) {
  if (rest->len == 0) return false;
  const char *found = memchr(rest->data, separator, rest->len);
  *part = found ? str_span(rest->data, found) : *rest;
  *rest = str_drop(*rest, part->len + (found != NULL));
  return true;
}

Str str_trim(Str s) {
  while (s.len && ascii_is_space(s.data[0])) s = str_drop(s, 1);
  while (s.len && ascii_is_space(s.data[s.len - 1])) s.len--;
  return s;
}

char *str_copy(Heap *heap, Str s) {
  char *copy = heap_alloc(heap, size_add(s.len, 1));
  if (s.len) memcpy(copy, s.data, s.len);
  copy[s.len] = '\0';
  return copy;
}

bool str_to_int(Str s, int64_t *value) {
  bool negative = s.len && s.data[0] == '-';
  if (negative || (s.len && s.data[0] == '+')) s = str_drop(s, 1);
  uint64_t magnitude = 0;
  for (size_t at = 0; at < s.len; at++) {
    if (!ascii_is_digit(s.data[at]) || magnitude > INT64_MAX / 10) return false;
    magnitude = magnitude * 10 + (uint64_t)(s.data[at] - '0');
  }
  if (s.len == 0 || magnitude > (uint64_t)INT64_MAX + negative) return false;
  *value = (int64_t)(negative ? -magnitude : magnitude);
  return true;
}

bool str_is_among(Str word, const char *words) {
  Str rest = str_from(words);
  for (Str candidate; str_split(&rest, ' ', &candidate);)
    if (str_equal(word, candidate)) return true;
  return false;
}
