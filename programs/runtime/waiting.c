// The system calls that can wait. Only the calling thread does.
#include "runtime.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/select.h>

#define CANNOT_WAIT "cannot wait inside a finalizer, a signal handler or a callback of this kind"

// The kernel's timespec.
typedef struct {
  int64_t seconds, nanoseconds;
} Span;

// About 30,000 years, which keeps a deadline from overflowing.
static const int64_t seconds_max = INT64_C(1) << 40;

static bool is_valid(const Span *span) {
  return !span || (span->seconds >= 0 && (uint64_t)span->nanoseconds < 1000000000);
}

static Time microseconds(const Span *span) {
  int64_t seconds = span->seconds < seconds_max ? span->seconds : seconds_max;
  return seconds * TIME_SECOND + (span->nanoseconds + 999) / 1000;
}

Time runtime_now(void) {
  Span now;
  sys_call(AMLA_SYS_clock_gettime64, CLOCK_REALTIME, (long)&now, 0);
  return microseconds(&now);
}

static Time deadline_after(const Span *span) {
  return span ? runtime_now() + microseconds(span) : 0;
}

// Returns 0 when woken, or else ETIMEDOUT, EINTR or EDEADLK negated.
static long wait_once(ThreadState state, Time deadline, bool restarts) {
  Handled handled = signals_deliver();
  if (handled == HANDLED_INTERRUPT || (handled && !restarts) || runtime_stopping) return -EINTR;
  if (handled) return 0;
  if (program_can_pause()) return thread_wait(state, deadline) ? 0 : -ETIMEDOUT;
  runtime_warn(CANNOT_WAIT);
  return -EDEADLK;
}

// Makes the call once, giving way first if the kernel asks.
static long attempt(long number, long a, long b, long c) {
  long flags = program_can_pause() ? 0 : AMLA_SYS_PINNED;
  long result = sys_call(number | flags | AMLA_SYS_DEFERRABLE, a, b, c);
  if (result != AMLA_SYS_DEFERRED) return result;
  if (runtime_take_events() && !flags) {
    thread_end_step();
    if (thread_current->next != thread_current) thread_yield();
  }
  return sys_call(number | flags, a, b, c);
}

long sys_blocking(long number, long a, long b, long c) {
  return sys_blocking_until(number, a, b, c, 0);
}

long sys_blocking_until(long number, long a, long b, long c, Time deadline) {
  for (;;) {
    long result = attempt(number, a, b, c);
    if (result != AMLA_SYS_WAIT) {
      signals_deliver();
      return result;
    }
    result = wait_once(THREAD_WAITS_FOR_KERNEL, deadline, true);
    if (result) return result;
  }
}

// A pipe takes only what it has room for, but a blocking write returns when all is written.
long sys_write(long fd, long data, long size) {
  long done = 0, result;
  do result = sys_blocking(SYS_write, fd, data + done, size - done);
  while (result > 0 && (done += result) < size);
  return done ? done : result;
}

long sys_ppoll(long fds, long count, long timeout) {
  const Span *span = (const Span *)timeout;
  if (!is_valid(span)) return -EINVAL;
  bool is_late = span && !span->seconds && !span->nanoseconds;
  for (Time deadline = 0;;) {
    long result = attempt(AMLA_SYS_poll, fds, count, 0);
    if (result != AMLA_SYS_WAIT) return result;
    if (is_late) return signals_deliver() ? -EINTR : 0;
    if (!deadline) deadline = deadline_after(span);
    result = wait_once(THREAD_WAITS_FOR_KERNEL, deadline, false);
    is_late = result == -ETIMEDOUT;
    if (result && !is_late) return result;
  }
}

enum { SETS = 3 };

