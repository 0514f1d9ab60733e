#include "lib/regex/needles.h"

#include "lib/simd.h"
#include "lib/work.h"

// A run of literal characters in the tree.
typedef struct {
  TermId first;
  uint32_t length;
} Run;

typedef struct {
  Run runs[NEEDLES_MAX];
  size_t count;
  int score; // that of the weakest run; 0 for none
  bool leading, exact;
} Choice;

enum { SCORE_ENOUGH = 24, LEADING_BONUS = 6, ANALYSIS_DEPTH_MAX = 20 };

// A guess at how seldom a byte occurs in text, logs and tables.
static int rarity(uint8_t byte) {
  if (byte == ' ') return 1;
  if (byte >= 0xC0) return 2;
  if (byte >= 0x80) return 5;
  if (byte >= 'A' && byte <= 'Z') return 7;
  if (byte && strchr("etaoinsr012,\"", byte)) return 3;
  if (byte && strchr("lhdcu.:-/=", byte)) return 4;
  if (byte && strchr("jkqxz", byte)) return 7;
  return ascii_is_word(byte) ? 5 : 8;
}

// Writes the character's bytes and returns how many, or 0 if it cannot be part of a needle.
static size_t literal_bytes(const Tree *tree, const Term *term, char bytes[4]) {
  if (term->kind != TERM_CHAR || term->code >= UTF8_STRAY) return 0;
  if (!(tree->flags & REGEX_IGNORE_CASE)) return utf8_encode(bytes, term->code);
  return term->code < 0x80 ? utf8_encode(bytes, char_fold(term->code)) : 0;
}

// The run that starts at `*id`, which is moved past it. It ends before `end` at the latest.
static Choice take_run(const Tree *tree, TermId *id, TermId end) {
  Choice choice = {.runs = {{*id, 0}}, .count = 1, .leading = true, .exact = true};
  char bytes[4];
  for (size_t total = 0; *id != end; *id = tree_at(tree, *id)->next) {
    size_t size = literal_bytes(tree, tree_at(tree, *id), bytes);
    total += size;
    if (size == 0 || total > NEEDLE_SIZE_MAX) break;
    choice.runs[0].length++;
    choice.score = MIN(choice.score + rarity((uint8_t)bytes[size - 1]), SCORE_ENOUGH);
  }
  return choice;
}

static int worth(const Choice *choice) {
  if (choice->score == 0) return 0;
  return MAX(choice->score - (int)choice->count + 1, 1) + (choice->leading ? LEADING_BONUS : 0);
}

static Choice analyse(const Tree *tree, TermId id, int depth);

static Choice analyse_sequence(const Tree *tree, const Term *term, int depth) {
  Choice best = {0};
  bool at_start = true;
  for (TermId id = term->first; id;) {
    TermId first = id;
    Choice part = take_run(tree, &id, 0);
    if (id == first) {
      part = analyse(tree, id, depth + 1);
      id = tree_at(tree, id)->next;
    }
    part.leading &= at_start;
    part.exact &= first == term->first && !id;
    if (worth(&part) > worth(&best)) best = part;
    at_start &= tree_at(tree, first)->kind == TERM_ASSERT;
  }
  return best;
}

static Choice analyse_choice(const Tree *tree, const Term *term, int depth) {
  Choice all = {.score = SCORE_ENOUGH, .leading = true, .exact = true};
  for (TermId id = term->first; id; id = tree_at(tree, id)->next) {
    Choice part = analyse(tree, id, depth + 1);
    if (part.score == 0 || all.count + part.count > NEEDLES_MAX) return (Choice){0};
    memcpy(all.runs + all.count, part.runs, part.count * sizeof(Run));
    all.count += part.count;
    all.score = MIN(all.score, part.score);
    all.leading &= part.leading;
    all.exact &= part.exact;
  }
  return all;
}

static Choice analyse(const Tree *tree, TermId id, int depth) {
  const Term *term = tree_at(tree, id);
  if (term->nullable || depth > ANALYSIS_DEPTH_MAX) return (Choice){0};
  switch (term->kind) {
  case TERM_CHAR: return take_run(tree, &id, term->next);
  case TERM_SEQUENCE: return analyse_sequence(tree, term, depth);
  case TERM_CHOICE: return analyse_choice(tree, term, depth);
  case TERM_GROUP: return analyse(tree, term->first, depth + 1);
  case TERM_REPEAT: {
    Choice choice = analyse(tree, term->first, depth + 1);
    choice.exact = false;
    return choice;
  }
  default: return (Choice){0};
  }
}

