// Stable sorting that spends work. If the task is interrupted, the items are left in some order,
// each still there once. An inconsistent comparison does no harm either.
#pragma once

#include "lib/base/str.h"

// Gets pointers to two items.
typedef int SortCompare(const void *a, const void *b, void *context);

// A merge sort. `heap` lends scratch space.
void sort_stable(Heap *heap, void *items, size_t count, size_t item_size, SortCompare *compare,
                 void *context);

// In byte order.
void sort_strs(Heap *heap, Str *items, size_t count);
void sort_words(Heap *heap, char **items, size_t count);

// The quick way for many items: sort keys that stand for them, with no comparison function.
typedef struct __attribute__((packed, aligned(4))) {
  uint64_t key;
  uint32_t index; // the caller's
} SortKey;

// By `key`, ascending and stable. `scratch` has room for `count` too.
void sort_keys(SortKey *keys, SortKey *scratch, size_t count);

// A key in the order of the numbers. -0 equals 0, and NaN comes first.
static inline uint64_t sort_key_of_double(double value) {
  if (value != value) return 0;
  value += 0.0;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

// Fills `order` with the indexes of `count` texts, stably in byte order, or its reverse.
void sort_order_of_strs(Heap *heap, const Str *texts, uint32_t *order, size_t count, bool reverse);
// The same for keys whose `index` picks from `texts`. Afterwards, neighbours have the same `key`
// just where their texts are equal.
void sort_keys_by_text(Heap *heap, SortKey *keys, SortKey *scratch, size_t count, const Str *texts,
                       bool reverse);
