// What the machine's instructions do to values. Those named take_* use up their operands.
#pragma once

#include "commands/awk/awk.h"

#include <math.h>

static inline double take_number(Heap *heap, Value value) {
  if (LIKELY(is_number(value))) return as_number(value);
  double number = awk_to_number_slow(value);
  release(heap, value);
  return number;
}

static inline bool take_truth(Heap *heap, Value value) {
  if (LIKELY(is_number(value))) return as_number(value) != 0;
  bool truth = awk_is_true(value);
  release(heap, value);
  return truth;
}

static inline unsigned take_comparison(Awk *awk, Value a, Value b) {
  if (LIKELY(is_number(a) && is_number(b))) return awk_compare_numbers(as_number(a), as_number(b));
  unsigned outcome = awk_compare(awk, a, b);
  release(awk->heap, a);
  release(awk->heap, b);
  return outcome;
}

static inline size_t take_field_index(Awk *awk, Value value) {
  double index = take_number(awk->heap, value);
  if (LIKELY(index > -1)) return (size_t)(int32_t)MIN(index, INT32_MAX);
  awk_fail(awk, "attempt to access field %lld", (long long)awk_to_int(index));
  return 0;
}

static inline Value load_scalar(Awk *awk, Value value) {
  if (LIKELY(is_number(value))) return value;
  if (LIKELY(is_text(value))) return retain(value);
  if (is_true_array(value)) awk_fail_as_scalar(awk, value);
  return VALUE_UNASSIGNED;
}

static inline void store_scalar(Awk *awk, Value *place, Value value) {
  if (UNLIKELY(is_true_array(*place)))
    awk_fail_as_scalar(awk, *place);
  else
    store(awk->heap, place, value);
}

// Returns the old value.
static inline double increment(Awk *awk, Value *place, int step) {
  double old = to_number(*place);
  store_scalar(awk, place, from_number(old + step));
  return old;
}

static inline double remainder_of(double a, double b) {
  if (a >= 0 && a < 0x1p53 && b >= 1 && b < 0x1p53 && a == trunc(a) && b == trunc(b))
    return (double)((int64_t)a % (int64_t)b);
  return fmod(a, b);
}

double awk_power(double base, double exponent);

static inline double calculate(Awk *awk, AwkOp op, double a, double b) {
  if (op == OP_ADD) return a + b;
  if (op == OP_SUBTRACT) return a - b;
  if (op == OP_MULTIPLY) return a * b;
  if (op == OP_POWER) return awk_power(a, b);
  if (LIKELY(b != 0)) return op == OP_DIVIDE ? a / b : remainder_of(a, b);
  awk_fail(awk, "division by zero attempted%s", op == OP_MODULO ? " in `%'" : "");
  return 0;
}

// Returns the new top.
__attribute__((always_inline)) static inline Value *arithmetic(Awk *awk, AwkOp op, Value *top) {
  double a = take_number(awk->heap, top[-2]), b = take_number(awk->heap, top[-1]);
  top[-2] = from_number(calculate(awk, op, a, b));
  return top - 1;
}

// From `place` down through `count` keys, creating what is missing.
Value *awk_take_element(Awk *awk, Value *place, Value *keys, size_t count);
bool awk_take_membership(Awk *awk, Value *place, Value *keys, size_t count);
void awk_take_deletion(Awk *awk, Value *place, Value *keys, size_t count);
Value awk_take_joined_keys(Awk *awk, Value *keys, size_t count);
Value awk_take_concatenation(Awk *awk, Value *parts, size_t count);
// The same, stored in `place`. `s = s x` appends without copying `s`. Holes count for
// nothing, so a lone value among them is stored as it is.
void awk_store_concatenation(Awk *awk, Value *place, Value *parts, size_t count);
Value awk_share_array(Awk *awk, Value *place);
Value awk_share_argument(Heap *heap, Value *place);
