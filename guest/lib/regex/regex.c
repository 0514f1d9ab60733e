// Chooses the cheapest way to each answer: needles first, and then the chain if there is one, or
// else the automaton for the match's bounds and backtracking for its groups. Those two are built
// when they are first needed.
#include "lib/base/for_size.h"
#include "lib/base/simd.h"
#include "lib/base/work.h"
#include "lib/regex/backtrack.h"
#include "lib/regex/chain.h"
#include "lib/regex/dfa.h"
#include "lib/regex/dictionary.h"
#include "lib/regex/pcre.h"
#include "lib/regex/streams.h"

// Counted repeats are written out, and may add this many instructions.
enum { EXPANSION_MAX = 500 * 1000 };
// Streams pay for a text of this size, if it starts with this many needles and one for each term.
enum { SAMPLE_SIZE = 2048, SAMPLE_NEEDLES = 6 };

struct Regex {
  Dictionary *dictionary; // if there is one, it is the whole pattern
  Needles *needles;
  Chain *chain;
  Dfa *forward, *backward;
  Backtracker *backtracker;
  Pcre *pcre;
  RegexStreams *streams;
  Regex *bare; // for `grep -w` with a pattern that can match nothing: the same without -w
  bool perl, only_pcre, anchored;
  bool ignores_lines;
  bool may_use_streams;
  bool searches_backward; // from the end of the text, where every match must end
  const char *failure;
  Program program, backward_program;
  Tree tree;
};

// Whether the pattern has no special character, other than a dot.
FOR_SIZE static bool is_plain(Str pattern, RegexSyntax syntax) {
  if (syntax == REGEX_FIXED) return true;
  const char *special = syntax == REGEX_BASIC ? "\\[*^$" : "\\[*^$(){|+?";
  for (size_t i = 0; i < pattern.len; i++) {
    if (!ascii_is_word(pattern.data[i]) && strchr(special, pattern.data[i])) return false;
  }
  return true;
}

FOR_SIZE static TermId parse_patterns(Tree *tree, const Str *patterns, size_t count,
                                      RegexSyntax syntax) {
  if (count == 0) return tree_set(tree, &(CharSet){0}, false);
  TermId choice = tree_list(tree, TERM_CHOICE);
  Strs texts = {0};
  bool dots = syntax != REGEX_FIXED;
  for (size_t i = 0; i < count && !tree->error; i++) {
    Str pattern = patterns[i];
    if (syntax == REGEX_PERL) {
      tree_append(tree, choice, parse_perl(tree, pattern, count == 1));
    } else if (!is_plain(pattern, syntax)) {
      tree_append(tree, choice, parse_posix(tree, pattern, syntax));
    } else if (count <= NEEDLES_MAX) {
      tree_append(tree, choice, tree_texts(tree, &pattern, 1, dots));
    } else {
      vec_push(tree->heap, &texts, pattern);
    }
  }
  if (texts.count) tree_append(tree, choice, tree_texts(tree, texts.items, texts.count, dots));
  vec_free(tree->heap, &texts);
  return tree_simplify(tree, choice);
}

FOR_SIZE static TermId enclose(Tree *tree, Assertion before, TermId inside, Assertion after) {
  TermId sequence = tree_list(tree, TERM_SEQUENCE);
  tree_append(tree, sequence, tree_assert(tree, before));
  tree_append(tree, sequence, inside);
  tree_append(tree, sequence, tree_assert(tree, after));
  return sequence;
}

FOR_SIZE static void parse(Tree *tree, const Str *patterns, size_t count, RegexSyntax syntax) {
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) total += patterns[i].len + 1;
  vec_reserve(tree->heap, &tree->terms, (size_t)MIN(total + 8, 1024));
  TermId root = parse_patterns(tree, patterns, count, syntax);
  if ((tree->flags & REGEX_WHOLE) && (tree->flags & REGEX_MULTILINE)) {
    root = enclose(tree, ASSERT_LINE_START, root, ASSERT_LINE_END);
  } else if (tree->flags & REGEX_WHOLE) {
    root = enclose(tree, ASSERT_TEXT_START, root, ASSERT_TEXT_END);
  } else if (tree->flags & REGEX_WORD) {
    root = enclose(tree, ASSERT_NO_WORD_BEFORE, root, ASSERT_NO_WORD_AFTER);
  }
  tree->root = root;
  if (tree_at(tree, root)->size > 3 * total + EXPANSION_MAX) {
    tree_fail(tree, "Regular expression too big");
  }
  work_spend((uint32_t)total);
}

