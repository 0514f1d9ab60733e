#include "base/os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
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

void os_prefer_huge_pages(char *start, size_t size) {
  (void)start, (void)size;
#ifdef MADV_HUGEPAGE
  // Advice for only part of malloc's mapping would split it, and realloc would then have to copy.
  size_t before = (uintptr_t)start % (size_t)getpagesize();
  madvise(start - before, before + size, MADV_HUGEPAGE);
#endif
}

char *os_scratch_new(size_t size) {
  void *scratch = MAP_FAILED;
#ifdef __linux__
  // The disk's blocks are taken first, since writing to a mapping has no other way to fail.
  FILE *file = tmpfile();
  if (file && fallocate(fileno(file), 0, 0, (off_t)size) == 0)
    scratch = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
  if (file) (void)fclose(file);
#endif
  (void)size;
  return scratch == MAP_FAILED ? NULL : scratch;
}

void os_scratch_evict(const char *start, size_t size) {
  size_t before = (uintptr_t)start % (size_t)getpagesize();
  madvise((char *)start - before, before + size, MADV_DONTNEED);
}

void os_scratch_free(char *scratch, size_t size) { munmap(scratch, size); }

void lock_wait(Lock *lock) {
  enum { SPINS = 2000 };
  for (int tries = 0; atomic_load(lock) || atomic_exchange(lock, true); tries += tries < SPINS)
    if (tries == SPINS) os_sleep(20);
}

static Lock *fork_locks[16];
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

void os_after_fork(void (*function)(void)) { pthread_atfork(NULL, NULL, function); }

static atomic_uint fork_count, generation = 1;

static void count_fork(void) { fork_count++; }

static void count_generation(void) { generation++; }

__attribute__((constructor)) static void count_forks(void) {
  pthread_atfork(count_fork, NULL, count_generation);
}

unsigned os_fork_count(void) { return fork_count; }

unsigned os_generation(void) { return generation; }

void os_sleep(unsigned microseconds) { usleep(microseconds); }

static void *run_thread(void *function) {
  ((void (*)(void))function)();
  return NULL;
}

bool os_start_thread(void (*function)(void), size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_size);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  bool started = pthread_create(&thread, &attributes, run_thread, (void *)function) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return started;
}

bool os_library_is_open(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  return library && dlclose(library) == 0;
}

void *os_library_open(const char *path, AmlaError *error) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) fail(error, AMLA_ERROR_ENGINE, "cannot load wasmtime: %s", dlerror());
  return library;
}

void *os_library_find(void *library, const char *name) { return dlsym(library, name); }
