#include "kernel/private.h"

enum { PIPE_CAPACITY = 64 << 10 };

void waiters_add(Waiters *waiters, const Task *task) {
  for (size_t i = 0; i < waiters->count; i++)
    if (waiters->items[i] == task->pid) return;
  vec_push(&sandbox_heap, waiters, task->pid);
}

void waiters_wake(Waiters *waiters) {
  for (size_t i = 0; i < waiters->count; i++) {
    Task *task = task_find(waiters->items[i]);
    if (task) task_wake(task);
  }
  waiters->count = 0;
}

static bool is_full(const Pipe *pipe) {
  return pipe->unread.len > MAX(pipe->wanted, PIPE_CAPACITY);
}

Pipe *pipe_create(void) {
  Pipe *pipe = HEAP_NEW(&sandbox_heap, Pipe);
  pipe->has_reader = pipe->has_writer = true;
  pipe->holders = 2;
  return pipe;
}

void pipe_release(Pipe *pipe) {
  if (--pipe->holders) return;
  slice_release(&pipe->unread);
  vec_free(&sandbox_heap, &pipe->readers);
  vec_free(&sandbox_heap, &pipe->writers);
  heap_free(&sandbox_heap, pipe);
}

void pipe_close_end(Pipe *pipe, bool reading) {
  *(reading ? &pipe->has_reader : &pipe->has_writer) = false;
  waiters_wake(reading ? &pipe->writers : &pipe->readers);
  pipe_release(pipe);
}

Io pipe_await(Task *task, Pipe *pipe, size_t have) {
  if (!pipe->has_writer) return IO_END;
  pipe->wanted = have;
  waiters_add(&pipe->readers, task);
  if (pipe->writers.count) waiters_wake(&pipe->writers);
  return IO_WAIT;
}

void pipe_consume(Pipe *pipe, size_t size) {
  pipe->unread.start += size;
  pipe->unread.len -= size;
  pipe->wanted = 0;
  if (pipe->writers.count && !is_full(pipe)) waiters_wake(&pipe->writers);
}

void pipe_filled(Task *task, Pipe *pipe) {
  if (pipe->unread.len > pipe->wanted) waiters_wake(&pipe->readers);
  if (!is_full(pipe)) return;
  kernel_end_slice(false);
  if (task->full_pipe && is_full(task->full_pipe) && task->full_pipe->has_reader) return;
  pipe->holders++;
  if (task->full_pipe) pipe_release(task->full_pipe);
  task->full_pipe = pipe;
}

size_t pipe_room(Task *task, Pipe *pipe) {
  if (!is_full(pipe))
    return MIN(MAX(pipe->wanted, PIPE_CAPACITY) - pipe->unread.len, INT32_MAX) + 1;
  waiters_add(&pipe->writers, task);
  return 0;
}

bool pipe_holds_back(Task *task) {
  Pipe *pipe = task->full_pipe;
  if (is_full(pipe) && pipe->has_reader) {
    waiters_add(&pipe->writers, task);
    return true;
  }
  // What did not fit would never have been written.
  if (is_full(pipe)) task_signal(task, SIGNAL_PIPE);
  task->full_pipe = NULL;
  pipe_release(pipe);
  return false;
}
