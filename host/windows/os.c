#include "base/os.h"

#include <windows.h>

#include <bcrypt.h>

int64_t os_wall_clock(void) {
  const int64_t from_1601_to_1970 = INT64_C(11644473600) * 1000000;
  FILETIME now;
  GetSystemTimePreciseAsFileTime(&now);
  return ((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10 - from_1601_to_1970;
}

int64_t os_steady_clock(void) {
  LARGE_INTEGER now, rate;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&rate);
  int64_t seconds = now.QuadPart / rate.QuadPart, rest = now.QuadPart % rate.QuadPart;
  return seconds * 1000000 + rest * 1000000 / rate.QuadPart;
}

void os_random(void *data, size_t size) {
  if (BCryptGenRandom(NULL, data, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0) abort();
}

void os_prefer_huge_pages(char *start, size_t size) { (void)start, (void)size; }

char *os_scratch_new(size_t size) {
  (void)size;
  return NULL;
}

void os_scratch_evict(const char *start, size_t size) { (void)start, (void)size; }

void os_scratch_free(char *scratch, size_t size) { (void)scratch, (void)size; }

void lock_wait(Lock *lock) {
  // The shortest sleep is about 15 ms, so first let the holder have this processor.
  enum { YIELDS = 2000 };
  for (int tries = 0; atomic_load(lock) || atomic_exchange(lock, true); tries += tries < YIELDS)
    Sleep(tries == YIELDS);
}

// There is no fork().
void os_hold_across_fork(Lock *lock) { (void)lock; }
void os_after_fork(void (*function)(void)) { (void)function; }
unsigned os_fork_count(void) { return 0; }
unsigned os_generation(void) { return 1; }

void os_sleep(unsigned microseconds) { Sleep((microseconds + 999) / 1000); }

static DWORD WINAPI run_thread(void *function) {
  ((void (*)(void))function)();
  return 0;
}

bool os_start_thread(void (*function)(void), size_t stack_size) {
  HANDLE thread = CreateThread(NULL, stack_size, run_thread, (void *)function,
                               STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (thread) CloseHandle(thread);
  return thread != NULL;
}

wchar_t *os_wide_path(const char *path) {
  int size = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
  wchar_t *wide = NEW_ARRAY(wchar_t, size);
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, size);
  for (wchar_t *slash = wide; (slash = wcschr(slash, L'/'));) *slash = L'\\';
  return wide;
}

void *os_library_open(const char *path, AmlaError *error) {
  wchar_t *wide = os_wide_path(path);
  HMODULE library = LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (!library)
    fail(error, AMLA_ERROR_ENGINE, "cannot load wasmtime: %s: error %lu", path, GetLastError());
  free(wide);
  return library;
}

void *os_library_find(void *library, const char *name) {
  return (void *)GetProcAddress(library, name);
}

void *memmem(const void *text, size_t size, const void *part, size_t part_size) {
  for (size_t at = 0; at + part_size <= size; at++)
    if (memcmp((const char *)text + at, part, part_size) == 0) return (char *)text + at;
  return NULL;
}
