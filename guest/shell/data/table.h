// Tables from names to counted values. A subshell shares its parent's until either changes one.
#pragma once

#include "shell/data/text.h"

typedef struct {
  Text name;
  void *value;
} TableEntry;

typedef struct {
  int count_offset; // from a value to its uint32_t count
  void (*release)(void *value);
} TableType;

// NULL is an empty table.
typedef struct {
  uint32_t refs, count, mask;
  const TableType *type;
  TableEntry entries[];
} Table;

extern const TableType sh_table_of_texts;

// The entry for `name`, or the empty one where it would go. Only the hottest paths use it in place
// of table_get, since it is large.
static inline TableEntry *table_probe(Table *table, Text name) {
  uint32_t hash = text_hash(name);
  for (uint32_t i = hash;; i++) {
    TableEntry *entry = &table->entries[i & table->mask];
    if (!entry->name || entry->name == name) return entry;
    if (text_header(entry->name)->hash != hash) continue;
    const char *a = entry->name, *b = name;
    while (*a && *a == *b) a++, b++;
    if (*a == *b) return entry;
  }
}
void *table_get(Table *table, Text name);
static inline Table *table_retain(Table *table) {
  if (table) table->refs++;
  return table;
}

void sh_table_release(Table *table);
// Where the name's value is kept, in a table that is no longer shared. The caller fills a new slot.
void **sh_table_slot(Table **table, const TableType *type, Text name);
// Takes over one count of `value`.
void sh_table_set(Table **table, const TableType *type, Text name, void *value);
bool sh_table_remove(Table **table, Text name);
// The names in order, borrowed, in a list that the caller frees.
Texts sh_table_names(Heap *heap, const Table *table);