// Whether every match is at the text's start, or at its end.
FOR_SIZE static bool is_anchored(const Tree *tree, TermId id, Assertion edge) {
  const Term *term = tree_at(tree, id);
  if (term->kind == TERM_ASSERT) return term->value == edge;
  if (term->kind == TERM_SEQUENCE || term->kind == TERM_GROUP) {
    TermId outer = edge == ASSERT_TEXT_START ? term->first : term->last;
    return outer && is_anchored(tree, outer, edge);
  }
  if (term->kind != TERM_CHOICE) return false;
  for (TermId child = term->first; child; child = tree_at(tree, child)->next) {
    if (!is_anchored(tree, child, edge)) return false;
  }
  return true;
}

FOR_SIZE static bool has_dot(const Tree *tree) {
  for (size_t i = 0; i < tree->sets.count; i++) {
    const uint64_t *ascii = tree->sets.items[i].ascii;
    if (((ascii[0] | 1 << '\n' | 1) & ascii[1]) == UINT64_MAX) return true;
  }
  return false;
}

static inline char delimiter_of(const Regex *regex) {
  return regex->tree.flags & REGEX_NUL_LINES ? '\0' : '\n';
}

// A line holds no delimiter, so no set needs one. False if the pattern could tell one line
// from many all the same.
FOR_SIZE static bool keep_within_lines(Regex *regex) {
  Tree *tree = &regex->tree;
  if ((tree->flags & (REGEX_LINES | REGEX_MULTILINE)) != REGEX_LINES) return false;
  if (tree_at(tree, tree->root)->nullable) return false;
  for (size_t i = 0; i < tree->terms.count; i++) {
    const Term *term = &tree->terms.items[i];
    if (term->kind == TERM_MARK) return false;
    if (term->kind == TERM_ASSERT && term->value < ASSERT_BOUNDARY) return false;
    if (term->kind == TERM_CHAR && term->code == (uint32_t)delimiter_of(regex)) return false;
  }
  for (size_t i = 0; i < tree->sets.count; i++)
    tree->sets.items[i].ascii[0] &= ~(UINT64_C(1) << delimiter_of(regex));
  return true;
}

FOR_SIZE static void choose_ways(Regex *regex) {
  const Tree *tree = &regex->tree;
  Needles *needles = regex->needles = needles_create(tree);
  regex->anchored = is_anchored(tree, tree->root, ASSERT_TEXT_START);
  if (regex->only_pcre || regex->dictionary || tree->has_looks || tree->has_backrefs) return;
  regex->may_use_streams = !(tree->flags & (REGEX_NUL_LINES | REGEX_MULTILINE));
  // With a dot, the search would be likely to go all the way back.
  regex->searches_backward =
      !regex->anchored && is_anchored(tree, tree->root, ASSERT_TEXT_END) && !has_dot(tree);
  bool leads = needles && needles->leading, are_weak = needles && needles->weak;
  // A needle in the middle of a pattern is best used to pick the lines to search.
  regex->ignores_lines = (!needles || leads || are_weak) && keep_within_lines(regex);
  if (regex->searches_backward || (needles && needles->exact && !are_weak)) return;
  regex->chain = chain_create(tree, leads && !are_weak ? needles : NULL, regex->anchored);
  if (regex->chain && are_weak) {
    heap_free(tree->heap, needles);
    regex->needles = NULL;
  }
}

FOR_SIZE static bool is_text_to_grep(Str pattern, RegexSyntax syntax, unsigned flags) {
  bool folds = (flags & (REGEX_IGNORE_CASE | REGEX_BYTES)) == REGEX_IGNORE_CASE;
  bool is_fixed = syntax == REGEX_FIXED, basic = syntax == REGEX_BASIC;
  for (size_t at = 0; at < pattern.len;) {
    bool escaped = !is_fixed && pattern.data[at] == '\\' && at + 1 < pattern.len;
    uint32_t code;
    at += escaped + utf8_decode(str_drop(pattern, at + escaped), &code);
    // I and S have a case beyond ASCII too.
    if (folds && (code < 0x80 ? (code | 32) == 'i' || (code | 32) == 's' : char_has_case(code)))
      return false;
    if (is_fixed || code == 0 || code >= 0x80) continue;
    if (strchr(escaped ? "123456789BSWbsw<>`'" : "$*.[^", (int)code)) return false;
    if (escaped == basic && strchr("(+?{|", (int)code)) return false;
  }
  return true;
}

