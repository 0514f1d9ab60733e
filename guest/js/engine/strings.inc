// Making, joining, searching and splitting strings.

// For a string that does not hold its characters itself.
static no_inline void release_characters(JSRuntime *rt, JSString *string) {
  const JSStringSlice *slice = (void *)(string + 1);
  if (string->kind == JS_STRING_KIND_SLICE)
    js_free_string(rt, slice->parent);
  else if (string->kind == JS_STRING_KIND_SHARED)
    blob_release(slice->parent);
  else
    js_free_rt(rt, strv(string));
}

static JSValue ascii_string(JSContext *ctx, char character) {
  JSString **known = &ctx->rt->characters[(int)character];
  if (unlikely(!*known)) *known = JS_VALUE_GET_STRING(js_new_string8_len(ctx, &character, 1));
  return js_dup(JS_MKPTR(JS_TAG_STRING, *known));
}

// `*variable += tail`, if nothing else holds the variable's string. Then it takes over `tail`.
static bool append_in_place(JSContext *ctx, JSValue *variable, JSValue tail) {
  JSString *text = JS_VALUE_GET_STRING(*variable), *more = JS_VALUE_GET_STRING(tail);
  if (JS_VALUE_GET_TAG(tail) != JS_TAG_STRING || JS_REF_COUNT(text) != 1) return false;
  uint32_t length = text->len + more->len, is_wide = text->is_wide_char;
  if (text->atom_type || text->kind != JS_STRING_KIND_NORMAL || more->is_wide_char > is_wide ||
      more->len > JS_STRING_ROPE_SHORT_LEN || length > JS_STRING_LEN_MAX / 4) {
    return false;
  }
  size_t size = sizeof(JSString) + (length << is_wide) + 1;
  if (size > js_malloc_usable_size(ctx, text)) text = js_realloc(ctx, text, size + size / 2);
  if (is_wide) {
    copy_str16(str16(text) + text->len, more, 0, more->len);
  } else {
    memcpy(str8(text) + text->len, str8(more), more->len);
    str8(text)[length] = '\0';
  }
  text->len = length;
  *variable = JS_MKPTR(JS_TAG_STRING, text);
  JS_FreeValue(ctx, tail);
  return true;
}

static JSValue *writable_property(JSValueConst object, JSAtom key) {
  JSProperty *property;
  JSShapeProperty *entry =
      JS_IsObject(object) ? find_own_property(&property, JS_VALUE_GET_OBJ(object), key) : NULL;
  bool is_writable =
      entry && (entry->flags & (JS_PROP_TMASK | JS_PROP_WRITABLE)) == JS_PROP_WRITABLE;
  return is_writable ? &property->u.value : NULL;
}

// Where the next instruction stores the result of this addition, or NULL.
static JSValue *store_target(JSContext *ctx, const JSStackFrame *frame, const JSValue *sp) {
  const uint8_t *next = frame->cur_pc + (*frame->cur_pc == OP_dup);
  switch (*next) {
  case OP_put_loc_check: return &frame->var_buf[get_u16(next + 1)];
  case OP_set_loc8:
  case OP_put_loc8: return &frame->var_buf[next[1]];
  case OP_put_loc0 ... OP_put_loc3: return &frame->var_buf[*next - OP_put_loc0];
  case OP_set_loc0 ... OP_set_loc3: return &frame->var_buf[*next - OP_set_loc0];
  case OP_set_arg0 ... OP_set_arg3: return &frame->arg_buf[*next - OP_set_arg0];
  case OP_put_arg0 ... OP_put_arg3: return &frame->arg_buf[*next - OP_put_arg0];
  case OP_put_var_ref_check:
    return JS_VALUE_GET_OBJ(frame->cur_func)->u.func.var_refs[get_u16(next + 1)]->pvalue;
  case OP_put_var: return writable_property(ctx->global_var_obj, get_u32(next + 1));
  case OP_put_field:
    return next == frame->cur_pc ? writable_property(sp[-3], get_u32(next + 1)) : NULL;
  default: return NULL;
  }
}

// A rope that has been read holds its whole text on the left. This gives both holders that text.
static bool unwrap_rope(JSContext *ctx, JSValue *variable, JSValue *operand) {
  const JSStringRope *rope = JS_VALUE_GET_STRING_ROPE(*operand);
  if (string_rope_get_len(rope->right) > 0 || JS_VALUE_GET_TAG(rope->left) != JS_TAG_STRING) {
    return false;
  }
  set_value(ctx, variable, js_dup(rope->left));
  set_value(ctx, operand, js_dup(*variable));
  return JS_REF_COUNT(JS_VALUE_GET_STRING(*variable)) == 2;
}

// For OP_add in `text += more`, where only the stack and the variable hold the text.
static no_inline bool add_in_place(JSContext *ctx, const JSStackFrame *frame, JSValue *sp) {
  if (!JS_IsString(sp[-2]) || JS_REF_COUNT(JS_VALUE_GET_PTR(sp[-2])) != 2) return false;
  JSValue *variable = store_target(ctx, frame, sp);
  if (!variable || !JS_IsString(*variable) ||
      JS_VALUE_GET_PTR(*variable) != JS_VALUE_GET_PTR(sp[-2])) {
    return false;
  }
  if (JS_VALUE_GET_TAG(*variable) == JS_TAG_STRING_ROPE && !unwrap_rope(ctx, variable, &sp[-2])) {
    return false;
  }
  JSString *text = JS_VALUE_GET_STRING(sp[-2]);
  if (JS_IsNumber(sp[-1])) sp[-1] = JS_ToString(ctx, sp[-1]);
  JS_REF_COUNT(text)--;
  bool is_done = append_in_place(ctx, variable, sp[-1]);
  sp[-2] = js_dup(*variable);
  return is_done;
}

