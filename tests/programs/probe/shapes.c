// Control flow and values of every kind around calls that pause, for the pausing pass.
#include "probe.h"

#include <stdarg.h>
#include <stdint.h>

#define APART static __attribute__((noinline))

typedef uint32_t Lanes __attribute__((vector_size(16)));
typedef struct {
  uint64_t wide;
  double real;
} Pair;

static uint32_t state = 1;

APART uint32_t next(void) {
  program_work(1);
  state = state * 1664525 + 1013904223;
  return state >> 8;
}

APART uint64_t next_wide(void) {
  uint64_t high = next();
  return high << 40 | next();
}

APART float next_float(void) { return (float)(next() % 1024) / 8; }
APART double next_double(void) { return (double)(next() % 65536) / 16; }
APART Pair next_pair(void) { return (Pair){.wide = next_wide()}; }

APART uint64_t all_types(void) {
  uint64_t wide = next_wide();
  float single = next_float();
  double real = next_double();
  Lanes lanes = {1, 2, 3, next()};
  for (uint32_t i = next() % 5; i < 9; i++) {
    lanes = lanes * 3 + next();
    wide ^= next_pair().wide >> i;
    single += next_float();
    real -= next_double();
  }
  return wide + (uint64_t)(single * 8) + (uint64_t)(int64_t)(real * 16) + (lanes[0] ^ lanes[1]) +
         lanes[2] * lanes[3];
}

APART uint32_t loops(void) {
  uint32_t sum = 0;
  for (uint32_t a = 0; a < 4; a++) {
    for (uint32_t b = next() % 3; b < 5; b++) {
      if (next() % 7 == 0) continue;
      do sum = sum * 31 + a + b;
      while (next() % 3);
      if (next() % 11 == 0) goto leave;
    }
    while (sum % 5) sum++;
  }
  sum ^= next();
leave:
  return sum;
}

// It cannot be written with loops alone.
APART uint32_t machine(void) {
  static const void *const steps[] = {&&add, &&multiply, &&choose, &&end};
  uint32_t value = 1, left = 30;
#define GO goto *steps[--left ? next() % 3 : 3]
  GO;
add:
  value += next();
  GO;
multiply:
  value *= next() | 1;
  GO;
choose:
  switch (next() % 6) {
  case 0: value ^= loops(); break;
  case 1: value++; __attribute__((fallthrough));
  case 2: value -= next(); break;
  case 4: goto add;
  default: value >>= 1;
  }
  GO;
end:
  return value;
}

APART uint64_t variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  uint64_t sum = 0;
  while (count--) sum = sum * next() + va_arg(list, uint64_t);
  va_end(list);
  return sum;
}

APART uint32_t tree(uint32_t depth) {
  uint32_t (*const leaves[])(void) = {next, loops, machine};
  if (!depth) return leaves[next() % 3]();
  // This lies on the C stack, and its size is known only now.
  uint32_t size = 1 + next() % 9, *kept = __builtin_alloca(size * sizeof *kept);
  for (uint32_t i = 0; i < size; i++) kept[i] = next();
  uint32_t left = tree(depth - 1);
  return left * 3 + tree(depth - 1) + kept[size - 1] + kept[0];
}

static int compare(const void *a, const void *b) {
  program_work(1);
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

ACTION(shapes) {
  uint32_t sorted[50];
  for (int round = 0; round < 10; round++) {
    for (int i = 0; i < 50; i++) sorted[i] = next();
    qsort(sorted, 50, sizeof *sorted, compare);
    uint64_t sum = all_types();
    sum += variadic(2, sum, UINT64_C(7));
    sum ^= tree(4);
    printf("%llx %u\n", (unsigned long long)sum, sorted[round]);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
APART uint32_t descend(uint32_t depth, uint32_t interval) {
  if (depth % interval == 0) program_flatten();
  return depth ? descend(depth - 1, interval) % 1000003 * 3 + depth : 0;
}

// Goes so deep, and empties the engine's stack at every so many levels.
ACTION(deep) {
  printf("%u\n",
         descend((uint32_t)strtol(words[0], NULL, 10), (uint32_t)strtol(words[1], NULL, 10)));
}

const Action shape_actions[] = {{"shapes", shapes}, {"deep", deep}, {0}};
