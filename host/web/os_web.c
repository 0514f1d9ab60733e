// os.h over JavaScript, where there is one thread and no fork.
#include "base/os.h"
#include "web/web.h"

WEB_IMPORT(wallClock) double js_wall_milliseconds(void);
WEB_IMPORT(steadyClock) double js_steady_milliseconds(void);
WEB_IMPORT(random) void js_random(void *data, size_t size);

int64_t os_wall_clock(void) { return (int64_t)(js_wall_milliseconds() * 1000); }

int64_t os_steady_clock(void) { return (int64_t)(js_steady_milliseconds() * 1000); }

void os_random(void *data, size_t size) {
  enum { MOST_AT_ONCE = 64 << 10 };
  for (size_t at = 0; at < size; at += MOST_AT_ONCE)
    js_random((char *)data + at, MIN(size - at, MOST_AT_ONCE));
}

void os_prefer_huge_pages(char *start, size_t size) { (void)start, (void)size; }

char *os_scratch_new(size_t size) {
  (void)size;
  return NULL;
}

void os_scratch_evict(const char *start, size_t size) { (void)start, (void)size; }

void os_scratch_free(char *scratch, size_t size) { (void)scratch, (void)size; }

void lock_wait(Lock *lock) {
  (void)lock;
  abort();
}

void os_hold_across_fork(Lock *lock) { (void)lock; }

unsigned os_fork_count(void) { return 0; }

unsigned os_generation(void) { return 1; }

void os_sleep(unsigned microseconds) {
  (void)microseconds;
  abort();
}
