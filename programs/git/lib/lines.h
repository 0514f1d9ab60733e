// Compares and merges texts, with the xdiff that both git and libgit2 use.
#pragma once

#include "lib/base.h"

// These have xdiff's values.
enum {
  LINES_MINIMAL = 1,
  LINES_IGNORE_SPACE = 1 << 1,
  LINES_IGNORE_SPACE_CHANGE = 1 << 2,
  LINES_IGNORE_SPACE_AT_END = 1 << 3,
  LINES_IGNORE_CR = 1 << 4,
  LINES_IGNORE_BLANK = 1 << 7,
  LINES_IGNORING = 0x9E,
  LINES_PATIENCE = 1 << 14,
  LINES_HISTOGRAM = 1 << 15,
  LINES_BY_INDENT = 1 << 23
};
enum { FAVOR_OURS = 1, FAVOR_THEIRS, FAVOR_BOTH };

// Lines count from 0.
typedef struct {
  long old_start, old_count, new_start, new_count;
} Hunk;
typedef VEC(Hunk) Hunks;

typedef struct {
  int flags, context, context_between;
  bool shows_functions;
} LineOptions;

Hunks lines_compare(Text old, Text new, int flags);
// The hunks of a unified diff.
void lines_unified(Text *out, Text old, Text new, const LineOptions *options);
// The texts and their labels are the base, ours and theirs. Returns the number of conflicts.
int lines_merge(Text *out, const Text texts[3], const char *const labels[3], int flags, int favor,
                const char *style, int marker_size);
