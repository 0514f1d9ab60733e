// Tools as functions. None exists until a script names it: the global object inherits from a
// namespace that makes its members on demand, as do the namespaces within it.
#include "js/realm.h"

#include "kernel/call.h"
#include "kernel/run.h"
#include "kernel/tool_names.h"

typedef struct ToolCall {
  JSValue settle[2]; // resolve, reject
  void *promise;     // not counted: those two keep it
  Call *request;
  EngineSite site;
  AmlaRequestKind kind;
  struct ToolCall *next, **link;
} ToolCall;

// A tool, a namespace, or both. The root's path is empty.
typedef struct {
  bool is_open; // any member is taken for a tool, and the host says why if it is not one
  Str path, method;
  char text[];
} ToolNode;

// Every realm registers them in the same order, and so gets the same numbers.
static JSClassID namespace_class, tool_class;

static JSValue start_call(JSContext *ctx, AmlaRequestKind kind, Str name, Str json) {
  JsRun *run = js_run(ctx);
  ToolCall *call = HEAP_NEW(&run->task->heap, ToolCall);
  JSValue promise = JS_NewPromiseCapability(ctx, call->settle);
  if (JS_IsException(promise)) return promise;
  call->kind = kind;
  call->site = engine_site(ctx);
  call->next = run->calls;
  call->link = &run->calls;
  if (call->next) call->next->link = &call->next;
  run->calls = call;
  call->promise = JS_VALUE_GET_PTR(promise);
  call->request = call_start(run->task, kind, name, json, STR(""));
  call->request->context = call;
  return promise;
}

static void forget_call(JsRun *run, ToolCall *call) {
  *call->link = call->next;
  if (call->next) call->next->link = call->link;
  JS_FreeValues(run->realm->ctx, call->settle[0], call->settle[1], call->site.function);
  heap_free(&run->task->heap, call);
}

static JSValue read_answer(JSContext *ctx, const Call *answer, AmlaRequestKind kind) {
  Str value = answer->value.len > 0 ? slice_view(answer->value) : STR("");
  if (answer->outcome == AMLA_OUTCOME_TEXT) return js_share_text(ctx, answer->value);
  if (answer->outcome == AMLA_OUTCOME_JSON || answer->outcome == AMLA_OUTCOME_BYTES) {
    if (kind != AMLA_REQUEST_CALL) return js_new_text(ctx, value);
    return answer->outcome == AMLA_OUTCOME_JSON ? engine_parse_json(ctx, value, true)
                                                : js_new_buffer(ctx, value);
  }
  const char *type = answer->outcome == AMLA_OUTCOME_DENIED          ? "CapabilityError"
                     : answer->outcome == AMLA_OUTCOME_BAD_ARGUMENTS ? "TypeError"
                     : answer->outcome == AMLA_OUTCOME_UNKNOWN_TOOL  ? "ReferenceError"
                                                                     : "ToolError";
  return js_throw(ctx, type, NULL, "%.*s", STR_ARG(value));
}

bool tools_deliver(JsRun *run) {
  Call *answer = run->calls ? call_take_answer(run->task) : NULL;
  if (!answer) return false;
  JSContext *ctx = run->realm->ctx;
  ToolCall *call = answer->context;
  if (!call) {
    call_release(answer);
    return true;
  }
  JSValue value = read_answer(ctx, answer, call->kind);
  call_release(answer);
  bool failed = JS_IsException(value);
  if (failed) {
    value = JS_GetException(ctx);
    engine_blame(ctx, value, call->site);
  }
  JS_FreeValues(ctx, JS_Call(ctx, call->settle[failed], JS_UNDEFINED, 1, &value), value);
  forget_call(run, call);
  return true;
}

void tools_abandon(JsRun *run) {
  while (run->calls) forget_call(run, run->calls);
}

