// Myers's algorithm in linear space ("An O(ND) Difference Algorithm and Its Variations", 1986).
#include "commands/diff/changes.h"

#include "lib/base/work.h"

// Before the search, lines that the other side lacks are set aside, and with them some common lines
// (blank ones, braces) that lie in their midst and would only give accidental matches.
typedef enum { KEPT, UNMATCHED, COMMON } Fate;

enum { SEARCH_COST_MIN = 4096 };

// A power of two near the square root.
static int32_t rough_root(int32_t number) {
  int32_t root = 1;
  while ((number >>= 2) > 0) root *= 2;
  return root;
}

// Keeps the common lines at one end of a run, up to where unmatched lines take over.
static void keep_edge(uint8_t *edge, ptrdiff_t direction, int32_t length) {
  int32_t unmatched = 0;
  for (int32_t i = 0; i < length && unmatched < 3; i++) {
    uint8_t *fate = edge + i * direction;
    if (i >= 8 && *fate == UNMATCHED) return;
    unmatched = *fate == UNMATCHED ? unmatched + 1 : 0;
    if (*fate == COMMON) *fate = KEPT;
  }
}

// The run starts and ends with an unmatched line.
static void settle_run(uint8_t *run, int32_t length) {
  int32_t common = 0;
  for (int32_t i = 0; i < length; i++) common += run[i] == COMMON;
  int32_t longest_dropped = common > length / 4 ? 0 : rough_root(length / 4);
  for (int32_t start = 0; start < length; start++) {
    int32_t end = start;
    while (run[end] == COMMON) end++;
    if (end - start > longest_dropped) memset(run + start, KEPT, (size_t)(end - start));
    start = end;
  }
  keep_edge(run, 1, length);
  keep_edge(run + length - 1, -1, length);
}

static void choose_fates(Heap *heap, const Side *side, const Side *other, uint32_t class_count,
                         uint8_t *fates) {
  int32_t *counts = HEAP_ARRAY(heap, int32_t, class_count);
  for (int32_t i = 0; i < other->count; i++) counts[other->classes[i]]++;
  int32_t many = 5 * rough_root(side->count / 64);
  for (int32_t i = 0; i < side->count; i++) {
    int32_t matches = counts[side->classes[i]];
    if (matches == 0)
      fates[i] = UNMATCHED;
    else if (matches > many)
      fates[i] = COMMON;
  }
  heap_free(heap, counts);
  for (int32_t start = 0; start < side->count; start++) {
    if (fates[start] == COMMON) fates[start] = KEPT;
    if (fates[start] == KEPT) continue;
    int32_t end = start;
    while (end < side->count && fates[end] != KEPT) end++;
    while (fates[end - 1] == COMMON) fates[--end] = KEPT;
    settle_run(fates + start, end - start);
    start = end - 1;
  }
}

// The lines that take part in the search.
typedef struct {
  uint32_t *classes;
  int32_t *origins, count;
} Row;

static Row make_row(Heap *heap, Side *side, const Side *other, uint32_t class_count, bool minimal) {
  size_t count = (size_t)side->count;
  uint8_t *fates = HEAP_ARRAY(heap, uint8_t, count);
  if (!minimal) choose_fates(heap, side, other, class_count, fates);
  Row row = {HEAP_ARRAY(heap, uint32_t, count), HEAP_ARRAY(heap, int32_t, count), 0};
  for (int32_t i = 0; i < side->count; i++) {
    side->changed[i] = fates[i] != KEPT;
    if (side->changed[i]) continue;
    row.classes[row.count] = side->classes[i];
    row.origins[row.count++] = i;
  }
  heap_free(heap, fates);
  return row;
}

// A part of the edit graph, still to be solved. Diagonal d holds the points with x - y = d.
typedef struct {
  int32_t x0, y0, x1, y1;
  bool exact;
} Subproblem;

