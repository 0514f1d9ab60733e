// Scripts: what the sandbox is given to run, and the text of `node -e`.
#include "js/js.h"

#include "js/realm.h"
#include "js/source/source.h"
#include "kernel/run.h"
#include "kernel/tool_names.h"

#include <stdio.h>

static Realm *sandbox_realm;

void js_boot(void) {
  sandbox_realm = realm_create(&sandbox_heap);
#ifdef __wasm__
  // Compiling leaves the allocator's pools full of holes, so it gets a realm of its own.
  Heap scratch = {0};
  library_compile(realm_create(&scratch)->ctx);
  heap_destroy(&scratch);
  library_preload(sandbox_realm->ctx);
  JS_RunGC(JS_GetRuntime(sandbox_realm->ctx));
#endif
}

static JSValue compile(JsRun *run, Str code, int flags) {
  flags |= JS_EVAL_FLAG_SCRIPT | JS_EVAL_FLAG_ASYNC | JS_EVAL_FLAG_COMPILE_ONLY;
  return JS_Eval(run->realm->ctx, code.data, code.len, run->name, flags);
}

static JSValue start_compiled(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                              int magic, JSValueConst *compiled) {
  (void)self;
  (void)argc;
  (void)argv;
  (void)magic;
  return JS_EvalFunction(ctx, JS_DupValue(ctx, *compiled));
}

// Takes over `compiled`.
static JSValue start_after_imports(JSContext *ctx, JSValue compiled, const Source *source) {
  JSValue args[] = {JS_NewArray(ctx), JS_NewCFunctionData(ctx, start_compiled, 0, 0, 1, &compiled)};
  for (size_t i = 0; i < source->imports.count; i++) {
    const SourceImport *import = &source->imports.items[i];
    JSValue fields[] = {js_new_text(ctx, import->specifier), js_new_text(ctx, import->exported),
                        js_new_text(ctx, import->local), JS_NewInt32(ctx, import->line)};
    JS_SetPropertyUint32(ctx, args[0], (uint32_t)i, JS_NewArrayFrom(ctx, COUNT_OF(fields), fields));
  }
  JSValue promise = js_library_call(ctx, "internal/script", "importThenStart", 2, args);
  JS_FreeValues(ctx, args[0], args[1], compiled);
  return promise;
}

static JSValue compile_script(JsRun *run, Str text, int flags, Heap *scratch, Source *source) {
  JSContext *ctx = run->realm->ctx;
  *source = (Source){0};
  // Most scripts are plain JavaScript, and need no pass of ours.
  if (!source_may_have_type_arguments(text)) {
    JSValue compiled = compile(run, text, flags);
    if (!JS_IsException(compiled)) return compiled;
    JS_FreeValue(ctx, JS_GetException(ctx));
  }
  *source = source_rewrite(scratch, text, SOURCE_SCRIPT);
  if (js_interrupted(ctx, 1)) return JS_EXCEPTION;
  if (source->refusal) return script_refuse(ctx, source, run->name);
  return compile(run, source->code, flags | (source->imports.count ? JS_EVAL_FLAG_STRICT : 0));
}

JSValue script_refuse(JSContext *ctx, const Source *source, const char *name) {
  return js_throw(ctx, "SyntaxError", "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX", "%s (%s:%d)",
                  source->refusal, name, source->refusal_line);
}

JSValue script_evaluate(JsRun *run, int flags) {
  JSContext *ctx = run->realm->ctx;
  // Scripts are strict, as modules are, but `total = 0` works as it does in `node -e`.
  engine_allow_implicit_globals(ctx, !str_find(run->script, STR("use strict")));
  Heap scratch = {0};
  Source source = {0};
  Str showing = run->shows_value ? source_show_last_value(&scratch, run->script) : (Str){0};
  JSValue result =
      showing.data ? compile_script(run, showing, flags, &scratch, &source) : JS_EXCEPTION;
  // A syntax error is reported in the script as it was written.
  if (JS_IsException(result)) {
    JS_FreeValue(ctx, JS_GetException(ctx));
    result = compile_script(run, run->script, flags, &scratch, &source);
  }
  if (!JS_IsException(result)) {
    result = source.imports.count ? start_after_imports(ctx, result, &source)
                                  : JS_EvalFunction(ctx, result);
  }
  heap_destroy(&scratch);
  return result;
}

static JSValue start_main(JsRun *run) {
  return script_evaluate(run, JS_EVAL_FLAG_STRICT | JS_EVAL_FLAG_RETURN);
}

