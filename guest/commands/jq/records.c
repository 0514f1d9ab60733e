// The reader's quick way. Large inputs are mostly small records that are at hand and well formed,
// and whose keys are those of the record before. This reads one by plain recursion, and leaves
// anything else, and every message, to reader.c.
#include "commands/jq/tokens.h"

enum { RECORD_SIZE_MAX = 32 << 10, RECORD_DEPTH_MAX = 32 };

typedef struct {
  Reader *reader;
  const char *end;
  const char *latest_newline;
  uint32_t newlines;
  int depth;
  const char *failed_at;
} RecordParser;

// The functions that take `at` return where they stopped, or NULL. They push what they read.
static const char *read_array(RecordParser *parser, const char *at, uint32_t site);
static const char *read_object(RecordParser *parser, const char *at, uint32_t site);

static const char *give_up(RecordParser *parser, const char *at) {
  parser->failed_at = at;
  return NULL;
}

static const char *skip_blanks(RecordParser *parser, const char *at) {
  Cursor cursor = {.at = at, .end = parser->end};
  while (cursor.at < cursor.end) {
    char c = *cursor.at;
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') return cursor.at;
    cursor.at++;
    if (c != '\n') continue;
    parser->newlines++;
    parser->latest_newline = cursor.at - 1;
    skip_indentation(&cursor);
  }
  return give_up(parser, cursor.at);
}

// Stops at a byte that can be read.
INLINE const char *skip_space(RecordParser *parser, const char *at) {
  if (LIKELY(parser->end - at >= 2)) {
    if (LIKELY(at[0] > ' ')) return at;
    if (at[0] == ' ' && at[1] > ' ') return at + 1;
  }
  return skip_blanks(parser, at);
}

INLINE void push(Reader *reader, Value value) { vec_push(reader->heap, &reader->items, value); }

static const char *read_hard_scalar(RecordParser *parser, const char *at) {
  Reader *reader = parser->reader;
  if (*at != '"' && ends_word(reader, *at)) return give_up(parser, at);
  uint64_t line = reader->line, line_start = reader->line_start;
  Cursor cursor = {.at = at, .begin = at, .end = parser->end};
  Value value = JQ_NONE;
  if ((*at == '"' ? jq_read_string : jq_read_word)(reader, &cursor, &value) == TOKEN_READ) {
    push(reader, value);
    return cursor.at;
  }
  reader->scanned = 0;
  reader->line = line;
  reader->line_start = line_start;
  return give_up(parser, at);
}

// `site` stands for the keys that lead here.
INLINE const char *read_member(RecordParser *parser, const char *at, uint32_t site) {
  if (*at == '{') return read_object(parser, at + 1, site);
  if (*at == '[') return read_array(parser, at + 1, site);
  Reader *reader = parser->reader;
  Cursor cursor = {.at = at, .end = parser->end};
  Value value = *at == '"' ? read_plain_string(reader, &cursor) : read_plain_word(reader, &cursor);
  if (UNLIKELY(value == JQ_NONE)) return read_hard_scalar(parser, at);
  push(reader, value);
  return cursor.at;
}

// After a member: stops at the next member, or at the closing bracket.
INLINE const char *read_separator(RecordParser *parser, const char *at, char closing) {
  if (!at || !(at = skip_space(parser, at))) return NULL;
  if (*at == closing) return at;
  if (*at != ',') return give_up(parser, at);
  at = skip_space(parser, at + 1);
  return at && *at == closing ? give_up(parser, at) : at;
}

static const char *read_array(RecordParser *parser, const char *at, uint32_t site) {
  Reader *reader = parser->reader;
  if (++parser->depth > RECORD_DEPTH_MAX) return give_up(parser, at);
  size_t start = reader->items.count;
  at = skip_space(parser, at);
  while (at && *at != ']') at = read_separator(parser, read_member(parser, at, site + 1), ']');
  if (!at) return NULL;
  Value array = jq_array_of(reader->heap, reader->items.items + start, reader->items.count - start);
  reader->items.count = start;
  push(reader, array);
  parser->depth--;
  return at + 1;
}

// Whether the quoted name is next. It holds nothing that needs an escape.
INLINE bool is_next(const RecordParser *parser, const char *at, const String *name) {
  size_t len = name->len, i = 0;
  if ((size_t)(parser->end - at) < len + 10 || at[0] != '"' || at[len + 1] != '"') return false;
  for (; i + 8 < len; i += 8)
    if (load_word(at + 1 + i) != load_word(name->data + i)) return false;
  return padded_word(at + 1, i, len) == padded_word(name->data, i, len);
}

