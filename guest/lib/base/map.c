// `slots` has 2 * cap cells, probed in order, each 0 or an entry's index plus 1. A removed entry
// keeps its cell until the table is rebuilt.
#include "lib/base/map.h"

#include "lib/base/work.h"

static uint32_t *probe(const Map *map, Str key, uint32_t hash) {
  uint32_t mask = 2 * map->cap - 1;
  for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
    uint32_t *slot = &map->slots[at];
    if (*slot == 0) return slot;
    const MapEntry *entry = &map->entries[*slot - 1];
    if (entry->hash == hash && entry->key && str_equal(map_key(entry), key)) return slot;
    // Keys can be chosen to collide, and then every search is long.
    work_note(1);
  }
}

static void rebuild(Heap *heap, Map *map) {
  uint32_t live = 0;
  MAP_EACH (entry, map) map->entries[live++] = *entry;
  map->used = live;
  if (live >= map->cap / 2) map->cap = MAX(2 * map->cap, 4);
  map->entries = heap_resize(heap, map->entries, size_mul(map->cap, sizeof(MapEntry)));
  // A map may last, and a save must not hold what was here before.
  memset(map->entries + live, 0, (map->cap - live) * sizeof(MapEntry));
  heap_free(heap, map->slots);
  map->slots = HEAP_ARRAY(heap, uint32_t, (size_t)2 * map->cap);
  for (uint32_t i = 0; i < live; i++)
    *probe(map, map_key(&map->entries[i]), map->entries[i].hash) = i + 1;
}

MapEntry *map_find(const Map *map, Str key) {
  uint32_t index = map->count ? *probe(map, key, str_hash(key)) : 0;
  return index ? &map->entries[index - 1] : NULL;
}

void *map_get(const Map *map, Str key) {
  MapEntry *entry = map_find(map, key);
  return entry ? entry->value : NULL;
}

MapEntry *map_put(Heap *heap, Map *map, Str key) {
  if (map->used == map->cap) rebuild(heap, map);
  uint32_t hash = str_hash(key);
  uint32_t *slot = probe(map, key, hash);
  if (*slot == 0) {
    map->entries[map->used] = (MapEntry){str_copy(heap, key), (uint32_t)key.len, hash, NULL};
    *slot = ++map->used;
    map->count++;
  }
  return &map->entries[*slot - 1];
}

void *map_remove(Heap *heap, Map *map, Str key) {
  MapEntry *entry = map_find(map, key);
  if (!entry) return NULL;
  heap_free(heap, entry->key);
  entry->key = NULL;
  map->count--;
  return entry->value;
}

MapEntry *map_next(const Map *map, const MapEntry *entry) {
  for (size_t i = entry ? (size_t)(entry - map->entries) + 1 : 0; i < map->used; i++)
    if (map->entries[i].key) return &map->entries[i];
  return NULL;
}

void map_free(Heap *heap, Map *map) {
  MAP_EACH (entry, map) heap_free(heap, entry->key);
  heap_free(heap, map->entries);
  heap_free(heap, map->slots);
  *map = (Map){0};
}
