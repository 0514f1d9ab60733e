// bzip2's CRC, 16 bytes at a time.
#include "bytes.h"

#include <bzlib_private.h>

enum { STEP = 16 };

// Row N is for a byte that N others follow.
static uint32_t tables[STEP][256];

static void fill_tables(void) {
  for (int byte = 0; byte < 256; byte++) {
    uint32_t crc = BZ2_crc32Table[byte];
    for (int row = 0; row < STEP; row++) {
      tables[row][byte] = crc;
      BZ_UPDATE_CRC(crc, 0);
    }
  }
}

uint32_t bzip2_crc(uint32_t crc, const uint8_t *data, size_t size) {
  if (!tables[0][1]) fill_tables();
  for (; size >= STEP; size -= STEP, data += STEP) {
    uint32_t next = 0;
#pragma clang loop unroll(full)
    for (int i = STEP - 1; i >= 0; i--)
      next ^= tables[STEP - 1 - i][data[i] ^ (i < 4 ? (uint8_t)(crc >> (24 - 8 * i)) : 0)];
    crc = next;
  }
  for (size_t i = 0; i < size; i++) BZ_UPDATE_CRC(crc, data[i]);
  return crc;
}
