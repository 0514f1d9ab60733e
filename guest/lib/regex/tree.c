#include "lib/regex/tree.h"

#include "lib/base/sort.h"

enum { SHARING_DEPTH_MAX = 100 };

static uint32_t saturate(uint64_t size) { return (uint32_t)MIN(size, UINT32_MAX); }

static TermId add(Tree *tree, Term term) {
  if (tree->terms.count == 0) vec_push(tree->heap, &tree->terms, (Term){0});
  term.size = MAX(term.size, 1);
  vec_push(tree->heap, &tree->terms, term);
  return (TermId)tree->terms.count - 1;
}

TermId tree_fail(Tree *tree, const char *error) {
  if (!tree->error) tree->error = error;
  return tree_list(tree, TERM_SEQUENCE);
}

TermId tree_list(Tree *tree, TermKind kind) {
  return add(tree, (Term){.kind = (uint8_t)kind, .nullable = kind == TERM_SEQUENCE});
}

void tree_append(Tree *tree, TermId list, TermId child) {
  Term *parent = tree_at(tree, list);
  Term *term = tree_at(tree, child);
  if (term->depth >= TREE_DEPTH_MAX) {
    tree_fail(tree, "Regular expression nested too deeply");
    return;
  }
  term->previous = parent->last;
  term->next = 0;
  if (parent->last)
    tree_at(tree, parent->last)->next = child;
  else
    parent->first = child;
  parent->last = child;
  parent->depth = (uint16_t)MAX(parent->depth, term->depth + 1);
  parent->size = saturate((uint64_t)parent->size + term->size);
  if (parent->kind == TERM_CHOICE)
    parent->nullable |= term->nullable;
  else
    parent->nullable &= term->nullable;
}

TermId tree_simplify(const Tree *tree, TermId list) {
  const Term *term = tree_at(tree, list);
  return term->first && term->first == term->last ? term->first : list;
}

static uint32_t add_set(Tree *tree, CharSet *set, bool negate) {
  charset_finish(set, negate, tree->flags & REGEX_IGNORE_CASE, tree->flags & REGEX_BYTES);
  vec_push(tree->heap, &tree->sets, *set);
  return (uint32_t)tree->sets.count - 1;
}

static uint32_t add_single(Tree *tree, uint32_t code) {
  CharSet set = {0};
  charset_add_range(tree->heap, &set, code, code);
  return add_set(tree, &set, false);
}

static uint32_t set_for_char(Tree *tree, uint32_t code) {
  if (code < 0x80) {
    if (tree->ascii_sets[code]) return tree->ascii_sets[code] - 1u;
    uint32_t set = add_single(tree, code);
    if (set < UINT16_MAX) tree->ascii_sets[code] = (uint16_t)(set + 1);
    return set;
  }
  MapEntry *entry = map_put(tree->heap, &tree->wide_sets, (Str){(char *)&code, sizeof code});
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the map's value is an index
  if (!entry->value) entry->value = (void *)(uintptr_t)(add_single(tree, code) + 1);
  return (uint32_t)(uintptr_t)entry->value - 1;
}

TermId tree_char(Tree *tree, uint32_t code) {
  return add(tree, (Term){.kind = TERM_CHAR, .value = set_for_char(tree, code), .code = code});
}

TermId tree_set(Tree *tree, CharSet *set, bool negate) {
  int members = __builtin_popcountll(set->ascii[0]) + __builtin_popcountll(set->ascii[1]);
  if (!negate && members == 1 && charset_is_ascii(set)) {
    int code = set->ascii[0] ? __builtin_ctzll(set->ascii[0]) : 64 + __builtin_ctzll(set->ascii[1]);
    return tree_char(tree, (uint32_t)code);
  }
  return add(tree, (Term){.kind = TERM_SET, .value = add_set(tree, set, negate)});
}

TermId tree_class(Tree *tree, CharClass kind, bool complement) {
  CharSet set = {0};
  charset_add_class(&set, kind, complement);
  // Under -z, GNU sed's M flag keeps every match within a line.
  if ((tree->flags & REGEX_MULTILINE) && tree->newline == '\0') set.ascii[0] &= ~UINT64_C(1);
  return tree_set(tree, &set, false);
}

void tree_add_newlines(const Tree *tree, CharSet *set) {
  set->ascii[0] |= UINT64_C(1) << '\n' | UINT64_C(1) << tree->newline;
}

TermId tree_any(Tree *tree, bool with_newline) {
  CharSet set = {0};
  if (!with_newline) tree_add_newlines(tree, &set);
  return tree_set(tree, &set, true);
}

static TermId wrap(Tree *tree, TermId child, Term term) {
  term.nullable = true;
  TermId id = add(tree, term);
  tree_append(tree, id, child);
  return tree->error ? tree_fail(tree, NULL) : id;
}

TermId tree_repeat(Tree *tree, TermId child, unsigned min, unsigned max, bool lazy) {
  Term repeat = {.kind = TERM_REPEAT, .min = (uint16_t)min, .max = (uint16_t)max, .lazy = lazy};
  TermId id = wrap(tree, child, repeat);
  Term *term = tree_at(tree, id);
  term->nullable |= min == 0;
  term->size = saturate((uint64_t)term->size * MAX(max == REPEAT_ENDLESS ? min + 1 : max, 1));
  return id;
}

