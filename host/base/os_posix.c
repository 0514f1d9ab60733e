#include "base/os.h"

#include <pthread.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t os_wall_clock(void) { return read_clock(CLOCK_REALTIME); }

int64_t os_steady_clock(void) { return read_clock(CLOCK_MONOTONIC); }

void os_random(void *data, size_t size) {
  enum { MOST_AT_ONCE = 256 };
  for (size_t at = 0; at < size; at += MOST_AT_ONCE)
    if (getentropy((char *)data + at, MIN(size - at, MOST_AT_ONCE)) != 0) abort();
}

void lock_wait(Lock *lock) {
  enum { SPINS = 2000 };
  for (int tries = 0; atomic_load(lock) || atomic_exchange(lock, true); tries += tries < SPINS)
    if (tries == SPINS) nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

static Lock *fork_locks[4];
static atomic_size_t fork_lock_count;

static void take_fork_locks(void) {
  for (size_t i = 0; i < fork_lock_count; i++) lock_take(fork_locks[i]);
}

static void drop_fork_locks(void) {
  for (size_t i = 0; i < fork_lock_count; i++) lock_drop(fork_locks[i]);
}

void os_hold_across_fork(Lock *lock) {
  if (fork_lock_count == COUNT_OF(fork_locks)) abort();
  fork_locks[fork_lock_count] = lock;
  if (fork_lock_count++ == 0) pthread_atfork(take_fork_locks, drop_fork_locks, drop_fork_locks);
}
