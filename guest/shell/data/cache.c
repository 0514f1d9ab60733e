#include "shell/data/cache.h"

#include "lib/regex/regex.h"

enum { ENTRIES_MAX = 16 };

static void release_entry(const Cached *entry) {
  text_release(entry->source);
  sh_program_release(entry->program);
  regex_free(entry->regex);
}

Cached *sh_cache_entry(Heap *heap, Cache *cache, CachedKind kind, unsigned flags, Text source) {
  uint32_t hash = text_hash(source);
  for (size_t i = 0; i < cache->entries.count; i++) {
    Cached *entry = &cache->entries.items[i];
    if (text_header(entry->source)->hash == hash && entry->kind == kind && entry->flags == flags &&
        (entry->source == source || str_equal(text_view(entry->source), text_view(source))))
      return entry;
  }
  if (cache->entries.count < ENTRIES_MAX) vec_push(heap, &cache->entries, (Cached){0});
  Cached *entry = &cache->entries.items[cache->oldest];
  cache->oldest = (cache->oldest + 1) % ENTRIES_MAX;
  release_entry(entry);
  *entry = (Cached){text_retain(source), kind, flags};
  return entry;
}

void sh_cache_release(Cache *cache) {
  for (size_t i = 0; i < cache->entries.count; i++) release_entry(&cache->entries.items[i]);
}
