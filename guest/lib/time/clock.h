// The clock and randomness: inputs that come from the host and go into its journal.
#pragma once

#include "lib/base/heap.h"

// Microseconds since 1970, in UTC. The host's clock ticks every 100 microseconds.
typedef int64_t Time;
#define TIME_SECOND INT64_C(1000000)

Time clock_now(void);

// Fit for keys.
void random_bytes(void *data, size_t size);
// Quick, and not fit for keys. Seeded again in each run.
uint64_t random_next(void);
void random_forget_seed(void);
