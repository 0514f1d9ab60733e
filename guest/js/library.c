// Loading the built-in modules, and wiring them into a realm as library.def says.
#include "js/realm.h"

#include "js_library.inc"
#include "lib/codec/deflate.h"

typedef struct {
  const char *name;
  const JsNatives *natives;
} NativesRow;

typedef struct {
  const char *owner; // NULL for a global
  const char *name, *module, *export;
} LazyRow;

#define NATIVES(name) extern const JsNatives js_natives_##name;
#define GLOBAL(name, module, export)
#define METHOD(owner, name, module, export)
#define PRELOAD(module)
#include "js/library.def"

#undef NATIVES
#define NATIVES(name) {#name, &js_natives_##name},
static const NativesRow natives[] = {
#include "js/library.def"
};

#undef NATIVES
#undef GLOBAL
#undef METHOD
#define NATIVES(name)
#define GLOBAL(name, module, export) {NULL, name, module, export},
#define METHOD(owner, name, module, export) {owner, name, module, export},
static const LazyRow lazies[] = {
#include "js/library.def"
};

#undef GLOBAL
#undef METHOD
#undef PRELOAD
#define GLOBAL(name, module, export)
#define METHOD(owner, name, module, export)
#define PRELOAD(module) module,
static const char *const preloads[] = {
#include "js/library.def"
};

// For each of js_sources. Every realm reads the same bytes. To keep the image small, they are
// deflated, unless every `node` needs them.
static struct {
  Str bytes;
  size_t inflated_size; // 0 if they are not deflated
} bytecodes[COUNT_OF(js_sources)];

static int find_source(const char *name) {
  for (int i = 0; js_sources[i].name; i++) {
    if (strcmp(js_sources[i].name, name) == 0) return i;
  }
  return -1;
}

static bool is_preloaded(const char *name) {
  for (size_t i = 0; i < COUNT_OF(preloads); i++) {
    if (strcmp(preloads[i], name) == 0) return true;
  }
  return false;
}

static void store_bytecode(int index, Str bytes, bool deflated) {
  bytecodes[index].inflated_size = deflated ? bytes.len : 0;
  bytecodes[index].bytes =
      deflated ? deflate_own(bytes) : (Str){str_copy(&sandbox_heap, bytes), bytes.len};
}

static JSValue load_bytecode(JSContext *ctx, int index) {
  Str stored = bytecodes[index].bytes;
  size_t size = bytecodes[index].inflated_size;
  if (!size)
    return JS_ReadObject(ctx, (const uint8_t *)stored.data, stored.len, JS_READ_OBJ_BYTECODE);
  uint8_t *bytes = heap_alloc(&sandbox_heap, size);
  inflate_own(bytes, size, stored);
  JSValue compiled = JS_ReadObject(ctx, bytes, size, JS_READ_OBJ_BYTECODE);
  heap_free(&sandbox_heap, bytes);
  return compiled;
}

static bool compile_source(JSContext *ctx, int index, bool deflated) {
  JsSource *source = &js_sources[index];
  Buf text = {.heap = &sandbox_heap}, name = {.heap = &sandbox_heap};
  buf_text(&text, "(function (exports, require, module, native) {");
  buf_str(&text, (Str){source->text, source->size});
  buf_text(&text, "\n})");
  buf_printf(&name, "node:%s", source->name);
  const char *code = buf_cstr(&text);
  JSValue compiled = JS_Eval(ctx, code, text.len, buf_cstr(&name),
                             JS_EVAL_FLAG_STRICT | JS_EVAL_FLAG_COMPILE_ONLY);
  buf_free(&text);
  buf_free(&name);
  if (JS_IsException(compiled)) return false;
  size_t size;
  uint8_t *bytes =
      JS_WriteObject(ctx, &size, compiled,
                     JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE | JS_WRITE_OBJ_STRIP_DEBUG);
  JS_FreeValue(ctx, compiled);
  if (!bytes) return false;
  store_bytecode(index, (Str){(char *)bytes, size}, deflated);
  js_free(ctx, bytes);
  memset(source->text, 0, source->size);
  return true;
}

