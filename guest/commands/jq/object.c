// Objects: values in order, beside a list of keys that may be shared.
#include "commands/jq/value.h"

#include "lib/base/sort.h"
#include "lib/base/work.h"

// Up to this many keys are searched one by one.
enum { LINEAR_KEYS_MAX = 12 };

static inline uint32_t hash_of(String *name) {
  if (UNLIKELY(name->hash == 0)) {
    uint32_t hash = str_hash((Str){name->data, name->len});
    name->hash = hash ? hash : 1;
  }
  return name->hash;
}

static inline bool same_name(const String *a, const String *b) {
  return a == b ||
         (a->hash == b->hash && a->len == b->len && memcmp(a->data, b->data, a->len) == 0);
}

void jq_keys_release(Heap *heap, Keys *keys) {
  if (!keys || --keys->refs > 0) return;
  for (uint32_t i = 0; i < keys->count; i++)
    if (--keys->names[i]->refs == 0) heap_free(heap, keys->names[i]);
  heap_free(heap, keys->table);
  heap_free(heap, keys);
}

static void table_add(Keys *keys, uint32_t position) {
  uint32_t slot = keys->names[position]->hash & keys->mask;
  while (keys->table[slot]) slot = (slot + 1) & keys->mask;
  keys->table[slot] = position + 1;
}

static void table_build(Heap *heap, Keys *keys) {
  uint32_t size = 32;
  while (size < keys->count * 3) size *= 2;
  keys->table = HEAP_ARRAY(heap, uint32_t, size);
  keys->mask = size - 1;
  for (uint32_t i = 0; i < keys->count; i++) table_add(keys, i);
  work_spend(keys->count);
}

static void table_drop(Heap *heap, Keys *keys) {
  heap_free(heap, keys->table);
  keys->table = NULL;
}

INLINE bool has_name_at(const Object *object, uint32_t position, const String *name) {
  return same_name(object->keys->names[position], name) && object->values[position] != JQ_NONE;
}

// Positions count holes.
static int32_t find(Heap *heap, const Object *object, Value key) {
  Keys *keys = object->keys;
  String *name = as_string(key);
  uint32_t hash = hash_of(name);
  if (!keys) return -1;
  if (keys->count <= LINEAR_KEYS_MAX) {
    for (uint32_t i = 0; i < keys->count; i++)
      if (has_name_at(object, i, name)) return (int32_t)i;
    return -1;
  }
  if (!keys->table) table_build(heap, keys);
  for (uint32_t slot = hash & keys->mask; keys->table[slot]; slot = (slot + 1) & keys->mask) {
    uint32_t position = keys->table[slot] - 1;
    if (has_name_at(object, position, name)) return (int32_t)position;
    work.left--; // keys can be made to collide
  }
  return -1;
}

int32_t jq_object_find(Heap *heap, Value object, Value key) {
  return find(heap, as_object(object), key);
}

Value jq_object_get(Heap *heap, Value object, Value key) {
  const Object *own = as_object_with_holes(object);
  int32_t position = find(heap, own, key);
  return position < 0 ? JQ_NONE : own->values[position];
}

Value jq_object_field(Value object, const char *name) {
  Str wanted = str_from(name);
  for (uint32_t i = 0; i < as_object(object)->count; i++)
    if (str_equal(as_str(jq_key_at(object, i)), wanted)) return as_object(object)->values[i];
  return JQ_NONE;
}

static size_t object_size(size_t cap) {
  return size_of(sizeof(Object) + (uint64_t)cap * sizeof(Value));
}

static inline Object *object_allocate(Heap *heap, Keys *keys, size_t cap) {
  Object *object = heap_alloc(heap, object_size(cap));
  *object = (Object){.refs = 1, .cap = (uint32_t)cap, .keys = keys};
  if (keys) {
    keys->refs++;
    object->count = keys->count;
  }
  return object;
}

Value jq_object(Heap *heap) { return jq_box(TAG_OBJECT, object_allocate(heap, NULL, 0)); }

Value jq_object_shaped(Heap *heap, Keys *keys, const Value *values, size_t stride) {
  uint32_t count = keys->count;
  Object *object = object_allocate(heap, keys, count);
  for (uint32_t i = 0; i < count; i++) object->values[i] = values[i * stride];
  return jq_box(TAG_OBJECT, object);
}

