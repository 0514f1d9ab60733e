#include "lib/regex/dictionary.h"

#include "lib/base/for_size.h"
#include "lib/base/simd.h"
#include "lib/base/sort.h"
#include "lib/base/work.h"
#include "lib/regex/needles.h"

enum { HEAD_SIZE = 8, SIEVE_DEPTH = 4, TABLE_BITS_MIN = 8 };
#define NO_ENTRY UINT32_MAX

typedef struct {
  Str text;
  uint32_t order;   // among the patterns
  uint32_t shorter; // the longest other entry that starts this one
} Entry;

typedef struct {
  uint32_t start, end;
} Range;

// An offset in the subject must pass two filters before the entries are searched: `sieve`, and then
// `marks`. The 8 bytes at an offset are its "head". A hash of as many of them as the shortest entry
// has indexes `cuts`, which says how long all the entries with that start are at least. That many
// bytes of the head are its fingerprint.
struct Dictionary {
  const Tree *tree;
  bool first_wins, folded, has_empty;
  Buf store;
  Entry *entries; // in byte order
  // The entries are divided among 8 buckets. For each of the first four positions, and each value
  // of a byte's low and high nibble, there is a bit for the buckets that may have such a byte
  // there.
  uint8_t sieve[SIEVE_DEPTH][2][16];
  uint64_t case_bits;
  uint32_t first_cut, hash_shift;
  uint8_t *cuts;   // how many bits of the head to drop
  uint64_t *marks; // a bit for each fingerprint's hash
  Range *ranges;   // for each word of `marks`, the entries that set its bits lie within this
};

// Appends the alternatives to `store`, each with a newline. False unless they are plain.
FOR_SIZE static bool read_texts(Buf *store, Str pattern, RegexSyntax syntax) {
  bool basic = syntax == REGEX_BASIC;
  const char *special = basic ? "\\.[*^$" : "\\.[*^$(){|+?";
  for (size_t i = 0; i < pattern.len; i++) {
    char byte = pattern.data[i];
    if (byte == '\n' || byte == '\0') return false;
    if (syntax != REGEX_FIXED && !ascii_is_word(byte) && strchr(special, byte)) {
      bool escaped = byte == '\\' && i + 1 < pattern.len;
      if (escaped) byte = pattern.data[++i];
      if (byte == '|' && escaped == basic)
        byte = '\n';
      else if (!escaped || !byte || !(strchr(special, byte) || byte == ']'))
        return false;
    }
    buf_byte(store, byte);
  }
  buf_byte(store, '\n');
  return true;
}

// Folds the case of the texts. False if they cannot be compared byte by byte.
FOR_SIZE static bool prepare_texts(const Tree *tree, Buf *store) {
  Str all = buf_view(store);
  bool bytes = tree->flags & REGEX_BYTES;
  if (!bytes && utf8_valid_prefix(all) < all.len) return false;
  if (!(tree->flags & REGEX_IGNORE_CASE)) return true;
  for (size_t at = 0, size; at < all.len; at += size) {
    uint32_t code;
    size = tree_decode(tree, str_drop(all, at), &code);
    if (code >= 0x80 && char_has_case(code)) return false;
    if (code < 0x80) store->data[at] = (char)char_fold(code);
  }
  return true;
}

static inline uint64_t head_at(const Dictionary *dictionary, Str text, size_t at) {
  uint64_t head = 0;
  if (LIKELY(at + HEAD_SIZE <= text.len)) {
    memcpy(&head, text.data + at, HEAD_SIZE);
  } else {
    for (size_t i = text.len; i > at; i--) head = head << 8 | (uint8_t)text.data[i - 1];
  }
  return head | dictionary->case_bits;
}

// The index of a bit of `marks`.
static inline uint32_t hash(const Dictionary *dictionary, uint64_t head, uint32_t cut) {
  return (uint32_t)((head << cut) * UINT64_C(0x9E3779B97F4A7C15) >> dictionary->hash_shift);
}

static inline uint8_t *cut_for(const Dictionary *dictionary, uint64_t head) {
  return &dictionary->cuts[hash(dictionary, head, dictionary->first_cut) / 16];
}

static inline uint32_t mark_for(const Dictionary *dictionary, uint64_t head) {
  return hash(dictionary, head, *cut_for(dictionary, head));
}

static uint32_t cut_to_fit(Str text) {
  return 8 * (HEAD_SIZE - (uint32_t)MIN(text.len, HEAD_SIZE));
}

