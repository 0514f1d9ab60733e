// The inner loops of bzip2's library, in vectors. patches/bzip2/ calls them. They change neither
// the bytes that it writes nor the files that it accepts.
#pragma once

#include <bzlib_private.h>
#include <stdbool.h>

// Adds input to the block, up to its next run. The pending run must be of one byte.
void bzip2_take_literals(EState *state);
// These three stand for BZ2_blockSort, generateMTFValues and the end of sendMTFValues.
void bzip2_sort_block(EState *state);
void bzip2_move_to_front(EState *state);
void bzip2_write_symbols(EState *state);

// How many bytes the decoder needs after `tt`, for blocks of this size.
size_t bzip2_workspace_size(int block_size);
// Call it once a block's codes are known.
void bzip2_index_codes(DState *state, int group_count);
// The place of BZ2_decompress among a block's symbols.
typedef struct {
  Int32 symbol; // read, but not yet acted on
  Int32 group, left_in_group, group_count, size;
} Bzip2Place;
// Goes on until the block ends or little input is left. False if the data is corrupt.
bool bzip2_read_symbols(DState *state, Bzip2Place *place);
// Undoes the sort, once `tt` has its links. This and the next are not for a randomised block.
void bzip2_unsort_block(DState *state, int size);
// Stands for unRLE_obuf_to_output_FAST. False if the data is corrupt.
bool bzip2_expand_runs(DState *state);
