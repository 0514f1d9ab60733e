// A state lists the instructions that wait for the next character, in cohorts: one for each place
// where a match may have started, the earliest first. When a cohort matches, those after it are
// dropped, which is what makes the match leftmost. A match shows on the move out of a state, since
// assertions need the next character.
#include "lib/regex/dfa.h"

#include "lib/base/for_size.h"
#include "lib/base/work.h"

// A move is the offset of the next state's row, plus these flags.
enum {
  MOVE_ROW = (1 << 24) - 1,
  MOVE_MATCH = 1 << 24,   // a match ends before this character
  MOVE_FOUNDER = 1 << 25, // and it started at the latest MOVE_WAKE
  MOVE_WAKE = 1 << 26,    // it leaves an idle state, where no match is under way
  MOVE_STAY = 1 << 27,    // it leads back to the same state, which is likely to happen again
  MOVE_REST = 1 << 28,    // it enters an idle state, from which to skip to the next needle
  MOVE_DEAD = 1 << 29,
  MOVE_UNKNOWN = 1 << 30
};

// A state's key is a word of these flags with the Side of the last character, then its cohorts.
enum { KEY_SIDE = 3, KEY_SEARCHING = 4, KEY_FOUNDER = 8 };
#define COHORT_END UINT32_MAX

// The columns for ASCII follow these two, and then those for the other characters.
enum { COLUMN_UNKNOWN, COLUMN_EDGE, COLUMN_ASCII };
enum {
  WIDE_COLUMNS_MAX = 100,
  WIDE_CACHE_MIN = 256,
  WIDE_CACHE_MAX = 1 << 16,
  CACHE_WORDS_MAX = 4 << 20
};
#define CODE_EDGE UINT32_MAX

typedef VEC(uint32_t) Numbers;

struct Dfa {
  uint8_t columns[256];
  Numbers table;               // each row is followed by where its key starts, and the key's size
  uint32_t starts[SIDE_COUNT]; // rows plus one
  const Program *program;
  const Tree *tree;
  const Needles *leads;
  unsigned flags;
  uint32_t first_wide_column, width;

  Numbers keys;
  uint32_t *slots; // a hash table of rows plus one
  uint32_t slot_count, state_count;

  // Characters beyond ASCII share a column when no set tells them apart.
  uint32_t *wide_cache; // code << 8 | column
  uint32_t wide_cache_size, wide_misses;
  Map wide_kinds;

  // For making one state.
  Numbers key, stack;
  uint32_t *seen, stamp;
};

FOR_SIZE Dfa *dfa_create(const Program *program, unsigned flags, const Needles *leads) {
  const Tree *tree = program->tree;
  Dfa *dfa = HEAP_NEW(tree->heap, Dfa);
  dfa->program = program;
  dfa->tree = tree;
  dfa->flags = flags;
  dfa->leads = leads;
  dfa->seen = HEAP_ARRAY(tree->heap, uint32_t, program->code.count);

  CharSet sides[2] = {0};
  if (tree->looks_at_words) charset_add_class(&sides[0], CLASS_WORD, false);
  if (tree->looks_at_lines) sides[1].ascii[0] = UINT64_C(1) << tree->newline;
  uint64_t changes[2] = {0};
  size_t wide_sets = 0;
  for (size_t i = 0; i < tree->sets.count + 2; i++) {
    const CharSet *set = i < 2 ? &sides[i] : &tree->sets.items[i - 2];
    changes[0] |= set->ascii[0] ^ set->ascii[0] << 1;
    changes[1] |= set->ascii[1] ^ (set->ascii[1] << 1 | set->ascii[0] >> 63);
    wide_sets += !charset_is_ascii(set);
  }
  uint32_t column = COLUMN_ASCII;
  for (int byte = 0; byte < 128; byte++) {
    column += (changes[byte >> 6] >> (byte & 63)) & 1;
    dfa->columns[byte] = (uint8_t)column;
  }
  dfa->first_wide_column = column + 1;
  dfa->width = dfa->first_wide_column + (uint32_t)MIN(2 * wide_sets + 1, WIDE_COLUMNS_MAX);
  // If nothing matches beyond ASCII, each byte there may as well be a character.
  if (!wide_sets) memset(dfa->columns + 128, (int)dfa->first_wide_column, 128);
  return dfa;
}

