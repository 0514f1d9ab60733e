// The lines to sort. While most are repeats, each is kept once with a count, so that
// `cut | sort | uniq -c` holds and sorts only the distinct values.
#pragma once

#include "commands/text/line_store.h"

// All zero keeps every line.
typedef struct {
  LineStore store;
  bool merging;
  VEC(uint64_t) counts; // for the first lines of the store; the others occur once
  uint64_t repeats;
  struct TallySlot *slots;
  uint32_t slot_count;
} Tally;

// As line_store_add, for the task's feed.
void tally_add(Task *task, Tally *tally, Str text);

static inline uint64_t tally_count(const Tally *tally, size_t index) {
  return index < tally->counts.count ? tally->counts.items[index] : 1;
}
