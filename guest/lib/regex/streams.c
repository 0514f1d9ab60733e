// A stream has a bit for each byte of a window of the text, such as whether it is in a set. The
// chain becomes a row of steps, each of which moves marks over one stream. Run backward from marks
// everywhere, they leave a mark wherever a match starts. Run forward from one of those, they leave
// the highest mark where that match ends.
#include "lib/regex/streams.h"

#include "lib/base/for_size.h"
#include "lib/base/work.h"
#include "lib/regex/chain.h"

enum { WORDS = 64, STEPS_MAX = 40, STREAMS_MAX = 20, WIDTH_MAX = 32 };
// How many bits an unaligned word is sure to hold, from any bit of its first byte on.
enum { REACH = 56 };
// The first two streams.
enum { NEWLINES, WORD_BYTES };

// The word after the window's last is zero.
typedef uint64_t Bits[WORDS + 1];

typedef struct {
  uint8_t rows[16]; // as in ByteSet
  uint32_t width;   // how many members in a row a bit stands for, or 0 for an assertion
  uint32_t sides;   // where an assertion holds, as in Link
} Test;

typedef enum { STEP_TAKE, STEP_OPTION, STEP_STAR } StepKind;

typedef struct {
  StepKind kind;
  uint32_t width;
  const uint64_t *bits;
} Step;

struct RegexStreams {
  Regex *regex;
  // Streams know only ASCII. With these, a line with other characters may hold further matches, or
  // its matches may be false.
  bool has_wide_sets, looks_at_words;
  bool takes_word_bytes;
  size_t shortest; // no match has fewer bytes
  size_t step_count, stream_count;
  Step steps[STEPS_MAX];
  Test tests[STREAMS_MAX];
  Bits bits[STREAMS_MAX], starts, matched, wide;
  RegexSpan found[64 * WORDS];
};

FOR_SIZE static bool add_step(RegexStreams *streams, StepKind kind, Test test) {
  size_t i = 0;
  while (i < streams->stream_count && memcmp(&streams->tests[i], &test, sizeof test) != 0) i++;
  if (i == STREAMS_MAX || streams->step_count == STEPS_MAX) return false;
  streams->stream_count = MAX(streams->stream_count, i + 1);
  streams->tests[i] = test;
  streams->takes_word_bytes |= i == WORD_BYTES;
  streams->steps[streams->step_count++] = (Step){kind, test.width, streams->bits[i]};
  return true;
}

FOR_SIZE static bool add_link(RegexStreams *streams, const Link *link) {
  Test test = {0};
  // Groups are not reported, but a match whose bounds are moved would be wrong.
  if (link->kind == LINK_SAVE) return link->value >= 2;
  if (link->kind == LINK_ASSERT || link->kind == LINK_EDGE) {
    streams->looks_at_words |= link->kind == LINK_ASSERT;
    uint32_t edge = link->value ? 0x1111 << SIDE_EDGE : 0xF << 4 * SIDE_EDGE;
    test.sides = link->kind == LINK_ASSERT ? link->value : edge;
    return add_step(streams, STEP_TAKE, test);
  }
  streams->shortest += link->min;
  streams->has_wide_sets |= link->members.wide != 0;
  memcpy(test.rows, link->members.rows, sizeof test.rows);
  test.rows['\n'] &= 0xFE;
  for (uint32_t left = link->min; left; left -= test.width) {
    test.width = MIN(left, WIDTH_MAX);
    if (!add_step(streams, STEP_TAKE, test)) return false;
  }
  test.width = 1;
  if (link->max == UINT32_MAX) return add_step(streams, STEP_STAR, test);
  for (uint32_t count = link->min; count < link->max; count++) {
    if (!add_step(streams, STEP_OPTION, test)) return false;
  }
  return true;
}

FOR_SIZE RegexStreams *streams_create(Regex *regex, const Tree *tree) {
  Chain *chain = chain_create(tree, NULL, false);
  if (!chain) return NULL;
  RegexStreams *streams = heap_alloc(tree->heap, sizeof *streams);
  memset(streams, 0, offsetof(RegexStreams, found));
  streams->regex = regex;
  streams->stream_count = WORD_BYTES + 1;
  streams->tests[NEWLINES].rows['\n'] = 1;
  streams->tests[NEWLINES].width = streams->tests[WORD_BYTES].width = 1;
  for (int byte = 0; byte < 128; byte++)
    streams->tests[WORD_BYTES].rows[byte % 16] |= (uint8_t)(ascii_is_word(byte) << byte / 16);
  const Link *link = chain->links;
  while (link->kind != LINK_MATCH && add_link(streams, link)) link++;
  bool fits = link->kind == LINK_MATCH;
  chain_free(chain);
  if (fits) return streams;
  heap_free(tree->heap, streams);
  return NULL;
}

