#include "bytes.h"
#include "fast_paths.h"

#include <string.h>

enum { INPUT_MARGIN = 20, CHUNK_SIZE = 4096 };

static int least_of(int a, int b) { return a < b ? a : b; }

void bzip2_take_literals(EState *state) {
  bz_stream *stream = state->strm;
  const uint8_t *input = (const uint8_t *)stream->next_in;
  int room = state->nblockMAX - state->nblock - 2;
  if (room < 0 || stream->avail_in < INPUT_MARGIN || input[0] == state->state_in_ch) return;
  size_t most = stream->avail_in - INPUT_MARGIN;
  size_t size = find_run(input, most < (size_t)room ? most : (size_t)room);
  while (size > 0 && input[size - 1] == input[size]) size--;

  // The pending byte goes first, and the byte after the literals takes its place.
  uint8_t *added = state->block + state->nblock;
  added[0] = (uint8_t)state->state_in_ch;
  memcpy(added + 1, input, size);
  state->state_in_ch = input[size++];
  for (size_t i = 0; i < size; i++) state->inUse[added[i]] = True;
  state->blockCRC = bzip2_crc(state->blockCRC, added, size);
  state->nblock += (int)size;
  consume_input(stream, size);
}

// A run is written as the bits of its length plus one, but for the top bit, from the lowest up.
static inline UInt16 *write_run(UInt16 *out, unsigned length) {
  unsigned bits = length + 1;
  v128_t masks = wasm_i16x8_const(1, 2, 4, 8, 16, 32, 64, 128);
  for (;; bits >>= 8, out += 8) {
    wasm_v128_store(
        out, wasm_u16x8_min(wasm_u16x8_splat((uint16_t)bits) & masks, wasm_u16x8_splat(BZ_RUNB)));
    if (bits < 512) return out + (31 - __builtin_clz(bits));
  }
}

static inline unsigned find_rank(v128_t front, const v128_t *list, v128_t bytes) {
  uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(front, bytes));
  unsigned base = 0;
  for (; !found; base += 16) found = wasm_i8x16_bitmask(wasm_i8x16_eq(*++list, bytes));
  return base + (unsigned)__builtin_ctz(found);
}

// A bit for each of 64 bytes that differs from the one before it.
static inline uint64_t find_changes(const uint8_t *bytes) {
  uint64_t changes = 0;
  for (int at = 0; at < 64; at += 16) {
    v128_t differ = wasm_i8x16_ne(wasm_v128_load(bytes + at), wasm_v128_load(bytes + at - 1));
    changes |= (uint64_t)wasm_i8x16_bitmask(differ) << at;
  }
  return changes;
}

// The symbols overwrite the order of the rotations, but only as far as that has been read.
void bzip2_move_to_front(EState *state) {
  v128_t list[LIST_VECTORS] = {0};
  state->nInUse = 0;
  for (int byte = 0; byte < 256; byte++)
    if (state->inUse[byte]) ((uint8_t *)list)[state->nInUse++] = (uint8_t)byte;
  v128_t front = list[0];
  const uint8_t *block = state->block;
  int size = state->nblock, run_start = 0;
  UInt16 *out = state->mtfv;
  uint8_t buffer[1 + CHUNK_SIZE + 64], *column = buffer + 1;
  for (int start = 0; start < size; start += CHUNK_SIZE) {
    int count = least_of(size - start, CHUNK_SIZE);
    const UInt32 *order = state->ptr + start;
    column[-1] = wasm_u8x16_extract_lane(front, 0);
    for (int i = 0; i < count; i++) column[i] = block[(order[i] ? order[i] : (UInt32)size) - 1];
    memset(column + count, column[count - 1], 64);
    for (int base = 0; base < count; base += 64) {
      for (uint64_t changes = find_changes(column + base); changes; changes &= changes - 1) {
        int at = base + __builtin_ctzll(changes);
        out = write_run(out, (unsigned)(start + at - run_start));
        run_start = start + at + 1;
        v128_t bytes = wasm_v128_load8_splat(column + at);
        unsigned rank = find_rank(front, list, bytes);
        front = move_to_front(front, list, rank, bytes);
        *out++ = (UInt16)(rank + 1);
      }
    }
  }
  out = write_run(out, (unsigned)(size - run_start));
  *out++ = (UInt16)(state->nInUse + 1);
  state->nMTF = (Int32)(out - state->mtfv);
  memset(state->mtfFreq, 0, sizeof state->mtfFreq);
  for (const UInt16 *at = state->mtfv; at < out; at++) state->mtfFreq[*at]++;
}

void bzip2_write_symbols(EState *state) {
  // The low `count` bits wait to be written.
  unsigned count = (unsigned)state->bsLive;
  uint64_t bits = (uint64_t)state->bsBuff << count >> 32;
  UChar *out = state->zbits + state->numZ;
  const UInt16 *symbol = state->mtfv;
  for (int group = 0, left = state->nMTF; left > 0; group++, left -= BZ_G_SIZE) {
    const UChar *lengths = state->len[state->selector[group]];
    const Int32 *codes = state->code[state->selector[group]];
    for (const UInt16 *end = symbol + least_of(left, BZ_G_SIZE); symbol < end; symbol++) {
      bits = bits << lengths[*symbol] | (uint32_t)codes[*symbol];
      count += lengths[*symbol];
      if (count < 32) continue;
      count -= 32;
      uint32_t word = __builtin_bswap32((uint32_t)(bits >> count));
      memcpy(out, &word, sizeof word);
      out += sizeof word;
    }
  }
  state->numZ = (Int32)(out - state->zbits);
  state->bsBuff = (UInt32)(bits << (32 - count));
  state->bsLive = (Int32)count;
}
