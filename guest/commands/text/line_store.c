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
  for (Str line; scan_line(&rest, delimiter, &line);) vec_push(&task->heap, &store->lines, line);
}
