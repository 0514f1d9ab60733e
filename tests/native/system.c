// Checks the parts of the host that differ between systems, without wasmtime: system EMPTY_FOLDER
#include "base/os.h"
#include "engine/cache.h"
#include "engine/stack.h"
#include "engine/ticker.h"

#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : give_up(__LINE__))

enum { THREADS = 4, TURNS = 2000, FRAME = 2000 };

static Lock lock;
static int total;
static atomic_int finished, ticks;

static void give_up(int line) {
  printf("failed at line %d\n", line);
  exit(1);
}

static size_t descend(size_t frames) {
  volatile char frame[FRAME];
  frame[0] = frame[FRAME - 1] = 1;
  return frames ? descend(frames - 1) + (size_t)frame[0] : 0;
}

static void fill_stack(void *unused) {
  (void)unused;
  size_t frames = STACK_USABLE / 2 / FRAME;
  CHECK(descend(frames) == frames);
}

static void call_on_new_stack(void (*function)(void *)) {
  Stack *stack = stack_take();
  CHECK(stack);
  stack_call(stack, function, stack);
  stack_give_back(stack);
}

static void count(void *unused) {
  (void)unused;
  lock_take(&lock);
  total++;
  lock_drop(&lock);
}

// As when an output callback runs another sandbox.
static void count_on_another_stack(void *inside) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0), there = (uintptr_t)inside;
  CHECK(MAX(here, there) - MIN(here, there) > 8 << 10);
  call_on_new_stack(count);
}

static void call_back_twice(void *stack) {
  for (int i = 0; i < 2; i++)
    stack_call_outside(stack, count_on_another_stack, __builtin_frame_address(0));
}

static void take_turns(void) {
  for (int i = 0; i < TURNS; i++) call_on_new_stack(call_back_twice);
  finished++;
}

static void fill_stack_then_take_turns(void) {
  call_on_new_stack(fill_stack);
  take_turns();
}

static void check_stacks(void) {
  stack_init();
  for (int i = 0; i < THREADS; i++)
    CHECK(os_start_thread(i ? take_turns : fill_stack_then_take_turns, 256 << 10));
  while (finished < THREADS) os_sleep(1000);
  CHECK(total == THREADS * TURNS * 2);
}

static void tick(void) { ticks++; }

static void check_time_and_randomness(void) {
  CHECK(llabs(os_wall_clock() / 1000000 - time(NULL)) < 60);
  int64_t start = os_steady_clock();
  ticker_init(tick);
  ticker_enter();
  while (ticks < 2) os_sleep(1000);
  ticker_leave();
  CHECK(os_steady_clock() - start > 50000);
  uint64_t words[100] = {0};
  os_random(words, sizeof words);
  CHECK(words[0] && words[99] && words[0] != words[99]);
}

static void check_cache(const char *folder) {
  Text paths[CACHE_FILES_KEPT + 3] = {0}, contents = {0};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    text_printf(&paths[i], "%s/Tromsø/cache/%zu" CACHE_SUFFIX, folder, i);
    CHECK(!cache_is_trusted(paths[i].data));
    CHECK(cache_store(paths[i].data, BYTES("code\n\x1a\r\n")));
  }
  size_t kept = 0;
  AmlaError error;
  for (size_t i = 0; i < COUNT_OF(paths); i++)
    kept += cache_is_trusted(paths[i].data) && cache_read_file(paths[i].data, &contents, &error);
  CHECK(kept == CACHE_FILES_KEPT && contents.size == kept * 8);

  Text path = {0};
  text_printf(&path, "%s/plain/guest" CACHE_SUFFIX, folder);
  for (int i = 0; i < 2; i++) {
    CHECK(cache_store(path.data, BYTES("code")) && cache_is_trusted(path.data));
    FILE *file = fopen(path.data, "r+b");
    CHECK(file && fputc('x', file) == 'x' && fclose(file) == 0);
    CHECK(!cache_is_trusted(path.data));
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  check_stacks();
  check_time_and_randomness();
  check_cache(argv[1]);
  puts("passed");
  return 0;
}
