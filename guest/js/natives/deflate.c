// Compression, for zlib. Both functions take (bytes, DeflateFormat, number) and give a Buffer.
#include "lib/codec/deflate.h"
#include "js/library.h"

typedef struct {
  Str data;
  int32_t format;
  uint32_t number;
} Arguments;

static bool read_arguments(JSContext *ctx, JSValueConst *argv, Arguments *arguments) {
  return JS_ToInt32(ctx, &arguments->format, argv[1]) == 0 &&
         JS_ToUint32(ctx, &arguments->number, argv[2]) == 0 &&
         js_bytes(ctx, argv[0], &arguments->data);
}

// The number is the level.
JS_FUNCTION(compress_bytes) {
  Arguments arguments;
  if (!read_arguments(ctx, argv, &arguments)) return JS_EXCEPTION;
  Buf out = {.heap = &js_task(ctx)->heap};
  deflate_all(&out, arguments.data, (DeflateFormat)arguments.format, (int)arguments.number);
  JSValue result = js_interrupted(ctx, 1) ? JS_EXCEPTION : js_new_buffer(ctx, buf_view(&out));
  buf_free(&out);
  return result;
}

// The number is the most bytes to give.
JS_FUNCTION(decompress_bytes) {
  Arguments arguments;
  if (!read_arguments(ctx, argv, &arguments)) return JS_EXCEPTION;
  Buf out = {.heap = &js_task(ctx)->heap};
  const char *error = NULL;
  InflateResult outcome =
      inflate_all(&out, arguments.data, (DeflateFormat)arguments.format, arguments.number, &error);
  JSValue result = JS_EXCEPTION;
  if (js_interrupted(ctx, 1)) {
    // The stop is already thrown.
  } else if (outcome == INFLATE_DONE) {
    result = js_new_buffer(ctx, buf_view(&out));
  } else if (outcome == INFLATE_FULL) {
    js_throw(ctx, "RangeError", "ERR_BUFFER_TOO_LARGE",
             "Cannot create a Buffer larger than %u bytes", arguments.number);
  } else {
    js_throw(ctx, "Error", outcome == INFLATE_SHORT ? "Z_BUF_ERROR" : "Z_DATA_ERROR", "%s", error);
  }
  buf_free(&out);
  return result;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("compress", 3, compress_bytes),
    JS_CFUNC_DEF("decompress", 3, decompress_bytes),
};
JS_NATIVES(deflate, functions);
