// A hash table from bytes to numbers.
#pragma once

#include "base/text.h"

// All zero is empty.
typedef struct {
  struct TableEntry **buckets;
  size_t count, cap;
} Table;

// NULL if the key is missing.
uint64_t *table_find(const Table *table, AmlaBytes key);
// Copies the key. A new value is 0.
uint64_t *table_put(Table *table, AmlaBytes key);
void table_remove(Table *table, AmlaBytes key);
void table_free(Table *table);
