// JSON.stringify for plain data. It runs no script, so on meeting anything else it can give up and
// leave the whole value to QuickJS. A cycle is left to it too, by running out of depth.

enum { JSON_PLAIN_DEPTH_MAX = 100 };

typedef struct {
  JSContext *ctx;
  Buf *out;
  Str gap;
  bool is_lossless; // gives up on what JSON would drop: NaN, or the private fields of an instance
} JsonWriter;

static void json_write_character(Buf *out, uint32_t code) {
  if (code == '"' || code == '\\' || (code >= '\b' && code <= '\r' && code != '\v')) {
    buf_byte(out, '\\');
    buf_byte(out, code < ' ' ? "btn fr"[code - '\b'] : code);
  } else if (code < ' ' || is_surrogate(code)) {
    buf_printf(out, "\\u%04x", code);
  } else {
    buf_utf8(out, code);
  }
}

static inline bool json_is_plain(uint32_t code) {
  return code >= ' ' && code < 0x80 && code != '"' && code != '\\';
}

// Copies plain characters from `from` on, and returns where they end. `out` has room for them all.
static ALWAYS_INLINE size_t json_copy_plain(JSString *string, size_t from, char *out) {
  size_t length = string->len, i = from;
  if (string->is_wide_char) {
    const uint16_t *units = str16(string);
    for (; i < length && json_is_plain(units[i]); i++) *out++ = units[i];
    return i;
  }
  const uint8_t *bytes = str8(string);
  for (; length - i >= 16; i += 16, out += 16) {
    simd_store(out, simd_load(bytes + i));
    uint32_t special = json_special_bytes(simd_load(bytes + i));
    if (special) return i + ctz32(special);
  }
  for (; i < length && json_is_plain(bytes[i]); i++) *out++ = bytes[i];
  return i;
}

static void json_write_string(Buf *out, JSString *string) {
  size_t length = string->len;
  buf_byte(out, '"');
  for (size_t i = 0;;) {
    size_t end = json_copy_plain(string, i, buf_reserve(out, length - i + 1));
    out->len += end - i;
    if ((i = end) == length) break;
    json_write_character(out, string->is_wide_char ? next_character(str16(string), length, &i)
                                                   : str8(string)[i++]);
  }
  out->data[out->len++] = '"';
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

static ALWAYS_INLINE bool json_write_member(JsonWriter *writer, JSObject *object, int index,
                                            int depth) {
  const JSShapeProperty *entry = &get_shape_prop(object->shape)[index];
  if (entry->atom == JS_ATOM_NULL || !(entry->flags & JS_PROP_ENUMERABLE)) return true;
  if (entry->flags & JS_PROP_TMASK) return false;
  JSValue value = object->prop[index].u.value;
  bool is_index = __JS_AtomIsTaggedInt(entry->atom);
  JSString *name = is_index ? NULL : writer->ctx->rt->atom_array[entry->atom];
  if (JS_IsUndefined(value) || (name && name->atom_type != JS_ATOM_TYPE_STRING)) return true;
  uint32_t large;
  if (name && name->len == 10 && JS_AtomIsArrayIndex(writer->ctx, &large, entry->atom))
    return false;
  Buf *out = writer->out;
  if (out->data[out->len - 1] != '{') buf_byte(out, ',');
  json_write_break(writer, depth + 1);
  if (name) {
    json_write_string(out, name);
  } else {
    buf_byte(out, '"');
    buf_int(out, __JS_AtomToUInt32(entry->atom));
    buf_byte(out, '"');
  }
  buf_byte(out, ':');
  if (writer->gap.len > 0) buf_byte(out, ' ');
  return json_write_value(writer, value, depth + 1);
}

// Keys that are array indexes go first, in order. NULL if there are none.
static SortKey *json_order_keys(JSShape *shape) {
  const JSShapeProperty *entries = get_shape_prop(shape);
  uint32_t count = shape->prop_count, i = 0;
  while (i < count && !__JS_AtomIsTaggedInt(entries[i].atom)) i++;
  if (i == count) return NULL;
  SortKey *keys = heap_alloc(&sandbox_heap, size_mul(count, 2 * sizeof(SortKey)));
  for (i = 0; i < count; i++) {
    JSAtom key = entries[i].atom;
    keys[i] = (SortKey){__JS_AtomIsTaggedInt(key) ? __JS_AtomToUInt32(key) : UINT32_MAX, i};
  }
  sort_keys(keys, keys + count, count);
  return keys;
}

static bool json_write_object(JsonWriter *writer, JSObject *object, int depth) {
  Buf *out = writer->out;
  SortKey *order = json_order_keys(object->shape);
  bool is_plain = true;
  buf_byte(out, '{');
  for (int i = 0; is_plain && i < object->shape->prop_count; i++) {
    is_plain = json_write_member(writer, object, order ? order[i].index : i, depth);
  }
  heap_free(&sandbox_heap, order);
  if (out->data[out->len - 1] != '{') json_write_break(writer, depth);
  buf_byte(out, '}');
  return is_plain;
}

// A method that has never been read is still to be made, and so is the built-in one.
static bool is_built_in_method(JSContext *ctx, JSObject *owner, JSAtom key, void *code, int magic) {
  JSProperty *property;
  const JSShapeProperty *entry = find_own_property(&property, owner, key);
  if (!entry || (entry->flags & JS_PROP_TMASK)) {
    return entry && (entry->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT;
  }
  return JS_IsCFunction(ctx, property->u.value, code, magic);
}

static no_inline bool json_write_date(JsonWriter *writer, JSObject *date) {
  enum { AS_ISO = 0x23 };
  JSContext *ctx = writer->ctx;
  JSObject *prototype = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_DATE]);
  JSAtom to_iso = JS_NewAtom(ctx, "toISOString");
  bool is_standard = date->shape->prop_count == 0 && date->shape->proto == prototype &&
                     is_built_in_method(ctx, prototype, JS_ATOM_toJSON, js_date_toJSON, 0) &&
                     is_built_in_method(ctx, prototype, JS_ATOM_valueOf, js_date_getTime, 0) &&
                     is_built_in_method(ctx, prototype, JS_ATOM_Symbol_toPrimitive,
                                        js_date_Symbol_toPrimitive, 0) &&
                     is_built_in_method(ctx, prototype, to_iso, get_date_string, AS_ISO);
  JS_FreeAtom(ctx, to_iso);
  if (!is_standard) return false;
  if (JS_VALUE_IS_NAN(date->u.object_data)) return json_write_value(writer, JS_NAN, 0);
  JSValue text = get_date_string(ctx, JS_MKPTR(JS_TAG_OBJECT, date), 0, NULL, AS_ISO);
  json_write_string(writer->out, JS_VALUE_GET_STRING(text));
  JS_FreeValue(ctx, text);
  return true;
}

static bool json_write_container(JsonWriter *writer, JSObject *object, int depth) {
  if (object->class_id == JS_CLASS_DATE) return json_write_date(writer, object);
  if (writer->is_lossless &&
      object->shape->proto != JS_VALUE_GET_OBJ(writer->ctx->class_proto[object->class_id])) {
    return false;
  }
  for (JSObject *p = object; p; p = next_prototype(writer->ctx, p)) {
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
    if (!isfinite(number)) return !writer->is_lossless && json_write_value(writer, JS_NULL, depth);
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
  JsonWriter writer = {ctx, out, .is_lossless = true};
  return json_write_value(&writer, value, 0);
}
