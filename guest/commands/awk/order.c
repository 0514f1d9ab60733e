// Sorting an array's elements: PROCINFO["sorted_in"], asort and asorti.
#include "commands/awk/awk.h"
#include "lib/base/sort.h"

#include <math.h>

static int compare_numbers(double a, double b) {
  if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
  return (a > b) - (a < b);
}

typedef enum { BY_NOTHING, BY_INDEX_TEXT, BY_INDEX_NUMBER, BY_TYPE, BY_TEXT, BY_NUMBER } Criterion;

typedef struct {
  Awk *awk;
  Criterion criterion;
  bool descending;
  const AwkFunction *function;
} Ordering;

// An element, with what its comparisons need worked out once. It holds counts on all three values.
typedef struct {
  Value key, value, text;
  double number;
  enum { RANK_NUMBER, RANK_TEXT, RANK_ARRAY } rank;
} Item;

static Ordering parse_ordering(Awk *awk, const char *name) {
  static const char *const prefixes[] = {"@unsorted",  "@ind_str_", "@ind_num_",
                                         "@val_type_", "@val_str_", "@val_num_"};
  Ordering ordering = {.awk = awk};
  Str text = str_from(name);
  if (text.len == 0 || str_is(text, prefixes[BY_NOTHING])) return ordering;
  for (Criterion criterion = BY_INDEX_TEXT; criterion <= BY_NUMBER; criterion++) {
    if (!str_starts(text, str_from(prefixes[criterion]))) continue;
    Str direction = str_drop(text, strlen(prefixes[criterion]));
    if (str_is(direction, "asc") || str_is(direction, "desc"))
      return (Ordering){awk, criterion, str_is(direction, "desc"), NULL};
  }
  ordering.function = awk_find_function(awk, text);
  if (!ordering.function) awk_fail(awk, "sort comparison function `%s' is not defined", name);
  return ordering;
}

static Item prepare(const Ordering *ordering, AwkEntry entry, bool has_text_key) {
  Awk *awk = ordering->awk;
  Item item = {retain(entry.key), retain(entry.value), VALUE_NONE, 0, RANK_NUMBER};
  if (has_text_key || ordering->criterion <= BY_INDEX_NUMBER) to_text(awk, &item.key);
  if (is_undecided(item.value)) store(awk->heap, &item.value, VALUE_UNTYPED);
  Value subject = ordering->criterion <= BY_INDEX_NUMBER ? item.key : item.value;
  if (is_array(subject)) {
    item.rank = RANK_ARRAY;
    return item;
  }
  if (ordering->criterion == BY_TYPE && !awk_is_numeric(subject, &item.number))
    item.rank = RANK_TEXT;
  if (ordering->criterion == BY_INDEX_NUMBER || ordering->criterion == BY_NUMBER)
    item.number = to_number(subject);
  item.text = retain(subject);
  if (ordering->criterion == BY_TEXT) to_text(awk, &item.text);
  return item;
}

static Str key_text(const Item *item) { return is_text(item->key) ? as_text(item->key) : STR(""); }

// Ties go to the text, then to the key. As in gawk, a key that is kept as an integer breaks none.
static int compare_builtin(const Ordering *ordering, Item *a, Item *b) {
  Awk *awk = ordering->awk;
  int order = (int)a->rank - (int)b->rank;
  if (order == 0 && a->rank == RANK_NUMBER) order = compare_numbers(a->number, b->number);
  bool by_text = a->rank == RANK_TEXT || (a->rank == RANK_NUMBER && ordering->criterion != BY_TYPE);
  if (order == 0 && by_text && a->text != b->text) {
    Value left = retain(a->text), right = retain(b->text);
    order = awk_compare_texts(awk, to_text(awk, &left), to_text(awk, &right));
    release(awk->heap, left);
    release(awk->heap, right);
  }
  return order ? order : str_compare(key_text(a), key_text(b));
}

static int compare_items(const void *left, const void *right, void *context) {
  const Ordering *ordering = context;
  Item *a = *(Item *const *)left, *b = *(Item *const *)right;
  if (!ordering->function)
    return ordering->descending ? compare_builtin(ordering, b, a) : compare_builtin(ordering, a, b);
  Value arguments[] = {retain(a->key), retain(a->value), retain(b->key), retain(b->value)};
  return compare_numbers(awk_call_comparison(ordering->awk, ordering->function, arguments), 0);
}

