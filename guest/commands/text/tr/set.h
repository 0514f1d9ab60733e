// The operands of tr, expanded to runs of bytes.
#pragma once

#include "kernel/command.h"

typedef enum { CASE_NONE, CASE_LOWER, CASE_UPPER } CaseClass;

typedef struct {
  uint8_t byte;
  CaseClass opens; // set on the first byte of [:lower:] and [:upper:]
  int64_t count;   // 0 for [c*], until it is filled
} Run;

typedef struct {
  VEC(Run) runs;
  int64_t length;
  int fills; // how many [c*]
  bool has_class, has_other_class, has_equivalence, ends_in_class;
} ByteSet;

// False after a message.
bool byte_set_parse(Task *task, const char *text, ByteSet *set);
void byte_set_add(Heap *heap, ByteSet *set, uint8_t byte, int64_t count);
// Sets the members' entries to 1.
void byte_set_mark(const ByteSet *set, uint8_t members[256]);
void byte_set_complement(Heap *heap, ByteSet *set);
