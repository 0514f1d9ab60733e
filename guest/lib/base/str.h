// A view of bytes that something else owns. It may hold NULs and need not end in one.
#pragma once

#include "lib/base/heap.h"

#include <string.h>

typedef struct {
  const char *data;
  size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
// For "%.*s".
#define STR_ARG(s) (int)(s).len, (s).data

static inline Str str_from(const char *text) { return (Str){text, strlen(text)}; }
static inline Str str_span(const char *start, const char *end) {
  return (Str){start, (size_t)(end - start)};
}
static inline Str str_drop(Str s, size_t n) { return (Str){s.data + n, s.len - n}; }
static inline Str str_take(Str s, size_t n) { return (Str){s.data, MIN(n, s.len)}; }

static inline bool str_equal(Str a, Str b) {
  return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}
static inline bool str_is(Str s, const char *text) { return str_equal(s, str_from(text)); }
static inline bool str_starts(Str s, Str prefix) {
  return str_equal(str_take(s, prefix.len), prefix);
}
static inline bool str_ends(Str s, Str suffix) {
  return s.len >= suffix.len && str_equal(str_drop(s, s.len - suffix.len), suffix);
}

// Byte order, which in UTF-8 is code point order.
int str_compare(Str a, Str b);
uint32_t str_hash(Str s);
// These return NULL where there is no match.
const char *str_find(Str s, Str needle);
const char *str_find_last(Str s, char byte);
size_t str_count(Str s, char byte);
// Moves the text before the next separator from `rest` to `part`. False once `rest` is empty.
bool str_split(Str *rest, char separator, Str *part);
// Without ASCII white space at either end.
// Whether it is one of `words`, which have spaces between them.
bool str_is_among(Str word, const char *words);
Str str_trim(Str s);
// A copy that ends in a NUL.
char *str_copy(Heap *heap, Str s);
// An optional sign and decimal digits, and nothing else. False on overflow too.
bool str_to_int(Str s, int64_t *value);

static inline bool ascii_is_digit(int c) { return c >= '0' && c <= '9'; }
static inline bool ascii_is_alpha(int c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static inline bool ascii_is_word(int c) {
  return ascii_is_alpha(c) || ascii_is_digit(c) || c == '_';
}
static inline bool ascii_is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool ascii_is_blank(int c) { return c == ' ' || c == '\t'; }
// The value of a hexadecimal digit, or -1.
static inline int ascii_hex_value(int c) {
  if (ascii_is_digit(c)) return c - '0';
  return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}
