#include "lib/base/packed.h"

#include "lib/codec/deflate.h"

#ifdef __wasm__
// WebAssembly has no read-only memory, and a table comes from another file than its readers, so the
// compiler assumes nothing about its contents.
void packed_store(Packed *packed, const void *table, size_t size) {
  *packed = (Packed){(uint8_t *)table, size, deflate_own((Str){table, size})};
  memset(packed->table, 0, size);
}
#else
void packed_store(Packed *packed, const void *table, size_t size) {
  *packed = (Packed){.table = (uint8_t *)table, .size = size};
}
#endif

void packed_restore(Packed *packed) {
  if (!packed->deflated.len) return;
  inflate_own(packed->table, packed->size, packed->deflated);
  packed->deflated.len = 0;
}

// What is deflated is each code's distance from the one before: all low bytes, then all high ones.
void packed_store_codes(Packed *packed, const void *table, size_t size) {
  const uint16_t *codes = table;
  uint8_t *bytes = heap_alloc(&sandbox_heap, size);
  for (size_t i = 0; i < size / 2; i++) {
    int distance = codes[i] - (i ? codes[i - 1] : 0);
    bytes[i] = (uint8_t)distance;
    bytes[size / 2 + i] = (uint8_t)(distance >> 8);
  }
  memcpy((void *)table, bytes, size);
  heap_free(&sandbox_heap, bytes);
  packed_store(packed, table, size);
}

void packed_restore_codes(Packed *packed) {
  if (!packed->deflated.len) return;
  uint8_t *bytes = heap_alloc(&sandbox_heap, packed->size);
  inflate_own(bytes, packed->size, packed->deflated);
  packed->deflated.len = 0;
  uint16_t code = 0, *codes = (void *)packed->table;
  for (size_t i = 0, count = packed->size / 2; i < count; i++)
    codes[i] = code += (uint16_t)(bytes[i] | bytes[count + i] << 8);
  heap_free(&sandbox_heap, bytes);
}
