// What a shell has lately compiled from strings, since loops meet the same ones again and again.
#pragma once

#include "shell/data/program.h"

typedef enum { CACHED_ARITH, CACHED_WORD, CACHED_REGEX } CachedKind;

// It owns all but `arith`, which lies in `program`.
typedef struct {
  Text source;
  CachedKind kind;
  unsigned flags; // whatever else the result depends on
  Program *program;
  const struct Arith *arith;
  struct Regex *regex;
} Cached;

// All zero is empty.
typedef struct {
  VEC(Cached) entries;
  size_t oldest;
} Cache;

// A new entry has no result yet. It is valid until the next call.
Cached *sh_cache_entry(Heap *heap, Cache *cache, CachedKind kind, unsigned flags, Text source);
// Releases what is not in the heap.
void sh_cache_release(Cache *cache);