Object *jq_object_edit(Heap *heap, Value *object, size_t extra) {
  Object *own = as_object_with_holes(*object);
  if (own->refs > 1) own = as_object(*object);
  size_t needed = own->count + extra;
  if (own->refs > 1) {
    Object *copy = object_allocate(heap, own->keys, needed);
    for (uint32_t i = 0; i < own->count; i++) copy->values[i] = jq_retain(own->values[i]);
    work_spend(own->count / 4);
    own->refs--;
    own = copy;
  } else if (needed > own->cap) {
    size_t cap = needed + needed / 2 + 2;
    own = heap_resize(heap, own, object_size(cap));
    own->cap = (uint32_t)cap;
  }
  *object = jq_box(TAG_OBJECT, own);
  return own;
}

// Makes the object the only holder of its keys, with room for as many as it has for values.
static Keys *edit_keys(Heap *heap, Object *object) {
  Keys *old = object->keys;
  bool is_own = old && old->refs == 1;
  if (is_own && old->cap >= object->cap) return old;
  size_t size = size_of(sizeof(Keys) + (uint64_t)object->cap * sizeof(String *));
  Keys *keys = is_own ? heap_resize(heap, old, size) : heap_alloc(heap, size);
  if (!is_own) {
    *keys = (Keys){.refs = 1, .count = object->count, .heap = heap};
    for (uint32_t i = 0; old && i < old->count; i++) {
      keys->names[i] = old->names[i];
      keys->names[i]->refs++;
    }
    jq_keys_release(heap, old);
  }
  keys->cap = object->cap;
  object->keys = keys;
  return keys;
}

// The position will still be right after jq_object_edit.
static int32_t find_to_edit(Heap *heap, Value object, Value key) {
  const Object *own = as_object_with_holes(object);
  return find(heap, own->refs > 1 ? as_object(object) : own, key);
}

Value *jq_object_place(Heap *heap, Value *object, Value key) {
  int32_t found = find_to_edit(heap, *object, key);
  Object *own = jq_object_edit(heap, object, found < 0);
  if (found >= 0) return &own->values[found];
  Keys *keys = edit_keys(heap, own);
  uint32_t position = own->count++;
  keys->names[keys->count++] = as_string(jq_retain(key));
  if (keys->table && keys->count * 2 > keys->mask) table_drop(heap, keys);
  if (keys->table) table_add(keys, position);
  own->values[position] = JQ_NULL;
  return &own->values[position];
}

void jq_object_set(Heap *heap, Value *object, Value key, Value item) {
  jq_store(heap, jq_object_place(heap, object, key), item);
}

void jq_object_put(Heap *heap, Value *object, const char *name, Value item) {
  Value key = jq_string_repaired(heap, str_from(name));
  jq_object_set(heap, object, key, item);
  jq_release(heap, key);
}

void jq_object_remove(Heap *heap, Value *object, Value key) {
  int32_t found = find_to_edit(heap, *object, key);
  if (found < 0) return;
  Object *own = jq_object_edit(heap, object, 0);
  Keys *keys = edit_keys(heap, own);
  jq_store(heap, &own->values[found], JQ_NONE);
  own->has_holes = true;
  if (++keys->holes > keys->count / 2) jq_object_close_holes(own);
}

void jq_object_close_holes(Object *object) {
  Keys *keys = object->keys;
  Heap *heap = keys->heap;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < object->count; i++) {
    if (object->values[i] == JQ_NONE) {
      jq_release(heap, jq_box(TAG_STRING, keys->names[i]));
      continue;
    }
    keys->names[kept] = keys->names[i];
    object->values[kept++] = object->values[i];
  }
  object->count = keys->count = kept;
  object->has_holes = false;
  keys->holes = 0;
  table_drop(heap, keys);
  work_spend(kept / 4);
}

uint32_t *jq_object_order(Heap *heap, Value object) {
  uint32_t count = as_object(object)->count;
  uint32_t *order = heap_alloc(heap, size_mul(count, sizeof *order));
  if (count > LINEAR_KEYS_MAX) {
    Str *names = heap_alloc(heap, size_mul(count, sizeof *names));
    for (uint32_t i = 0; i < count; i++) names[i] = as_str(jq_key_at(object, i));
    sort_order_of_strs(heap, names, order, count, false);
    heap_free(heap, names);
    return order;
  }
  for (uint32_t i = 0; i < count; i++) {
    Str name = as_str(jq_key_at(object, i));
    uint32_t at = i;
    for (; at > 0 && str_compare(as_str(jq_key_at(object, order[at - 1])), name) > 0; at--)
      order[at] = order[at - 1];
    order[at] = i;
  }
  return order;
}
