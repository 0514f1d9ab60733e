// Short ways through the methods of RegExp.

static const char flag_letters[] = "dgimsuvy";
static const uint16_t flag_bits[] = {LRE_FLAG_INDICES,      LRE_FLAG_GLOBAL, LRE_FLAG_IGNORECASE,
                                     LRE_FLAG_MULTILINE,    LRE_FLAG_DOTALL, LRE_FLAG_UNICODE,
                                     LRE_FLAG_UNICODE_SETS, LRE_FLAG_STICKY};

static JSValue new_flags_text(JSContext *ctx, JSObject *regexp) {
  char text[countof(flag_bits)];
  int flags = lre_get_flags(str8(regexp->u.regexp.bytecode)), length = 0;
  for (size_t i = 0; i < countof(flag_bits); i++) {
    if (flags & flag_bits[i]) text[length++] = flag_letters[i];
  }
  if (length == 1) return js_new_string_char(ctx, text[0]);
  return length > 0 ? js_new_string8_len(ctx, text, length) : js_empty_string(ctx->rt);
}

static void append_groups(JSContext *ctx, JSValueConst list, JSString *text, const uint8_t *code,
                          uint8_t **capture) {
  for (int i = 2; i < 2 * lre_get_capture_count(code); i += 2) {
    JSValue group = JS_UNDEFINED;
    if (capture[i] && capture[i + 1]) {
      group = js_sub_string(ctx, text, (capture[i] - str8(text)) >> text->is_wide_char,
                            (capture[i + 1] - str8(text)) >> text->is_wide_char);
    }
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(list), group, 0);
  }
}

static JSValue split_by_bytecode(JSContext *ctx, JSString *text, const JSRegExp *regexp,
                                 uint8_t **capture) {
  const uint8_t *base = str8(text), *code = str8(regexp->bytecode);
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
    JSValue value =
        shift ? js_sub_string(ctx, text, piece, start) : split_piece(ctx, text, piece, start);
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(pieces), value, 0);
    append_groups(ctx, pieces, text, code, capture);
    match = start;
    from = piece = end;
  }
  add_fast_array_element(ctx, JS_VALUE_GET_OBJ(pieces), js_sub_string(ctx, text, piece, length), 0);
  if (match >= 0) note_match(ctx, regexp, text, match);
  return pieces;
}

static bool has_standard_species(JSContext *ctx) {
  JSProperty *getter;
  const JSShapeProperty *species =
      find_own_property(&getter, JS_VALUE_GET_OBJ(ctx->regexp_ctor), JS_ATOM_Symbol_species);
  return species && built_in_getter(species, getter) == js_get_this;
}

// Undefined unless the pattern is an ordinary one. The standard's way compiles a
// sticky copy of it and calls `exec` at every character.
static JSValue split_at_matches(JSContext *ctx, JSValueConst pattern, JSValueConst text) {
  JSRegExp *regexp = js_get_regexp(ctx, pattern, false);
  if (!regexp || !has_standard_species(ctx)) return JS_UNDEFINED;
  if (JS_VALUE_GET_TAG(text) != JS_TAG_STRING || JS_VALUE_GET_STRING(text)->len == 0) {
    return JS_UNDEFINED;
  }
  int is_standard = js_is_standard_regexp(ctx, pattern);
  if (is_standard <= 0) return is_standard < 0 ? JS_EXCEPTION : JS_UNDEFINED;
  const uint8_t *code = str8(regexp->bytecode);
  if (lre_get_flags(code) & LRE_FLAG_STICKY) return JS_UNDEFINED;
  uint8_t **capture = js_malloc(ctx, sizeof(*capture) * lre_get_alloc_count(code));
  JSValue pieces = split_by_bytecode(ctx, JS_VALUE_GET_STRING(text), regexp, capture);
  js_free(ctx, capture);
  return pieces;
}
