// Tests on 16 bytes at once. Compare vectors with C's operators, then take the mask.
#pragma once

#include <stdint.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef int8_t Test16 __attribute__((vector_size(16)));

static inline Bytes16 simd_load(const void *data) {
  Bytes16 bytes;
  __builtin_memcpy(&bytes, data, 16);
  return bytes;
}
static inline void simd_store(void *data, Bytes16 bytes) { __builtin_memcpy(data, &bytes, 16); }
static inline Bytes16 simd_splat(uint8_t byte) { return (Bytes16){0} + byte; }

// Bit i is the top bit of byte i.
static inline uint32_t simd_mask(Test16 test) {
#ifdef __wasm_simd128__
  return wasm_i8x16_bitmask((v128_t)test);
#else
  uint32_t mask = 0;
  for (int i = 0; i < 16; i++) mask |= (uint32_t)(test[i] < 0) << i;
  return mask;
#endif
}

// The same for four tests, the first in the lowest bits.
static inline uint64_t simd_mask64(Test16 a, Test16 b, Test16 c, Test16 d) {
  return simd_mask(a) | simd_mask(b) << 16 | (uint64_t)(simd_mask(c) | simd_mask(d) << 16) << 32;
}

// Byte i is table[indexes[i]]. The indexes are below 16.
static inline Bytes16 simd_look_up(Bytes16 table, Bytes16 indexes) {
#ifdef __wasm_simd128__
  return (Bytes16)wasm_i8x16_swizzle((v128_t)table, (v128_t)indexes);
#else
  for (int i = 0; i < 16; i++) indexes[i] = table[indexes[i]];
  return indexes;
#endif
}

// Bit i is set where data[i] is `byte`.
static inline uint32_t simd_match(const void *data, uint8_t byte) {
  return simd_mask((Test16)(simd_load(data) == simd_splat(byte)));
}

// The same for 64 bytes.
static inline uint64_t simd_match64(const char *data, uint8_t byte) {
  Bytes16 wanted = simd_splat(byte);
  return simd_mask64(simd_load(data) == wanted, simd_load(data + 16) == wanted,
                     simd_load(data + 32) == wanted, simd_load(data + 48) == wanted);
}
