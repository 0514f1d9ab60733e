#include "commands/text/fmt/breaks.h"

#include "lib/base/work.h"

enum {
  LINE_COST = 70 * 70,
  SHORT_FACTOR = 100, // for the square of the distance from the goal
  RAGGED_FACTOR = 50, // and from the next line's length
  WIDOW_COST = 200 * 200,
  ORPHAN_COST = 150 * 150,
  ABBREVIATION_COST = 600 * 600,
  SENTENCE_BONUS = 50 * 50,
  PUNCTUATION_BONUS = 40 * 40,
  OPENING_BONUS = 40 * 40,
  LATER_LINE_BONUS = 3 * 3
};

static inline int64_t square(int64_t value) {
  enum { BOUND = 1 << 20 };
  return LIKELY((uint64_t)(value + BOUND) <= 2 * BOUND) ? value * value : (int64_t)BOUND * BOUND;
}

static int64_t cost_of_break_before(const Word *words, size_t at) {
  int64_t cost = LINE_COST;
  if (at > 0) {
    const Word *before = &words[at - 1];
    if (before->period) {
      cost += before->ends_sentence ? -SENTENCE_BONUS : ABBREVIATION_COST;
    } else if (before->punctuated) {
      cost -= PUNCTUATION_BONUS;
    } else if (at > 1 && words[at - 2].ends_sentence) {
      cost += WIDOW_COST / (before->length + 2);
    }
  }
  if (words[at].opens) return cost - OPENING_BONUS;
  return words[at].ends_sentence ? cost + ORPHAN_COST / (words[at].length + 2) : cost;
}

void breaks_choose(Word *words, size_t count, const Layout *layout) {
  words[count].cost = 0;
  for (size_t start = count; start-- > 0;) {
    Word *word = &words[start];
    int64_t best = INT64_MAX;
    int64_t length = (start == 0 ? layout->first_indent : layout->other_indent) + word->length;
    for (size_t next = start + 1;; next++) {
      int64_t cost = words[next].cost;
      if (next < count) cost += SHORT_FACTOR * square(layout->goal - length);
      if (next < count && words[next].next_line < count) {
        cost += RAGGED_FACTOR * square(length - words[next].line_length);
      }
      if (start == 0 && layout->previous_length > 0) {
        cost += RAGGED_FACTOR * square(length - layout->previous_length);
      }
      if (cost < best) {
        best = cost;
        word->next_line = next;
        word->line_length = length;
      }
      if (next == count) break;
      length += words[next - 1].space + words[next].length;
      if (length >= layout->width) break;
    }
    word->cost = best + cost_of_break_before(words, start);
    work_spend((uint32_t)(word->next_line - start));
  }
}

size_t breaks_split_point(const Word *words, size_t count) {
  size_t point = count;
  int64_t best = INT64_MAX;
  for (size_t at = words[0].next_line; at < count; at = words[at].next_line) {
    int64_t cost = words[at].cost - words[words[at].next_line].cost;
    if (cost < best) {
      point = at;
      best = cost;
    }
    best += LATER_LINE_BONUS;
  }
  return point;
}
