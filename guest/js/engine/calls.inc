// Short ways for the interpreter: calls, loops, pairs of instructions, and `await`.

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

// `loop` holds an iterator and its `next`. Puts an array's next element and `false` in `out`.
static inline bool take_next_element(const JSValue *loop, JSValue *out) {
  if (!JS_IsObject(loop[0]) || !is_c_function(loop[1])) return false;
  const JSObject *iterator = JS_VALUE_GET_OBJ(loop[0]);
  if (iterator->class_id != JS_CLASS_ARRAY_ITERATOR ||
      JS_VALUE_GET_OBJ(loop[1])->u.cfunc.c_function.iterator_next != js_array_iterator_next) {
    return false;
  }
  JSArrayIteratorData *state = iterator->u.array_iterator_data;
  if (state->kind != JS_ITERATOR_KIND_VALUE || !JS_IsObject(state->obj)) return false;
  const JSObject *array = JS_VALUE_GET_OBJ(state->obj);
  if (array->class_id != JS_CLASS_ARRAY || state->idx >= array->u.array.count) return false;
  out[0] = js_dup(array->u.array.u.values[state->idx++]);
  out[1] = JS_FALSE;
  return true;
}

// These two do the next instruction too, if it is theirs and can need no call. A test costs much
// less than a dispatch.
static ALWAYS_INLINE void load_local_at_once(uint8_t **pc, JSValue **sp, const JSValue *locals) {
  if (**pc != OP_get_loc_check || JS_IsUninitialized(locals[get_u16(*pc + 1)])) return;
  *(*sp)++ = js_dup(locals[get_u16(*pc + 1)]);
  *pc += 3;
}

static ALWAYS_INLINE void store_integer_at_once(uint8_t **pc, JSValue **sp, JSValue *locals) {
  if (**pc != OP_put_loc_check || JS_VALUE_GET_TAG(locals[get_u16(*pc + 1)]) != JS_TAG_INT) return;
  locals[get_u16(*pc + 1)] = *--*sp;
  *pc += 3;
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
  JSValue *constructor = writable_property(ctx->class_proto[JS_CLASS_PROMISE], JS_ATOM_constructor);
  JSPromiseData *promise = object->u.opaque;
  bool is_standard = constructor && js_same_value(ctx, *constructor, ctx->promise_ctor);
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
