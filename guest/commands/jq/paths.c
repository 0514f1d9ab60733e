// Reading, setting and deleting the parts of a value, by a key or by a path of keys.
#include "commands/jq/runtime.h"

#include "lib/text/utf8.h"

#include <math.h>

typedef struct {
  size_t start, end;
} Range;

static bool is_slice_bound(Value bound) { return bound == JQ_NULL || is_number(bound); }

static double resolve_bound(Value bound, double absent, double len) {
  if (bound == JQ_NULL || isnan(as_number(bound))) return absent;
  double at = as_number(bound);
  return at < 0 ? MAX(at + len, 0) : MIN(at, len);
}

static bool resolve_slice(Jq *jq, Value slice, size_t len, Range *range) {
  Value start = jq_object_field(slice, "start"), end = jq_object_field(slice, "end");
  if (!is_slice_bound(start) || !is_slice_bound(end)) {
    jq_fail(jq, "Array/string slice indices must be integers");
    return false;
  }
  range->start = (size_t)resolve_bound(start, 0, (double)len);
  range->end = MAX(range->start, (size_t)ceil(resolve_bound(end, (double)len, (double)len)));
  return true;
}

// Counts a negative index from the end. The result may lie outside the array, as NaN's does.
static int64_t resolve_index(Value key, size_t count) {
  double number = as_number(key);
  if (!(number > INT32_MIN)) return -1;
  int64_t index = number < INT32_MAX ? (int32_t)number : INT32_MAX;
  return index < 0 ? index + (int64_t)count : index;
}

static Value slice_of(Jq *jq, Value target, Value slice) {
  Range range;
  if (is_array(target)) {
    if (!resolve_slice(jq, slice, jq_count(target), &range)) return JQ_NONE;
    return jq_array_part(jq->heap, target, range.start, range.end);
  }
  Str text = as_str(target);
  size_t length = jq_string_length(target);
  if (!resolve_slice(jq, slice, length, &range)) return JQ_NONE;
  if (length == text.len)
    return jq_string(jq->heap, str_drop(str_take(text, range.end), range.start));
  work_spend((uint32_t)(range.end / 8));
  text = str_drop(text, utf8_offset(text, range.start));
  return jq_string(jq->heap, str_take(text, utf8_offset(text, range.end - range.start)));
}

static Value positions_of(Jq *jq, const Array *array, const Array *part) {
  Value found = jq_array(jq->heap, 0);
  for (uint32_t i = 0; part->count > 0 && i + part->count <= array->count; i++) {
    uint32_t same = 0;
    while (same < part->count && jq_equal(jq, array->items[i + same], part->items[same])) same++;
    if (same == part->count) jq_array_push(jq->heap, &found, jq_number(i));
  }
  if (jq_failed(jq)) jq_store(jq->heap, &found, JQ_NONE);
  return found;
}

// Where an existing element is, or -1.
static int64_t position_of(Value array, Value key) {
  int64_t index = resolve_index(key, jq_count(array));
  return index >= 0 && index < jq_count(array) ? index : -1;
}

Value jq_index(Jq *jq, Value target, Value key) {
  if (is_object(target) && is_string(key)) {
    Value field = jq_object_get(jq->heap, target, key);
    return field == JQ_NONE ? JQ_NULL : jq_retain(field);
  }
  if (is_array(target) && is_number(key)) {
    int64_t position = position_of(target, key);
    return position < 0 ? JQ_NULL : jq_retain(jq_items(target)[position]);
  }
  if (target == JQ_NULL && (is_string(key) || is_number(key) || is_object(key))) return JQ_NULL;
  if (is_object(key) && (is_array(target) || is_string(target))) return slice_of(jq, target, key);
  if (is_array(target) && is_array(key)) return positions_of(jq, as_array(target), as_array(key));
  return jq_fail(jq, "Cannot index %t with %d", target, key);
}

static bool check_path(Jq *jq, Value path) {
  if (!is_array(path))
    jq_fail(jq, "Path must be specified as an array");
  else if (jq_count(path) > JQ_DEPTH_MAX)
    jq_fail(jq, "Path too deep");
  return !jq_failed(jq);
}

static Value follow(Jq *jq, Value root, const Array *path, uint32_t from) {
  Value at = jq_retain(root);
  for (uint32_t i = from; i < path->count && at != JQ_NONE; i++)
    jq_store(jq->heap, &at, jq_index(jq, at, path->items[i]));
  return at;
}