void library_compile(JSContext *ctx) {
  for (int i = 0; js_sources[i].name; i++) {
    if (!compile_source(ctx, i, !is_preloaded(js_sources[i].name))) amla_host_abort(AMLA_ABORT_BUG);
  }
}

static JSValue read_source(JSContext *ctx, int index) {
  if (!bytecodes[index].bytes.data && !compile_source(ctx, index, false)) return JS_EXCEPTION;
  JSValue compiled = load_bytecode(ctx, index);
  if (JS_IsException(compiled)) return compiled;
  engine_isolate(compiled, true);
  return JS_EvalFunction(ctx, compiled);
}

JS_FUNCTION(require_library) {
  Str name;
  if (!js_text(ctx, argv[0], &name)) return JS_EXCEPTION;
  JSValue exports = js_require(ctx, name.data + (str_starts(name, STR("node:")) ? 5 : 0));
  js_text_free(ctx, name);
  return exports;
}

JS_FUNCTION(require_natives) {
  Str name;
  if (!js_text(ctx, argv[0], &name)) return JS_EXCEPTION;
  const JsNatives *table = NULL;
  for (size_t i = 0; i < COUNT_OF(natives); i++) {
    if (str_is(name, natives[i].name)) table = natives[i].natives;
  }
  JSValue functions =
      table ? JS_NewObject(ctx) : JS_ThrowReferenceError(ctx, "no natives '%s'", name.data);
  if (table) JS_SetPropertyFunctionList(ctx, functions, table->functions, table->count);
  js_text_free(ctx, name);
  return functions;
}

static JSValue load_module(JSContext *ctx, const char *name, JSAtom key) {
  int index = find_source(name);
  if (index < 0) return js_throw(ctx, "Error", "MODULE_NOT_FOUND", "Cannot find module '%s'", name);
  JSValue body = read_source(ctx, index);
  if (JS_IsException(body)) return body;
  JSValue modules = js_realm(ctx)->modules, module = JS_NewObject(ctx);
  JSValue args[] = {JS_NewObject(ctx), JS_NewCFunction(ctx, require_library, "require", 1), module,
                    JS_NewCFunction(ctx, require_natives, "native", 1)};
  JS_DefinePropertyValueStr(ctx, module, "exports", JS_DupValue(ctx, args[0]), JS_PROP_C_W_E);
  JS_SetProperty(ctx, modules, key, JS_DupValue(ctx, module));
  JSValue result = JS_Call(ctx, body, args[0], COUNT_OF(args), args);
  JS_FreeValues(ctx, body, args[0], args[1], args[3], result);
  if (!JS_IsException(result)) return module;
  // A stop or a full stack can cut the loading short; the next run tries again.
  JS_DeleteProperty(ctx, modules, key, 0);
  JS_FreeValue(ctx, module);
  return JS_EXCEPTION;
}

JSValue js_require(JSContext *ctx, const char *name) {
  JSAtom key = JS_NewAtom(ctx, name);
  JSValue module = JS_GetProperty(ctx, js_realm(ctx)->modules, key);
  if (JS_IsUndefined(module)) module = load_module(ctx, name, key);
  JS_FreeAtom(ctx, key);
  JSValue exports = JS_GetPropertyStr(ctx, module, "exports");
  JS_FreeValue(ctx, module);
  return exports;
}

static JSValue require_export(JSContext *ctx, const char *module, const char *export) {
  JSValue exports = js_require(ctx, module);
  if (!*export) return exports;
  JSValue value = JS_GetPropertyStr(ctx, exports, export);
  JS_FreeValue(ctx, exports);
  return value;
}

static JSValue call_export(JSContext *ctx, const char *module, const char *export,
                           JSValueConst self, int argc, JSValueConst *argv) {
  JSValue function = require_export(ctx, module, export);
  if (JS_IsException(function)) return function;
  JSValue result = JS_Call(ctx, function, self, argc, argv);
  JS_FreeValue(ctx, function);
  return result;
}

JSValue js_library_call(JSContext *ctx, const char *module, const char *function, int argc,
                        JSValueConst *argv) {
  return call_export(ctx, module, function, JS_UNDEFINED, argc, argv);
}

static JSValue call_lazy_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                                int row) {
  return call_export(ctx, lazies[row].module, lazies[row].export, self, argc, argv);
}

