#include "commands/jq/reader.h"

#include "lib/number.h"
#include "lib/simd.h"
#include "lib/work.h"

#define INLINE static inline __attribute__((always_inline))

enum { RECORD_SEPARATOR = 0x1E };
// Sharing starts once this much has been seen, so that a small input touches little memory.
enum { SHARING_FROM = 4096 };
// Work is counted after each stretch of this many bytes.
enum { STRETCH = 32 << 10 };

// One call's place in its bytes.
typedef struct {
  const char *at, *begin, *end;
  bool last;
  const char *problem; // why reading failed
  bool at_eof;         // whether it was the end of the input that showed the problem
} Cursor;

typedef enum { TOKEN_READ, TOKEN_UNFINISHED, TOKEN_BAD } TokenResult;

void jq_reader_init(Reader *reader, Heap *heap) {
  *reader = (Reader){.heap = heap, .pending = JQ_NONE, .queued = JQ_NONE, .text = {.heap = heap}};
}

static void abandon_value(Reader *reader) {
  jq_store(reader->heap, &reader->pending, JQ_NONE);
  while (reader->items.count > 0) jq_release(reader->heap, vec_pop(&reader->items));
  reader->levels.count = 0;
}

void jq_reader_free(Reader *reader) {
  Heap *heap = reader->heap;
  abandon_value(reader);
  vec_free(heap, &reader->items);
  vec_free(heap, &reader->levels);
  buf_free(&reader->text);
  Shared *shared = reader->shared;
  if (!shared) return;
  for (size_t i = 0; i < SHARED_STRINGS; i++)
    if (shared->strings[i]) jq_release(heap, jq_box(TAG_STRING, shared->strings[i]));
  for (size_t i = 0; i < SHARED_SHAPES; i++) jq_keys_release(heap, shared->shapes[i]);
  heap_free(heap, shared);
}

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
  String *string = heap_alloc(reader->heap, sizeof(String) + len / 8 * 8 + 8);
  *string = (String){.refs = 2, .len = (uint32_t)len, .cap = (uint32_t)len};
  for (size_t i = 0; i <= len; i += 8) {
    uint64_t word = padded_word(text, i, len);
    memcpy(string->data + i, &word, sizeof word);
  }
  *place = string;
  return jq_box(TAG_STRING, string);
}

