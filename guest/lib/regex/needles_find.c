#include "lib/base/simd.h"
#include "lib/base/work.h"
#include "lib/regex/needles.h"

static inline uint64_t load_word(const void *data) {
  uint64_t word;
  memcpy(&word, data, sizeof word);
  return word;
}

static inline bool word_goes_on(Str text, size_t at) {
  return at > 0 && at < text.len && ascii_is_word(text.data[at - 1]) &&
         ascii_is_word(text.data[at]);
}

static inline bool starts_at(const Needles *needles, Str text, size_t at) {
  const uint8_t *data = (const uint8_t *)text.data + at;
  size_t room = text.len - at;
  for (size_t n = 0; n < needles->count; n++) {
    const Needle *needle = &needles->items[n];
    if (needle->size > room) continue;
    size_t i = 0;
    while (i < needle->size && i + 8 <= room &&
           (load_word(data + i) | load_word(needle->loose + i)) == load_word(needle->bytes + i)) {
      i += 8;
    }
    if (i < needle->size && i + 8 <= room) continue;
    while (i < needle->size && (data[i] | needle->loose[i]) == needle->bytes[i]) i++;
    if (i < needle->size || (needles->gaps[0] && word_goes_on(text, at))) continue;
    if (!needles->gaps[1] || !word_goes_on(text, at + needle->size)) return true;
  }
  return false;
}

static inline Test16 agrees(const Needle *needle, size_t at, const char *data) {
  return (simd_load(data + at) | simd_splat(needle->loose[at])) == simd_splat(needle->bytes[at]);
}

// Which of the 16 places from `data` on agree with the needle in its probes.
static inline Test16 probe(const Needle *needle, const char *data) {
  return agrees(needle, needle->probes[0], data) & agrees(needle, needle->probes[1], data);
}

static inline size_t scan(const Needles *needles, Str text, size_t at) {
  const Needle *first = needles->items, *end = first + needles->count;
  size_t reach = needles->reach;
  // The last blocks overlap those before, so as not to read past the text.
  while (text.len >= 16 + reach && at + reach < text.len) {
    size_t block = MIN(at, text.len - 16 - reach), next = block + 16;
    const char *data = text.data + block;
    const Needle *needle = first;
    Test16 a = {0}, b = {0}, c = {0}, d = {0};
    if (block + 64 + reach <= text.len) {
      do {
        a |= probe(needle, data);
        b |= probe(needle, data + 16);
        c |= probe(needle, data + 32);
        d |= probe(needle, data + 48);
      } while (++needle < end);
      next = block + 64;
    } else {
      do a |= probe(needle, data);
      while (++needle < end);
    }
    for (uint64_t hits = simd_mask64(a, b, c, d); UNLIKELY(hits); hits &= hits - 1) {
      size_t hit = block + (size_t)__builtin_ctzll(hits);
      if (hit >= at && starts_at(needles, text, hit)) return hit;
    }
    at = next;
  }
  for (; at + needles->shortest <= text.len; at++) {
    if (starts_at(needles, text, at)) return at;
  }
  return REGEX_UNSET;
}

size_t needles_find(const Needles *needles, Str text, size_t from) {
  if (from + needles->shortest > text.len) return REGEX_UNSET;
  size_t found = scan(needles, text, from);
  work_spend((uint32_t)((MIN(found, text.len) - from) / 64));
  return found;
}
