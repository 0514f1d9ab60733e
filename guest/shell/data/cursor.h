// Counting characters in UTF-8. A cursor remembers its place in the latest long text, so that a
// loop over ${x:i:1} does not start from the beginning each time.
#pragma once

#include "shell/data/text.h"

// All zero is unused. Character number `index` of `text` starts at the byte `offset`.
typedef struct {
  Text text;
  size_t length, index, offset;
  bool is_valid; // UTF-8, so that it can be read backwards
} TextCursor;

size_t sh_cursor_length(TextCursor *cursor, Text text);
// Where a character starts. `index` is at most the length.
size_t sh_cursor_offset(TextCursor *cursor, Text text, size_t index);