// Word `i` of the stream, moved down by under 64 bits.
static inline uint64_t ahead(const uint64_t *bits, size_t i, uint32_t by) {
  return bits[i] >> by | bits[i + 1] << 1 << (63 - by);
}

static void find_members(const Test *test, const char *data, size_t words, uint64_t *bits) {
  Bytes16 rows = simd_load(test->rows);
  uint32_t used = simd_mask(rows != 0), low = (uint32_t)__builtin_ctz(used | 1 << 15);
  if (used == 1u << low && __builtin_popcount(test->rows[low]) == 1) {
    uint8_t byte = (uint8_t)(16 * (uint32_t)__builtin_ctz(test->rows[low]) + low);
    for (size_t i = 0; i < words; i++) bits[i] = simd_match64(data + 64 * i, byte);
  } else {
    for (size_t i = 0; i < words; i++, data += 64) {
      bits[i] = ~simd_mask64(
          byte_set_lacks(rows, simd_load(data)), byte_set_lacks(rows, simd_load(data + 16)),
          byte_set_lacks(rows, simd_load(data + 32)), byte_set_lacks(rows, simd_load(data + 48)));
    }
  }
  bits[words] = 0;
  for (uint32_t have = 1; have < test->width; have *= 2) {
    for (size_t i = 0; i < words; i++) bits[i] &= ahead(bits, i, MIN(have, test->width - have));
  }
}

// `sides` has a bit for each Side.
static inline uint64_t on_sides(uint32_t sides, uint64_t edges, uint64_t words) {
  return (edges & -(uint64_t)(sides >> SIDE_EDGE & 1)) |
         (words & -(uint64_t)(sides >> SIDE_WORD & 1)) |
         (~(edges | words) & -(uint64_t)(sides >> SIDE_OTHER & 1));
}

static void find_holding(const RegexStreams *streams, uint32_t sides, size_t words,
                         uint64_t *bits) {
  uint64_t edge_carry = 1, word_carry = 0;
  for (size_t i = 0; i < words; i++) {
    uint64_t edges = streams->bits[NEWLINES][i], word = streams->bits[WORD_BYTES][i];
    uint64_t after_edge = edges << 1 | edge_carry, after_word = word << 1 | word_carry;
    bits[i] = (after_edge & on_sides(sides >> 4 * SIDE_EDGE, edges, word)) |
              (after_word & on_sides(sides >> 4 * SIDE_WORD, edges, word)) |
              (~(after_edge | after_word) & on_sides(sides >> 4 * SIDE_OTHER, edges, word));
    edge_carry = edges >> 63;
    word_carry = word >> 63;
  }
}

static void step_back(Step step, size_t words, uint64_t *marks) {
  if (step.kind != STEP_STAR) {
    uint64_t kept = step.kind == STEP_OPTION ? UINT64_MAX : 0;
    for (size_t i = 0; i < words; i++)
      marks[i] = (ahead(marks, i, step.width) & step.bits[i]) | (marks[i] & kept);
    return;
  }
  for (uint64_t carry = 0; words--;) {
    uint64_t run = step.bits[words], spread = marks[words] | (carry << 63 & run);
#ifdef __clang__
#pragma clang loop unroll(full)
#endif
    for (int by = 1; by < 64; by *= 2) {
      spread |= spread >> by & run;
      run &= run >> by;
    }
    marks[words] = carry = spread;
  }
}

// Moves each mark to the newline that ends its line, as the carry of an addition.
static void move_to_newlines(const uint64_t *newlines, const uint64_t *marks, size_t words,
                             uint64_t *to) {
  uint64_t carry = 0;
  for (size_t i = 0; i < words; i++) {
    uint64_t within = ~newlines[i], moved = marks[i] & within, sum = within + moved + carry;
    carry = (moved | (within & ~sum)) >> 63;
    to[i] = (sum | marks[i]) & newlines[i];
  }
}

