// The binary operators. Each borrows its operands, but may move the left one into its result.
#include "commands/jq/runtime.h"

#include "lib/text/utf8.h"

#include <math.h>

static Value cannot_be(Jq *jq, Value a, Value b, const char *what) {
  return jq_fail(jq, "%d and %d cannot be %s", a, b, what);
}

static Value add(Jq *jq, Value *a, Value b) {
  if (*a == JQ_NULL) return jq_retain(b);
  if (b == JQ_NULL) return jq_move(a);
  if (is_number(*a) && is_number(b)) return jq_number(as_number(*a) + as_number(b));
  if (!is_counted(b) || jq_tag(*a) != jq_tag(b)) return cannot_be(jq, *a, b, "added");
  if (is_string(b)) {
    jq_string_append(jq->heap, a, as_str(b));
  } else if (is_array(b)) {
    jq_array_add(jq->heap, a, as_array(b));
  } else {
    for (uint32_t i = 0; i < jq_count(b) && !work_interrupted(2); i++)
      jq_object_set(jq->heap, a, jq_key_at(b, i), jq_retain(jq_items(b)[i]));
  }
  return jq_move(a);
}

static bool holds(Jq *jq, const Array *array, Value item) {
  for (uint32_t i = 0; i < array->count; i++)
    if (jq_equal(jq, item, array->items[i])) return true;
  return false;
}

static Value subtract(Jq *jq, Value a, Value b) {
  if (is_number(a) && is_number(b)) return jq_number(as_number(a) - as_number(b));
  if (!is_array(a) || !is_array(b)) return cannot_be(jq, a, b, "subtracted");
  enum { FEW = 16 };
  bool are_long = jq_count(a) > FEW && jq_count(b) > FEW;
  Value sorted = are_long ? jq_sorted(jq, b) : JQ_NULL;
  Value kept = jq_array(jq->heap, 0);
  for (uint32_t i = 0; i < jq_count(a) && !jq_failed(jq) && !work_interrupted(1); i++) {
    Value item = jq_items(a)[i];
    bool is_removed = are_long ? jq_search(jq, sorted, item) >= 0 : holds(jq, as_array(b), item);
    if (!is_removed) jq_array_push(jq->heap, &kept, jq_retain(item));
  }
  jq_release(jq->heap, sorted);
  return kept;
}

static Value repeat(Jq *jq, Str text, double times) {
  if (times < 0 || isnan(times)) return JQ_NULL;
  uint64_t len = (uint64_t)fmin(times, INT32_MAX) * text.len;
  if (len >= INT32_MAX) return jq_fail(jq, "Repeat string result too long");
  String *string = jq_string_allocate(jq->heap, (size_t)len);
  if (len > 0) memcpy(string->data, text.data, text.len);
  for (size_t done = text.len; done < len; done *= 2)
    memcpy(string->data + done, string->data, MIN(done, (size_t)len - done));
  work_spend((uint32_t)(len / 64));
  return jq_box(TAG_STRING, string);
}

static bool merge(Jq *jq, Value *a, Value b, int depth) {
  if (depth > JQ_DEPTH_MAX) {
    jq_fail(jq, "Object merge too deep");
    return false;
  }
  for (uint32_t i = 0; i < jq_count(b) && !work_interrupted(2); i++) {
    Value *place = jq_object_place(jq->heap, a, jq_key_at(b, i));
    Value item = jq_items(b)[i];
    if (!is_object(*place) || !is_object(item))
      jq_store(jq->heap, place, jq_retain(item));
    else if (!merge(jq, place, item, depth + 1))
      return false;
  }
  return true;
}

static Value multiply(Jq *jq, Value *a, Value b) {
  if (is_number(*a) && is_number(b)) return jq_number(as_number(*a) * as_number(b));
  if (is_string(*a) && is_number(b)) return repeat(jq, as_str(*a), as_number(b));
  if (is_number(*a) && is_string(b)) return repeat(jq, as_str(b), as_number(*a));
  if (is_object(*a) && is_object(b)) return merge(jq, a, b, 0) ? jq_move(a) : JQ_NONE;
  return cannot_be(jq, *a, b, "multiplied");
}

Value jq_split(Jq *jq, Str text, Str separator) {
  Value parts = jq_array(jq->heap, 4);
  while (text.len > 0 && !work_interrupted(4)) {
    const char *found =
        separator.len > 0 ? str_find(text, separator) : text.data + utf8_offset(text, 1);
    Str part = found ? str_span(text.data, found) : text;
    jq_array_push(jq->heap, &parts, jq_string(jq->heap, part));
    if (!found) break;
    text = str_drop(text, part.len + separator.len);
    if (text.len == 0 && separator.len > 0)
      jq_array_push(jq->heap, &parts, jq_string(jq->heap, text));
  }
  return parts;
}

static Value divide(Jq *jq, Value a, Value b) {
  if (is_string(a) && is_string(b)) return jq_split(jq, as_str(a), as_str(b));
  if (!is_number(a) || !is_number(b)) return cannot_be(jq, a, b, "divided");
  if (as_number(b) == 0) return cannot_be(jq, a, b, "divided because the divisor is zero");
  return jq_number(as_number(a) / as_number(b));
}

static int64_t saturate(double x) {
  if (x >= 0x1p63) return INT64_MAX;
  return x <= -0x1p63 ? INT64_MIN : (int64_t)x;
}

static Value modulo(Jq *jq, Value a, Value b) {
  if (!is_number(a) || !is_number(b)) return cannot_be(jq, a, b, "divided (remainder)");
  if (isnan(as_number(a)) || isnan(as_number(b))) return jq_number(NAN);
  int64_t divisor = saturate(as_number(b));
  if (divisor == 0) return cannot_be(jq, a, b, "divided (remainder) because the divisor is zero");
  return jq_number(divisor == -1 ? 0 : (double)(saturate(as_number(a)) % divisor));
}

static Value apply(Jq *jq, Binary binary, Value *a, Value b) {
  switch (binary) {
  case BINARY_ADD: return add(jq, a, b);
  case BINARY_SUBTRACT: return subtract(jq, *a, b);
  case BINARY_MULTIPLY: return multiply(jq, a, b);
  case BINARY_DIVIDE: return divide(jq, *a, b);
  case BINARY_MODULO: return modulo(jq, *a, b);
  case BINARY_EQUAL: return jq_bool(jq_equal(jq, *a, b));
  case BINARY_NOT_EQUAL: return jq_bool(!jq_equal(jq, *a, b));
  case BINARY_LESS: return jq_bool(jq_compare(jq, *a, b) < 0);
  case BINARY_LESS_EQUAL: return jq_bool(jq_compare(jq, *a, b) <= 0);
  case BINARY_GREATER: return jq_bool(jq_compare(jq, *a, b) > 0);
  case BINARY_GREATER_EQUAL: return jq_bool(jq_compare(jq, *a, b) >= 0);
  default: return is_truthy(*a) ? jq_move(a) : jq_retain(b);
  }
}

Value jq_binary(Jq *jq, Binary binary, Value left, Value right) {
  Value result = apply(jq, binary, &left, right);
  jq_release(jq->heap, left);
  if (jq_failed(jq)) jq_store(jq->heap, &result, JQ_NONE);
  return result;
}
