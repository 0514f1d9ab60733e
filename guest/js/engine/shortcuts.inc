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

static JSValue length_of(JSContext *ctx, JSValueConst list) {
  bool is_array = JS_IsObject(list) && JS_VALUE_GET_OBJ(list)->class_id == JS_CLASS_ARRAY;
  if (is_array) return JS_VALUE_GET_OBJ(list)->prop[0].u.value;
  return JS_GetProperty(ctx, list, JS_ATOM_length);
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
