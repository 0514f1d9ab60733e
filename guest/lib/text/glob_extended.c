// Patterns with groups. Each item maps the set of offsets where a match may have got to onto the
// next such set, so no offset is tried twice.
#include "lib/base/work.h"
#include "lib/text/glob_parts.h"

enum { GROUP_DEPTH_MAX = 200 };

// In rising order.
typedef VEC(size_t) Offsets;

typedef struct {
  Heap heap;
  Str text;
  unsigned flags;
  size_t depth;
} Matcher;

static bool opens_group(Str pattern) {
  return pattern.len > 1 && pattern.data[1] == '(' && pattern.data[0] &&
         strchr("?*+@!", pattern.data[0]);
}

// The offset of the first ")", or with `bar` of the first "|", that is outside inner groups.
static size_t find_outer(Str pattern, bool bar) {
  size_t depth = 0;
  size_t i = 0;
  for (; i < pattern.len; i += glob_item_size(str_drop(pattern, i), 0)) {
    char byte = pattern.data[i];
    if (work_interrupted(1)) return pattern.len;
    if (depth == 0 && byte == (bar ? '|' : ')')) break;
    if (byte == '(') depth++;
    if (byte == ')' && depth > 0) depth--;
  }
  return i;
}

// The size of a leading group, or 0.
static size_t group_size(Str pattern) {
  if (!opens_group(pattern)) return 0;
  size_t close = 2 + find_outer(str_drop(pattern, 2), false);
  return close < pattern.len ? close + 1 : 0;
}

bool glob_has_group(Str pattern) {
  size_t paren = 0;
  while (paren < pattern.len && pattern.data[paren] != '(') paren++;
  if (paren == pattern.len) return false;
  for (; pattern.len && !work.interrupted; pattern = str_drop(pattern, glob_item_size(pattern, 0)))
    if (group_size(pattern)) return true;
  return false;
}

// A wildcard cannot start at the dot of a hidden name.
static bool is_guarded(const Matcher *matcher, size_t offset) {
  return offset == 0 && (matcher->flags & GLOB_PERIOD) && str_starts(matcher->text, STR("."));
}

// Frees `extra`.
static void unite(Matcher *matcher, Offsets *set, Offsets extra) {
  size_t kept = set->count;
  while (kept > 0 && extra.count && set->items[kept - 1] >= extra.items[0]) kept--;
  Offsets tail = {0};
  for (size_t i = kept; i < set->count; i++) vec_push(&matcher->heap, &tail, set->items[i]);
  set->count = kept;
  size_t a = 0;
  size_t b = 0;
  while (a < tail.count || b < extra.count) {
    bool from_tail = b == extra.count || (a < tail.count && tail.items[a] < extra.items[b]);
    size_t offset = from_tail ? tail.items[a++] : extra.items[b++];
    if (!set->count || vec_last(set) != offset) vec_push(&matcher->heap, set, offset);
  }
  work_spend((uint32_t)(a + b));
  vec_free(&matcher->heap, &tail);
  vec_free(&matcher->heap, &extra);
}

static Offsets copy_of(Matcher *matcher, Offsets set) {
  Offsets copy = {0};
  for (size_t i = 0; i < set.count; i++) vec_push(&matcher->heap, &copy, set.items[i]);
  work_spend((uint32_t)set.count);
  return copy;
}

// Every character boundary from `start` on that is not in `except`.
static Offsets all_from(Matcher *matcher, size_t start, Offsets except) {
  Offsets set = {0};
  size_t skipped = 0;
  for (size_t at = start; !work_interrupted(1);) {
    if (skipped < except.count && except.items[skipped] == at)
      skipped++;
    else
      vec_push(&matcher->heap, &set, at);
    if (at == matcher->text.len) break;
    at = glob_next_character(matcher->text, at, matcher->flags);
  }
  return set;
}

static Offsets match_sequence(Matcher *matcher, Str pattern, Offsets starts);

static Offsets match_choices(Matcher *matcher, Str choices, Offsets starts) {
  Offsets ends = {0};
  for (;;) {
    size_t size = find_outer(choices, true);
    unite(matcher, &ends,
          match_sequence(matcher, str_take(choices, size), copy_of(matcher, starts)));
    if (size == choices.len) return ends;
    choices = str_drop(choices, size + 1);
  }
}

