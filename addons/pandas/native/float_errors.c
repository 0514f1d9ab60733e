#include "float_errors.h"

#include <fenv.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// So many results are still in the cache when they are looked at.
enum { BATCH = 512 };

static int flags;

int feclearexcept(int mask) {
  flags &= ~mask;
  return 0;
}

int feraiseexcept(int mask) {
  flags |= mask;
  return 0;
}

int fetestexcept(int mask) { return flags & mask; }

static void note(double first, double second, double result, bool is_unary) {
  if (isfinite(result) || isnan(first) || isnan(second)) return;
  if (isnan(result)) {
    flags |= FE_INVALID;
  } else if (isfinite(first) && isfinite(second)) {
    // Every pole is at zero, but for those of log1p and arctanh.
    bool is_pole = first == 0 || second == 0 || (is_unary && fabs(first) == 1);
    flags |= is_pole ? FE_DIVBYZERO : FE_OVERFLOW;
  }
}

void float_errors_note(double first, double second, double result) {
  note(first, second, result, false);
}

long long float_errors_out_of_range(double value, int size, int is_unsigned) {
  if (is_unsigned && size == 8 && value > 0 && value < 0x1p64) return (long long)(uint64_t)value;
  flags |= FE_INVALID;
  return size + is_unsigned <= 4 ? INT32_MIN : INT64_MIN;
}

typedef struct {
  const char *data;
  int step;
} Column;

static double item(Column column, int size, int index) {
  const void *at = column.data + index * column.step;
  return size == sizeof(float) ? *(const float *)at : *(const double *)at;
}

// Adding one to an exponent of all ones carries into the sign's place.
#define ANY_NOT_FINITE(Bits, exponent, one)                                                        \
  Bits seen = 0;                                                                                   \
  _Pragma("clang loop interleave_count(8)") for (int i = 0; i < count; i++) seen |=                \
      (((const Bits *)column.data)[i] & (exponent)) + (one);                                       \
  return seen >> (8 * sizeof seen - 1)

static bool may_hold_error(Column column, int size, int count) {
  if (column.step != size) return true;
  if (size == sizeof(float)) {
    ANY_NOT_FINITE(uint32_t, 0xFFU << 23, 1U << 23);
  }
  ANY_NOT_FINITE(uint64_t, 0x7FFULL << 52, 1ULL << 52);
}

// A reduction is left whole, since a sum in batches would round differently.
static void reduce(FloatLoop *loop, char **operands, long long count, const long long *steps,
                   void *data, int size) {
  Column total = {operands[0], 0}, terms = {operands[1], (int)steps[1]};
  double start = item(total, size, 0), worst = 1;
  loop(operands, &count, steps, data);
  double result = item(total, size, 0);
  for (int i = 0; !isfinite(result) && i < count && !isnan(worst); i++)
    if (!isfinite(item(terms, size, i))) worst = item(terms, size, i);
  note(start == 0 ? 1 : start, worst, result, false);
}

// An input that the output will overwrite is copied to `room`.
static Column keep(Column input, Column output, int size, int count, char *room) {
  if (input.data != output.data) return input;
  if (input.step == size)
    memcpy(room, input.data, (size_t)count * size);
  else
    for (int i = 0; i < count; i++) memcpy(room + i * size, input.data + i * input.step, size);
  return (Column){room, size};
}

void float_errors_run(FloatLoop *loop, char **operands, long long count, const long long *steps,
                      void *data, int inputs, int size) {
  if (inputs == 2 && operands[0] == operands[2] && !steps[0] && !steps[2] && count > 1) {
    reduce(loop, operands, count, steps, data, size);
    return;
  }
  double room[BATCH];
  for (long long done = 0; done < count; done += BATCH) {
    long long batch = count - done < BATCH ? count - done : BATCH;
    char *at[3];
    Column columns[3];
    for (int i = 0; i <= inputs; i++) {
      at[i] = operands[i] + done * steps[i];
      columns[i] = (Column){at[i], (int)steps[i]};
    }
    Column output = columns[inputs];
    Column first = keep(columns[0], output, size, (int)batch, (char *)room);
    Column second = keep(columns[inputs - 1], output, size, (int)batch, (char *)room);
    loop(at, &batch, steps, data);
    if (!may_hold_error(output, size, (int)batch)) continue;
    for (int i = 0; i < batch; i++)
      note(item(first, size, i), item(second, size, i), item(output, size, i), inputs == 1);
  }
}
