// JSON.parse, with V8's messages. Records tend to repeat their keys, so an object is first matched
// against the shape of an earlier one, which spares the look-up of each key.

enum { JSON_SHAPES = 64, JSON_SHAPE_KEYS_MAX = 40 };

typedef struct {
  JSContext *ctx;
  const uint8_t *start, *at, *end; // a NUL is at `end`
  bool is_utf8;                    // or else Latin-1
  bool exact;
  VEC(JSValue) elements; // of all the open arrays
  JSShape *shapes[JSON_SHAPES];
} JsonReader;

static JSValue json_read_value(JsonReader *reader, uint32_t depth);

static JSValue json_decode(JsonReader *reader, const uint8_t *start, const uint8_t *end) {
  Str text = str_span((const char *)start, (const char *)end);
  if (reader->is_utf8) return decode_text(reader->ctx, text, true);
  return js_new_string8_len(reader->ctx, text.data, text.len);
}

COLD_CODE_BEGIN

static no_inline JSValue json_fail_at(JsonReader *reader, const char *problem) {
  JSValue before = json_decode(reader, reader->start, reader->at);
  if (JS_IsException(before)) return before;
  JSString *text = JS_VALUE_GET_STRING(before);
  int position = text->len, line = 1, line_start = 0;
  for (int i = 0; i < position; i++) {
    int c = string_get(text, i);
    if (c == '\r' && i + 1 < position && string_get(text, i + 1) == '\n') continue;
    if (c != '\n' && c != '\r') continue;
    line++;
    line_start = i + 1;
  }
  JS_FreeValue(reader->ctx, before);
  return JS_ThrowSyntaxError(reader->ctx, "%s JSON at position %d (line %d column %d)", problem,
                             position, line, position - line_start + 1);
}

static void json_quote_source(JsonReader *reader, Buf *out, const uint8_t *from,
                              const uint8_t *to) {
  for (; from < to; from++) {
    if (reader->is_utf8)
      buf_byte(out, *from);
    else
      buf_utf8(out, *from);
  }
}

// Moves by whole characters, but not past either end.
static const uint8_t *json_step(JsonReader *reader, const uint8_t *at, int count) {
  int direction = count < 0 ? -1 : 1;
  const uint8_t *limit = count < 0 ? reader->start : reader->end;
  for (; count != 0 && at != limit; count -= direction) {
    do at += direction;
    while (reader->is_utf8 && at != limit && (*at & 0xC0) == 0x80);
  }
  return at;
}

static no_inline JSValue json_fail_token(JsonReader *reader) {
  JSContext *ctx = reader->ctx;
  const uint8_t *at = reader->at, *from = reader->start, *to = reader->end;
  if (at == to) return JS_ThrowSyntaxError(ctx, "Unexpected end of JSON input");
  if (*at == '"') return json_fail_at(reader, "Unexpected string in");
  if (*at == '-' || is_digit(*at)) return json_fail_at(reader, "Unexpected number in");
  Str whole = str_span((const char *)from, (const char *)to);
  if (str_is(whole, "undefined") || str_is(whole, "[object Object]") || str_is(whole, "NaN") ||
      str_is(whole, "Infinity")) {
    return JS_ThrowSyntaxError(ctx, "\"%s\" is not valid JSON", whole.data);
  }
  bool is_long = json_step(reader, from, 20) != to;
  bool cut_before = is_long && json_step(reader, at, -9) != from;
  if (is_long) {
    from = json_step(reader, at, -10);
    to = json_step(reader, at, 10);
  }
  Buf message = {.heap = &sandbox_heap};
  buf_text(&message, "Unexpected token '");
  json_quote_source(reader, &message, at, json_step(reader, at, 1));
  buf_text(&message, cut_before ? "', ...\"" : "', \"");
  json_quote_source(reader, &message, from, to);
  buf_text(&message, to != reader->end ? "\"..." : "\"");
  JS_ThrowSyntaxError(ctx, "%s is not valid JSON", buf_cstr(&message));
  buf_free(&message);
  return JS_EXCEPTION;
}