static bool contains(Offsets set, size_t offset) {
  size_t low = 0;
  size_t high = set.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (set.items[middle] < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low < set.count && set.items[low] == offset;
}

static Offsets match_repeats(Matcher *matcher, Str choices, Offsets starts) {
  Offsets ends = {0};
  Offsets fresh = match_choices(matcher, choices, starts);
  while (fresh.count && !work.interrupted) {
    Offsets next = match_choices(matcher, choices, fresh);
    unite(matcher, &ends, fresh);
    fresh = next;
    fresh.count = 0;
    for (size_t i = 0; i < next.count; i++)
      if (!contains(ends, next.items[i])) fresh.items[fresh.count++] = next.items[i];
  }
  vec_free(&matcher->heap, &fresh);
  return ends;
}

static Offsets match_others(Matcher *matcher, Str choices, Offsets starts) {
  Offsets ends = {0};
  for (size_t i = 0; i < starts.count && !work.interrupted; i++) {
    if (is_guarded(matcher, starts.items[i])) continue;
    Offsets matched = match_choices(matcher, choices, (Offsets){starts.items + i, 1, 1});
    unite(matcher, &ends, all_from(matcher, starts.items[i], matched));
    vec_free(&matcher->heap, &matched);
  }
  return ends;
}

static Offsets match_group(Matcher *matcher, Str group, Offsets starts) {
  Offsets ends = {0};
  if (matcher->depth == GROUP_DEPTH_MAX) {
    work_hit_limit(AMLA_LIMIT_RECURSION, "a pattern's groups nest more than %d deep",
                   GROUP_DEPTH_MAX);
    return ends;
  }
  char kind = group.data[0];
  Str choices = {group.data + 2, group.len - 3};
  matcher->depth++;
  if (kind == '!')
    ends = match_others(matcher, choices, starts);
  else if (kind == '*' || kind == '+')
    ends = match_repeats(matcher, choices, starts);
  else
    ends = match_choices(matcher, choices, starts);
  matcher->depth--;
  if (kind == '*' || kind == '?') unite(matcher, &ends, copy_of(matcher, starts));
  return ends;
}

static Offsets match_star(Matcher *matcher, Offsets starts) {
  size_t first = is_guarded(matcher, starts.items[0]) ? 1 : 0;
  return first < starts.count ? all_from(matcher, starts.items[first], (Offsets){0}) : (Offsets){0};
}

static void match_item(Matcher *matcher, Str item, Offsets *offsets) {
  bool wildcard = item.data[0] == '?' || item.data[0] == '[';
  size_t kept = 0;
  for (size_t i = 0; i < offsets->count && !work_interrupted(1); i++) {
    Str pattern = item;
    Str text = str_drop(matcher->text, offsets->items[i]);
    if (!text.len || (wildcard && is_guarded(matcher, offsets->items[i]))) continue;
    if (glob_take_character(&pattern, &text, matcher->flags))
      offsets->items[kept++] = matcher->text.len - text.len;
  }
  offsets->count = kept;
}

// Takes over `starts`.
static Offsets match_sequence(Matcher *matcher, Str pattern, Offsets starts) {
  while (pattern.len && starts.count && !work_interrupted(1)) {
    size_t group = group_size(pattern);
    Str item = str_take(pattern, group ? group : glob_item_size(pattern, matcher->flags));
    pattern = str_drop(pattern, item.len);
    if (group || item.data[0] == '*') {
      Offsets ends = group ? match_group(matcher, item, starts) : match_star(matcher, starts);
      vec_free(&matcher->heap, &starts);
      starts = ends;
    } else {
      match_item(matcher, item, &starts);
    }
  }
  return starts;
}

bool glob_extended_prefix(Str pattern, Str text, unsigned flags, GlobExtent extent, Str *match) {
  Matcher matcher = {.text = text, .flags = flags};
  Offsets ends = {0};
  vec_push(&matcher.heap, &ends, 0);
  ends = match_sequence(&matcher, pattern, ends);
  bool found = ends.count && (extent != GLOB_WHOLE || vec_last(&ends) == text.len);
  if (found) *match = str_take(text, extent == GLOB_SHORTEST ? ends.items[0] : vec_last(&ends));
  heap_destroy(&matcher.heap);
  return found;
}
