// The life of a task.
#include "kernel/out.h"
#include "kernel/private.h"
#include "lib/base/wire.h"

enum { FIRST_PID = 100, PID_WRAP = 1 << 22, SLOTS = 2 * TASKS_MAX };
enum { SIGNAL_CHLD = 17, SIGNAL_CONT = 18, SIGNAL_URG = 23, SIGNAL_WINCH = 28 };

// Live tasks, each at its pid modulo SLOTS.
static Task *slots[SLOTS];
static int last_pid = FIRST_PID - 1;

static void assign_pid(Task *task) {
  if (++kernel.live_tasks > TASKS_MAX)
    work_hit_limit(AMLA_LIMIT_TASKS,
                   "tasks limit of %d processes at once reached: too many background jobs, or "
                   "endless recursion",
                   TASKS_MAX);
  if (kernel.live_tasks == SLOTS) amla_host_abort(AMLA_ABORT_BUG);
  do last_pid = last_pid + 1 < PID_WRAP ? last_pid + 1 : FIRST_PID;
  while (slots[last_pid % SLOTS]);
  task->pid = last_pid;
  slots[last_pid % SLOTS] = task;
}

static void inherit(Task *task, Task *parent) {
  if (parent->out.len) out_flush(parent);
  task->parent = parent;
  task->next_sibling = parent->first_child;
  if (task->next_sibling) task->next_sibling->previous_sibling = task;
  parent->first_child = task;
  task->place = place_copy(&parent->place);
  task->env = env_retain(parent->env);
  task->ignored = parent->ignored;
  task->deadline = parent->deadline;
  size_t count = task->fds.count = task->fds.cap = parent->fds.count;
  task->fds.items = (File **)heap_alloc(&task->heap, count * sizeof(File *));
  for (size_t fd = 0; fd < count; fd++) task->fds.items[fd] = file_retain(parent->fds.items[fd]);
}

Task *task_create(Task *parent, const TaskType *type, size_t state_size) {
  Task *task = HEAP_NEW(&sandbox_heap, Task);
  task->type = type;
  task->out.heap = &task->heap;
  task->state = heap_zalloc(&task->heap, state_size);
  assign_pid(task);
  if (parent) inherit(task, parent);
  task_wake(task);
  work.left -= 30;
  // A task that is being ended starts nothing.
  if (work.interrupted) task->killed_by = SIGNAL_KILL;
  return task;
}

Task *task_find(int pid) {
  Task *task = pid > 0 ? slots[pid % SLOTS] : NULL;
  return task && task->pid == pid ? task : NULL;
}

void task_set_env(Task *task, Env *env) {
  env_release(task->env);
  task->env = env;
}

void task_detach(Task *child) {
  if (child->previous_sibling)
    child->previous_sibling->next_sibling = child->next_sibling;
  else if (child->parent)
    child->parent->first_child = child->next_sibling;
  if (child->next_sibling) child->next_sibling->previous_sibling = child->previous_sibling;
  child->parent = child->next_sibling = child->previous_sibling = NULL;
  if (child->ended) heap_free(&sandbox_heap, child);
}

bool task_reap(Task *child, int *status) {
  if (!child->ended) return false;
  *status = child->status;
  task_detach(child);
  return true;
}

static void release_resources(Task *task) {
  if (task->calls) calls_withdraw(task);
  for (size_t i = 0; i < task->fds.count; i++) file_release(task->fds.items[i]);
  for (size_t i = 0; i < task->opened.count; i++) file_release(task->opened.items[i]);
  for (size_t i = 0; i < task->kept.count; i++) blob_release(task->kept.items[i]);
  if (task->full_pipe) pipe_release(task->full_pipe);
  for (size_t i = 0; i < task->openings.count; i++) pipe_release(task->openings.items[i].pipe);
  place_release(&task->place);
  env_release(task->env);
  heap_destroy(&task->heap);
}

