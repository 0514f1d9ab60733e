// A parsed pattern.
#pragma once

#include "lib/map.h"
#include "lib/regex.h"
#include "lib/regex/charset.h"

typedef enum {
  TERM_SEQUENCE, // with no children, it matches the empty text
  TERM_CHOICE,
  TERM_CHAR, // a TERM_SET that is known to be just `code`, in any case if the set is folded
  TERM_SET,
  TERM_REPEAT,
  TERM_GROUP,
  TERM_ASSERT,
  TERM_BACKREF
} TermKind;

// An index into Tree.terms, where 0 is none.
typedef uint32_t TermId;

enum { REPEAT_MAX = 32767, REPEAT_ENDLESS = UINT16_MAX, TREE_DEPTH_MAX = 1000 };

typedef struct {
  uint8_t kind;
  bool lazy, nullable;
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
  bool has_backrefs, has_empty_loops;
  bool minds_last_newline;  // Perl's $ and ^ treat it specially, and we leave that to PCRE2
  bool looks_behind;        // the preamble may lie before where a search starts
  uint32_t preamble;        // how many bytes at the start of each match are not part of it
  uint16_t ascii_sets[128]; // for each literal character, its set plus one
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
// A choice of plain texts, which share their common starts. Reorders them.
TermId tree_texts(Tree *tree, Str *texts, size_t count);
void tree_free(Tree *tree);

Side tree_side(const Tree *tree, uint32_t code);
Side tree_side_before(const Tree *tree, Str text, size_t at);
Side tree_side_after(const Tree *tree, Str text, size_t at);

TermId parse_posix(Tree *tree, Str pattern, RegexSyntax syntax);
// Fails for whatever needs PCRE2, mistakes included.
TermId parse_perl(Tree *tree, Str pattern, bool is_alone);
