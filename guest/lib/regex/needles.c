// Chooses a pattern's needles: short texts, one of which every match must hold.
#include "lib/regex/needles.h"

#include <wctype.h>

// A run of terms that each match a character or a small set, perhaps repeated.
typedef struct {
  TermId first;
  uint32_t length;
} Run;

typedef struct {
  Run runs[NEEDLES_MAX];
  size_t count;
  int score; // that of the weakest run; 0 for none
  bool leading, exact, gaps[2];
} Choice;

enum {
  SCORE_ENOUGH = 32,
  LOOSE_BITS_MAX = 5,
  SETS_ALONE_MIN = 3,
  LEADING_BONUS = 6,
  ANALYSIS_DEPTH_MAX = 20
};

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

// Whether a letter beyond ASCII has just two forms, of two bytes each.
static bool has_simple_case(uint32_t code) {
  uint32_t folded = char_fold(code);
  bool is_latin = folded >= 0xE0 && folded < 0x17F && folded != 0xE5 && folded / 2 != 0x130 / 2;
  return is_latin || (folded >= 0x430 && folded < 0x500);
}

// A bit in which a set's members differ is "loose": the search ignores it. So [0-9] accepts 16
// bytes.
static size_t set_byte(const CharSet *set, char *byte, char *loose) {
  unsigned in_any = 0, in_all = 0x7F;
  for (unsigned half = 0; half < 2 && charset_is_ascii(set); half++) {
    for (uint64_t members = set->ascii[half]; members; members &= members - 1) {
      unsigned code = 64 * half + (unsigned)__builtin_ctzll(members);
      in_any |= code;
      in_all &= code;
    }
  }
  *byte = (char)in_any;
  *loose = (char)(in_any ^ in_all);
  return __builtin_popcount(in_any ^ in_all) <= LOOSE_BITS_MAX;
}

// Writes the character's bytes and their loose bits, and returns how many there are, or 0 if it
// cannot be part of a needle.
static size_t literal_bytes(const Tree *tree, const Term *term, char bytes[4], char loose[4]) {
  if (term->kind == TERM_SET) return set_byte(&tree->sets.items[term->value], bytes, loose);
  uint32_t code = term->code, other = code;
  // In UTF-8, a stray byte could be found within a character.
  if (term->kind != TERM_CHAR || (code >= UTF8_STRAY && !(tree->flags & REGEX_BYTES))) return 0;
  if ((tree->flags & REGEX_IGNORE_CASE) && char_has_case(code)) {
    if (code >= 0x80 && !has_simple_case(code)) return 0;
    code = char_fold(code);
    other = (uint32_t)towupper((wint_t)code);
  }
  size_t size = utf8_encode(bytes, code);
  utf8_encode(loose, other);
  for (size_t i = 0; i < size; i++) {
    loose[i] ^= bytes[i];
    bytes[i] |= loose[i];
  }
  return size;
}

// What a term repeats, or else itself, and at least how often.
static const Term *body_of(const Tree *tree, const Term *term, size_t *copies) {
  *copies = term->kind == TERM_REPEAT ? term->min : 1;
  return term->kind == TERM_REPEAT ? tree_at(tree, term->first) : term;
}

// The run that starts at `*id`, which is moved past it. It ends before `end` at the latest. A
// repeat whose count varies can only be its first term or its last.
static Choice take_run(const Tree *tree, TermId *id, TermId end) {
  Choice choice = {.runs = {{*id, 0}}, .count = 1, .leading = true, .exact = true};
  char bytes[4], loose[4];
  size_t total = 0, copies;
  for (bool varied = false; *id != end && !(varied && choice.runs[0].length > 1);) {
    const Term *term = tree_at(tree, *id), *body = body_of(tree, term, &copies);
    size_t size = literal_bytes(tree, body, bytes, loose);
    if (size * copies == 0 || total + size * copies > NEEDLE_SIZE_MAX) break;
    total += size * copies;
    choice.runs[0].length++;
    choice.leading &= !varied;
    varied = term->max > term->min;
    choice.exact &= !varied && body->kind == TERM_CHAR && (size == 1 || !loose[1]);
    if (body->kind == TERM_CHAR) choice.score += rarity((uint8_t)bytes[size - 1]) * (int)copies;
    *id = term->next;
  }
  choice.score = MIN(MAX(choice.score, total >= SETS_ALONE_MIN), SCORE_ENOUGH);
  return choice;
}