void task_end(Task *task) {
  // No signal reaches it again, whatever `destroy` does.
  task->running = true;
  task->out.len = 0;
  if (task->killed_by) task->status = 128 + task->killed_by;
  if (task->type->destroy) task->type->destroy(task);
  task->status &= 0xFF;
  while (task->first_child) task_detach(task->first_child);
  scheduler_forget(task);
  release_resources(task);
  slots[task->pid % SLOTS] = NULL;
  kernel.live_tasks--;
  task->ended = true;
  if (task->parent)
    task_wake(task->parent);
  else if (task != kernel.main)
    heap_free(&sandbox_heap, task);
}

void task_signal(Task *task, int signal) {
  static const uint32_t harmless =
      1u << SIGNAL_CHLD | 1u << SIGNAL_CONT | 1u << SIGNAL_URG | 1u << SIGNAL_WINCH;
  if (task->ended || task->killed_by || signal <= 0) return;
  uint32_t bit = signal < SIGNAL_COUNT && signal != SIGNAL_KILL ? 1u << signal : 0;
  if (task->ignored & bit) return;
  if (task->caught & bit)
    task->pending |= bit;
  else if (harmless & bit)
    return;
  else
    task->killed_by = signal;
  // The scheduler ends it, so that no task is freed under its signaller.
  task_wake(task);
  if (task == kernel.current) kernel_end_slice(task->killed_by != 0);
}

Task *task_next_in_tree(const Task *root, const Task *task) {
  if (task->first_child) return task->first_child;
  while (task != root && !task->next_sibling) task = task->parent;
  return task == root ? NULL : task->next_sibling;
}

void task_signal_tree(Task *task, int signal) {
  for (Task *at = task; at; at = task_next_in_tree(task, at)) task_signal(at, signal);
}

void task_pass_signals(Task *task, Task *child, void (*send)(Task *task, int signal)) {
  for (; task->pending; task->pending &= task->pending - 1)
    send(child, __builtin_ctz(task->pending));
}

bool tasks_any_awaited(void) {
  for (size_t slot = 0; kernel.live_tasks && slot < SLOTS; slot++)
    if (slots[slot] && slots[slot]->awaited) return true;
  return false;
}

static Task *first_live(Task *sibling) {
  while (sibling && sibling->ended) sibling = sibling->next_sibling;
  return sibling;
}

static bool is_stood_in_for(const Task *task) {
  return task->parent && task->parent->stands_in && task->parent->first_child == task;
}

static void describe(Buf *out, const Task *task) {
  const Task *parent = task->parent, *shown = task;
  while (parent && is_stood_in_for(parent)) parent = parent->parent;
  while (shown->stands_in && shown->first_child && !shown->first_child->ended)
    shown = shown->first_child;
  wire_u32(out, (uint32_t)task->pid);
  wire_u32(out, parent ? (uint32_t)parent->pid : 1);
  wire_u32(out, shown->ready || shown->running);
  // A subshell has the name of its shell.
  while (!shown->name && shown->parent) shown = shown->parent;
  Buf line = {.heap = out->heap};
  buf_text(&line, shown->name ? shown->name : shown->title ? shown->title : "bash");
  wire_bytes(out, shown->title ? str_from(shown->title) : buf_view(&line));
  for (char **word = shown->arguments; word && *word; word++) buf_printf(&line, " %s", *word);
  wire_bytes(out, buf_view(&line));
  work_note(20 + line.len / 8);
  buf_free(&line);
}

void tasks_describe(Buf *out) {
  for (size_t slot = 0; slot < SLOTS; slot++) {
    const Task *task = slots[slot];
    if (task && !task->killed_by && !is_stood_in_for(task)) describe(out, task);
  }
}

// Children end before their parents, whose state they may share, but are freed only after them.
static void end_tree(Task *top) {
  for (Task *at = top;;) {
    for (Task *child; (child = first_live(at->first_child));) at = child;
    bool is_top = at == top;
    Task *parent = at->parent;
    at->killed_by = SIGNAL_KILL;
    task_end(at);
    if (is_top) return;
    Task *sibling = first_live(at->next_sibling);
    at = sibling ? sibling : parent;
  }
}

void tasks_end_all(void) {
  for (size_t slot = 0; kernel.live_tasks && slot < SLOTS; slot++)
    if (slots[slot]) end_tree(slots[slot]);
  last_pid = FIRST_PID - 1;
}
