// The strings, numbers and words of JSON, for reader.c and records.c. The plain ones are inline.
#pragma once

#include "commands/jq/reader.h"
#include "lib/base/simd.h"
#include "lib/text/number.h"

enum { RECORD_SEPARATOR = 0x1E };

// One call's place in its bytes.
typedef struct {
  const char *at, *begin, *end;
  bool last;
  const char *problem; // why reading failed
  bool at_eof;         // whether it was the end of the input that showed the problem
} Cursor;

typedef enum { TOKEN_READ, TOKEN_UNFINISHED, TOKEN_BAD } TokenResult;

// Any string, or any number or word, including one that has not all arrived.
TokenResult jq_read_string(Reader *reader, Cursor *cursor, Value *value);
TokenResult jq_read_word(Reader *reader, Cursor *cursor, Value *value);
// Takes the keys and values, which alternate.
Value jq_read_object(Reader *reader, const Value *pairs, size_t count);
// A whole array or object in one go. Gives JQ_NONE, and reads nothing, if it is large, deep,
// unfinished or wrong.
Value jq_read_record(Reader *reader, Cursor *cursor);

INLINE TokenResult reject(Cursor *cursor, const char *problem) {
  cursor->problem = problem;
  return TOKEN_BAD;
}

INLINE uint64_t offset_of(const Reader *reader, const Cursor *cursor) {
  return reader->offset + (uint64_t)(cursor->at - cursor->begin);
}

// Moves over one byte, which may be a newline.
INLINE void step_over(Reader *reader, Cursor *cursor) {
  if (*cursor->at++ != '\n') return;
  reader->line++;
  reader->line_start = offset_of(reader, cursor);
}

// Strings

// The first quote, backslash, control character or byte outside ASCII; or `end`.
INLINE const char *skip_plain(const char *at, const char *end) {
  for (; end - at >= 16; at += 16) {
    Test16 bytes = (Test16)simd_load(at);
    uint32_t special = simd_mask((Test16)((bytes < 0x20) | (bytes == '"') | (bytes == '\\')));
    if (special) return at + __builtin_ctz(special);
  }
  while (at < end && (signed char)*at >= 0x20 && *at != '"' && *at != '\\') at++;
  return at;
}

INLINE uint64_t load_word(const char *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

// The word at `i`, with zeros for what lies past `len`.
INLINE uint64_t padded_word(const char *text, size_t i, size_t len) {
  uint64_t word = load_word(text + i);
  return len - i >= 8 ? word : word & ((UINT64_C(1) << (len - i) * 8) - 1);
}

// A shared string is padded with zeros to whole words. Eight bytes past `text` can be read.
INLINE Value share_string(Reader *reader, const char *text, size_t len) {
  const uint64_t mixer = UINT64_C(0x9E3779B97F4A7C15);
  uint64_t first = padded_word(text, 0, len);
  uint64_t hash = (len > 8 ? first * mixer + load_word(text + len - 8) : first) * mixer;
  String **place = &reader->shared->strings[(hash >> 48) % SHARED_STRINGS];
  String *known = *place;
  if (known && known->len == len && load_word(known->data) == first) {
    size_t i = 8;
    while (i < len && load_word(known->data + i) == padded_word(text, i, len)) i += 8;
    if (i >= len) return jq_retain(jq_box(TAG_STRING, known));
  }
  if (known && --known->refs == 0) heap_free(reader->heap, known);
  String *string = heap_alloc(reader->heap, jq_string_size(len));
  *string =
      (String){.refs = 2, .len = (uint32_t)len, .cap = (uint32_t)len, .characters = (uint32_t)len};
  for (size_t i = 0; i <= len; i += 8) {
    uint64_t word = padded_word(text, i, len);
    memcpy(string->data + i, &word, sizeof word);
  }
  *place = string;
  return jq_box(TAG_STRING, string);
}

// JQ_NONE, unless the string is whole and holds only plain ASCII.
INLINE Value read_plain_string(Reader *reader, Cursor *cursor) {
  const char *start = cursor->at + 1;
  const char *quote = skip_plain(start, cursor->end);
  if (UNLIKELY(quote == cursor->end || *quote != '"')) return JQ_NONE;
  cursor->at = quote + 1;
  size_t len = (size_t)(quote - start);
  if (reader->shared && len <= SHARED_STRING_MAX && cursor->end - quote >= 8)
    return share_string(reader, start, len);
  return jq_string(reader->heap, (Str){start, len});
}

// Numbers and words

INLINE bool ends_word(const Reader *reader, char c) {
  switch (c) {
  case ',':
  case '}':
  case ']':
  case ' ':
  case '\n':
  case '\t':
  case '\r':
  case ':':
  case '"':
  case '[':
  case '{': return true;
  default: return c == RECORD_SEPARATOR && reader->sequence;
  }
}

// JQ_NONE, unless the number is whole and prints just as its double does.
INLINE Value read_plain_number(const Reader *reader, Cursor *cursor) {
  enum { DIGITS_MAX = 15 };
  const char *at = cursor->at, *end = cursor->end;
  bool negative = *at == '-';
  at += negative;
  const char *start = at, *point = NULL;
  uint64_t digits = 0;
  for (; at < end && at - start <= DIGITS_MAX; at++) {
    if (ascii_is_digit(*at))
      digits = digits * 10 + (uint64_t)(*at - '0');
    else if (*at == '.' && !point)
      point = at;
    else
      break;
  }
  if (at == start || at == end || at - start > DIGITS_MAX) return JQ_NONE;
  if (!ends_word(reader, *at) || *at == RECORD_SEPARATOR) return JQ_NONE;
  double number = (double)(int64_t)digits;
  if (point) {
    number /= number_powers_of_ten[at - point - 1];
    if (at[-1] == '0' || number < 1e-4) return JQ_NONE;
  }
  cursor->at = at;
  return jq_number(negative ? -number : number);
}

INLINE Value read_plain_word(const Reader *reader, Cursor *cursor) {
  const char *at = cursor->at;
  if (*at <= '9') return read_plain_number(reader, cursor);
  if (cursor->end - at < 6) return JQ_NONE;
  Value value = JQ_NONE;
  if (memcmp(at, "null", 4) == 0) value = JQ_NULL;
  if (memcmp(at, "true", 4) == 0) value = JQ_TRUE;
  if (memcmp(at, "fals", 4) == 0 && at[4] == 'e') value = JQ_FALSE;
  at += value == JQ_FALSE ? 5 : 4;
  if (value == JQ_NONE || !ends_word(reader, *at) || *at == RECORD_SEPARATOR) return JQ_NONE;
  cursor->at = at;
  return value;
}

INLINE void skip_indentation(Cursor *cursor) {
  if (cursor->end - cursor->at >= 16) cursor->at += __builtin_ctz(~simd_match(cursor->at, ' '));
}
