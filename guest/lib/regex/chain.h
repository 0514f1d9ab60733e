// The quick way for a pattern that is only a row of characters, sets and repeats of those, as most
// are. It finds the match and its groups in one pass, and takes a repeat 16 bytes at a time.
#pragma once

#include "lib/base/simd.h"
#include "lib/regex/needles.h"

// A set in the form for vectors: bit H of `rows[L]` stands for the byte 16 * H + L.
typedef struct {
  uint8_t rows[16];
  uint16_t wide; // all ones if the set may hold a character beyond ASCII
} ByteSet;

// Which of the bytes are not ASCII members of the set with these rows.
static inline Test16 byte_set_lacks(Bytes16 rows, Bytes16 bytes) {
  Bytes16 highs = (Bytes16)((uint16_t __attribute__((vector_size(16))))bytes >> 4) & 15;
  Bytes16 bits = simd_look_up((Bytes16){1, 2, 4, 8, 16, 32, 64, 128}, highs);
  return (simd_look_up(rows, bytes & 15) & bits) == 0;
}

typedef enum { LINK_ONE, LINK_REPEAT, LINK_SAVE, LINK_EDGE, LINK_ASSERT, LINK_MATCH } LinkKind;

typedef struct Link {
  LinkKind kind;
  ByteSet members;
  ByteSet useful; // the members that what follows could start with
  const CharSet *set;
  uint32_t min, max;
  // The slot; for LINK_EDGE, whether it is the text's end; and for LINK_ASSERT, a bit for each
  // 4 * before + after at which it holds.
  uint32_t value;
  struct Link *retreat; // the latest repeat before this link that has useful members
  uint32_t floor, at;   // while matching: where the repeat could end at the earliest, and does end
} Link;

typedef struct {
  const Tree *tree;
  const Needles *leads;
  bool anchored, nullable;
  bool is_one_set; // the whole pattern is one set, alone or with +
  ByteSet starts;
  const Link *first;  // the first that takes characters
  const Link *second; // if the first takes just one byte, the link that must take the next
  uint32_t rests;     // how many searches to leave to the automaton, since one went badly
  uint32_t *slots;
  Link links[];
} Chain;

// NULL if the pattern is no chain. `leads` may be NULL; every match starts with one.
Chain *chain_create(const Tree *tree, const Needles *leads, bool anchored);
// Accepts NULL.
void chain_free(Chain *chain);

static inline bool chain_is_resting(Chain *chain) {
  if (LIKELY(chain->rests == 0)) return false;
  chain->rests--;
  return true;
}

// As regex_search, with perhaps no spans. It fails once it has taken longer than the automaton
// would, which then has to do the search.
RegexResult chain_search(Chain *chain, Str text, size_t from, RegexSpan *spans, size_t count);
// If it is one set: fills the batch, as far as the text is ASCII. False when interrupted.
bool chain_find_many(const Chain *chain, Str text, size_t from, RegexBatch *batch);
