// Freeing values, and making strings and arrays.
#include "commands/jq/value.h"

#include "lib/base/work.h"
#include "lib/text/utf8.h"

// Below this depth, what is to be freed waits in a list, so that any nesting can be freed.
enum { FREE_DEPTH_MAX = 64, BATCH = 32 };
enum { VIEW_MIN = 16, STORE_MIN = 64 };

const char *jq_type_name(Value v) {
  static const char *const names[] = {"null",   "boolean", "boolean", "number",
                                      "string", "array",   "object"};
  return names[jq_kind(v)];
}

// After a sort, the records of a long array lie all over memory, and freeing them waits for one
// cache miss after another. So a batch is read ahead, each with what precedes it, which is where
// the reader puts its parts. WebAssembly has no prefetch, but any address in the heap can be read.
static void read_ahead(const Value *items) {
  enum { CACHE_LINE = 64, REACH = 4 * CACHE_LINE };
  for (size_t i = 0; i < BATCH; i++) {
    if (!is_container(items[i])) continue;
    const volatile char *at = jq_pointer(items[i]);
    for (ptrdiff_t back = 0; back < REACH; back += CACHE_LINE) (void)at[-back];
  }
}

static void destroy_container(Heap *heap, Value v, int depth, Values *later) {
  bool holds_array = is_array(v) && is_view(as_array(v));
  const Value *items = holds_array ? as_array(v)->own : jq_items(v);
  for (const Value *end = items + (holds_array ? 1 : jq_count(v)); items < end; items++) {
    if (HEAP_POOLS && UNLIKELY((size_t)(end - items) % BATCH == 0)) read_ahead(items);
    Value item = *items;
    if (!is_counted(item) || --*(uint32_t *)jq_pointer(item) > 0) continue;
    if (!is_container(item))
      heap_free(heap, jq_pointer(item));
    else if (depth < FREE_DEPTH_MAX)
      destroy_container(heap, item, depth + 1, later);
    else
      vec_push(heap, later, item);
  }
  if (is_object(v)) jq_keys_release(heap, as_object(v)->keys);
  heap_free(heap, jq_pointer(v));
}

void jq_destroy(Heap *heap, Value v) {
  if (!is_container(v)) {
    heap_free(heap, jq_pointer(v));
    return;
  }
  Values later = {0};
  destroy_container(heap, v, 0, &later);
  while (later.count > 0) destroy_container(heap, vec_pop(&later), 0, &later);
  vec_free(heap, &later);
}

Value jq_string(Heap *heap, Str valid) {
  String *string = jq_string_allocate(heap, valid.len);
  if (valid.len > 0) memcpy(string->data, valid.data, valid.len);
  if (valid.len > HEAP_SMALL_MAX) work_spend((uint32_t)(valid.len / 64));
  return jq_box(TAG_STRING, string);
}

size_t jq_string_length(Value string) {
  String *own = as_string(string);
  if (own->characters == 0) {
    work_spend(own->len / 32);
    own->characters = (uint32_t)utf8_length(as_str(string));
  }
  return own->characters;
}

// How many bytes jq replaces with one U+FFFD.
static size_t malformed_size(Str s) {
  unsigned char lead = (unsigned char)s.data[0];
  if (lead < 0xC2 || lead > 0xF4) return 1;
  size_t expected = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
  if (expected > s.len) return s.len;
  size_t size = 1;
  while (size < expected && (s.data[size] & 0xC0) == 0x80) size++;
  return size;
}

Value jq_string_repaired(Heap *heap, Str bytes) {
  size_t valid = utf8_valid_prefix(bytes);
  Value string = jq_string(heap, str_take(bytes, valid));
  while (valid < bytes.len) {
    bytes = str_drop(bytes, valid + malformed_size(str_drop(bytes, valid)));
    valid = utf8_valid_prefix(bytes);
    jq_string_append(heap, &string, STR("\xEF\xBF\xBD"));
    jq_string_append(heap, &string, str_take(bytes, valid));
  }
  return string;
}

void jq_string_append(Heap *heap, Value *string, Str valid) {
  if (valid.len == 0) return;
  String *own = as_string(*string);
  size_t old_len = own->len;
  size_t len = size_add(old_len, valid.len);
  if (own->refs > 1) {
    String *copy = jq_string_allocate(heap, len);
    memcpy(copy->data, own->data, old_len);
    work_spend((uint32_t)(old_len / 64));
    own->refs--;
    own = copy;
  } else if (len > own->cap) {
    size_t cap = size_add(len, old_len / 2);
    own = heap_resize(heap, own, jq_string_size(cap));
    own->cap = (uint32_t)cap;
  }
  memcpy(own->data + old_len, valid.data, valid.len);
  own->data[len] = '\0';
  own->len = (uint32_t)len;
  own->hash = 0;
  if (own->characters > 0) own->characters += (uint32_t)utf8_length(valid);
  *string = jq_box(TAG_STRING, own);
  work_spend((uint32_t)(valid.len / 64));
}

