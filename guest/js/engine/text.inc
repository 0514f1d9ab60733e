// Strings to and from UTF-8.

// One character, or U+FFFD for the longest start of one that is valid, as the Encoding Standard
// says. `bytes` starts with one that is not ASCII.
static no_inline uint32_t decode_any_character(const uint8_t *bytes, const uint8_t *end,
                                               bool surrogates, int *size) {
  uint32_t lead = bytes[0];
  *size = 1;
  if (lead < 0xC2 || lead > 0xF4) return UTF8_REPLACEMENT;
  int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  uint32_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint32_t high = lead == 0xED && !surrogates ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  uint32_t code = lead & (0x3F >> more);
  for (bytes++; more > 0; more--, bytes++, ++*size, low = 0x80, high = 0xBF) {
    if (bytes == end || *bytes < low || *bytes > high) return UTF8_REPLACEMENT;
    code = code << 6 | (*bytes & 0x3F);
  }
  return code;
}

static ALWAYS_INLINE uint32_t decode_character(const uint8_t **at, const uint8_t *end,
                                               bool surrogates) {
  const uint8_t *bytes = *at;
  uint32_t lead = bytes[0];
  if (likely(end - bytes >= 3 && (bytes[1] & 0xC0) == 0x80)) {
    uint32_t two = (lead & 0x1F) << 6 | (bytes[1] & 0x3F), three = two << 6 | (bytes[2] & 0x3F);
    if (lead >= 0xC2 && lead < 0xE0) return *at += 2, two;
    bool is_usual = lead > 0xE0 && lead < 0xF0 && lead != 0xED;
    if (is_usual && (bytes[2] & 0xC0) == 0x80) return *at += 3, three;
  }
  int size;
  uint32_t code = decode_any_character(bytes, end, surrogates, &size);
  return *at += size, code;
}

static JSValue shrink_string(JSContext *ctx, JSString *string, size_t length) {
  if (!string->is_wide_char) str8(string)[length] = '\0';
  if (string->len - length > 32) {
    string = js_realloc(ctx, string, sizeof(JSString) + (length << string->is_wide_char) + 1);
  }
  string->len = length;
  return JS_MKPTR(JS_TAG_STRING, string);
}

typedef uint16_t Units16 __attribute__((vector_size(32)));

static ALWAYS_INLINE void store_widened(void *out, Bytes16 bytes) {
  Units16 units = __builtin_convertvector(bytes, Units16);
  memcpy(out, &units, sizeof(units));
}

static JSValue decode_wide(JSContext *ctx, const uint8_t *at, const uint8_t *end, bool surrogates) {
  JSString *string = js_alloc_string(ctx, end - at, 1);
  if (!string) return JS_EXCEPTION;
  uint16_t *out = str16(string);
  while (at < end) {
    uint32_t code = *at;
    if (code >= 0x80) {
      code = decode_character(&at, end, surrogates);
    } else if (end - at >= 16 && at[1] < 0x80) {
      Bytes16 bytes = simd_load(at);
      store_widened(out, bytes);
      uint32_t others = simd_mask((Test16)bytes);
      if (likely(others == 0))
        at += 16, out += 16;
      else
        at += ctz32(others), out += ctz32(others);
      continue;
    } else {
      at++;
    }
    if (unlikely(code > 0xFFFF)) {
      *out++ = get_hi_surrogate(code);
      code = get_lo_surrogate(code);
    }
    *out++ = code;
  }
  return shrink_string(ctx, string, out - str16(string));
}

static JSValue decode_text(JSContext *ctx, Str text, bool surrogates) {
  if (text.len == 0) return js_empty_string(ctx->rt);
  if (text.len > JS_STRING_LEN_MAX) return JS_ThrowRangeError(ctx, "invalid string length");
  const uint8_t *start = (const uint8_t *)text.data, *at = start, *end = start + text.len;
  JSString *string = js_alloc_string(ctx, text.len, 0);
  if (!string) return JS_EXCEPTION;
  uint8_t *out = str8(string);
  while (at < end) {
    if (end - at >= 16) {
      Bytes16 bytes = simd_load(at);
      simd_store(out, bytes);
      uint32_t others = simd_mask((Test16)bytes);
      if (likely(others == 0)) {
        at += 16;
        out += 16;
        continue;
      }
      at += ctz32(others);
      out += ctz32(others);
    }
    uint32_t code = *at < 0x80 ? *at++ : decode_character(&at, end, surrogates);
    if (code > 0xFF) {
      js_free(ctx, string);
      return decode_wide(ctx, start, end, surrogates);
    }
    *out++ = code;
  }
  return shrink_string(ctx, string, out - str8(string));
}