// The call's promise never settles, and the script can end without its answer.
JS_FUNCTION(abandon) {
  JsRun *run = js_run(ctx);
  ToolCall *call = JS_IsObject(argv[0]) ? run->calls : NULL;
  while (call && call->promise != JS_VALUE_GET_PTR(argv[0])) call = call->next;
  if (!call) return JS_UNDEFINED;
  call->request->context = NULL;
  forget_call(run, call);
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry natives[] = {JS_CFUNC_DEF("abandon", 1, abandon)};
JS_NATIVES(tools, natives);

static JSValue call_tool(JSContext *ctx, Str method, int argc, JSValueConst *argv) {
  Buf json = {.heap = &js_task(ctx)->heap};
  JSValue promise = JS_EXCEPTION;
  if (argc == 0 || (argc == 1 && JS_IsUndefined(argv[0]))) {
    promise = start_call(ctx, AMLA_REQUEST_CALL, method, STR("{}"));
  } else if (argc == 1 && engine_write_plain_json(ctx, argv[0], &json) && json.data[0] == '{') {
    promise = start_call(ctx, AMLA_REQUEST_CALL, method, buf_view(&json));
  } else {
    JSValue args[] = {js_new_text(ctx, method), JS_NewInt32(ctx, argc), argv[0]};
    JSValue encoded = js_library_call(ctx, "internal/tools", "encodeArguments", 3, args);
    Str text;
    if (!JS_IsException(encoded) && js_text(ctx, encoded, &text)) {
      promise = start_call(ctx, AMLA_REQUEST_CALL, method, text);
      js_text_free(ctx, text);
    }
    JS_FreeValues(ctx, args[0], encoded);
  }
  buf_free(&json);
  return promise;
}

static ToolNode *node_of(JSValueConst object) {
  JSClassID unused;
  return JS_GetAnyOpaque(object, &unused);
}

static JSValue call_node(JSContext *ctx, JSValueConst function, JSValueConst self, int argc,
                         JSValueConst *argv, int flags) {
  (void)self;
  (void)flags;
  return call_tool(ctx, node_of(function)->method, argc, argv);
}

static void free_node(JSRuntime *runtime, JSValueConst object) {
  js_free_rt(runtime, node_of(object));
}

static JSValue create_node(JSContext *ctx, Str path, Str method, bool is_open) {
  ToolNode *node = js_malloc(ctx, sizeof(ToolNode) + path.len + method.len);
  node->is_open = is_open;
  node->path = (Str){memcpy(node->text, path.data, path.len), path.len};
  node->method = (Str){memcpy(node->text + path.len, method.data, method.len), method.len};
  JSValue object = JS_NewObjectClass(ctx, method.len > 0 ? tool_class : namespace_class);
  JS_SetOpaque(object, node);
  return object;
}

// Whether the script has `name(` or `name.member(`. Under a pattern such as "**" any name could be
// a tool, and taking every unknown variable for one would hide mistakes.
static bool script_calls(Str script, Str name) {
  const char *end = script.data + script.len, *found;
  for (Str rest = script; (found = str_find(rest, name)); rest = str_span(found + 1, end)) {
    const char *at = found + name.len;
    if (found > script.data && (ascii_is_word(found[-1]) || found[-1] == '.')) continue;
    if (ascii_is_word(*at)) continue;
    while (ascii_is_word(*at) || *at == '.') at++;
    if (*at == '(') return true;
  }
  return false;
}

// Whether JavaScript itself looks for this member, or the object already inherits it.
static bool is_reserved(JSContext *ctx, JSValueConst parent, JSAtom key, Str name, bool matched) {
  if (str_is(name, "then") || str_is(name, "toJSON")) return true;
  JSValue prototype = JS_GetPrototype(ctx, parent), functions = JS_GetFunctionProto(ctx);
  // A pattern can mean a tool called "call" or "name".
  if (matched && JS_IsStrictEqual(ctx, prototype, functions)) {
    JS_FreeValue(ctx, prototype);
    prototype = JS_GetClassProto(ctx, namespace_class);
  }
  bool inherited = JS_HasProperty(ctx, prototype, key) != 0;
  JS_FreeValues(ctx, prototype, functions);
  return inherited;
}

static JSValue find_member(JSContext *ctx, JSValueConst object, JSAtom key, Str name) {
  const ToolNode *parent = node_of(object);
  Buf path = {.heap = &js_task(ctx)->heap}, method = path;
  buf_str(&path, parent->path);
  if (path.len > 0) buf_byte(&path, '/');
  buf_str(&path, name);
  ToolMatch match = tool_names_match(slice_view(settings.tools), buf_view(&path), &method);
  bool exists = match.is_tool || match.is_namespace;
  if (match.by_pattern || (!exists && parent->is_open)) {
    bool is_unused =
        parent->path.len == 0 && match.by_wildcard && !script_calls(js_run(ctx)->script, name);
    if (!exists) buf_str(&method, buf_view(&path));
    exists = !is_unused && !is_reserved(ctx, object, key, name, match.is_tool);
  }
  JSValue member = exists ? create_node(ctx, buf_view(&path), buf_view(&method),
                                        match.by_pattern || parent->is_open)
                          : JS_UNDEFINED;
  if (exists && !match.by_wildcard) {
    JS_DefinePropertyValue(ctx, object, key, JS_DupValue(ctx, member),
                           JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  }
  buf_free(&path);
  buf_free(&method);
  return member;
}

static int get_member(JSContext *ctx, JSPropertyDescriptor *descriptor, JSValueConst object,
                      JSAtom key) {
  if (!js_run(ctx) || settings.tools.len == 0) return false;
  JSValue key_value = JS_AtomToValue(ctx, key), member = JS_UNDEFINED;
  Str name;
  if (JS_IsString(key_value) && js_text(ctx, key_value, &name)) {
    if (name.len > 0) member = find_member(ctx, object, key, name);
    js_text_free(ctx, name);
  }
  JS_FreeValue(ctx, key_value);
  if (JS_IsUndefined(member)) return false;
  if (!descriptor)
    JS_FreeValue(ctx, member);
  else {
    *descriptor = (JSPropertyDescriptor){JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE, member,
                                         JS_UNDEFINED, JS_UNDEFINED};
  }
  return true;
}

// A tool may be called `fetch`, or live in `crypto`. Scripts then see the tool, which inherits the
// rest from the built-in; the library still sees the built-in.
static void shadow_global(JSContext *ctx, JSValueConst global, Str name) {
  JSAtom key = JS_NewAtomLen(ctx, name.data, name.len);
  if (JS_GetOwnProperty(ctx, NULL, global, key) > 0) {
    JSValue root = JS_GetPrototype(ctx, global);
    JSValue node = JS_GetProperty(ctx, root, key), original = JS_GetProperty(ctx, global, key);
    if (JS_GetClassID(node) == tool_class || JS_GetClassID(node) == namespace_class) {
      if (JS_IsObject(original)) JS_SetPrototype(ctx, node, original);
      JS_DefinePropertyValue(ctx, engine_script_scope(ctx), key, JS_DupValue(ctx, node),
                             JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    }
    JS_FreeValues(ctx, root, node, original);
  }
  JS_FreeAtom(ctx, key);
}

static void renew_root(JSContext *ctx) {
  JSValue global = JS_GetGlobalObject(ctx), root = create_node(ctx, STR(""), STR(""), false);
  JS_SetPrototype(ctx, global, root);
  JS_FreeValues(ctx, global, root);
}

void tools_update(JSContext *ctx) {
  Realm *realm = js_realm(ctx);
  if (realm->tools_version == settings.version) return;
  if (realm->tools_version != UINT32_MAX) renew_root(ctx);
  realm->tools_version = settings.version;
  if (settings.tools.len == 0) return;

  JSValue global = JS_GetGlobalObject(ctx);
  Buf name = {.heap = &js_task(ctx)->heap};
  Str rest = slice_view(settings.tools), line;
  while (str_split(&rest, '\n', &line)) {
    name.len = 0;
    if (line.len > 0) tool_names_global(line, &name);
    shadow_global(ctx, global, buf_view(&name));
  }
  buf_free(&name);
  JS_FreeValue(ctx, global);
}

JS_FUNCTION(call_by_name) {
  Str name;
  if (!JS_IsString(argv[0])) return JS_ThrowTypeError(ctx, "callTool takes a tool's name first");
  if (!js_text(ctx, argv[0], &name)) return JS_EXCEPTION;
  Buf method = {.heap = &js_task(ctx)->heap};
  bool is_known = tool_names_match(slice_view(settings.tools), name, &method).is_tool;
  JSValue promise = call_tool(ctx, is_known ? buf_view(&method) : name, argc - 1, argv + 1);
  buf_free(&method);
  js_text_free(ctx, name);
  return promise;
}

static JSValue ask_about_tools(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                               int kind) {
  (void)self;
  (void)argc;
  if (JS_GetClassID(argv[0]) == tool_class) {
    return start_call(ctx, (AmlaRequestKind)kind, node_of(argv[0])->method, STR(""));
  }
  Str words;
  if (!JS_IsString(argv[0])) return JS_ThrowTypeError(ctx, "the argument must be a string");
  if (!js_text(ctx, argv[0], &words)) return JS_EXCEPTION;
  JSValue promise = start_call(ctx, (AmlaRequestKind)kind, words, STR(""));
  js_text_free(ctx, words);
  return promise;
}

JS_FUNCTION(list_tools) { return start_call(ctx, AMLA_REQUEST_DESCRIBE, STR(""), STR("")); }

void tools_install(JSContext *ctx) {
  static JSClassExoticMethods members = {.get_own_property = get_member};
  static const JSClassDef namespaces = {"Object", .finalizer = free_node, .exotic = &members};
  static const JSClassDef tools = {"Function", .finalizer = free_node, .call = call_node,
                                   .exotic = &members};
  static const JSCFunctionListEntry globals[] = {
      JS_CFUNC_DEF("callTool", 1, call_by_name),
      JS_CFUNC_DEF("listTools", 0, list_tools),
      JS_CFUNC_MAGIC_DEF("describeTool", 1, ask_about_tools, AMLA_REQUEST_DESCRIBE),
      JS_CFUNC_MAGIC_DEF("searchTools", 1, ask_about_tools, AMLA_REQUEST_SEARCH),
  };
  JSRuntime *runtime = JS_GetRuntime(ctx);
  namespace_class = tool_class = 0;
  JS_NewClass(runtime, JS_NewClassID(runtime, &namespace_class), &namespaces);
  JS_NewClass(runtime, JS_NewClassID(runtime, &tool_class), &tools);
  JSValue global = JS_GetGlobalObject(ctx);
  JS_SetClassProto(ctx, namespace_class, JS_GetPrototype(ctx, global));
  JS_SetClassProto(ctx, tool_class, JS_GetFunctionProto(ctx));
  JS_SetPropertyFunctionList(ctx, global, globals, COUNT_OF(globals));
  JS_FreeValue(ctx, global);
  renew_root(ctx);
}
