// The `console` object. Printing strings, numbers and short plain values stays in C; the rest is in
// the library.
#include "js/realm.h"

#include "kernel/out.h"

Err js_write(JsRun *run, int fd, Str data) {
  Err err = ERR_NONE;
  if (fd == 1 && data.len < OUT_FLUSH_SIZE)
    out_str(run->task, data);
  else
    err = file_write(run->task, js_file(run, fd), data);
  if (work_should_yield(8 + (uint32_t)(data.len / 32))) realm_share_time(run);
  return err;
}

static JSValue write_line(JSContext *ctx, int stream, Buf *line) {
  JsRun *run = js_run(ctx);
  buf_byte(line, '\n');
  if (run && run->indent > 0) {
    Buf indented = {.heap = line->heap};
    Str rest = buf_view(line), part;
    while (str_split(&rest, '\n', &part)) {
      buf_repeat(&indented, ' ', (size_t)run->indent);
      buf_str(&indented, part);
      buf_byte(&indented, '\n');
    }
    buf_free(line);
    *line = indented;
  }
  if (run) js_write(run, stream, buf_view(line));
  buf_free(line);
  return run && run->stopped ? engine_interrupt(ctx) : JS_UNDEFINED;
}

static bool append_text(JSContext *ctx, Buf *line, JSValueConst value) {
  Str text;
  if (!js_text(ctx, value, &text)) return false;
  buf_str(line, text);
  js_text_free(ctx, text);
  return true;
}

// Whether console.log shows the value as String() does.
static bool prints_as_text(JSValueConst value) {
  if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value))) return JS_VALUE_GET_FLOAT64(value) != 0;
  return !JS_IsObject(value) && !JS_IsSymbol(value) && !JS_IsBigInt(value);
}

static bool append_plain(JSContext *ctx, Buf *line, int argc, JSValueConst *argv) {
  for (int i = 0; i < argc; i++) {
    if (i == 1 && line->len > 0 && memchr(line->data, '%', line->len)) return false;
    if (i > 0) buf_byte(line, ' ');
    if (!(prints_as_text(argv[i]) ? append_text : console_append_short)(ctx, line, argv[i])) {
      return false;
    }
  }
  return true;
}

static Buf empty_line(JSContext *ctx) {
  return (Buf){.heap = js_task(ctx) ? &js_task(ctx)->heap : &sandbox_heap};
}

static JSValue write_value(JSContext *ctx, int stream, JSValueConst text) {
  Buf line = empty_line(ctx);
  if (JS_IsException(text) || !append_text(ctx, &line, text)) return JS_EXCEPTION;
  return write_line(ctx, stream, &line);
}

static JSValue console_print(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                             int stream) {
  (void)self;
  Buf line = empty_line(ctx);
  if (append_plain(ctx, &line, argc, argv)) return write_line(ctx, stream, &line);
  buf_free(&line);
  JSValue text = js_library_call(ctx, "internal/inspect", "format", argc, argv);
  JSValue result = write_value(ctx, stream, text);
  JS_FreeValue(ctx, text);
  return result;
}

static const char *const library_methods[] = {
    "assert",         "clear",    "count", "countReset", "dir",     "dirxml",  "group",
    "groupCollapsed", "groupEnd", "table", "time",       "timeEnd", "timeLog", "trace"};

static JSValue console_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                              int method) {
  (void)self;
  return js_library_call(ctx, "internal/console", library_methods[method], argc, argv);
}

void console_install(JSContext *ctx) {
  static const struct {
    const char *name;
    int stream;
  } printers[] = {{"log", 1}, {"info", 1}, {"debug", 1}, {"warn", 2}, {"error", 2}};
  JSValue console = JS_NewObject(ctx), global = JS_GetGlobalObject(ctx);
  for (size_t i = 0; i < COUNT_OF(printers); i++) {
    JS_SetPropertyStr(ctx, console, printers[i].name,
                      JS_NewCFunctionMagic(ctx, console_print, printers[i].name, 0,
                                           JS_CFUNC_generic_magic, printers[i].stream));
  }
  for (size_t i = 0; i < COUNT_OF(library_methods); i++) {
    JS_SetPropertyStr(ctx, console, library_methods[i],
                      JS_NewCFunctionMagic(ctx, console_method, library_methods[i], 0,
                                           JS_CFUNC_generic_magic, (int)i));
  }
  JS_DefinePropertyValueStr(ctx, global, "console", console,
                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  JS_FreeValue(ctx, global);
}

JS_FUNCTION(console_write) {
  int stream;
  if (JS_ToInt32(ctx, &stream, argv[0])) return JS_EXCEPTION;
  return write_value(ctx, stream, argv[1]);
}

JS_FUNCTION(console_change_indent) {
  int width;
  if (JS_ToInt32(ctx, &width, argv[0])) return JS_EXCEPTION;
  if (js_run(ctx)) js_run(ctx)->indent = MAX(0, js_run(ctx)->indent + width);
  return JS_UNDEFINED;
}

JS_FUNCTION(console_note_options) {
  js_realm(ctx)->has_inspect_options = true;
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("noteInspectOptions", 0, console_note_options),
    JS_CFUNC_DEF("write", 2, console_write),
    JS_CFUNC_DEF("changeIndent", 1, console_change_indent),
};
JS_NATIVES(console, functions);