FOR_SIZE void dfa_free(Dfa *dfa) {
  if (!dfa) return;
  Heap *heap = dfa->tree->heap;
  void *blocks[] = {dfa->table.items, dfa->keys.items, dfa->key.items, dfa->stack.items,
                    dfa->slots,       dfa->wide_cache, dfa->seen};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) heap_free(heap, blocks[i]);
  map_free(heap, &dfa->wide_kinds);
  heap_free(heap, dfa);
}

static const uint32_t *key_of(const Dfa *dfa, uint32_t row, size_t *size) {
  *size = dfa->table.items[row + dfa->width + 1];
  return dfa->keys.items + dfa->table.items[row + dfa->width];
}

static uint32_t *find_slot(const Dfa *dfa, const uint32_t *key, size_t size) {
  uint32_t hash = 0;
  for (size_t i = 0; i < size; i++) hash = (hash ^ hash >> 15 ^ key[i]) * 0x9E3779B1u;
  for (hash ^= hash >> 15;; hash++) {
    uint32_t *slot = &dfa->slots[hash & (dfa->slot_count - 1)];
    if (!*slot) return slot;
    size_t other_size;
    const uint32_t *other = key_of(dfa, *slot - 1, &other_size);
    if (other_size == size && memcmp(other, key, size * sizeof *key) == 0) return slot;
  }
}

FOR_SIZE static void grow_slots(Dfa *dfa) {
  heap_free(dfa->tree->heap, dfa->slots);
  dfa->slot_count = MAX(dfa->slot_count * 4, 32);
  dfa->slots = HEAP_ARRAY(dfa->tree->heap, uint32_t, dfa->slot_count);
  for (uint32_t row = 0; row < dfa->table.count; row += dfa->width + 2) {
    size_t size;
    const uint32_t *key = key_of(dfa, row, &size);
    *find_slot(dfa, key, size) = row + 1;
  }
}

// The row of the state whose key is `dfa->key`.
static uint32_t intern_state(Dfa *dfa) {
  Heap *heap = dfa->tree->heap;
  if (dfa->state_count * 2 >= dfa->slot_count) grow_slots(dfa);
  uint32_t *slot = find_slot(dfa, dfa->key.items, dfa->key.count);
  if (*slot) return *slot - 1;
  uint32_t row = (uint32_t)dfa->table.count;
  dfa->table.count += dfa->width + 2;
  vec_reserve(heap, &dfa->table, dfa->table.count);
  for (uint32_t i = 0; i < dfa->width; i++) dfa->table.items[row + i] = MOVE_UNKNOWN;
  dfa->table.items[row + dfa->width] = (uint32_t)dfa->keys.count;
  dfa->table.items[row + dfa->width + 1] = (uint32_t)dfa->key.count;
  for (size_t i = 0; i < dfa->key.count; i++) vec_push(heap, &dfa->keys, dfa->key.items[i]);
  dfa->state_count++;
  *slot = row + 1;
  return row;
}

FOR_SIZE static void forget_states(Dfa *dfa) {
  dfa->table.count = dfa->keys.count = dfa->state_count = 0;
  memset(dfa->slots, 0, dfa->slot_count * sizeof *dfa->slots);
  memset(dfa->starts, 0, sizeof dfa->starts);
}

static void key_add(Dfa *dfa, uint32_t word) { vec_push(dfa->tree->heap, &dfa->key, word); }

FOR_SIZE static uint32_t make_start(Dfa *dfa, Side side) {
  dfa->key.count = 0;
  if (dfa->flags & DFA_ANCHORED) {
    key_add(dfa, side | KEY_FOUNDER);
    key_add(dfa, 0);
    key_add(dfa, COHORT_END);
  } else {
    key_add(dfa, side | KEY_SEARCHING);
  }
  uint32_t row = intern_state(dfa);
  dfa->starts[side] = row + 1;
  return row;
}