static long fill_sets(const struct pollfd *polled, long count, fd_set *const *sets) {
  static const short ready[SETS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  long total = 0;
  for (long i = 0; i < count; i++) {
    if (polled[i].revents & POLLNVAL) return -EBADF;
    for (int set = 0; set < SETS; set++) {
      if (!sets[set] || !FD_ISSET(polled[i].fd, sets[set])) continue;
      if (polled[i].revents & ready[set])
        total++;
      else
        FD_CLR(polled[i].fd, sets[set]);
    }
  }
  return total;
}

long sys_pselect(long count, long reading, long writing, long failing, long timeout) {
  static const short wanted[SETS] = {POLLIN, POLLOUT, POLLPRI};
  fd_set *const sets[SETS] = {(fd_set *)reading, (fd_set *)writing, (fd_set *)failing};
  if (count < 0 || count > FD_SETSIZE) return -EINVAL;
  struct pollfd polled[FD_SETSIZE];
  long used = 0;
  for (int fd = 0; fd < count; fd++) {
    int events = 0;
    for (int set = 0; set < SETS; set++)
      if (sets[set] && FD_ISSET(fd, sets[set])) events |= wanted[set];
    if (events) polled[used++] = (struct pollfd){fd, (short)events};
  }
  long result = sys_ppoll((long)polled, used, timeout);
  return result < 0 ? result : fill_sets(polled, used, sets);
}

long sys_yield(void) {
  if (program_can_pause()) thread_yield();
  return 0;
}

long sys_sleep(long clock, long flags, long time, long remaining) {
  const Span *span = (const Span *)time;
  if (!is_valid(span) || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)) return -EINVAL;
  Time now = runtime_now(), deadline = microseconds(span) + (flags & TIMER_ABSTIME ? 0 : now);
  if (deadline <= now) return sys_yield();
  long result;
  do result = wait_once(THREAD_SLEEPS, deadline, false);
  while (!result);
  if (result == -ETIMEDOUT) return 0;
  if (remaining) {
    Time left = deadline - runtime_now();
    *(Span *)remaining =
        left > 0 ? (Span){left / TIME_SECOND, left % TIME_SECOND * 1000} : (Span){0};
  }
  return result;
}

long sys_futex_wait(long address, long expected, long timeout) {
  Thread *self = thread_current;
  if (*(volatile int *)address != expected) return -EAGAIN;
  // Its callers take any error for a reason to try again.
  if (!program_can_pause()) runtime_fail(CANNOT_WAIT);
  if (runtime_stopping) {
    thread_yield();
    return -EINTR;
  }
  self->futex = (volatile int *)address;
  long result = wait_once(THREAD_SLEEPS, deadline_after((const Span *)timeout), !timeout);
  bool was_woken = !self->futex;
  self->futex = NULL;
  if (was_woken) return 0;
  return result ? result : signals_deliver() || runtime_stopping ? -EINTR : 0;
}

long sys_futex_requeue(long address, long wake_count, long move_count, long target) {
  long woken = 0;
  for (Thread *thread = thread_current->next;; thread = thread->next) {
    if (thread->futex == (volatile int *)address && woken < wake_count) {
      woken++;
      thread->futex = NULL;
      thread->state = THREAD_RUNNABLE;
    } else if (thread->futex == (volatile int *)address && move_count-- > 0) {
      thread->futex = (volatile int *)target;
    }
    if (thread == thread_current) return woken;
  }
}

long sys_futex_wake(long address, long count) { return sys_futex_requeue(address, count, 0, 0); }

long sys_sigsuspend(long mask) {
  long result;
  Signals before = thread_current->blocked;
  thread_current->blocked = *(const Signals *)mask;
  do result = wait_once(THREAD_SLEEPS, 0, false);
  while (!result);
  thread_current->blocked = before;
  return result;
}

long sys_sigtimedwait(long wanted, long info, long timeout) {
  if (!is_valid((const Span *)timeout)) return -EINVAL;
  Time deadline = deadline_after((const Span *)timeout);
  for (;;) {
    int signal = signals_take(*(const Signals *)wanted);
    if (signal && info) *(siginfo_t *)info = (siginfo_t){.si_signo = signal};
    if (signal) return signal;
    long result = wait_once(THREAD_SLEEPS, deadline, false);
    if (result) return result == -ETIMEDOUT ? -EAGAIN : result;
  }
}