FOR_SIZE bool regex_are_texts_to_grep(const Str *patterns, size_t count, RegexSyntax syntax,
                                      unsigned flags) {
  bool are_several = false;
  for (size_t i = 0; i < count; i++) {
    if (!is_text_to_grep(patterns[i], syntax, flags)) return false;
    are_several |= !str_equal(patterns[i], patterns[0]);
  }
  return are_several || (syntax == REGEX_FIXED && !(flags & REGEX_BYTES));
}

// Whether GNU grep would search for words as confirm_word does. It has other ways for plain texts
// and for bytes.
FOR_SIZE static bool hides_empty_words(const Regex *regex, const Str *patterns, size_t count,
                                       RegexSyntax syntax) {
  const Tree *tree = &regex->tree;
  unsigned kind = tree->flags & (REGEX_WORD | REGEX_GREP | REGEX_WHOLE | REGEX_BYTES);
  return kind == (REGEX_WORD | REGEX_GREP) && !regex->perl && tree_at(tree, tree->root)->nullable &&
         !regex_are_texts_to_grep(patterns, count, syntax, tree->flags);
}

FOR_SIZE Regex *regex_compile_any(Heap *heap, const Str *patterns, size_t count, RegexSyntax syntax,
                                  unsigned flags, const char **error) {
  Regex *regex = HEAP_NEW(heap, Regex);
  Tree *tree = &regex->tree;
  regex->perl = syntax == REGEX_PERL;
  regex->failure = "interrupted";
  tree->heap = heap;
  tree->flags = flags;
  tree->newline = (flags & REGEX_NUL_LINES) && !regex->perl ? '\0' : '\n';
  tree->word_class = CLASS_WORD;
  if (regex->perl) tree->word_class = flags & REGEX_GREP ? CLASS_ASCII_WORD : CLASS_PERL_WORD;
  regex->dictionary = dictionary_create(tree, patterns, count, syntax);
  parse(tree, patterns, regex->dictionary ? 0 : count, syntax);

  const char *problem = tree->error;
  regex->only_pcre = regex->perl && (problem || tree->approximate);
  if (regex->only_pcre || tree->minds_last_newline || tree->has_looks) {
    regex->pcre = pcre_create(heap, patterns, count, flags);
  }
  if (regex->only_pcre) problem = pcre_compile(regex->pcre);
  if (problem) {
    *error = problem;
    regex_free(regex);
    return NULL;
  }
  if (tree->error)
    tree->behind = 0;
  else
    choose_ways(regex);
  if (hides_empty_words(regex, patterns, count, syntax))
    regex->bare = regex_compile_any(heap, patterns, count, syntax, flags & ~REGEX_WORD, error);
  return regex;
}

Regex *regex_compile(Heap *heap, Str pattern, RegexSyntax syntax, unsigned flags,
                     const char **error) {
  return regex_compile_any(heap, &pattern, 1, syntax, flags, error);
}

FOR_SIZE void regex_free(Regex *regex) {
  if (!regex) return;
  Heap *heap = regex->tree.heap;
  regex_free(regex->bare);
  dictionary_free(regex->dictionary);
  pcre_destroy(regex->pcre);
  backtracker_free(regex->backtracker);
  chain_free(regex->chain);
  dfa_free(regex->forward);
  dfa_free(regex->backward);
  program_free(&regex->program);
  program_free(&regex->backward_program);
  tree_free(&regex->tree);
  heap_free(heap, regex->streams);
  heap_free(heap, regex->needles);
  heap_free(heap, regex);
}

size_t regex_group_count(const Regex *regex) {
  return regex->only_pcre ? pcre_group_count(regex->pcre) : regex->tree.group_count;
}

const char *regex_group_name(const Regex *regex, size_t group) {
  if (regex->only_pcre) return pcre_group_name(regex->pcre, group);
  return group < regex->tree.names.count ? regex->tree.names.items[group] : NULL;
}

FOR_SIZE bool regex_stays_within_words(const Regex *regex) {
  CharSet words = {0};
  charset_add_class(&words, CLASS_WORD, false);
  for (size_t i = 0; i < regex->tree.sets.count; i++) {
    const CharSet *set = &regex->tree.sets.items[i];
    bool has_others = (set->ascii[0] & ~words.ascii[0]) || (set->ascii[1] & ~words.ascii[1]);
    if (has_others || set->negated || set->ranges.count) return false;
  }
  return !regex->dictionary;
}