static inline uint32_t start_row(Dfa *dfa, Side side) {
  return LIKELY(dfa->starts[side]) ? dfa->starts[side] - 1 : make_start(dfa, side);
}

typedef struct {
  uint32_t code;
  Side before, after;
  uint32_t steps;
} Transition;

// Adds to the key whatever gets past the character from `pc`. True if it reaches a match first.
static bool follow(Dfa *dfa, uint32_t pc, Transition *transition) {
  Heap *heap = dfa->tree->heap;
  bool has_char = transition->code != CODE_EDGE;
  bool matched = false;
  dfa->stack.count = 0;
  for (;; transition->steps++) {
    while (dfa->seen[pc] == dfa->stamp) {
      if (dfa->stack.count == 0) return matched;
      pc = vec_pop(&dfa->stack);
    }
    dfa->seen[pc] = dfa->stamp;
    uint32_t argument = dfa->program->code.items[pc].argument;
    const CharSet *sets = dfa->tree->sets.items;
    // An instruction that leaves `pc` alone ends this path.
    switch ((Op)dfa->program->code.items[pc].op) {
    case OP_SET:
      if (has_char && charset_has(&sets[argument], transition->code)) key_add(dfa, pc + 1);
      break;
    case OP_STAR:
      if (has_char && charset_has(&sets[argument], transition->code)) key_add(dfa, pc);
      pc++;
      break;
    case OP_BACKREF:
      if (has_char) key_add(dfa, pc);
      pc++;
      break;
    case OP_SPLIT:
      vec_push(heap, &dfa->stack, argument);
      pc++;
      break;
    case OP_SPLIT_LAZY:
      vec_push(heap, &dfa->stack, pc + 1);
      pc = argument;
      break;
    case OP_JUMP: pc = argument; break;
    case OP_ASSERT: pc += assertion_holds(argument, transition->before, transition->after); break;
    case OP_MATCH:
      if (dfa->flags & DFA_FIRST) return true;
      matched = true;
      break;
    default: pc++;
    }
  }
}

// Moves one cohort, which `*members` is moved past. True if it matches.
static bool follow_cohort(Dfa *dfa, const uint32_t **members, Transition *transition) {
  size_t size_before = dfa->key.count;
  bool matched = false;
  for (uint32_t pc; (pc = *(*members)++) != COHORT_END;) {
    if (!matched || !(dfa->flags & DFA_FIRST)) matched |= follow(dfa, pc, transition);
  }
  if (dfa->key.count > size_before) key_add(dfa, COHORT_END);
  return matched;
}

// Makes the next state's key, and returns the move's flags.
static uint32_t make_key(Dfa *dfa, uint32_t row, Transition *transition) {
  static const uint32_t newcomers[] = {0, COHORT_END};
  size_t size;
  const uint32_t *key = key_of(dfa, row, &size);
  bool idle = size == 1;
  bool searching = key[0] & KEY_SEARCHING;
  Side side = transition->code == CODE_EDGE ? SIDE_EDGE : tree_side(dfa->tree, transition->code);
  Side last = (Side)(key[0] & KEY_SIDE);
  bool backward = dfa->program->kind == PROGRAM_BACKWARD;
  transition->before = backward ? side : last;
  transition->after = backward ? last : side;
  if (++dfa->stamp == 0) {
    memset(dfa->seen, 0, dfa->program->code.count * sizeof *dfa->seen);
    dfa->stamp = 1;
  }
  dfa->key.count = 0;
  key_add(dfa, side);

  uint32_t move = 0;
  bool founder = idle || (key[0] & KEY_FOUNDER);
  for (const uint32_t *members = key + 1; !move && members; founder = false) {
    bool is_new = members == key + size;
    if (is_new && !searching) break;
    if (is_new) members = newcomers;
    if (follow_cohort(dfa, &members, transition)) move = MOVE_MATCH | (founder ? MOVE_FOUNDER : 0);
    if (founder && dfa->key.count > 1) dfa->key.items[0] |= KEY_FOUNDER;
    if (is_new) members = NULL;
  }
  searching &= !move;
  if (searching) dfa->key.items[0] |= KEY_SEARCHING;
  bool stays_idle = searching && dfa->key.count == 1;
  if (idle && !stays_idle) move |= MOVE_WAKE;
  if (stays_idle && dfa->leads) move |= MOVE_REST;
  if (transition->code == CODE_EDGE || (!searching && dfa->key.count == 1)) move |= MOVE_DEAD;
  return move;
}

