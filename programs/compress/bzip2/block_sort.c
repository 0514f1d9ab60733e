// Sorts the rotations of a block with libsais. A text that is less than all its other rotations has
// them in the order of its suffixes.
#include "fast_paths.h"

#include <libsais.h>
#include <wasm_simd128.h>

// The first byte from `at` on that is at most `bound`. There must be one.
static int find_at_most(const UChar *text, int at, UChar bound) {
  for (;; at += 16) {
    v128_t small = wasm_u8x16_le(wasm_v128_load(text + at), wasm_u8x16_splat(bound));
    if (wasm_v128_any_true(small)) return at + __builtin_ctz(wasm_i8x16_bitmask(small));
  }
}

// Where the least rotation starts, or -1 if several are equal. `twice` is the block, repeated.
static int find_least_rotation(const UChar *twice, int size) {
  int least = 0;
  for (int rival = 1, shared = 0; rival < size;) {
    int order = twice[least + shared] - twice[rival + shared];
    if (order == 0 && ++shared == size) return -1;
    if (order == 0) continue;
    if (order > 0) least = least + shared + 1 > rival ? least + shared + 1 : rival;
    rival = order > 0 ? least + 1 : rival + shared + 1;
    if (rival < size) rival = find_at_most(twice, rival, twice[least]);
    shared = 0;
  }
  return least;
}

void bzip2_sort_block(EState *state) {
  int size = state->nblock, *order = (int *)state->ptr;
  // The block is the first quarter of an array, whose rest is scratch space.
  memcpy(state->block + size, state->block, (size_t)size);
  int least = find_least_rotation(state->block, size);
  // The output tells which of equal rotations is the block, so bzip2 must make that choice.
  if (least < 0 || libsais(state->block + least, order, size, 0, NULL) != 0) {
    BZ2_blockSort(state);
    return;
  }
  for (int i = 0; i < size; i++) order[i] += order[i] < size - least ? least : least - size;
  int origin = 0;
  while (order[origin] != 0) origin++;
  state->origPtr = origin;
}