// How far the paths from one corner have got: an x for every other diagonal from `low` to `high`.
typedef struct {
  int32_t *reach, low, high;
} Frontier;

typedef struct {
  const uint32_t *a, *b;
  Frontier forward, backward;
  int32_t cost_max;
} Search;

typedef struct {
  int32_t x, y;
  bool exact_before, exact_after;
} Split;

static void widen(Frontier *front, const Subproblem *box, int32_t unreached) {
  if (front->low > box->x0 - box->y1)
    front->reach[--front->low - 1] = unreached;
  else
    front->low++;
  if (front->high < box->x1 - box->y0)
    front->reach[++front->high + 1] = unreached;
  else
    front->high--;
}

static bool advance_forward(Search *search, const Subproblem *box, bool may_meet, Split *split) {
  widen(&search->forward, box, -1);
  const Frontier other = search->backward;
  int32_t *reach = search->forward.reach;
  for (int32_t d = search->forward.high, low = search->forward.low; d >= low; d -= 2) {
    int32_t x = MAX(reach[d - 1] + 1, reach[d + 1]);
    while (x < box->x1 && x - d < box->y1 && search->a[x] == search->b[x - d]) x++;
    reach[d] = x;
    if (may_meet && d >= other.low && d <= other.high && other.reach[d] <= x) {
      *split = (Split){x, x - d, true, true};
      return true;
    }
  }
  return false;
}

static bool advance_backward(Search *search, const Subproblem *box, bool may_meet, Split *split) {
  widen(&search->backward, box, INT32_MAX);
  const Frontier other = search->forward;
  int32_t *reach = search->backward.reach;
  for (int32_t d = search->backward.high, low = search->backward.low; d >= low; d -= 2) {
    int32_t x = MIN(reach[d - 1], reach[d + 1] - 1);
    while (x > box->x0 && x - d > box->y0 && search->a[x - 1] == search->b[x - d - 1]) x--;
    reach[d] = x;
    if (may_meet && d >= other.low && d <= other.high && x <= other.reach[d]) {
      *split = (Split){x, x - d, true, true};
      return true;
    }
  }
  return false;
}

// When the search has cost too much: the point that is furthest from its corner.
static Split best_so_far(const Search *search, const Subproblem *box) {
  Split ahead = {box->x0 - 1, box->y0, true, false};
  for (int32_t d = search->forward.high; d >= search->forward.low; d -= 2) {
    int32_t x = MIN(MIN(search->forward.reach[d], box->x1), box->y1 + d);
    if (2 * x - d > ahead.x + ahead.y) ahead = (Split){x, x - d, true, false};
  }
  Split behind = {box->x1 + 1, box->y1, false, true};
  for (int32_t d = search->backward.high; d >= search->backward.low; d -= 2) {
    int32_t x = MAX(MAX(search->backward.reach[d], box->x0), box->y0 + d);
    if (2 * x - d < behind.x + behind.y) behind = (Split){x, x - d, false, true};
  }
  bool ahead_wins = box->x1 + box->y1 - behind.x - behind.y < ahead.x + ahead.y - box->x0 - box->y0;
  return ahead_wins ? ahead : behind;
}

static Split find_middle(Search *search, const Subproblem *box) {
  int32_t first = search->forward.low = search->forward.high = box->x0 - box->y0;
  int32_t last = search->backward.low = search->backward.high = box->x1 - box->y1;
  search->forward.reach[first] = box->x0;
  search->backward.reach[last] = box->x1;
  bool odd = (first - last) % 2 != 0;
  Split split = {0};
  for (int32_t cost = 1; !work_interrupted((uint32_t)cost); cost++) {
    if (advance_forward(search, box, odd, &split) || advance_backward(search, box, !odd, &split))
      break;
    if (!box->exact && cost >= search->cost_max) return best_so_far(search, box);
  }
  return split;
}

