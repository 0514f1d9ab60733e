#include "lib/base/buf.h"

#include "lib/text/number.h"

#include <stdio.h>

// Doubles while small, then grows by half, since the memory limit counts what is reserved.
static size_t next_capacity(size_t cap, size_t needed, size_t item_size) {
  size_t grown = cap + (cap * item_size < 1 << 20 ? cap : cap / 2);
  return MAX(grown, needed);
}

void buf_grow(Buf *buf, size_t extra) {
  buf->cap = next_capacity(buf->cap, MAX(size_add(buf->len + 1, size_of(extra)), 60), 1);
  buf->data = heap_resize(buf->heap, buf->data, buf->cap);
}

void buf_repeat(Buf *buf, char byte, size_t count) {
  memset(buf_reserve(buf, count), byte, count);
  buf->len += count;
}

void buf_int(Buf *buf, int64_t value) {
  char *room = buf_reserve(buf, NUMBER_TEXT_MAX);
  buf->len += number_write_int(room, value);
}

void buf_vprintf(Buf *buf, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  char *end = buf_reserve(buf, 32);
  size_t size = size_of((uint64_t)vsnprintf(end, buf->cap - buf->len, format, args));
  if (size >= buf->cap - buf->len) (void)vsnprintf(buf_reserve(buf, size), size + 1, format, again);
  buf->len += size;
  va_end(again);
}

void buf_printf(Buf *buf, const char *format, ...) {
  va_list args;
  va_start(args, format);
  buf_vprintf(buf, format, args);
  va_end(args);
}

void buf_free(Buf *buf) {
  heap_free(buf->heap, buf->data);
  *buf = (Buf){.heap = buf->heap};
}

void *vec_grow(Heap *heap, void *items, size_t *cap, size_t needed, size_t item_size) {
  *cap = next_capacity(*cap, MAX(needed, 4), item_size);
  return heap_resize(heap, items, size_mul(size_of(*cap), item_size));
}