static Step step(Task *task) { return loop_step(task->state, start_main); }

static void destroy(Task *task) { loop_end(task->state); }

static void destroy_sharing(Task *task) {
  destroy(task);
  run_leave_folder(task);
}

void js_start(Str script, bool shows_value, bool shares_folder) {
  static const TaskType alone = {step, destroy}, sharing = {step, destroy_sharing};
  Task *task = run_main_task(shares_folder ? &sharing : &alone, sizeof(JsRun));
  task->title = "node";
  if (shares_folder) run_enter_folder(task);
  JsRun *run = task->state;
  loop_begin(run, sandbox_realm, task);
  run->is_main = sandbox_realm->has_variables = true;
  run->shows_value = shows_value;
  run->script = (Str){str_copy(&task->heap, script), script.len};
  // Functions outlive their script, and their lines must not be taken for a later one's.
  if (++sandbox_realm->run_count == 1)
    strcpy(run->name, "script");
  else
    snprintf(run->name, sizeof(run->name), "script%u", (unsigned)sandbox_realm->run_count);
}

bool js_has_global(Str name) {
  Buf method = {.heap = &sandbox_heap};
  ToolMatch match = tool_names_match(slice_view(settings.tools), name, &method);
  buf_free(&method);
  if (match.is_tool && !match.by_wildcard) return true;
  if (!sandbox_realm->has_variables) return false;
  JSContext *ctx = sandbox_realm->ctx;
  realm_enter(sandbox_realm);
  JSAtom key = JS_NewAtomLen(ctx, name.data, name.len);
  JSValue global = JS_GetGlobalObject(ctx);
  bool has = JS_GetOwnProperty(ctx, NULL, engine_script_scope(ctx), key) > 0 ||
             JS_GetOwnProperty(ctx, NULL, global, key) > 0;
  JS_FreeValue(ctx, global);
  JS_FreeAtom(ctx, key);
  realm_leave();
  return has;
}

static void leave_between_runs(void) {
  engine_resume(sandbox_realm->ctx);
  realm_leave();
}

void js_export(Buf *lost) {
  if (!sandbox_realm->has_variables) return;
  JSContext *ctx = sandbox_realm->ctx;
  realm_enter(sandbox_realm);
  JSValue lines = js_library_call(ctx, "internal/variables", "exportAll", 0, NULL);
  Str text;
  if (!JS_IsException(lines) && js_text(ctx, lines, &text))
    buf_str(lost, text);
  else
    buf_text(lost, "every variable: a script has changed the built-ins that saving needs\n");
  leave_between_runs();
}

bool js_import(Str data) {
  sandbox_realm->has_variables = true;
  realm_enter(sandbox_realm);
  bool done = variables_read(sandbox_realm->ctx, data);
  leave_between_runs();
  return done;
}

void js_scrub(Scrub *scrub) {
  JSContext *ctx = sandbox_realm->ctx;
  realm_enter(sandbox_realm);
  // That drops the last run's process.env.
  if (sandbox_realm->needs_reset) js_library_call(ctx, "internal/loop", "reset", 0, NULL);
  engine_forget_latest(ctx);
  JS_RunGC(JS_GetRuntime(ctx));
  leave_between_runs();
  engine_claim_strings(ctx, scrub);
}

JS_FUNCTION(scope) { return JS_DupValue(ctx, engine_script_scope(ctx)); }

JS_FUNCTION(name) { return JS_NewString(ctx, js_run(ctx)->name); }

JS_FUNCTION(text) { return js_new_text(ctx, js_run(ctx)->script); }

JS_FUNCTION(keep_last_value) {
  JsRun *run = js_run(ctx);
  JS_FreeValue(ctx, run->last_value);
  run->last_value = JS_DupValue(ctx, argv[0]);
  return JS_UNDEFINED;
}

// A stack trace for a thrown value that is not an error, if its `throw` was the latest.
JS_FUNCTION(where_thrown) {
  JSValue error = JS_NewError(ctx);
  engine_blame(ctx, error, engine_throw_site(ctx, argv[0]));
  JSValue stack = JS_GetPropertyStr(ctx, error, "stack");
  JS_FreeValue(ctx, error);
  return stack;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("whereThrown", 1, where_thrown),
    JS_CFUNC_DEF("keepLastValue", 1, keep_last_value),
    JS_CFUNC_DEF("scope", 0, scope),
    JS_CFUNC_DEF("name", 0, name),
    JS_CFUNC_DEF("text", 0, text),
};
JS_NATIVES(script, functions);
