// The life of a run: counting its work, stopping it, and freeing what it leaves.

COLD_CODE_BEGIN

// Until it is first read, a namespace's `export * as name` points at a module. True if one did.
static bool finish_namespace(JSContext *ctx, JSValueConst namespace) {
  JSObject *object = JS_VALUE_GET_OBJ(namespace);
  bool any = false;
  for (int i = 0; JS_IsObject(namespace) && i < object->shape->prop_count; i++) {
    JSShapeProperty *entry = &get_shape_prop(object->shape)[i];
    if ((entry->flags & JS_PROP_TMASK) != JS_PROP_AUTOINIT) continue;
    if (JS_AutoInitProperty(ctx, object, entry->atom, &object->prop[i], entry)) {
      JS_FreeValue(ctx, JS_GetException(ctx));
    }
    any = true;
  }
  return any;
}

// A function that outlives its module keeps the variables that it uses. But a module that still
// awaits something may be resumed, so then it and its fellows are only set aside.
void engine_forget_modules(JSContext *ctx) {
  struct list_head *link, *next;
  bool is_in_use = false;
  for (bool again = true; again;) {
    again = false;
    list_for_each(link, &ctx->loaded_modules) {
      JSModuleDef *module = list_entry(link, JSModuleDef, link);
      is_in_use |= JS_REF_COUNT(module) > 1;
      again |= finish_namespace(ctx, module->module_ns);
    }
  }
  list_for_each_safe(link, next, &ctx->loaded_modules) {
    if (is_in_use)
      list_del(link);
    else
      js_free_module_def(ctx, list_entry(link, JSModuleDef, link));
  }
}

size_t engine_memory_in_use(JSContext *ctx) { return ctx->rt->malloc_state.malloc_size; }

COLD_CODE_END

// Brings the next check for a stop nearer, so that a loop of a few costly calls is not missed.
static void count_as_polls(JSRuntime *rt, size_t count) {
  if (list_empty(&rt->context_list)) return;
  // The interrupt handler counts only one round of polls as work.
  if (count > ENGINE_POLLS_PER_CHECK) work_spend((uint32_t)count);
  JSContext *ctx = list_entry(rt->context_list.next, JSContext, link);
  ctx->interrupt_counter = max_int(ctx->interrupt_counter - (int)MIN(count, INT16_MAX), 0);
}

JSValue engine_interrupt(JSContext *ctx) {
  JS_ThrowInterrupted(ctx);
  return JS_EXCEPTION;
}

void engine_resume(JSContext *ctx) {
  JSRuntime *rt = ctx->rt;
  while (!list_empty(&rt->job_list)) {
    JSJobEntry *job = list_entry(rt->job_list.next, JSJobEntry, link);
    list_del(&job->link);
    for (int i = 0; i < job->argc; i++) JS_FreeValue(ctx, job->argv[i]);
    js_free(ctx, job);
  }
  JS_FreeValue(ctx, JS_GetException(ctx));
  ctx->interrupt_counter = JS_INTERRUPT_COUNTER_INIT;
}

bool engine_promise_is_handled(JSValueConst promise) {
  JSPromiseData *data = JS_GetOpaque(promise, JS_CLASS_PROMISE);
  return data->is_handled;
}

// A chain can be of any length, so each link brings the next check for a stop nearer.
static ALWAYS_INLINE JSObject *next_prototype(JSContext *ctx, const JSObject *object) {
  ctx->interrupt_counter--;
  return object->shape->proto;
}