JSValue engine_new_text(JSContext *ctx, Str text) { return decode_text(ctx, text, false); }

// The character at `*index`, where a surrogate without its partner stands for itself.
static inline uint32_t next_character(const uint16_t *units, size_t count, size_t *index) {
  uint32_t code = units[(*index)++];
  if (is_hi_surrogate(code) && *index < count && is_lo_surrogate(units[*index])) {
    return from_surrogate(code, units[(*index)++]);
  }
  return code;
}

static const char *encode_wide(JSContext *ctx, JSString *string, bool surrogates, size_t *size) {
  const uint16_t *units = str16(string);
  size_t count = string->len, most = count;
  for (size_t i = 0; i < count; i++) most += (units[i] >= 0x80) + (units[i] >= 0x800);
  JSString *encoded = js_alloc_string(ctx, size_of(most), 0);
  if (!encoded) return NULL;
  uint8_t *out = str8(encoded);
  for (size_t i = 0; i < count;) {
    uint64_t four;
    if (count - i >= 4 && (memcpy(&four, units + i, 8), (four & 0xFF80FF80FF80FF80) == 0)) {
      four |= four >> 8;
      put_u32(out, (uint32_t)(four & 0xFFFF) | (uint32_t)(four >> 32) << 16);
      out += 4;
      i += 4;
      continue;
    }
    uint32_t code = next_character(units, count, &i);
    out += utf8_encode(out, is_surrogate(code) && !surrogates ? UTF8_REPLACEMENT : code);
  }
  *out = '\0';
  *size = encoded->len = out - str8(encoded);
  return (const char *)str8(encoded);
}

static const char *encode_narrow(JSContext *ctx, JSString *string, size_t *size) {
  Str rest = {(const char *)str8(string), string->len};
  size_t ascii = utf8_ascii_prefix(rest);
  if (ascii == rest.len && string->kind == JS_STRING_KIND_NORMAL) {
    JS_REF_COUNT(string)++;
    *size = rest.len;
    return rest.data;
  }
  JSString *encoded = js_alloc_string(ctx, size_of(2 * (uint64_t)rest.len - ascii), 0);
  uint8_t *out = str8(encoded);
  for (;; ascii = utf8_ascii_prefix(rest)) {
    memcpy(out, rest.data, ascii);
    out += ascii;
    if (ascii == rest.len) break;
    out += utf8_encode(out, (uint8_t)rest.data[ascii]);
    rest = str_drop(rest, ascii + 1);
  }
  *size = out - str8(encoded);
  return (const char *)str8(JS_VALUE_GET_STRING(shrink_string(ctx, encoded, *size)));
}

const char *engine_text(JSContext *ctx, JSValueConst value, size_t *size) {
  JSValue flat = JS_ToString(ctx, value);
  if (JS_IsException(flat)) return NULL;
  JSString *string = JS_VALUE_GET_STRING(flat);
  const char *text = string->is_wide_char ? encode_wide(ctx, string, false, size)
                                          : encode_narrow(ctx, string, size);
  JS_FreeValue(ctx, flat);
  return text;
}

JSValue engine_new_latin1(JSContext *ctx, Str text) {
  if (text.len > JS_STRING_LEN_MAX) return JS_ThrowRangeError(ctx, "invalid string length");
  return js_new_string8_len(ctx, text.data, text.len);
}

void engine_write_units(JSValueConst flat, bool is_wide, void *out) {
  JSString *string = JS_VALUE_GET_STRING(flat);
  if (is_wide) return copy_str16(out, string, 0, string->len);
  if (!string->is_wide_char) return (void)memcpy(out, str8(string), string->len);
  for (uint32_t i = 0; i < string->len; i++) ((uint8_t *)out)[i] = str16(string)[i];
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