// A string with escapes or other special bytes, or one that has not all arrived.
static TokenResult read_hard_string(Reader *reader, Cursor *cursor, Value *value) {
  const char *start = cursor->at + 1, *end = cursor->end;
  const char *at = start + reader->scanned;
  bool is_verbatim = reader->scanned == 0, is_cut = false;
  while ((at = skip_plain(at, end)) < end && *at != '"') {
    is_cut = reader->sequence && *at == RECORD_SEPARATOR;
    if (is_cut || (*at == '\\' && at + 1 == end)) break;
    if ((signed char)*at >= 0) is_verbatim = false;
    at += *at == '\\' ? 2 : 1;
    while (at < end && (signed char)*at < 0) at++;
  }
  bool is_closed = at < end && *at == '"';
  if (!is_closed && !is_cut && !cursor->last) {
    reader->scanned = (size_t)(at - start);
    return TOKEN_UNFINISHED;
  }
  reader->scanned = 0;
  Str contents = str_span(start, at);
  const char *problem = NULL;
  if (!is_closed) {
    problem = is_cut ? "Truncated value" : "Unfinished string";
    cursor->at_eof = !is_cut;
  } else if (!is_verbatim) {
    reader->text.len = 0;
    problem = jq_unescape(&reader->text, contents);
    contents = buf_view(&reader->text);
  }
  if (problem) {
    while (cursor->at < end && cursor->at <= at) step_over(reader, cursor);
    return reject(cursor, problem);
  }
  cursor->at = at + 1;
  *value = jq_string_repaired(reader->heap, contents);
  return TOKEN_READ;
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

static const char *parse_word(Heap *heap, Str word, Value *value) {
  char first = word.data[0];
  if (first == '\'') return "Invalid string literal; expected \", but got '";
  if (first == 't' || first == 'f' || str_starts(word, STR("nu"))) {
    *value = first == 'n' ? JQ_NULL : jq_bool(first == 't');
    bool is_known = str_is(word, "true") || str_is(word, "false") || str_is(word, "null");
    return is_known ? NULL : "Invalid literal";
  }
  *value = jq_number_parse(heap, word);
  return *value == JQ_NONE ? "Invalid numeric literal" : NULL;
}

static TokenResult read_hard_word(Reader *reader, Cursor *cursor, Value *value) {
  const char *at = cursor->at + reader->scanned;
  while (at < cursor->end && !ends_word(reader, *at)) at++;
  Str word = str_span(cursor->at, at);
  bool at_end = at == cursor->end;
  reader->scanned = at_end && !cursor->last ? word.len : 0;
  if (reader->scanned > 0) return TOKEN_UNFINISHED;
  cursor->at = at;
  const char *problem = parse_word(reader->heap, word, value);
  bool is_cut = reader->sequence && (at_end || *at == RECORD_SEPARATOR);
  if (is_cut && !problem && is_number(*value) && reader->levels.count == 0)
    problem = "Potentially truncated top-level numeric value";
  else if (is_cut && !at_end)
    problem = "Truncated value";
  if (!problem) return TOKEN_READ;
  jq_store(reader->heap, value, JQ_NONE);
  cursor->at_eof = at_end;
  if (!at_end) step_over(reader, cursor);
  return reject(cursor, problem);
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

// Structure

static Value build_new_shape(Heap *heap, const Value *pairs, size_t count) {
  Value object = jq_object(heap);
  jq_object_edit(heap, &object, MIN(count, 8));
  for (size_t i = 0; i < count && !work_interrupted(2); i++) {
    jq_object_set(heap, &object, pairs[2 * i], pairs[2 * i + 1]);
    jq_release(heap, pairs[2 * i]);
  }
  return object;
}

INLINE bool has_shape(const Keys *keys, const Value *pairs, size_t count) {
  if (!keys || keys->count != count) return false;
  for (size_t i = 0; i < count; i++) {
    const String *name = keys->names[i];
    if (LIKELY(name == as_string(pairs[2 * i]))) continue;
    if (!str_equal((Str){name->data, name->len}, as_str(pairs[2 * i]))) return false;
  }
  return true;
}

// Takes the keys and values.
INLINE Value build_object(Reader *reader, const Value *pairs, size_t count) {
  enum { SHARED_KEYS_MAX = 256 };
  Heap *heap = reader->heap;
  if (!reader->shared || count == 0 || count > SHARED_KEYS_MAX)
    return build_new_shape(heap, pairs, count);
  const String *first = as_string(pairs[0]), *last = as_string(pairs[2 * count - 2]);
  size_t hash = count * 31 + (unsigned char)first->data[0] + first->len * (size_t)7 +
                (unsigned char)last->data[last->len / 2] * (size_t)13 + last->len * (size_t)53;
  Keys **shape = &reader->shared->shapes[hash % SHARED_SHAPES];
  if (LIKELY(has_shape(*shape, pairs, count))) {
    for (size_t i = 0; i < count; i++) jq_release(heap, pairs[2 * i]);
    return jq_object_shaped(heap, *shape, pairs + 1, 2);
  }
  Value object = build_new_shape(heap, pairs, count);
  jq_keys_release(heap, *shape);
  *shape = as_object(object)->keys;
  if (*shape) (*shape)->refs++;
  return object;
}

// Whether the level is an object whose latest key still waits for its value.
INLINE bool has_key(const Reader *reader, const Level *level) {
  return level->is_object && (reader->items.count - level->start) % 2 == 1;
}

INLINE void keep_pending(Reader *reader) {
  vec_push(reader->heap, &reader->items, reader->pending);
  reader->pending = JQ_NONE;
}

// The functions for the marks return a problem, or NULL.
INLINE const char *read_opening(Reader *reader, bool is_object) {
  if (reader->pending != JQ_NONE) return "Expected separator between values";
  if (UNLIKELY(reader->streaming) && reader->levels.count > 0) {
    const Level *level = &vec_last(&reader->levels);
    if (level->is_object && !has_key(reader, level)) return "Object keys must be strings";
  }
  if (reader->levels.count >= JQ_DEPTH_MAX) return "Exceeds depth limit for parsing";
  vec_push(reader->heap, &reader->levels,
           (Level){.start = (uint32_t)reader->items.count, .is_object = is_object});
  return NULL;
}

INLINE const char *read_colon(Reader *reader) {
  if (reader->pending == JQ_NONE) return "Expected string key before ':'";
  const Level *level = &vec_last(&reader->levels);
  if (!level->is_object || has_key(reader, level)) return "':' not as part of an object";
  if (!is_string(reader->pending)) return "Object keys must be strings";
  keep_pending(reader);
  return NULL;
}

INLINE const char *read_comma(Reader *reader, Value *event) {
  if (reader->pending == JQ_NONE) return "Expected value before ','";
  const Level *level = &vec_last(&reader->levels);
  if (level->is_object && !has_key(reader, level)) return "Objects must consist of key:value pairs";
  if (UNLIKELY(reader->streaming))
    *event = jq_stream_comma(reader);
  else
    keep_pending(reader);
  return NULL;
}

INLINE const char *check_closing(const Reader *reader, bool is_object) {
  const char *unmatched = is_object ? "Unmatched '}'" : "Unmatched ']'";
  if (reader->levels.count == 0) return unmatched;
  const Level *level = &vec_last(&reader->levels);
  bool has_value = reader->pending != JQ_NONE;
  if (is_object && has_value)
    return has_key(reader, level) ? NULL : "Objects must consist of key:value pairs";
  if (level->is_object != is_object || has_key(reader, level)) return unmatched;
  if (has_value || (reader->items.count == level->start && level->finished == 0)) return NULL;
  if (!is_object) return "Expected another array element";
  return reader->streaming ? "Expected another key:value pair" : "Expected another key-value pair";
}

INLINE const char *read_closing(Reader *reader, bool is_object, Value *event) {
  const char *problem = check_closing(reader, is_object);
  if (problem) return problem;
  if (UNLIKELY(reader->streaming)) {
    *event = jq_stream_close(reader);
    return NULL;
  }
  if (reader->pending != JQ_NONE) keep_pending(reader);
  size_t start = vec_pop(&reader->levels).start;
  size_t count = reader->items.count - start;
  const Value *items = count > 0 ? reader->items.items + start : NULL;
  reader->items.count = start;
  reader->pending =
      is_object ? build_object(reader, items, count / 2) : jq_array_of(reader->heap, items, count);
  return NULL;
}

INLINE bool is_inner_mark(char c) { return c == ',' || c == ':' || c == ']' || c == '}'; }

// The cursor is copied so that the quick paths can keep theirs in registers.
INLINE TokenResult read_scalar(Reader *reader, Cursor *cursor, bool is_quoted) {
  Value value = JQ_NONE;
  if (LIKELY(reader->scanned == 0))
    value = is_quoted ? read_plain_string(reader, cursor) : read_plain_word(reader, cursor);
  if (UNLIKELY(value == JQ_NONE)) {
    Cursor copy = *cursor;
    Value hard = JQ_NONE;
    TokenResult result =
        is_quoted ? read_hard_string(reader, &copy, &hard) : read_hard_word(reader, &copy, &hard);
    *cursor = copy;
    if (result != TOKEN_READ) return result;
    value = hard;
  }
  if (UNLIKELY(reader->pending != JQ_NONE)) {
    jq_release(reader->heap, value);
    if (!is_quoted && cursor->at == cursor->end) cursor->at_eof = true;
    if (!is_quoted && cursor->at < cursor->end) step_over(reader, cursor);
    return reject(cursor, "Expected separator between values");
  }
  // As in jq, `1,2` gives only an error.
  if (UNLIKELY(reader->levels.count == 0) && !is_quoted && cursor->at < cursor->end &&
      is_inner_mark(*cursor->at))
    jq_release(reader->heap, value);
  else
    reader->pending = value;
  return TOKEN_READ;
}

INLINE void skip_indentation(Cursor *cursor) {
  if (cursor->end - cursor->at >= 16) cursor->at += __builtin_ctz(~simd_match(cursor->at, ' '));
}

// Reads tokens until there is a value or an event, or `stop` is passed, or a token is not whole.
INLINE TokenResult read_tokens(Reader *reader, Cursor *cursor, const char *stop, Value *value) {
  while (cursor->at < stop) {
    const char *problem = NULL;
    TokenResult result = TOKEN_READ;
    char c = *cursor->at;
    if (c == '"') {
      result = read_scalar(reader, cursor, true);
      // Taking a key's colon at once saves a branch that is hard to predict.
      if (result == TOKEN_READ && cursor->at < stop && *cursor->at == ':' && reader->levels.count) {
        cursor->at++;
        problem = read_colon(reader);
      }
    } else if (c == ',') {
      cursor->at++;
      problem = read_comma(reader, value);
    } else if (c == '{' || c == '[') {
      cursor->at++;
      problem = read_opening(reader, c == '{');
    } else if (c == '}' || c == ']') {
      cursor->at++;
      problem = read_closing(reader, c == '}', value);
    } else if (c == ' ' || c == '\t' || c == '\r') {
      cursor->at++;
    } else if (c == '\n') {
      step_over(reader, cursor);
      skip_indentation(cursor);
    } else if (c == ':') {
      cursor->at++;
      problem = read_colon(reader);
    } else if (c == RECORD_SEPARATOR && reader->sequence) {
      cursor->at++;
      if (reader->levels.count > 0) problem = "Truncated value";
    } else {
      result = read_scalar(reader, cursor, false);
    }
    if (UNLIKELY(problem)) return reject(cursor, problem);
    if (UNLIKELY(result != TOKEN_READ) || *value != JQ_NONE) return result;
    if (reader->levels.count == 0 && reader->pending != JQ_NONE) {
      *value = reader->pending;
      reader->pending = JQ_NONE;
      if (reader->streaming) *value = jq_pair(reader->heap, jq_array(reader->heap, 0), *value);
      break;
    }
  }
  return TOKEN_READ;
}

static TokenResult read_stretch(Reader *reader, Cursor *cursor, Value *value) {
  Cursor local = *cursor;
  Value found = JQ_NONE;
  const char *stop = local.end - local.at > STRETCH ? local.at + STRETCH : local.end;
  TokenResult result = read_tokens(reader, &local, stop, &found);
  *cursor = local;
  *value = found;
  return result;
}

static ReadResult report_problem(Reader *reader, const Cursor *cursor, Value *message) {
  Buf *text = &reader->text;
  text->len = 0;
  buf_printf(text, "%s%s at line %lld, column %lld", cursor->problem,
             cursor->at_eof ? " at EOF" : "", (long long)reader->line + 1,
             (long long)(offset_of(reader, cursor) - reader->line_start));
  reader->skipping = reader->sequence && !cursor->at_eof && cursor->at[-1] != RECORD_SEPARATOR;
  if (reader->skipping) buf_text(text, " (need RS to resync)");
  *message = jq_string(reader->heap, buf_view(text));
  if (reader->sequence) abandon_value(reader);
  return READ_FAILED;
}

// Drops a byte order mark. False if it is too soon to tell.
static bool start_reading(Reader *reader, Cursor *cursor) {
  Str mark = STR("\xEF\xBB\xBF"), data = str_span(cursor->at, cursor->end);
  if (data.len < mark.len && !cursor->last && str_starts(mark, data)) return false;
  if (str_starts(data, mark)) cursor->at += mark.len;
  reader->line_start = offset_of(reader, cursor);
  reader->skipping = reader->sequence;
  reader->started = true;
  return true;
}

static ReadResult read_value(Reader *reader, Cursor *cursor, Value *value) {
  if (!reader->started && !start_reading(reader, cursor)) return READ_HUNGRY;
  while (reader->skipping && cursor->at < cursor->end) {
    reader->skipping = *cursor->at != RECORD_SEPARATOR;
    step_over(reader, cursor);
  }
  while (cursor->at < cursor->end) {
    const char *from = cursor->at;
    TokenResult result = read_stretch(reader, cursor, value);
    bool is_tired = work_spend((uint32_t)(cursor->at - from) / 4);
    if (result == TOKEN_BAD) return report_problem(reader, cursor, value);
    if (result == TOKEN_UNFINISHED) return READ_HUNGRY;
    if (*value != JQ_NONE) return READ_VALUE;
    if (is_tired && (reader->pausable ? work.yield : work.interrupted)) return READ_PAUSED;
  }
  if (!cursor->last) return READ_HUNGRY;
  if (reader->levels.count == 0 && !reader->skipping) return READ_END;
  cursor->at_eof = true;
  cursor->problem = reader->skipping ? "Unfinished abandoned text" : "Unfinished JSON term";
  return report_problem(reader, cursor, value);
}

ReadResult jq_read(Reader *reader, Str *data, bool last, Value *value) {
  *value = reader->queued;
  reader->queued = JQ_NONE;
  if (*value != JQ_NONE) return READ_VALUE;
  if (!reader->shared && reader->offset + data->len > SHARING_FROM)
    reader->shared = HEAP_NEW(reader->heap, Shared);
  Cursor cursor = {
      .at = data->data, .begin = data->data, .end = data->data + data->len, .last = last};
  ReadResult result = read_value(reader, &cursor, value);
  reader->offset = offset_of(reader, &cursor);
  *data = str_span(cursor.at, cursor.end);
  return result;
}

bool jq_parse_all(Heap *heap, Str text, Value *value) {
  Reader reader;
  jq_reader_init(&reader, heap);
  Value all = jq_array(heap, 1);
  ReadResult result;
  while ((result = jq_read(&reader, &text, true, value)) == READ_VALUE && !work.interrupted)
    jq_array_push(heap, &all, *value);
  jq_reader_free(&reader);
  if (result == READ_FAILED)
    jq_release(heap, all);
  else
    *value = all;
  return result != READ_FAILED;
}

bool jq_parse_one(Heap *heap, Str text, Value *value) {
  bool is_valid = jq_parse_all(heap, text, value);
  if (is_valid) {
    const Array *all = as_array(*value);
    Str problem = all->count ? STR("Unexpected extra JSON values") : STR("Expected JSON value");
    is_valid = all->count == 1;
    jq_store(heap, value, is_valid ? jq_retain(all->items[0]) : jq_string(heap, problem));
  }
  if (is_valid) return true;
  jq_string_append(heap, value, STR(" (while parsing '"));
  Value shown = jq_string_repaired(heap, text);
  jq_string_append(heap, value, as_str(shown));
  jq_release(heap, shown);
  jq_string_append(heap, value, STR("')"));
  return false;
}
