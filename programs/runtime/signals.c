// Signals. The kernel ends the process for one that is neither caught, ignored nor blocked, and
// hands over the rest. A handler runs pinned, when its thread next waits or counts its work.
#include "ksigaction.h"
#include "runtime.h"

#include <stdlib.h>
#include <sys/time.h>

#define BIT(signal) ((Signals)1 << ((signal) - 1))
#define UNBLOCKABLE (BIT(SIGKILL) | BIT(SIGSTOP))
#define HARMLESS (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH))

static struct k_sigaction actions[_NSIG];
static Signals pending, caught, ignored;
static Time timer_due, timer_interval;

static void tell_kernel(void) {
  static const Signals internal = BIT(SIGTIMER) | BIT(SIGCANCEL) | BIT(SIGSYNCCALL);
  Signals held = (caught | thread_main.blocked) & ~internal;
  sys_call(AMLA_SYS_signals, (long)(held << 1), (long)(ignored << 1), 0);
}

void signals_start(Signals inherited) {
  for (int signal = 1; inherited >> (signal - 1); signal++)
    if (inherited & ~caught & BIT(signal)) actions[signal].handler = SIG_IGN;
  ignored |= inherited & ~caught;
  if (caught | ignored | thread_main.blocked) tell_kernel();
}

void signals_add(Signals signals) {
  signals &= ~ignored;
  if (!signals) return;
  pending |= signals;
  // Each looks whether it is the one to take them, and otherwise goes on waiting.
  for (Thread *thread = thread_current->next;; thread = thread->next) {
    if (thread == &thread_main || signals & thread_main.blocked) thread->state = THREAD_RUNNABLE;
    if (thread == thread_current) return;
  }
}

int signals_take(Signals wanted) {
  if (!(pending & wanted)) return 0;
  int signal = __builtin_ctzll(pending & wanted) + 1;
  pending &= ~BIT(signal);
  return signal;
}

static _Noreturn void end_by(int signal) {
  sys_call(AMLA_SYS_signals, 0, 0, 0);
  sys_call(AMLA_SYS_kill, sys_call(AMLA_SYS_getpid, 0, 0, 0), signal, 0);
  _Exit(128 + signal);
}

// A barrier.
__attribute__((noinline)) static Handled signal_handle(int signal) {
  struct k_sigaction action = actions[signal];
  if (action.handler == SIG_DFL && !(HARMLESS & BIT(signal))) end_by(signal);
  if (!(caught & BIT(signal))) return HANDLED_NONE;
  if (action.flags & SA_RESETHAND) sys_sigaction(signal, &(struct k_sigaction){0}, NULL);
  Signals before = thread_current->blocked;
  thread_current->blocked |= action.mask[0] | (Signals)action.mask[1] << 32;
  if (!(action.flags & SA_NODEFER)) thread_current->blocked |= BIT(signal);
  if (action.flags & SA_SIGINFO) {
    struct sigaction as_given = {.sa_handler = action.handler};
    as_given.sa_sigaction(signal, &(siginfo_t){.si_signo = signal}, NULL);
  } else {
    action.handler(signal);
  }
  thread_current->blocked = before;
  return action.flags & SA_RESTART ? HANDLED_RESTART : HANDLED_INTERRUPT;
}

Handled signals_deliver(void) {
  Handled handled = HANDLED_NONE;
  if (!pending) return handled;
  // The main thread takes all that it has not blocked.
  Signals own = thread_current == &thread_main ? ~(Signals)0 : thread_main.blocked;
  for (int signal; (signal = signals_take(own & ~thread_current->blocked));) {
    Handled this_one = signal_handle(signal);
    if (this_one > handled) handled = this_one;
  }
  return handled;
}

long sys_raise(int signal) {
  if ((unsigned)signal >= _NSIG) return -EINVAL;
  if (signal) signals_add(BIT(signal));
  signals_deliver();
  return 0;
}

int raise(int signal) {
  if (signal <= 0 || signal >= _NSIG || thread_current->blocked & BIT(signal))
    return (int)__syscall_ret(sys_raise(signal));
  signal_handle(signal);
  return 0;
}

void abort(void) {
  signal_handle(SIGABRT);
  end_by(SIGABRT);
}

long sys_sigaction(int signal, const void *action, void *old) {
  if (signal <= 0 || signal >= _NSIG || (action && UNBLOCKABLE & BIT(signal))) return -EINVAL;
  if (old) *(struct k_sigaction *)old = actions[signal];
  if (!action) return 0;
  actions[signal] = *(const struct k_sigaction *)action;
  caught &= ~BIT(signal);
  ignored &= ~BIT(signal);
  if (actions[signal].handler == SIG_IGN)
    ignored |= BIT(signal);
  else if (actions[signal].handler != SIG_DFL)
    caught |= BIT(signal);
  pending &= ~ignored;
  tell_kernel();
  return 0;
}

long sys_sigprocmask(int how, const Signals *change, Signals *old) {
  Signals before = thread_current->blocked, after = change ? *change : 0;
  if (change && (unsigned)how > SIG_SETMASK) return -EINVAL;
  if (old) *old = before;
  if (!change) return 0;
  if (how != SIG_SETMASK) after = how == SIG_BLOCK ? before | after : before & ~after;
  // The kernel drops what it holds of a signal that is no longer blocked.
  if (before & ~after) runtime_take_events();
  thread_current->blocked = after & ~UNBLOCKABLE;
  if (thread_current == &thread_main) tell_kernel();
  signals_deliver();
  return 0;
}

long sys_sigpending(Signals *set) {
  runtime_take_events();
  *set = pending & thread_current->blocked;
  return 0;
}

Time signals_timer(void) { return timer_due; }

void signals_check_timer(Time now) {
  if (!timer_due || now < timer_due) return;
  timer_due = timer_interval ? now + timer_interval : 0;
  signals_add(BIT(SIGALRM));
}

// A timer is the seconds and microseconds of its interval, and then of its first ring.
long sys_setitimer(int which, const long *timer, long *old) {
  if (which != ITIMER_REAL) return -EINVAL;
  for (int i = 0; timer && i < 4; i++)
    if (timer[i] < 0 || (i % 2 && timer[i] >= TIME_SECOND)) return -EINVAL;
  Time now = runtime_now(), left = !timer_due ? 0 : timer_due > now ? timer_due - now : 1;
  const Time before[] = {timer_interval, left};
  for (int i = 0; old && i < 4; i++)
    old[i] = (long)(i % 2 ? before[i / 2] % TIME_SECOND : before[i / 2] / TIME_SECOND);
  if (!timer) return 0;
  Time first = (Time)timer[2] * TIME_SECOND + timer[3];
  timer_interval = (Time)timer[0] * TIME_SECOND + timer[1];
  timer_due = first ? now + first : 0;
  return 0;
}