Value jq_get_path(Jq *jq, Value root, Value path) {
  return check_path(jq, path) ? follow(jq, root, as_array(path), 0) : JQ_NONE;
}

// Where an existing element or field is, to be changed; or NULL.
static Value *existing_place(Jq *jq, Value *target, Value key) {
  if (is_object(*target) && is_string(key)) {
    bool exists = jq_object_get(jq->heap, *target, key) != JQ_NONE;
    return exists ? jq_object_place(jq->heap, target, key) : NULL;
  }
  int64_t position = is_array(*target) && is_number(key) ? position_of(*target, key) : -1;
  return position < 0 ? NULL : &jq_array_edit(jq->heap, target, 0)->items[position];
}

Value jq_extract_path(Jq *jq, Value *root, Value path) {
  if (!check_path(jq, path)) return JQ_NONE;
  for (uint32_t i = 0; i < jq_count(path); i++) {
    Value *place = existing_place(jq, root, jq_items(path)[i]);
    if (!place) return follow(jq, *root, as_array(path), i);
    root = place;
  }
  return jq_move(root);
}

// Makes room for an element, filling any gap with nulls.
static Value *element_place(Jq *jq, Value *array, Value key) {
  uint32_t count = jq_count(*array);
  int64_t index = resolve_index(key, count);
  if (isnan(as_number(key)))
    jq_fail(jq, "Cannot set array element at NaN index");
  else if (index < 0)
    jq_fail(jq, "Out of bounds negative array index");
  else if (index >= JQ_ARRAY_MAX)
    jq_fail(jq, "Array index too large");
  if (jq_failed(jq)) return NULL;
  size_t extra = index < count ? 0 : (size_t)(index + 1 - count);
  Array *own = jq_array_edit(jq->heap, array, extra);
  while (own->count <= index) own->items[own->count++] = JQ_NULL;
  work_spend((uint32_t)(extra / 8));
  return &own->items[index];
}

static Value refuse_update(Jq *jq, Value target, Value key) {
  jq_release(jq->heap, jq_index(jq, target, key));
  if (jq_failed(jq)) return JQ_NONE;
  if (is_string(target)) return jq_fail(jq, "Cannot update string slices");
  return jq_fail(jq, "Cannot update field at %t index of %t", key, target);
}

// Where the value for a key that is not a slice goes, or NULL.
static Value *child_place(Jq *jq, Value *target, Value key) {
  if (*target == JQ_NULL && is_string(key)) *target = jq_object(jq->heap);
  if (*target == JQ_NULL && is_number(key)) *target = jq_array(jq->heap, 0);
  if (is_object(*target) && is_string(key)) return jq_object_place(jq->heap, target, key);
  if (is_array(*target) && is_number(key)) return element_place(jq, target, key);
  refuse_update(jq, *target, key);
  return NULL;
}

static void splice(Jq *jq, Value *array, Range range, Value part) {
  if (!is_array(part)) {
    jq_fail(jq, "A slice of an array can only be assigned another array");
    return;
  }
  Value result = jq_array_part(jq->heap, *array, 0, range.start);
  jq_array_extend(jq->heap, &result, jq_items(part), jq_count(part));
  jq_array_extend(jq->heap, &result, jq_items(*array) + range.end, jq_count(*array) - range.end);
  jq_store(jq->heap, array, result);
}

// Borrows `item`. It recurses only at slices.
static void set_from(Jq *jq, Value *place, const Value *key, const Value *end, Value item) {
  for (; key < end; key++) {
    if (is_object(*key) && (is_array(*place) || *place == JQ_NULL)) break;
    place = child_place(jq, place, *key);
    if (!place) return;
  }
  if (key == end) {
    jq_store(jq->heap, place, jq_retain(item));
    return;
  }
  Range range;
  if (*place == JQ_NULL) *place = jq_array(jq->heap, 0);
  if (!resolve_slice(jq, *key, jq_count(*place), &range)) return;
  Value part = jq_array_part(jq->heap, *place, range.start, range.end);
  set_from(jq, &part, key + 1, end, item);
  if (!jq_failed(jq)) splice(jq, place, range, part);
  jq_release(jq->heap, part);
}

