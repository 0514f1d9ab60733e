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
  pipe->reader_count = pipe->writer_count = 1;
  pipe->holders = 2;
  return pipe;
}

void pipe_release(Pipe *pipe) {
  if (--pipe->holders) return;
  if (pipe->node) {
    pipe->node->pipe = NULL;
    node_release(pipe->node);
  }
  slice_release(&pipe->unread);
  vec_free(&sandbox_heap, &pipe->readers);
  vec_free(&sandbox_heap, &pipe->writers);
  heap_free(&sandbox_heap, pipe);
}

static void count_ends(Pipe *pipe, unsigned flags, int change) {
  if (flags & OPEN_READ) pipe->reader_count += (uint32_t)change;
  if (flags & OPEN_WRITE) pipe->writer_count += (uint32_t)change;
  pipe->has_reader = pipe->reader_count || pipe->awaited == OPEN_READ;
  pipe->has_writer = pipe->writer_count || pipe->awaited == OPEN_WRITE;
  if (flags & OPEN_READ) waiters_wake(&pipe->writers);
  if (flags & OPEN_WRITE) waiters_wake(&pipe->readers);
}

Pipe *pipe_open_named(Task *task, Node *node, unsigned flags) {
  if (!node->pipe) {
    node->pipe = HEAP_NEW(&sandbox_heap, Pipe);
    node->pipe->node = node_hold(node);
  }
  Pipe *pipe = node->pipe;
  pipe->holders++;
  unsigned present =
      flags | (pipe->reader_count ? OPEN_READ : 0) | (pipe->writer_count ? OPEN_WRITE : 0);
  bool meets = pipe->awaited & flags;
  pipe->meetings += meets;
  pipe->awaited = meets ? 0 : ~present & (OPEN_READ | OPEN_WRITE);
  if (pipe->awaited && !(flags & OPEN_AT_ONCE)) {
    pipe->holders++;
    vec_push(&task->heap, &task->openings, (PipeOpening){pipe, pipe->meetings});
  }
  count_ends(pipe, flags, 1);
  kernel_end_slice(false);
  return pipe;
}

void pipe_close_end(Pipe *pipe, unsigned flags) {
  count_ends(pipe, flags, -1);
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
  for (; task->openings.count; task->openings.count--) {
    PipeOpening opening = vec_last(&task->openings);
    Pipe *named = opening.pipe;
    if (named->meetings == opening.meetings) {
      waiters_add(named->awaited == OPEN_READ ? &named->writers : &named->readers, task);
      return true;
    }
    pipe_release(named);
  }
  Pipe *pipe = task->full_pipe;
  if (!pipe) return false;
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
