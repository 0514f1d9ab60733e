#include "base/text.h"

#include "base/os.h"

#include <stdarg.h>
#include <stdio.h>

void *must(void *allocated) {
  if (!allocated) abort();
  return allocated;
}

bool can_allocate(size_t size) {
  void *volatile trial = malloc(size);
  bool is_given = trial != NULL;
  free(trial);
  return is_given;
}

void amla_free(AmlaBytes bytes) { free((void *)bytes.data); }

bool bytes_split(AmlaBytes *rest, char separator, AmlaBytes *part) {
  if (rest->size == 0) return false;
  const char *found = memchr(rest->data, separator, rest->size);
  *part = (AmlaBytes){rest->data, found ? (size_t)(found - rest->data) : rest->size};
  *rest = bytes_drop(*rest, part->size + (found != NULL));
  return true;
}

static bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

AmlaBytes bytes_clip(AmlaBytes bytes, size_t size) {
  if (bytes.size <= size) return bytes;
  while (size && is_continuation(bytes.data[size])) size--;
  return (AmlaBytes){bytes.data, size};
}

size_t bytes_span(AmlaBytes bytes, const char *stops) {
  size_t at = 0;
  while (at < bytes.size && !(bytes.data[at] && strchr(stops, bytes.data[at]))) at++;
  return at;
}

size_t bytes_decode(AmlaBytes bytes, uint32_t *code) {
  uint8_t first = (uint8_t)bytes.data[0];
  size_t size = first < 0xC0 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  *code = size == 1 ? first : first & (0x7Fu >> size);
  for (size_t at = 1; at < MIN(size, bytes.size); at++)
    *code = *code << 6 | (bytes.data[at] & 0x3F);
  return MIN(size, bytes.size);
}

static int hex_value(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  return (digit | 32) >= 'a' && (digit | 32) <= 'f' ? (digit | 32) - 'a' + 10 : -1;
}

char bytes_take_unescaped(AmlaBytes *bytes) {
  const char *at = bytes->data;
  bool is_escape = bytes->size >= 3 && *at == '%' && hex_value(at[1]) >= 0 && hex_value(at[2]) >= 0;
  *bytes = bytes_drop(*bytes, is_escape ? 3 : 1);
  return is_escape ? (char)(16 * hex_value(at[1]) + hex_value(at[2])) : *at;
}

uint64_t bytes_hash(AmlaBytes bytes, uint64_t seed) {
  uint64_t hash = seed ^ bytes.size;
  for (size_t at = 0; at <= bytes.size; at += 8) {
    uint64_t word = 0;
    if (bytes.size - at >= 8)
      memcpy(&word, bytes.data + at, 8);
    else if (bytes.size > at)
      memcpy(&word, bytes.data + at, bytes.size - at);
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    hash ^= hash >> 29;
  }
  return hash;
}

bool text_try_grow(Text *text, size_t extra) {
  enum { LARGE = 4 << 20 };
  if (extra > SIZE_MAX / 2 - text->size) return false;
  size_t cap = MAX(MAX(text->size + extra + 1, text->cap + text->cap / 2), 240);
  bool is_large = cap >= LARGE;
#ifdef __GLIBC__
  // From this size malloc always maps a block apart, so the advice stays off the program's heap.
  if (is_large) cap = MAX(cap, 32 << 20);
#endif
  char *data = realloc(text->data, cap);
  if (!data) return false;
  *text = (Text){data, text->size, cap};
  if (is_large) os_prefer_huge_pages(data, cap);
  return true;
}

void text_grow(Text *text, size_t extra) {
  if (!text_try_grow(text, extra)) abort();
}

void text_printf(Text *text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, args);
  va_end(args);
  va_start(args, format);
  (void)vsnprintf(text_reserve(text, size), size + 1, format, args);
  va_end(args);
  text->size += size;
}

void text_lower(Text *text, AmlaBytes bytes) {
  char *room = text_reserve(text, bytes.size);
  for (size_t at = 0; at < bytes.size; at++) room[at] = byte_lower(bytes.data[at]);
  text->size += bytes.size;
}