// Bytes that are far apart and differ are less likely to occur together.
static void choose_probes(Needle *needle) {
  int rarest = 0;
  for (int i = 1; i < needle->size; i++) {
    if (rarity(needle->bytes[i]) >= rarity(needle->bytes[rarest])) rarest = i;
  }
  int second = rarest;
  for (int i = 0, best = 0; i < needle->size; i++) {
    int distance = i < rarest ? rarest - i : i - rarest;
    bool differs = needle->bytes[i] != needle->bytes[rarest];
    int score = (differs ? 2 * rarity(needle->bytes[i]) : 0) + MIN(distance, 4);
    if (score <= best) continue;
    best = score;
    second = i;
  }
  needle->probes[0] = (uint8_t)MIN(rarest, second);
  needle->probes[1] = (uint8_t)MAX(rarest, second);
}

Needles *needles_create(const Tree *tree) {
  Choice choice = analyse(tree, tree->root, 0);
  if (choice.score == 0) return NULL;
  Needles *needles = heap_zalloc(tree->heap, sizeof(Needles) + choice.count * sizeof(Needle));
  needles->count = choice.count;
  needles->folded = tree->flags & REGEX_IGNORE_CASE;
  needles->leading = choice.leading;
  needles->exact = choice.exact;
  for (size_t i = 0; i < tree->sets.count; i++) {
    needles->alphabet[0] |= tree->sets.items[i].ascii[0];
    needles->alphabet[1] |= tree->sets.items[i].ascii[1];
  }
  for (size_t i = 0; i < choice.count; i++) {
    Needle *needle = &needles->items[i];
    const Term *term = tree_at(tree, choice.runs[i].first);
    for (uint32_t n = 0; n < choice.runs[i].length; n++, term = tree_at(tree, term->next)) {
      char bytes[4];
      size_t size = literal_bytes(tree, term, bytes);
      for (size_t k = 0; k < size; k++) needle->bytes[needle->size++] = (uint8_t)bytes[k];
    }
    Str bytes = {(const char *)needle->bytes, needle->size};
    needles->has_delimiter |= str_count(bytes, '\n') || str_count(bytes, '\0');
    choose_probes(needle);
    needles->reach = MAX(needles->reach, needle->probes[1]);
  }
  return needles;
}

static inline bool starts_at(const Needles *needles, Str text, size_t at) {
  const uint8_t *data = (const uint8_t *)text.data + at;
  for (size_t n = 0; n < needles->count; n++) {
    const Needle *needle = &needles->items[n];
    if (needle->size > text.len - at) continue;
    size_t i = 0;
    for (; i < needle->size; i++) {
      uint8_t byte = data[i];
      if (byte == needle->bytes[i]) continue;
      if (!needles->folded || !ascii_is_alpha(byte) || (byte | 32) != needle->bytes[i]) break;
    }
    if (i == needle->size) return true;
  }
  return false;
}

typedef struct {
  Bytes16 near, far;
  size_t near_at, far_at;
} Probe;

// Inlined with `count` as a constant where it is 1 or 2, so that the probes stay in registers.
static inline __attribute__((always_inline)) size_t scan(const Needles *needles, size_t count,
                                                         Str text, size_t from) {
  Bytes16 case_bit = simd_splat(needles->folded ? 32 : 0);
  Probe probes[NEEDLES_MAX];
  for (size_t n = 0; n < count; n++) {
    const Needle *needle = &needles->items[n];
    probes[n] = (Probe){simd_splat(needle->bytes[needle->probes[0]]) | case_bit,
                        simd_splat(needle->bytes[needle->probes[1]]) | case_bit, needle->probes[0],
                        needle->probes[1]};
  }
  size_t last = text.len - 16 - needles->reach;
  size_t at = from;
  while (at < last + 16) {
    // The last block overlaps the one before, so as not to read past the text.
    size_t block = MIN(at, last);
    Test16 hits = {0};
#pragma GCC unroll 2
    for (size_t n = 0; n < count; n++) {
      Bytes16 near = simd_load(text.data + block + probes[n].near_at) | case_bit;
      Bytes16 far = simd_load(text.data + block + probes[n].far_at) | case_bit;
      hits |= (Test16)(near == probes[n].near) & (Test16)(far == probes[n].far);
    }
    for (uint32_t mask = simd_mask(hits); UNLIKELY(mask); mask &= mask - 1) {
      size_t hit = block + (size_t)__builtin_ctz(mask);
      if (hit >= at && starts_at(needles, text, hit)) return hit;
    }
    at = block + 16;
  }
  // Only a needle that is shorter than another can start later.
  for (; count > 1 && at < text.len; at++) {
    if (starts_at(needles, text, at)) return at;
  }
  return REGEX_UNSET;
}

size_t needles_find(const Needles *needles, Str text, size_t from) {
  if (text.len < 16u + needles->reach) {
    for (size_t at = from; at < text.len; at++) {
      if (starts_at(needles, text, at)) return at;
    }
    return REGEX_UNSET;
  }
  size_t found = needles->count == 1   ? scan(needles, 1, text, from)
                 : needles->count == 2 ? scan(needles, 2, text, from)
                                       : scan(needles, needles->count, text, from);
  work_spend((uint32_t)((MIN(found, text.len) - from) / 64));
  return found;
}
