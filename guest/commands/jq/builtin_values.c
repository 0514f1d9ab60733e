// Builtins for any value, and for arrays and objects.
#include "commands/jq/builtins.h"

#include <math.h>

static Value truth(NativeCall *call) {
  return jq_bool(is_truthy(call->input) == call->native->variant);
}
static Value container_test(NativeCall *call) { return jq_bool(is_container(call->input)); }

static Value type_of(NativeCall *call) {
  Value *name = &call->jq->type_names[jq_kind(call->input)];
  if (!is_string(*name)) *name = jq_string(call->jq->heap, str_from(jq_type_name(call->input)));
  return jq_retain(*name);
}

static Value length(NativeCall *call) {
  Value input = call->input;
  if (is_container(input)) return jq_number(jq_count(input));
  if (is_number(input)) return jq_number_absolute(call->jq->heap, input);
  if (input == JQ_NULL) return jq_number(0);
  if (!is_string(input)) return jq_fail(call->jq, "%d has no length", input);
  return jq_number((double)jq_string_length(input));
}

static Value key_at(Value container, uint32_t position) {
  return is_array(container) ? jq_number(position) : jq_retain(jq_key_at(container, position));
}

static Value keys(NativeCall *call) {
  Heap *heap = call->jq->heap;
  Value input = call->input;
  if (!is_container(input)) return jq_fail(call->jq, "%d has no keys", input);
  uint32_t *order = call->native->variant && is_object(input) ? jq_object_order(heap, input) : NULL;
  Value result = jq_array(heap, jq_count(input));
  for (uint32_t i = 0; i < jq_count(input); i++)
    jq_array_push(heap, &result, key_at(input, order ? order[i] : i));
  heap_free(heap, order);
  work_spend(jq_count(input));
  return result;
}

static Value has(NativeCall *call) {
  Value input = call->input, key = call->args[0];
  if (input == JQ_NULL) return JQ_FALSE;
  if (is_object(input) && is_string(key))
    return jq_bool(jq_object_get(call->jq->heap, input, key) != JQ_NONE);
  if (is_array(input) && is_number(key))
    return jq_bool(as_number(key) > -1 && as_number(key) < jq_count(input));
  return jq_fail(call->jq, "Cannot check whether %t has a %t key", input, key);
}

static bool has_part(Jq *jq, Value whole, Value part, int depth) {
  if (depth > JQ_DEPTH_MAX) jq_fail(jq, "Containment check too deep");
  if (jq_failed(jq) || work_interrupted(1) || jq_kind(whole) != jq_kind(part)) return false;
  if (is_string(part)) {
    work_spend(as_string(whole)->len / 32);
    return as_str(part).len == 0 || str_find(as_str(whole), as_str(part));
  }
  if (!is_container(part)) return jq_equal(jq, whole, part);
  for (uint32_t i = 0; i < jq_count(part); i++) {
    bool is_found = false;
    if (is_object(part)) {
      Value field = jq_object_get(jq->heap, whole, jq_key_at(part, i));
      is_found = field != JQ_NONE && has_part(jq, field, jq_items(part)[i], depth + 1);
    }
    for (uint32_t j = 0; is_array(part) && j < jq_count(whole) && !is_found; j++)
      is_found = has_part(jq, jq_items(whole)[j], jq_items(part)[i], depth + 1);
    if (!is_found) return false;
  }
  return true;
}

static Value contains(NativeCall *call) {
  Value whole = call->input, part = call->args[0];
  if (jq_kind(whole) != jq_kind(part))
    return jq_fail(call->jq, "%d and %d cannot have their containment checked", whole, part);
  return jq_bool(has_part(call->jq, whole, part, 0));
}

static Value add(NativeCall *call) {
  if (!check_iterable(call->jq, call->input)) return JQ_NONE;
  Value sum = JQ_NULL;
  for (uint32_t i = 0; i < jq_count(call->input) && sum != JQ_NONE && !work_interrupted(1); i++) {
    Value item = jq_items(call->input)[i];
    sum = is_double(sum) && is_double(item) ? jq_number(as_double(sum) + as_double(item))
                                            : jq_binary(call->jq, BINARY_ADD, sum, item);
  }
  return sum;
}

// jq reverses by indexing, so whatever is empty gives [], and the rest fail to be indexed.
static Value reverse(NativeCall *call) {
  Value size = length(call);
  if (size == JQ_NONE) return JQ_NONE;
  double count = as_number(size);
  jq_release(call->jq->heap, size);
  if (!is_array(call->input) && count > 0)
    return jq_index(call->jq, call->input, jq_number(count - 1));
  if (!is_array(call->input)) return jq_array(call->jq->heap, 0);
  Array *array = jq_array_edit(call->jq->heap, &call->input, 0);
  for (uint32_t i = 0; i < array->count / 2; i++) {
    Value first = array->items[i];
    array->items[i] = array->items[array->count - 1 - i];
    array->items[array->count - 1 - i] = first;
  }
  work_spend(array->count / 8);
  return jq_move(&call->input);
}

