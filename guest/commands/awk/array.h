// Associative arrays. A key is a string, or a number where the string would spell an int32_t.
#pragma once

#include "commands/awk/value.h"

typedef struct {
  Value key, value; // the key is VALUE_NONE once removed
} AwkEntry;

typedef struct {
  uint32_t hash, entry; // `entry` counts from 1, and 0 is a free slot
} AwkSlot;

// `count` of the first `used` entries are live, in the order of insertion.
struct AwkArray {
  uint32_t refs;
  uint32_t count, used, cap;
  uint32_t peak; // the highest count since it was last empty
  int32_t first; // without `slots`, the keys are first, first + 1, ... and none is removed
  // An untyped variable that was passed to a function. Both sides share it, and it acts as an
  // unset scalar until either uses it as an array.
  bool undecided;
  AwkEntry *entries;
  AwkSlot *slots; // twice `cap` of them
  AwkArray *next_dead;
};

static inline bool is_undecided(Value value) {
  return is_array(value) && as_array(value)->undecided;
}
static inline bool is_true_array(Value value) {
  return is_array(value) && !as_array(value)->undecided;
}

AwkArray *awk_array_create(Heap *heap);
void awk_array_clear(Heap *heap, AwkArray *array);

// Whether the text is how an int32_t is written.
bool awk_text_is_index(Str text, int32_t *index);

// Keys are borrowed. Places are valid until the array next changes.
Value *awk_array_find(const AwkArray *array, Value key);
// A new element is VALUE_UNTYPED.
Value *awk_array_put(Heap *heap, AwkArray *array, Value key);
void awk_array_remove(Heap *heap, AwkArray *array, Value key);

// These take over the count of `value`.
void awk_array_set_index(Heap *heap, AwkArray *array, size_t index, Value value);
void awk_array_set_text(Heap *heap, AwkArray *array, Str key, Value value);
