// Who runs next, for how long, and when alarms ring.
#include "kernel/out.h"
#include "kernel/private.h"

enum { SLICE_UNITS = 25000 };

Kernel kernel;
Work work = {.left = SLICE_UNITS};

static Task *first_ready, *last_ready;
static size_t ready_count;
// What was left of the slice when it was cut short, so that it is still counted toward a check.
static int32_t unspent;
static VEC(Task *) sleepers;
static Time earliest_alarm;

void kernel_end_slice(bool interrupt) {
  if (!work.yield) unspent = work.left;
  work.yield = true;
  work.interrupted |= interrupt;
  work.left = 0;
}

void kernel_stop(void) {
  kernel.stopping = true;
  kernel_end_slice(true);
}

static void check_with_host(void) {
  Task *task = kernel.current;
  kernel.slices++;
  if (amla_host_should_stop()) kernel_stop();
  if (task && task->deadline && !task->killed_by && clock_now() >= task->deadline) {
    // A task that can pause gets the signal itself, and may catch it, before this applies.
    if (work.yield) task->killed_by = SIGNAL_TERM;
    work.interrupted |= task->killed_by != 0;
  }
}

// While `yield` is set, `left` stays at 0 so that every check sees it, and `unspent` does the
// counting.
void work_checkpoint(void) {
  if (!kernel.current) {
    work.left = SLICE_UNITS;
    return;
  }
  if (work.interrupted) {
    work.left = 0;
    return;
  }
  unspent = work.yield ? unspent + work.left : 0;
  if (unspent <= 0) {
    check_with_host();
    unspent = SLICE_UNITS;
  }
  work.yield = true;
  work.left = 0;
}

void work_hit_limit(AmlaLimit limit, const char *format, ...) {
  if (kernel.stopping || !kernel.current) return;
  Buf message = {.heap = &sandbox_heap};
  va_list args;
  va_start(args, format);
  buf_text(&message, "amla: ");
  buf_vprintf(&message, format, args);
  buf_byte(&message, '\n');
  va_end(args);
  kernel.limit = limit;
  kernel_stop();
  amla_host_output(2, message.data, (uint32_t)message.len);
  buf_free(&message);
}

void task_wake(Task *task) {
  if (task->ready || task->ended) return;
  task->ready = true;
  // One that is on the C stack joins the queue when its step returns.
  if (task->running) return;
  task->next_ready = NULL;
  *(first_ready ? &last_ready->next_ready : &first_ready) = task;
  last_ready = task;
  ready_count++;
}

static void unqueue(Task *task) {
  Task *previous = NULL;
  for (Task **link = &first_ready; *link; previous = *link, link = &previous->next_ready) {
    if (*link != task) continue;
    *link = task->next_ready;
    if (last_ready == task) last_ready = previous;
    ready_count--;
    break;
  }
  task->ready = false;
}

void scheduler_forget(Task *task) {
  if (task->ready) unqueue(task);
  if (task->alarm) task_set_alarm(task, 0);
}

static void find_earliest_alarm(void) {
  earliest_alarm = 0;
  for (size_t i = 0; i < sleepers.count; i++)
    if (!earliest_alarm || sleepers.items[i]->alarm < earliest_alarm)
      earliest_alarm = sleepers.items[i]->alarm;
}

void task_set_alarm(Task *task, Time when) {
  Time before = task->alarm;
  if (when == before) return;
  task->alarm = when;
  if (!before) vec_push(&sandbox_heap, &sleepers, task);
  if (!when) {
    size_t index = 0;
    while (sleepers.items[index] != task) index++;
    sleepers.items[index] = vec_last(&sleepers);
    sleepers.count--;
  }
  if (before && before == earliest_alarm)
    find_earliest_alarm();
  else if (when && (!earliest_alarm || when < earliest_alarm))
    earliest_alarm = when;
}

Time task_next_alarm(void) { return earliest_alarm; }

// One at a time, and only the earliest: what a shorter sleep starts happens before a longer one
// ends, even if the host was late for both.
void scheduler_ring_alarms(void) {
  if (!earliest_alarm || clock_now() < earliest_alarm) return;
  Task *earliest = NULL;
  for (size_t i = 0; i < sleepers.count; i++) {
    Task *task = sleepers.items[i];
    if (task->alarm == earliest_alarm && (!earliest || task->pid < earliest->pid)) earliest = task;
  }
  if (!earliest) return;
  task_set_alarm(earliest, 0);
  task_wake(earliest);
}

// Begins or resumes a task's turn with what is left of the slice, so that many short steps also
// reach a check.
static void begin_turn(Task *task) {
  int32_t left = work.yield ? unspent + work.left : work.left;
  kernel.current = task;
  work = (Work){.left = MAX(left - 8, 0)};
  if (work.left == 0) {
    check_with_host();
    work.left = SLICE_UNITS;
  }
  if (kernel.stopping || (task && task->killed_by)) kernel_end_slice(true);
}

static bool is_held_back(Task *task) {
  return (task->full_pipe || task->openings.count) && pipe_holds_back(task);
}

static Step take_step(Task *task) {
  if (task->killed_by) return STEP_DONE;
  if (!task->pending && is_held_back(task)) return STEP_WAIT;
  if (task->killed_by || task->finished) return STEP_DONE;
  Task *outer = kernel.current;
  size_t pins = blob_pins_begin();
  task->running = true;
  begin_turn(task);
  Step step = work.interrupted ? STEP_MORE : task->type->step(task);
  if (task->out.len) out_flush(task);
  bool woken = task->ready;
  task->running = task->ready = false;
  begin_turn(outer);
  blob_pins_end(pins);
  if (task->killed_by) return STEP_DONE;
  if (kernel.stopping) return STEP_WAIT;
  task->finished = step == STEP_DONE;
  task->caught &= task->finished ? 0 : ~0u;
  task->pending &= task->caught;
  // As in a real pipeline, a writer does not end before its reader has caught up or gone.
  if (!task->pending && is_held_back(task)) return STEP_WAIT;
  return step == STEP_WAIT && woken ? STEP_MORE : step;
}

bool scheduler_has_ready(void) { return first_ready != NULL; }

bool scheduler_round(void) {
  bool any = first_ready != NULL;
  for (size_t left = ready_count; left && first_ready && !kernel.stopping; left--) {
    Task *task = first_ready;
    first_ready = task->next_ready;
    ready_count--;
    task->ready = false;
    Step step = take_step(task);
    if (step == STEP_MORE) task_wake(task);
    if (step == STEP_DONE) task_end(task);
  }
  return any;
}

bool task_step_others(Task *task) {
  out_flush(task);
  scheduler_ring_alarms();
  bool any = scheduler_round();
  begin_turn(task);
  return any && !kernel.stopping;
}

bool task_is_held_back(Task *task) { return is_held_back(task) && !task->killed_by; }
