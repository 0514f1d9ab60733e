// JSON.stringify for plain data. It runs no script, so on meeting anything else it can give up and
// leave the whole value to QuickJS. A cycle is left to it too, by running out of depth.

enum { JSON_PLAIN_DEPTH_MAX = 100 };

typedef struct {
  JSContext *ctx;
  Buf *out;
  Str gap;
  bool finite_only;
} JsonWriter;

static void json_write_character(Buf *out, uint32_t code) {
  static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
  const char *special = code < 0x80 ? memchr(specials, code, sizeof(specials) - 1) : NULL;
  if (special) {
    buf_byte(out, '\\');
    buf_byte(out, letters[special - specials]);
  } else if (code < ' ' || is_surrogate(code)) {
    buf_printf(out, "\\u%04x", code);
  } else {
    buf_utf8(out, code);
  }
}

static inline bool json_is_plain(uint32_t code) {
  return code >= ' ' && code < 0x80 && code != '"' && code != '\\';
}

static void json_write_string(Buf *out, JSString *string) {
  size_t length = string->len, i = 0;
  char *next = buf_reserve(out, length + 2);
  *next++ = '"';
  if (!string->is_wide_char) {
    const uint8_t *bytes = str8(string);
    for (; i < length && json_is_plain(bytes[i]); i++) next[i] = bytes[i];
  }
  out->len += 1 + i;
  while (i < length) {
    uint32_t code =
        string->is_wide_char ? next_character(str16(string), length, &i) : str8(string)[i++];
    if (json_is_plain(code))
      buf_byte(out, code);
    else
      json_write_character(out, code);
  }
  buf_byte(out, '"');
}

static inline void json_write_break(JsonWriter *writer, int depth) {
  if (likely(writer->gap.len == 0)) return;
  buf_byte(writer->out, '\n');
  for (int i = 0; i < depth; i++) buf_str(writer->out, writer->gap);
}

static bool json_write_value(JsonWriter *writer, JSValueConst value, int depth);

static bool json_write_array(JsonWriter *writer, JSObject *array, int depth) {
  uint32_t count = array->u.array.count;
  JSValue length = array->prop[0].u.value;
  if (!array->fast_array || JS_VALUE_GET_TAG(length) != JS_TAG_INT ||
      JS_VALUE_GET_INT(length) != count) {
    return false;
  }
  buf_byte(writer->out, '[');
  for (uint32_t i = 0; i < count; i++) {
    if (i > 0) buf_byte(writer->out, ',');
    json_write_break(writer, depth + 1);
    JSValue element = array->u.array.u.values[i];
    if (!json_write_value(writer, JS_IsUndefined(element) ? JS_NULL : element, depth + 1)) {
      return false;
    }
  }
  if (count > 0) json_write_break(writer, depth);
  buf_byte(writer->out, ']');
  return true;
}

static bool json_write_object(JsonWriter *writer, JSObject *object, int depth) {
  JSShapeProperty *entries = get_shape_prop(object->shape);
  bool any = false;
  buf_byte(writer->out, '{');
  for (int i = 0; i < object->shape->prop_count; i++) {
    JSAtom key = entries[i].atom;
    if (key == JS_ATOM_NULL || !(entries[i].flags & JS_PROP_ENUMERABLE)) continue;
    // Keys that are array indexes go first, in order.
    uint32_t index;
    if (__JS_AtomIsTaggedInt(key) || (entries[i].flags & JS_PROP_TMASK)) return false;
    JSString *name = writer->ctx->rt->atom_array[key];
    if (name->atom_type != JS_ATOM_TYPE_STRING) continue;
    if (name->len == 10 && JS_AtomIsArrayIndex(writer->ctx, &index, key)) return false;
    JSValue value = object->prop[i].u.value;
    if (JS_IsUndefined(value)) continue;
    if (any) buf_byte(writer->out, ',');
    any = true;
    json_write_break(writer, depth + 1);
    json_write_string(writer->out, name);
    buf_byte(writer->out, ':');
    if (writer->gap.len > 0) buf_byte(writer->out, ' ');
    if (!json_write_value(writer, value, depth + 1)) return false;
  }
  if (any) json_write_break(writer, depth);
  buf_byte(writer->out, '}');
  return true;
}