void text_decimal(Text *text, uint64_t value) {
  enum { DIGITS_MOST = 20 };
  size_t count = 1;
  for (uint64_t power = 10; count < DIGITS_MOST && power <= value; power *= 10) count++;
  char *digits = text_reserve(text, count);
  text->size += count;
  for (; count > 1; value /= 100) {
    unsigned pair = (unsigned)(value % 100);
    digits[--count] = (char)('0' + pair % 10);
    digits[--count] = (char)('0' + pair / 10);
  }
  if (count) digits[0] = (char)('0' + value);
}

void text_hex(Text *text, const uint8_t *data, size_t size) {
  char *out = text_reserve(text, 2 * size);
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = data[i];
    out[2 * i] = "0123456789abcdef"[byte >> 4];
    out[2 * i + 1] = "0123456789abcdef"[byte & 15];
  }
  text->size += 2 * size;
}

// The size of the character that `bytes` starts with, or 0 if it is not valid.
static size_t character_size(AmlaBytes bytes) {
  unsigned char first = (unsigned char)bytes.data[0];
  size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC2 || first > 0xF4 || size > bytes.size) return 0;
  for (size_t at = 1; at < size; at++)
    if (!is_continuation(bytes.data[at])) return 0;
  unsigned char second = (unsigned char)bytes.data[1];
  bool too_low = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
  bool too_high = (first == 0xED && second > 0x9F) || (first == 0xF4 && second > 0x8F);
  return too_low || too_high ? 0 : size;
}

size_t bytes_count_characters(AmlaBytes bytes) {
  size_t count = 0;
  for (size_t i = 0; i < bytes.size; i++) count += byte_starts_character(bytes.data[i]);
  return count;
}

bool bytes_are_utf8(AmlaBytes bytes) {
  for (size_t size; bytes.size; bytes = bytes_drop(bytes, size))
    if (!(size = bytes.data[0] & 0x80 ? character_size(bytes) : 1)) return false;
  return true;
}

static bool is_plain(char byte) { return byte >= ' ' && byte < 127 && byte != '"' && byte != '\\'; }

static size_t plain_prefix(AmlaBytes bytes) {
  typedef signed char Chunk __attribute__((vector_size(16)));
  size_t size = 0;
  for (Chunk chunk; size + sizeof chunk <= bytes.size; size += sizeof chunk) {
    memcpy(&chunk, bytes.data + size, sizeof chunk);
    Chunk special = (chunk < ' ') | (chunk == 127) | (chunk == '"') | (chunk == '\\');
    uint64_t halves[2];
    memcpy(halves, &special, sizeof halves);
    if (halves[0] | halves[1]) break;
  }
  while (size < bytes.size && is_plain(bytes.data[size])) size++;
  return size;
}

void text_quoted(Text *text, AmlaBytes bytes) {
  text_reserve(text, bytes.size + bytes.size / 16 + 2);
  text_char(text, '"');
  while (bytes.size) {
    char byte = bytes.data[0];
    size_t size = plain_prefix(bytes);
    if (size == 0 && (byte & 0x80)) size = character_size(bytes);
    if (size)
      text_add(text, bytes.data, size);
    else if (byte == '"' || byte == '\\' || byte == '\n')
      text_add(text, (char[]){'\\', byte == '\n' ? 'n' : byte}, 2);
    else
      text_printf(text, "\\u%04x", byte & 0x80 ? 0xFFFD : byte);
    bytes = bytes_drop(bytes, MAX(size, 1));
  }
  text_char(text, '"');
}

void text_free(Text *text) {
  free(text->data);
  *text = (Text){0};
}

void text_clear(Text *text) {
  if (text->cap > 16 << 10) text_free(text);
  text->size = 0;
}

bool fail(AmlaError *error, AmlaErrorKind kind, const char *format, ...) {
  error->kind = kind;
  error->number = 0;
  va_list args;
  va_start(args, format);
  (void)vsnprintf(error->message, sizeof error->message, format, args);
  va_end(args);
  return false;
}
