// Lists of fields or positions, such as "1,3-5,8-".
#pragma once

#include "kernel/command.h"

#define RANGE_OPEN INT64_MAX

// Counting from 1, and inclusive.
typedef struct {
  int64_t first, last;
} Range;

// Ascending, and none overlaps another.
typedef VEC(Range) Ranges;

typedef enum { RANGES_OF_FIELDS, RANGES_OF_POSITIONS } RangesKind;

// False after a message.
bool ranges_parse(Task *task, const char *text, RangesKind kind, Ranges *ranges);
Ranges ranges_complement(Heap *heap, const Ranges *ranges);
bool ranges_contain(const Ranges *ranges, int64_t number);
