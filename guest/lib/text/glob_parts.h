// What the plain and the extended matcher share.
#pragma once

#include "lib/text/glob.h"
#include "lib/text/utf8.h"

// Where the character at the offset ends.
static inline size_t glob_next_character(Str text, size_t at, unsigned flags) {
  uint32_t code = 0;
  return at + utf8_decode_as(flags & GLOB_BYTES, str_drop(text, at), &code);
}

// Matches the pattern's next item, which is not a star or a group, against the next character.
// Neither is empty. Moves `pattern` past the item always, and `text` if it matches.
bool glob_take_character(Str *pattern, Str *text, unsigned flags);
// The size in bytes of the pattern's first item: a character, an escape or a bracket expression.
size_t glob_item_size(Str pattern, unsigned flags);

// Whether the pattern holds a group such as @(a|b).
bool glob_has_group(Str pattern);
// Which of the matches at the start of the text is wanted.
typedef enum { GLOB_SHORTEST, GLOB_LONGEST, GLOB_WHOLE } GlobExtent;
bool glob_extended_prefix(Str pattern, Str text, unsigned flags, GlobExtent extent, Str *match);
