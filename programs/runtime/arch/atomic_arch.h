// Threads change places only where the runtime lets them, so plain code is atomic.
#pragma once

#define a_cas a_cas
static inline int a_cas(volatile int *place, int expected, int value) {
  int old = *place;
  if (old == expected) *place = value;
  return old;
}

#define a_barrier() ((void)0)
#define a_crash __builtin_trap
