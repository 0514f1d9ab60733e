// RegExp.$1 and its like, and whether a pattern is as the standard made it.

// Only the place is kept, and the match is made again if a script asks about it.
static void note_match(JSContext *ctx, const JSRegExp *regexp, JSString *text, int start) {
  struct LastMatch earlier = ctx->last_match;
  JS_REF_COUNT(regexp->bytecode)++;
  JS_REF_COUNT(text)++;
  ctx->last_match = (struct LastMatch){regexp->bytecode, text, start};
  if (!earlier.code) return;
  js_free_string(ctx->rt, earlier.code);
  js_free_string(ctx->rt, earlier.text);
}

COLD_CODE_BEGIN

// `part` is a group's number, or one of the MATCH_ values.
static JSValue get_last_match(JSContext *ctx, JSValueConst self, int part) {
  (void)self;
  struct LastMatch last = ctx->last_match;
  if (!last.code) return js_empty_string(ctx->rt);
  const uint8_t *code = str8(last.code), *base = str8(last.text), *from = NULL, *to = NULL;
  int shift = last.text->is_wide_char, groups = lre_get_capture_count(code);
  uint8_t **capture = js_malloc(ctx, sizeof(*capture) * lre_get_alloc_count(code));
  int found = lre_exec(capture, code, base, last.start, last.text->len, shift, ctx);
  if (part == MATCH_LAST_GROUP) part = max_int(groups - 1, 1);
  if (found == 1 && part < 0) {
    from = part == MATCH_AFTER ? capture[1] : base;
    to = part == MATCH_BEFORE ? capture[0] : base + (last.text->len << shift);
  } else if (found == 1 && part < groups) {
    from = capture[2 * part];
    to = capture[2 * part + 1];
  }
  js_free(ctx, capture);
  if (found == LRE_RET_TIMEOUT) return engine_interrupt(ctx);
  if (!from || !to) return js_empty_string(ctx->rt);
  return js_sub_string(ctx, last.text, (from - base) >> shift, (to - base) >> shift);
}

COLD_CODE_END

// The C function behind a property's getter, or NULL.
static void *built_in_getter(const JSShapeProperty *entry, const JSProperty *property) {
  if ((entry->flags & JS_PROP_TMASK) != JS_PROP_GETSET) return NULL;
  const JSObject *getter = property->u.getset.getter;
  bool is_built_in = getter && getter->class_id == JS_CLASS_C_FUNCTION;
  return is_built_in ? getter->u.cfunc.c_function.getter : NULL;
}

// Whether `flags`, `global` and the rest are still the built-in getters, and no script added one.
static bool has_standard_flags(JSContext *ctx, JSObject *regexp) {
  enum { FLAGS = 8 };
  JSObject *prototype = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_REGEXP]);
  if (regexp->class_id != JS_CLASS_REGEXP || regexp->shape->prop_count != 1 ||
      regexp->shape->proto != prototype) {
    return false;
  }
  int getters = 0, bits = 0;
  for (int i = 0; i < prototype->shape->prop_count; i++) {
    const JSShapeProperty *entry = &get_shape_prop(prototype->shape)[i];
    if ((entry->flags & JS_PROP_TMASK) != JS_PROP_GETSET) continue;
    const void *getter = built_in_getter(entry, &prototype->prop[i]);
    if (!getter) return false;
    if (getter == js_regexp_get_flag) bits |= prototype->prop[i].u.getset.getter->u.cfunc.magic;
    getters += getter == js_regexp_get_flag || getter == js_regexp_get_flags;
  }
  return getters == FLAGS + 1 && __builtin_popcount(bits) == FLAGS;
}