static Value flatten(NativeCall *call) {
  Jq *jq = call->jq;
  Value limit = call->native->arity > 0 ? call->args[0] : jq_number(INFINITY);
  if (jq_compare(jq, limit, jq_number(0)) < 0)
    return jq_fail(jq, "flatten depth must not be negative");
  if (!check_iterable(jq, call->input)) return JQ_NONE;
  typedef struct {
    const Value *next, *end;
  } Rest;
  VEC(Rest) outer = {0};
  Rest rest = {jq_items(call->input), jq_items(call->input) + jq_count(call->input)};
  Value flat = jq_array(jq->heap, jq_count(call->input));
  while ((rest.next < rest.end || outer.count > 0) && !jq_failed(jq) && !work_interrupted(1)) {
    if (rest.next == rest.end) {
      rest = vec_pop(&outer);
      continue;
    }
    Value item = *rest.next++;
    if (is_array(item) && !is_number(limit)) {
      jq_fail(jq, "%d and number (1) cannot be subtracted", limit);
    } else if (is_array(item) && as_number(limit) != (double)outer.count) {
      vec_push(jq->heap, &outer, rest);
      rest = (Rest){jq_items(item), jq_items(item) + jq_count(item)};
    } else {
      jq_array_push(jq->heap, &flat, jq_retain(item));
    }
  }
  vec_free(jq->heap, &outer);
  return flat;
}

static Value to_entries(NativeCall *call) {
  Jq *jq = call->jq;
  Value input = call->input;
  if (!is_container(input)) return jq_fail(jq, "%d has no keys", input);
  Value entries = jq_array(jq->heap, jq_count(input));
  for (uint32_t i = 0; i < jq_count(input) && !work_interrupted(2); i++) {
    Value fields[] = {key_at(input, i), jq_retain(jq_items(input)[i])};
    jq_array_push(jq->heap, &entries, jq_record(jq, RECORD_ENTRY, fields));
  }
  return entries;
}

static Value entry_key(Value entry) {
  static const char *const names[] = {"key", "Key", "name", "Name"};
  Value key = JQ_NULL;
  for (size_t i = 0; i < COUNT_OF(names) && !is_truthy(key) && is_object(entry); i++) {
    key = jq_object_field(entry, names[i]);
    if (key == JQ_NONE) key = JQ_NULL;
  }
  return key;
}

static Value from_entries(NativeCall *call) {
  Jq *jq = call->jq;
  if (!check_iterable(jq, call->input)) return JQ_NONE;
  Value object = jq_object(jq->heap);
  for (uint32_t i = 0; i < jq_count(call->input) && !jq_failed(jq) && !work_interrupted(4); i++) {
    Value entry = jq_items(call->input)[i], key = entry_key(entry);
    if (!is_object(entry) && entry != JQ_NULL) {
      jq_fail(jq, "Cannot index %t with string (\"key\")", entry);
    } else if (!is_string(key)) {
      jq_fail(jq, "Cannot use %d as object key", key);
    } else {
      Value value = jq_object_field(entry, "value");
      if (value == JQ_NONE) value = jq_object_field(entry, "Value");
      jq_object_set(jq->heap, &object, key, value == JQ_NONE ? JQ_NULL : jq_retain(value));
    }
  }
  return object;
}

static Value set_path(NativeCall *call) {
  jq_set_path(call->jq, &call->input, call->args[0], jq_move(&call->args[1]));
  return jq_move(&call->input);
}

static Value delete_paths(NativeCall *call) {
  jq_delete_paths(call->jq, &call->input, call->args[0]);
  return jq_move(&call->input);
}

const Native jq_value_natives[] = {
    NATIVE_VARIANT("not", 0, truth, false),
    NATIVE_VARIANT("_truth", 0, truth, true),
    NATIVE("_is_container", 0, container_test),
    NATIVE("type", 0, type_of),
    NATIVE("length", 0, length),
    NATIVE_VARIANT("keys", 0, keys, true),
    NATIVE_VARIANT("keys_unsorted", 0, keys, false),
    NATIVE("has", 1, has),
    NATIVE("contains", 1, contains),
    NATIVE("add", 0, add),
    NATIVE("reverse", 0, reverse),
    NATIVE("flatten", 0, flatten),
    NATIVE("flatten", 1, flatten),
    NATIVE("to_entries", 0, to_entries),
    NATIVE("from_entries", 0, from_entries),
    NATIVE("setpath", 2, set_path),
    NATIVE("delpaths", 1, delete_paths),
    {.name = ""},
};
