// Builtins that sort, group and search. The `_by` forms get an array of keys for each element.
#include "commands/jq/builtins.h"

#include "lib/base/sort.h"

#include <math.h>

enum { ARRANGE_SORT, ARRANGE_GROUP, ARRANGE_UNIQUE };

// Fewer keys than FEW are compared. So are arrays that agree in COLUMNS_MAX elements.
enum { FEW = 9, WHOLE_KEY = -1, COLUMNS_MAX = 8 };

typedef struct {
  Jq *jq;
  Value *keys;
  size_t count;
  SortKey *scratch;
  Str *texts; // made when they are first needed
} Sorting;

static int compare_positions(const void *a, const void *b, void *context) {
  const Sorting *sorting = context;
  if (jq_failed(sorting->jq)) return 0;
  Value first = sorting->keys[((const SortKey *)a)->index];
  Value second = sorting->keys[((const SortKey *)b)->index];
  if (is_double(first) && first == second) return 0; // NaN too
  return jq_compare(sorting->jq, first, second);
}

// Whether its double decides its order. Beyond 15 digits, different literals can share a double.
static bool is_short_number(Value v) {
  return is_double(v) || (is_literal(v) && as_literal(v)->len <= 15 && isnormal(as_number(v)));
}

// What is sorted by: the key, or one of its elements, which is JQ_NONE past its end.
static Value cell_of(const Sorting *sorting, SortKey item, int column) {
  Value key = sorting->keys[item.index];
  if (column == WHOLE_KEY) return key;
  return (uint32_t)column < jq_count(key) ? jq_items(key)[column] : JQ_NONE;
}

static void order_by(Sorting *sorting, SortKey *order, size_t count, int column);

// Sorts each run of items that have the same `key`.
static void order_ties(Sorting *sorting, SortKey *order, size_t count, int column) {
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && order[end].key == order[start].key) end++;
    if (end - start > 1) order_by(sorting, order + start, end - start, column);
  }
}

// For cells that are all of one kind. False if they have to be compared.
static bool order_scalars(Sorting *sorting, SortKey *order, size_t count, int column, Kind kind) {
  Heap *heap = sorting->jq->heap;
  if (kind > KIND_STRING) return false;
  if (kind == KIND_STRING && !sorting->texts)
    sorting->texts = heap_alloc(heap, size_mul(sorting->count, sizeof(Str)));
  for (size_t i = 0; i < count && kind >= KIND_NUMBER; i++) {
    Value cell = cell_of(sorting, order[i], column);
    if (kind == KIND_STRING) {
      sorting->texts[order[i].index] = as_str(cell);
      continue;
    }
    // Inside an array, NaN does not tie with itself.
    if (!is_short_number(cell) || (column != WHOLE_KEY && cell == jq_number(NAN))) return false;
    order[i].key = sort_key_of_double(as_number(cell));
  }
  if (kind == KIND_NUMBER) sort_keys(order, sorting->scratch, count);
  if (kind == KIND_STRING)
    sort_keys_by_text(heap, order, sorting->scratch, count, sorting->texts, false);
  if (column != WHOLE_KEY) order_ties(sorting, order, count, column + 1);
  return true;
}

// By kind first. Scalars then need no comparisons, nor do arrays of them, which go a column at a
// time. The keys agree in the columns before this one.
static void order_by(Sorting *sorting, SortKey *order, size_t count, int column) {
  if (work_interrupted((uint32_t)count)) return;
  if (count >= FEW && column < COLUMNS_MAX) {
    bool is_mixed = false;
    for (size_t i = 0; i < count; i++) {
      Value cell = cell_of(sorting, order[i], column);
      order[i].key = cell == JQ_NONE ? 0 : jq_kind(cell) + 1;
      is_mixed |= order[i].key != order[0].key;
    }
    if (is_mixed) {
      sort_keys(order, sorting->scratch, count);
      order_ties(sorting, order, count, column);
      return;
    }
    if (order[0].key == 0) return;
    Kind kind = (Kind)(order[0].key - 1);
    if (kind == KIND_ARRAY && column == WHOLE_KEY) {
      order_by(sorting, order, count, 0);
      return;
    }
    if (order_scalars(sorting, order, count, column, kind)) return;
  }
  sort_stable(sorting->jq->heap, order, count, sizeof *order, compare_positions, sorting);
}

