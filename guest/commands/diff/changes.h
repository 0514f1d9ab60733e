// Finding the differences between two rows of lines. Where several answers are equally short, this
// picks the one that GNU diff does.
#pragma once

#include "lib/base/buf.h"

// Equal lines have the same class. Classes are small numbers, below `class_count`.
typedef struct {
  const uint32_t *classes;
  int32_t count;
  bool *changed; // the answer. It starts all false, with a spare entry before it and one after
} Side;

void changes_mark(Heap *heap, Side sides[2], uint32_t class_count, bool minimal);
