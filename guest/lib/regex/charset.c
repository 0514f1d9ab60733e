#include "lib/regex/charset.h"

#include <wctype.h>

#define DIGITS UINT64_C(0x03FF000000000000)
#define UPPERS UINT64_C(0x0000000007FFFFFE)
#define LOWERS (UPPERS << 32)
#define UNDERSCORE (UINT64_C(1) << 31)
#define SPACES UINT64_C(0x0000000100003E00)
#define DELETE (UINT64_C(1) << 63)
#define GRAPHS_LOW UINT64_C(0xFFFFFFFE00000000)

static const struct {
  char name[8];
  uint64_t ascii[2];
} classes[CLASS_COUNT] = {
    [CLASS_ALPHA] = {"alpha", {0, UPPERS | LOWERS}},
    [CLASS_DIGIT] = {"digit", {DIGITS, 0}},
    [CLASS_ALNUM] = {"alnum", {DIGITS, UPPERS | LOWERS}},
    [CLASS_UPPER] = {"upper", {0, UPPERS}},
    [CLASS_LOWER] = {"lower", {0, LOWERS}},
    [CLASS_SPACE] = {"space", {SPACES, 0}},
    [CLASS_BLANK] = {"blank", {UINT64_C(0x100000200), 0}},
    [CLASS_PUNCT] = {"punct", {GRAPHS_LOW & ~DIGITS, ~(UPPERS | LOWERS | DELETE)}},
    [CLASS_PRINT] = {"print", {UINT64_C(0xFFFFFFFF00000000), ~DELETE}},
    [CLASS_GRAPH] = {"graph", {GRAPHS_LOW, ~DELETE}},
    [CLASS_CNTRL] = {"cntrl", {UINT64_C(0xFFFFFFFF), DELETE}},
    [CLASS_XDIGIT] = {"xdigit", {DIGITS, UINT64_C(0x7E0000007E)}},
    [CLASS_WORD] = {"", {DIGITS, UPPERS | LOWERS | UNDERSCORE}},
    [CLASS_PERL_WORD] = {"", {DIGITS, UPPERS | LOWERS | UNDERSCORE}},
    [CLASS_PERL_DIGIT] = {"", {DIGITS, 0}},
    [CLASS_PERL_SPACE] = {"", {SPACES, 0}},
    [CLASS_ASCII_WORD] = {"", {DIGITS, UPPERS | LOWERS | UNDERSCORE}},
    [CLASS_ASCII_SPACE] = {"", {SPACES, 0}},
};

bool class_find(Str name, CharClass *kind) {
  for (int i = 0; i < CLASS_WORD; i++) {
    if (!str_is(name, classes[i].name)) continue;
    *kind = (CharClass)i;
    return true;
  }
  return false;
}

static bool class_is_ascii(CharClass kind) {
  return kind == CLASS_DIGIT || kind == CLASS_XDIGIT || kind >= CLASS_ASCII_WORD;
}

// musl leaves out the Ogham space, which glibc has.
static bool is_wide_space(uint32_t code) { return code == 0x1680 || iswspace((wint_t)code); }

bool class_has(CharClass kind, uint32_t code) {
  if (code < 0x80) return (classes[kind].ascii[code >> 6] >> (code & 63)) & 1;
  if (code >= UTF8_STRAY || class_is_ascii(kind)) return false;
  wint_t wide = (wint_t)code;
  switch (kind) {
  case CLASS_ALPHA: return iswalpha(wide);
  case CLASS_ALNUM:
  case CLASS_WORD: return iswalnum(wide);
  case CLASS_UPPER: return iswupper(wide);
  case CLASS_LOWER: return iswlower(wide);
  case CLASS_SPACE: return code != 0x85 && is_wide_space(code);
  case CLASS_BLANK: return code != 0x85 && code != 0x2028 && code != 0x2029 && is_wide_space(code);
  case CLASS_PUNCT: return iswgraph(wide) && !iswalnum(wide);
  case CLASS_PRINT: return iswprint(wide);
  case CLASS_GRAPH: return iswgraph(wide);
  case CLASS_CNTRL: return iswcntrl(wide);
  default: return class_has_perl(kind, code);
  }
}

