#pragma once

#include <stdint.h>

// Writes only where there is something to clear, so that pages which were never used, or are the
// image's, are not copied.
static inline void zero_words(void *start, const void *end) {
  for (uint32_t *word = start; word < (const uint32_t *)end; word++)
    if (*word) *word = 0;
}
