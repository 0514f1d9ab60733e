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
