#include "lib/regex/chain.h"

enum { TERMS_MAX = 100 };

static ByteSet byte_set_of(const CharSet *set) {
  ByteSet bytes = {.wide = charset_is_ascii(set) ? 0 : UINT16_MAX};
  for (unsigned high = 0; high < 8; high++) {
    uint32_t row = (uint16_t)(set->ascii[high / 4] >> high % 4 * 16);
    for (; row; row &= row - 1) bytes.rows[__builtin_ctz(row)] |= (uint8_t)(1 << high);
  }
  return bytes;
}

static Link link_for_assertion(Assertion assertion) {
  if (assertion <= ASSERT_TEXT_END) return (Link){LINK_EDGE, .value = assertion == ASSERT_TEXT_END};
  Link link = {LINK_ASSERT};
  for (unsigned sides = 0; sides < SIDE_COUNT * SIDE_COUNT; sides++)
    link.value |= (uint32_t)assertion_holds(assertion, sides / 4, sides % 4) << sides;
  return link;
}

// Writes the term's links at `to` and returns their end, or NULL if it can have none.
static Link *add_links(const Tree *tree, TermId id, Link *to) {
  const Term *term = tree_at(tree, id);
  Link link = {LINK_ONE, .min = 1, .max = 1};
  switch ((TermKind)term->kind) {
  case TERM_SEQUENCE:
    for (id = term->first; id && to; id = tree_at(tree, id)->next) to = add_links(tree, id, to);
    return to;
  case TERM_GROUP:
    *to = (Link){LINK_SAVE, .value = 2 * term->value};
    to = add_links(tree, term->first, to + 1);
    link = (Link){LINK_SAVE, .value = 2 * term->value + 1};
    break;
  case TERM_MARK: link = (Link){LINK_SAVE, .value = term->value}; break;
  case TERM_ASSERT: link = link_for_assertion(term->value); break;
  case TERM_REPEAT:
    if (term->lazy) return NULL;
    link = (Link){LINK_REPEAT, .min = term->min, .max = term->max};
    if (term->max == REPEAT_ENDLESS) link.max = UINT32_MAX;
    term = tree_at(tree, term->first);
    __attribute__((fallthrough));
  default:
    if (term->kind != TERM_CHAR && term->kind != TERM_SET) return NULL;
    link.set = &tree->sets.items[term->value];
    // A pattern in another alphabet is for text that the automaton reads faster.
    if (link.set->ranges.count) return NULL;
    link.members = byte_set_of(link.set);
  }
  if (to) *to++ = link;
  return to;
}

// Goes from the last link to the first, with the characters that the rest can start with.
static void find_useful(Chain *chain, Link *link) {
  Bytes16 next = {0};
  uint16_t next_wide = 0;
  bool rest_may_be_empty = true;
  while (link-- > chain->links) {
    if (link->kind == LINK_EDGE && link->value) {
      next = (Bytes16){0};
      next_wide = rest_may_be_empty = false;
    }
    if (!link->set) continue;
    Bytes16 members = simd_load(link->members.rows);
    if (link->max > link->min) link->useful = link->members;
    if (!rest_may_be_empty) {
      simd_store(link->useful.rows, simd_load(link->useful.rows) & next);
      link->useful.wide &= next_wide;
    }
    next = link->min ? members : next | members;
    next_wide = link->members.wide | (link->min ? 0 : next_wide);
    rest_may_be_empty &= !link->min;
    bool is_one_byte = link->kind == LINK_ONE && !link->members.wide;
    chain->second = is_one_byte && chain->first && chain->first->min ? chain->first : NULL;
    chain->first = link;
  }
  simd_store(chain->starts.rows, next);
  chain->starts.wide = next_wide;
}

Chain *chain_create(const Tree *tree, const Needles *leads, bool anchored) {
  if (tree->terms.count > TERMS_MAX) return NULL;
  size_t most_links = tree->terms.count + tree->group_count;
  Chain *chain = heap_alloc(tree->heap, sizeof(Chain) + most_links * sizeof(Link));
  *chain = (Chain){tree, leads, anchored, tree_at(tree, tree->root)->nullable};
  Link *last = add_links(tree, tree->root, chain->links), *retreat = NULL;
  if (!last) {
    chain_free(chain);
    return NULL;
  }
  *last = (Link){LINK_MATCH};
  // This is how x+ is written in a basic expression.
  Link *first = chain->links;
  if (last == first + 2 && first->kind == LINK_ONE && first[1].max == UINT32_MAX &&
      !first->members.wide && memcmp(&first->members, &first[1].members, sizeof(ByteSet)) == 0) {
    first[1].min++;
    first[0] = first[1];
    *--last = (Link){LINK_MATCH};
  }
  chain->is_one_set =
      last == first + 1 && first->min == 1 && (first->kind == LINK_ONE || first->max == UINT32_MAX);
  find_useful(chain, last);
  for (Link *link = chain->links; link < last; link++) {
    link->retreat = retreat;
    if (link->useful.wide || simd_mask(simd_load(link->useful.rows) != 0)) retreat = link;
  }
  chain->slots = HEAP_ARRAY(tree->heap, uint32_t, 2 * (size_t)tree->group_count + 2);
  return chain;
}

void chain_free(Chain *chain) {
  if (!chain) return;
  heap_free(chain->tree->heap, chain->slots);
  heap_free(chain->tree->heap, chain);
}
