#include "lib/base/scrub.h"

#include <stdlib.h>

void scrub_keep(Scrub *scrub, Claim claim) { vec_push(&scrub->heap, &scrub->claims, claim); }

void scrub_keep_part(Scrub *scrub, const void *holder, Slice part) {
  Blob *blob = part.blob;
  if (!blob) return;
  size_t size = memory_size(blob) - offsetof(Blob, data);
  scrub_keep(scrub, (Claim){blob->data, blob->used, size, blob->refs, holder, part.start,
                            part.start + part.len});
}

static int compare(uintptr_t a, uintptr_t b) { return (a > b) - (a < b); }

static int by_buffer_and_holder(const void *a, const void *b) {
  const Claim *first = a, *second = b;
  int order = compare((uintptr_t)first->data, (uintptr_t)second->data);
  return order ? order : compare((uintptr_t)first->holder, (uintptr_t)second->holder);
}

static int by_start(const void *a, const void *b) {
  return compare(((const Claim *)a)->start, ((const Claim *)b)->start);
}

static void scrub_buffer(Claim *claims, size_t count) {
  size_t holders = 1;
  for (size_t i = 1; i < count; i++) holders += claims[i].holder != claims[i - 1].holder;
  qsort(claims, count, sizeof *claims, by_start);
  size_t end = holders == claims->holders ? 0 : claims->used;
  for (size_t i = 0; i < count; i++) {
    if (claims[i].start > end) memory_zero(claims->data + end, claims[i].start - end);
    end = MAX(end, claims[i].end);
  }
  memory_zero(claims->data + end, claims->size - end);
}

void scrub_finish(Scrub *scrub) {
  Claim *claims = scrub->claims.items;
  size_t count = scrub->claims.count;
  // Not sort_stable, which gives up if the latest run was stopped.
  if (count) qsort(claims, count, sizeof *claims, by_buffer_and_holder);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && claims[end].data == claims[first].data) end++;
    scrub_buffer(claims + first, end - first);
  }
  heap_destroy(&scrub->heap);
}
