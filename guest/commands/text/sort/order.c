// Lines are sorted by their first key alone, then each run of ties by the next key, and so on.
// So a key is found and read once for a line, and only if it is needed.
#include "commands/text/sort/order.h"

#include "commands/kit/scan.h"
#include "commands/text/sort/runs.h"
#include "lib/base/for_size.h"

typedef struct {
  Ordering *ordering;
  const Str *lines;
  SortKey *places, *scratch;
  size_t count;
  Str *texts; // by index: the text of the key that the line is being sorted by
  const Key *key;
} Sorting;

static int compare_texts(const Key *key, Str a, Str b) {
  return key->flags & KEY_REVERSE ? key_compare(key, b, a) : key_compare(key, a, b);
}

int ordering_compare(Ordering *ordering, Str a, Str b) {
  for (size_t i = 0; i < ordering->keys.count; i++) {
    const Key *key = &ordering->keys.items[i];
    Buf *stores = ordering->stores;
    stores[0].len = stores[1].len = 0;
    int order = compare_texts(key, key_text(key, a, &stores[0]), key_text(key, b, &stores[1]));
    if (order) return order;
  }
  return 0;
}

static int compare_places(const void *a, const void *b, void *context) {
  const Sorting *sorting = context;
  Str left = sorting->texts[((const SortKey *)a)->index];
  Str right = sorting->texts[((const SortKey *)b)->index];
  work_spend((uint32_t)MIN(left.len, right.len) / 8);
  return compare_texts(sorting->key, left, right);
}

static size_t end_of_ties(const SortKey *places, size_t start, size_t count) {
  size_t end = start + 1;
  while (end < count && places[end].key == places[start].key) end++;
  return end;
}

static const Str *find_texts(Sorting *sorting, const SortKey *places, size_t count) {
  Ordering *ordering = sorting->ordering;
  if (!sorting->texts) {
    sorting->texts = heap_alloc(ordering->heap, size_mul(sorting->count, sizeof(Str)));
  }
  Buf *store = &ordering->stores[0];
  store->len = 0;
  for (size_t i = 0; i < count; i++) {
    size_t index = places[i].index;
    sorting->texts[index] = key_text(sorting->key, sorting->lines[index], store);
  }
  // The store may have moved as it grew.
  const char *at = store->data;
  for (size_t i = 0; i < count && (sorting->key->flags & KEY_REWRITES); i++) {
    Str *text = &sorting->texts[places[i].index];
    text->data = at;
    at += text->len;
  }
  return sorting->texts;
}

// The next three give equal lines the same `key`, and others different ones. This one is slow, so
// it compares only one of each distinct text.
FOR_SIZE static void sort_by_comparing(Sorting *sorting, SortKey *places, size_t count,
                                       uint64_t base) {
  Heap *heap = sorting->ordering->heap;
  sort_keys_by_text(heap, places, sorting->scratch, count, find_texts(sorting, places, count),
                    false);
  SortKey *distinct = sorting->scratch; // `key` holds the start and the end of its run of places
  size_t distinct_count = 0;
  for (size_t start = 0, end; start < count; start = end) {
    end = end_of_ties(places, start, count);
    distinct[distinct_count++] = (SortKey){(uint64_t)start << 32 | end, places[start].index};
  }
  sort_stable(heap, distinct, distinct_count, sizeof *distinct, compare_places, sorting);
  uint64_t rank = 0;
  for (size_t i = 0; i < distinct_count; i++) {
    rank += i > 0 && compare_places(&distinct[i - 1], &distinct[i], sorting) != 0;
    for (size_t at = (size_t)(distinct[i].key >> 32); at < (uint32_t)distinct[i].key; at++) {
      places[at].key = rank << 32 | places[at].index;
    }
  }
  if (distinct_count > 1) sort_keys(places, sorting->scratch, count);
  for (size_t i = 0; i < count; i++) places[i].key = base + (places[i].key >> 32);
}

static void sort_by_rank(Sorting *sorting, SortKey *places, size_t count) {
  const Key *key = sorting->key;
  uint64_t flip = key->flags & KEY_REVERSE ? UINT64_MAX : 0;
  Buf *store = &sorting->ordering->stores[0];
  for (size_t i = 0; i < count; i++) {
    store->len = 0;
    places[i].key = key_rank(key, key_text(key, sorting->lines[places[i].index], store)) ^ flip;
    if (work_interrupted(2)) return;
  }
  sort_keys(places, sorting->scratch, count);
  for (size_t start = 0, end; start < count; start = end) {
    end = end_of_ties(places, start, count);
    if (end - start > 1 && (places[start].key ^ flip) & 1) {
      sort_by_comparing(sorting, places + start, end - start, start);
      continue;
    }
    for (size_t i = start; i < end; i++) places[i].key = start;
  }
}

// Lines that tie as wholes are the same, so no later key can tell them apart.
static bool sort_if_nearly_ordered(Sorting *sorting, SortKey *places, size_t count) {
  const Str *lines = sorting->lines;
  if (!key_is_whole_line(sorting->key) ||
      !sort_by_runs(lines, places, sorting->scratch, count, sorting->key->flags & KEY_REVERSE))
    return false;
  bool marks_ties = sorting->ordering->marks_ties;
  for (size_t i = 0; i < count && marks_ties; i++) {
    bool is_tie = i > 0 && scan_equal(lines[places[i - 1].index], lines[places[i].index]);
    places[i].key = is_tie ? places[i - 1].key : (uint64_t)(places + i - sorting->places);
  }
  return true;
}

static void sort_by_text(Sorting *sorting, SortKey *places, size_t count) {
  const Key *key = sorting->key;
  const Str *texts = key_is_whole_line(key) ? sorting->lines : find_texts(sorting, places, count);
  sort_keys_by_text(sorting->ordering->heap, places, sorting->scratch, count, texts,
                    key->flags & KEY_REVERSE);
}

// Recurses once for each key.
static void sort_from_key(Sorting *sorting, SortKey *places, size_t count, size_t level) {
  if (count < 2 || level == sorting->ordering->keys.count) {
    for (size_t i = 0; i < count; i++) places[i].key = (uint64_t)(places - sorting->places);
    return;
  }
  sorting->key = &sorting->ordering->keys.items[level];
  if (sorting->key->flags & KEY_KINDS) {
    sort_by_rank(sorting, places, count);
  } else {
    if (sort_if_nearly_ordered(sorting, places, count)) return;
    sort_by_text(sorting, places, count);
  }
  if (level + 1 == sorting->ordering->keys.count && !sorting->ordering->marks_ties) return;
  for (size_t start = 0, end; start < count && !work_interrupted(1); start = end) {
    end = end_of_ties(places, start, count);
    if (end - start == 1)
      places[start].key = (uint64_t)(places + start - sorting->places);
    else
      sort_from_key(sorting, places + start, end - start, level + 1);
  }
}

void ordering_sort(Ordering *ordering, const Str *lines, SortKey *places, size_t count) {
  Sorting sorting = {.ordering = ordering, .lines = lines, .places = places, .count = count};
  sorting.scratch = heap_alloc(ordering->heap, size_mul(count, sizeof *places));
  sort_from_key(&sorting, places, count, 0);
  heap_free(ordering->heap, sorting.scratch);
  heap_free(ordering->heap, sorting.texts);
}
