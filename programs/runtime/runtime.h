// What the runtime's files share.
#pragma once

#include "program.h"

#include <unistd.h>

// This makes a macro of `syscall`, so it comes after the declaration.
#include "pthread_impl.h"

// Microseconds since 1970. As a deadline, 0 is none.
typedef int64_t Time;
enum { TIME_SECOND = 1000000 };

// Bit N - 1 stands for signal N, as in a sigset_t.
typedef uint64_t Signals;

typedef enum {
  THREAD_RUNNABLE,
  THREAD_WAITS_FOR_KERNEL, // it tries again at each step
  THREAD_SLEEPS,           // until its futex is woken, or its deadline
  THREAD_ENDED
} ThreadState;

typedef struct Thread {
  struct pthread posix;
  struct Thread *next; // the threads that have not ended are a ring
  ThreadState state;
  volatile int *futex;
  Time deadline;
  bool timed_out;
  Signals blocked;

  void *(*entry)(void *argument);
  void *argument;
  char *stack_end, *stack_pointer;
  // Its paused frames, innermost first, lie from `frame` to `frames_end`.
  // All three are NULL until it first pauses.
  char *frames, *frame, *frames_end;
  char *locals; // its thread-local variables, while another thread runs
} Thread;

extern Thread thread_main;
// A lasting process's job is being stopped.
extern bool runtime_stopping;

// scheduler.c

// Pauses until the thread is woken, which may be for nothing. False if the deadline came first.
bool thread_wait(ThreadState state, Time deadline);
// Pauses, and lets the other threads have a turn.
void thread_yield(void);
// Ends the step. This thread is the first to run in the next.
void thread_end_step(void);
void thread_add(Thread *thread);
// Takes signals, stops and the like from the kernel. Returns whether it wants the step to end.
bool runtime_take_events(void);
// Zeroes what lies beyond each thread's stack and frames.
void threads_zero_unused(void);
void runtime_renew_slice(void);
void runtime_force_pauses(int interval);

// threads.c

void threads_init(char *stack_end, char *stack_start);
// Exchanges the thread-local variables, and makes it the current thread.
void thread_switch_to(Thread *thread);
// For a thread that has ended, and is no longer in the ring.
void thread_finish(Thread *thread);

// waiting.c

Time runtime_now(void);
// As sys_blocking, but gives -ETIMEDOUT at the deadline, unless that is 0.
long sys_blocking_until(long number, long a, long b, long c, Time deadline);

// signals.c

typedef enum { HANDLED_NONE, HANDLED_RESTART, HANDLED_INTERRUPT } Handled;

// Runs the handlers of the pending signals that are this thread's to take.
Handled signals_deliver(void);
void signals_add(Signals signals);
// Takes the lowest of these that is pending, without handling it. 0 if there is none.
int signals_take(Signals wanted);
// Tells the kernel which signals are caught and ignored, after adding those that the parent
// ignored.
void signals_start(Signals ignored);
// When the interval timer next rings, or 0. signals_check_timer rings it.
Time signals_timer(void);
void signals_check_timer(Time now);
long sys_sigaction(int signal, const void *action, void *old);
long sys_sigprocmask(int how, const Signals *change, Signals *old);
long sys_sigpending(Signals *set);
long sys_setitimer(int which, const long *timer, long *old);
long sys_raise(int signal);

// start.c

// Prints "NAME: message" and a newline on standard error.
void runtime_warn(const char *message);
_Noreturn void runtime_fail(const char *message);

// mmap.c

long sys_mmap(size_t size, int protection, int flags, int fd, off_t offset);
long sys_munmap(void *address, size_t size);

static inline long sys_call(long number, long a, long b, long c) {
  return sys_kernel(number, a, b, c, 0, 0, 0);
}
