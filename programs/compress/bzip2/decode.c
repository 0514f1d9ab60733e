#include "bytes.h"
#include "fast_paths.h"

#include <string.h>

enum { INDEX_BITS = 10, CODE_BITS_MAX = 20, RUN_BITS_MAX = 21 };
// Enough input for the longest run and the symbol after it.
enum { INPUT_MARGIN = 80 };
// The sort is undone from every STRIDE-th place, in LANES places at a time.
enum { STRIDE = 1024, LANES = 8, BLOCK_SIZE_MAX = 900000, TEXT_PADDING = 32 };

// Part of the text, from a multiple of STRIDE in the sorted order up to `next`.
typedef struct {
  const uint8_t *text;
  uint32_t size, next;
} Piece;

typedef struct {
  // By a code's first bits: its symbol times 32 plus its length, or 0 if it is long or invalid.
  uint16_t codes[BZ_N_GROUPS][1 << INDEX_BITS];
  Piece pieces[BLOCK_SIZE_MAX / STRIDE + 1];
  uint32_t literals_end; // the offset in the text of the next run's count
  uint8_t text[];        // followed by the lanes' pieces
} Workspace;

size_t bzip2_workspace_size(int block_size) {
  return sizeof(Workspace) + 2 * (size_t)block_size + TEXT_PADDING;
}

static Workspace *workspace_of(const DState *state) {
  return (Workspace *)(state->tt + 100000 * state->blockSize100k);
}

// As an entry of `codes`, for the code that starts `bits`, if it has at most `most` bits.
static unsigned find_code(const DState *state, int table, uint32_t bits, int most) {
  for (int length = state->minLens[table]; length <= most; length++) {
    int code = (int)(bits >> (32 - length));
    if (code > state->limit[table][length]) continue;
    unsigned index = (unsigned)(code - state->base[table][length]);
    if (index >= (unsigned)state->nInUse + 2) return 0;
    return (unsigned)(state->perm[table][index] * 32 + length);
  }
  return 0;
}

void bzip2_index_codes(DState *state, int group_count) {
  for (int table = 0; table < group_count; table++) {
    uint16_t *codes = workspace_of(state)->codes[table];
    for (uint32_t bits = 0; bits < 1 << INDEX_BITS; bits++)
      codes[bits] = (uint16_t)find_code(state, table, bits << (32 - INDEX_BITS), INDEX_BITS);
  }
}

typedef struct {
  const DState *state;
  const uint8_t *input;
  uint64_t bits; // the top `count` have not been read
  unsigned count;
  int group, left_in_group, group_count;
  const uint16_t *codes;
} Reader;

// -1 if the data is corrupt.
static inline __attribute__((always_inline)) int read_symbol(Reader *reader) {
  const DState *state = reader->state;
  if (reader->left_in_group-- == 0) {
    if (++reader->group >= reader->group_count) return -1;
    reader->left_in_group = BZ_G_SIZE - 1;
    reader->codes = workspace_of(state)->codes[state->selector[reader->group]];
  }
  if (reader->count < CODE_BITS_MAX) {
    uint32_t word;
    memcpy(&word, reader->input, sizeof word);
    reader->bits |= (uint64_t)__builtin_bswap32(word) << (32 - reader->count);
    reader->input += sizeof word;
    reader->count += 32;
  }
  unsigned code = reader->codes[reader->bits >> (64 - INDEX_BITS)];
  if (__builtin_expect(!code, 0)) {
    code = find_code(state, state->selector[reader->group], (uint32_t)(reader->bits >> 32),
                     CODE_BITS_MAX);
    if (!code) return -1;
  }
  reader->bits <<= code % 32;
  reader->count -= code % 32;
  return (int)(code / 32);
}

// Gives back the whole bytes that were fetched but not read.
static void put_back(DState *state, const uint8_t *input, uint64_t bits, unsigned count) {
  consume_input(state->strm, (size_t)(input - count / 8 - (const uint8_t *)state->strm->next_in));
  state->bsLive = (Int32)(count % 8);
  state->bsBuff = (UInt32)(bits >> 56 >> (8 - count % 8));
}

bool bzip2_read_symbols(DState *state, Bzip2Place *place) {
  const bz_stream *stream = state->strm;
  if (stream->avail_in <= INPUT_MARGIN) return true;
  // The library keeps each 16 entries of its list in a place of their own.
  v128_t list[LIST_VECTORS];
  for (int i = 0; i < LIST_VECTORS; i++) list[i] = wasm_v128_load(state->mtfa + state->mtfbase[i]);
  v128_t front = list[0];
  Reader reader = {state,
                   (const uint8_t *)stream->next_in,
                   (uint64_t)state->bsBuff << 32 << (32 - state->bsLive),
                   (unsigned)state->bsLive,
                   place->group,
                   place->left_in_group,
                   place->group_count,
                   workspace_of(state)->codes[state->selector[place->group]]};
  const uint8_t *input_end = reader.input + stream->avail_in - INPUT_MARGIN;
  UInt32 *out = state->tt + place->size, *out_end = state->tt + 100000 * state->blockSize100k;
  int symbol = place->symbol, last_symbol = state->nInUse + 1;
  while (symbol != last_symbol && reader.input < input_end && out < out_end) {
    if (symbol < 0) return false;
    if (symbol > BZ_RUNB) {
      unsigned rank = (unsigned)symbol - 1;
      v128_t bytes = rank < 16 ? wasm_i8x16_swizzle(front, wasm_u8x16_splat((uint8_t)rank))
                               : wasm_v128_load8_splat((uint8_t *)list + rank);
      front = move_to_front(front, list, rank, bytes);
      state->unzftab[ *out++ = state->seqToUnseq[wasm_u8x16_extract_lane(bytes, 0)]]++;
      symbol = read_symbol(&reader);
      continue;
    }
    int length = 0;
    for (int shift = 0; (unsigned)symbol <= BZ_RUNB; shift++, symbol = read_symbol(&reader)) {
      if (shift == RUN_BITS_MAX) return false;
      length += (symbol + 1) << shift;
    }
    if (length > out_end - out) return false;
    UInt32 byte = state->seqToUnseq[wasm_u8x16_extract_lane(front, 0)], *end = out + length;
    state->unzftab[byte] += length;
    if (out_end - end >= 8) { // There is room to write too far.
      for (v128_t bytes = wasm_u32x4_splat(byte); out < end; out += 8) {
        wasm_v128_store(out, bytes);
        wasm_v128_store(out + 4, bytes);
      }
    }
    for (; out < end; out++) *out = byte;
    out = end;
  }
  list[0] = front;
  for (int i = 0; i < LIST_VECTORS; i++) wasm_v128_store(state->mtfa + state->mtfbase[i], list[i]);
  put_back(state, reader.input, reader.bits, reader.count);
  *place = (Bzip2Place){symbol, reader.group, reader.left_in_group, reader.group_count,
                        (Int32)(out - state->tt)};
  return symbol >= 0;
}

