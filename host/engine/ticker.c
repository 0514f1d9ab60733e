#include "engine/ticker.h"

#include "base/os.h"
#include "engine/engine.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { PERIOD_NS = ENGINE_TICK_MICROSECONDS * 1000, IDLE_TICKS = 40, THREAD_STACK = 256 << 10 };

static void (*on_tick)(void);
static atomic_int running;
static atomic_bool alive, used;

// The thread ends when idle, so a process that is done with its sandboxes has none of ours.
static void *tick_until_idle(void *unused) {
  for (int idle = 0;;) {
    nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
    on_tick();
    idle = atomic_exchange(&used, false) || running ? 0 : idle + 1;
    if (idle < IDLE_TICKS) continue;
    alive = false;
    // Whoever entered just now may have seen this thread alive.
    if (!running || atomic_exchange(&alive, true)) return unused;
  }
}

static void start_thread(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, tick_until_idle, NULL) != 0) alive = false;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
}

static void forget_thread(void) {
  alive = false;
  running = 0;
}

void ticker_init(void (*tick)(void)) {
  on_tick = tick;
  pthread_atfork(NULL, NULL, forget_thread);
}

void ticker_enter(void) {
  running++;
  atomic_store_explicit(&used, true, memory_order_relaxed);
  if (!alive && !atomic_exchange(&alive, true)) start_thread();
}

void ticker_leave(void) { running--; }
