#include "shell/data/array.h"

#include "lib/base/work.h"

static Array *create(size_t count) {
  Array *array = heap_alloc(&sh_heap, sizeof *array);
  *array = (Array){.refs = 1, .count = count, .cap = count};
  if (count) array->ring = heap_alloc(&sh_heap, size_mul(count, sizeof(Element)));
  return array;
}

Array *sh_array_from(const Text *values, size_t count) {
  Array *array = create(count);
  for (size_t i = 0; i < count; i++) array->ring[i] = (Element){(int64_t)i, text_retain(values[i])};
  return array;
}

void sh_array_release(Array *array) {
  if (!array || --array->refs > 0) return;
  for (size_t i = 0; i < array->count; i++)
    text_release(array_wrap(array, array->start + i)->value);
  heap_free(&sh_heap, array->ring);
  if (array->map.entries) {
    MAP_EACH (entry, &array->map) text_release(entry->value);
    map_free(&sh_heap, &array->map);
  }
  heap_free(&sh_heap, array);
}

Array *sh_array_own(Array **shared) {
  Array *old = *shared;
  if (old && old->refs == 1) return old;
  Array *array = *shared = create(old ? old->count : 0);
  if (!old) return array;
  work_spend((uint32_t)array_count(old));
  for (size_t i = 0; i < old->count; i++) {
    array->ring[i] = *array_at(old, i);
    text_retain(array->ring[i].value);
  }
  MAP_EACH (entry, &old->map) {
    map_put(&sh_heap, &array->map, map_key(entry))->value = text_retain(entry->value);
  }
  old->refs--;
  return array;
}

size_t sh_array_position(const Array *array, int64_t index) {
  size_t low = 0, high = array ? array->count : 0;
  if (high == 0) return 0;
  uint64_t guess = (uint64_t)index - (uint64_t)array_at(array, 0)->index;
  if (guess < high && array_at(array, (size_t)guess)->index == index) return (size_t)guess;
  if (index > array_at(array, high - 1)->index) return high;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (array_at(array, middle)->index < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static Element *element_with(const Array *array, size_t position, int64_t index) {
  Element *element = array && position < array->count ? array_at(array, position) : NULL;
  return element && element->index == index ? element : NULL;
}

Text sh_array_get(const Array *array, int64_t index) {
  const Element *element = element_with(array, sh_array_position(array, index), index);
  return element ? element->value : NULL;
}

Text sh_array_lookup(const Array *array, Str key) {
  return array ? map_get(&array->map, key) : NULL;
}

// Carries elements across the free slots, the shorter way round, until those lie before `position`.
static void turn_to(Array *array, size_t position) {
  size_t count = array->count, cap = array->cap;
  if (position == count) position = 0;
  if (position == array->turn) return;
  size_t ahead = (position + count - array->turn) % count;
  bool forward = ahead <= count / 2;
  array->turn = position;
  for (size_t left = forward ? ahead : count - ahead, size; left; left -= size) {
    size_t start = array->start, end = (start + count) % cap;
    if (forward) {
      size = MIN(left, cap - MAX(start, end));
      memmove(array->ring + end, array->ring + start, size * sizeof(Element));
      array->start = (start + size) % cap;
    } else {
      if (!start) start = cap;
      if (!end) end = cap;
      size = MIN(left, MIN(start, end));
      memmove(array->ring + start - size, array->ring + end - size, size * sizeof(Element));
      array->start = start - size;
    }
    work_spend((uint32_t)(size / 16));
  }
}

// For a ring that is full.
static void grow(Array *array) {
  size_t count = array->count, start = array->start;
  array->ring = vec_grow(&sh_heap, array->ring, &array->cap, count + 1, sizeof(Element));
  if (!start) return;
  array->start += array->cap - count;
  memmove(array->ring + array->start, array->ring + start, (count - start) * sizeof(Element));
}

static Text *insert(Array *array, size_t position, int64_t index) {
  if (array->count == array->cap) grow(array);
  turn_to(array, position);
  Element *element = array_wrap(array, array->start + array->count++);
  array->turn = position + 1 < array->count ? position + 1 : 0;
  *element = (Element){index, NULL};
  return &element->value;
}

Text *sh_array_slot(Array **shared, int64_t index) {
  Array *array = sh_array_own(shared);
  size_t position = sh_array_position(array, index);
  Element *element = element_with(array, position, index);
  return element ? &element->value : insert(array, position, index);
}

Text *sh_array_key_slot(Array **array, Str key) {
  return (Text *)&map_put(&sh_heap, &sh_array_own(array)->map, key)->value;
}

void sh_array_push(Array **array, Text value) {
  text_replace(sh_array_slot(array, array_end(*array)), value);
}

void sh_array_remove(Array **shared, int64_t index) {
  size_t position = sh_array_position(*shared, index);
  if (!element_with(*shared, position, index)) return;
  Array *array = sh_array_own(shared);
  turn_to(array, position);
  text_release(array->ring[array->start].value);
  array->start = (array->start + 1) % array->cap;
  if (position == --array->count) array->turn = 0;
}

void sh_array_remove_key(Array **array, Str key) {
  if (*array) text_release(map_remove(&sh_heap, &sh_array_own(array)->map, key));
}

// Scripts print associative arrays unsorted, so the order is worth matching. It is that of a
// chained table with the FNV-1 hash, which starts with 1,024 buckets and quadruples at two per
// bucket. New entries go first in their chain, so each growth turns the chains round.
enum { FIRST_BUCKETS = 1024, GROWTH = 4, LOAD = 2 };

typedef struct {
  const MapEntry *entry;
  uint32_t hash, next; // `next` counts from 1
} Link;

static uint32_t fnv1(const char *key) {
  uint32_t hash = 2166136261u;
  for (; *key; key++) hash = (hash * 16777619u) ^ (uint32_t)(int32_t)(signed char)*key;
  return hash;
}

static void chain(Link *links, uint32_t *buckets, uint32_t size, uint32_t number) {
  uint32_t *bucket = &buckets[links[number].hash & (size - 1)];
  links[number].next = *bucket;
  *bucket = number;
}

const MapEntry **sh_array_entries(Heap *heap, const Array *array) {
  size_t total = array_count(array);
  const MapEntry **order = HEAP_ARRAY(heap, const MapEntry *, total + 1);
  if (total == 0) return order;
  work_spend((uint32_t)total * 4 + 50);
  Link *links = HEAP_ARRAY(heap, Link, total + 1);
  uint32_t size = FIRST_BUCKETS, count = 0;
  uint32_t *buckets = HEAP_ARRAY(heap, uint32_t, size);
  MAP_EACH (entry, &array->map) {
    if (count >= size * LOAD) {
      uint32_t *larger = HEAP_ARRAY(heap, uint32_t, (size_t)size *GROWTH);
      for (uint32_t i = 0; i < size; i++) {
        for (uint32_t number = buckets[i], next; number; number = next) {
          next = links[number].next;
          chain(links, larger, size * GROWTH, number);
        }
      }
      heap_free(heap, buckets);
      buckets = larger;
      size *= GROWTH;
    }
    links[++count] = (Link){entry, fnv1(entry->key), 0};
    chain(links, buckets, size, count);
  }
  count = 0;
  for (uint32_t i = 0; i < size; i++)
    for (uint32_t number = buckets[i]; number; number = links[number].next)
      order[count++] = links[number].entry;
  heap_free(heap, buckets);
  heap_free(heap, links);
  return order;
}
