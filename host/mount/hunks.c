// The differences between two texts, by Myers's search from both ends. The guest's `diff` would
// need a run of its own, and room in the sandbox for each original.
#include "mount/hunks.h"

// A search that has taken this many edits settles for the furthest that it has come.
enum { CONTEXT = 3, EDITS_MAX = 1024 };

typedef struct {
  AmlaBytes text;
  uint64_t hash;
  bool changed;
} Line;

typedef struct {
  Line *lines;
  int count;
  Line **shared; // those that the other side may have too, which are all that the search sees
  int shared_count;
} Side;

// Of the shared lines: `a` of the old side and `b` of the new.
typedef struct {
  Line **a, **b;
  int a_count, b_count;
} Box;

static Side split_lines(AmlaBytes text) {
  Text lines = {0};
  while (text.size) {
    const char *newline = memchr(text.data, '\n', text.size);
    AmlaBytes line = {text.data, newline ? (size_t)(newline + 1 - text.data) : text.size};
    text_add(&lines, &(Line){line, bytes_hash(line, 0)}, sizeof(Line));
    text = bytes_drop(text, line.size);
  }
  return (Side){(Line *)text_string(&lines), (int)(lines.size / sizeof(Line))};
}

static void find_shared(Side *side, const Side *other) {
  size_t bits = (size_t)other->count * 32 + 8;
  uint8_t *present = NEW_ARRAY(uint8_t, bits / 8);
  for (int i = 0; i < other->count; i++) {
    size_t bit = (size_t)(other->lines[i].hash % bits);
    present[bit / 8] |= (uint8_t)(1 << bit % 8);
  }
  side->shared = NEW_ARRAY(Line *, (size_t)side->count);
  for (int i = 0; i < side->count; i++) {
    size_t bit = (size_t)(side->lines[i].hash % bits);
    side->lines[i].changed = !(present[bit / 8] >> bit % 8 & 1);
    if (!side->lines[i].changed) side->shared[side->shared_count++] = &side->lines[i];
  }
  free(present);
}

static bool is_same(const Line *a, const Line *b) {
  return a->hash == b->hash && bytes_equal(a->text, b->text);
}

// How many of the old lines a path of `edits` edits can pass on diagonal `k`, or -1.
static int advance(Box box, const int *reach, int edits, int k, bool backward) {
  int by_deleting = k > -edits && reach[k - 1] >= 0 ? reach[k - 1] + 1 : -1;
  int by_adding = k < edits ? reach[k + 1] : -1;
  int x = MAX(by_deleting <= box.a_count ? by_deleting : -1,
              by_adding - k <= box.b_count ? by_adding : -1);
  if (edits == 0) x = 0;
  while (x >= 0 && x < box.a_count && x - k < box.b_count &&
         (backward ? is_same(box.a[box.a_count - 1 - x], box.b[box.b_count - 1 - x + k])
                   : is_same(box.a[x], box.b[x - k])))
    x++;
  return x;
}

// A point on a short path through a box whose first lines differ, as do its last.
static void find_middle(Box box, int *room, int *x, int *y) {
  int *forward = room + EDITS_MAX, *backward = forward + 2 * (size_t)EDITS_MAX + 1;
  int delta = box.a_count - box.b_count;
  *x = *y = 0;
  for (int edits = 0; edits < EDITS_MAX; edits++) {
    for (int k = -edits; k <= edits; k += 2) {
      int at = forward[k] = advance(box, forward, edits, k, false);
      bool meets = at >= 0 && delta % 2 && abs(delta - k) < edits && backward[delta - k] >= 0 &&
                   at + backward[delta - k] >= box.a_count;
      if (meets || (at >= 0 && 2 * at - k > *x + *y)) *x = at, *y = at - k;
      if (meets) return;
    }
    for (int k = -edits; k <= edits; k += 2) {
      int at = backward[k] = advance(box, backward, edits, k, true);
      if (at < 0 || delta % 2 || abs(delta - k) > edits || forward[delta - k] < 0 ||
          at + forward[delta - k] < box.a_count)
        continue;
      *x = box.a_count - at, *y = box.b_count - at + k;
      return;
    }
  }
}

// The first part of each split takes at most half of the edits, which bounds the recursion.
static void mark_changes(Box box, int *room) {
  for (int x, y;; box = (Box){box.a + x, box.b + y, box.a_count - x, box.b_count - y}) {
    while (box.a_count && box.b_count && is_same(box.a[0], box.b[0]))
      box = (Box){box.a + 1, box.b + 1, box.a_count - 1, box.b_count - 1};
    while (box.a_count && box.b_count && is_same(box.a[box.a_count - 1], box.b[box.b_count - 1]))
      box.a_count--, box.b_count--;
    if (!box.a_count || !box.b_count) break;
    find_middle(box, room, &x, &y);
    mark_changes((Box){box.a, box.b, x, y}, room);
  }
  for (int i = 0; i < box.a_count; i++) box.a[i]->changed = true;
  for (int i = 0; i < box.b_count; i++) box.b[i]->changed = true;
}

static void write_line(Text *out, char mark, const Line *line) {
  text_char(out, mark);
  text_bytes(out, line->text);
  if (!bytes_end(line->text, BYTES("\n"))) text_put(out, "\n\\ No newline at end of file\n");
}

static void write_range(Text *out, const char *before, int start, int count) {
  text_printf(out, "%s%d", before, start + (count > 0));
  if (count != 1) text_printf(out, ",%d", count);
}

static bool is_changed(const Side *side, int at) {
  return at < side->count && side->lines[at].changed;
}

// How many lines from there on are in both.
static int count_same(const Side *old, const Side *new, int a, int b) {
  int count = 0;
  while (a + count < old->count && !is_changed(old, a + count) && !is_changed(new, b + count))
    count++;
  return count;
}

static void write_hunks(Text *out, const Side *old, const Side *new) {
  Text body = {0};
  int same = count_same(old, new, 0, 0);
  for (int a = same, b = same; a < old->count || b < new->count; a += same, b += same) {
    int shown = MIN(same, CONTEXT);
    int a_start = a -= shown, b_start = b -= shown;
    body.size = 0;
    for (bool goes_on = true;; same -= shown) {
      for (int i = 0; i < shown; i++, b++) write_line(&body, ' ', &old->lines[a++]);
      if (!goes_on) break;
      while (is_changed(old, a)) write_line(&body, '-', &old->lines[a++]);
      while (is_changed(new, b)) write_line(&body, '+', &new->lines[b++]);
      same = count_same(old, new, a, b);
      goes_on = same <= 2 * CONTEXT && (a + same < old->count || b + same < new->count);
      shown = goes_on ? same : MIN(same, CONTEXT);
    }
    write_range(out, "@@ -", a_start, a - a_start);
    write_range(out, " +", b_start, b - b_start);
    text_put(out, " @@\n");
    text_bytes(out, text_view(&body));
  }
  text_free(&body);
}

void hunks_write(Text *out, AmlaBytes before, AmlaBytes after) {
  Side old = split_lines(before), new = split_lines(after);
  find_shared(&old, &new);
  find_shared(&new, &old);
  int *room = NEW_ARRAY(int, 2 * (2 * (size_t)EDITS_MAX + 1));
  mark_changes((Box){old.shared, new.shared, old.shared_count, new.shared_count}, room);
  write_hunks(out, &old, &new);
  void *blocks[] = {room, old.lines, new.lines, (void *)old.shared, (void *)new.shared};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) free(blocks[i]);
}
