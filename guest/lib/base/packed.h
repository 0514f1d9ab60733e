// Big constant tables that few scripts need. The ready image holds them deflated.
#pragma once

#include "lib/base/str.h"

typedef struct {
  uint8_t *table;
  size_t size;
  Str deflated; // empty while the table can be read
} Packed;

// At boot: empties the table, which takes it out of the image. Natively it does nothing.
void packed_store(Packed *packed, const void *table, size_t size);
// Call this before reading the table.
void packed_restore(Packed *packed);

// The same for 16-bit character codes, which take half the room when they are packed as such.
void packed_store_codes(Packed *packed, const void *table, size_t size);
void packed_restore_codes(Packed *packed);