COLD_CODE_END

static inline uint8_t json_peek(JsonReader *reader) {
  const uint8_t *at = reader->at;
  if (likely(*at > ' ')) return *at;
  while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') at++;
  reader->at = at;
  return *at;
}

static inline bool json_accept(JsonReader *reader, uint8_t byte) {
  if (json_peek(reader) != byte) return false;
  reader->at++;
  return true;
}

static ALWAYS_INLINE uint32_t json_special_bytes(Bytes16 text) {
  Test16 bytes = (Test16)text;
  return simd_mask((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

// The first quote, backslash, control character or byte that is not ASCII; or `end`.
static inline const uint8_t *json_skip_plain(const uint8_t *at, const uint8_t *end) {
  for (; end - at >= 16; at += 16) {
    uint32_t mask = json_special_bytes(simd_load(at));
    if (mask) return at + ctz32(mask);
  }
  while (at < end && *at != '"' && *at != '\\' && (int8_t)*at >= ' ') at++;
  return at;
}

// What a letter means after a backslash, or 0.
static ALWAYS_INLINE int json_short_escape(uint8_t letter) {
  static const char meanings[] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                  ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
  return letter < sizeof(meanings) ? meanings[letter] : 0;
}

// At the backslash of any other escape. Returns the code unit, or -1 after an exception.
static int json_read_long_escape(JsonReader *reader, const uint8_t *at) {
  reader->at = ++at;
  if (at == reader->end) return json_fail_token(reader), -1;
  if (*at != 'u') return json_fail_at(reader, "Bad escaped character in"), -1;
  int unit = 0;
  for (int i = 0; i < 4; i++) {
    int digit = ascii_hex_value(*++at);
    if (digit < 0) return reader->at = at, json_fail_at(reader, "Bad Unicode escape in"), -1;
    unit = unit << 4 | digit;
  }
  return unit;
}

enum { JSON_BLOCK_ROOM = 18, JSON_NO_ROOM = -2, JSON_STRING_END = -3 };

// Decodes into the room that `out` has, at its present width. Returns a character that did not fit,
// one of the values above, or -1 after an exception.
static ALWAYS_INLINE int json_fill_string(JsonReader *reader, StringBuffer *out, bool is_wide) {
  const uint8_t *at = reader->at, *end = reader->end;
  uint8_t *characters = (uint8_t *)(out->str + 1), *next = characters + (out->len << is_wide);
  const uint8_t *last = characters + ((out->size - JSON_BLOCK_ROOM) << is_wide);
  int code = JSON_NO_ROOM;
  for (; next <= last; code = JSON_NO_ROOM) {
    if (likely(end - at >= 16 && *at < 0x80 && *at != '\\')) {
      Bytes16 bytes = simd_load(at);
      is_wide ? store_widened(next, bytes) : simd_store(next, bytes);
      uint32_t special = json_special_bytes(bytes);
      if (special == 0) {
        at += 16;
        next += 16 << is_wide;
        continue;
      }
      at += ctz32(special);
      next += ctz32(special) << is_wide;
    }
    code = *at;
    if (code == '\\') {
      code = json_short_escape(at[1]);
      if (likely(code))
        at += 2;
      else if ((code = json_read_long_escape(reader, at)) >= 0)
        at += 6;
      else
        break;
    } else if (code >= 0x80 && reader->is_utf8) {
      code = decode_character(&at, end, true);
    } else if (code >= ' ' && code != '"') {
      at++;
    } else {
      code = JSON_STRING_END;
      break;
    }
    if (code > (is_wide ? 0xFFFF : 0xFF)) break;
    is_wide ? put_u16(next, code) : (void)(*next = code);
    next += 1 << is_wide;
  }
  reader->at = at;
  out->len = (next - characters) >> is_wide;
  return code;
}

static no_inline JSValue json_read_mixed_string(JsonReader *reader) {
  StringBuffer out;
  // A string that is the whole text needs no growing.
  size_t guess = reader->at == reader->start + 1 ? reader->end - reader->at : 0;
  int room = MIN(guess, JS_STRING_LEN_MAX / 2) + 3 * JSON_BLOCK_ROOM;
  int code = string_buffer_init(reader->ctx, &out, room);
  while (code != -1 && !out.error_status) {
    code = out.is_wide_char ? json_fill_string(reader, &out, true)
                            : json_fill_string(reader, &out, false);
    if (code >= 0) {
      string_buffer_putc(&out, code);
    } else if (code == JSON_NO_ROOM) {
      string_buffer_realloc(&out, out.len + 2 * JSON_BLOCK_ROOM, 0);
    } else if (code == JSON_STRING_END) {
      if (*reader->at == '"') return reader->at++, string_buffer_end(&out);
      json_fail_at(reader, reader->at == reader->end
                               ? "Unterminated string in"
                               : "Bad control character in string literal in");
      break;
    }
  }
  string_buffer_free(&out);
  return JS_EXCEPTION;
}

// After the opening quote.
static inline JSValue json_read_string(JsonReader *reader) {
  const uint8_t *start = reader->at, *end = json_skip_plain(start, reader->end);
  if (unlikely(*end != '"')) return json_read_mixed_string(reader);
  reader->at = end + 1;
  int length = end - start;
  if (length == 0) return js_empty_string(reader->ctx->rt);
  if (length > 15 || reader->end - start < 16) {
    return js_new_string8_len(reader->ctx, (const char *)start, length);
  }
  return new_short_string(reader->ctx, start, length);
}

static JSValue json_read_number(JsonReader *reader) {
  const uint8_t *start = reader->at, *at = start + (*start == '-'), *first_digit = at;
  uint64_t digits = 0;
  if (!is_digit(*at)) return reader->at = at, json_fail_at(reader, "No number after minus sign in");
  if (*at == '0' && is_digit(at[1])) return reader->at = at + 1, json_fail_token(reader);
  for (; is_digit(*at); at++) digits = digits * 10 + (*at - '0');
  const uint8_t *integer_end = at;
  int decimals = 0;
  if (*at == '.') {
    if (!is_digit(*++at)) {
      return reader->at = at, json_fail_at(reader, "Unterminated fractional number in");
    }
    for (; is_digit(*at); at++, decimals++) digits = digits * 10 + (*at - '0');
  }
  bool is_short = at - first_digit <= 15;
  if ((*at | 32) == 'e') {
    is_short = false;
    at += 1 + (at[1] == '+' || at[1] == '-');
    if (!is_digit(*at)) {
      return reader->at = at, json_fail_at(reader, "Exponent part is missing a number in");
    }
    while (is_digit(*at)) at++;
  }
  reader->at = at;
  double value;
  if (likely(is_short)) {
    if (decimals == 0 && at - start < 10 && start == first_digit) return js_int32((int32_t)digits);
    value = (double)(int64_t)digits / number_powers_of_ten[decimals];
    return js_number(start == first_digit ? value : -value);
  }
  number_parse(str_span((const char *)start, (const char *)at), &value);
  if (reader->exact && at == integer_end && fabs(value) > MAX_SAFE_INTEGER) {
    reader->ctx->json_writes_big_integers = true;
    return JS_StringToBigInt(reader->ctx, json_decode(reader, start, at));
  }
  return js_number(value);
}

static JSValue json_read_word(JsonReader *reader, const char *word, JSValue value) {
  for (; *word; word++, reader->at++) {
    if (*reader->at != (uint8_t)*word) return json_fail_token(reader);
  }
  return value;
}

static JSValue json_read_array(JsonReader *reader, uint32_t depth) {
  if (json_accept(reader, ']')) return JS_NewArray(reader->ctx);
  size_t base = reader->elements.count;
  do {
    JSValue element = json_read_value(reader, depth + 1);
    if (JS_IsException(element)) return element;
    vec_push(&sandbox_heap, &reader->elements, element);
  } while (json_accept(reader, ','));
  if (!json_accept(reader, ']')) {
    return json_fail_at(reader, "Expected ',' or ']' after array element in");
  }
  size_t count = reader->elements.count - base;
  reader->elements.count = base;
  return JS_NewArrayFrom(reader->ctx, count, reader->elements.items + base);
}

// Takes `"key":` if that comes next. The key needs no escapes.
static inline bool json_accept_key(JsonReader *reader, JSAtom key) {
  if (json_peek(reader) != '"') return false;
  JSString *name = reader->ctx->rt->atom_array[key];
  const uint8_t *expected = str8(name), *at = reader->at + 1;
  int length = name->len;
  for (int i = 0; i < length; i++) {
    if (at[i] != expected[i]) return false;
  }
  if (at[length] != '"' || at[length + 1] != ':') return false;
  reader->at = at + length + 2;
  return true;
}

// Adds the remaining members, of which there is at least one. Tells whether every key was plain.
static bool json_read_members(JsonReader *reader, JSValue object, uint32_t depth, bool *plain) {
  JSContext *ctx = reader->ctx;
  do {
    if (!json_accept(reader, '"')) {
      bool is_first = JS_VALUE_GET_OBJ(object)->shape->prop_count == 0;
      json_fail_at(reader, is_first ? "Expected property name or '}' in"
                                    : "Expected double-quoted property name in");
      return false;
    }
    const uint8_t *start = reader->at, *end = json_skip_plain(start, reader->end);
    JSAtom key;
    if (*end == '"') {
      key = JS_NewAtomLen(ctx, (const char *)start, end - start);
      reader->at = end + 1;
    } else {
      JSValue name = json_read_mixed_string(reader);
      if (JS_IsException(name)) return false;
      key = JS_NewAtomStr(ctx, JS_VALUE_GET_STRING(name));
    }
    if (*end != '"' || __JS_AtomIsTaggedInt(key)) *plain = false;
    JSValue value = json_accept(reader, ':')
                        ? json_read_value(reader, depth + 1)
                        : json_fail_at(reader, "Expected ':' after property name in");
    if (!JS_IsException(value)) JS_DefinePropertyValue(ctx, object, key, value, JS_PROP_C_W_E);
    JS_FreeAtom(ctx, key);
    if (JS_IsException(value)) return false;
  } while (json_accept(reader, ','));
  return true;
}

static JSValue json_read_object(JsonReader *reader, uint32_t depth) {
  JSContext *ctx = reader->ctx;
  if (json_accept(reader, '}')) return JS_NewObject(ctx);
  uint32_t hash = depth;
  for (int i = 1; i < 5 && reader->at + i < reader->end && reader->at[i] != '"'; i++) {
    hash = hash * 31 + reader->at[i];
  }
  JSShape **remembered = &reader->shapes[hash % JSON_SHAPES];
  JSShape *shape = *remembered ? js_dup_shape(*remembered) : NULL;
  JSProperty values[JSON_SHAPE_KEYS_MAX];
  int count = 0;
  bool more = true, ok = true, plain = true;
  while (shape && more && count < shape->prop_count &&
         json_accept_key(reader, get_shape_prop(shape)[count].atom)) {
    values[count].u.value = json_read_value(reader, depth + 1);
    ok = !JS_IsException(values[count].u.value);
    if (!ok) break;
    count++;
    more = json_accept(reader, ',');
  }
  if (shape && !more && count == shape->prop_count && json_accept(reader, '}')) {
    return JS_NewObjectFromShape(ctx, shape, JS_CLASS_OBJECT, values);
  }

  JSValue object = JS_NewObject(ctx);
  for (int i = 0; i < count; i++) {
    JS_DefinePropertyValue(ctx, object, get_shape_prop(shape)[i].atom, values[i].u.value,
                           JS_PROP_C_W_E);
  }
  js_free_shape_null(ctx->rt, shape);
  if (ok && more) ok = json_read_members(reader, object, depth, &plain);
  if (!ok || !json_accept(reader, '}')) {
    JS_FreeValue(ctx, object);
    return ok ? json_fail_at(reader, "Expected ',' or '}' after property value in") : JS_EXCEPTION;
  }
  shape = JS_VALUE_GET_OBJ(object)->shape;
  if (plain && depth > 0 && shape->is_hashed && shape->prop_count <= JSON_SHAPE_KEYS_MAX) {
    js_dup_shape(shape);
    js_free_shape_null(ctx->rt, *remembered);
    *remembered = shape;
  }
  return object;
}

static JSValue json_read_value(JsonReader *reader, uint32_t depth) {
  uint8_t first = json_peek(reader);
  switch (first) {
  case '"': reader->at++; return json_read_string(reader);
  case 't': return json_read_word(reader, "true", JS_TRUE);
  case 'f': return json_read_word(reader, "false", JS_FALSE);
  case 'n': return json_read_word(reader, "null", JS_NULL);
  case '[':
  case '{':
    if (js_check_stack_overflow(reader->ctx->rt, 0)) return JS_ThrowStackOverflow(reader->ctx);
    if (js_poll_interrupts(reader->ctx)) return JS_EXCEPTION;
    reader->at++;
    return first == '[' ? json_read_array(reader, depth) : json_read_object(reader, depth);
  default:
    return first == '-' || is_digit(first) ? json_read_number(reader) : json_fail_token(reader);
  }
}

static JSValue json_read(JSContext *ctx, Str text, bool is_utf8, bool exact) {
  const uint8_t *start = (const uint8_t *)text.data;
  JsonReader reader = {ctx, start, start, start + text.len, is_utf8, exact};
  // What is read holds no cycles, so it neither needs a collection nor brings the next one nearer.
  JSRuntime *rt = ctx->rt;
  size_t threshold = rt->malloc_gc_threshold, before = rt->malloc_state.malloc_size;
  rt->malloc_gc_threshold = SIZE_MAX;
  JSValue value = json_read_value(&reader, 0);
  size_t after = rt->malloc_state.malloc_size;
  rt->malloc_gc_threshold =
      before < after - after / 2 ? MAX(threshold, after + after / 2) : threshold;

  if (!JS_IsException(value) && (json_peek(&reader), reader.at != reader.end)) {
    JS_FreeValue(ctx, value);
    value = json_fail_at(&reader, "Unexpected non-whitespace character after");
  }
  while (reader.elements.count > 0) JS_FreeValue(ctx, vec_pop(&reader.elements));
  vec_free(&sandbox_heap, &reader.elements);
  for (int i = 0; i < JSON_SHAPES; i++) js_free_shape_null(rt, reader.shapes[i]);
  return value;
}

JSValue engine_parse_json(JSContext *ctx, Str text, bool exact) {
  return json_read(ctx, text, true, exact);
}

// `text` is a flat string.
static JSValue parse_json_string(JSContext *ctx, JSValueConst text) {
  JSString *string = JS_VALUE_GET_STRING(text);
  if (!string->is_wide_char && string->kind == JS_STRING_KIND_NORMAL) {
    return json_read(ctx, (Str){(const char *)str8(string), string->len}, false, false);
  }
  Str encoded;
  encoded.data = string->is_wide_char ? encode_wide(ctx, string, true, &encoded.len)
                                      : encode_narrow(ctx, string, &encoded.len);
  if (!encoded.data) return JS_EXCEPTION;
  JSValue value = json_read(ctx, encoded, true, false);
  JS_FreeCString(ctx, encoded.data);
  return value;
}