FOR_SIZE static void add_to_sieve(Dictionary *dictionary, Str text, uint8_t bucket) {
  for (size_t at = 0; at < SIEVE_DEPTH; at++) {
    uint8_t *low = dictionary->sieve[at][0], *high = dictionary->sieve[at][1];
    for (int nibble = 0; at >= text.len && nibble < 16; nibble++) {
      low[nibble] |= bucket;
      high[nibble] |= bucket;
    }
    if (at >= text.len) continue;
    uint8_t byte = (uint8_t)text.data[at];
    low[byte % 16] |= bucket;
    high[byte / 16] |= bucket;
    if (dictionary->folded && ascii_is_alpha(byte)) high[(byte & ~32) / 16] |= bucket;
  }
}

FOR_SIZE static void fill_tables(Dictionary *dictionary, uint32_t count) {
  Heap *heap = dictionary->tree->heap;
  uint32_t bits = TABLE_BITS_MIN;
  while (1u << bits < 2 * count) bits++;
  dictionary->hash_shift = 64 - 6 - bits;
  dictionary->cuts = HEAP_ARRAY(heap, uint8_t, (size_t)4 << bits);
  dictionary->marks = HEAP_ARRAY(heap, uint64_t, (size_t)1 << bits);
  dictionary->ranges = HEAP_ARRAY(heap, Range, (size_t)1 << bits);
  for (uint32_t i = 0; i < count; i++) {
    Str text = dictionary->entries[i].text;
    uint8_t *cut = cut_for(dictionary, head_at(dictionary, text, 0));
    *cut = (uint8_t)MAX(*cut, cut_to_fit(text));
    add_to_sieve(dictionary, text, (uint8_t)(1 << i * UINT64_C(8) / count));
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t mark = mark_for(dictionary, head_at(dictionary, dictionary->entries[i].text, 0));
    dictionary->marks[mark / 64] |= UINT64_C(1) << mark % 64;
    Range *range = &dictionary->ranges[mark / 64];
    *range = (Range){range->end ? range->start : i, i + 1};
  }
}

// Leaves out repeats and the empty text, and returns how many entries there are.
FOR_SIZE static uint32_t fill_entries(Dictionary *dictionary, size_t text_count) {
  Heap *heap = dictionary->tree->heap;
  Str *texts = HEAP_ARRAY(heap, Str, text_count), rest = buf_view(&dictionary->store);
  for (Str *text = texts; rest.len;) str_split(&rest, '\n', text++);
  uint32_t *order = HEAP_ARRAY(heap, uint32_t, text_count), count = 0;
  sort_order_of_strs(heap, texts, order, text_count, false);
  Entry *entries = dictionary->entries = HEAP_ARRAY(heap, Entry, text_count);
  for (size_t i = 0; i < text_count; i++) {
    Str text = texts[order[i]];
    if (text.len == 0 || (count && str_equal(text, entries[count - 1].text))) continue;
    uint32_t shorter = count - 1;
    while (shorter != NO_ENTRY && !str_starts(text, entries[shorter].text)) {
      shorter = entries[shorter].shorter;
    }
    entries[count++] = (Entry){text, order[i], shorter};
    dictionary->first_cut = MAX(dictionary->first_cut, cut_to_fit(text));
  }
  heap_free(heap, order);
  heap_free(heap, texts);
  return count;
}

FOR_SIZE Dictionary *dictionary_create(const Tree *tree, const Str *patterns, size_t count,
                                       RegexSyntax syntax) {
  size_t most = count;
  for (size_t i = 0; i < count && most <= NEEDLES_MAX; i++) most += str_count(patterns[i], '|');
  unsigned unfit = REGEX_SPACED | REGEX_NOT_EMPTY | REGEX_LONGEST | REGEX_MULTILINE;
  if (most <= NEEDLES_MAX || (tree->flags & unfit)) return NULL;
  Buf store = {.heap = tree->heap};
  bool fits = true;
  for (size_t i = 0; i < count && fits; i++) fits = read_texts(&store, patterns[i], syntax);
  Str all = buf_view(&store);
  size_t text_count = str_count(all, '\n');
  bool has_empty = str_starts(all, STR("\n")) || str_find(all, STR("\n\n"));
  if (!fits || text_count <= NEEDLES_MAX || (has_empty && !(tree->flags & REGEX_WHOLE)) ||
      !prepare_texts(tree, &store)) {
    buf_free(&store);
    return NULL;
  }
  Dictionary *dictionary = HEAP_NEW(tree->heap, Dictionary);
  bool folded = tree->flags & REGEX_IGNORE_CASE;
  *dictionary = (Dictionary){.tree = tree,
                             .first_wins = syntax == REGEX_PERL,
                             .folded = folded,
                             .has_empty = has_empty,
                             .store = store,
                             .case_bits = folded ? UINT64_C(0x2020202020202020) : 0};
  fill_tables(dictionary, fill_entries(dictionary, text_count));
  return dictionary;
}

