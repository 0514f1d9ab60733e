// The order of values, and their equality. Both give up at once after a failure or an interruption.
#include "commands/jq/runtime.h"

#include "lib/base/sort.h"

static bool must_stop(Jq *jq, int depth, const char *what) {
  if (depth > JQ_DEPTH_MAX) jq_fail(jq, "%s too deep", what);
  return depth > JQ_DEPTH_MAX || work_interrupted(1);
}

static int compare_strings(Value a, Value b) {
  work.left -= (int32_t)(as_string(a)->len / 256);
  return a == b ? 0 : str_compare(as_str(a), as_str(b));
}

static int compare_counts(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

static int compare(Jq *jq, Value a, Value b, int depth);

// By their sorted keys, then by their values in that order.
__attribute__((noinline)) static int compare_objects(Jq *jq, Value a, Value b, int depth) {
  if (must_stop(jq, depth + 1, "Comparison")) return 1; // the keys are a level down
  uint32_t count = MIN(jq_count(a), jq_count(b));
  bool same_shape = as_object(a)->keys == as_object(b)->keys;
  uint32_t *a_order = jq_object_order(jq->heap, a);
  uint32_t *b_order = same_shape ? a_order : jq_object_order(jq->heap, b);
  int order = 0;
  for (uint32_t i = 0; i < count && order == 0 && !same_shape; i++)
    order = compare_strings(jq_key_at(a, a_order[i]), jq_key_at(b, b_order[i]));
  if (order == 0) order = compare_counts(jq_count(a), jq_count(b));
  for (uint32_t i = 0; i < count && order == 0; i++)
    order = compare(jq, jq_items(a)[a_order[i]], jq_items(b)[b_order[i]], depth + 1);
  heap_free(jq->heap, a_order);
  if (!same_shape) heap_free(jq->heap, b_order);
  return order;
}

static int compare(Jq *jq, Value a, Value b, int depth) {
  if (must_stop(jq, depth, "Comparison")) return 1;
  Kind kind = jq_kind(a);
  if (kind != jq_kind(b)) return (int)kind - (int)jq_kind(b);
  if (kind == KIND_NUMBER) return jq_number_compare(a, b);
  if (kind == KIND_STRING) return compare_strings(a, b);
  if (kind == KIND_OBJECT) return compare_objects(jq, a, b, depth);
  if (kind != KIND_ARRAY) return 0;
  const Array *x = as_array(a), *y = as_array(b);
  for (uint32_t i = 0; i < x->count && i < y->count; i++) {
    int order = compare(jq, x->items[i], y->items[i], depth + 1);
    if (order != 0) return order;
  }
  return compare_counts(x->count, y->count);
}

int jq_compare(Jq *jq, Value a, Value b) { return compare(jq, a, b, 0); }

static int compare_items(const void *a, const void *b, void *jq) {
  return jq_failed(jq) ? 0 : jq_compare(jq, *(const Value *)a, *(const Value *)b);
}

Value jq_sorted(Jq *jq, Value array) {
  Value sorted = jq_retain(array);
  Array *own = jq_array_edit(jq->heap, &sorted, 0);
  sort_stable(jq->heap, own->items, own->count, sizeof(Value), compare_items, jq);
  return sorted;
}

int64_t jq_search(Jq *jq, Value sorted, Value item) {
  uint32_t low = 0, high = jq_count(sorted);
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    int order = jq_compare(jq, item, jq_items(sorted)[middle]);
    if (order == 0) return middle;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return -1 - (int64_t)low;
}

static bool equal(Jq *jq, Value a, Value b, int depth) {
  if (must_stop(jq, depth, "Equality check")) return false;
  if (is_number(a)) return is_number(b) && jq_number_compare(a, b) == 0;
  if (a == b) return true;
  if (jq_tag(a) != jq_tag(b) || !is_counted(a)) return false;
  if (is_string(a))
    return as_string(a)->len == as_string(b)->len &&
           as_string(a)->data[0] == as_string(b)->data[0] && compare_strings(a, b) == 0;
  if (jq_count(a) != jq_count(b)) return false;
  bool in_step = is_array(a) || as_object(a)->keys == as_object(b)->keys;
  for (uint32_t i = 0; i < jq_count(a); i++) {
    Value other = in_step ? jq_items(b)[i] : jq_object_get(jq->heap, b, jq_key_at(a, i));
    if (other == JQ_NONE || !equal(jq, jq_items(a)[i], other, depth + 1)) return false;
  }
  return true;
}

bool jq_equal(Jq *jq, Value a, Value b) { return equal(jq, a, b, 0); }
