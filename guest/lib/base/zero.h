#pragma once

#include <stddef.h>
#include <stdint.h>

// Writes only where there is something to clear, so that pages which were never used, or are the
// image's, are not copied.
static inline void zero_words(void *start, const void *end) {
  for (uint32_t *word = start; word < (const uint32_t *)end; word++)
    if (*word) *word = 0;
}

// For an allocator's small block, whose size is a multiple of 8 and not 0. It makes no call, which
// would cost its caller more than the stores do: `volatile` keeps the loop from becoming one.
static inline __attribute__((always_inline)) void zero_block(void *block, size_t size) {
  typedef volatile uint64_t Eight __attribute__((aligned(1), may_alias));
  typedef volatile uint64_t Sixteen __attribute__((vector_size(16), aligned(1), may_alias));
  char *start = block, *end = start + size;
  if (size == 8) {
    *(Eight *)start = 0;
    return;
  }
  *(Sixteen *)start = (Sixteen){0};
  *(Sixteen *)(end - 16) = (Sixteen){0};
  if (size <= 32) return;
  *(Sixteen *)(start + 16) = (Sixteen){0};
  *(Sixteen *)(end - 32) = (Sixteen){0};
  if (__builtin_expect(size <= 64, 1)) return;
  for (start += 32; start < end - 32; start += 32) {
    *(Sixteen *)start = (Sixteen){0};
    *(Sixteen *)(start + 16) = (Sixteen){0};
  }
}