static void search_rows(Heap *heap, Side sides[2], const Row rows[2], bool minimal) {
  int32_t diagonals = rows[0].count + rows[1].count + 3;
  int32_t *reach = HEAP_ARRAY(heap, int32_t, 2 * (size_t)diagonals) + rows[1].count + 1;
  Search search = {rows[0].classes,
                   rows[1].classes,
                   {reach, 0, 0},
                   {reach + diagonals, 0, 0},
                   MAX(SEARCH_COST_MIN, 2 * rough_root(diagonals))};
  VEC(Subproblem) boxes = {0};
  vec_push(heap, &boxes, (Subproblem){0, 0, rows[0].count, rows[1].count, minimal});
  while (boxes.count && !work_interrupted(10)) {
    Subproblem box = vec_pop(&boxes);
    for (; box.x0 < box.x1 && box.y0 < box.y1 && search.a[box.x0] == search.b[box.y0]; box.y0++)
      box.x0++;
    for (; box.x0 < box.x1 && box.y0 < box.y1 && search.a[box.x1 - 1] == search.b[box.y1 - 1];
         box.y1--)
      box.x1--;
    if (box.x0 == box.x1 || box.y0 == box.y1) {
      for (int32_t x = box.x0; x < box.x1; x++) sides[0].changed[rows[0].origins[x]] = true;
      for (int32_t y = box.y0; y < box.y1; y++) sides[1].changed[rows[1].origins[y]] = true;
      continue;
    }
    Split split = find_middle(&search, &box);
    vec_push(heap, &boxes, (Subproblem){split.x, split.y, box.x1, box.y1, split.exact_after});
    vec_push(heap, &boxes, (Subproblem){box.x0, box.y0, split.x, split.y, split.exact_before});
  }
}

// A run of changed lines, and the line of the other side that is paired with the one after it.
typedef struct {
  Side *side;
  const bool *other;
  int32_t start, end, partner;
} Run;

static void slide_up(Run *run) {
  run->side->changed[--run->start] = true;
  run->side->changed[--run->end] = false;
  do run->partner--;
  while (run->other[run->partner]);
}

// Joins the runs that it meets. Returns the last `end` at which the other side has changes too.
static int32_t slide_up_and_down(Run *run) {
  const uint32_t *classes = run->side->classes;
  bool *changed = run->side->changed;
  while (run->start > 0 && classes[run->start - 1] == classes[run->end - 1]) {
    slide_up(run);
    while (changed[run->start - 1]) run->start--;
  }
  int32_t facing = run->other[run->partner - 1] ? run->end : run->side->count;
  while (run->end < run->side->count && classes[run->start] == classes[run->end]) {
    changed[run->start++] = false;
    changed[run->end] = true;
    while (changed[run->end]) run->end++;
    for (run->partner++; run->other[run->partner]; run->partner++) facing = run->end;
  }
  return facing;
}

// A run between equal lines could lie in several places. It goes where it joins other runs, or
// faces one on the other side, or else as late as it can.
static void slide_runs(Side *side, const bool *other) {
  Run run = {.side = side, .other = other};
  while (run.end < side->count && !work.interrupted) {
    while (other[run.partner]) run.partner++;
    if (!side->changed[run.end]) {
      run.end++;
      run.partner++;
      continue;
    }
    run.start = run.end;
    while (side->changed[run.end]) run.end++;
    int32_t facing = run.end;
    for (int32_t length = 0; length != run.end - run.start && !work_interrupted(10);) {
      length = run.end - run.start;
      facing = slide_up_and_down(&run);
    }
    while (facing < run.end) slide_up(&run);
  }
}

void changes_mark(Heap *heap, Side sides[2], uint32_t class_count, bool minimal) {
  Row rows[2];
  for (int i = 0; i < 2; i++) rows[i] = make_row(heap, &sides[i], &sides[!i], class_count, minimal);
  search_rows(heap, sides, rows, minimal);
  for (int i = 0; i < 2; i++) slide_runs(&sides[i], sides[!i].changed);
}