TermId tree_group(Tree *tree, TermId child, uint32_t number) {
  return wrap(tree, child, (Term){.kind = TERM_GROUP, .value = number, .size = 2});
}

TermId tree_assert(Tree *tree, Assertion assertion) {
  tree->looks_at_edges = true;
  tree->looks_at_lines |= assertion == ASSERT_LINE_START || assertion == ASSERT_LINE_END;
  tree->looks_at_words |= assertion >= ASSERT_BOUNDARY;
  return add(tree, (Term){.kind = TERM_ASSERT, .value = assertion, .nullable = true});
}

TermId tree_backref(Tree *tree, uint32_t number) {
  tree->has_backrefs = true;
  return add(tree, (Term){.kind = TERM_BACKREF, .value = number, .nullable = true});
}

TermId tree_look(Tree *tree, TermId child, uint32_t back, bool negated) {
  tree->has_looks = true;
  TermId id =
      wrap(tree, child, (Term){.kind = TERM_LOOK, .value = back, .negated = negated, .size = 3});
  tree_at(tree, id)->nullable = true;
  return id;
}

TermId tree_mark(Tree *tree, uint32_t end) {
  return add(tree, (Term){.kind = TERM_MARK, .value = end, .nullable = true});
}

static TermId shared_dot(Tree *tree) {
  if (tree->dot_set) return add(tree, (Term){.kind = TERM_SET, .value = tree->dot_set - 1});
  TermId dot = tree_any(tree, !(tree->flags & REGEX_MULTILINE));
  tree->dot_set = tree_at(tree, dot)->value + 1;
  return dot;
}

// The size of the text's first character, or 0.
static size_t head_of(const Tree *tree, Str text, uint32_t *code) {
  *code = UINT32_MAX;
  return text.len ? tree_decode(tree, text, code) : 0;
}

// How many of the sorted texts start with the same character as the first, or are empty as it is.
static size_t count_alike(const Tree *tree, const Str *texts, size_t count) {
  uint32_t first;
  head_of(tree, texts[0], &first);
  size_t alike = 1;
  for (uint32_t code; alike < count; alike++) {
    head_of(tree, texts[alike], &code);
    if (code != first) break;
  }
  return alike;
}

static TermId share_starts(Tree *tree, Str *texts, size_t count, bool dots, int depth) {
  TermId sequence = tree_list(tree, TERM_SEQUENCE);
  while (count_alike(tree, texts, count) == count) {
    uint32_t code;
    size_t size = head_of(tree, texts[0], &code);
    if (size == 0) return sequence;
    tree_append(tree, sequence, dots && code == '.' ? shared_dot(tree) : tree_char(tree, code));
    for (size_t i = 0; i < count; i++) texts[i] = str_drop(texts[i], size);
  }
  TermId choice = tree_list(tree, TERM_CHOICE);
  for (size_t i = 0, alike; i < count; i += alike) {
    alike = depth < SHARING_DEPTH_MAX ? count_alike(tree, texts + i, count - i) : 1;
    tree_append(tree, choice, share_starts(tree, texts + i, alike, dots, depth + 1));
  }
  tree_append(tree, sequence, choice);
  return sequence;
}

TermId tree_texts(Tree *tree, Str *texts, size_t count, bool dots) {
  if (count > 1) sort_strs(tree->heap, texts, count);
  return share_starts(tree, texts, count, dots, 0);
}

void tree_free(Tree *tree) {
  for (size_t i = 0; i < tree->sets.count; i++) vec_free(tree->heap, &tree->sets.items[i].ranges);
  for (size_t i = 0; i < tree->names.count; i++) heap_free(tree->heap, tree->names.items[i]);
  vec_free(tree->heap, &tree->sets);
  vec_free(tree->heap, &tree->names);
  vec_free(tree->heap, &tree->terms);
  map_free(tree->heap, &tree->wide_sets);
}

size_t tree_decode_before(const Tree *tree, Str text, size_t end, uint32_t *code) {
  unsigned char last = (unsigned char)text.data[end - 1];
  *code = last;
  if (last < 0x80) return 1;
  for (size_t size = 2; size <= MIN(end, 4); size++) {
    if (tree_decode(tree, (Str){text.data + end - size, size}, code) == size) return size;
  }
  *code = UTF8_STRAY + last;
  return 1;
}

// Sides that the pattern cannot tell apart are all SIDE_OTHER, which keeps automata small.
Side tree_side(const Tree *tree, uint32_t code) {
  if (tree->looks_at_lines && code == (uint32_t)tree->newline) return SIDE_NEWLINE;
  return tree->looks_at_words && class_has(tree->word_class, code) ? SIDE_WORD : SIDE_OTHER;
}

Side tree_side_before(const Tree *tree, Str text, size_t at) {
  if (!tree->looks_at_edges) return SIDE_OTHER;
  if (at == 0) return SIDE_EDGE;
  uint32_t code;
  tree_decode_before(tree, text, at, &code);
  return tree_side(tree, code);
}

Side tree_side_after(const Tree *tree, Str text, size_t at) {
  if (!tree->looks_at_edges) return SIDE_OTHER;
  if (at == text.len) return SIDE_EDGE;
  uint32_t code;
  tree_decode(tree, str_drop(text, at), &code);
  return tree_side(tree, code);
}
