// What the kernel's files share with each other and with nobody else.
#pragma once

#include "kernel/file.h"
#include "vfs/node.h"

// The state of the current run.
typedef struct {
  Task *main;
  Task *current; // the innermost task whose step is on the C stack
  size_t live_tasks;
  bool stopping;
  bool ended_by_denial;
  bool has_printed;
  AmlaLimit limit;
  uint32_t slices;
  size_t attachments, attached_size;
} Kernel;

extern Kernel kernel;

// Latches the stop: from here on, every task is interrupted.
void kernel_stop(void);
// Makes the current task's next check of its work return true.
void kernel_end_slice(bool interrupt);

// Gives one step to each task that is ready now. False if there was none.
bool scheduler_round(void);
bool scheduler_has_ready(void);
void scheduler_forget(Task *task);
void scheduler_ring_alarms(void);

void task_end(Task *task);
void tasks_end_all(void);
bool tasks_any_awaited(void);
// Appends the records of AMLA_SYS_tasks.
void tasks_describe(Buf *out);

// Tasks to wake, by pid, so that one that has ended needs no removing.
typedef VEC(int) Waiters;

void waiters_add(Waiters *waiters, const Task *task);
void waiters_wake(Waiters *waiters);

// It is freed with its last end.
typedef struct Pipe {
  Slice unread;
  size_t wanted; // how much its reader needs at once: it is not full until it holds more
  bool has_reader, has_writer;
  Waiters readers, writers;
  uint32_t holders; // its ends, and the tasks that it holds back

  // For a named pipe. An end that is `awaited` counts as there, so that nobody sees it closed.
  Node *node;
  uint32_t reader_count, writer_count;
  unsigned awaited;  // OPEN_READ, OPEN_WRITE or 0
  uint32_t meetings; // how often an awaited end has come
} Pipe;

Pipe *pipe_create(void);
// These take the file's flags.
Pipe *pipe_open_named(Task *task, Node *node, unsigned flags);
void pipe_close_end(Pipe *pipe, unsigned flags);
void pipe_release(Pipe *pipe);
// For a reader that needs more than the `have` bytes that are there: IO_WAIT or IO_END.
Io pipe_await(Task *task, Pipe *pipe, size_t have);
void pipe_consume(Pipe *pipe, size_t size);
// Call after adding to `unread`.
void pipe_filled(Task *task, Pipe *pipe);
// How much fits before it is full. At 0, the task will be woken.
size_t pipe_room(Task *task, Pipe *pipe);
// Whether the task must wait for a pipe that it wrote to or opened. If so, it will be woken.
bool pipe_holds_back(Task *task);

typedef enum { FILE_NODE, FILE_DEVICE, FILE_PIPE, FILE_HOST } FileKind;

struct File {
  uint32_t refs;
  FileKind kind;
  unsigned flags;
  Err error;
  Node *node;      // FILE_NODE and FILE_DEVICE
  Pipe *pipe;      // FILE_PIPE
  uint32_t stream; // FILE_HOST
  uint64_t offset; // FILE_NODE
  Slice made;      // what a device or a mounted file has given and nobody has consumed
  bool made_all;   // for a mounted file: that reaches its end
  bool has_locked; // see kernel/lock.h
  // So many unread bytes are known not to hold this delimiter.
  size_t scanned;
  char scanned_for;
};

static inline bool file_is_regular(const File *file) {
  return file && file->kind == FILE_NODE && file->node->type == NODE_FILE;
}

File *file_to_host(uint32_t stream);

void calls_begin(void);
void calls_withdraw(Task *task);
// Appends the requests that have not left yet.
void calls_send(Buf *reply);
bool calls_are_open(void);
void calls_answer(uint32_t id, AmlaOutcome outcome, Slice value);
