// The C library's memory functions, for WebAssembly. Its own work a byte or a word at a time, and
// `memory.copy` is a call into the engine, which only a long copy repays.
#ifdef __wasm__

#include "lib/base/simd.h"

#include <stddef.h>

enum { SHORT = 256 };

#define LOAD(Type, at)                                                                             \
  ({                                                                                               \
    Type value;                                                                                    \
    __builtin_memcpy(&value, at, sizeof value);                                                    \
    value;                                                                                         \
  })
// Both loads come before both stores, so the ranges may overlap.
#define MOVE_ENDS(Type)                                                                            \
  Type head = LOAD(Type, from), tail = LOAD(Type, from + size - sizeof head);                      \
  __builtin_memcpy(to, &head, sizeof head);                                                        \
  __builtin_memcpy(to + size - sizeof head, &tail, sizeof head)

#define BULK __attribute__((target("bulk-memory,bulk-memory-opt"), noinline))

BULK static void move_long(char *to, const char *from, size_t size) {
  __builtin_memmove(to, from, size);
}

BULK static void fill_long(char *to, int byte, size_t size) { __builtin_memset(to, byte, size); }

static inline __attribute__((always_inline)) void *move(char *to, const char *from, size_t size) {
  if (size >= 16) {
    if (size <= 32) {
      MOVE_ENDS(Bytes16);
    } else if (size <= SHORT && (size_t)(to - from) >= size) {
      Bytes16 tail = simd_load(from + size - 16);
      for (size_t at = 0; at + 16 < size; at += 16) simd_store(to + at, simd_load(from + at));
      simd_store(to + size - 16, tail);
    } else {
      move_long(to, from, size);
    }
  } else if (size >= 8) {
    MOVE_ENDS(uint64_t);
  } else if (size >= 4) {
    MOVE_ENDS(uint32_t);
  } else if (size >= 2) {
    MOVE_ENDS(uint16_t);
  } else if (size) {
    *to = *from;
  }
  return to;
}

void *memcpy(void *to, const void *from, size_t size) { return move(to, from, size); }

void *memmove(void *to, const void *from, size_t size) { return move(to, from, size); }

void *memset(void *block, int byte, size_t size) {
  char *to = block;
  Bytes16 bytes = simd_splat((uint8_t)byte);
  if (size > SHORT) {
    fill_long(to, byte, size);
  } else if (size >= 16) {
    for (size_t at = 0; at + 16 < size; at += 16) simd_store(to + at, bytes);
    simd_store(to + size - 16, bytes);
  } else if (size >= 8) {
    __builtin_memcpy(to, &bytes, 8);
    __builtin_memcpy(to + size - 8, &bytes, 8);
  } else {
    for (size_t at = 0; at < size; at++) to[at] = (char)byte;
  }
  return block;
}

// The searches read whole aligned blocks, which cannot cross the end of memory.
void *memchr(const void *block, int byte, size_t size) {
  if (size == 0) return NULL;
  size_t before = (uintptr_t)block & 15;
  const char *at = (const char *)block - before;
  uint32_t hits = simd_match(at, (uint8_t)byte) >> before << before;
  while (!hits) {
    at += 16;
    if ((size_t)(at - (const char *)block) >= size) return NULL;
    hits = simd_match(at, (uint8_t)byte);
  }
  at += __builtin_ctz(hits);
  return (size_t)(at - (const char *)block) < size ? (void *)at : NULL;
}

size_t strlen(const char *text) {
  size_t before = (uintptr_t)text & 15;
  const char *at = text - before;
  uint32_t hits = simd_match(at, 0) >> before << before;
  while (!hits) hits = simd_match(at += 16, 0);
  return (size_t)(at + __builtin_ctz(hits) - text);
}

int memcmp(const void *first, const void *second, size_t size) {
  const uint8_t *a = first, *b = second;
  size_t at = 0;
  while (at + 16 <= size && !simd_mask((Test16)(simd_load(a + at) != simd_load(b + at)))) at += 16;
  while (at + 4 <= size && LOAD(uint32_t, a + at) == LOAD(uint32_t, b + at)) at += 4;
  for (; at < size; at++)
    if (a[at] != b[at]) return a[at] - b[at];
  return 0;
}

#endif