FOR_SIZE void dictionary_free(Dictionary *dictionary) {
  if (!dictionary) return;
  Heap *heap = dictionary->tree->heap;
  void *blocks[] = {dictionary->store.data, dictionary->entries, dictionary->cuts,
                    dictionary->marks,      dictionary->ranges,  dictionary};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) heap_free(heap, blocks[i]);
}

// Whether the entry starts `rest` or else comes before it. `shared` is how many bytes agree.
static bool is_at_most(const Dictionary *dictionary, Str entry, Str rest, size_t *shared) {
  size_t at = 0, size = MIN(entry.len, rest.len);
  while (at + 16 <= size && !simd_mask(simd_load(entry.data + at) != simd_load(rest.data + at)))
    at += 16;
  uint8_t byte = 0;
  for (; at < size; at++) {
    byte = (uint8_t)rest.data[at];
    if (dictionary->folded && ascii_is_alpha(byte)) byte |= 32;
    if (byte != (uint8_t)entry.data[at]) break;
  }
  work_spend((uint32_t)at / 16);
  *shared = at;
  return at == entry.len || (at < size && (uint8_t)entry.data[at] < byte);
}

// A binary search finds the last entry that does not sort after the text. Every entry that matches
// here is a prefix of that one.
__attribute__((noinline)) static bool match_at(const Dictionary *dictionary, Str text, size_t at,
                                               Range range, RegexSpan *span) {
  const Tree *tree = dictionary->tree;
  if (tree_side_before(tree, text, at) == SIDE_WORD) return false;
  uint32_t index = NO_ENTRY;
  size_t longest = 0;
  for (size_t shared; range.start < range.end;) {
    uint32_t middle = (range.start + range.end) / 2;
    if (is_at_most(dictionary, dictionary->entries[middle].text, str_drop(text, at), &shared)) {
      index = middle;
      longest = shared;
      range.start = middle + 1;
    } else {
      range.end = middle;
    }
  }
  const Entry *best = NULL;
  for (; index != NO_ENTRY; index = dictionary->entries[index].shorter) {
    const Entry *entry = &dictionary->entries[index];
    size_t end = at + entry->text.len;
    work_spend(1);
    if (entry->text.len > longest || (best && entry->order > best->order)) continue;
    if (tree->flags & REGEX_WHOLE ? end < text.len : tree_side_after(tree, text, end) == SIDE_WORD)
      continue;
    best = entry;
    *span = (RegexSpan){at, end};
    if (!dictionary->first_wins) break;
  }
  return best;
}

static inline Bytes16 lots_for(const uint8_t nibbles[2][16], const char *data) {
  Bytes16 bytes = simd_load(data);
  return simd_look_up(simd_load(nibbles[0]), bytes & 15) &
         simd_look_up(simd_load(nibbles[1]), bytes >> 4);
}

// Which of the 16 places from `at` on pass the sieve.
static inline uint32_t sift(const Dictionary *dictionary, Str text, size_t at) {
  if (at + 16 + SIEVE_DEPTH > text.len) return (1u << MIN(text.len - at, 16)) - 1;
  const char *data = text.data + at;
  Bytes16 buckets =
      lots_for(dictionary->sieve[0], data) & lots_for(dictionary->sieve[1], data + 1) &
      lots_for(dictionary->sieve[2], data + 2) & lots_for(dictionary->sieve[3], data + 3);
  return simd_mask(buckets != 0);
}

RegexResult dictionary_search(const Dictionary *dictionary, Str text, size_t from,
                              RegexSpan *span) {
  *span = (RegexSpan){0, 0};
  if (text.len == 0) return dictionary->has_empty ? REGEX_MATCH : REGEX_NO_MATCH;
  bool whole = dictionary->tree->flags & REGEX_WHOLE;
  for (size_t block = from; block < (whole ? 1 : text.len); block += 16) {
    for (uint32_t places = whole ? 1 : sift(dictionary, text, block); places;
         places &= places - 1) {
      size_t at = block + (size_t)__builtin_ctz(places);
      uint32_t mark = mark_for(dictionary, head_at(dictionary, text, at));
      if (LIKELY(!(dictionary->marks[mark / 64] >> mark % 64 & 1))) continue;
      if (work_interrupted(4)) return REGEX_FAILED;
      if (match_at(dictionary, text, at, dictionary->ranges[mark / 64], span)) return REGEX_MATCH;
    }
  }
  return work_interrupted((uint32_t)(text.len - from) / 16) ? REGEX_FAILED : REGEX_NO_MATCH;
}
