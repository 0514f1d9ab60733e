// What the encoder and the decoder both do to bytes.
#pragma once

#include <bzlib.h>
#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

uint32_t bzip2_crc(uint32_t crc, const uint8_t *data, size_t size);

static inline void consume_input(bz_stream *stream, size_t size) {
  stream->next_in += size;
  stream->avail_in -= size;
  stream->total_in_lo32 += size;
  stream->total_in_hi32 += stream->total_in_lo32 < size;
}

// Where four equal bytes first start, or else `size`. It may read up to 18 bytes past `size`.
static inline size_t find_run(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size; at += 16) {
    v128_t first = wasm_v128_load(data + at);
    v128_t others = (first ^ wasm_v128_load(data + at + 1)) |
                    (first ^ wasm_v128_load(data + at + 2)) |
                    (first ^ wasm_v128_load(data + at + 3));
    uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(others, wasm_i8x16_splat(0)));
    if (!found) continue;
    at += (size_t)__builtin_ctz(found);
    return at < size ? at : size;
  }
  return size;
}

// A move-to-front list is 16 vectors. The first is kept apart, so that it stays in a register.
enum { LIST_VECTORS = 16 };

// Moves the lanes up to `last` one place on, over lane `last`, and puts lane 15 of `carry` first.
static inline v128_t shift_lanes(v128_t vector, v128_t carry, unsigned last) {
  v128_t lanes = wasm_i8x16_const(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  v128_t shifted = wasm_i8x16_shuffle(carry, vector, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
                                      27, 28, 29, 30);
  return wasm_v128_bitselect(vector, shifted, wasm_i8x16_gt(lanes, wasm_i8x16_splat((int8_t)last)));
}

// Moves the entry at `rank`, which fills `bytes`, to the front. Returns the new first vector.
static inline v128_t move_to_front(v128_t front, v128_t *list, unsigned rank, v128_t bytes) {
  if (rank < 16) return shift_lanes(front, bytes, rank);
  v128_t carry = front, *last = list + rank / 16;
  for (v128_t *at = list + 1; at < last; at++) {
    v128_t vector = *at;
    *at = shift_lanes(vector, carry, 15);
    carry = vector;
  }
  *last = shift_lanes(*last, carry, rank % 16);
  return shift_lanes(front, bytes, 15);
}
