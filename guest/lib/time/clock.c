#include "lib/time/clock.h"

#include "abi/abi.h"
#include "lib/base/heap.h"

static uint64_t counter;
static bool seeded;

Time clock_now(void) { return amla_host_clock(); }

void random_bytes(void *data, size_t size) {
  for (size_t at = 0; at < size; at += AMLA_RANDOM_MAX)
    amla_host_random((char *)data + at, (uint32_t)MIN(size - at, AMLA_RANDOM_MAX));
}

void random_forget_seed(void) { seeded = false; }

// SplitMix64.
uint64_t random_next(void) {
  if (!seeded) random_bytes(&counter, sizeof counter);
  seeded = true;
  uint64_t bits = counter += UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
  return bits ^ bits >> 31;
}