static SortKey *stable_order(Sorting *sorting) {
  Heap *heap = sorting->jq->heap;
  SortKey *order = heap_alloc(heap, size_mul(sorting->count, sizeof *order));
  sorting->scratch = heap_alloc(heap, size_mul(sorting->count, sizeof *order));
  for (uint32_t i = 0; i < sorting->count; i++) order[i] = (SortKey){0, i};
  order_by(sorting, order, sorting->count, WHOLE_KEY);
  heap_free(heap, sorting->scratch);
  heap_free(heap, sorting->texts);
  return order;
}

// Lends the keys, in a list that the caller frees. If each is [x], then x sorts the same.
static Value *plain_keys(Heap *heap, const Array *keys) {
  bool are_single = true;
  for (uint32_t i = 0; i < keys->count && are_single; i++)
    are_single = is_array(keys->items[i]) && jq_count(keys->items[i]) == 1;
  Value *plain = heap_alloc(heap, size_mul(keys->count, sizeof *plain));
  for (uint32_t i = 0; i < keys->count; i++)
    plain[i] = are_single ? jq_items(keys->items[i])[0] : keys->items[i];
  return plain;
}

static bool are_matching_arrays(Value items, Value keys) {
  return is_array(items) && is_array(keys) && jq_count(items) == jq_count(keys);
}

static Value arrange(NativeCall *call) {
  Jq *jq = call->jq;
  bool has_keys = call->native->arity > 0;
  Value items = call->input, keys = has_keys ? call->args[0] : items;
  if (!are_matching_arrays(items, keys))
    return has_keys
               ? jq_fail(jq, "%d and %d cannot be sorted, as they are not both arrays", items, keys)
               : jq_fail(jq, "%d cannot be sorted, as it is not an array", items);
  Sorting sorting = {.jq = jq,
                     .keys = has_keys ? plain_keys(jq->heap, as_array(keys)) : jq_items(keys),
                     .count = jq_count(keys)};
  SortKey *order = stable_order(&sorting);
  int how = call->native->variant;
  Value result = jq_array(jq->heap, how == ARRANGE_SORT ? sorting.count : 0);
  for (size_t start = 0, end; start < sorting.count && !work_interrupted(1); start = end) {
    Value key = sorting.keys[order[start].index];
    end = start + 1;
    while (how != ARRANGE_SORT && end < sorting.count && !jq_failed(jq) &&
           jq_equal(jq, key, sorting.keys[order[end].index]))
      end++;
    Value member = how == ARRANGE_GROUP ? jq_array(jq->heap, end - start)
                                        : jq_retain(jq_items(items)[order[start].index]);
    for (size_t i = start; how == ARRANGE_GROUP && i < end; i++)
      jq_array_push(jq->heap, &member, jq_retain(jq_items(items)[order[i].index]));
    jq_array_push(jq->heap, &result, member);
  }
  heap_free(jq->heap, order);
  if (has_keys) heap_free(jq->heap, sorting.keys);
  return result;
}

// The first of the least, or the last of the greatest.
static Value extreme(NativeCall *call) {
  Value items = call->input, keys = call->native->arity > 0 ? call->args[0] : items;
  if (!are_matching_arrays(items, keys))
    return jq_fail(call->jq, "%d and %d cannot be iterated over", items, keys);
  if (jq_count(items) == 0) return JQ_NULL;
  bool wants_least = call->native->variant;
  uint32_t best = 0;
  for (uint32_t i = 1; i < jq_count(items) && !jq_failed(call->jq); i++)
    if ((jq_compare(call->jq, jq_items(keys)[i], jq_items(keys)[best]) < 0) == wants_least)
      best = i;
  return jq_retain(jq_items(items)[best]);
}

static Value binary_search(NativeCall *call) {
  if (!is_array(call->input)) return jq_fail(call->jq, "%d cannot be searched from", call->input);
  return jq_number((double)jq_search(call->jq, call->input, call->args[0]));
}

const Native jq_order_natives[] = {
    NATIVE_VARIANT("sort", 0, arrange, ARRANGE_SORT),
    NATIVE_VARIANT("unique", 0, arrange, ARRANGE_UNIQUE),
    NATIVE_VARIANT("_sort_by", 1, arrange, ARRANGE_SORT),
    NATIVE_VARIANT("_group_by", 1, arrange, ARRANGE_GROUP),
    NATIVE_VARIANT("_unique_by", 1, arrange, ARRANGE_UNIQUE),
    NATIVE_VARIANT("min", 0, extreme, true),
    NATIVE_VARIANT("max", 0, extreme, false),
    NATIVE_VARIANT("_min_by", 1, extreme, true),
    NATIVE_VARIANT("_max_by", 1, extreme, false),
    NATIVE("bsearch", 1, binary_search),
    {.name = ""},
};
