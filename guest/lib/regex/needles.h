// Texts, one of which every match must hold, and a vectorised search for them.
#pragma once

#include "lib/regex/tree.h"

enum { NEEDLES_MAX = 8, NEEDLE_SIZE_MAX = 40 };

// A byte of the text agrees if it equals the needle's once the loose bits are set, which is how
// case is ignored and a small set is let in. Past the end, all bits are loose.
typedef struct {
  uint8_t bytes[NEEDLE_SIZE_MAX], loose[NEEDLE_SIZE_MAX];
  uint8_t size;
  uint8_t probes[2]; // where its two rarest bytes are
} Needle;

typedef struct {
  size_t count;
  bool gaps[2];       // a word cannot go on through a needle's start, or its end
  bool leading;       // every match starts with a needle
  bool exact;         // the needles are all there is to the pattern
  bool weak;          // they say so little that a chain is quicker without them
  bool has_delimiter; // one holds a newline or a NUL
  uint8_t reach;      // the furthest probe
  uint8_t shortest;
  uint64_t alphabet[2]; // the ASCII that any part of the pattern can match
  Needle items[];
} Needles;

// NULL if the pattern has none that are worth looking for.
Needles *needles_create(const Tree *tree);
// Where the first one starts at or after `from`, or REGEX_UNSET.
size_t needles_find(const Needles *needles, Str text, size_t from);
