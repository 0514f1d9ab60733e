#include "commands/diff/changes.h"
#include "commands/diff/diff.h"
#include "lib/base/for_size.h"
#include "lib/base/simd.h"

static Text split_lines(Heap *heap, Str data) {
  size_t count = str_count(data, '\n') + (data.len && !str_ends(data, STR("\n")));
  Text text = {(const char **)heap_alloc(heap, size_mul(count + 1, sizeof(char *))),
               (int32_t)count};
  const char **next = text.starts;
  *next++ = data.data;
  size_t at = 0;
  for (; at + 16 <= data.len; at += 16)
    for (uint32_t found = simd_match(data.data + at, '\n'); found; found &= found - 1)
      *next++ = data.data + at + __builtin_ctz(found) + 1;
  for (; at < data.len; at++)
    if (data.data[at] == '\n') *next++ = data.data + at + 1;
  text.starts[count] = data.data + data.len;
  work_spend((uint32_t)(data.len / 32));
  return text;
}

static Str without_carriage_returns(Heap *heap, Str data) {
  char *copy = heap_alloc(heap, data.len + 1);
  size_t size = 0;
  for (size_t i = 0; i < data.len; i++)
    if (data.data[i] != '\r' || i + 1 == data.len || data.data[i + 1] != '\n')
      copy[size++] = data.data[i];
  return (Str){copy, size};
}

void diff_expand_tabs(Buf *out, Str line, int64_t tab_size) {
  int64_t column = 0;
  for (size_t i = 0; i < line.len; i++) {
    int64_t width = line.data[i] == '\t' ? tab_size - column % tab_size : 1;
    buf_repeat(out, line.data[i] == '\t' ? ' ' : line.data[i], (size_t)width);
    column += width;
  }
}

static bool ignores_line_ends(const State *state) {
  return state->ignore_trailing || state->ignore_amount || state->ignore_space;
}

// What is left of a line to be compared, under the options that ignore things.
static Str essence(const State *state, Heap *heap, Str line) {
  while (ignores_line_ends(state) && line.len && ascii_is_space(line.data[line.len - 1]))
    line.len--;
  if (!state->ignore_case && !state->ignore_tabs && !state->ignore_amount && !state->ignore_space)
    return line;
  Buf out = {.heap = heap};
  if (state->ignore_tabs) {
    diff_expand_tabs(&out, line, state->tab_size);
    line = buf_view(&out);
  }
  char *kept = out.data ? out.data : heap_alloc(heap, line.len);
  bool drops = state->ignore_space, merges = state->ignore_amount;
  char case_bit = state->ignore_case ? 32 : 0;
  size_t size = 0;
  for (size_t i = 0; i < line.len; i++) {
    char byte = line.data[i];
    if (ascii_is_space(byte) && (drops || merges)) {
      if (drops || (size && kept[size - 1] == ' ')) continue;
      byte = ' ';
    }
    kept[size++] = (char)(byte | (ascii_is_alpha(byte) ? case_bit : 0));
  }
  return (Str){kept, size};
}

// Numbers distinct lines from 1, without copying them as a Map would.
typedef struct {
  uint32_t hash, class;
} Slot;

typedef struct {
  Slot *slots;
  Str *lines;
  uint32_t mask, count;
} Classes;

// Texts are mostly alike, so the line's class is often the one after `previous`.
static uint32_t class_of(Classes *classes, Str line, uint32_t previous) {
  if (previous < classes->count && str_equal(classes->lines[previous + 1], line))
    return previous + 1;
  uint32_t hash = str_hash(line);
  for (uint32_t i = hash & classes->mask;; i = (i + 1) & classes->mask) {
    Slot *slot = &classes->slots[i];
    if (!slot->class) {
      *slot = (Slot){hash, ++classes->count};
      classes->lines[slot->class] = line;
      return slot->class;
    }
    if (slot->hash == hash && str_equal(classes->lines[slot->class], line)) return slot->class;
    work_spend(1);
  }
}

