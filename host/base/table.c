#include "base/table.h"

typedef struct TableEntry {
  struct TableEntry *next;
  uint64_t value;
  size_t key_size;
  char key[];
} Entry;

static AmlaBytes key_of(const Entry *entry) { return (AmlaBytes){entry->key, entry->key_size}; }

static Entry **find_link(const Table *table, AmlaBytes key) {
  Entry **link = &table->buckets[bytes_hash(key, 0) & (table->cap - 1)];
  while (*link && !bytes_equal(key_of(*link), key)) link = &(*link)->next;
  return link;
}

uint64_t *table_find(const Table *table, AmlaBytes key) {
  Entry *entry = table->count ? *find_link(table, key) : NULL;
  return entry ? &entry->value : NULL;
}

static void grow(Table *table) {
  Table old = *table;
  table->cap = MAX(2 * old.cap, 8);
  table->buckets = NEW_ARRAY(Entry *, table->cap);
  for (size_t i = 0; i < old.cap; i++)
    for (Entry *entry = old.buckets[i], *next; entry; entry = next) {
      next = entry->next;
      entry->next = NULL;
      *find_link(table, key_of(entry)) = entry;
    }
  free(old.buckets);
}

uint64_t *table_put(Table *table, AmlaBytes key) {
  if (table->count == table->cap) grow(table);
  Entry **link = find_link(table, key);
  if (!*link) {
    *link = must(calloc(1, sizeof(Entry) + key.size));
    (*link)->key_size = key.size;
    memcpy((*link)->key, key.data, key.size);
    table->count++;
  }
  return &(*link)->value;
}

void table_remove(Table *table, AmlaBytes key) {
  if (!table_find(table, key)) return;
  Entry **link = find_link(table, key);
  Entry *entry = *link;
  *link = entry->next;
  free(entry);
  table->count--;
}

void table_free(Table *table) {
  for (size_t i = 0; i < table->cap; i++)
    for (Entry *entry = table->buckets[i], *next; entry; entry = next) {
      next = entry->next;
      free(entry);
    }
  free(table->buckets);
  *table = (Table){0};
}
