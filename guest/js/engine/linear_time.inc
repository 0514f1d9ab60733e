// What QuickJS does in quadratic time, or with no check for a stop.

// `wanted` has characters as wide as those of `text`.
static int find_units(JSString *text, Str wanted, int from) {
  int shift = text->is_wide_char;
  Str all = {(const char *)str8(text), text->len << shift};
  for (size_t at = from << shift;; at++) {
    const char *found = str_find(str_drop(all, at), wanted);
    if (!found) return -1;
    at = found - all.data;
    if (!(at & shift)) return at >> shift;
    if (work_interrupted(wanted.len / 32)) return -1;
  }
}

static int string_indexof(JSString *text, JSString *needle, int from) {
  uint32_t length = needle->len, size = length << text->is_wide_char;
  if (length > text->len - from) return -1;
  if (needle->is_wide_char == text->is_wide_char || length == 0) {
    return find_units(text, (Str){(const char *)str8(needle), size}, from);
  }
  for (uint32_t i = 0; needle->is_wide_char && i < length; i++) {
    if (str16(needle)[i] > UINT8_MAX) return -1;
  }
  char *units = heap_alloc(&sandbox_heap, size);
  engine_write_units(JS_MKPTR(JS_TAG_STRING, needle), text->is_wide_char, units);
  int found = find_units(text, (Str){units, size}, from);
  heap_free(&sandbox_heap, units);
  return found;
}

// As memmove. Only the values outside the overlap gain or lose a reference.
static void copy_values(JSContext *ctx, JSValue *values, uint32_t to, uint32_t from,
                        uint32_t count) {
  uint32_t apart = min_uint32(to > from ? to - from : from - to, count);
  JSValue *doubled = values + from + (to > from ? 0 : count - apart);
  JSValue *lost = values + to + (to > from ? count - apart : 0);
  for (uint32_t i = 0; i < apart; i++) js_dup(doubled[i]);
  for (uint32_t i = 0; i < apart; i++) JS_FreeValue(ctx, lost[i]);
  memmove(values + to, values + from, count * sizeof(JSValue));
  count_as_polls(ctx->rt, count >> 6);
}

// For JSON.stringify. Deep down it looks only now and then, or the looking would be
// quadratic; a cycle goes on repeating until it is seen.
static bool closes_cycle(JSObject *stack, JSObject *object) {
  enum { ALWAYS_LOOK_MAX = 100 };
  uint32_t depth = stack->u.array.count;
  if (depth > ALWAYS_LOOK_MAX && depth % 128 != 0) return false;
  for (uint32_t i = 0; i < depth; i++) {
    if (JS_VALUE_GET_OBJ(stack->u.array.u.values[i]) == object) return true;
  }
  return false;
}
