// Growable bytes, allocation and errors. A failed allocation aborts: the limits bound them all.
#pragma once

#include "amla.h"

#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define BYTES(literal) ((AmlaBytes){"" literal, sizeof(literal) - 1})
#define BYTES_ARG(bytes) (int)(bytes).size, (bytes).data

void *must(void *allocated);
// Whether the system would give that much now.
bool can_allocate(size_t size);
#define NEW(Type) ((Type *)must(calloc(1, sizeof(Type))))
#define NEW_ARRAY(Type, count) ((Type *)must(calloc(MAX(count, 1), sizeof(Type))))

static inline AmlaBytes bytes_from(const char *text) { return (AmlaBytes){text, strlen(text)}; }
static inline bool bytes_equal(AmlaBytes a, AmlaBytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, b.size) == 0);
}
static inline bool bytes_are(AmlaBytes a, const char *b) { return bytes_equal(a, bytes_from(b)); }
static inline AmlaBytes bytes_drop(AmlaBytes bytes, size_t count) {
  return (AmlaBytes){bytes.data + count, bytes.size - count};
}
static inline bool bytes_start(AmlaBytes bytes, AmlaBytes prefix) {
  return bytes_equal((AmlaBytes){bytes.data, MIN(bytes.size, prefix.size)}, prefix);
}
static inline bool bytes_end(AmlaBytes bytes, AmlaBytes suffix) {
  return suffix.size <= bytes.size &&
         bytes_equal(bytes_drop(bytes, bytes.size - suffix.size), suffix);
}
static inline int bytes_compare(AmlaBytes a, AmlaBytes b) {
  int order = memcmp(a.data, b.data, MIN(a.size, b.size));
  return order ? order : (a.size > b.size) - (a.size < b.size);
}
static inline bool bytes_contain(AmlaBytes bytes, AmlaBytes part) {
  return memmem(bytes.data, bytes.size, part.data, part.size) != NULL;
}
// Moves what comes before the next separator from `rest` to `part`. False once `rest` is empty.
bool bytes_split(AmlaBytes *rest, char separator, AmlaBytes *part);
// How many bytes come before the first that is one of `stops`.
size_t bytes_span(AmlaBytes bytes, const char *stops);
// At most `size` bytes, not cut inside a character.
AmlaBytes bytes_clip(AmlaBytes bytes, size_t size);
bool bytes_are_utf8(AmlaBytes bytes);
static inline char byte_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? (char)(byte | 32) : byte;
}
static inline bool byte_starts_character(char byte) { return (byte & 0xC0) != 0x80; }
size_t bytes_count_characters(AmlaBytes bytes);
// Gives the first character of valid UTF-8, and returns its size.
size_t bytes_decode(AmlaBytes bytes, uint32_t *code);
// Takes one byte off bytes that are not empty, or the three of its "%2e".
char bytes_take_unescaped(AmlaBytes *bytes);
uint64_t bytes_hash(AmlaBytes bytes, uint64_t seed);

// All zero is empty.
typedef struct {
  char *data;
  size_t size, cap;
} Text;

// False if the system refuses the memory.
bool text_try_grow(Text *text, size_t extra);
void text_grow(Text *text, size_t extra);
// For sizes that a script chooses: after true, adding that many bytes cannot fail.
static inline bool text_try_reserve(Text *text, size_t extra) {
  return extra < text->cap - text->size || text_try_grow(text, extra);
}

// Room for `extra` bytes and a NUL. The caller fills some and adds to `size`.
static inline char *text_reserve(Text *text, size_t extra) {
  if (extra >= text->cap - text->size) text_grow(text, extra);
  return text->data + text->size;
}
static inline void text_add(Text *text, const void *data, size_t size) {
  if (size) memcpy(text_reserve(text, size), data, size);
  text->size += size;
}
static inline void text_bytes(Text *text, AmlaBytes bytes) {
  text_add(text, bytes.data, bytes.size);
}
static inline void text_put(Text *text, const char *string) {
  text_bytes(text, bytes_from(string));
}
static inline void text_char(Text *text, char byte) { text_add(text, &byte, 1); }
static inline void text_u32(Text *text, uint32_t value) { text_add(text, &value, 4); }
static inline void text_u64(Text *text, uint64_t value) { text_add(text, &value, 8); }
// With its length before it, as a field of abi.h.
static inline void text_field(Text *text, AmlaBytes bytes) {
  text_u32(text, (uint32_t)bytes.size);
  text_bytes(text, bytes);
}
static inline AmlaBytes text_view(const Text *text) {
  return (AmlaBytes){text->data ? text->data : "", text->size};
}
static inline const char *text_string(Text *text) {
  *text_reserve(text, 0) = '\0';
  return text->data;
}
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
// With the letters of ASCII in lower case.
void text_lower(Text *text, AmlaBytes bytes);
void text_decimal(Text *text, uint64_t value);
void text_hex(Text *text, const uint8_t *data, size_t size);
// As a JSON string. Bytes that are not UTF-8 become U+FFFD.
void text_quoted(Text *text, AmlaBytes bytes);
void text_free(Text *text);
// Empties it, and keeps the memory only if that is little.
void text_clear(Text *text);

// Returns false.
bool fail(AmlaError *error, AmlaErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