static bool has_plain_names(const Keys *keys) {
  for (uint32_t i = 0; i < keys->count; i++) {
    const char *name = keys->names[i]->data, *end = name + keys->names[i]->len;
    for (; (name = skip_plain(name, end)) < end; name++)
      if ((signed char)*name >= 0) return false;
  }
  return true;
}

// From after a key to the next key, or to the closing brace.
INLINE const char *read_field(RecordParser *parser, const char *at, uint32_t site) {
  if (!at || !(at = skip_space(parser, at))) return NULL;
  if (*at != ':') return give_up(parser, at);
  if (!(at = skip_space(parser, at + 1))) return NULL;
  return read_separator(parser, read_member(parser, at, site), '}');
}

INLINE uint32_t site_of_field(uint32_t site, const String *name) {
  return site * 31 + name->len * 7 + (unsigned char)name->data[0];
}

// The values that were read for `expected` get their keys, and the rest is read without help.
static const char *read_unexpected(RecordParser *parser, const char *at, uint32_t site,
                                   const Keys *expected, size_t start) {
  Reader *reader = parser->reader;
  size_t known = expected ? reader->items.count - start : 0;
  vec_reserve(reader->heap, &reader->items, start + 2 * known);
  Value *pairs = reader->items.items + start;
  for (size_t i = known; i-- > 0;) {
    pairs[2 * i + 1] = pairs[i];
    pairs[2 * i] = jq_retain(jq_box(TAG_STRING, expected->names[i]));
  }
  reader->items.count += known;
  while (*at != '}') {
    at = *at == '"' ? read_member(parser, at, site) : give_up(parser, at);
    if (at) at = read_field(parser, at, site_of_field(site, as_string(vec_last(&reader->items))));
    if (!at) return NULL;
  }
  Value object =
      jq_read_object(reader, reader->items.items + start, (reader->items.count - start) / 2);
  reader->items.count = start;
  push(reader, object);
  Keys *keys = as_object(object)->keys, **place = &reader->shared->expected[site % SHARED_SHAPES];
  if (keys && has_plain_names(keys)) {
    keys->refs++;
    jq_keys_release(reader->heap, *place);
    *place = keys;
  }
  return at;
}

static const char *read_object(RecordParser *parser, const char *at, uint32_t site) {
  Reader *reader = parser->reader;
  if (++parser->depth > RECORD_DEPTH_MAX) return give_up(parser, at);
  size_t start = reader->items.count;
  Keys *expected = reader->shared->expected[site % SHARED_SHAPES];
  uint32_t count = expected ? expected->count : 0, found = 0;
  if (expected) expected->refs++; // a member could take its place
  at = skip_space(parser, at);
  for (; at && found < count && is_next(parser, at, expected->names[found]); found++) {
    const String *name = expected->names[found];
    at = read_field(parser, at + name->len + 2, site_of_field(site, name));
  }
  if (LIKELY(at && expected && found == count && *at == '}')) {
    Value *values = reader->items.items + start;
    values[0] = jq_object_shaped(reader->heap, expected, values, 1);
    reader->items.count = start + 1;
    expected->refs--;
  } else {
    if (at) at = read_unexpected(parser, at, site, expected, start);
    jq_keys_release(reader->heap, expected);
  }
  parser->depth--;
  return at ? at + 1 : NULL;
}

Value jq_read_record(Reader *reader, Cursor *cursor) {
  if (reader->levels.count > JQ_DEPTH_MAX - RECORD_DEPTH_MAX) return JQ_NONE;
  const char *from = cursor->at;
  RecordParser parser = {.reader = reader, .end = from + MIN(cursor->end - from, RECORD_SIZE_MAX)};
  size_t start = reader->items.count;
  vec_reserve(reader->heap, &reader->items, start + 1);
  const char *at =
      (*from == '{' ? read_object : read_array)(&parser, from + 1, (uint32_t)reader->levels.count);
  uint64_t offset = offset_of(reader, cursor);
  if (!at) {
    while (reader->items.count > start) jq_release(reader->heap, vec_pop(&reader->items));
    reader->records_from = offset + (uint64_t)(parser.failed_at - from);
    return JQ_NONE;
  }
  reader->line += parser.newlines;
  if (parser.newlines > 0)
    reader->line_start = offset + (uint64_t)(parser.latest_newline + 1 - from);
  cursor->at = at;
  return vec_pop(&reader->items);
}
