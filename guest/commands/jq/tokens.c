#include "commands/jq/tokens.h"

#include "lib/base/work.h"

TokenResult jq_read_string(Reader *reader, Cursor *cursor, Value *value) {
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

TokenResult jq_read_word(Reader *reader, Cursor *cursor, Value *value) {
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

Value jq_read_object(Reader *reader, const Value *pairs, size_t count) {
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
