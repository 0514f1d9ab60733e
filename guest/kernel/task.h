// Tasks: the sandbox's processes. A task does some work in each step and keeps its place in its
// state, so the C stack is empty between steps.
#pragma once

#include "kernel/env.h"
#include "lib/base/work.h"
#include "vfs/vfs.h"

typedef struct Task Task;
typedef struct File File;

typedef enum {
  STEP_DONE, // `status` is the exit status
  STEP_MORE, // step again after the others, once the pipes that it filled have room
  // Step again when something happens: a file that gave IO_WAIT is ready, a child ends, a call is
  // answered, the alarm rings or a signal is caught. A task can wake for nothing, so check again.
  STEP_WAIT
} Step;

enum { SIGNAL_HUP = 1, SIGNAL_INT = 2, SIGNAL_KILL = 9, SIGNAL_PIPE = 13, SIGNAL_TERM = 15 };
enum { SIGNAL_COUNT = 32, TASKS_MAX = 4096, FDS_MAX = 256 };

typedef struct {
  Step (*step)(Task *task);
  // Optional. Called however the task ends, even before its first step, to release what is not in
  // its heap. It is never called while the task's step is on the C stack.
  void (*destroy)(Task *task);
} TaskType;

// A named pipe whose other end the task waits for: see Pipe.
typedef struct {
  struct Pipe *pipe;
  uint32_t meetings;
} PipeOpening;

struct Task {
  void *state;
  Heap heap; // freed whole when the task ends
  Buf out;   // see kernel/out.h
  int status;
  int pid;
  Place place;
  Env *env;
  // For a command: its name, and its operands, which end in NULL.
  const char *name;
  int argc;
  char **argv;
  struct Feed *feed; // see kernel/command.h
  // For `ps`. A task that stands in for its child is shown as that child.
  char **arguments;  // `argv` as it was before the options were taken
  const char *title; // if it is not `name`
  bool stands_in;

  // Bit N stands for signal N. Children inherit `ignored`. A caught signal wakes the task and sets
  // its bit in `pending`, which the task clears. Any other signal ends it with 128 + N.
  uint32_t ignored, caught, pending;
  // If not 0, work_interrupted becomes true at this time and the task ends by SIGNAL_TERM. It is
  // how `timeout` reaches loops that cannot pause. Children inherit it.
  Time deadline;
  // A run ends with its main task, but first lets these finish: >(...) needs that.
  bool awaited;

  // The rest is the kernel's.
  const TaskType *type;
  Task *parent, *first_child, *next_sibling, *previous_sibling, *next_ready;
  VEC(File *) fds;
  VEC(File *) opened;
  VEC(Blob *) kept;
  struct Call *calls, *first_answer, *last_answer;
  struct Pipe *full_pipe;
  VEC(PipeOpening) openings;
  Time alarm;
  Err write_error;
  int killed_by;
  bool ready, running, finished, ended;
};

// A child with zeroed state and the parent's descriptors, place and environment. It first runs
// after the parent's step, so the parent can still change those. Past TASKS_MAX the run is
// stopped, but a task is returned all the same.
Task *task_create(Task *parent, const TaskType *type, size_t state_size);
// If the child has ended, gives its status, frees it and returns true.
bool task_reap(Task *child, int *status);
// Gives up the pointer: the child goes on, and is freed when it ends.
void task_detach(Task *child);
// NULL if there is none, or it has ended.
Task *task_find(int pid);
void task_signal(Task *task, int signal);
// The same for the task and all its descendants.
void task_signal_tree(Task *task, int signal);
// Sends the child each signal that is pending, by one of those two.
void task_pass_signals(Task *task, Task *child, void (*send)(Task *task, int signal));
// Steps through `root` and its descendants, parents first. NULL after the last.
Task *task_next_in_tree(const Task *root, const Task *task);
void task_wake(Task *task);
// Wakes the task once clock_now() reaches `when`. A task has one alarm; 0 clears it.
void task_set_alarm(Task *task, Time when);
// Takes over one count of `env`.
void task_set_env(Task *task, Env *env);

// For JavaScript, which cannot pause inside a statement: gives each task that can run one step,
// from within the caller's. False if none could run.
bool task_step_others(Task *task);
// Whether a pipe that the task wrote to is still too full.
bool task_is_held_back(Task *task);
// The earliest alarm of any task, or 0.
Time task_next_alarm(void);