bool jq_set_path(Jq *jq, Value *root, Value path, Value item) {
  if (check_path(jq, path))
    set_from(jq, root, jq_items(path), jq_items(path) + jq_count(path), item);
  jq_release(jq->heap, item);
  return !jq_failed(jq);
}

// In an array, this only replaces elements with JQ_NONE, so that other keys keep their meaning.
// True if it did.
static bool delete_key(Jq *jq, Value *target, Value key) {
  Range range = {0};
  if (*target == JQ_NULL) return false;
  if (!is_container(*target)) {
    jq_fail(jq, "Cannot delete fields from %t", *target);
  } else if (is_object(*target) && is_string(key)) {
    jq_object_remove(jq->heap, target, key);
  } else if (is_object(*target)) {
    jq_fail(jq, "Cannot delete %t field of object", key);
  } else if (is_number(key)) {
    int64_t position = position_of(*target, key);
    if (position >= 0) range = (Range){(size_t)position, (size_t)position + 1};
  } else if (is_object(key)) {
    resolve_slice(jq, key, jq_count(*target), &range);
  } else {
    jq_fail(jq, "Cannot delete %t element of array", key);
  }
  for (size_t i = range.start; i < range.end; i++)
    jq_store(jq->heap, &jq_array_edit(jq->heap, target, 0)->items[i], JQ_NONE);
  work_spend((uint32_t)(range.end - range.start));
  return range.start < range.end;
}

static void sweep(Array *array) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < array->count; i++)
    if (array->items[i] != JQ_NONE) array->items[kept++] = array->items[i];
  array->count = kept;
  work_spend(kept / 4);
}

static void delete_sorted(Jq *jq, Value *target, const Value *paths, size_t count, uint32_t depth);

// For a key that is not a plain, present one: a slice, or a mistake.
__attribute__((noinline)) static void delete_in_copy(Jq *jq, Value *target, const Value *paths,
                                                     size_t count, uint32_t depth) {
  const Value *key = &jq_items(paths[0])[depth];
  Value child = jq_index(jq, *target, *key);
  if (child == JQ_NONE || child == JQ_NULL) return;
  delete_sorted(jq, &child, paths, count, depth + 1);
  if (!jq_failed(jq)) set_from(jq, target, key, key + 1, child);
  jq_release(jq->heap, child);
}

// The paths are sorted, agree on their first `depth` keys, and are all longer than that.
static void delete_sorted(Jq *jq, Value *target, const Value *paths, size_t count, uint32_t depth) {
  for (size_t first = 0, end; first < count && !jq_failed(jq); first = end) {
    Value key = jq_items(paths[first])[depth];
    for (end = first + 1; end < count && jq_equal(jq, key, jq_items(paths[end])[depth]);) end++;
    if (jq_count(paths[first]) == depth + 1) continue;
    Value *place = existing_place(jq, target, key);
    if (place)
      delete_sorted(jq, place, paths + first, end - first, depth + 1);
    else
      delete_in_copy(jq, target, paths + first, end - first, depth);
  }
  bool is_marked = false;
  for (size_t i = 0; i < count && !jq_failed(jq) && !work_interrupted(1); i++)
    if (jq_count(paths[i]) == depth + 1)
      is_marked |= delete_key(jq, target, jq_items(paths[i])[depth]);
  if (is_marked) sweep(as_array(*target));
}

bool jq_delete_paths(Jq *jq, Value *root, Value paths) {
  if (!is_array(paths)) {
    jq_fail(jq, "Paths must be specified as an array");
    return false;
  }
  size_t count = jq_count(paths);
  Value sorted = jq_sorted(jq, paths);
  const Value *items = jq_items(sorted);
  for (size_t i = 0; i < count && !jq_failed(jq); i++) {
    if (is_array(items[i]))
      check_path(jq, items[i]);
    else
      jq_fail(jq, "Path must be specified as array, not %t", items[i]);
  }
  // An interrupted sort leaves the paths in no order.
  if (count > 0 && !jq_failed(jq) && !work.interrupted) {
    if (jq_count(items[0]) == 0)
      jq_store(jq->heap, root, JQ_NULL);
    else
      delete_sorted(jq, root, items, count, 0);
  }
  jq_release(jq->heap, sorted);
  return !jq_failed(jq);
}