static size_t array_size(size_t cap) {
  return size_of(sizeof(Array) + (uint64_t)cap * sizeof(Value));
}

Value jq_array(Heap *heap, size_t cap) {
  Array *array = heap_alloc(heap, array_size(cap));
  *array = (Array){.refs = 1, .cap = (uint32_t)cap, .items = array->own};
  return jq_box(TAG_ARRAY, array);
}

Value jq_array_of(Heap *heap, const Value *items, size_t count) {
  Value result = jq_array(heap, count);
  Array *array = as_array(result);
  array->count = (uint32_t)count;
  for (size_t i = 0; i < count; i++) array->items[i] = items[i];
  return result;
}

static void add_items(Array *array, const Value *items, size_t count) {
  Value *end = array->items + array->count;
  for (size_t i = 0; i < count; i++) end[i] = jq_retain(items[i]);
  array->count += (uint32_t)count;
  work_spend((uint32_t)(count / 4));
}

void jq_array_extend(Heap *heap, Value *array, const Value *items, size_t count) {
  add_items(jq_array_edit(heap, array, count), items, count);
}

// Takes `holder`.
static Value view_of(Heap *heap, Value holder, Value *items, size_t count) {
  Value view = jq_array(heap, 1);
  *as_array(view) = (Array){.refs = 1, .count = (uint32_t)count, .items = items};
  as_array(view)->own[0] = holder;
  return view;
}

// The mirror of what follows, for a few items before many. A store then has room at its start.
static void add_in_front(Heap *heap, Value *array, const Array *old) {
  const Array *front = as_array(*array);
  size_t total = size_add(old->count, front->count);
  Value holder = is_view(old) ? old->own[0] : JQ_NULL;
  Array *store = as_array(holder);
  bool is_latest = is_view(old) && store->is_store && old->items == store->items;
  if (is_latest && (size_t)(store->items - store->own) >= front->count) {
    jq_retain(holder);
  } else {
    size_t room = front->count + (is_latest ? total / 2 : 0);
    holder = jq_array(heap, room + old->count);
    store = as_array(holder);
    *store = (Array){.refs = 1, .cap = old->count, .is_store = true, .items = store->own + room};
    add_items(store, old->items, old->count);
  }
  store->items -= front->count;
  store->count += front->count;
  store->cap += front->count;
  for (size_t i = 0; i < front->count; i++) store->items[i] = jq_retain(front->items[i]);
  work_spend(front->count / 4);
  jq_store(heap, array, view_of(heap, holder, store->items, total));
}

// An added item that holds a view of the same store makes a cycle, which lasts until the task ends.
void jq_array_add(Heap *heap, Value *array, const Array *more) {
  const Array *old = as_array(*array);
  const Value *items = more->items;
  size_t count = more->count;
  if (count >= STORE_MIN && old->count < count / 4) {
    add_in_front(heap, array, more);
    return;
  }
  if (old->count < STORE_MIN || (old->refs == 1 && !is_view(old))) {
    jq_array_extend(heap, array, items, count);
    return;
  }
  size_t total = size_add(old->count, count);
  Value holder = is_view(old) ? old->own[0] : *array;
  Array *store = as_array(holder);
  bool is_latest = store->is_store && old->items + old->count == store->items + store->count;
  if (is_latest && store->count + count <= store->cap) {
    jq_retain(holder);
  } else {
    holder = jq_array(heap, is_latest ? total + total / 2 : total);
    store = as_array(holder);
    store->is_store = true;
    add_items(store, old->items, old->count);
  }
  add_items(store, items, count);
  jq_store(heap, array, view_of(heap, holder, store->items + (store->count - total), total));
}

Value jq_array_part(Heap *heap, Value array, size_t start, size_t end) {
  const Array *whole = as_array(array);
  Value holder = is_view(whole) ? whole->own[0] : array;
  // A view makes `.[1:]` cheap, but must not keep much more alive than it shows.
  if (end - start >= VIEW_MIN && end - start >= jq_count(holder) / 2)
    return view_of(heap, jq_retain(holder), whole->items + start, end - start);
  Value part = jq_array(heap, end - start);
  jq_array_extend(heap, &part, as_array(array)->items + start, end - start);
  return part;
}

Array *jq_array_edit_slow(Heap *heap, Value *array, size_t extra) {
  Array *old = as_array(*array);
  size_t needed = size_add(old->count, extra);
  if (old->refs > 1 || is_view(old)) {
    Value copy = jq_array(heap, needed);
    jq_array_extend(heap, &copy, old->items, old->count);
    jq_store(heap, array, copy);
    return as_array(copy);
  }
  size_t cap = MAX(needed, old->count + (size_t)old->count / 2 + 2);
  Array *grown = heap_resize(heap, old, array_size(cap));
  grown->cap = (uint32_t)cap;
  grown->items = grown->own;
  *array = jq_box(TAG_ARRAY, grown);
  return grown;
}
