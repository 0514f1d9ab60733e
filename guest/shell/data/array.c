#include "shell/data/array.h"

#include "lib/work.h"

Array *sh_array_from(const Text *values, size_t count) {
  Array *array = NULL;
  sh_array_own(&array);
  vec_reserve(&sh_heap, &array->elements, count);
  for (size_t i = 0; i < count; i++)
    array->elements.items[i] = (Element){(int64_t)i, text_retain(values[i])};
  array->elements.count = count;
  return array;
}

void sh_array_release(Array *array) {
  if (!array || --array->refs > 0) return;
  for (size_t i = 0; i < array->elements.count; i++) text_release(array->elements.items[i].value);
  vec_free(&sh_heap, &array->elements);
  if (array->map.entries) {
    MAP_EACH (entry, &array->map) text_release(entry->value);
    map_free(&sh_heap, &array->map);
  }
  heap_free(&sh_heap, array);
}

Array *sh_array_own(Array **shared) {
  Array *old = *shared;
  if (old && old->refs == 1) return old;
  Array *array = *shared = HEAP_NEW(&sh_heap, Array);
  array->refs = 1;
  if (!old) return array;
  work_spend((uint32_t)array_count(old));
  for (size_t i = 0; i < old->elements.count; i++) {
    vec_push(&sh_heap, &array->elements, old->elements.items[i]);
    text_retain(old->elements.items[i].value);
  }
  MAP_EACH (entry, &old->map) {
    map_put(&sh_heap, &array->map, map_key(entry))->value = text_retain(entry->value);
  }
  old->refs--;
  return array;
}

size_t sh_array_position(const Array *array, int64_t index) {
  size_t low = 0, high = array ? array->elements.count : 0;
  if (high == 0 || index > vec_last(&array->elements).index) return high;
  const Element *elements = array->elements.items;
  if ((uint64_t)index < high && elements[index].index == index) return (size_t)index;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (elements[middle].index < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool holds(const Array *array, size_t position, int64_t index) {
  return array && position < array->elements.count &&
         array->elements.items[position].index == index;
}

Text sh_array_get(const Array *array, int64_t index) {
  size_t position = sh_array_position(array, index);
  return holds(array, position, index) ? array->elements.items[position].value : NULL;
}

Text sh_array_lookup(const Array *array, Str key) {
  return array ? map_get(&array->map, key) : NULL;
}

Text *sh_array_slot(Array **shared, int64_t index) {
  Array *array = sh_array_own(shared);
  size_t position = sh_array_position(array, index);
  if (!holds(array, position, index)) {
    size_t after = array->elements.count - position;
    vec_push(&sh_heap, &array->elements, (Element){0});
    Element *element = &array->elements.items[position];
    if (after) memmove(element + 1, element, after * sizeof *element);
    work_spend((uint32_t)(after / 16));
    *element = (Element){index, NULL};
  }
  return &array->elements.items[position].value;
}

Text *sh_array_key_slot(Array **array, Str key) {
  return (Text *)&map_put(&sh_heap, &sh_array_own(array)->map, key)->value;
}

void sh_array_push(Array **array, Text value) {
  text_replace(sh_array_slot(array, array_end(*array)), value);
}

void sh_array_remove(Array **shared, int64_t index) {
  size_t position = sh_array_position(*shared, index);
  if (!holds(*shared, position, index)) return;
  Array *array = sh_array_own(shared);
  Element *element = &array->elements.items[position];
  text_release(element->value);
  size_t after = --array->elements.count - position;
  memmove(element, element + 1, after * sizeof *element);
  work_spend((uint32_t)(after / 16));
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
