// CRC-32 without a carry-less multiplication. The polynomial divides x^300 + x^155 + x^117 + x^89 +
// 1, and so also the same with x^128 for x. Clearing 16 bytes of the data and adding them in four
// later places therefore leaves the remainder as it was. zlib's tables finish what is left.
#include "lib/base/simd.h"
#include "lib/base/work.h"
#include "lib/codec/digest.h"

// Counts of vectors.
enum { REACH = 300, RING = 512, FOLDED_MIN = 2 * REACH };

// zlib's loop, which neither inverts the remainder nor spends work.
uint32_t crc32_braid_internal(uint32_t remainder, const uint8_t *data, size_t size);

static inline Bytes16 carried_to(const Bytes16 *cleared, size_t at) {
  return cleared[(at - (REACH - 155)) % RING] ^ cleared[(at - (REACH - 117)) % RING] ^
         cleared[(at - (REACH - 89)) % RING] ^ cleared[(at - REACH) % RING];
}

// Makes `rest`, which has the remainder of `count` vectors whose first bytes have `start` added.
static void fold(const char *data, size_t count, uint32_t start, Bytes16 rest[REACH]) {
  Bytes16 cleared[RING] = {0};
  memcpy(&cleared[RING - REACH], &start, sizeof start);
  size_t at = 0;
  for (; at < count - REACH; at++)
    cleared[at % RING] = simd_load(data + 16 * at) ^ carried_to(cleared, at);
  for (size_t i = 0; i < REACH; i++, at++) {
    rest[i] = simd_load(data + 16 * at) ^ carried_to(cleared, at);
    cleared[at % RING] = (Bytes16){0};
  }
}

static uint32_t divide_lowest_first(uint32_t remainder, Str data) {
  return crc32_braid_internal(remainder, (const uint8_t *)data.data, data.len);
}

static Bytes16 mirrored(Bytes16 bytes) {
  bytes = bytes >> 4 | bytes << 4;
  bytes = (bytes & 0xCC) >> 2 | (bytes & 0x33) << 2;
  return (bytes & 0xAA) >> 1 | (bytes & 0x55) << 1;
}

static uint32_t mirrored_word(uint32_t word) {
  Bytes16 bytes = {0};
  memcpy(&bytes, &word, sizeof word);
  bytes = mirrored(bytes);
  memcpy(&word, &bytes, sizeof word);
  return word;
}

// With the bits of each byte in the other order, zlib's loop serves for this too.
static uint32_t divide_highest_first(uint32_t remainder, Str data) {
  remainder = mirrored_word(remainder);
  while (data.len) {
    Bytes16 copy[32] = {0};
    Str piece = str_take(data, sizeof copy);
    memcpy(copy, piece.data, piece.len);
    for (size_t i = 0; 16 * i < piece.len; i++) copy[i] = mirrored(copy[i]);
    remainder = divide_lowest_first(remainder, (Str){(const char *)copy, piece.len});
    data = str_drop(data, piece.len);
  }
  return mirrored_word(remainder);
}

// The remainder's lowest byte is the one that meets the data's first.
__attribute__((noinline)) static uint32_t divide(uint32_t remainder, Str data,
                                                 uint32_t (*by_table)(uint32_t, Str)) {
  work_spend((uint32_t)(data.len / 64));
  size_t count = data.len / 16;
  if (count >= FOLDED_MIN) {
    Bytes16 rest[REACH];
    fold(data.data, count, remainder, rest);
    remainder = by_table(0, (Str){(const char *)rest, sizeof rest});
    data = str_drop(data, 16 * count);
  }
  return data.len ? by_table(remainder, data) : remainder;
}

uint32_t digest_crc32(uint32_t crc, Str data) { return ~divide(~crc, data, divide_lowest_first); }

uint32_t digest_cksum(uint32_t crc, Str data) {
  return __builtin_bswap32(divide(__builtin_bswap32(crc), data, divide_highest_first));
}

// zlib calls this for gzip's streams: see cmake/third_party.cmake.
uint32_t crc32_folded(uint32_t crc, const uint8_t *data, size_t size) {
  return digest_crc32(crc, (Str){(const char *)data, size});
}
