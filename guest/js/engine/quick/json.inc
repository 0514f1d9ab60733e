// Short ways through JSON.stringify, and through JSON.parse with a reviver.

// Undefined if the value is not plain.
static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap) {
  Buf out = {.heap = &sandbox_heap};
  JsonWriter writer = {ctx, &out};
  if (JS_VALUE_GET_TAG(gap) == JS_TAG_INT) {
    writer.gap = str_take(STR("          "), max_int(JS_VALUE_GET_INT(gap), 0));
  } else if (JS_VALUE_GET_TAG(gap) == JS_TAG_STRING && JS_VALUE_GET_STRING(gap)->len == 1 &&
             string_get(JS_VALUE_GET_STRING(gap), 0) == '\t') {
    writer.gap = STR("\t");
  } else if (!JS_IsUndefined(gap)) {
    return JS_UNDEFINED;
  }
  JSValue text =
      json_write_value(&writer, value, 0) ? decode_text(ctx, buf_view(&out), false) : JS_UNDEFINED;
  buf_free(&out);
  return text;
}

static bool needs_only_quotes(JSString *text) {
  const uint8_t *end = str8(text) + text->len;
  return !text->is_wide_char && json_skip_plain(str8(text), end) == end;
}

static bool may_read_argument(JSValueConst function, int index) {
  const JSFunctionBytecode *code = JS_GetFunctionBytecode(function);
  if (!code || code->arg_count > index) return true;
  const uint8_t *at = code->byte_code_buf, *end = at + code->byte_code_len;
  for (; at < end; at += short_opcode_info(*at).size) {
    if (*at == OP_rest || *at == OP_special_object) return true;
  }
  return false;
}

// Takes over `value`, if the key is one that a literal could have made.
static bool replace_plain_member(JSContext *ctx, JSValueConst object, JSAtom key, JSValue value) {
  JSProperty *property;
  const JSShapeProperty *entry = find_own_property(&property, JS_VALUE_GET_OBJ(object), key);
  if (!entry || entry->flags != JS_PROP_C_W_E) return false;
  set_value(ctx, &property->u.value, value);
  return true;
}

// For a reviver that cannot see its third argument. Takes over `value`.
static JSValue revive_without_source(JSContext *ctx, JSValue value, JSValueConst reviver) {
  JSValue root = JS_NewObject(ctx);
  JS_DefinePropertyValue(ctx, root, JS_ATOM_empty_string, value, JS_PROP_C_W_E);
  JSValue revived = internalize_json_property(ctx, root, JS_ATOM_empty_string, reviver, NULL, NULL);
  JS_FreeValue(ctx, root);
  return revived;
}
