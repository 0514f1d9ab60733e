// What the portable parts of the host need from the platform.
#pragma once

#include "base/text.h"

#include <stdatomic.h>

// Microseconds: since 1970, and since any fixed moment.
int64_t os_wall_clock(void);
int64_t os_steady_clock(void);
void os_random(void *data, size_t size);
// For a large block that has not been touched yet: huge pages fault in several times faster.
void os_prefer_huge_pages(char *start, size_t size);

// Memory that is kept in a temporary file with no name. NULL if there can be none.
char *os_scratch_new(size_t size);
// Lets these bytes of it leave the process's memory. They come back when they are read.
void os_scratch_evict(const char *start, size_t size);
void os_scratch_free(char *scratch, size_t size);

// All zero is unlocked. Held across a sink or a ledger's work, so waiters sleep.
typedef atomic_bool Lock;

void lock_wait(Lock *lock);
static inline void lock_take(Lock *lock) {
  if (atomic_exchange_explicit(lock, true, memory_order_acquire)) lock_wait(lock);
}
static inline void lock_drop(Lock *lock) {
  atomic_store_explicit(lock, false, memory_order_release);
}

// Makes a process-wide lock safe across fork(), by holding it meanwhile. Call once for each.
void os_hold_across_fork(Lock *lock);

// Calls the function in the child after every fork().
void os_after_fork(void (*function)(void));
// Rises at every fork(), in both processes.
unsigned os_fork_count(void);
// Differs from that of each process that this one was forked from, and is never 0.
unsigned os_generation(void);
void os_sleep(unsigned microseconds);
// The thread is detached, and takes no signals.
bool os_start_thread(void (*function)(void), size_t stack_size);

bool os_library_is_open(const char *path); // not on Windows
void *os_library_open(const char *path, AmlaError *error);
void *os_library_find(void *library, const char *name);

typedef atomic_uint Count;
static inline void count_up(Count *count) { atomic_fetch_add(count, 1); }
// True for the last holder.
static inline bool count_down(Count *count) { return atomic_fetch_sub(count, 1) == 1; }
