// Counting work, so that every loop that a script controls can be paused or stopped. A unit is
// about 10 ns: a few bytecode instructions, one comparison in a sort, or 32 bytes scanned.
#pragma once

#include "abi/abi.h"
#include "lib/base/heap.h"

// The kernel sets these. `left` runs out every few hundred microseconds, and at once when `yield`
// or `interrupted` becomes true.
typedef struct {
  int32_t left;
  bool yield, interrupted;
} Work;

extern Work work;

void work_checkpoint(void);

static inline bool work_spend(uint32_t units) {
  work.left -= (int32_t)MIN(units, 1u << 24);
  if (LIKELY(work.left > 0)) return false;
  work_checkpoint();
  return true;
}

// For code that may run outside any task: counts the work, and leaves the check to the next caller.
static inline void work_note(uint32_t units) {
  if (work.left > -(1 << 24)) work.left -= (int32_t)MIN(units, 1u << 24);
}

// For loops that can pause. True: return STEP_MORE soon. This is also how a full pipe holds its
// writer back, and how a stop arrives.
static inline bool work_should_yield(uint32_t units) { return work_spend(units) && work.yield; }

// For loops that cannot pause (a sort, a match, a walk). True, and true from then on: the task is
// being ended, so return with any result. Its writes are dropped, and it is not stepped again.
static inline bool work_interrupted(uint32_t units) {
  return work_spend(units) && work.interrupted;
}

// Ends the whole run, with a message that names the limit and its size. The caller goes on as
// after work_interrupted.
void work_hit_limit(AmlaLimit limit, const char *format, ...) PRINTF_LIKE(2, 3);
