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

// Bit i is set where data[i] is `byte`.
static inline uint32_t simd_match(const void *data, uint8_t byte) {
  return simd_mask((Test16)(simd_load(data) == simd_splat(byte)));
}
