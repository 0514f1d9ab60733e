// Indexed and associative arrays: counted, and copied when a shared one changes.
#pragma once

#include "lib/base/map.h"
#include "shell/data/text.h"

typedef struct {
  int64_t index;
  Text value;
} Element;

// An array uses `ring` or `map`. NULL is an empty array.
//
// The ring's `count` elements follow one another from the slot `start`, in order of index but
// beginning with the one at position `turn`. So the free slots lie just before that position, and
// they move to wherever an element is added or removed: a queue, a stack or a sweep moves little.
typedef struct {
  uint32_t refs;
  Element *ring;
  size_t count, cap, start, turn;
  Map map;
} Array;

static inline Array *array_retain(Array *array) {
  if (array) array->refs++;
  return array;
}
static inline size_t array_count(const Array *array) {
  return array ? array->count + array->map.count : 0;
}
static inline Element *array_wrap(const Array *array, size_t slot) {
  return &array->ring[slot < array->cap ? slot : slot - array->cap];
}
// Positions count from 0, in order of index.
static inline Element *array_at(const Array *array, size_t position) {
  if (position < array->turn) position += array->count;
  return array_wrap(array, array->start + position - array->turn);
}
// One past the highest index.
static inline int64_t array_end(const Array *array) {
  if (!array || !array->count) return 0;
  return (int64_t)((uint64_t)array_at(array, array->count - 1)->index + 1);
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
