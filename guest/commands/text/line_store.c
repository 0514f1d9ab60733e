#include "commands/text/line_store.h"

#include "commands/kit/scan.h"

enum { CHUNK_MAX = 1 << 20, SHARED_MIN = 4096 };

Str line_store_copy(Heap *heap, LineStore *store, Str text) {
  if (text.len >= store->room) {
    store->chunk_size = MIN(2 * store->chunk_size + 128, CHUNK_MAX);
    store->room = MAX(store->chunk_size, text.len);
    store->next = heap_alloc(heap, size_add(store->room, SCAN_STEP));
  }
  Str copy = {memcpy(store->next, text.data, text.len), text.len};
  store->next += text.len;
  store->room -= text.len;
  return copy;
}

Str line_store_keep(Task *task, LineStore *store, File *file, Str text) {
  Slice shared = text.len >= SHARED_MIN ? file_share(file, text) : (Slice){0};
  if (!shared.blob) return line_store_copy(&task->heap, store, text);
  file_keep(task, file);
  slice_release(&shared);
  return text;
}

void line_store_add(Task *task, LineStore *store, File *file, Str text, char delimiter) {
  Str rest = line_store_keep(task, store, file, text);
  Strs *lines = &store->lines;
  const char *start = rest.data, *end = start + rest.len;
  for (const char *block = start; end - block >= 64; block += 64) {
    vec_reserve(&task->heap, lines, lines->count + 64);
    Str *to = lines->items + lines->count;
    for (uint64_t ends = simd_match64(block, (uint8_t)delimiter); ends; ends &= ends - 1) {
      const char *at = block + __builtin_ctzll(ends);
      *to++ = str_span(start, at);
      start = at + 1;
    }
    lines->count = (size_t)(to - lines->items);
  }
  rest = str_span(start, end);
  for (Str line; scan_line(&rest, delimiter, &line);) vec_push(&task->heap, lines, line);
}
