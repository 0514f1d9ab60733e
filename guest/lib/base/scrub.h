// Zeroing, before a save, the parts of shared buffers that none of their holders shows. Those may
// be what a script has cut off, or what was in that memory before.
#pragma once

#include "lib/base/blob.h"
#include "lib/base/buf.h"

// One holder shows the bytes from `start` to `end` of a buffer that has `holders` in all. If some
// of those make no claim, all the `used` bytes are kept.
typedef struct {
  char *data;
  size_t used, size, holders;
  const void *holder;
  size_t start, end;
} Claim;

// All zero is empty. A holder may make several claims.
typedef struct {
  Heap heap;
  VEC(Claim) claims;
} Scrub;

void scrub_keep(Scrub *scrub, Claim claim);
void scrub_keep_part(Scrub *scrub, const void *holder, Slice part);
static inline void scrub_keep_slice(Scrub *scrub, const Slice *slice) {
  scrub_keep_part(scrub, slice, *slice);
}
// Zeroes the rest of each buffer that has a claim, and frees the scrub's heap.
void scrub_finish(Scrub *scrub);