// Gives MOVE_UNKNOWN when interrupted.
static uint32_t make_move(Dfa *dfa, uint32_t row, uint32_t column, uint32_t code) {
  Transition transition = {.code = code};
  uint32_t move = make_key(dfa, row, &transition);
  if (work_interrupted(10 + transition.steps)) return MOVE_UNKNOWN;
  if (!(move & MOVE_DEAD)) {
    if (dfa->table.count + dfa->keys.count > CACHE_WORDS_MAX) {
      forget_states(dfa);
      return move | intern_state(dfa);
    }
    uint32_t next = intern_state(dfa);
    if (next == row && (dfa->key.count == 1 || (move & MOVE_MATCH))) move |= MOVE_STAY;
    move |= next;
  }
  if (column != COLUMN_UNKNOWN) dfa->table.items[row + column] = move;
  return move;
}

FOR_SIZE static uint32_t classify_wide(Dfa *dfa, uint32_t code) {
  const Tree *tree = dfa->tree;
  dfa->key.count = 0;
  key_add(dfa, tree_side(tree, code));
  for (uint32_t i = 0; i < tree->sets.count; i++) {
    if (charset_has_wide(&tree->sets.items[i], code)) key_add(dfa, i);
  }
  work_spend((uint32_t)tree->sets.count);
  Str kind = {(const char *)dfa->key.items, dfa->key.count * sizeof(uint32_t)};
  bool has_room = dfa->first_wide_column + dfa->wide_kinds.count < dfa->width;
  MapEntry *entry =
      has_room ? map_put(tree->heap, &dfa->wide_kinds, kind) : map_find(&dfa->wide_kinds, kind);
  if (!entry) return COLUMN_UNKNOWN;
  return dfa->first_wide_column + (uint32_t)(entry - dfa->wide_kinds.entries);
}

// The cache grows while it misses, as it does with the thousands of characters in Chinese.
FOR_SIZE static __attribute__((noinline)) uint32_t cache_wide(Dfa *dfa, uint32_t code) {
  if (dfa->wide_misses++ >= dfa->wide_cache_size / 2 && dfa->wide_cache_size < WIDE_CACHE_MAX) {
    heap_free(dfa->tree->heap, dfa->wide_cache);
    dfa->wide_cache_size = MAX(dfa->wide_cache_size * 16, WIDE_CACHE_MIN);
    dfa->wide_cache = HEAP_ARRAY(dfa->tree->heap, uint32_t, dfa->wide_cache_size);
  }
  uint32_t column = classify_wide(dfa, code);
  dfa->wide_cache[code & (dfa->wide_cache_size - 1)] = code << 8 | column;
  return column;
}

static inline uint32_t column_of(Dfa *dfa, uint32_t code) {
  if (code < 0x80) return dfa->columns[code];
  if (code == CODE_EDGE) return COLUMN_EDGE;
  uint32_t cached = dfa->wide_cache ? dfa->wide_cache[code & (dfa->wide_cache_size - 1)] : 0;
  return LIKELY(cached >> 8 == code) ? cached & 0xFF : cache_wide(dfa, code);
}

static uint32_t move_on(Dfa *dfa, uint32_t row, uint32_t code) {
  uint32_t column = column_of(dfa, code);
  uint32_t move = dfa->table.items[row + column];
  return move == MOVE_UNKNOWN ? make_move(dfa, row, column, code) : move;
}

static inline uint32_t row_at(Dfa *dfa, Str text, size_t at) {
  if (!dfa->tree->looks_at_edges) return start_row(dfa, SIDE_OTHER);
  return start_row(dfa, at == 0 ? SIDE_EDGE : tree_side_before(dfa->tree, text, at));
}

