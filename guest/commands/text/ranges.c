#include "commands/text/ranges.h"

#include "commands/kit/arguments.h"
#include "lib/base/sort.h"

static int compare_starts(const void *a, const void *b, void *context) {
  (void)context;
  const Range *left = a, *right = b;
  return (left->first > right->first) - (left->first < right->first);
}

static void merge_overlaps(Heap *heap, Ranges *ranges) {
  sort_stable(heap, ranges->items, ranges->count, sizeof(Range), compare_starts, NULL);
  size_t kept = 0;
  for (size_t i = 1; i < ranges->count; i++) {
    Range *latest = &ranges->items[kept], next = ranges->items[i];
    if (next.first <= latest->last) {
      latest->last = MAX(latest->last, next.last);
    } else {
      ranges->items[++kept] = next;
    }
  }
  ranges->count = kept + 1;
}

static bool parse_range(Task *task, const char **at, RangesKind kind, Range *range) {
  bool fields = kind == RANGES_OF_FIELDS;
  *range = (Range){1, RANGE_OPEN};
  bool has_first = take_digits(at, &range->first), has_dash = **at == '-', has_last = false;
  if (has_dash) {
    ++*at;
    has_last = take_digits(at, &range->last);
  } else {
    range->last = range->first;
  }
  if (**at == '-') {
    command_usage_error(task, "invalid %s range", fields ? "field" : "byte or character");
  } else if (**at && **at != ',' && !ascii_is_blank(**at)) {
    command_usage_error(task, "invalid %s %s", fields ? "field value" : "byte/character position",
                        quoted_value(task, *at));
  } else if (range->first == 0 || (!has_first && !has_dash)) {
    command_usage_error(task, "%s are numbered from 1",
                        fields ? "fields" : "byte/character positions");
  } else if (!has_first && !has_last) {
    command_usage_error(task, "invalid range with no endpoint: -");
  } else if (range->last < range->first) {
    command_usage_error(task, "invalid decreasing range");
  } else if (range->first == RANGE_OPEN || (has_last && range->last == RANGE_OPEN)) {
    command_usage_error(task, "%s is too large", fields ? "field number" : "byte/character offset");
  } else {
    return true;
  }
  return false;
}

bool ranges_parse(Task *task, const char *text, RangesKind kind, Ranges *ranges) {
  do {
    Range range;
    if (!parse_range(task, &text, kind, &range)) return false;
    vec_push(&task->heap, ranges, range);
  } while (*text++);
  merge_overlaps(&task->heap, ranges);
  return true;
}

Ranges ranges_complement(Heap *heap, const Ranges *ranges) {
  Ranges gaps = {0};
  int64_t covered = 0;
  for (size_t i = 0; i < ranges->count; i++) {
    Range range = ranges->items[i];
    if (range.first > covered + 1) vec_push(heap, &gaps, (Range){covered + 1, range.first - 1});
    covered = range.last;
  }
  if (covered != RANGE_OPEN) vec_push(heap, &gaps, (Range){covered + 1, RANGE_OPEN});
  return gaps;
}

bool ranges_contain(const Ranges *ranges, int64_t number) {
  for (size_t i = 0; i < ranges->count && ranges->items[i].first <= number; i++) {
    if (number <= ranges->items[i].last) return true;
  }
  return false;
}