static void fill_streams(RegexStreams *streams, const char *data, size_t words) {
  for (size_t i = 0; i < streams->stream_count; i++) {
    const Test *test = &streams->tests[i];
    if (test->width == 0)
      find_holding(streams, test->sides, words, streams->bits[i]);
    else if (i != WORD_BYTES || streams->looks_at_words || streams->takes_word_bytes)
      find_members(test, data, words, streams->bits[i]);
  }
  memset(streams->starts, 0xFF, sizeof streams->starts);
  for (size_t i = streams->step_count; i--;) step_back(streams->steps[i], words, streams->starts);
  move_to_newlines(streams->bits[NEWLINES], streams->starts, words, streams->matched);
  if (!streams->has_wide_sets && !streams->looks_at_words) return;
  for (size_t i = 0; i < words; i++, data += 64) {
    streams->wide[i] = simd_mask64((Test16)simd_load(data), (Test16)simd_load(data + 16),
                                   (Test16)simd_load(data + 32), (Test16)simd_load(data + 48));
  }
  move_to_newlines(streams->bits[NEWLINES], streams->wide, words, streams->wide);
}

// REACH bits, from bit `at` on.
static inline uint64_t bits_at(const uint64_t *bits, size_t at) {
  uint64_t word;
  memcpy(&word, (const char *)bits + at / 8, sizeof word);
  return word >> at % 8 & ((UINT64_C(1) << REACH) - 1);
}

// The size of the match that starts at `at`, or 0 if it may go beyond REACH.
static inline size_t measure(const RegexStreams *streams, size_t at) {
  uint64_t marks = 1, beyond = 0;
  for (const Step *step = streams->steps, *end = step + streams->step_count; step < end; step++) {
    uint64_t bits = bits_at(step->bits, at), taken = marks & bits;
    beyond |= marks >> (REACH - step->width);
    if (step->kind == STEP_TAKE)
      marks = taken << step->width;
    else
      marks |= step->kind == STEP_STAR ? (taken + bits) ^ bits : taken << 1;
  }
  return beyond || marks >> REACH ? 0 : 63 - (size_t)__builtin_clzll(marks);
}

// Writes the line's matches at `to` and returns their end, or NULL if the search failed.
static RegexSpan *add_matches(RegexStreams *streams, Str lines, RegexSpan line, bool is_doubtful,
                              RegexSpan *to) {
  for (size_t at = line.start; at < line.end;) {
    RegexSpan match = {at, at};
    if (!is_doubtful) {
      uint64_t starts = bits_at(streams->starts, at);
      at += starts ? (size_t)__builtin_ctzll(starts) : REACH;
      if (!starts || at >= line.end) continue;
      match = (RegexSpan){at, at + measure(streams, at)};
    }
    if (match.end == at) {
      RegexResult result =
          regex_search(streams->regex, regex_text(lines, line), at - line.start, &match, 1);
      if (result != REGEX_MATCH) return result == REGEX_NO_MATCH ? to : NULL;
      match = (RegexSpan){line.start + match.start, line.start + match.end};
    }
    *to++ = match;
    at = match.end;
  }
  return to;
}

bool regex_find_all(RegexStreams *streams, Str lines, bool wants_matches, RegexFound *found) {
  size_t words = MIN(lines.len / 64, WORDS), start = 0, line_count = 0;
  fill_streams(streams, lines.data, words);
  RegexSpan *to = streams->found;
  for (size_t i = 0; i < words; i++) {
    uint64_t matched = streams->matched[i], doubtful = streams->wide[i];
    if (!wants_matches && !streams->looks_at_words) doubtful &= ~matched;
    for (uint64_t ends = streams->bits[NEWLINES][i]; ends; ends &= ends - 1) {
      size_t bit = (size_t)__builtin_ctzll(ends);
      RegexSpan line = {start, 64 * i + bit};
      start = line.end + 1;
      line_count++;
      bool is_match = matched >> bit & 1, is_doubtful = doubtful >> bit & 1;
      if (wants_matches) {
        if (is_match || is_doubtful) to = add_matches(streams, lines, line, is_doubtful, to);
        if (!to) return false;
        continue;
      }
      if (UNLIKELY(is_doubtful) && line.end - line.start >= streams->shortest) {
        RegexResult result = regex_test(streams->regex, regex_text(lines, line));
        if (result == REGEX_FAILED) return false;
        is_match = result == REGEX_MATCH;
      }
      *to = line;
      to += is_match;
    }
  }
  *found = (RegexFound){streams->found, (size_t)(to - streams->found), line_count, start};
  return !work_interrupted((uint32_t)(words * (2 + streams->step_count / 4) + found->count / 2));
}
