#include "lib/base/sort.h"

#include "lib/base/buf.h"
#include "lib/base/work.h"

typedef struct {
  size_t item_size;
  SortCompare *compare;
  void *context;
  char *scratch;
  bool interrupted;
} Merger;

static inline void copy_item(char *to, const char *from, size_t size) {
  size_t at = 0;
  for (; at + 4 <= size; at += 4) memcpy(to + at, from + at, 4);
  for (; at < size; at++) to[at] = from[at];
}

static inline bool in_order(Merger *merger, const char *first, const char *second) {
  if (work_interrupted(1)) merger->interrupted = true;
  return merger->interrupted || merger->compare(first, second, merger->context) <= 0;
}

// Its depth is the logarithm of `count`.
static void merge_sort(Merger *merger, char *items, size_t count) {
  if (count < 2 || merger->interrupted) return;
  size_t size = merger->item_size, left_size = count / 2 * size;
  char *right = items + left_size, *end = items + count * size;
  if (count > 3) merge_sort(merger, items, count / 2);
  if (count > 2) merge_sort(merger, right, count - count / 2);
  if (count > 8 && in_order(merger, right - size, right)) return;

  char *left = merger->scratch, *left_end = left + left_size;
  if (left_size > 64) {
    memcpy(left, items, left_size);
  } else {
    copy_item(left, items, left_size);
  }
  for (char *to = items; left < left_end; to += size) {
    char **from = right == end || in_order(merger, left, right) ? &left : &right;
    copy_item(to, *from, size);
    *from += size;
  }
}

void sort_stable(Heap *heap, void *items, size_t count, size_t item_size, SortCompare *compare,
                 void *context) {
  if (count < 2) return;
  char *scratch = heap_alloc(heap, size_mul(count / 2, item_size));
  Merger merger = {item_size, compare, context, scratch, false};
  merge_sort(&merger, items, count);
  heap_free(heap, scratch);
}

enum { INSERTION_MAX = 32, WIDE_DIGITS_FROM = 1 << 14, NARROW_BITS = 8, WIDE_BITS = 11 };

static void insertion_sort(SortKey *keys, size_t count) {
  for (size_t i = 1; i < count; i++) {
    SortKey moved = keys[i];
    size_t at = i;
    for (; at > 0 && keys[at - 1].key > moved.key; at--) keys[at] = keys[at - 1];
    keys[at] = moved;
  }
}

// A radix sort from the highest bit in which the keys differ. Each level takes at least
// NARROW_BITS of the 64, which bounds the depth.
void sort_keys(SortKey *keys, SortKey *scratch, size_t count) {
  if (count <= INSERTION_MAX) {
    insertion_sort(keys, count);
    return;
  }
  uint64_t first = keys[0].key, differing = 0;
  for (size_t i = 1; i < count; i++) differing |= keys[i].key ^ first;
  if (work_interrupted((uint32_t)count / 2) || differing == 0) return;

  int bits = count >= WIDE_DIGITS_FROM ? WIDE_BITS : NARROW_BITS;
  int shift = MAX(64 - __builtin_clzll(differing) - bits, 0);
  uint32_t mask = (1u << bits) - 1;
  uint32_t ends[1 << WIDE_BITS];
  memset(ends, 0, sizeof ends[0] << bits);
  for (size_t i = 0; i < count; i++) ends[keys[i].key >> shift & mask]++;
  uint32_t start = 0;
  for (uint32_t digit = 0; digit <= mask; digit++) {
    uint32_t size = ends[digit];
    ends[digit] = start;
    start += size;
  }
  for (size_t i = 0; i < count; i++) scratch[ends[keys[i].key >> shift & mask]++] = keys[i];
  memcpy(keys, scratch, count * sizeof *keys);
  if ((differing & ((UINT64_C(1) << shift) - 1)) == 0) return;

  start = 0;
  for (uint32_t digit = 0; digit <= mask; digit++) {
    if (ends[digit] - start > 1) sort_keys(keys + start, scratch, ends[digit] - start);
    start = ends[digit];
  }
}

// A text's key holds CHUNK of its bytes, then how many there were, or MORE if others follow.
enum { CHUNK = 7, MORE = 8 };

static inline uint64_t chunk_key(Str text, size_t depth) {
  size_t left = text.len - depth;
  uint64_t bytes = 0;
  if (left >= MORE) {
    memcpy(&bytes, text.data + depth, 8);
    return (__builtin_bswap64(bytes) & ~UINT64_C(0xFF)) | MORE;
  }
  if (text.len >= 8 && left > 0) {
    memcpy(&bytes, text.data + text.len - 8, 8);
    return __builtin_bswap64(bytes) << (64 - 8 * left) | left;
  }
  for (size_t i = 0; i < left; i++) {
    bytes |= (uint64_t)(unsigned char)text.data[depth + i] << (56 - 8 * i);
  }
  return bytes | left;
}

// Keys whose texts agree in their first `depth` bytes.
typedef struct {
  size_t start, end, depth;
} Group;

void sort_keys_by_text(Heap *heap, SortKey *keys, SortKey *scratch, size_t count, const Str *texts,
                       bool reverse) {
  uint64_t flip = reverse ? UINT64_MAX : 0;
  VEC(Group) pending = {0};
  Group group = {0, count, 0};
  while (!work_interrupted((uint32_t)(group.end - group.start))) {
    for (size_t i = group.start; i < group.end; i++) {
      keys[i].key = chunk_key(texts[keys[i].index], group.depth) ^ flip;
    }
    sort_keys(keys + group.start, scratch, group.end - group.start);
    for (size_t start = group.start, end; start < group.end; start = end) {
      uint64_t key = keys[start].key;
      for (end = start; end < group.end && keys[end].key == key; end++) keys[end].key = start;
      if (end - start > 1 && ((key ^ flip) & 0xFF) == MORE) {
        vec_push(heap, &pending, (Group){start, end, group.depth + CHUNK});
      }
    }
    if (pending.count == 0) break;
    group = vec_pop(&pending);
  }
  vec_free(heap, &pending);
}

void sort_order_of_strs(Heap *heap, const Str *texts, uint32_t *order, size_t count, bool reverse) {
  SortKey *keys = heap_alloc(heap, size_mul(count, 2 * sizeof *keys));
  for (size_t i = 0; i < count; i++) keys[i].index = (uint32_t)i;
  sort_keys_by_text(heap, keys, keys + count, count, texts, reverse);
  for (size_t i = 0; i < count; i++) order[i] = keys[i].index;
  heap_free(heap, keys);
}

void sort_strs(Heap *heap, Str *items, size_t count) {
  if (count < 2) return;
  Str *texts = heap_alloc(heap, size_mul(count, sizeof *texts + sizeof(uint32_t)));
  uint32_t *order = (uint32_t *)(texts + count);
  memcpy(texts, items, count * sizeof *texts);
  sort_order_of_strs(heap, texts, order, count, false);
  for (size_t i = 0; i < count; i++) items[i] = texts[order[i]];
  heap_free(heap, texts);
}

void sort_words(Heap *heap, char **items, size_t count) {
  if (count < 2) return;
  Str *texts = heap_alloc(heap, size_mul(count, sizeof *texts));
  for (size_t i = 0; i < count; i++) texts[i] = str_from(items[i]);
  sort_strs(heap, texts, count);
  for (size_t i = 0; i < count; i++) items[i] = (char *)texts[i].data;
  heap_free(heap, texts);
}
