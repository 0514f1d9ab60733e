// Text, bytes and errors, between C and JavaScript.
#include "js/realm.h"

bool js_text(JSContext *ctx, JSValueConst value, Str *text) {
  text->data = engine_text(ctx, value, &text->len);
  return text->data != NULL;
}

void js_text_free(JSContext *ctx, Str text) { JS_FreeCString(ctx, text.data); }

JSValue js_new_text(JSContext *ctx, Str text) { return engine_new_text(ctx, text); }

JSValue js_share_text(JSContext *ctx, Slice text) {
  // A realm of `node` never frees its strings, and so would never give the blob back.
  return js_run(ctx)->is_main ? engine_share_text(ctx, text) : js_new_text(ctx, slice_view(text));
}

static bool view_field(JSContext *ctx, JSValueConst view, const char *name, size_t *field) {
  JSValue value = JS_GetPropertyStr(ctx, view, name);
  uint32_t number = 0;
  bool ok = JS_ToUint32(ctx, &number, value) == 0;
  JS_FreeValue(ctx, value);
  *field = number;
  return ok;
}

bool js_bytes(JSContext *ctx, JSValueConst value, Str *bytes) {
  size_t start = 0, length = 0, size = 0;
  JSValue buffer;
  if (JS_GetTypedArrayType(value) >= 0) {
    buffer = JS_GetTypedArrayBuffer(ctx, value, &start, &length, NULL);
  } else if (JS_IsDataView(value)) {
    if (!view_field(ctx, value, "byteOffset", &start)) return false;
    if (!view_field(ctx, value, "byteLength", &length)) return false;
    buffer = JS_GetPropertyStr(ctx, value, "buffer");
  } else if (JS_IsArrayBuffer(value)) {
    buffer = JS_DupValue(ctx, value);
    length = SIZE_MAX;
  } else {
    js_throw(ctx, "TypeError", "ERR_INVALID_ARG_TYPE",
             "The argument must be an instance of Buffer, TypedArray, DataView or ArrayBuffer");
    return false;
  }
  if (JS_IsException(buffer)) return false;
  const char *data = (const char *)JS_GetArrayBuffer(ctx, &size, buffer);
  JS_FreeValue(ctx, buffer);
  if (!data) return false;
  *bytes = str_take(str_drop((Str){data, size}, MIN(start, size)), length);
  return true;
}

bool js_data(JSContext *ctx, JSValueConst value, Str *data) {
  return (JS_IsString(value) ? js_text : js_bytes)(ctx, value, data);
}

void js_data_free(JSContext *ctx, JSValueConst value, Str data) {
  if (JS_IsString(value)) js_text_free(ctx, data);
}

JSValue js_new_buffer(JSContext *ctx, Str bytes) {
  // Loading the module runs code, which could move the bytes.
  JSValue array =
      JS_NewUint8ArrayCopy(ctx, (const uint8_t *)(bytes.len ? bytes.data : ""), bytes.len);
  if (JS_IsException(array)) return array;
  JSValue module = js_require(ctx, "buffer");
  JSValue type = JS_GetPropertyStr(ctx, module, "Buffer");
  JSValue prototype = JS_GetPropertyStr(ctx, type, "prototype");
  bool ok = !JS_IsException(prototype) && JS_SetPrototype(ctx, array, prototype) >= 0;
  JS_FreeValues(ctx, module, type, prototype);
  if (ok) return array;
  JS_FreeValue(ctx, array);
  return JS_EXCEPTION;
}

JSValue js_throw(JSContext *ctx, const char *type, const char *code, const char *format, ...) {
  Buf text = {.heap = &sandbox_heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&text, format, args);
  va_end(args);
  JSValue message = js_new_text(ctx, buf_view(&text));
  buf_free(&text);

  JSValue global = JS_GetGlobalObject(ctx);
  JSValue constructor = JS_GetPropertyStr(ctx, global, type);
  JSValue error =
      JS_IsException(constructor) ? constructor : JS_CallConstructor(ctx, constructor, 1, &message);
  JS_FreeValues(ctx, global, constructor, message);
  if (JS_IsException(error)) return error;
  if (code) JS_DefinePropertyValueStr(ctx, error, "code", JS_NewString(ctx, code), JS_PROP_C_W_E);
  return JS_Throw(ctx, error);
}