bool regex_looks_at_words(const Regex *regex) { return regex->tree.looks_at_words; }

size_t regex_skip_character(const Regex *regex, Str subject, size_t at) {
  if (at == subject.len) return at + 1;
  uint32_t code;
  return at + tree_decode(&regex->tree, str_drop(subject, at), &code);
}

const char *regex_failure(const Regex *regex) { return regex->failure; }

static const Needles *leads_of(const Regex *regex) {
  return regex->needles && regex->needles->leading ? regex->needles : NULL;
}

FOR_SIZE static Dfa *create_forward(Regex *regex) {
  unsigned flags = (regex->anchored ? DFA_ANCHORED : 0) | (regex->perl ? DFA_FIRST : 0);
  program_compile(&regex->program, &regex->tree, PROGRAM_FORWARD);
  regex->forward = dfa_create(&regex->program, flags, leads_of(regex));
  return regex->forward;
}

static inline Dfa *forward_of(Regex *regex) {
  return LIKELY(regex->forward) ? regex->forward : create_forward(regex);
}

FOR_SIZE static Dfa *backward_of(Regex *regex) {
  if (regex->backward) return regex->backward;
  program_compile(&regex->backward_program, &regex->tree, PROGRAM_BACKWARD);
  regex->backward = dfa_create(&regex->backward_program, DFA_ANCHORED, NULL);
  return regex->backward;
}

FOR_SIZE static Backtracker *backtracker_of(Regex *regex) {
  if (regex->backtracker) return regex->backtracker;
  ProgramKind kind = regex->perl ? PROGRAM_FORWARD : PROGRAM_LIKE_GLIBC;
  regex->backtracker = backtracker_create(&regex->tree, kind, leads_of(regex));
  return regex->backtracker;
}

static inline bool needs_pcre(const Regex *regex, Str text) {
  return regex->only_pcre ||
         (regex->tree.minds_last_newline && (text.len && text.data[text.len - 1] == '\n'));
}

static RegexResult search_with_backrefs(Regex *regex, Str text, size_t from, RegexSpan *spans,
                                        size_t count) {
  RegexResult result = dfa_search(forward_of(regex), text, from, NULL);
  if (result != REGEX_MATCH) return result;
  regex->failure = "exceeded the backtracking limit for back-references";
  return backtrack_search(backtracker_of(regex), text, from, spans, count);
}

// A match that starts before the first needle must run up to it. So it cannot start before a byte
// that the pattern never matches.
static inline size_t earliest_start(const Regex *regex, Str text, size_t floor, size_t needle) {
  if (regex->needles->leading) return needle;
  if (regex->pcre || regex->tree.has_backrefs) return floor;
  const uint64_t *alphabet = regex->needles->alphabet;
  // If a match can hold nearly any byte, as with a dot, looking back would gain nothing.
  if (alphabet[1] == UINT64_MAX) return floor;
  for (; needle > floor; needle--) {
    uint8_t byte = (uint8_t)text.data[needle - 1];
    if (byte < 0x80 && !(alphabet[byte >> 6] >> (byte & 63) & 1)) break;
  }
  return needle;
}

static inline RegexResult find_bounds(Regex *regex, Str text, size_t from, RegexSpan *span) {
  const Needles *needles = regex->needles;
  if (UNLIKELY(regex->dictionary)) return dictionary_search(regex->dictionary, text, from, span);
  if (needles && needles->exact && needles->count == 1) {
    *span = (RegexSpan){from, from + needles->items[0].size};
    return work_interrupted(1) ? REGEX_FAILED : REGEX_MATCH;
  }
  if (regex->searches_backward) {
    span->end = text.len;
  } else {
    RegexResult result = dfa_search(forward_of(regex), text, from, span);
    if (result != REGEX_MATCH || span->start != REGEX_UNSET) return result;
  }
  return dfa_find_start(backward_of(regex), text, from, span);
}

