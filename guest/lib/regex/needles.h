// Literal texts, one of which every match must hold, and a vectorised search for them.
#pragma once

#include "lib/regex/tree.h"

enum { NEEDLES_MAX = 8, NEEDLE_SIZE_MAX = 40 };

typedef struct {
  uint8_t size;
  uint8_t probes[2]; // where its two rarest bytes are
  uint8_t bytes[NEEDLE_SIZE_MAX];
} Needle;

typedef struct {
  size_t count;
  bool folded;          // ASCII letters match in either case, and are kept in lower case
  bool leading;         // every match starts with a needle
  bool exact;           // the needles are all there is to the pattern
  bool has_delimiter;   // one holds a newline or a NUL
  uint8_t reach;        // the furthest probe
  uint64_t alphabet[2]; // the ASCII that any part of the pattern can match
  Needle items[];
} Needles;

// NULL if the pattern has none that are worth looking for.
Needles *needles_create(const Tree *tree);
// Where the first one starts at or after `from`, or REGEX_UNSET.
size_t needles_find(const Needles *needles, Str text, size_t from);
