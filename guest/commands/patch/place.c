#include "commands/patch/patch.h"

static int64_t edge_context(const Hunk *hunk, bool at_end) {
  size_t count = hunk->lines.count;
  size_t size = 0;
  while (size < count && hunk->lines.items[at_end ? count - 1 - size : size].kind == ' ') size++;
  return (int64_t)size;
}

int64_t hunk_context(const Hunk *hunk) {
  return MAX(edge_context(hunk, false), edge_context(hunk, true));
}

static bool skip_blanks(Str *text) {
  size_t size = text->len;
  while (text->len && ascii_is_blank(text->data[0])) *text = str_drop(*text, 1);
  return text->len < size;
}

static bool is_line_end(Str text) { return !text.len || text.data[0] == '\n'; }

static bool equal_but_for_blanks(Str a, Str b) {
  for (;; a = str_drop(a, 1), b = str_drop(b, 1)) {
    bool both_or_neither = skip_blanks(&a) == skip_blanks(&b);
    if (is_line_end(a) || is_line_end(b)) return is_line_end(a) && is_line_end(b);
    if (!both_or_neither || a.data[0] != b.data[0]) return false;
  }
}

// `loose` says how many lines at the start and at the end need not match.
static bool matches_at(const Target *target, const Hunk *hunk, int64_t place,
                       const int64_t *loose) {
  int64_t checked_end = hunk->count[OLD] - loose[1];
  if (place < 0 || place + checked_end > (int64_t)target->lines.count) return false;
  const HunkLine *line = hunk->lines.items;
  for (int64_t i = 0; i < checked_end; line++) {
    if (work_interrupted(2)) return false;
    if (line->kind == '+') continue;
    Str text = target->lines.items[place + i];
    if (i++ >= loose[0] &&
        !(target->loose_blanks ? equal_but_for_blanks : str_equal)(text, line->text))
      return false;
  }
  return true;
}

int64_t hunk_locate(const Target *target, const Hunk *hunk, int64_t fuzz) {
  int64_t guess = hunk->start[OLD] + target->offset;
  if (hunk->count[OLD] == 0) return MAX(guess, 0);
  int64_t count = (int64_t)target->lines.count;
  int64_t leading = edge_context(hunk, false);
  int64_t context = hunk_context(hunk);
  int64_t loose[] = {fuzz + leading - context, fuzz + edge_context(hunk, true) - context};
  // Less context at one end means that the hunk touched that end of the file.
  bool at_start = loose[0] < 0 && hunk->start[OLD] == 0;
  bool at_end = loose[1] < 0;
  for (int i = 0; i < 2; i++) loose[i] = MAX(loose[i], 0);
  if (at_start) return target->copied <= leading && matches_at(target, hunk, 0, loose) ? 0 : -1;
  int64_t last = count - hunk->count[OLD] + loose[1];
  if (at_end) return last >= target->copied && matches_at(target, hunk, last, loose) ? last : -1;
  for (int64_t distance = MAX(guess - last, 0);
       (guess + distance <= last || guess - distance >= target->copied) && !work_interrupted(1);
       distance++) {
    if (matches_at(target, hunk, guess + distance, loose)) return guess + distance;
    if (guess - distance >= target->copied && matches_at(target, hunk, guess - distance, loose))
      return guess - distance;
  }
  return -1;
}

static void append_line(Buf *result, Str line) {
  if (result->len && result->data[result->len - 1] != '\n') buf_byte(result, '\n');
  buf_str(result, line);
}

void target_copy_up_to(Target *target, int64_t line) {
  while (target->copied < MIN(line, (int64_t)target->lines.count))
    append_line(&target->result, target->lines.items[target->copied++]);
}

bool hunk_apply(Target *target, const Hunk *hunk, int64_t place) {
  if (place + edge_context(hunk, false) < target->copied) return false;
  for (size_t i = 0; i < hunk->lines.count; i++) {
    const HunkLine *line = &hunk->lines.items[i];
    if (line->kind != ' ') target_copy_up_to(target, place);
    if (line->kind == '+')
      append_line(&target->result, line->text);
    else
      place++;
    if (line->kind == '-') target->copied = place;
  }
  target->growth += hunk->count[NEW] - hunk->count[OLD];
  return true;
}
