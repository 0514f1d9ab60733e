// Sorts the rotations of a block for bzip2 with divsufsort, which zstd's library holds. A text that
// is less than all its other rotations has them in the order of its suffixes.
#include <bzlib_private.h>
#include <string.h>

int divsufsort(const unsigned char *text, int *suffixes, int size, int uses_threads);
// The linker gives these names to bzip2's own function, and to the one that takes its calls.
void bzip2_block_sort(EState *state) __asm__("__real_BZ2_blockSort");
void block_sort(EState *state) __asm__("__wrap_BZ2_blockSort");

// Where the least rotation starts, or -1 if several are equal. `twice` is the block, repeated.
static int find_least_rotation(const UChar *twice, int size) {
  int least = 0;
  for (int rival = 1, shared = 0; rival < size;) {
    int order = twice[least + shared] - twice[rival + shared];
    if (order == 0 && ++shared == size) return -1;
    if (order == 0) continue;
    if (order > 0) least = least + shared + 1 > rival ? least + shared + 1 : rival;
    rival = order > 0 ? least + 1 : rival + shared + 1;
    shared = 0;
  }
  return least;
}

void block_sort(EState *state) {
  int size = state->nblock, *order = (int *)state->ptr;
  // The block is the first quarter of an array, whose rest is scratch space.
  memcpy(state->block + size, state->block, (size_t)size);
  int least = find_least_rotation(state->block, size);
  // The output tells which of equal rotations is the block, so bzip2 must make that choice.
  if (least < 0 || divsufsort(state->block + least, order, size, 0) != 0) {
    bzip2_block_sort(state);
    return;
  }
  for (int i = 0; i < size; i++) {
    order[i] += order[i] < size - least ? least : least - size;
    if (order[i] == 0) state->origPtr = i;
  }
}
