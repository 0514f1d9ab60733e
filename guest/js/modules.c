// Compiling the modules that scripts load. library/internal/modules.js finds and reads them.
#include "js/realm.h"

#include "js/source/source.h"

static JSValue ask_library(JSContext *ctx, const char *function, const char *first,
                           const char *second) {
  JSValue args[] = {js_new_text(ctx, str_from(first)), js_new_text(ctx, str_from(second))};
  JSValue result = js_library_call(ctx, "internal/modules", function, 2, args);
  JS_FreeValues(ctx, args[0], args[1]);
  return result;
}

static char *resolve_import(JSContext *ctx, const char *importer, const char *specifier,
                            void *unused) {
  (void)unused;
  JSValue name = ask_library(ctx, "resolveImport", specifier, importer);
  const char *text = JS_IsException(name) ? NULL : JS_ToCString(ctx, name);
  char *copy = text ? js_strdup(ctx, text) : NULL;
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, name);
  return copy;
}

static JSValue compile(JSContext *ctx, JSValueConst code, const char *name, int flags) {
  Str text;
  if (!js_text(ctx, code, &text)) return JS_EXCEPTION;
  JSValue compiled = JS_Eval(ctx, text.data, text.len, name, flags | JS_EVAL_FLAG_COMPILE_ONLY);
  js_text_free(ctx, text);
  engine_isolate(compiled, false);
  return compiled;
}

static JSModuleDef *compile_module(JSContext *ctx, JSValueConst code, const char *name) {
  JSValue compiled = compile(ctx, code, name, JS_EVAL_TYPE_MODULE);
  if (JS_IsException(compiled)) return NULL;
  // The context keeps its own count.
  JSModuleDef *module = JS_VALUE_GET_PTR(compiled);
  JS_FreeValue(ctx, compiled);
  JSValue args[] = {JS_GetImportMeta(ctx, module), js_new_text(ctx, str_from(name))};
  JSValue result = js_library_call(ctx, "internal/modules", "fillImportMeta", 2, args);
  JS_FreeValues(ctx, args[0], args[1], result);
  return JS_IsException(result) ? NULL : module;
}

// Declares the exports, or with `fill` sets them, from the object that the module holds.
static int mirror_exports(JSContext *ctx, JSModuleDef *module, bool fill) {
  JSValue values = JS_GetModulePrivateValue(ctx, module);
  JSPropertyEnum *keys = NULL;
  uint32_t count = 0;
  int failed = JS_GetOwnPropertyNames(ctx, &keys, &count, values, JS_GPN_STRING_MASK);
  for (uint32_t i = 0; i < count && !failed; i++) {
    const char *name = JS_AtomToCString(ctx, keys[i].atom);
    failed = fill ? JS_SetModuleExport(ctx, module, name, JS_GetProperty(ctx, values, keys[i].atom))
                  : JS_AddModuleExport(ctx, module, name);
    JS_FreeCString(ctx, name);
  }
  JS_FreePropertyEnum(ctx, keys, count);
  JS_FreeValue(ctx, values);
  return failed;
}

static int fill_exports(JSContext *ctx, JSModuleDef *module) {
  return mirror_exports(ctx, module, true);
}

static JSModuleDef *load_import(JSContext *ctx, const char *name, void *unused) {
  (void)unused;
  JSValue contents = ask_library(ctx, "readImport", name, "");
  if (JS_IsException(contents)) return NULL;
  if (JS_IsString(contents)) {
    JSModuleDef *module = compile_module(ctx, contents, name);
    JS_FreeValue(ctx, contents);
    return module;
  }
  JSModuleDef *module = JS_NewCModule(ctx, name, fill_exports);
  JS_SetModulePrivateValue(ctx, module, contents);
  return mirror_exports(ctx, module, false) ? NULL : module;
}

void modules_install(JSContext *ctx) {
  JS_SetModuleLoaderFunc(JS_GetRuntime(ctx), resolve_import, load_import, NULL);
}

// (code, name, isModule): the value of global code. A module is only checked.
JS_FUNCTION(evaluate) {
  const char *name = JS_ToCString(ctx, argv[1]);
  if (!name) return JS_EXCEPTION;
  bool is_module = JS_ToBool(ctx, argv[2]);
  JSValue compiled = compile(ctx, argv[0], name, is_module ? JS_EVAL_TYPE_MODULE : 0);
  JS_FreeCString(ctx, name);
  if (JS_IsException(compiled)) return compiled;
  if (!is_module) return JS_EvalFunction(ctx, compiled);
  JS_FreeValue(ctx, compiled);
  return JS_UNDEFINED;
}

// (code): runs a module as far as it can go now. Gives its namespace, and a promise if it is not
// done.
JS_FUNCTION(run_module) {
  JSValue compiled = compile(ctx, argv[0], "node:import", JS_EVAL_TYPE_MODULE);
  if (JS_IsException(compiled)) return compiled;
  JSModuleDef *module = JS_VALUE_GET_PTR(compiled);
  JSValue promise = JS_EvalFunction(ctx, compiled);
  if (JS_IsException(promise)) return promise;
  JS_PromiseMarkAsHandled(ctx, promise);
  JSPromiseStateEnum state = JS_PromiseState(ctx, promise);
  if (state != JS_PROMISE_PENDING) {
    JSValue outcome = JS_PromiseResult(ctx, promise);
    JS_FreeValue(ctx, promise);
    if (state == JS_PROMISE_REJECTED) return JS_Throw(ctx, outcome);
    promise = outcome;
  }
  JSValue pair[] = {JS_GetModuleNamespace(ctx, module), promise};
  return JS_NewArrayFrom(ctx, 2, pair);
}

// (code, name)
JS_FUNCTION(erase_types) {
  Str text, name;
  if (!js_text(ctx, argv[0], &text)) return JS_EXCEPTION;
  Heap scratch = {0};
  Source source = source_rewrite(&scratch, text, SOURCE_MODULE);
  JSValue result = JS_EXCEPTION;
  if (!js_interrupted(ctx, 1) && js_text(ctx, argv[1], &name)) {
    result =
        source.refusal ? script_refuse(ctx, &source, name.data) : js_new_text(ctx, source.code);
    js_text_free(ctx, name);
  }
  heap_destroy(&scratch);
  js_text_free(ctx, text);
  return result;
}

JS_FUNCTION(forget_imports) {
  engine_forget_modules(ctx);
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("evaluate", 3, evaluate),
    JS_CFUNC_DEF("runModule", 1, run_module),
    JS_CFUNC_DEF("eraseTypes", 2, erase_types),
    JS_CFUNC_DEF("forgetImports", 0, forget_imports),
};
JS_NATIVES(modules, functions);
