// Text to bytes and back, and searching in bytes. Encodings are given by their plain names.
#include "js/engine/engine.h"
#include "js/library.h"
#include "lib/codec/base64.h"
#include "lib/codec/digest.h"
#include "lib/text/utf8.h"

// In the order of internal/encodings.js.
typedef enum { UTF8, UTF16, LATIN1, ASCII, HEX, BASE64, BASE64URL } Encoding;

static Encoding encoding_of(JSContext *ctx, JSValueConst value) {
  int32_t number = 0;
  JS_ToInt32(ctx, &number, value);
  return (Encoding)number;
}

static JSValue new_array_buffer(JSContext *ctx, Str bytes) {
  return JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
}

static JSValue encode_units(JSContext *ctx, JSValueConst value, bool is_wide) {
  JSValue text = JS_ToString(ctx, value), buffer = JS_EXCEPTION;
  int64_t count;
  size_t size;
  if (!JS_IsException(text) && JS_GetLength(ctx, text, &count) == 0) {
    buffer = new_array_buffer(ctx, (Str){NULL, (size_t)count << is_wide});
  }
  if (!JS_IsException(buffer)) {
    engine_write_units(text, is_wide, JS_GetArrayBuffer(ctx, &size, buffer));
  }
  JS_FreeValue(ctx, text);
  return buffer;
}

// Stops at the first pair that is not hexadecimal.
static void parse_hex(Buf *out, Str text) {
  char *bytes = buf_reserve(out, text.len / 2);
  size_t count = 0;
  for (; count < text.len / 2; count++) {
    int high = ascii_hex_value(text.data[2 * count]);
    int low = ascii_hex_value(text.data[2 * count + 1]);
    if (high < 0 || low < 0) break;
    bytes[count] = (char)(high << 4 | low);
  }
  out->len += count;
}

static JSValue encode_text(JSContext *ctx, JSValueConst value, Encoding encoding) {
  Str text;
  if (!js_text(ctx, value, &text)) return JS_EXCEPTION;
  Buf out = {.heap = &js_task(ctx)->heap};
  if (encoding == HEX)
    parse_hex(&out, text);
  else if (encoding != UTF8)
    base64_decode(&out, text, BASE64_FORGIVING);
  JSValue result = js_interrupted(ctx, (uint32_t)(text.len / 16))
                       ? JS_EXCEPTION
                       : new_array_buffer(ctx, encoding == UTF8 ? text : buf_view(&out));
  buf_free(&out);
  js_text_free(ctx, text);
  return result;
}

// (text, encoding): an ArrayBuffer.
JS_FUNCTION(encode) {
  Encoding encoding = encoding_of(ctx, argv[1]);
  bool by_units = encoding == UTF16 || encoding == LATIN1 || encoding == ASCII;
  return by_units ? encode_units(ctx, argv[0], encoding == UTF16)
                  : encode_text(ctx, argv[0], encoding);
}

// (bytes, encoding, start, end): a string. An end of -1 is that of the bytes.
JS_FUNCTION(decode) {
  Encoding encoding = encoding_of(ctx, argv[1]);
  uint32_t start, end;
  Str bytes;
  if (JS_ToUint32(ctx, &start, argv[2]) || JS_ToUint32(ctx, &end, argv[3])) return JS_EXCEPTION;
  if (!js_bytes(ctx, argv[0], &bytes)) return JS_EXCEPTION;
  bytes = str_take(bytes, end);
  bytes = str_drop(bytes, MIN(start, bytes.len));
  if (js_interrupted(ctx, (uint32_t)(bytes.len / 16))) return JS_EXCEPTION;
  if (encoding == UTF8 || bytes.len == 0) return js_new_text(ctx, bytes);
  if (encoding == LATIN1) return engine_new_latin1(ctx, bytes);
  Buf out = {.heap = &js_task(ctx)->heap};
  switch (encoding) {
  case HEX: buf_hex(&out, bytes); break;
  case BASE64: base64_encode(&out, bytes, 0); break;
  case BASE64URL: base64_encode(&out, bytes, BASE64_URL | BASE64_NO_PADDING); break;
  default: buf_str(&out, bytes); // which aligns UTF-16
  }
  for (size_t i = 0; encoding == ASCII && i < out.len; i++) out.data[i] &= 0x7F;
  JSValue text = encoding == UTF16 ? JS_NewStringUTF16(ctx, (const uint16_t *)out.data, out.len / 2)
                                   : engine_new_latin1(ctx, buf_view(&out));
  buf_free(&out);
  return text;
}

JS_FUNCTION(utf8_size) {
  Str text;
  if (!js_text(ctx, argv[0], &text)) return JS_EXCEPTION;
  js_text_free(ctx, text);
  if (js_interrupted(ctx, (uint32_t)(text.len / 32))) return JS_EXCEPTION;
  return JS_NewInt64(ctx, (int64_t)text.len);
}

JS_FUNCTION(is_utf8) {
  Str bytes;
  if (!js_bytes(ctx, argv[0], &bytes)) return JS_EXCEPTION;
  if (js_interrupted(ctx, (uint32_t)(bytes.len / 32))) return JS_EXCEPTION;
  return JS_NewBool(ctx, utf8_valid_prefix(bytes) == bytes.len);
}

JS_FUNCTION(is_ascii) {
  Str bytes;
  if (!js_bytes(ctx, argv[0], &bytes)) return JS_EXCEPTION;
  if (js_interrupted(ctx, (uint32_t)(bytes.len / 32))) return JS_EXCEPTION;
  return JS_NewBool(ctx, utf8_ascii_prefix(bytes) == bytes.len);
}

JS_FUNCTION(compare) {
  Str a, b;
  if (!js_bytes(ctx, argv[0], &a) || !js_bytes(ctx, argv[1], &b)) return JS_EXCEPTION;
  if (js_interrupted(ctx, (uint32_t)(MIN(a.len, b.len) / 32))) return JS_EXCEPTION;
  int order = str_compare(a, b);
  return JS_NewInt32(ctx, (order > 0) - (order < 0));
}

// (bytes, needle, from): the first match at or after `from`, or -1.
JS_FUNCTION(find) {
  Str bytes, needle;
  uint32_t from;
  if (JS_ToUint32(ctx, &from, argv[2]) < 0) return JS_EXCEPTION;
  if (!js_bytes(ctx, argv[0], &bytes) || !js_bytes(ctx, argv[1], &needle)) return JS_EXCEPTION;
  if (js_interrupted(ctx, 1)) return JS_EXCEPTION;
  const char *match = from <= bytes.len ? str_find(str_drop(bytes, from), needle) : NULL;
  work_spend((uint32_t)((match ? (size_t)(match - bytes.data) - from : bytes.len) / 256));
  return JS_NewInt64(ctx, match ? match - bytes.data : -1);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("encode", 2, encode),      JS_CFUNC_DEF("decode", 4, decode),
    JS_CFUNC_DEF("utf8Size", 1, utf8_size), JS_CFUNC_DEF("isUtf8", 1, is_utf8),
    JS_CFUNC_DEF("isAscii", 1, is_ascii),   JS_CFUNC_DEF("compare", 2, compare),
    JS_CFUNC_DEF("find", 3, find),
};
JS_NATIVES(bytes, functions);
