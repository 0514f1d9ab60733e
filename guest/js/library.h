// The built-in library: modules in JavaScript, and the C functions beneath them.
//
// A module is library/NAME.js. It is the body of a strict function of (exports, require, module,
// native), run once in each realm, when it is first required. Scripts can require every module
// outside library/internal/, with or without "node:". `require` here sees only the library, and
// `native("x")` is the object of the C functions in `js_natives_x`.
//
// library.def wires the rest: tables of C functions, globals, methods of the built-in classes, and
// the modules that are loaded at boot. Nothing else costs anything until a script uses it.
//
// A realm is one QuickJS runtime with one context: the sandbox's own, or that of one `node`. A
// realm of `node` is dropped whole, without finalizers. So C functions keep no JSValue, atom or
// class id in a global, and keep lasting state in a typed array or in js_malloc memory.
//
// The core expects these of the library:
//   internal/inspect   inspect(value, options), format(...values)
//   internal/console   the methods of `console`, but for log, info, debug, warn and error
//   buffer             Buffer
//   events, stream, path, url, string_decoder    as in Node
// It gives the library `process`, `performance.now`, the timers, `queueMicrotask`, and
//   internal/errors    codedError(Class, code, message), invalidType(name, expected, value)
//   native("console")  write(stream, text), which adds the indent and a newline; changeIndent(by)
#pragma once

#include "kernel/task.h"
#include "quickjs.h"

typedef struct {
  const char *name;
  char *text;
  size_t size;
} JsSource;

typedef struct {
  const JSCFunctionListEntry *functions;
  int count;
} JsNatives;

// After `static const JSCFunctionListEntry functions[] = {JS_CFUNC_DEF(...), ...};`.
#define JS_NATIVES(name, functions)                                                                \
  const JsNatives js_natives_##name = {functions, COUNT_OF(functions)}

// Starts a C function. QuickJS pads `argv` with undefined up to the length in its table row.
#define JS_FUNCTION(name)                                                                          \
  static JSValue name(JSContext *ctx __attribute__((unused)),                                      \
                      JSValueConst self __attribute__((unused)), int argc __attribute__((unused)), \
                      JSValueConst *argv __attribute__((unused)))

// The task that is running this realm. NULL at boot and between runs. Its heap serves for scratch
// memory, which the function frees before it returns.
Task *js_task(JSContext *ctx);
// For long loops in C. True: the script is being stopped, so return JS_EXCEPTION.
bool js_interrupted(JSContext *ctx, uint32_t work_units);

// A library module's exports.
JSValue js_require(JSContext *ctx, const char *module);
// Calls one of a library module's exports.
JSValue js_library_call(JSContext *ctx, const char *module, const char *function, int argc,
                        JSValueConst *argv);

// Converts to a string, in UTF-8, where a lone surrogate becomes U+FFFD. A NUL follows it. False
// after an exception.
bool js_text(JSContext *ctx, JSValueConst value, Str *text);
void js_text_free(JSContext *ctx, Str text);
// Bytes that are not valid UTF-8 become U+FFFD.
JSValue js_new_text(JSContext *ctx, Str text);
// The same, without a copy where that pays.
JSValue js_share_text(JSContext *ctx, Slice text);
// The bytes of a typed array, a DataView or an ArrayBuffer, valid until JavaScript next runs. False
// after throwing a TypeError.
bool js_bytes(JSContext *ctx, JSValueConst value, Str *bytes);
// js_text for a string, and js_bytes for anything else.
bool js_data(JSContext *ctx, JSValueConst value, Str *data);
void js_data_free(JSContext *ctx, JSValueConst value, Str data);
// Copies the bytes into a Buffer.
JSValue js_new_buffer(JSContext *ctx, Str bytes);

// Throws an instance of the global class `type`, such as "TypeError". `code` may be NULL.
JSValue js_throw(JSContext *ctx, const char *type, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);
