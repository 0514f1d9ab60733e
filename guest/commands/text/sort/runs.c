#include "commands/text/sort/runs.h"

#include "commands/kit/scan.h"
#include "lib/base/work.h"

// A line that belongs at most LATENESS_MAX places earlier is moved there. Any other starts a run.
enum { LINES_MIN = 64, RUNS_MAX = 16, LATENESS_MAX = 16, SAMPLES = 16 };

static void turn_round(SortKey *places, size_t count) {
  for (SortKey *low = places, *high = places + count - 1; low < high; low++, high--) {
    uint32_t index = low->index;
    low->index = high->index;
    high->index = index;
  }
}

static __attribute__((noinline)) int compare(const Str *lines, uint32_t a, uint32_t b) {
  return scan_compare(lines[a], lines[b]);
}

static bool mostly_falls(const Str *lines, const SortKey *places, size_t count) {
  int balance = 0;
  for (size_t i = 0, stride = count / (SAMPLES + 1); i < SAMPLES; i++, places += stride) {
    int order = compare(lines, places[0].index, places[MIN(stride, LATENESS_MAX)].index);
    balance += (order > 0) - (order < 0);
  }
  return balance > 0;
}

// Fills `ends` and returns how many runs there are, or 0 if too many or too many lines are late.
static size_t find_runs(const Str *lines, SortKey *places, size_t count, size_t *ends) {
  size_t runs = 0, start = 0, moves = 0;
  Str last = lines[places[0].index];
  for (size_t i = 1; i < count; i++) {
    uint32_t index = places[i].index;
    if (LIKELY(scan_compare(last, lines[index]) <= 0)) {
      last = lines[index];
    } else if (i - start > LATENESS_MAX &&
               compare(lines, places[i - LATENESS_MAX].index, index) > 0) {
      if (runs == RUNS_MAX - 1) return 0;
      ends[runs++] = start = i;
      last = lines[index];
    } else {
      if (moves > 2 * i + count / 16) return 0;
      size_t at = i;
      do places[at].index = places[at - 1].index;
      while (--at > start && compare(lines, places[at - 1].index, index) > 0);
      places[at].index = index;
      moves += i - at;
    }
  }
  ends[runs++] = count;
  return runs;
}

static void merge(const Str *lines, SortKey *to, const SortKey *right, const SortKey *end,
                  uint32_t *left) {
  const uint32_t *left_end = left + (right - to);
  for (ptrdiff_t i = 0; i < right - to; i++) left[i] = to[i].index;
  while (left < left_end && right < end) {
    if (scan_compare(lines[*left], lines[right->index]) <= 0)
      to++->index = *left++;
    else
      to++->index = right++->index;
  }
  while (left < left_end) to++->index = *left++;
}

bool sort_by_runs(const Str *lines, SortKey *places, SortKey *scratch, size_t count, bool reverse) {
  if (count < LINES_MIN) return false;
  if (mostly_falls(lines, places, count)) turn_round(places, count);
  size_t bounds[RUNS_MAX + 1] = {0}, runs = find_runs(lines, places, count, bounds + 1);
  if (runs == 0) return false;
  // The neighbours with the fewest lines between them are merged first.
  for (; runs > 1; runs--) {
    size_t *best = bounds;
    for (size_t *pair = bounds; pair + 2 <= bounds + runs; pair++)
      if (pair[2] - pair[0] < best[2] - best[0]) best = pair;
    if (work_interrupted((uint32_t)(best[2] - best[0]))) break;
    merge(lines, places + best[0], places + best[1], places + best[2], (uint32_t *)scratch);
    memmove(best + 1, best + 2, (size_t)(bounds + runs - best - 1) * sizeof *best);
  }
  if (reverse) turn_round(places, count);
  work_spend((uint32_t)count);
  return true;
}
