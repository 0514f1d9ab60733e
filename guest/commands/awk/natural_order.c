// The order of an unsorted `for (key in array)`. Scripts print in gawk's order, so that is worked
// out here from the order of insertion. gawk's arrays are of three kinds, chosen by the first key:
// ascending whole numbers, a hash table of integers, and a hash table of strings. Keys that do not
// suit an array go to another, of a later kind, and are listed first.
#include "commands/awk/awk.h"
#include "lib/base/sort.h"

static const uint32_t table_sizes[] = {13,    127,    1021,   8191,   16381,  32749,
                                       65497, 131101, 262147, 524309, 1048583};
enum { CHAIN_MAX = 10, BLOCK_BITS_LIMIT = 10, WASTE_MAX = 2048 };

// Items count from 1.
typedef struct {
  uint32_t hash, next;
  bool paired;
} Link;

typedef struct {
  uint32_t *heads;
  const uint32_t *size;
  Link *links;
  bool of_integers;
} Table;

static uint32_t hash_text(Awk *awk, Value key) {
  awk->digits.len = 0;
  awk_write_value(awk, &awk->digits, key, VAR_CONVFMT);
  uint32_t hash = 0;
  for (size_t i = 0; i < awk->digits.len; i++)
    hash = hash * 65599 + (uint32_t)(signed char)awk->digits.data[i];
  return hash;
}

// The last steps of Paul Hsieh's hash.
static uint32_t hash_integer(Value key) {
  uint32_t hash = (uint32_t)(int32_t)as_number(key);
  hash ^= hash << 3;
  hash += hash >> 5;
  hash ^= hash << 4;
  hash += hash >> 17;
  hash ^= hash << 25;
  return hash + (hash >> 6);
}

// A new key goes to the head of its chain, but integers go two at a time.
static void chain(Table *table, uint32_t item) {
  Link *link = &table->links[item];
  uint32_t *place = &table->heads[link->hash % *table->size];
  link->paired = false;
  if (table->of_integers && *place && !table->links[*place].paired) {
    table->links[*place].paired = true;
    place = &table->links[*place].next;
  }
  link->next = *place;
  *place = item;
}

static void grow(Heap *heap, Table *table) {
  uint32_t *heads = table->heads, size = *table->size++;
  table->heads = HEAP_ARRAY(heap, uint32_t, *table->size);
  for (uint32_t bucket = 0; bucket < size; bucket++) {
    for (uint32_t item = heads[bucket], next; item; item = next) {
      next = table->links[item].next;
      chain(table, item);
    }
  }
  heap_free(heap, heads);
}

// `removed` says how many more keys the table once held. Frees `entries`.
static void add_hashed(Awk *awk, AwkEntries *out, AwkEntries *entries, size_t removed) {
  if (entries->count == 0) return;
  Heap *heap = awk->heap;
  Table table = {HEAP_ARRAY(heap, uint32_t, table_sizes[0]), table_sizes,
                 HEAP_ARRAY(heap, Link, entries->count + 1), is_number(entries->items[0].key)};
  for (uint32_t item = 1; item <= entries->count + removed; item++) {
    bool can_grow = table.size + 1 < table_sizes + COUNT_OF(table_sizes);
    if (item / *table.size > CHAIN_MAX && can_grow) grow(heap, &table);
    if (item > entries->count) continue;
    Value key = entries->items[item - 1].key;
    table.links[item].hash = table.of_integers ? hash_integer(key) : hash_text(awk, key);
    chain(&table, item);
  }
  for (uint32_t bucket = 0; bucket < *table.size; bucket++)
    for (uint32_t item = table.heads[bucket]; item; item = table.links[item].next)
      vec_push(heap, out, entries->items[item - 1]);
  heap_free(heap, table.heads);
  heap_free(heap, table.links);
  vec_free(heap, entries);
}

// Whole numbers take room in blocks, and are turned away once too much of it would be empty.
typedef struct {
  AwkArray *blocks;
  size_t room;
  AwkEntries entries;
} IntegerKeys;

static bool add_ascending(Heap *heap, IntegerKeys *ascending, AwkEntry entry) {
  if (!is_number(entry.key) || as_number(entry.key) < 0) return false;
  uint32_t key = (uint32_t)as_number(entry.key);
  int bits = MAX(31 - __builtin_clz(key | 1), BLOCK_BITS_LIMIT);
  do bits = (bits + 1) / 2;
  while (bits > BLOCK_BITS_LIMIT);
  size_t size = (size_t)1 << bits,
         expected = bits < BLOCK_BITS_LIMIT ? size : (size_t)1 << bits / 2;
  if (ascending->room + expected > ascending->entries.count + WASTE_MAX) return false;
  Value *block = awk_array_put(heap, ascending->blocks, from_number(key >> bits << bits));
  if (*block == VALUE_UNTYPED) ascending->room += size;
  *block = VALUE_UNASSIGNED;
  vec_push(heap, &ascending->entries, entry);
  return true;
}

static int compare_keys(const void *left, const void *right, void *context) {
  (void)context;
  const AwkEntry *a = left, *b = right;
  return as_number(a->key) < as_number(b->key) ? -1 : a->key != b->key;
}

AwkEntries awk_natural_order(Awk *awk, const AwkArray *array, size_t *text_keys) {
  *text_keys = 0;
  Heap *heap = awk->heap;
  if (!array->slots && (array->first == 0 || array->first == 1)) {
    AwkEntries list = {0};
    work_spend(array->used);
    for (uint32_t i = 0; i < array->used; i++) vec_push(heap, &list, array->entries[i]);
    return list;
  }
  IntegerKeys ascending = {.blocks = awk_array_create(heap)};
  AwkEntries integers = {0}, strings = {0}, all = {0};
  work_spend(array->peak * 4);
  for (uint32_t i = 0; i < array->used; i++) {
    AwkEntry entry = array->entries[i];
    if (entry.key == VALUE_NONE) continue;
    bool may_ascend = ascending.entries.count > 0 || integers.count + strings.count == 0;
    if (may_ascend && add_ascending(heap, &ascending, entry)) continue;
    bool is_integer = is_number(entry.key) && (integers.count > 0 || strings.count == 0);
    vec_push(heap, is_integer ? &integers : &strings, entry);
  }
  awk_array_destroy(heap, ascending.blocks);
  size_t removed = ascending.entries.count ? 0 : array->peak - array->count;
  add_hashed(awk, &all, &strings, integers.count ? 0 : removed);
  *text_keys = all.count;
  add_hashed(awk, &all, &integers, removed);
  AwkEntries whole = ascending.entries;
  if (array->slots)
    sort_stable(heap, whole.items, whole.count, sizeof(AwkEntry), compare_keys, NULL);
  if (all.count == 0) return whole;
  for (size_t i = 0; i < whole.count; i++) vec_push(heap, &all, whole.items[i]);
  vec_free(heap, &whole);
  return all;
}
