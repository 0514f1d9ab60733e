// Indexed and associative arrays: counted, and copied when a shared one changes.
#pragma once

#include "lib/map.h"
#include "shell/data/text.h"

typedef struct {
  int64_t index;
  Text value;
} Element;

// An array uses one of the two. NULL is an empty array.
typedef struct {
  uint32_t refs;
  VEC(Element) elements; // in order of index
  Map map;
} Array;

static inline Array *array_retain(Array *array) {
  if (array) array->refs++;
  return array;
}
static inline size_t array_count(const Array *array) {
  return array ? array->elements.count + array->map.count : 0;
}
// One past the highest index.
static inline int64_t array_end(const Array *array) {
  if (!array || !array->elements.count) return 0;
  return (int64_t)((uint64_t)vec_last(&array->elements).index + 1);
}

Array *sh_array_from(const Text *values, size_t count);
void sh_array_release(Array *array);
// Makes `*array` exist and be unshared.
Array *sh_array_own(Array **array);

// The position of the first element whose index is at least `index`.
size_t sh_array_position(const Array *array, int64_t index);
Text sh_array_get(const Array *array, int64_t index);
Text sh_array_lookup(const Array *array, Str key);
// Where the value is kept. The caller fills a new slot.
Text *sh_array_slot(Array **array, int64_t index);
Text *sh_array_key_slot(Array **array, Str key);
// Takes over one count of `value`.
void sh_array_push(Array **array, Text value);
void sh_array_remove(Array **array, int64_t index);
void sh_array_remove_key(Array **array, Str key);

// An associative array's entries in the order that bash lists them. The caller frees the list.
const MapEntry **sh_array_entries(Heap *heap, const Array *array);
