#include "lib/base/heap.h"

#include "lib/base/zero.h"

#include <string.h>

// Comes before each large block, and each chunk of small ones.
typedef struct HeapLink {
  _Alignas(8) struct HeapLink *next;
  struct HeapLink **back;
  uint32_t size, class;
} HeapLink;

enum { CHUNK_FIRST = 1 << 10, CHUNK_LARGEST = 64 << 10 };

Heap sandbox_heap = {.is_lasting = true};

static void *attach(HeapLink *link, size_t size) {
  link->size = (uint32_t)size;
  link->class = HEAP_CLASSES;
  *link->back = link;
  if (link->next) link->next->back = &link->next;
  return link + 1;
}

static void *alloc_large(Heap *heap, size_t size) {
  size_t whole = size_add(size_of(size), sizeof(HeapLink));
  HeapLink *link = heap->is_lasting ? memory_resize_clean(NULL, whole) : memory_alloc(whole);
  link->next = heap->large;
  link->back = &heap->large;
  return attach(link, size);
}

void *heap_alloc_slow(Heap *heap, size_t size) {
  if (!HEAP_POOLS || size > HEAP_SMALL_MAX) return alloc_large(heap, size);
  size_t class = (size + 3) / 8;
  size_t whole = 8 * class + 8;
  if (UNLIKELY((size_t)(heap->end - heap->next) < whole)) {
    heap->chunk_size = MIN(MAX(2 * heap->chunk_size, CHUNK_FIRST), CHUNK_LARGEST);
    char *chunk = alloc_large(heap, heap->chunk_size);
    heap->next = chunk + 4;
    heap->end = chunk + heap->chunk_size;
  }
  uint32_t *header = (uint32_t *)heap->next;
  heap->next += whole;
  *header = (uint32_t)class | (heap->is_lasting ? HEAP_LASTS : 0);
  return header + 1;
}

static void free_large(void *block) {
  HeapLink *link = (HeapLink *)block - 1;
  *link->back = link->next;
  if (link->next) link->next->back = link->back;
  memory_free(link);
}

void heap_free_slow(Heap *heap, void *block) {
  uint32_t class = ((uint32_t *)block)[-1] & ~HEAP_LASTS;
  if (class == HEAP_CLASSES) {
    free_large(block);
    return;
  }
  if (class) zero_block((char *)block + 4, (size_t)8 * class);
  *(void **)block = heap->unused[class];
  heap->unused[class] = block;
}

void *heap_zalloc(Heap *heap, size_t size) { return memset(heap_alloc(heap, size), 0, size); }

void *heap_resize(Heap *heap, void *block, size_t size) {
  if (!block) return heap_alloc(heap, size);
  uint32_t class = ((uint32_t *)block)[-1] & ~HEAP_LASTS;
  if (class == HEAP_CLASSES) {
    size_t whole = size_add(size_of(size), sizeof(HeapLink));
    HeapLink *link = (HeapLink *)block - 1;
    link = heap->is_lasting ? memory_resize_clean(link, whole) : memory_resize(link, whole);
    return attach(link, size);
  }
  size_t usable = 8 * class + 4;
  if (size <= usable) {
    if (heap->is_lasting) memset((char *)block + size, 0, usable - size);
    return block;
  }
  void *moved = memcpy(heap_alloc(heap, size), block, usable);
  heap_free(heap, block);
  return moved;
}

size_t heap_survey(const Heap *heap) {
  size_t unused = (size_t)(heap->end - heap->next);
  for (size_t class = 0; class < HEAP_CLASSES; class++)
    for (void **block = (void **)heap->unused[class]; block; block = (void **)*block)
      unused += 8 * class + 8;
  return unused;
}

void heap_destroy(Heap *heap) {
  for (HeapLink *link = heap->large, *next; link; link = next) {
    next = link->next;
    memory_free(link);
  }
  *heap = (Heap){0};
}