static int worth(const Choice *choice) {
  if (choice->score == 0) return 0;
  int bonus = choice->leading ? MIN(LEADING_BONUS, choice->score) : 0;
  return MAX(choice->score - (int)choice->count + 1, 1) + bonus;
}

static Choice analyse(const Tree *tree, TermId id, int depth);

static bool is_word_edge(const Tree *tree, TermId id) {
  const Term *term = tree_at(tree, id);
  return term->kind == TERM_ASSERT && term->value >= ASSERT_BOUNDARY &&
         term->value != ASSERT_NO_BOUNDARY;
}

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
    part.gaps[0] |= part.leading && is_word_edge(tree, tree_at(tree, first)->previous);
    part.gaps[1] |= part.exact && is_word_edge(tree, id);
    part.leading &= at_start;
    part.exact &= first == term->first && !id;
    if (worth(&part) > worth(&best)) best = part;
    at_start &= tree_at(tree, first)->kind == TERM_ASSERT;
  }
  return best;
}

static Choice analyse_choice(const Tree *tree, const Term *term, int depth) {
  Choice all = {.score = SCORE_ENOUGH, .leading = true, .exact = true, .gaps = {true, true}};
  for (TermId id = term->first; id; id = tree_at(tree, id)->next) {
    Choice part = analyse(tree, id, depth + 1);
    if (part.score == 0 || all.count + part.count > NEEDLES_MAX) return (Choice){0};
    memcpy(all.runs + all.count, part.runs, part.count * sizeof(Run));
    all.count += part.count;
    all.score = MIN(all.score, part.score);
    all.leading &= part.leading;
    all.exact &= part.exact;
    for (int side = 0; side < 2; side++) all.gaps[side] &= part.gaps[side];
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
    Choice choice = take_run(tree, &id, term->next);
    if (choice.score) return choice;
    choice = analyse(tree, term->first, depth + 1);
    choice.exact = false;
    return choice;
  }
  default: return (Choice){0};
  }
}

static int rarity_at(const Needle *needle, int at) {
  int loose_bits = __builtin_popcount(needle->loose[at]);
  return loose_bits <= 1 ? rarity(needle->bytes[at]) : loose_bits < LOOSE_BITS_MAX ? 2 : 0;
}

// Bytes that are far apart and differ are less likely to occur together.
static void choose_probes(Needle *needle) {
  int rarest = 0;
  for (int i = 1; i < needle->size; i++) {
    if (rarity_at(needle, i) >= rarity_at(needle, rarest)) rarest = i;
  }
  int second = rarest;
  for (int i = 0, best = 0; i < needle->size; i++) {
    int distance = i < rarest ? rarest - i : i - rarest;
    bool differs = needle->bytes[i] != needle->bytes[rarest];
    int score = (differs ? 2 * rarity_at(needle, i) : 0) + MIN(distance, 4);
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
  memcpy(needles->gaps, choice.gaps, sizeof choice.gaps);
  needles->leading = choice.leading;
  needles->exact = choice.exact;
  for (size_t i = 0; i < tree->sets.count; i++) {
    needles->alphabet[0] |= tree->sets.items[i].ascii[0];
    needles->alphabet[1] |= tree->sets.items[i].ascii[1];
  }
  for (size_t i = 0; i < choice.count; i++) {
    Needle *needle = &needles->items[i];
    const Term *term = tree_at(tree, choice.runs[i].first);
    memset(needle->bytes, 0xFF, NEEDLE_SIZE_MAX);
    memset(needle->loose, 0xFF, NEEDLE_SIZE_MAX);
    for (uint32_t n = 0; n < choice.runs[i].length; n++, term = tree_at(tree, term->next)) {
      size_t copies;
      for (const Term *body = body_of(tree, term, &copies); copies > 0; copies--) {
        needle->size += (uint8_t)literal_bytes(tree, body, (char *)needle->bytes + needle->size,
                                               (char *)needle->loose + needle->size);
      }
    }
    Str bytes = {(const char *)needle->bytes, needle->size};
    needles->has_delimiter |= str_count(bytes, '\n') || str_count(bytes, '\0');
    choose_probes(needle);
    needles->shortest = i ? MIN(needles->shortest, needle->size) : needle->size;
    needles->reach = MAX(needles->reach, needle->probes[1]);
  }
  needles->weak = choice.leading ? needles->shortest == 1 || choice.score == 1
                                 : needles->shortest == 1 && choice.score <= rarity(',');
  return needles;
}
