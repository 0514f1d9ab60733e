// Short ways through built-in functions, for what they are usually given.

// The length, if the property is the standard getter and the object a typed array. Or undefined.
static JSValue typed_length_value(JSValueConst object, const JSShapeProperty *field,
                                  const JSProperty *property) {
  JSObject *array = JS_VALUE_GET_OBJ(object);
  if ((field->flags & JS_PROP_TMASK) != JS_PROP_GETSET || !is_typed_array(array->class_id)) {
    return JS_UNDEFINED;
  }
  JSObject *getter = property->u.getset.getter;
  bool is_standard = getter && getter->class_id == JS_CLASS_C_FUNCTION &&
                     getter->u.cfunc.c_function.getter == js_typed_array_get_length;
  return is_standard ? js_int32(array->u.array.count) : JS_UNDEFINED;
}

// Appends the ASCII that starts at `from` in an 8-bit string, and returns where that ends.
static int change_ascii_case(StringBuffer *out, JSString *text, int from, bool to_lower) {
  if (out->is_wide_char) return from;
  const uint8_t *bytes = str8(text);
  uint8_t *next = str8(out->str) + out->len, first = to_lower ? 'A' : 'a';
  int at = from, end = from + min_int(text->len - from, out->size - out->len);
  for (; at < end && bytes[at] < 0x80; at++) {
    *next++ = bytes[at] ^ ((uint8_t)(bytes[at] - first) < 26 ? 32 : 0);
  }
  out->len += at - from;
  return at;
}

// `fields` runs from a year of four digits to the milliseconds.
static JSValue new_iso_date(JSContext *ctx, const int fields[7]) {
  char text[] = "0000-00-00T00:00:00.000Z";
  static const uint8_t last_digits[] = {3, 6, 9, 12, 15, 18, 22};
  for (int i = 0; i < 7; i++) {
    char *digit = text + last_digits[i];
    for (int rest = fields[i]; rest > 0; rest /= 10) *digit-- = (char)('0' + rest % 10);
  }
  return js_new_string8_len(ctx, text, sizeof(text) - 1);
}

static JSValue split_by_bytecode(JSContext *ctx, JSString *text, const uint8_t *code,
                                 uint8_t **capture) {
  const uint8_t *base = str8(text);
  int shift = text->is_wide_char, length = text->len, piece = 0, match = -1;
  bool by_code_point = lre_get_flags(code) & (LRE_FLAG_UNICODE | LRE_FLAG_UNICODE_SETS);
  JSValue pieces = JS_NewArray(ctx);
  for (int from = 0; from < length;) {
    int found = lre_exec(capture, code, base, from, length, shift, ctx);
    if (found < 0 || js_poll_interrupts(ctx)) {
      JS_FreeValue(ctx, pieces);
      if (found == LRE_RET_TIMEOUT) JS_ThrowInterrupted(ctx);
      return found < 0 && found != LRE_RET_TIMEOUT ? JS_ThrowOutOfMemory(ctx) : JS_EXCEPTION;
    }
    if (!found || capture[0] == base + (length << shift)) break;
    int start = (capture[0] - base) >> shift, end = (capture[1] - base) >> shift;
    if (end == piece) {
      from = string_advance_index(text, from, by_code_point);
      continue;
    }
    JSValue value = shift ? js_sub_string(ctx, text, piece, start)
                          : split_piece(ctx, text, piece, start);
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(pieces), value, 0);
    match = start;
    from = piece = end;
  }
  add_fast_array_element(ctx, JS_VALUE_GET_OBJ(pieces), js_sub_string(ctx, text, piece, length), 0);
  if (match >= 0) {
    JSValue matched = js_sub_string(ctx, text, match, piece);
    set_value(ctx, &ctx->last_match, JS_NewArrayFrom(ctx, 1, &matched));
  }
  return pieces;
}

// Undefined unless the pattern is an ordinary one without groups. The standard's way compiles a
// sticky copy of it and calls `exec` at every character.
static JSValue split_at_matches(JSContext *ctx, JSValueConst pattern, JSValueConst text) {
  JSRegExp *regexp = js_get_regexp(ctx, pattern, false);
  if (!regexp || JS_VALUE_GET_OBJ(pattern)->shape->prop_count != 1) return JS_UNDEFINED;
  if (JS_VALUE_GET_TAG(text) != JS_TAG_STRING || JS_VALUE_GET_STRING(text)->len == 0) {
    return JS_UNDEFINED;
  }
  int is_standard = js_is_standard_regexp(ctx, pattern);
  if (is_standard <= 0) return is_standard < 0 ? JS_EXCEPTION : JS_UNDEFINED;
  const uint8_t *code = str8(regexp->bytecode);
  if ((lre_get_flags(code) & LRE_FLAG_STICKY) || lre_get_capture_count(code) != 1) {
    return JS_UNDEFINED;
  }
  uint8_t **capture = js_malloc(ctx, sizeof(*capture) * lre_get_alloc_count(code));
  JSValue pieces = split_by_bytecode(ctx, JS_VALUE_GET_STRING(text), code, capture);
  js_free(ctx, capture);
  return pieces;
}

// As JS_DefinePropertyValue with JS_PROP_C_W_E among the flags.
static int define_field(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value, int flags) {
  JSObject *object = JS_IsObject(target) ? JS_VALUE_GET_OBJ(target) : NULL;
  if (!object || object->class_id != JS_CLASS_OBJECT || object->is_exotic || !object->extensible ||
      __JS_AtomIsTaggedInt(key) || find_own_property1(object, key)) {
    return JS_DefinePropertyValue(ctx, target, key, value, flags);
  }
  JSProperty *property = add_property(ctx, object, key, JS_PROP_C_W_E);
  if (!property) return JS_FreeValue(ctx, value), -1;
  property->u.value = value;
  return true;
}

// Whether defining this element only appends it.
static bool extends_array(JSValueConst target, int64_t index, int flags) {
  if (!JS_IsObject(target) || (flags & JS_PROP_C_W_E) != JS_PROP_C_W_E) return false;
  JSObject *array = JS_VALUE_GET_OBJ(target);
  return array->class_id == JS_CLASS_ARRAY && array->fast_array && array->extensible &&
         index == array->u.array.count;
}

// As memmove. Only the values outside the overlap gain or lose a reference.
static void copy_values(JSContext *ctx, JSValue *values, uint32_t to, uint32_t from,
                        uint32_t count) {
  uint32_t apart = min_uint32(to > from ? to - from : from - to, count);
  JSValue *doubled = values + from + (to > from ? 0 : count - apart);
  JSValue *lost = values + to + (to > from ? count - apart : 0);
  for (uint32_t i = 0; i < apart; i++) js_dup(doubled[i]);
  for (uint32_t i = 0; i < apart; i++) JS_FreeValue(ctx, lost[i]);
  memmove(values + to, values + from, count * sizeof(JSValue));
  count_as_polls(ctx->rt, count >> 6);
}
