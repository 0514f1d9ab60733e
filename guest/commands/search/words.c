#include "commands/search/words.h"

#include "lib/regex/charset.h"

struct LaterWords {
  Regex *words;
  Regex *longest, *shorter; // without -w, or NULL for plain texts
  bool bytes;
};

static bool starts_with_word(Str text, bool bytes) {
  uint32_t code = 0;
  if (text.len) utf8_decode_as(bytes, text, &code);
  return class_has(CLASS_WORD, code);
}

LaterWords *later_words_create(Heap *heap, Regex *words, Strs patterns, RegexSyntax syntax,
                               unsigned flags) {
  if (syntax == REGEX_PERL || (flags & (REGEX_WORD | REGEX_WHOLE)) != REGEX_WORD) return NULL;
  LaterWords later = {.words = words, .bytes = flags & REGEX_BYTES};
  if (regex_are_texts_to_grep(patterns.items, patterns.count, syntax, flags)) {
    size_t i = 0;
    while (i < patterns.count && starts_with_word(patterns.items[i], later.bytes)) i++;
    if (i == patterns.count) return NULL;
  } else {
    if (regex_stays_within_words(words)) return NULL;
    const char *error;
    flags &= ~REGEX_WORD;
    later.longest = regex_compile_any(heap, patterns.items, patterns.count, syntax, flags, &error);
    later.shorter = regex_compile_any(heap, patterns.items, patterns.count, syntax,
                                      flags | REGEX_NO_END, &error);
  }
  return memcpy(HEAP_NEW(heap, LaterWords), &later, sizeof later);
}

// Shortens the longest match at the word's start until it is a word. Each try sees `from` bytes
// fewer than it should, as in GNU grep, so it may miss the word or find a shorter one.
static RegexResult shorten(LaterWords *later, Str line, size_t from, RegexSpan *word) {
  size_t start = word->start;
  RegexResult result = regex_search(later->longest, line, start, word, 1);
  while (result == REGEX_MATCH && starts_with_word(str_drop(line, word->end), later->bytes)) {
    if (word->end <= start + from + 1) return REGEX_NO_MATCH;
    result = regex_search(later->shorter, str_take(line, word->end - from - 1), start, word, 1);
    if (result == REGEX_MATCH && (word->start > start || word->end == start)) return REGEX_NO_MATCH;
  }
  return result;
}

RegexResult later_words_search(LaterWords *later, Str line, size_t from, RegexSpan *word) {
  if (!later->longest && from <= line.len) {
    // The matcher for plain texts does not see the word that has just ended.
    RegexResult result = regex_search(later->words, str_drop(line, from), 0, word, 1);
    *word = (RegexSpan){from + word->start, from + word->end};
    return result;
  }
  for (size_t at = from;;) {
    RegexResult result = regex_search(later->words, line, at, word, 1);
    if (result != REGEX_MATCH) return result;
    at = regex_skip_character(later->words, line, word->start);
    result = shorten(later, line, from, word);
    if (result != REGEX_NO_MATCH) return result;
  }
}
