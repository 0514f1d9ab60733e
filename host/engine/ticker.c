#include "engine/ticker.h"

#include "base/os.h"
#include "engine/engine.h"

enum { IDLE_TICKS = 40, THREAD_STACK = 256 << 10 };

static void (*on_tick)(void);
static atomic_int running;
static _Atomic int64_t count;
static atomic_bool alive, used;

// The thread ends when idle, so a process that is done with its sandboxes has none of ours.
static void tick_until_idle(void) {
  for (int idle = 0;;) {
    os_sleep(ENGINE_TICK_MICROSECONDS);
    count++;
    on_tick();
    idle = atomic_exchange(&used, false) || running ? 0 : idle + 1;
    if (idle < IDLE_TICKS) continue;
    alive = false;
    // Whoever entered just now may have seen this thread alive.
    if (!running || atomic_exchange(&alive, true)) return;
  }
}

static void forget_thread(void) {
  alive = false;
  running = 0;
}

void ticker_init(void (*tick)(void)) {
  on_tick = tick;
  os_after_fork(forget_thread);
}

void ticker_enter(void) {
  running++;
  atomic_store_explicit(&used, true, memory_order_relaxed);
  if (!alive && !atomic_exchange(&alive, true) && !os_start_thread(tick_until_idle, THREAD_STACK))
    alive = false;
}

void ticker_leave(void) { running--; }

int64_t ticker_count(void) { return count; }