static bool json_write_container(JsonWriter *writer, JSObject *object, int depth) {
  for (JSObject *p = object; p; p = p->shape->proto) {
    if (p->class_id != JS_CLASS_OBJECT && p->class_id != JS_CLASS_ARRAY) return false;
    if (find_own_property1(p, JS_ATOM_toJSON)) return false;
  }
  if (depth > JSON_PLAIN_DEPTH_MAX || js_check_stack_overflow(writer->ctx->rt, 0)) return false;
  if (js_poll_interrupts(writer->ctx)) {
    // The next poll raises it again.
    JS_FreeValue(writer->ctx, JS_GetException(writer->ctx));
    return false;
  }
  return object->class_id == JS_CLASS_ARRAY ? json_write_array(writer, object, depth)
                                            : json_write_object(writer, object, depth);
}

static bool json_write_value(JsonWriter *writer, JSValueConst value, int depth) {
  Buf *out = writer->out;
  switch (JS_VALUE_GET_NORM_TAG(value)) {
  case JS_TAG_OBJECT: return json_write_container(writer, JS_VALUE_GET_OBJ(value), depth);
  case JS_TAG_STRING: json_write_string(out, JS_VALUE_GET_STRING(value)); return true;
  case JS_TAG_STRING_ROPE: {
    JSValue flat = JS_ToString(writer->ctx, value);
    json_write_string(out, JS_VALUE_GET_STRING(flat));
    JS_FreeValue(writer->ctx, flat);
    return true;
  }
  case JS_TAG_INT: {
    char *digits = buf_reserve(out, NUMBER_TEXT_MAX);
    out->len += number_write_int(digits, JS_VALUE_GET_INT(value));
    return true;
  }
  case JS_TAG_FLOAT64: {
    double number = JS_VALUE_GET_FLOAT64(value);
    if (!isfinite(number)) return !writer->finite_only && json_write_value(writer, JS_NULL, depth);
    char *digits = buf_reserve(out, NUMBER_TEXT_MAX);
    out->len += number_write(digits, number == 0 ? 0 : number);
    return true;
  }
  case JS_TAG_BOOL:
    if (JS_VALUE_GET_BOOL(value))
      buf_str(out, STR("true"));
    else
      buf_str(out, STR("false"));
    return true;
  case JS_TAG_NULL: buf_str(out, STR("null")); return true;
  default: return false;
  }
}

bool engine_write_plain_json(JSContext *ctx, JSValueConst value, Buf *out) {
  JsonWriter writer = {ctx, out, .finite_only = true};
  return json_write_value(&writer, value, 0);
}

// Undefined if the value is not plain.
static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap) {
  Buf out = {.heap = &sandbox_heap};
  JsonWriter writer = {ctx, &out};
  if (JS_VALUE_GET_TAG(gap) == JS_TAG_INT) {
    writer.gap = str_take(STR("          "), max_int(JS_VALUE_GET_INT(gap), 0));
  } else if (!JS_IsUndefined(gap)) {
    return JS_UNDEFINED;
  }
  JSValue text =
      json_write_value(&writer, value, 0) ? decode_text(ctx, buf_view(&out), false) : JS_UNDEFINED;
  buf_free(&out);
  return text;
}

// For QuickJS's own writer. Deep down it looks only now and then, or the looking would be
// quadratic; a cycle goes on repeating until it is seen.
static bool closes_cycle(JSObject *stack, JSObject *object) {
  uint32_t depth = stack->u.array.count;
  if (depth > JSON_PLAIN_DEPTH_MAX && depth % 128 != 0) return false;
  for (uint32_t i = 0; i < depth; i++) {
    if (JS_VALUE_GET_OBJ(stack->u.array.u.values[i]) == object) return true;
  }
  return false;
}
