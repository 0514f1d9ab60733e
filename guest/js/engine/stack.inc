// Keeping recursion within the stack.

// Throws if it is. Only the stack in linear memory can be measured, and a function with few locals
// takes none of that while it fills the machine's. So this gives its caller a frame.
static ALWAYS_INLINE bool stack_is_full(JSContext *ctx) {
  char frame[64];
  __asm__ volatile("" : : "r"(frame));
  if (!js_check_stack_overflow(ctx->rt, 0)) return false;
  JS_ThrowStackOverflow(ctx);
  return true;
}

struct SymbolsToFree {
  VEC(JSValue) list;
};

// A symbol may be the key of another entry, and so on. QuickJS queues only objects for freeing.
static void free_weak_map_value(JSRuntime *rt, JSValue value) {
  if (!JS_IsSymbol(value)) return JS_FreeValueRT(rt, value);
  if (rt->symbols_to_free) {
    vec_push(&sandbox_heap, &rt->symbols_to_free->list, value);
    return;
  }
  struct SymbolsToFree symbols = {0};
  rt->symbols_to_free = &symbols;
  JS_FreeValueRT(rt, value);
  while (symbols.list.count > 0) JS_FreeValueRT(rt, vec_pop(&symbols.list));
  rt->symbols_to_free = NULL;
  vec_free(&sandbox_heap, &symbols.list);
}