// The getter and the setter of a global. Either makes it a plain property.
static JSValue access_lazy_global(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                                  int row) {
  (void)self;
  const LazyRow *lazy = &lazies[row];
  JSValue value =
      argc > 0 ? JS_DupValue(ctx, argv[0]) : require_export(ctx, lazy->module, lazy->export);
  // Undefined comes from a module that is still loading.
  if (JS_IsException(value) || (argc == 0 && JS_IsUndefined(value))) return value;
  JSValue global = JS_GetGlobalObject(ctx);
  // What a script assigns is a variable like any other, and is saved.
  int flags = argc > 0 ? JS_PROP_C_W_E : JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE;
  JS_DefinePropertyValueStr(ctx, global, lazy->name, JS_DupValue(ctx, value), flags);
  JS_FreeValue(ctx, global);
  return value;
}

// Follows a path such as "Date.prototype".
static JSValue find_owner(JSContext *ctx, const char *path) {
  JSValue owner = JS_GetGlobalObject(ctx);
  Str rest = str_from(path), name;
  while (str_split(&rest, '.', &name)) {
    JSAtom key = JS_NewAtomLen(ctx, name.data, name.len);
    JSValue next = JS_GetProperty(ctx, owner, key);
    JS_FreeAtom(ctx, key);
    JS_FreeValue(ctx, owner);
    owner = next;
  }
  return owner;
}

static void install_lazy(JSContext *ctx, int row) {
  const LazyRow *lazy = &lazies[row];
  JSValue owner = find_owner(ctx, lazy->owner ? lazy->owner : "");
  JSAtom key = JS_NewAtom(ctx, lazy->name);
  JSValue function = JS_NewCFunctionMagic(ctx, lazy->owner ? call_lazy_method : access_lazy_global,
                                          lazy->name, 0, JS_CFUNC_generic_magic, row);
  if (lazy->owner) {
    JS_DefinePropertyValue(ctx, owner, key, function, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  } else {
    JS_DefinePropertyGetSet(ctx, owner, key, function, JS_DupValue(ctx, function),
                            JS_PROP_CONFIGURABLE);
  }
  JS_FreeAtom(ctx, key);
  JS_FreeValue(ctx, owner);
}

void library_install(JSContext *ctx) {
  js_realm(ctx)->modules = JS_NewObjectProto(ctx, JS_NULL);
  JSValue global = JS_GetGlobalObject(ctx);
  JS_DefinePropertyValueStr(ctx, global, "global", JS_DupValue(ctx, global),
                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  // Node has no such class, and its instances cannot be caught.
  JSAtom internal_error = JS_NewAtom(ctx, "InternalError");
  JS_DeleteProperty(ctx, global, internal_error, 0);
  JS_FreeAtom(ctx, internal_error);
  JS_FreeValue(ctx, global);
  for (size_t row = 0; row < COUNT_OF(lazies); row++) install_lazy(ctx, (int)row);
}

void library_preload(JSContext *ctx) {
  for (size_t i = 0; i < COUNT_OF(preloads); i++) {
    JSValue exports = js_require(ctx, preloads[i]);
    if (JS_IsException(exports)) amla_host_abort(AMLA_ABORT_BUG);
    JS_FreeValue(ctx, exports);
    for (size_t row = 0; row < COUNT_OF(lazies); row++) {
      if (lazies[row].owner || strcmp(lazies[row].module, preloads[i]) != 0) continue;
      JS_FreeValue(ctx, access_lazy_global(ctx, JS_UNDEFINED, 0, NULL, (int)row));
    }
  }
}

JS_FUNCTION(public_module_names) {
  JSValue names = JS_NewArray(ctx);
  uint32_t count = 0;
  for (const JsSource *source = js_sources; source->name; source++) {
    if (str_starts(str_from(source->name), STR("internal/"))) continue;
    JS_SetPropertyUint32(ctx, names, count++, JS_NewString(ctx, source->name));
  }
  return names;
}

JS_FUNCTION(loaded_modules) { return JS_DupValue(ctx, js_realm(ctx)->modules); }

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("names", 0, public_module_names),
    JS_CFUNC_DEF("loaded", 0, loaded_modules),
};
JS_NATIVES(library, functions);
