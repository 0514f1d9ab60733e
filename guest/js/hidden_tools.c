// A script's variable comes before a tool of the same name, in its own run and in later ones. The
// error that follows, "time.now is not a function", does not say so.
#include "js/realm.h"

#include "kernel/out.h"
#include "kernel/run.h"
#include "kernel/tool_names.h"

// Whether the scripts' variables have the first name of `path`, but no function at all of it.
static bool is_hidden(JSContext *ctx, Str path) {
  JSValue value = JS_DupValue(ctx, engine_script_scope(ctx));
  bool is_declared = true;
  Str name;
  for (int depth = 0; is_declared && str_split(&path, '/', &name); depth++) {
    JSAtom key = JS_NewAtomLen(ctx, name.data, name.len);
    if (depth == 0) is_declared = JS_GetOwnProperty(ctx, NULL, value, key) > 0;
    JSValue member = JS_GetProperty(ctx, value, key);
    JS_FreeAtom(ctx, key);
    JS_FreeValue(ctx, value);
    value = member;
  }
  bool is_callable = JS_IsFunction(ctx, value);
  JS_FreeValues(ctx, value, JS_GetException(ctx));
  return is_declared && !is_callable;
}

// `callee` is such as "time.now".
static bool explain_call(JsRun *run, Str callee) {
  Buf path = {.heap = &run->task->heap}, method = path;
  for (size_t i = 0; i < callee.len; i++) {
    buf_byte(&path, callee.data[i] == '.' ? '/' : callee.data[i]);
  }
  ToolMatch match = tool_names_match(slice_view(settings.tools), buf_view(&path), &method);
  bool found = match.is_tool && !match.by_wildcard && is_hidden(run->realm->ctx, buf_view(&path));
  if (found) {
    Str variable, tool = buf_view(&method);
    str_split(&callee, '.', &variable);
    err_printf(run->task,
               "amla: the variable `%.*s` hides the tool %.*s, and variables last from run to run; "
               "use callTool('%.*s', {...})\n",
               STR_ARG(variable), STR_ARG(tool), STR_ARG(tool));
  }
  buf_free(&path);
  buf_free(&method);
  return found;
}

void tools_explain_hidden(JsRun *run) {
  const char *at = run->script.data, *end = at + run->script.len;
  for (; at < end && !work_interrupted(1); at++) {
    while (*at == '.' && at[1] == '.') at += 1 + (at[2] != '.');
    const char *start = at;
    while (ascii_is_word(*at) || *at == '.') at++;
    if (*at != '(' || at == start || *start == '.') continue;
    if (work_interrupted((uint32_t)(settings.tools.len / 64))) return;
    if (explain_call(run, str_span(start, at))) return;
  }
}