uint32_t char_fold(uint32_t code) {
  if (code < 0x80) return ascii_is_alpha((int)code) ? code | 32 : code;
  if (code >= UTF8_STRAY) return code;
  uint32_t folded = (uint32_t)towlower(towupper((wint_t)code));
  return folded < 0x80 ? code : folded;
}

bool char_has_case(uint32_t code) {
  if (code < 0x80) return ascii_is_alpha((int)code);
  return code < UTF8_STRAY && (iswlower((wint_t)code) || iswupper((wint_t)code) || code == 0xDF);
}

void charset_add_range(Heap *heap, CharSet *set, uint32_t first, uint32_t last) {
  for (; first <= last && first < 0x80; first++) {
    set->ascii[first >> 6] |= UINT64_C(1) << (first & 63);
  }
  if (first <= last) vec_push(heap, &set->ranges, (CharRange){first, last});
}

void charset_add_class(CharSet *set, CharClass kind, bool complement) {
  for (int half = 0; half < 2; half++) {
    set->ascii[half] |= complement ? ~classes[kind].ascii[half] : classes[kind].ascii[half];
  }
  if (complement)
    set->complements |= 1u << kind;
  else if (!class_is_ascii(kind))
    set->classes |= 1u << kind;
}

void charset_finish(CharSet *set, bool negate, bool fold, bool bytes) {
  set->bytes = bytes;
  set->negated = negate;
  set->folded = fold;
  if (fold) set->ascii[1] |= (set->ascii[1] & UPPERS) << 32 | (set->ascii[1] & LOWERS) >> 32;
  if (negate) {
    set->ascii[0] = ~set->ascii[0];
    set->ascii[1] = ~set->ascii[1];
  }
}

static bool in_ranges(const CharSet *set, uint32_t code) {
  for (size_t i = 0; i < set->ranges.count; i++) {
    if (code >= set->ranges.items[i].first && code <= set->ranges.items[i].last) return true;
  }
  return false;
}

static bool in_ranges_folded(const CharSet *set, uint32_t code) {
  uint32_t folded = char_fold(code);
  if (in_ranges(set, folded) || in_ranges(set, (uint32_t)towupper((wint_t)folded))) return true;
  for (size_t i = 0; i < set->ranges.count; i++) {
    if (char_fold(set->ranges.items[i].first) == folded) return true;
  }
  return false;
}

bool charset_has_wide(const CharSet *set, uint32_t code) {
  bool found = in_ranges(set, code);
  // As in the GNU tools, a byte that is no character in UTF-8 matches only itself.
  if (code >= UTF8_STRAY && set->bytes) return (found || set->complements) != set->negated;
  if (code >= UTF8_STRAY) return found && !set->negated;
  if (!found && set->folded && set->ranges.count) found = in_ranges_folded(set, code);
  for (uint32_t bits = set->classes; bits && !found; bits &= bits - 1) {
    found = class_has((CharClass)__builtin_ctz(bits), code);
  }
  for (uint32_t bits = set->complements; bits && !found; bits &= bits - 1) {
    found = !class_has((CharClass)__builtin_ctz(bits), code);
  }
  return found != set->negated;
}

bool assertion_holds(Assertion assertion, Side before, Side after) {
  bool word_before = before == SIDE_WORD;
  bool word_after = after == SIDE_WORD;
  switch (assertion) {
  case ASSERT_TEXT_START: return before == SIDE_EDGE;
  case ASSERT_TEXT_END: return after == SIDE_EDGE;
  case ASSERT_LINE_START: return before == SIDE_EDGE || before == SIDE_NEWLINE;
  case ASSERT_LINE_END: return after == SIDE_EDGE || after == SIDE_NEWLINE;
  case ASSERT_BOUNDARY: return word_before != word_after;
  case ASSERT_NO_BOUNDARY: return word_before == word_after;
  case ASSERT_WORD_START: return !word_before && word_after;
  case ASSERT_WORD_END: return word_before && !word_after;
  case ASSERT_NO_WORD_BEFORE: return !word_before;
  case ASSERT_NO_WORD_AFTER: return !word_after;
  }
  return false;
}
