#include "commands/text/line_store.h"

#include "commands/kit/scan.h"

enum { CHUNK_MAX = 1 << 20 };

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

void line_store_add(Heap *heap, LineStore *store, Str text, char delimiter) {
  Str rest = line_store_copy(heap, store, text);
  for (Str line; scan_line(&rest, delimiter, &line);) vec_push(heap, &store->lines, line);
}
