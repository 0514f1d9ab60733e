// Sets of characters, and the surroundings that assertions look at.
#pragma once

#include "lib/text/utf8.h"

typedef enum {
  CLASS_ALPHA,
  CLASS_DIGIT,
  CLASS_ALNUM,
  CLASS_UPPER,
  CLASS_LOWER,
  CLASS_SPACE,
  CLASS_BLANK,
  CLASS_PUNCT,
  CLASS_PRINT,
  CLASS_GRAPH,
  CLASS_CNTRL,
  CLASS_XDIGIT,
  CLASS_WORD,
  CLASS_PERL_WORD,
  CLASS_PERL_DIGIT,
  CLASS_PERL_SPACE,
  CLASS_ASCII_WORD,
  CLASS_ASCII_SPACE,
  CLASS_COUNT
} CharClass;

typedef struct {
  uint32_t first, last;
} CharRange;

// ASCII is a finished bitmap. The rest is worked out when it is asked for, so that no pattern pays
// for Unicode until it meets some.
typedef struct {
  uint64_t ascii[2];
  VEC(CharRange) ranges;
  uint32_t classes, complements; // a bit for each CharClass
  bool negated, folded, bytes;
} CharSet;

void charset_add_range(Heap *heap, CharSet *set, uint32_t first, uint32_t last);
void charset_add_class(CharSet *set, CharClass kind, bool complement);
// Call it once, after the adding.
void charset_finish(CharSet *set, bool negate, bool fold, bool bytes);
bool charset_has_wide(const CharSet *set, uint32_t code);

static inline bool charset_has(const CharSet *set, uint32_t code) {
  if (LIKELY(code < 0x80)) return (set->ascii[code >> 6] >> (code & 63)) & 1;
  return charset_has_wide(set, code);
}
static inline bool charset_is_ascii(const CharSet *set) {
  return !set->negated && !set->classes && !set->complements && set->ranges.count == 0;
}

// One of POSIX's twelve names.
bool class_find(Str name, CharClass *kind);
bool class_has(CharClass kind, uint32_t code);
// From PCRE2's tables, so that both engines agree.
bool class_has_perl(CharClass kind, uint32_t code);
// The same for all cases of a letter. Nothing outside ASCII folds into it.
uint32_t char_fold(uint32_t code);
bool char_has_case(uint32_t code);

// What lies on one side of a place in the text.
typedef enum { SIDE_OTHER, SIDE_WORD, SIDE_NEWLINE, SIDE_EDGE, SIDE_COUNT } Side;

typedef enum {
  ASSERT_TEXT_START,
  ASSERT_TEXT_END,
  ASSERT_LINE_START,
  ASSERT_LINE_END,
  ASSERT_BOUNDARY,
  ASSERT_NO_BOUNDARY,
  ASSERT_WORD_START,
  ASSERT_WORD_END,
  ASSERT_NO_WORD_BEFORE,
  ASSERT_NO_WORD_AFTER
} Assertion;

bool assertion_holds(Assertion assertion, Side before, Side after);
