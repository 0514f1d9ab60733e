// Builtins that sort, group and search. The `_by` forms get an array of keys for each element.
#include "commands/jq/builtins.h"

#include "lib/sort.h"

#include <math.h>

enum { ARRANGE_SORT, ARRANGE_GROUP, ARRANGE_UNIQUE };

typedef struct {
  Jq *jq;
  Value *keys;
  size_t count;
} Sorting;

static int compare_positions(const void *a, const void *b, void *context) {
  const Sorting *sorting = context;
  if (jq_failed(sorting->jq)) return 0;
  Value first = sorting->keys[*(const uint32_t *)a], second = sorting->keys[*(const uint32_t *)b];
  if (is_double(first) && first == second) return 0; // NaN too
  return jq_compare(sorting->jq, first, second);
}

static void order_numbers(const Sorting *sorting, uint32_t *order) {
  Heap *heap = sorting->jq->heap;
  SortKey *keys = heap_alloc(heap, size_mul(sorting->count, 2 * sizeof *keys));
  for (uint32_t i = 0; i < sorting->count; i++)
    keys[i] = (SortKey){sort_key_of_double(as_number(sorting->keys[i])), i};
  sort_keys(keys, keys + sorting->count, sorting->count);
  for (size_t i = 0; i < sorting->count; i++) order[i] = keys[i].index;
  heap_free(heap, keys);
}

static void order_strings(const Sorting *sorting, uint32_t *order) {
  Heap *heap = sorting->jq->heap;
  Str *texts = heap_alloc(heap, size_mul(sorting->count, sizeof *texts));
  for (size_t i = 0; i < sorting->count; i++) texts[i] = as_str(sorting->keys[i]);
  sort_order_of_strs(heap, texts, order, sorting->count, false);
  heap_free(heap, texts);
}

// Whether its double decides its order. Beyond 15 digits, different literals can share a double.
static bool is_short_number(Value v) {
  return is_double(v) || (is_literal(v) && as_literal(v)->len <= 15 && isnormal(as_number(v)));
}

static uint32_t *stable_order(Sorting *sorting) {
  enum { FEW = 8 };
  Heap *heap = sorting->jq->heap;
  uint32_t *order = heap_alloc(heap, size_mul(sorting->count, sizeof *order));
  bool all_numbers = sorting->count > FEW, all_strings = all_numbers;
  for (uint32_t i = 0; i < sorting->count; i++) {
    order[i] = i;
    all_numbers = all_numbers && is_short_number(sorting->keys[i]);
    all_strings &= is_string(sorting->keys[i]);
  }
  if (all_numbers)
    order_numbers(sorting, order);
  else if (all_strings)
    order_strings(sorting, order);
  else
    sort_stable(heap, order, sorting->count, sizeof *order, compare_positions, sorting);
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
  Sorting sorting = {jq, has_keys ? plain_keys(jq->heap, as_array(keys)) : jq_items(keys),
                     jq_count(keys)};
  uint32_t *order = stable_order(&sorting);
  int how = call->native->variant;
  Value result = jq_array(jq->heap, how == ARRANGE_SORT ? sorting.count : 0);
  for (size_t start = 0, end; start < sorting.count && !work_interrupted(1); start = end) {
    Value key = sorting.keys[order[start]];
    end = start + 1;
    while (how != ARRANGE_SORT && end < sorting.count && !jq_failed(jq) &&
           jq_equal(jq, key, sorting.keys[order[end]]))
      end++;
    Value member = how == ARRANGE_GROUP ? jq_array(jq->heap, end - start)
                                        : jq_retain(jq_items(items)[order[start]]);
    for (size_t i = start; how == ARRANGE_GROUP && i < end; i++)
      jq_array_push(jq->heap, &member, jq_retain(jq_items(items)[order[i]]));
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