// Searches from where a match could start, given the first needle, if there are any. With no spans,
// it only tests.
static RegexResult confirm_any(Regex *regex, Str text, size_t from, RegexSpan *spans,
                               size_t count) {
  const Tree *tree = &regex->tree;
  if (UNLIKELY(regex->pcre) && (tree->has_looks || needs_pcre(regex, text))) {
    // PCRE2 is slower to start, but better at what backtracks much.
    RegexResult result = needs_pcre(regex, text)
                             ? REGEX_FAILED
                             : backtrack_search(backtracker_of(regex), text, from, spans, count);
    if (result != REGEX_FAILED) return result;
    // What a look-behind looks at is part of our match, but not of PCRE2's.
    if (from + tree->behind > text.len) return REGEX_NO_MATCH;
    return pcre_search(regex->pcre, text, from + tree->behind, spans, count, &regex->failure);
  }
  if (UNLIKELY(tree->has_backrefs)) return search_with_backrefs(regex, text, from, spans, count);
  RegexSpan unused;
  if (count == 0) {
    if (regex->needles && regex->needles->exact) return REGEX_MATCH;
    if (!regex->dictionary && !regex->searches_backward)
      return dfa_search(forward_of(regex), text, from, NULL);
    spans = &unused;
  }
  RegexResult result = find_bounds(regex, text, from, &spans[0]);
  if (result != REGEX_MATCH || count == 0) return result;
  if (tree->margins_vary || (count > 1 && tree->group_count)) {
    return backtrack_groups(backtracker_of(regex), text, spans, count);
  }
  spans[0].start += tree->margins[0];
  spans[0].end -= tree->margins[1];
  for (size_t i = 1; i < count; i++) spans[i] = (RegexSpan){REGEX_UNSET, REGEX_UNSET};
  return REGEX_MATCH;
}

// GNU grep shortens a match until it is a word, but never to nothing. So an empty word counts only
// where the pattern has no longer match.
FOR_SIZE static RegexResult confirm_word(Regex *regex, Str text, size_t from, RegexSpan *spans,
                                         size_t count) {
  RegexSpan own, longest, *word = count ? spans : &own;
  for (; from <= text.len; from = regex_resume_at(regex, text, *word)) {
    RegexResult result = confirm_any(regex, text, from, word, MAX(count, 1));
    if (result != REGEX_MATCH || word->end > word->start) return result;
    result = regex_search(regex->bare, text, word->start, &longest, 1);
    regex->failure = regex->bare->failure;
    if (result != REGEX_MATCH || longest.end == word->start) return result;
  }
  return REGEX_NO_MATCH;
}

static inline RegexResult confirm(Regex *regex, Str text, size_t from, RegexSpan *spans,
                                  size_t count) {
  if (UNLIKELY(regex->bare)) return confirm_word(regex, text, from, spans, count);
  if (regex->chain && !chain_is_resting(regex->chain) &&
      !(UNLIKELY(regex->pcre) && needs_pcre(regex, text))) {
    RegexResult result = chain_search(regex->chain, text, from, spans, count);
    if (LIKELY(result != REGEX_FAILED)) return result;
  }
  return confirm_any(regex, text, from, spans, count);
}

static inline __attribute__((always_inline)) RegexResult search(Regex *regex, Str subject,
                                                                size_t from, RegexSpan *spans,
                                                                size_t count) {
  if (from > subject.len) return REGEX_NO_MATCH;
  if (UNLIKELY(regex->pcre) && from == 0) pcre_forget_text(regex->pcre);
  from -= MIN(from, regex->tree.behind);
  if (regex->anchored) {
    if (from > 0) return REGEX_NO_MATCH;
  } else if (regex->needles) {
    size_t found = needles_find(regex->needles, subject, from);
    if (found == REGEX_UNSET) return REGEX_NO_MATCH;
    from = earliest_start(regex, subject, from, found);
  }
  return confirm(regex, subject, from, spans, count);
}

RegexResult regex_search(Regex *regex, Str subject, size_t from, RegexSpan *spans, size_t count) {
  return search(regex, subject, from, spans, count);
}

RegexResult regex_search_ahead(Regex *regex, RegexBatch *batch, Str subject, size_t from,
                               RegexSpan *spans, size_t count) {
  if (regex->chain && regex->chain->is_one_set && !regex->chain->rests && count == 1) {
    if (!chain_find_many(regex->chain, subject, from, batch)) return REGEX_FAILED;
    if (batch->count > 0) {
      spans[0] = (RegexSpan){batch->bounds[0], batch->bounds[1]};
      batch->next = 2;
      return REGEX_MATCH;
    }
    if (batch->is_last) return REGEX_NO_MATCH;
  }
  return search(regex, subject, from, spans, count);
}

