// Strings to and from UTF-8, and the quick paths of what data work does most with text and
// numbers.

// One character, or U+FFFD for the longest start of one that is valid, as the Encoding Standard
// says. `*at` points at a byte that is not ASCII.
static inline uint32_t decode_character(const uint8_t **at, const uint8_t *end, bool surrogates) {
  uint32_t lead = *(*at)++;
  if (lead < 0xC2 || lead > 0xF4) return UTF8_REPLACEMENT;
  int more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  uint32_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint32_t high = lead == 0xED && !surrogates ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  uint32_t code = lead & (0x3F >> more);
  for (; more > 0; more--, low = 0x80, high = 0xBF) {
    if (*at == end || **at < low || **at > high) return UTF8_REPLACEMENT;
    code = code << 6 | (*(*at)++ & 0x3F);
  }
  return code;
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

static JSValue decode_wide(JSContext *ctx, const uint8_t *at, const uint8_t *end, bool surrogates) {
  JSString *string = js_alloc_string(ctx, end - at, 1);
  if (!string) return JS_EXCEPTION;
  uint16_t *out = str16(string);
  while (at < end) {
    if (end - at >= 16) {
      Bytes16 bytes = simd_load(at);
      Units16 units = __builtin_convertvector(bytes, Units16);
      memcpy(out, &units, sizeof(units));
      int ascii = ctz32(simd_mask((Test16)bytes) | 1 << 16);
      at += ascii;
      out += ascii;
      if (ascii == 16) continue;
    }
    uint32_t code = *at < 0x80 ? *at++ : decode_character(&at, end, surrogates);
    if (code > 0xFFFF) {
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

const char *engine_text(JSContext *ctx, JSValueConst value, size_t *size) {
  JSValue flat = JS_ToString(ctx, value);
  if (JS_IsException(flat)) return NULL;
  JSString *string = JS_VALUE_GET_STRING(flat);
  const char *text = string->is_wide_char ? encode_wide(ctx, string, false, size)
                                          : JS_ToCStringLen(ctx, size, flat);
  JS_FreeValue(ctx, flat);
  return text;
}

// Digits with an optional sign and point, few enough for one exact division.
static bool read_plain_decimal(JSString *text, JSValue *number) {
  if (text->is_wide_char || text->len == 0 || text->len > 15) return false;
  const uint8_t *at = str8(text), *end = at + text->len, *point = NULL;
  bool negative = *at == '-';
  at += negative;
  if (at == end || !is_digit(*at)) return false;
  int64_t digits = 0;
  for (; at < end; at++) {
    if (is_digit(*at))
      digits = digits * 10 + (*at - '0');
    else if (*at == '.' && !point)
      point = at;
    else
      return false;
  }
  double value = point ? (double)digits / number_powers_of_ten[end - point - 1] : (double)digits;
  *number = js_number(negative ? -value : value);
  return true;
}

// As fmod, which goes a bit at a time.
static double remainder_of(double dividend, double divisor) {
  bool is_easy = dividend > 0 && dividend < 0x1p63 && divisor >= 1 && divisor < 0x1p53 &&
                 divisor == trunc(divisor);
  if (!is_easy) return fmod(dividend, divisor);
  return (double)((int64_t)dividend % (int64_t)divisor) + (dividend - trunc(dividend));
}

static JSValue new_number_text(JSContext *ctx, double number) {
  char text[NUMBER_TEXT_MAX];
  return js_new_string8_len(ctx, text, number_write(text, number == 0 ? 0 : number));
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
  if (start == end || end - start > 15 || text->len - start < 16) {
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
