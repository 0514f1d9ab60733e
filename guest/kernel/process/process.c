// The life of a process.
#include "kernel/process/private.h"

enum { STEP_UNITS = 30, STATUS_NOT_FOUND = 127 };
// So many numbers are kept for processes that other processes start, half as many for theirs, and
// so on. Otherwise parents could take them all, and wait for ever for their children.
enum { KEPT_FOR_CHILDREN = 6 };

static Process *live[AMLA_PROCESSES_MAX];
static size_t live_count;
static Waiters queue;

Process *process_create(const char *program, Task *task) {
  Process *process = HEAP_NEW(&sandbox_heap, Process);
  process->program = program;
  process->number = -1;
  process->task = task;
  return process;
}

static bool has_room_for(const Task *task) {
  size_t kept = KEPT_FOR_CHILDREN;
  while (live_count + kept >= AMLA_PROCESSES_MAX && kept && (task = task->parent))
    for (size_t i = 0; i < AMLA_PROCESSES_MAX; i++)
      if (live[i] && live[i]->task == task) kept /= 2;
  return live_count + kept < AMLA_PROCESSES_MAX;
}

static Result start(Process *process) {
  if (!has_room_for(process->task)) return -SYS_EAGAIN;
  Result number = amla_host_process_new(process->program, (uint32_t)strlen(process->program));
  if (number < 0) return number;
  process->number = number;
  live[number] = process;
  live_count++;
  return 0;
}

static Step fail_to_start(Process *process, Result why) {
  Task *task = process->task;
  if (why == -SYS_EAGAIN) {
    waiters_add(&queue, task);
    return STEP_WAIT;
  }
  err_printf(task, "%s: not available: this installation lacks %s.wasm\n",
             task->name ? task->name : process->program, process->program);
  task->status = STATUS_NOT_FOUND;
  process->has_ended = true;
  return STEP_DONE;
}

Step process_step(Process *process) {
  Task *task = process->task;
  Result started = process->number < 0 ? start(process) : 0;
  if (started) return fail_to_start(process, started);
  task_set_alarm(task, 0);
  work_note(STEP_UNITS);
  process_check_children(process);
  if (process->waits_since) process->cpu_origin += clock_now() - process->waits_since;
  mappings_refresh(process, NULL);

  Process *outer = process_current;
  process_current = process;
  bool has_events = process->events || task->pending;
  bool yields =
      amla_host_process_step((uint32_t)process->number, has_events) == AMLA_PROCESS_YIELDS;
  process_current = outer;

  mappings_write_back(process, NULL);
  bool waits = !yields || (process->is_lasting && process->job == JOB_NONE);
  process->waits_since = waits && process->cpu_origin ? clock_now() : 0;
  return process->has_ended ? STEP_DONE : yields ? STEP_MORE : STEP_WAIT;
}

void process_destroy(Process *process) {
  if (process->number >= 0) {
    amla_host_process_free((uint32_t)process->number);
    live[process->number] = NULL;
    live_count--;
    waiters_wake(&queue);
  }
  locks_release(process, NULL);
  for (size_t i = 0; i < process->mappings.count; i++)
    node_release(process->mappings.items[i].node);
  for (size_t i = 0; i < process->kept_fds.count; i++) file_release(process->kept_fds.items[i]);
  heap_destroy(&process->heap);
  heap_free(&sandbox_heap, process);
}

void processes_reseed(void) {
  for (size_t i = 0; i < AMLA_PROCESSES_MAX; i++)
    if (live[i]) live[i]->events |= AMLA_EVENT_RESEED;
}

static Step step_command(Task *task) { return process_step(*(Process **)task->state); }

static void destroy_command(Task *task) { process_destroy(*(Process **)task->state); }

Task *process_task(Task *parent, const char *program) {
  static const TaskType type = {step_command, destroy_command};
  Task *task = task_create(parent, &type, sizeof(Process *));
  *(Process **)task->state = process_create(program, task);
  return task;
}
