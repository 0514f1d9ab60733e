// Steps, and the green threads that take turns within them. A thread runs until it waits or has
// done a slice of work, so the order depends on nothing but the program and what the kernel told
// it.
#include "lib/base/zero.h"
#include "pause.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum { SLICE_UNITS = 25000, SWITCH_UNITS = 20, SCRATCH_SIZE = 1 << 20 };

int program_work_left = SLICE_UNITS;
// Booting cannot pause, and the first step takes this pin away.
int program_pins = 1;
unsigned program_pause_count;
bool runtime_stopping;

// A pause writes its frames here, as it cannot know beforehand how much room they need.
static char scratch[SCRATCH_SIZE];
static size_t scratch_used;
static Thread *first_to_try = &thread_main;
static bool step_ends;
static int slice = SLICE_UNITS;

__asm__(".globaltype __stack_pointer, i32");

SYS_INLINE char *stack_pointer(void) {
  char *value;
  __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(value));
  return value;
}

SYS_INLINE void set_stack_pointer(const char *value) {
  __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(value));
}

weak void program_on_reseed(void) {}
weak void program_on_stop(void) {}

bool program_can_pause(void) { return !program_pins && !pause_barrier_count(); }

size_t program_stack_left(void) {
  char *at = stack_pointer();
  return at > thread_current->stack_end ? (size_t)(at - thread_current->stack_end) : 0;
}

// The pass finds these two by their names, so they must stay functions.
__attribute__((noinline)) void pause_on_overflow(void) {
  runtime_fail("calls are nested too deeply to pause");
}

__attribute__((noinline)) void pause_on_start(void) {
  pthread_exit(thread_current->entry(thread_current->argument));
}

static void pause_before(Thread *next) {
  first_to_try = next;
  program_pause_count++;
  pause_unwind(scratch, scratch + sizeof scratch);
}

bool thread_wait(ThreadState state, Time deadline) {
  Thread *self = thread_current;
  self->state = state;
  self->deadline = deadline;
  self->timed_out = false;
  pause_before(self->next);
  self->deadline = 0;
  return !self->timed_out;
}

void thread_yield(void) { pause_before(thread_current->next); }

void thread_end_step(void) {
  step_ends = true;
  pause_before(thread_current);
}

void program_flatten(void) {
  if (program_can_pause()) pause_before(thread_current);
}

void thread_add(Thread *thread) {
  // Last before its maker, so that threads start in the order that they were made.
  Thread *before = thread_current;
  while (before->next != thread_current) before = before->next;
  thread->next = before->next;
  before->next = thread;
}

static void remove_from_ring(Thread *thread) {
  Thread *before = thread;
  while (before->next != thread) before = before->next;
  before->next = thread->next;
}

#define EACH_THREAD(name)                                                                          \
  for (Thread *name = first_to_try; name; name = name->next == first_to_try ? NULL : name->next)

// A barrier, so that `step` need not be able to pause.
__attribute__((noinline)) bool runtime_take_events(void) {
  uint32_t signals = 0;
  long events = sys_call(AMLA_SYS_events, (long)&signals, 0, 0);
  signals_add(signals >> 1);
  if (events & AMLA_EVENT_RESEED) program_on_reseed();
  if (events & AMLA_EVENT_STOP) {
    runtime_stopping = true;
    __eintr_valid_flag = 1;
    EACH_THREAD (thread) thread->state = THREAD_RUNNABLE;
    program_on_stop();
  }
  return events & AMLA_EVENT_YIELD;
}

void threads_zero_unused(void) {
  memset(scratch, 0, scratch_used);
  thread_current->stack_pointer = stack_pointer();
  EACH_THREAD (thread) {
    memset(thread->frames, 0, (size_t)(thread->frame - thread->frames));
    zero_words(thread->stack_end, thread->stack_pointer);
  }
}

void runtime_renew_slice(void) { program_work_left = slice; }

void runtime_force_pauses(int interval) { program_work_left = slice = interval; }