// Leaves out the lines that both texts start and end with, but for a margin.
static int32_t trim_ends(const State *state, const Text texts[2], Side sides[2]) {
  int32_t shorter = MIN(texts[OLD].count, texts[NEW].count);
  int32_t margin = (int32_t)MIN(MAX(state->context, state->horizon), shorter);
  int32_t head = 0;
  while (head < shorter && str_equal(text_line(&texts[OLD], head), text_line(&texts[NEW], head)))
    head++;
  head = MAX(head - margin, 0);
  int32_t tail = 0;
  while (tail < shorter - head && str_equal(text_line(&texts[OLD], texts[OLD].count - tail - 1),
                                            text_line(&texts[NEW], texts[NEW].count - tail - 1)))
    tail++;
  tail = MAX(tail - margin, 0);
  for (int side = OLD; side <= NEW; side++) sides[side].count = texts[side].count - head - tail;
  return head;
}

static uint32_t classify(const State *state, Heap *heap, const Text texts[2], int32_t head,
                         Side sides[2]) {
  size_t total = (size_t)sides[OLD].count + (size_t)sides[NEW].count;
  size_t size = 16;
  while (size < total + total / 4) size *= 2;
  Classes classes = {HEAP_ARRAY(heap, Slot, size),
                     heap_alloc(heap, size_mul(total + 1, sizeof(Str))), (uint32_t)size - 1, 0};
  for (int side = OLD; side <= NEW; side++) {
    uint32_t *row = HEAP_ARRAY(heap, uint32_t, (size_t)sides[side].count);
    for (int32_t i = 0; i < sides[side].count && !work_interrupted(5); i++)
      row[i] = class_of(&classes, essence(state, heap, text_line(&texts[side], head + i)),
                        i ? row[i - 1] : 0);
    sides[side].classes = row;
    sides[side].changed = HEAP_ARRAY(heap, bool, (size_t)sides[side].count + 2) + 1;
  }
  heap_free(heap, classes.slots);
  heap_free(heap, classes.lines);
  return classes.count + 1;
}

FOR_SIZE static bool is_ignored(Task *task, const Text texts[2], const Change *change) {
  const State *state = task->state;
  for (int side = OLD; side <= NEW; side++) {
    for (int32_t i = change->start[side]; i < change->end[side]; i++) {
      Str line = without_newline(text_line(&texts[side], i));
      if (state->ignore_blank && !(ignores_line_ends(state) ? str_trim(line) : line).len) continue;
      RegexResult result = state->ignored ? regex_test(state->ignored, line) : REGEX_NO_MATCH;
      if (result == REGEX_FAILED) command_error(task, TROUBLE, "%s", regex_failure(state->ignored));
      if (result != REGEX_MATCH) return false;
    }
  }
  return true;
}

bool diff_compare(Task *task, Heap *heap, Comparison *comparison) {
  const State *state = task->state;
  for (int side = OLD; side <= NEW; side++) {
    Str data = comparison->sources[side].data;
    if (state->strip_cr) data = without_carriage_returns(heap, data);
    comparison->texts[side] = split_lines(heap, data);
  }
  Side sides[2];
  int32_t head = trim_ends(state, comparison->texts, sides);
  changes_mark(heap, sides, classify(state, heap, comparison->texts, head, sides), state->minimal);

  bool differ = false;
  for (int32_t at[2] = {0, 0};
       !work.interrupted && (at[OLD] < sides[OLD].count || at[NEW] < sides[NEW].count);) {
    Change change;
    bool changed = sides[OLD].changed[at[OLD]] || sides[NEW].changed[at[NEW]];
    for (int side = OLD; side <= NEW; side++) {
      change.start[side] = head + at[side];
      while (sides[side].changed[at[side]]) at[side]++;
      change.end[side] = head + at[side]++;
    }
    if (!changed) continue;
    change.ignored = is_ignored(task, comparison->texts, &change);
    differ = differ || !change.ignored;
    vec_push(heap, &comparison->changes, change);
  }
  return differ;
}