RegexResult dfa_search(Dfa *dfa, Str text, size_t from, RegexSpan *span) {
  const uint8_t *data = (const uint8_t *)text.data;
  const uint8_t *columns = dfa->columns;
  RegexResult result = REGEX_NO_MATCH;
  size_t at = from;
  size_t woke = from;
  uint32_t row = row_at(dfa, text, at);
  for (;;) {
    const uint32_t *table = dfa->table.items;
    uint32_t move = MOVE_UNKNOWN;
    while (at < text.len && (move = table[row + columns[data[at]]]) <= MOVE_ROW) {
      row = move;
      at++;
    }
    size_t size = 1;
    if (at == text.len) {
      move = table[row + COLUMN_EDGE];
      if (move == MOVE_UNKNOWN) move = make_move(dfa, row, COLUMN_EDGE, CODE_EDGE);
    } else if (UNLIKELY(move == MOVE_UNKNOWN)) {
      if (dfa->wide_cache && !(dfa->tree->flags & REGEX_BYTES)) {
        // The same for characters of any size.
        const uint32_t *cache = dfa->wide_cache, mask = dfa->wide_cache_size - 1;
        for (;; at += size, row = move & MOVE_ROW) {
          uint32_t code = data[at], column = columns[code];
          size = 1;
          if (code >= 0x80) {
            size = utf8_decode_inline(str_drop(text, at), &code);
            uint32_t cached = cache[code & mask];
            column = cached >> 8 == code ? cached & 0xFF : COLUMN_UNKNOWN;
          }
          move = table[row + column];
          if ((move & ~(MOVE_STAY | MOVE_WAKE)) > MOVE_ROW || at + size == text.len) break;
          woke = move & MOVE_WAKE ? at : woke;
        }
      }
      if (move == MOVE_UNKNOWN) {
        uint32_t code;
        size = tree_decode(dfa->tree, str_drop(text, at), &code);
        move = move_on(dfa, row, code);
      }
    } else if ((move & (MOVE_STAY | MOVE_REST)) == MOVE_STAY) {
      while (at + 1 < text.len && table[row + columns[data[at + 1]]] == move) at++;
    }
    if (UNLIKELY(move == MOVE_UNKNOWN)) return REGEX_FAILED;
    if (move & MOVE_WAKE) woke = at;
    if (move & MOVE_MATCH) {
      result = REGEX_MATCH;
      if (!span) break;
      *span = (RegexSpan){move & MOVE_FOUNDER ? woke : REGEX_UNSET, at};
    }
    if (move & MOVE_DEAD) break;
    row = move & MOVE_ROW;
    at += size;
    if (move & MOVE_REST) {
      at = needles_find(dfa->leads, text, at);
      if (at == REGEX_UNSET) return REGEX_NO_MATCH;
      row = row_at(dfa, text, at);
    }
  }
  return work_interrupted((uint32_t)((at - from) / 8 + 1)) ? REGEX_FAILED : result;
}

RegexResult dfa_find_start(Dfa *dfa, Str text, size_t from, RegexSpan *span) {
  uint32_t row = start_row(dfa, tree_side_after(dfa->tree, text, span->end));
  span->start = REGEX_UNSET;
  for (size_t at = span->end;;) {
    uint32_t code = at ? (uint8_t)text.data[at - 1] : CODE_EDGE;
    size_t size = at && code >= 0x80 ? tree_decode_before(dfa->tree, text, at, &code) : 1;
    uint32_t move = move_on(dfa, row, code);
    if (move == MOVE_UNKNOWN) return REGEX_FAILED;
    if (move & MOVE_MATCH) span->start = at;
    if ((move & MOVE_DEAD) || at < from + size) {
      if (work_interrupted((uint32_t)((span->end - at) / 4 + 1))) return REGEX_FAILED;
      return span->start == REGEX_UNSET ? REGEX_NO_MATCH : REGEX_MATCH;
    }
    row = move & MOVE_ROW;
    at -= size;
  }
}
