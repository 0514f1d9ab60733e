// Each repeat takes all that it can, and gives characters back only if the rest fails. In a chain
// the first match found like this is also the longest, so it serves POSIX as well as Perl.
#include "lib/regex/chain.h"

#include "lib/base/for_size.h"
#include "lib/base/work.h"

// Costs are in bytes that the automaton would read in the same time.
enum { COST_OF_REPEAT = 6, COST_OF_FAILURE = 4, COST_OF_WIDE = 16, COST_ALLOWED = 48 };
enum { RESTS_AFTER_COST = 64 };

#define INLINE static inline __attribute__((always_inline))

// A text of which at least 16 bytes can be read.
typedef struct {
  const uint8_t *data;
  size_t len, last_block;
} Subject;

INLINE Subject subject_of(Str text, uint8_t padded[16]) {
  if (text.len >= 16) return (Subject){(const uint8_t *)text.data, text.len, text.len - 16};
  if (text.len) memcpy(padded, text.data, text.len);
  return (Subject){padded, text.len, 0};
}

INLINE bool has_ascii(const ByteSet *set, uint8_t byte) {
  return set->rows[byte & 15] >> (byte >> 4) & 1;
}

// Bit i is set if the byte at `at + i` is in the set, or is beyond ASCII and set in `wide`. Bits
// past the end of the text mean nothing.
INLINE uint32_t members_from(const ByteSet *set, uint32_t wide, Subject subject, size_t at) {
  size_t block = MIN(at, subject.last_block);
  Bytes16 bytes = simd_load(subject.data + block);
  uint32_t others = simd_mask(byte_set_lacks(simd_load(set->rows), bytes));
  return ((others ^ 0xFFFF) | (simd_mask((Test16)bytes) & wide)) >> (at - block);
}

INLINE size_t find_start(const Chain *chain, Subject subject, size_t at) {
  const ByteSet *starts = &chain->starts;
  uint32_t in_a_row = MIN(chain->first->min, 16);
  for (; at < subject.len; at += 16) {
    uint32_t hits = members_from(starts, starts->wide, subject, at);
    if (in_a_row > 1) {
      hits |= members_from(starts, starts->wide, subject, at + 16) << 16;
      for (uint32_t have = 1; have < in_a_row; have *= 2)
        hits &= hits >> MIN(have, in_a_row - have);
      hits &= 0xFFFF;
    } else if (chain->second) {
      const ByteSet *next = &chain->second->members;
      hits &= members_from(next, next->wide, subject, at + 1);
    }
    if (!hits) continue;
    at += (size_t)__builtin_ctz(hits);
    break;
  }
  return at < subject.len ? at : REGEX_UNSET;
}

bool chain_find_many(const Chain *chain, Str text, size_t from, RegexBatch *batch) {
  uint8_t padded[16] = {0};
  Subject subject = subject_of(text, padded);
  const Link *link = chain->links;
  size_t at = from, count = 0;
  for (; at < text.len && count + 32 < REGEX_BATCH_SIZE; at += 16) {
    uint32_t within = (1u << MIN(text.len - at, 16)) - 1;
    uint32_t members = members_from(&link->members, 0, subject, at) & within;
    if ((members_from(&link->members, link->members.wide, subject, at) & within) != members) break;
    if (link->kind == LINK_ONE) {
      for (; members; members &= members - 1, count += 2) {
        batch->bounds[count] = at + (size_t)__builtin_ctz(members);
        batch->bounds[count + 1] = batch->bounds[count] + 1;
      }
      continue;
    }
    // The count is odd while a match is under way.
    uint32_t edges = (members ^ (members << 1 | count % 2)) & within;
    for (; edges; edges &= edges - 1) batch->bounds[count++] = at + (size_t)__builtin_ctz(edges);
  }
  batch->is_last = at >= text.len;
  if (batch->is_last && count % 2) batch->bounds[count++] = text.len;
  batch->next = 0;
  batch->count = count - count % 2;
  return !work_interrupted((uint32_t)((at - from) / 32 + count / 4 + 1));
}

// The size of the character at `at`, or 0 if it is not in the set. NULL has every character.
FOR_SIZE static __attribute__((noinline)) size_t wide_size(const Chain *chain, const CharSet *set,
                                                           const uint8_t *at, size_t left) {
  uint32_t code;
  size_t size = tree_decode(chain->tree, (Str){(const char *)at, left}, &code);
  return !set || charset_has_wide(set, code) ? size : 0;
}

// Where the character starts that ends at `end`.
FOR_SIZE static __attribute__((noinline)) size_t wide_start(const Chain *chain, const uint8_t *data,
                                                            size_t end) {
  uint32_t code;
  return end - tree_decode_before(chain->tree, (Str){(const char *)data, end}, end, &code);
}

static __attribute__((noinline)) bool holds(const Chain *chain, const Link *link,
                                            const uint8_t *data, size_t len, size_t at) {
  Str text = {(const char *)data, len};
  unsigned sides = 0;
  for (size_t beside = at - 1; beside != at + 1; beside++) {
    Side side = SIDE_EDGE;
    if (beside < len && data[beside] < 0x80) {
      Side other = text.data[beside] == chain->tree->newline ? SIDE_NEWLINE : SIDE_OTHER;
      side = ascii_is_word(data[beside]) ? SIDE_WORD : other;
    } else if (beside < len) {
      side = (beside == at ? tree_side_after : tree_side_before)(chain->tree, text, at);
    }
    sides = 4 * sides + side;
  }
  return link->value >> sides & 1;
}