// A template's text, if it is short and made of numbers and 8-bit strings. Or undefined.
static JSValue concat_short(JSContext *ctx, JSValueConst first, int count, JSValueConst *rest) {
  enum { SHORT_MAX = 256 };
  char text[SHORT_MAX + NUMBER_TEXT_MAX];
  size_t length = 0;
  for (int i = -1; i < count; i++) {
    JSValueConst part = i < 0 ? first : rest[i];
    if (length > SHORT_MAX) return JS_UNDEFINED;
    if (JS_VALUE_GET_TAG(part) == JS_TAG_STRING) {
      JSString *string = JS_VALUE_GET_STRING(part);
      if (string->is_wide_char || string->len > SHORT_MAX - length) return JS_UNDEFINED;
      memcpy(text + length, str8(string), string->len);
      length += string->len;
    } else if (JS_VALUE_GET_TAG(part) == JS_TAG_INT) {
      length += number_write_int(text + length, JS_VALUE_GET_INT(part));
    } else if (JS_IsNumber(part)) {
      length += number_write(text + length, JS_VALUE_GET_FLOAT64(part) + 0.0);
    } else {
      return JS_UNDEFINED;
    }
  }
  return length > 0 ? js_new_string8_len(ctx, text, length) : js_empty_string(ctx->rt);
}

// Fills an empty buffer that is as wide as the text and has room.
static void repeat_characters(StringBuffer *out, JSString *text, int count) {
  size_t done = text->len << text->is_wide_char, size = done * count;
  uint8_t *bytes = str8(out->str);
  if (count > 0) memcpy(bytes, str8(text), done);
  for (; done < size; done *= 2) memcpy(bytes + done, bytes, MIN(done, size - done));
  out->len = text->len * count;
}

// `wanted` has characters as wide as those of `text`.
static int find_units(JSString *text, Str wanted, int from) {
  int shift = text->is_wide_char;
  Str all = {(const char *)str8(text), text->len << shift};
  for (size_t at = from << shift;; at++) {
    const char *found = str_find(str_drop(all, at), wanted);
    if (!found) return -1;
    at = found - all.data;
    if (!(at & shift)) return at >> shift;
    if (work_interrupted(wanted.len / 32)) return -1;
  }
}

static int string_indexof(JSString *text, JSString *needle, int from) {
  uint32_t length = needle->len, size = length << text->is_wide_char;
  if (length > text->len - from) return -1;
  if (needle->is_wide_char == text->is_wide_char || length == 0) {
    return find_units(text, (Str){(const char *)str8(needle), size}, from);
  }
  for (uint32_t i = 0; needle->is_wide_char && i < length; i++) {
    if (str16(needle)[i] > UINT8_MAX) return -1;
  }
  char *units = heap_alloc(&sandbox_heap, size);
  engine_write_units(JS_MKPTR(JS_TAG_STRING, needle), text->is_wide_char, units);
  int found = find_units(text, (Str){units, size}, from);
  heap_free(&sandbox_heap, units);
  return found;
}

// For at most 15 characters, where 16 can be read: one store copies them.
static inline JSValue new_short_string(JSContext *ctx, const uint8_t *characters, int length) {
  JSString *string = js_alloc_string(ctx, 15, 0);
  uint8_t *bytes = (uint8_t *)(string + 1);
  simd_store(bytes, simd_load(characters));
  bytes[length] = '\0';
  string->len = length;
  return JS_MKPTR(JS_TAG_STRING, string);
}

static JSValue split_piece(JSContext *ctx, JSString *text, int start, int end) {
  if (end - start < 2 || end - start > 15 || text->len - start < 16) {
    return js_sub_string(ctx, text, start, end);
  }
  return new_short_string(ctx, str8(text) + start, end - start);
}

static inline uint32_t match_from(const uint8_t *bytes, int at, int length, uint8_t byte) {
  if (length - at >= 16) return simd_match(bytes + at, byte);
  if (length >= 16) return simd_match(bytes + length - 16, byte) >> (16 - (length - at));
  uint32_t mask = 0;
  for (int i = at; i < length; i++) mask |= (uint32_t)(bytes[i] == byte) << (i - at);
  return mask;
}

// For a string of 8-bit characters.
static JSValue split_at_byte(JSContext *ctx, JSString *text, uint8_t separator) {
  const uint8_t *bytes = str8(text);
  int length = text->len, count = 1, start = 0;
  for (int at = 0; at < length; at += 16) {
    count += __builtin_popcount(match_from(bytes, at, length, separator));
  }
  JSValue array = JS_NewArray(ctx);
  JSObject *pieces = JS_VALUE_GET_OBJ(array);
  size_mul(count, sizeof(JSValue));
  expand_fast_array(ctx, pieces, count);
  JSValue *out = pieces->u.array.u.values;
  for (int at = 0; at < length; at += 16) {
    if (unlikely(js_poll_interrupts(ctx))) {
      pieces->u.array.count = out - pieces->u.array.u.values;
      return JS_FreeValue(ctx, array), JS_EXCEPTION;
    }
    for (uint32_t mask = match_from(bytes, at, length, separator); mask; mask &= mask - 1) {
      int end = at + ctz32(mask);
      *out++ = split_piece(ctx, text, start, end);
      start = end + 1;
    }
  }
  *out = split_piece(ctx, text, start, length);
  pieces->u.array.count = count;
  pieces->prop[0].u.value = js_int32(count);
  return array;
}
