// Choosing where a paragraph's lines end, by the costs that GNU fmt uses.
#pragma once

#include "lib/base/str.h"

typedef struct {
  size_t offset; // of its text, for the caller
  int64_t length, space;
  bool opens;  // starts with a bracket or a quote
  bool period; // ends as a sentence does
  bool punctuated, ends_sentence;

  // For the best layout of the rest, if a line starts with this word.
  size_t next_line;
  int64_t line_length, cost;
} Word;

typedef struct {
  int64_t width, goal, first_indent, other_indent;
  int64_t previous_length; // of the line before the first, or 0
} Layout;

// `words` has room for one more than `count`.
void breaks_choose(Word *words, size_t count, const Layout *layout);
// For a paragraph that is too long to hold: a good line start, late in it.
size_t breaks_split_point(const Word *words, size_t count);