void program_checkpoint(void) {
  long done = slice - program_work_left;
  program_work_left = slice;
  bool pinned = !program_can_pause();
  long flags = AMLA_SYS_DEFERRABLE | (pinned ? AMLA_SYS_PINNED : 0);
  if (sys_call(AMLA_SYS_work | flags, done, 0, 0) == AMLA_SYS_DEFERRED) runtime_take_events();
  if (!pinned) {
    step_ends = true;
    thread_yield();
  } else if (signals_timer()) {
    signals_check_timer(runtime_now());
  }
  signals_deliver();
}

// Puts new frames, which end at `end` in the scratch area, before those that the thread has.
static void keep_frames(Thread *thread, const char *end) {
  size_t size = (size_t)(end - scratch), kept = (size_t)(thread->frames_end - thread->frame);
  if (size > (size_t)(thread->frame - thread->frames)) {
    size_t room = 2 * (size + kept);
    char *larger = malloc(room);
    if (!larger) runtime_fail("out of memory");
    memcpy(larger + room - kept, thread->frame, kept);
    free(thread->frames);
    thread->frames = larger;
    thread->frames_end = larger + room;
    thread->frame = thread->frames_end - kept;
  }
  if (size > scratch_used) scratch_used = size;
  thread->frame -= size;
  memcpy(thread->frame, scratch, size);
}

// Until it pauses. Its first function never returns, so it never runs out of frames.
static void run(Thread *thread) {
  if (thread != thread_current) thread_switch_to(thread);
  char *own_stack = stack_pointer(), *end;
  set_stack_pointer(thread->stack_pointer);
  do thread->frame = pause_resume(thread->frame);
  while (!(end = pause_unwound()));
  thread->stack_pointer = stack_pointer();
  set_stack_pointer(own_stack);
  if (thread->stack_pointer < thread->stack_end) runtime_fail("a thread's stack overflowed");
  if (thread->state != THREAD_ENDED) {
    keep_frames(thread, end);
    return;
  }
  if (thread->next == thread) _Exit(0);
  remove_from_ring(thread);
  thread_switch_to(thread->next);
  thread_finish(thread);
}

static Thread *earliest_sleeper(void) {
  Thread *earliest = NULL;
  EACH_THREAD (thread) {
    bool counts = thread->deadline && thread->state != THREAD_RUNNABLE;
    if (counts && (!earliest || thread->deadline < earliest->deadline)) earliest = thread;
  }
  return earliest;
}

// Only the earliest deadline of a step is met: what a shorter sleep starts happens before a longer
// one ends, even if the step is late for both.
static void wake_threads(void) {
  Thread *sleeper = earliest_sleeper();
  Time now = sleeper || signals_timer() ? runtime_now() : 0;
  signals_check_timer(now);
  if (sleeper && sleeper->deadline <= now) {
    sleeper->timed_out = true;
    sleeper->state = THREAD_RUNNABLE;
  }
  EACH_THREAD (thread)
    if (thread->state == THREAD_WAITS_FOR_KERNEL) thread->state = THREAD_RUNNABLE;
}

static Thread *next_runnable(void) {
  EACH_THREAD (thread)
    if (thread->state == THREAD_RUNNABLE) return thread;
  return NULL;
}

static void set_alarm(void) {
  Thread *sleeper = earliest_sleeper();
  Time when = signals_timer();
  if (sleeper && (!when || sleeper->deadline < when)) when = sleeper->deadline;
  if (when) sys_call(AMLA_SYS_alarm, (long)when, (long)(when >> 32), 0);
}

AMLA_EXPORT(step) int32_t runtime_step(uint32_t has_events) {
  program_pins = 0;
  step_ends = false;
  if (has_events) runtime_take_events();
  wake_threads();
  for (Thread *thread; (thread = next_runnable());) {
    if (step_ends) return AMLA_PROCESS_YIELDS;
    run(thread);
    // Threads that only wake one another must reach the kernel too.
    if ((program_work_left -= SWITCH_UNITS) < -slice) {
      sys_call(AMLA_SYS_work, 2 * slice, 0, 0);
      program_work_left = slice;
      step_ends = true;
    }
  }
  set_alarm();
  return AMLA_PROCESS_WAITS;
}