static uint64_t rough_key(const Ordering *ordering, const Item *item) {
  uint64_t key = UINT64_MAX - (RANK_ARRAY - item->rank);
  if (item->rank == RANK_NUMBER) key = isnan(item->number) ? key : sort_key_of_double(item->number);
  return ordering->descending ? ~key : key;
}

// By rank and number first, which needs no comparisons, and then each run of ties in full.
static void sort_items(Ordering *ordering, Item *items, Item **sorted, size_t count) {
  Heap *heap = ordering->awk->heap;
  SortKey *keys = HEAP_ARRAY(heap, SortKey, count * 2);
  for (size_t i = 0; i < count; i++)
    keys[i] = (SortKey){ordering->function ? 0 : rough_key(ordering, &items[i]), (uint32_t)i};
  sort_keys(keys, keys + count, count);
  for (size_t start = 0, end = 0; start < count; start = end) {
    for (; end < count && keys[end].key == keys[start].key; end++)
      sorted[end] = &items[keys[end].index];
    sort_stable(heap, (void *)(sorted + start), end - start, sizeof(Item *), compare_items,
                ordering);
  }
  heap_free(heap, keys);
}

// A new list of the keys or the values.
static AwkArray *list_in_order(Ordering *ordering, const AwkArray *array, bool keys) {
  Heap *heap = ordering->awk->heap;
  size_t text_keys;
  AwkEntries entries = awk_natural_order(ordering->awk, array, &text_keys);
  AwkArray *list = awk_array_create(heap);
  size_t count = entries.count;
  if (!ordering->criterion && !ordering->function) {
    for (size_t i = 0; i < count; i++)
      awk_array_set_index(heap, list, i + 1,
                          retain(keys ? entries.items[i].key : entries.items[i].value));
    vec_free(heap, &entries);
    return list;
  }
  Item *items = HEAP_ARRAY(heap, Item, count), **sorted = HEAP_ARRAY(heap, Item *, count);
  for (size_t i = 0; i < count; i++) items[i] = prepare(ordering, entries.items[i], i < text_keys);
  vec_free(heap, &entries);
  sort_items(ordering, items, sorted, count);
  for (size_t i = 0; i < count; i++) {
    awk_array_set_index(heap, list, i + 1, keys ? sorted[i]->key : sorted[i]->value);
    release(heap, keys ? sorted[i]->value : sorted[i]->key);
    release(heap, sorted[i]->text);
  }
  heap_free(heap, items);
  heap_free(heap, (void *)sorted);
  return list;
}

AwkArray *awk_keys(Awk *awk, AwkArray *array) {
  const char *name = awk_setting(awk, VAR_PROCINFO, STR("sorted_in"));
  Ordering ordering = parse_ordering(awk, name ? name : "");
  return list_in_order(&ordering, array, true);
}

// Takes over the count of `value`. A subarray is copied, since arrays are never shared by scripts.
static Value copied(Awk *awk, Value value, int depth) {
  enum { DEPTH_MAX = 500 };
  if (!is_array(value)) return value;
  if (depth == DEPTH_MAX) awk_fail(awk, "asort: subarrays are nested more than %d deep", DEPTH_MAX);
  const AwkArray *source = as_array(value);
  AwkArray *copy = awk_array_create(awk->heap);
  copy->undecided = source->undecided;
  for (uint32_t i = 0; i < source->used && !awk->failed && !work_interrupted(2); i++) {
    AwkEntry entry = source->entries[i];
    if (entry.key == VALUE_NONE) continue;
    *awk_array_put(awk->heap, copy, entry.key) = copied(awk, retain(entry.value), depth + 1);
  }
  release(awk->heap, value);
  return from_pointer(TAG_ARRAY, copy);
}

Value awk_sort_builtin(Awk *awk, Value *arguments, size_t count, bool by_index) {
  const char *name = count > 2 ? to_text(awk, &arguments[2]).data : "";
  if (!*name) name = by_index ? "@ind_str_asc" : "@val_type_asc";
  Ordering ordering = parse_ordering(awk, name);
  AwkArray *list = list_in_order(&ordering, as_array(arguments[0]), by_index);
  for (uint32_t i = 0; i < list->count; i++) {
    Value *value = &list->entries[i].value;
    if (by_index)
      to_text(awk, value);
    else
      *value = copied(awk, *value, 0);
  }
  AwkArray *target = as_array(arguments[count > 1]);
  awk_array_clear(awk->heap, target);
  for (uint32_t i = 0; i < list->count; i++)
    awk_array_set_index(awk->heap, target, i + 1, retain(list->entries[i].value));
  awk_array_destroy(awk->heap, list);
  return from_number(target->count);
}
