// rand(): BSD's additive generator behind a Bays-Durham shuffle.
#include "commands/awk/awk.h"

enum { DEGREE = 63, SHUFFLE_SIZE = 512 };

typedef struct AwkRandom {
  uint32_t state[DEGREE], shuffle[SHUFFLE_SIZE], last;
  size_t rear;
} AwkRandom;

static uint32_t next_sum(AwkRandom *random) {
  size_t front = (random->rear + 1) % DEGREE;
  random->state[front] += random->state[random->rear];
  random->rear = front;
  return random->state[front] >> 1;
}

static uint32_t next_shuffled(AwkRandom *random) {
  uint32_t *slot = &random->shuffle[random->last % SHUFFLE_SIZE];
  random->last = *slot;
  *slot = next_sum(random);
  return random->last;
}

// Park and Miller's generator fills the state.
static uint32_t next_seed(int32_t seed) {
  if (seed == 0) seed = 123459876;
  int32_t next = 16807 * (seed % 127773) - 2836 * (seed / 127773);
  return (uint32_t)(next < 0 ? next + INT32_MAX : next);
}

static AwkRandom *create(Heap *heap, uint32_t seed) {
  AwkRandom *random = HEAP_NEW(heap, AwkRandom);
  random->state[0] = seed;
  for (size_t i = 1; i < DEGREE; i++) random->state[i] = next_seed((int32_t)random->state[i - 1]);
  for (size_t i = 0; i < SHUFFLE_SIZE; i++) random->shuffle[i] = next_sum(random);
  random->last = next_sum(random);
  for (int i = 0; i < 10 * DEGREE; i++) next_shuffled(random);
  work_spend(500);
  return random;
}

double awk_random(Awk *awk) {
  if (!awk->random) awk->random = create(awk->heap, (uint32_t)awk_to_int(awk->seed));
  for (;;) {
    double low = next_shuffled(awk->random), high = next_shuffled(awk->random);
    double number = 0.5 + (low / 0x1p31 + high) / 0x1p31 - 0.5;
    if (number < 1) return number;
  }
}
