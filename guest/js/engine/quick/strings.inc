// Making, joining and splitting strings.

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

// Fills an empty buffer that is as wide as the text and has room.
static void repeat_characters(StringBuffer *out, JSString *text, int count) {
  size_t done = text->len << text->is_wide_char, size = done * count;
  uint8_t *bytes = str8(out->str);
  if (count > 0) memcpy(bytes, str8(text), done);
  for (; done < size; done *= 2) memcpy(bytes + done, bytes, MIN(done, size - done));
  out->len = text->len * count;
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

JSValue engine_share_text(JSContext *ctx, Slice text) {
  enum { SHARED_FROM = 32 << 10 };
  Str view = slice_view(text);
  // A short part would keep all of its blob alive.
  bool is_worth_it = view.len >= SHARED_FROM && view.len >= text.blob->cap / 2;
  if (!is_worth_it || view.len > JS_STRING_LEN_MAX || utf8_ascii_prefix(view) < view.len) {
    return engine_new_text(ctx, view);
  }
  JSString *string = js_alloc_string(ctx, sizeof(JSStringSlice), 0);
  *(JSStringSlice *)(string + 1) = (JSStringSlice){(void *)view.data, slice_retain(text).blob};
  string->kind = JS_STRING_KIND_SHARED;
  JS_GC_TYPE(string) = BORROWING_STRING;
  string->len = view.len;
  return JS_MKPTR(JS_TAG_STRING, string);
}
