#include "engine/signals.h"

#include "base/os.h"
#include "engine/stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

// A newcomer remembers the handler that it found, to pass signals on to it or to put it back. So
// each that we go in front of gets a handler of its own, and the chain never leads in a circle.
enum { LEVELS = 5 };
// Looking at them all takes half a microsecond, which would be a fifth of a tool call.
enum { CHECK_MICROSECONDS = 25 };

typedef void Handler(int number, siginfo_t *info, void *context);

typedef struct {
  int number;
  Handler *wasmtimes; // NULL if wasmtime does not use this signal here
  struct sigaction displaced[LEVELS];
  atomic_int level; // how many of those are in the chain
} Guarded;

static Guarded guarded[] = {{SIGSEGV}, {SIGILL}, {SIGFPE}, {SIGBUS}};
static atomic_bool is_guarding;
static _Atomic int64_t checked_at;
static Lock lock;
static bool (*_Atomic mend_fault)(void *address);
static _Thread_local bool is_unblocked;
// Above 1 while a guest loads a program, and the probe runs within that.
static _Thread_local int guest_depth;

static void handle(int level, int number, siginfo_t *info, void *context) {
  const Guarded *signal = guarded;
  while (signal->number != number) signal++;
  const struct sigaction *next = &signal->displaced[level];
  bool was_sent = info->si_code <= 0;
  if (guest_depth > 0 && !was_sent) {
    bool is_mended = number == SIGSEGV && mend_fault && mend_fault(info->si_addr);
    if (!is_mended) signal->wasmtimes(number, info, context);
  } else if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
    // A fault comes again by itself.
    sigaction(number, next, NULL);
    if (was_sent) (void)raise(number);
  } else if (next->sa_flags & SA_SIGINFO) {
    next->sa_sigaction(number, info, context);
  } else {
    next->sa_handler(number);
  }
}

#define AT_LEVEL(level)                                                                            \
  static void handle_##level(int number, siginfo_t *info, void *context) {                         \
    handle(level, number, info, context);                                                          \
  }
AT_LEVEL(0)
AT_LEVEL(1)
AT_LEVEL(2)
AT_LEVEL(3)
AT_LEVEL(4)
static Handler *const handlers[LEVELS] = {handle_0, handle_1, handle_2, handle_3, handle_4};

// Whether a guest's signal would reach whoever must have it.
static bool is_safe(Guarded *signal, const struct sigaction *action) {
  bool needs_ours = signal->number == SIGSEGV && mend_fault;
  for (int level = needs_ours; level <= LEVELS; level++) {
    if (action->sa_sigaction != (level ? handlers[level - 1] : signal->wasmtimes)) continue;
    if (signal->level != level) signal->level = level;
    return true;
  }
  return false;
}

static void go_in_front(Guarded *signal) {
  struct sigaction found;
  sigaction(signal->number, NULL, &found);
  if (is_safe(signal, &found)) return;
  int level = signal->level;
  bool is_back = level && signal->displaced[level - 1].sa_handler == found.sa_handler;
  if (is_back || level == LEVELS) level--;
  signal->displaced[level] = found;
  signal->level = level + 1;
  struct sigaction ours = {.sa_sigaction = handlers[level],
                           .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  sigaction(signal->number, &ours, NULL);
}

// True if its handler had been replaced.
static bool check(Guarded *signal) {
  struct sigaction found;
  if (!signal->wasmtimes || sigaction(signal->number, NULL, &found) || is_safe(signal, &found))
    return false;
  lock_take(&lock);
  go_in_front(signal);
  lock_drop(&lock);
  return true;
}

bool signals_init(void *inside_wasmtime) {
  if (is_guarding) return true;
  Dl_info library, owner;
  if (!dladdr(inside_wasmtime, &library)) return false;
  for (size_t i = 0; i < COUNT_OF(guarded); i++) {
#ifdef __linux__
    if (guarded[i].number == SIGBUS) continue;
#endif
#ifndef __x86_64__
    if (guarded[i].number == SIGFPE) continue;
#endif
    struct sigaction found;
    if (sigaction(guarded[i].number, NULL, &found) || !dladdr((void *)found.sa_sigaction, &owner) ||
        owner.dli_fbase != library.dli_fbase)
      return false;
    guarded[i].wasmtimes = found.sa_sigaction;
  }
  os_hold_across_fork(&lock);
  return is_guarding = true;
}

void signals_offer_faults(bool (*mend)(void *address)) {
  mend_fault = mend;
  check(&guarded[0]);
}

typedef struct {
  void (*function)(void *);
  void *argument;
  sigset_t all, usual;
} Call;

// The system would take the stack for signals to be free, and put the next over the handler's
// frames.
static void call_without_signal_stack(void *argument) {
  Call *call = argument;
  stack_t before;
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &before);
  pthread_sigmask(SIG_SETMASK, &call->usual, NULL);
  call->function(call->argument);
  pthread_sigmask(SIG_SETMASK, &call->all, NULL);
  sigaltstack(&before, NULL);
}

bool signals_call_from_handler(void (*function)(void *), void *argument) {
  Stack *stack = stack_take();
  if (!stack) return false;
  Call call = {function, argument};
  sigfillset(&call.all);
  pthread_sigmask(SIG_SETMASK, &call.all, &call.usual);
  stack_call(stack, call_without_signal_stack, &call);
  pthread_sigmask(SIG_SETMASK, &call.usual, NULL);
  stack_give_back(stack);
  return true;
}

static void check_all(int64_t now) {
  atomic_store_explicit(&checked_at, now, memory_order_relaxed);
  for (size_t i = 0; i < COUNT_OF(guarded); i++) check(&guarded[i]);
}

void signals_check(void) {
  if (!is_guarding) return;
  int64_t now = os_steady_clock();
  if (now - checked_at >= CHECK_MICROSECONDS) check_all(now);
}

// A fault whose signal is blocked ends the process, and worker threads often block them all.
static void unblock(void) {
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < COUNT_OF(guarded); i++) sigaddset(&set, guarded[i].number);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
  is_unblocked = true;
}

void signals_enter(bool is_new_run) {
  guest_depth++;
  if (!is_guarding) return;
  if (is_new_run || !is_unblocked) unblock();
  // Whoever takes a trap's signals takes SIGSEGV.
  if (is_new_run && check(&guarded[0])) checked_at = 0;
  signals_check();
}

void signals_leave(void) { guest_depth--; }
