// Makes the guest's Nth allocation fail, for test_failing_allocations.py. It takes the place of
// main.c in a second module, whose other objects are the shipped guest's own.
//
// A file whose path is "countdown:N" is not looked for. Reading it gives what was left of the
// countdown and sets it to N, where 0 is off, and that allocates nothing. A saved file of that name
// sets it when it is loaded.
#include "abi/abi.h"

#define amla_reserve real_reserve
#define amla_handle real_handle
#include "main.c"
#undef amla_reserve
#undef amla_handle

#include <stdlib.h>

static uint32_t countdown;
static char short_message[32];
static Str latest;

static bool fails(void) { return countdown && --countdown == 0; }

// The linker sends each call of NAME to __wrap_NAME.
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t each);
void *__real_realloc(void *block, size_t size);
void *__real_memory_realloc_clean(void *block, size_t size);
void *__real_heap_alloc_slow(Heap *heap, size_t size);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }

void *__wrap_calloc(size_t count, size_t each) {
  return fails() ? NULL : __real_calloc(count, each);
}

void *__wrap_realloc(void *block, size_t size) {
  return fails() ? NULL : __real_realloc(block, size);
}

void *__wrap_memory_realloc_clean(void *block, size_t size) {
  return fails() ? NULL : __real_memory_realloc_clean(block, size);
}

// Any new small block may be the one that needs another chunk.
void *__wrap_heap_alloc_slow(Heap *heap, size_t size) {
  if (size <= HEAP_SMALL_MAX && fails()) out_of_memory();
  return __real_heap_alloc_slow(heap, size);
}

char *amla_reserve(uint32_t size) {
  char *data = size < sizeof short_message ? short_message : real_reserve(size);
  data[size] = '\0';
  latest = (Str){data, size};
  return data;
}

const AmlaReply *amla_handle(uint32_t message) {
  static const char name[] = "countdown:";
  static uint32_t left;
  static const AmlaReply reply = {0, sizeof left, (const char *)&left};
  Str given = latest;
  latest = STR("");
  bool may_set = message == AMLA_MSG_FS_READ || message == AMLA_MSG_IMPORT;
  const char *found = may_set ? memmem(given.data, given.len, name, strlen(name)) : NULL;
  if (found) {
    left = countdown;
    countdown = strtoul(found + strlen(name), NULL, 10);
    if (message == AMLA_MSG_FS_READ) return &reply;
  }
  if (given.data == short_message) memcpy(real_reserve(given.len), given.data, given.len);
  bool makes_image = message == AMLA_MSG_SCRUB && *given.data >= AMLA_SCRUB_MEMORY;
  const AmlaReply *answer = real_handle(message);
  // Otherwise the rest of the countdown would be saved.
  if (makes_image) countdown = 0;
  return answer;
}
