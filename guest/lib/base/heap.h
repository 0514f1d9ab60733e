// Memory. No allocation fails: when memory runs out, the host rolls the run back.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

_Noreturn void out_of_memory(void);

// Sizes that come from a script go through these, since size_t has 32 bits in wasm.
static inline size_t size_of(uint64_t n) {
  if (UNLIKELY(n > INT32_MAX)) out_of_memory();
  return (size_t)n;
}
static inline size_t size_add(size_t a, size_t b) { return size_of((uint64_t)a + b); }
static inline size_t size_mul(size_t a, size_t b) { return size_of((uint64_t)a * b); }

// The allocator beneath the heaps, for libraries and for what is counted and shared.
void *memory_alloc(size_t size);
void *memory_resize(void *block, size_t size);
// The same, but all that it does not carry over is zero, to the block's very end. Accepts NULL.
void *memory_resize_clean(void *block, size_t size);
void memory_free(void *block);
size_t memory_size(const void *block);
// While on, freed blocks are zeroed, which keeps them out of the ready image.
void memory_scrub(bool on);
// As memset, but it is never optimised away.
void memory_zero(void *data, size_t size);
// How many bytes are in blocks, or come before them. With `is_zeroing`, it zeroes all the others.
size_t memory_survey(bool is_zeroing);
// As realloc, and as clean as memory_resize_clean.
void *memory_realloc_clean(void *block, size_t size);
// While on, malloc and realloc are that clean too. For a program whose memory may be saved.
void memory_keep_clean(bool on);
// The last step of booting: leaves room, all in one place, for a small run's allocations.
void memory_prepare_image(void);

// A small block is a 4-byte header that holds its class, then 8 * class + 4 usable bytes. A large
// block has the class HEAP_CLASSES. Under the sanitizers every block is large, so they see each.
// In a lasting heap, a small block's header also has HEAP_LASTS.
enum { HEAP_CLASSES = 32, HEAP_SMALL_MAX = 8 * (HEAP_CLASSES - 1) + 4, HEAP_LASTS = 64 };
#ifdef __wasm__
#define HEAP_POOLS true
#else
#define HEAP_POOLS false
#endif

// Blocks, aligned to 8, that can be freed one by one or all at once. All zero is an empty heap.
// It must not move once used.
typedef struct Heap {
  void *unused[HEAP_CLASSES];
  char *next, *end;
  struct HeapLink *large;
  size_t chunk_size;
  // Set from the start on a heap that outlives a run, since a save may hold its memory. Its blocks
  // then never hold what was there before, which could be a secret.
  bool is_lasting;
} Heap;

// For what lasts from run to run.
extern Heap sandbox_heap;

void *heap_alloc_slow(Heap *heap, size_t size);
void heap_free_slow(Heap *heap, void *block);

static inline void *heap_alloc(Heap *heap, size_t size) {
  if (HEAP_POOLS && LIKELY(size <= HEAP_SMALL_MAX)) {
    size_t class = (size + 3) / 8;
    void **block = (void **)heap->unused[class];
    if (block) {
      heap->unused[class] = *block;
      return (void *)block;
    }
  }
  return heap_alloc_slow(heap, size);
}

// Accepts NULL.
static inline void heap_free(Heap *heap, void *block) {
  if (!block) return;
  uint32_t class = ((uint32_t *)block)[-1];
  if (UNLIKELY(class >= HEAP_CLASSES)) {
    heap_free_slow(heap, block);
    return;
  }
  *(void **)block = heap->unused[class];
  heap->unused[class] = block;
}

void *heap_zalloc(Heap *heap, size_t size);
// Accepts NULL.
void *heap_resize(Heap *heap, void *block, size_t size);
// How many bytes are in small blocks that are free.
size_t heap_survey(const Heap *heap);
// Frees every block, and leaves the heap empty.
void heap_destroy(Heap *heap);

// Zeroed.
#define HEAP_NEW(heap, Type) ((Type *)heap_zalloc(heap, sizeof(Type)))
#define HEAP_ARRAY(heap, Type, count) ((Type *)heap_zalloc(heap, size_mul(sizeof(Type), count)))
