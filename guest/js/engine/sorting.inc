// Short arrays are sorted by V8's steps. That matters when a comparison contradicts itself, as
// `a.x - b.x` does once one row lacks `x`: other steps would leave the rows in another order.

static bool goes_before(const ValueSlot *later, const ValueSlot *earlier, void *context) {
  return js_array_cmp_generic(later, earlier, context) < 0;
}

// V8 only ever asks whether the later of two elements goes first. Asking the same gives the same
// order for ties under `a > b ? 1 : -1`.
static int compare_as_v8(const void *a, const void *b, void *context) {
  if (((const ValueSlot *)a)->pos > ((const ValueSlot *)b)->pos) {
    return goes_before(a, b, context) ? -1 : 1;
  }
  return goes_before(b, a, context) ? 1 : -1;
}

// Puts the leading run in ascending order, and returns its length.
static size_t order_first_run(ValueSlot *slots, size_t count, void *context) {
  bool descending = goes_before(&slots[1], &slots[0], context);
  size_t run = 2;
  while (run < count && goes_before(&slots[run], &slots[run - 1], context) == descending) run++;
  for (size_t i = 0; descending && i < run / 2; i++) {
    ValueSlot swapped = slots[i];
    slots[i] = slots[run - 1 - i];
    slots[run - 1 - i] = swapped;
  }
  return run;
}

// The default order of 8-bit strings is that of their bytes, and needs no comparisons.
static bool sort_as_bytes(ValueSlot *slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    JSValue value = slots[i].val;
    if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || JS_VALUE_GET_STRING(value)->is_wide_char) {
      return false;
    }
  }
  Heap scratch = {0};
  Str *texts = heap_alloc(&scratch, size_mul(count, sizeof(Str)));
  uint32_t *order = heap_alloc(&scratch, size_mul(count, sizeof(uint32_t)));
  ValueSlot *unsorted = heap_alloc(&scratch, size_mul(count, sizeof(ValueSlot)));
  for (size_t i = 0; i < count; i++) {
    JSString *text = JS_VALUE_GET_STRING(slots[i].val);
    texts[i] = (Str){(const char *)str8(text), text->len};
    unsorted[i] = slots[i];
  }
  sort_order_of_strs(&scratch, texts, order, count, false);
  for (size_t i = 0; i < count; i++) slots[i] = unsorted[order[i]];
  heap_destroy(&scratch);
  return true;
}

static void sort_as_v8(ValueSlot *slots, size_t count, void *context) {
  enum { MERGED_FROM = 64 };
  bool has_method = ((struct array_sort_context *)context)->has_method;
  if (count >= MERGED_FROM && !has_method && sort_as_bytes(slots, count)) return;
  if (count < 2 || count >= MERGED_FROM) {
    sort_stable(&sandbox_heap, slots, count, sizeof *slots, compare_as_v8, context);
    return;
  }
  for (size_t i = order_first_run(slots, count, context); i < count; i++) {
    ValueSlot moved = slots[i];
    size_t low = 0, high = i;
    while (low < high) {
      size_t middle = (low + high) / 2;
      if (goes_before(&moved, &slots[middle], context))
        high = middle;
      else
        low = middle + 1;
    }
    for (size_t at = i; at > low; at--) slots[at] = slots[at - 1];
    slots[low] = moved;
  }
}
