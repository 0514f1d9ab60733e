#include "shell/data/table.h"

#include "lib/base/sort.h"

static void release_text(void *text) { text_release(text); }
const TableType sh_table_of_texts = {-(int)sizeof(TextHeader), release_text};

static uint32_t *count_of(const Table *table, void *value) {
  return (uint32_t *)((char *)value + table->type->count_offset);
}

static Table *create(const TableType *type, uint32_t size) {
  Table *table = heap_zalloc(&sh_heap, size_add(sizeof *table, size_mul(size, sizeof(TableEntry))));
  table->refs = 1;
  table->mask = size - 1;
  table->type = type;
  return table;
}

void *table_get(Table *table, Text name) { return table ? table_probe(table, name)->value : NULL; }

void sh_table_release(Table *table) {
  if (!table || --table->refs > 0) return;
  for (uint32_t i = 0; i <= table->mask; i++) {
    if (!table->entries[i].name) continue;
    text_release(table->entries[i].name);
    uint32_t *count = count_of(table, table->entries[i].value);
    if (*count > 1) {
      --*count;
    } else {
      table->type->release(table->entries[i].value);
    }
  }
  heap_free(&sh_heap, table);
}

static Table *rebuild(Table *old, uint32_t size) {
  Table *table = create(old->type, size);
  table->count = old->count;
  for (uint32_t i = 0; i <= old->mask; i++) {
    TableEntry entry = old->entries[i];
    if (!entry.name) continue;
    text_retain(entry.name);
    ++*count_of(old, entry.value);
    *(table->mask == old->mask ? &table->entries[i] : table_probe(table, entry.name)) = entry;
  }
  sh_table_release(old);
  return table;
}

void **sh_table_slot(Table **table, const TableType *type, Text name) {
  if (!*table) *table = create(type, 8);
  uint32_t size = (*table)->mask + 1;
  bool crowded = (*table)->count * 3 >= size * 2;
  if (crowded || (*table)->refs > 1) *table = rebuild(*table, crowded ? size * 2 : size);
  TableEntry *entry = table_probe(*table, name);
  if (!entry->name) {
    entry->name = text_retain(name);
    (*table)->count++;
  }
  return &entry->value;
}

void sh_table_set(Table **table, const TableType *type, Text name, void *value) {
  void **slot = sh_table_slot(table, type, name);
  if (*slot) type->release(*slot);
  *slot = value;
}

bool sh_table_remove(Table **shared, Text name) {
  if (!*shared || !table_probe(*shared, name)->name) return false;
  if ((*shared)->refs > 1) *shared = rebuild(*shared, (*shared)->mask + 1);
  Table *table = *shared;
  TableEntry *entry = table_probe(table, name);
  TableEntry removed = *entry;
  *entry = (TableEntry){0};
  table->count--;
  // The entries after the gap may have probed past it.
  for (size_t i = (size_t)(entry - table->entries) + 1; table->entries[i & table->mask].name; i++) {
    TableEntry moved = table->entries[i & table->mask];
    table->entries[i & table->mask] = (TableEntry){0};
    *table_probe(table, moved.name) = moved;
  }
  text_release(removed.name);
  if (removed.value) table->type->release(removed.value);
  return true;
}

Texts sh_table_names(Heap *heap, const Table *table) {
  Texts names = {0};
  for (uint32_t i = 0; table && i <= table->mask; i++)
    if (table->entries[i].name) vec_push(heap, &names, table->entries[i].name);
  sort_words(heap, names.items, names.count);
  return names;
}
