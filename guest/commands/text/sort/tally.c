#include "commands/text/sort/tally.h"

#include "commands/kit/scan.h"

// Equal lines are merged into one with a count. That starts once there are enough lines to gain
// from it, and stops if too few of them repeat or their hashes collide too often.
enum { TEXT_MIN = 4096, FIRST_TRIAL_LINES = 1 << 11, TRIAL_LINES = 1 << 15, PROBES_MAX = 64 };

typedef struct TallySlot {
  uint32_t hash, number; // the line's index plus 1, or 0
} Slot;

static inline uint32_t hash_line(Str line) {
  uint64_t hash = line.len, word;
  size_t at = 0;
  for (; at + 8 <= line.len; at += 8) {
    memcpy(&word, line.data + at, 8);
    hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15u;
  }
  memcpy(&word, line.data + at, 8);
  word &= (UINT64_C(1) << 8 * (line.len - at)) - 1;
  hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15u;
  return (uint32_t)((hash ^ hash >> 32) * 0x9E3779B97F4A7C15u >> 32);
}

static void grow(Heap *heap, Tally *tally) {
  uint32_t count = MAX(4 * tally->slot_count, 1024);
  Slot *slots = HEAP_ARRAY(heap, Slot, count);
  for (uint32_t i = 0; i < tally->slot_count; i++) {
    if (!tally->slots[i].number) continue;
    uint32_t at = tally->slots[i].hash;
    while (slots[at & (count - 1)].number) at++;
    slots[at & (count - 1)] = tally->slots[i];
  }
  heap_free(heap, tally->slots);
  tally->slots = slots;
  tally->slot_count = count;
}

// False if merging should end.
static inline bool merge_line(Heap *heap, Tally *tally, Str line) {
  Strs *lines = &tally->store.lines;
  uint32_t hash = hash_line(line), probes = 0;
  Slot *slot;
  for (; (slot = &tally->slots[(hash + probes) & (tally->slot_count - 1)])->number; probes++) {
    if (slot->hash == hash && scan_equal(lines->items[slot->number - 1], line)) {
      tally->counts.items[slot->number - 1]++;
      tally->repeats++;
      return true;
    }
  }
  vec_push(heap, lines, line_store_copy(heap, &tally->store, line));
  while (tally->counts.count < lines->count) vec_push(heap, &tally->counts, 1);
  *slot = (Slot){hash, (uint32_t)lines->count};
  uint64_t allowed = MIN(FIRST_TRIAL_LINES + 64 * tally->repeats, TRIAL_LINES + tally->repeats);
  if (probes > PROBES_MAX || lines->count > allowed) return false;
  if (lines->count > tally->slot_count / 2) grow(heap, tally);
  return true;
}

void tally_add(Task *task, Tally *tally, Str text) {
  Heap *heap = &task->heap;
  char delimiter = task->feed->delimiter;
  if (tally->merging && !tally->slots && text.len >= TEXT_MIN) grow(heap, tally);
  for (Str line; tally->merging && tally->slots && scan_line(&text, delimiter, &line);) {
    tally->merging = merge_line(heap, tally, line);
  }
  if (text.len > 0) line_store_add(task, &tally->store, task->feed->file, text, delimiter);
}
