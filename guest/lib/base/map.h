// A hash table from bytes to pointers, in the order of insertion.
#pragma once

#include "lib/base/str.h"

typedef struct {
  char *key; // the map's own copy, ending in a NUL; NULL once removed
  uint32_t key_len, hash;
  void *value;
} MapEntry;

// All zero is empty. `count` of the first `used` entries are live.
typedef struct {
  MapEntry *entries;
  uint32_t *slots;
  uint32_t count, used, cap;
} Map;

static inline Str map_key(const MapEntry *entry) { return (Str){entry->key, entry->key_len}; }

// Entries are valid until the next map_put.
MapEntry *map_find(const Map *map, Str key);
// Finds the entry, or adds one whose value is NULL.
MapEntry *map_put(Heap *heap, Map *map, Str key);
// These return the value, or NULL.
void *map_get(const Map *map, Str key);
void *map_remove(Heap *heap, Map *map, Str key);
// Frees the keys and the table, not the values.
void map_free(Heap *heap, Map *map);

// The live entry after `entry`, or the first after NULL.
MapEntry *map_next(const Map *map, const MapEntry *entry);
// The body may remove entries, but not add them.
#define MAP_EACH(entry, map)                                                                       \
  for (MapEntry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))