// Sets the link's `floor` and `at`, and returns how many characters it took.
INLINE uint32_t take_all(const Chain *chain, Link *link, Subject subject, size_t at, size_t *cost) {
  *cost += COST_OF_REPEAT;
  link->floor = (uint32_t)at + link->min;
  for (uint32_t taken = 0;; taken++) {
    size_t first = at, end = at + MIN(subject.len - at, link->max - taken);
    for (uint32_t members = 0xFFFF; members == 0xFFFF && at < end;) {
      members = members_from(&link->members, 0, subject, at);
      at += (size_t)__builtin_ctz(~members);
    }
    link->at = (uint32_t)(at = MIN(at, end));
    taken += (uint32_t)(at - first);
    *cost += (at - first) / 8;
    if (!link->members.wide || at == end || LIKELY(subject.data[at] < 0x80)) return taken;
    size_t size = wide_size(chain, link->set, subject.data + at, subject.len - at);
    *cost += COST_OF_WIDE;
    if (size == 0) return taken;
    if (taken < link->min) link->floor += (uint32_t)size - 1;
    at += size;
  }
}

// Shortens the repeat to just before its last useful character. False if it has none left.
INLINE bool give_back(const Chain *chain, Link *link, Subject subject, size_t *cost) {
  for (size_t end = link->at; end > link->floor; *cost += 1) {
    size_t start = end - MIN(end - link->floor, 16);
    uint32_t hits = members_from(&link->useful, link->useful.wide, subject, start);
    hits &= (1u << (end - start)) - 1;
    end = start;
    if (!hits) continue;
    size_t at = start + 31 - (size_t)__builtin_clz(hits);
    link->at = (uint32_t)(subject.data[at] < 0x80 ? at : wide_start(chain, subject.data, at + 1));
    return true;
  }
  return false;
}

RegexResult chain_search(Chain *chain, Str text, size_t from, RegexSpan *spans, size_t count) {
  uint8_t padded[16] = {0};
  Subject subject = subject_of(text, padded);
  uint32_t *slots = chain->slots;
  size_t cost = 0, furthest = from, start = from, at;
  size_t allowed = COST_ALLOWED * MIN(MAX(count, 1), 3); // The automaton finds no groups.
  RegexResult result = REGEX_NO_MATCH;
  if (chain->leads || chain->anchored) goto attempt;

search:
  if (chain->leads)
    start = needles_find(chain->leads, text, start);
  else if (!chain->nullable)
    start = find_start(chain, subject, start);
  if (start == REGEX_UNSET) {
    furthest = text.len;
    goto done;
  }

attempt:
  slots[0] = (uint32_t)(at = start);
  slots[1] = UINT32_MAX;
  size_t tried_to = start;
  for (Link *link = chain->links;; link++) {
    // A link that holds continues the loop.
    if (link->kind == LINK_ONE) {
      uint8_t byte = at < text.len ? subject.data[at] : 0;
      size_t size = at < text.len && has_ascii(&link->members, byte);
      if (UNLIKELY(byte >= 0x80) && link->members.wide) {
        size = wide_size(chain, link->set, subject.data + at, text.len - at);
        cost += COST_OF_WIDE;
      }
      at += size;
      if (size) continue;
    } else if (link->kind == LINK_REPEAT) {
      uint32_t taken = take_all(chain, link, subject, at, &cost);
      at = link->at;
      furthest = MAX(furthest, at);
      // A later start within these characters could end them nowhere else.
      if (link == chain->first && taken < link->max) tried_to = at;
      if (taken >= link->min) continue;
    } else if (link->kind == LINK_MATCH) {
      break;
    } else if (link->kind == LINK_SAVE) {
      slots[link->value] = (uint32_t)at;
      continue;
    } else if (link->kind == LINK_EDGE ? at == (link->value ? text.len : 0)
                                       : holds(chain, link, subject.data, text.len, at)) {
      continue;
    }

    cost += COST_OF_FAILURE + (at - start) / 16;
    furthest = MAX(furthest, at);
    if (UNLIKELY(cost > furthest - from + allowed)) {
      result = REGEX_FAILED;
      goto done;
    }
    do link = link->retreat;
    while (link && !give_back(chain, link, subject, &cost));
    if (link) {
      at = link->at;
      continue;
    }
    if (chain->anchored || start == text.len) goto done;
    if (tried_to > start)
      start = tried_to;
    else if (subject.data[start] < 0x80)
      start++;
    else
      start += wide_size(chain, NULL, subject.data + start, text.len - start);
    goto search;
  }

  result = REGEX_MATCH;
  slots[1] = MIN(slots[1], (uint32_t)at);
  for (size_t i = 0; i < count; i++) {
    spans[i] = i <= chain->tree->group_count ? (RegexSpan){slots[2 * i], slots[2 * i + 1]}
                                             : (RegexSpan){REGEX_UNSET, REGEX_UNSET};
  }
  furthest = MAX(furthest, at);

done:
  if (UNLIKELY(cost > furthest - from + allowed)) chain->rests = RESTS_AFTER_COST;
  return work_interrupted((uint32_t)((furthest - from) / 32 + cost / 4 + 1)) ? REGEX_FAILED
                                                                             : result;
}