RegexResult regex_test(Regex *regex, Str subject) {
  return regex_search(regex, subject, 0, NULL, 0);
}

// These search 64 bytes at a time, so most lines take one round and the branch predicts well.
static inline size_t line_start(Str text, size_t floor, size_t at, char delimiter) {
  while (at > floor && text.len >= 64) {
    size_t size = MIN(at, 64);
    uint64_t found = simd_match64(text.data + at - size, (uint8_t)delimiter) << (64 - size);
    if (found) return at - (size_t)__builtin_clzll(found);
    at -= size;
  }
  while (at > floor && text.data[at - 1] != delimiter) at--;
  return MAX(at, floor);
}

static inline size_t line_end(Str text, size_t at, char delimiter) {
  for (; at + 64 <= text.len; at += 64) {
    uint64_t found = simd_match64(text.data + at, (uint8_t)delimiter);
    if (found) return at + (size_t)__builtin_ctzll(found);
  }
  while (at < text.len && text.data[at] != delimiter) at++;
  return at;
}

// An offset within the next line that may match: that of a needle or a match, or else its start.
static inline size_t find_clue(const Regex *regex, Str lines, size_t from) {
  if (regex->needles) return needles_find(regex->needles, lines, from);
  if (!regex->dictionary || regex->anchored) return from;
  RegexSpan span;
  RegexResult result = dictionary_search(regex->dictionary, lines, from, &span);
  return result == REGEX_MATCH ? span.start : result == REGEX_FAILED ? from : REGEX_UNSET;
}

bool regex_ignores_lines(const Regex *regex) { return regex->ignores_lines; }

static inline RegexResult find_line_around(Regex *regex, Str lines, Str *line) {
  RegexSpan match;
  RegexResult result = search(regex, lines, 0, &match, 1);
  if (result != REGEX_MATCH) return result;
  size_t start = line_start(lines, 0, match.start, delimiter_of(regex));
  *line = (Str){lines.data + start, line_end(lines, match.end, delimiter_of(regex)) - start};
  return result;
}

RegexResult regex_find_line(Regex *regex, Str lines, Str *line, RegexSpan *spans, size_t count) {
  if (regex->ignores_lines && regex->chain && count == 0)
    return find_line_around(regex, lines, line);
  char delimiter = delimiter_of(regex);
  const Needles *needles = regex->needles;
  for (size_t start = 0; start < lines.len;) {
    size_t found = find_clue(regex, lines, start);
    if (found == REGEX_UNSET) break;
    start = line_start(lines, start, found, delimiter);
    size_t end = line_end(lines, found, delimiter);
    *line = (Str){lines.data + start, end - start};
    size_t from = regex->anchored ? 0 : found - start;
    if (needles) from = earliest_start(regex, *line, 0, from);
    if (UNLIKELY(regex->pcre)) pcre_forget_text(regex->pcre);
    // A needle that holds the delimiter may have been found across two lines.
    RegexResult result = needles && needles->has_delimiter
                             ? regex_search(regex, *line, 0, spans, count)
                             : confirm(regex, *line, from, spans, count);
    if (result != REGEX_NO_MATCH) return result;
    start = end + 1;
  }
  return REGEX_NO_MATCH;
}

// Where needles are rare, it is quicker to skip from one to the next.
static bool has_many_needles(const Regex *regex, Str sample) {
  for (size_t left = SAMPLE_NEEDLES + regex->tree.terms.count, at = 0; left; left--, at++) {
    if ((at = needles_find(regex->needles, sample, at)) == REGEX_UNSET) return false;
  }
  return true;
}

FOR_SIZE RegexStreams *regex_streams_for(Regex *regex, Str lines, bool wants_matches) {
  if (!regex->may_use_streams || regex->bare || lines.len < SAMPLE_SIZE) return NULL;
  bool is_one_set = regex->chain && regex->chain->is_one_set;
  if (wants_matches && (is_one_set || tree_at(&regex->tree, regex->tree.root)->nullable))
    return NULL;
  if (regex->needles && !has_many_needles(regex, str_take(lines, SAMPLE_SIZE))) return NULL;
  if (!regex->streams) regex->streams = streams_create(regex, &regex->tree);
  regex->may_use_streams = regex->streams != NULL;
  return regex->streams;
}

FOR_SIZE void regex_quote(Buf *out, Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] && strchr("\\.[]*^$(){}|+?", text.data[i])) buf_byte(out, '\\');
    buf_byte(out, text.data[i]);
  }
}
