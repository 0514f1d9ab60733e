// Putting lines in the order of a list of keys.
#pragma once

#include "commands/text/sort/key.h"

enum { KEYS_MAX = 64 };

typedef struct {
  Heap *heap;
  VEC(Key) keys;
  Buf stores[2]; // for key_text
  bool marks_ties;
} Ordering;

int ordering_compare(Ordering *ordering, Str a, Str b);
// Sorts `places`, whose `index` picks from `lines` and ascends, stably. With `marks_ties`,
// neighbours then have the same `key` just where their lines compare equal.
void ordering_sort(Ordering *ordering, const Str *lines, SortKey *places, size_t count);
