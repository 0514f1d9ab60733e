// A parsed pattern.
#pragma once

#include "lib/base/map.h"
#include "lib/regex/charset.h"
#include "lib/regex/regex.h"

typedef enum {
  TERM_SEQUENCE, // with no children, it matches the empty text
  TERM_CHOICE,
  TERM_CHAR, // a TERM_SET that is known to be just `code`, in any case if the set is folded
  TERM_SET,
  TERM_REPEAT,
  TERM_GROUP,
  TERM_ASSERT,
  TERM_BACKREF,
  TERM_LOOK, // Perl's look-around, which starts `value` bytes back
  TERM_MARK  // where the match is said to start (0) or end (1): \K, or a look-around at an end
} TermKind;

// An index into Tree.terms, where 0 is none.
typedef uint32_t TermId;

enum { REPEAT_MAX = 32767, REPEAT_ENDLESS = UINT16_MAX, TREE_DEPTH_MAX = 1000 };

typedef struct {
  uint8_t kind;
  bool lazy, nullable, negated;
  uint16_t min, max, depth;
  uint32_t value; // the set, group or assertion
  uint32_t code;
  uint32_t size; // about how many instructions it takes
  TermId first, last, next, previous;
} Term;

typedef struct {
  Heap *heap;
  unsigned flags;
  VEC(Term) terms;
  VEC(CharSet) sets;
  TermId root;
  uint32_t group_count;
  Words names; // by group; may be shorter
  const char *error;
  char newline;
  CharClass word_class;
  bool looks_at_edges, looks_at_lines, looks_at_words;
  bool has_backrefs, has_looks;
  bool minds_last_newline; // Perl's $ and ^ treat it specially, and we leave that to PCRE2
  bool approximate;        // it lacks parts that only PCRE2 has, so it is good only for needles
  uint32_t behind;         // how many bytes before its start a search must begin, to look behind
  // How many bytes lie outside the marks at each end of a match, unless those vary.
  uint32_t margins[2];
  bool margins_vary;
  uint16_t ascii_sets[128]; // for each literal character, its set plus one
  uint32_t dot_set;         // for tree_texts, plus one
  Map wide_sets;
} Tree;

static inline Term *tree_at(const Tree *tree, TermId id) { return &tree->terms.items[id]; }

static inline size_t tree_decode(const Tree *tree, Str text, uint32_t *code) {
  return utf8_decode_as(tree->flags & REGEX_BYTES, text, code);
}
// Decodes the character that ends at `end`, which is above 0, and returns its size.
size_t tree_decode_before(const Tree *tree, Str text, size_t end, uint32_t *code);

// Keeps the first error, and returns a harmless term.
TermId tree_fail(Tree *tree, const char *error);
// A sequence or a choice, to be appended to.
TermId tree_list(Tree *tree, TermKind kind);
void tree_append(Tree *tree, TermId list, TermId child);
// A list of one is its child.
TermId tree_simplify(const Tree *tree, TermId list);
TermId tree_char(Tree *tree, uint32_t code);
// Finishes the set and takes it over.
TermId tree_set(Tree *tree, CharSet *set, bool negate);
TermId tree_class(Tree *tree, CharClass kind, bool complement);
void tree_add_newlines(const Tree *tree, CharSet *set);
TermId tree_any(Tree *tree, bool with_newline);
TermId tree_repeat(Tree *tree, TermId child, unsigned min, unsigned max, bool lazy);
TermId tree_group(Tree *tree, TermId child, uint32_t number);
TermId tree_assert(Tree *tree, Assertion assertion);
TermId tree_backref(Tree *tree, uint32_t number);
TermId tree_look(Tree *tree, TermId child, uint32_t back, bool negated);
TermId tree_mark(Tree *tree, uint32_t end);
// A choice of texts, which share their common starts. Reorders them. They are plain, but that
// with `dots`, a dot is POSIX's.
TermId tree_texts(Tree *tree, Str *texts, size_t count, bool dots);
void tree_free(Tree *tree);

Side tree_side(const Tree *tree, uint32_t code);
Side tree_side_before(const Tree *tree, Str text, size_t at);
Side tree_side_after(const Tree *tree, Str text, size_t at);

TermId parse_posix(Tree *tree, Str pattern, RegexSyntax syntax);
// Whatever needs PCRE2, mistakes included, fails or leaves the tree approximate.
TermId parse_perl(Tree *tree, Str pattern, bool is_alone);
