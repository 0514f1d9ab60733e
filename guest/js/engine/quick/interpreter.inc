// Short ways for the interpreter: calls of C functions, lengths, top-level variables and `await`.

static ALWAYS_INLINE bool is_c_function(JSValueConst value) {
  return JS_IsObject(value) && JS_VALUE_GET_OBJ(value)->class_id == JS_CLASS_C_FUNCTION;
}

// The function lies just before its arguments.
static no_inline JSValue call_c_function(JSContext *ctx, JSValueConst self, int argc,
                                         JSValue *argv) {
  enum { PADDED_MAX = 2 };
  JSRuntime *rt = ctx->rt;
  const JSObject *function = JS_VALUE_GET_OBJ(argv[-1]);
  int kind = function->u.cfunc.cproto, length = function->u.cfunc.length;
  if (js_poll_interrupts(ctx)) return JS_EXCEPTION;
  if (kind > JS_CFUNC_generic_magic || (argc < length && length > PADDED_MAX) ||
      js_check_stack_overflow(rt, 0)) {
    return js_call_c_function(ctx, argv[-1], self, argc, vc(argv), 0);
  }
  JSStackFrame frame;
  JSValue padded[PADDED_MAX];
  frame.prev_frame = rt->current_stack_frame;
  frame.is_strict_mode = frame.is_constructor = false;
  frame.cur_func = argv[-1];
  frame.arg_count = max_int(argc, length);
  if (argc < length) {
    padded[0] = argc > 0 ? argv[0] : JS_UNDEFINED;
    padded[1] = JS_UNDEFINED;
    argv = padded;
  }
  frame.arg_buf = argv;
  rt->current_stack_frame = &frame;
  JSCFunctionType code = function->u.cfunc.c_function;
  JSValue result = kind == JS_CFUNC_generic
                       ? code.generic(ctx, self, argc, vc(argv))
                       : code.generic_magic(ctx, self, argc, vc(argv), function->u.cfunc.magic);
  rt->current_stack_frame = frame.prev_frame;
  return result;
}

// The length, if the property is the standard getter and the object a typed array. Or undefined.
static JSValue typed_length_value(JSValueConst object, const JSShapeProperty *field,
                                  const JSProperty *property) {
  JSObject *array = JS_VALUE_GET_OBJ(object);
  if ((field->flags & JS_PROP_TMASK) != JS_PROP_GETSET || !is_typed_array(array->class_id)) {
    return JS_UNDEFINED;
  }
  JSObject *getter = property->u.getset.getter;
  bool is_standard = getter && getter->class_id == JS_CLASS_C_FUNCTION &&
                     getter->u.cfunc.c_function.getter == js_typed_array_get_length;
  return is_standard ? js_int32(array->u.array.count) : JS_UNDEFINED;
}

// Where the latest variables were found is kept until the script scope or the global object gains,
// loses or redefines a property.
static ALWAYS_INLINE struct KnownVariable *known_variable(JSContext *ctx, JSAtom name) {
  return &ctx->known_variables[name % countof(ctx->known_variables)];
}

static no_inline void note_variable(JSContext *ctx, JSAtom name) {
  JSObject *scope = JS_VALUE_GET_OBJ(ctx->global_var_obj);
  JSObject *global = JS_VALUE_GET_OBJ(ctx->global_obj);
  JSProperty *property;
  const JSShapeProperty *entry = find_own_property(&property, scope, name);
  bool is_scripts = entry != NULL;
  if (!entry) entry = find_own_property(&property, global, name);
  if (!entry || (entry->flags & JS_PROP_TMASK)) return;
  // This sends their changes the rare way, to forget_variables.
  scope->is_prototype = global->is_prototype = true;
  *known_variable(ctx, name) =
      (struct KnownVariable){name, is_scripts, entry->flags & JS_PROP_WRITABLE, &property->u.value};
}

static no_inline void forget_variables(JSContext *ctx, const JSObject *changed) {
  if (changed == JS_VALUE_GET_OBJ(ctx->global_var_obj) ||
      changed == JS_VALUE_GET_OBJ(ctx->global_obj)) {
    memset(ctx->known_variables, 0, sizeof(ctx->known_variables));
  }
}

static JSValue resume_after_await(JSContext *ctx, int argc, JSValueConst *argv) {
  return js_async_function_resolve_call(ctx, argv[0], JS_UNDEFINED, argc - 1, argv + 1, 0);
}

static JSPromiseData *fulfilled_promise(JSContext *ctx, JSObject *object) {
  JSObject *prototype = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_PROMISE]);
  if (object->class_id != JS_CLASS_PROMISE || object->shape->prop_count > 0 ||
      object->shape->proto != prototype) {
    return NULL;
  }
  JSProperty *constructor;
  const JSShapeProperty *entry = find_own_property(&constructor, prototype, JS_ATOM_constructor);
  JSPromiseData *promise = object->u.opaque;
  bool is_standard = entry && !(entry->flags & JS_PROP_TMASK) &&
                     js_same_value(ctx, constructor->u.value, ctx->promise_ctor);
  return is_standard && promise->promise_state == JS_PROMISE_FULFILLED ? promise : NULL;
}

// Queues the rest of the function and takes over `awaited`, if that is a primitive or a promise
// that is already fulfilled.
static bool await_settled(JSContext *ctx, JSAsyncFunctionData *function, JSValue awaited) {
  JSValueConst value = awaited;
  if (JS_IsObject(awaited)) {
    JSPromiseData *promise = fulfilled_promise(ctx, JS_VALUE_GET_OBJ(awaited));
    if (!promise) return false;
    value = promise->promise_result;
  }
  JSValue resume =
      JS_NewObjectProtoClass(ctx, ctx->function_proto, JS_CLASS_ASYNC_FUNCTION_RESOLVE);
  JS_REF_COUNT(function)++;
  JS_VALUE_GET_OBJ(resume)->u.async_function_data = function;
  JS_EnqueueJob(ctx, resume_after_await, 2, (JSValueConst[]){resume, value});
  JS_FreeValue(ctx, resume);
  JS_FreeValue(ctx, awaited);
  return true;
}
