#include "commands/jq/reader.h"

#include "commands/jq/tokens.h"
#include "lib/base/work.h"

// Sharing starts once this much has been seen, so that a small input touches little memory.
enum { SHARING_FROM = 4096 };
// Work is counted after each stretch of this many bytes.
enum { STRETCH = 32 << 10 };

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
  InternCache *shared = reader->shared;
  if (!shared) return;
  for (size_t i = 0; i < SHARED_STRINGS; i++)
    if (shared->strings[i]) jq_release(heap, jq_box(TAG_STRING, shared->strings[i]));
  for (size_t i = 0; i < SHARED_SHAPES; i++) {
    jq_keys_release(heap, shared->shapes[i]);
    jq_keys_release(heap, shared->expected[i]);
  }
  heap_free(heap, shared);
}

// Whether the level is an object whose latest key still waits for its value.
static inline bool has_key(const Reader *reader, const Level *level) {
  return level->is_object && (reader->items.count - level->start) % 2 == 1;
}

static inline void keep_pending(Reader *reader) {
  vec_push(reader->heap, &reader->items, reader->pending);
  reader->pending = JQ_NONE;
}

// The functions for the marks return a problem, or NULL.
static inline const char *read_opening(Reader *reader, bool is_object) {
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

// Bytes are tried in this way only once.
static bool read_record(Reader *reader, Cursor *cursor) {
  if (!reader->shared || reader->streaming || reader->pending != JQ_NONE ||
      offset_of(reader, cursor) < reader->records_from)
    return false;
  reader->pending = jq_read_record(reader, cursor);
  return reader->pending != JQ_NONE;
}

static inline const char *read_colon(Reader *reader) {
  if (reader->pending == JQ_NONE) return "Expected string key before ':'";
  const Level *level = &vec_last(&reader->levels);
  if (!level->is_object || has_key(reader, level)) return "':' not as part of an object";
  if (!is_string(reader->pending)) return "Object keys must be strings";
  keep_pending(reader);
  return NULL;
}

static inline const char *read_comma(Reader *reader, Value *event) {
  if (reader->pending == JQ_NONE) return "Expected value before ','";
  const Level *level = &vec_last(&reader->levels);
  if (level->is_object && !has_key(reader, level)) return "Objects must consist of key:value pairs";
  if (UNLIKELY(reader->streaming))
    *event = jq_stream_comma(reader);
  else
    keep_pending(reader);
  return NULL;
}

static inline const char *check_closing(const Reader *reader, bool is_object) {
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

static inline const char *read_closing(Reader *reader, bool is_object, Value *event) {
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
  reader->pending = is_object ? jq_read_object(reader, items, count / 2)
                              : jq_array_of(reader->heap, items, count);
  return NULL;
}

static inline bool is_inner_mark(char c) { return c == ',' || c == ':' || c == ']' || c == '}'; }

static inline TokenResult read_scalar(Reader *reader, Cursor *cursor, bool is_quoted) {
  Value value = JQ_NONE;
  if (LIKELY(reader->scanned == 0))
    value = is_quoted ? read_plain_string(reader, cursor) : read_plain_word(reader, cursor);
  if (UNLIKELY(value == JQ_NONE)) {
    TokenResult result = (is_quoted ? jq_read_string : jq_read_word)(reader, cursor, &value);
    if (result != TOKEN_READ) return result;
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

// Reads tokens until there is a value or an event, or `stop` is passed, or a token is not whole.
static inline TokenResult read_tokens(Reader *reader, Cursor *cursor, const char *stop,
                                      Value *value) {
  while (cursor->at < stop) {
    const char *problem = NULL;
    TokenResult result = TOKEN_READ;
    char c = *cursor->at;
    if (c == '"') {
      result = read_scalar(reader, cursor, true);
    } else if (c == ',') {
      cursor->at++;
      problem = read_comma(reader, value);
    } else if (c == '{' || c == '[') {
      if (!read_record(reader, cursor)) problem = read_opening(reader, *cursor->at++ == '{');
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
    const char *stop = cursor->end - from > STRETCH ? from + STRETCH : cursor->end;
    TokenResult result = read_tokens(reader, cursor, stop, value);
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
    reader->shared = HEAP_NEW(reader->heap, InternCache);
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
