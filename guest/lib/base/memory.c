#include "abi/abi.h"
#include "lib/base/work.h"

#include <stdlib.h>
#include <string.h>

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

static bool scrubbing;

#ifdef __wasm__
// The host limits linear memory.
static void account(size_t added, size_t removed) { (void)added, (void)removed; }
#else
void memory_prepare_image(void) {}

size_t memory_survey(bool is_zeroing) {
  (void)is_zeroing;
  return 0;
}

static void account(size_t added, size_t removed) {
  static size_t in_use;
  in_use += added - removed;
  if (in_use > (size_t)1 << 30) out_of_memory();
}
#endif

void out_of_memory(void) { amla_host_abort(AMLA_ABORT_MEMORY); }

size_t memory_size(const void *block) { return block ? malloc_usable_size((void *)block) : 0; }

void memory_scrub(bool on) { scrubbing = on; }

// A large block is about to be filled, often by a loop that counts no work of its own.
static void count_work(size_t size) {
  enum { LARGE = 256 << 10, BYTES_PER_UNIT = 64 };
  if (UNLIKELY(size >= LARGE)) work_note((uint32_t)(size_of(size) / BYTES_PER_UNIT));
}

void *memory_alloc(size_t size) {
  count_work(size);
  void *block = malloc(size_of(MAX(size, 1)));
  if (!block) out_of_memory();
  account(HEAP_POOLS ? 0 : memory_size(block), 0);
  return block;
}

void memory_zero(void *data, size_t size) {
  memset(data, 0, size);
  // Otherwise the compiler drops a store to what is about to be freed.
  __asm__ volatile("" : : "r"(data) : "memory");
}

void memory_free(void *block) {
  if (!block) return;
  if (UNLIKELY(scrubbing)) memory_zero(block, memory_size(block));
  account(0, HEAP_POOLS ? 0 : memory_size(block));
  free(block);
}

void *memory_resize(void *block, size_t size) {
  if (UNLIKELY(scrubbing) || !HEAP_POOLS) {
    void *moved = memory_alloc(size);
    if (block) memcpy(moved, block, MIN(size, memory_size(block)));
    memory_free(block);
    return moved;
  }
  count_work(size);
  void *moved = realloc(block, size_of(MAX(size, 1)));
  if (!moved) out_of_memory();
  return moved;
}

void *memory_resize_clean(void *block, size_t size) {
#ifdef __wasm__
  // Booting has seen no secrets.
  if (LIKELY(!scrubbing)) {
    count_work(size);
    void *moved = memory_realloc_clean(block, size_of(MAX(size, 1)));
    if (!moved) out_of_memory();
    return moved;
  }
#endif
  return memory_resize(block, size);
}