// Each link leads far off in memory, and one chain of them waits for each in turn. So several parts
// of the chain are followed at once, until there are no more to start. The links are a permutation,
// so no two lanes pass one place, and none takes more than its share of `size` steps.
static void follow_pieces(const UInt32 *links, uint32_t size, Piece *pieces, uint8_t *space) {
  uint32_t count = (size + STRIDE - 1) / STRIDE, started = 0, share = size / LANES, step = 0;
  memset(pieces, 0, count * sizeof *pieces);
  if (count < LANES) return;
  uint32_t places[LANES];
  Piece *current[LANES];
  for (; started < LANES; started++) {
    places[started] = started * STRIDE;
    current[started] = &pieces[started];
    pieces[started].text = space + started * share;
  }
  for (bool has_work = true; has_work;) {
#pragma clang loop unroll(full)
    for (uint32_t lane = 0; lane < LANES; lane++) {
      uint32_t link = links[places[lane]];
      uint8_t *at = space + lane * share + step;
      *at = (uint8_t)link;
      places[lane] = link >> 8;
      if (__builtin_expect(places[lane] % STRIDE != 0, 1)) continue;
      has_work &= started < count;
      if (!has_work) continue;
      current[lane]->size = (uint32_t)(at + 1 - current[lane]->text);
      current[lane]->next = places[lane];
      current[lane] = &pieces[started];
      current[lane]->text = at + 1;
      places[lane] = started++ * STRIDE;
    }
    step++;
  }
  for (uint32_t lane = 0; lane < LANES; lane++) {
    current[lane]->size = (uint32_t)(space + lane * share + step - current[lane]->text);
    current[lane]->next = places[lane];
  }
}

// `nblock_used` is one more than the offset in the text, as in the library.
static void find_literals(DState *state, Workspace *workspace, uint32_t size) {
  uint32_t at = (uint32_t)state->nblock_used - 1;
  size_t starts = size - at > 3 ? size - at - 3 : 0, run = find_run(workspace->text + at, starts);
  workspace->literals_end = run < starts ? at + run + 4 : UINT32_MAX;
}

void bzip2_unsort_block(DState *state, int block_size) {
  Workspace *workspace = workspace_of(state);
  uint32_t size = (uint32_t)block_size;
  uint8_t *text = workspace->text;
  follow_pieces(state->tt, size, workspace->pieces, text + size + TEXT_PADDING);
  for (uint32_t place = state->tPos, at = 0; at < size;) {
    const Piece *piece = &workspace->pieces[place / STRIDE];
    if (place % STRIDE == 0 && piece->size && piece->size <= size - at) {
      memcpy(text + at, piece->text, piece->size);
      at += piece->size;
      place = piece->next;
    } else {
      text[at++] = (uint8_t)state->tt[place];
      place = state->tt[place] >> 8;
    }
  }
  state->nblock_used = 1;
  find_literals(state, workspace, size);
}

bool bzip2_expand_runs(DState *state) {
  Workspace *workspace = workspace_of(state);
  bz_stream *stream = state->strm;
  uint8_t *start = (uint8_t *)stream->next_out;
  uint32_t size = (uint32_t)state->save_nblock, written = 0;
  for (;;) {
    uint32_t at = (uint32_t)state->nblock_used - 1, part = stream->avail_out - written;
    if (state->state_out_len > 0) {
      if (part > (uint32_t)state->state_out_len) part = (uint32_t)state->state_out_len;
      memset(start + written, state->state_out_ch, part);
      state->state_out_len -= (Int32)part;
    } else if (at == workspace->literals_end) {
      if (at == size) return false;
      state->state_out_ch = workspace->text[at - 1];
      state->state_out_len = workspace->text[at];
      state->nblock_used++;
      find_literals(state, workspace, size);
      continue;
    } else {
      uint32_t end = workspace->literals_end < size ? workspace->literals_end : size;
      if (part > end - at) part = end - at;
      memcpy(start + written, workspace->text + at, part);
      state->nblock_used += (Int32)part;
    }
    if (part == 0) break;
    written += part;
  }
  state->calculatedBlockCRC = bzip2_crc(state->calculatedBlockCRC, start, written);
  stream->next_out += written;
  stream->avail_out -= written;
  stream->total_out_lo32 += written;
  stream->total_out_hi32 += stream->total_out_lo32 < written;
  return true;
}
