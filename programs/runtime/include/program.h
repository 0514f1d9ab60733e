// What the runtime gives a program beyond POSIX. docs/adding-a-program.md explains the whole.
#pragma once

#include "abi/syscalls.h"

#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Hooks. A program defines those that it needs. None of them can wait.

// The build calls this once, and ships the memory that it leaves. It has no files and no
// randomness, its clock stands at 0, and descriptors 0 to 2 look like pipes. Returns 0 for success.
int program_boot(void);
// The sandbox is now a copy of another, so whatever was seeded must be seeded again.
void program_on_reseed(void);
// For a lasting process: its job is being stopped. From now until program_next_job, calls that
// would wait fail with EINTR, as do starting a process or a call. If it takes long to get there, it
// is ended.
void program_on_stop(void);

// Work and pausing

extern int program_work_left;
// Lets other threads and tasks run, and takes signals and stops. While pinned it does not pause,
// but a stop, `timeout` or a fatal signal still ends the process.
void program_checkpoint(void);

// For every loop that a script controls. A unit is about 10 ns.
static inline void program_work(int units) {
  if (__builtin_expect((program_work_left -= units) < 0, 0)) program_checkpoint();
}

// A thread is pinned while a barrier is on its stack, or while this is above 0. A call that has to
// wait then fails with EDEADLK and says why on standard error; waiting for a lock ends the process.
extern int program_pins;
bool program_can_pause(void);

// Empties the engine's own stack, unless pinned: frames come back one at a time as they are
// returned to. Deep recursion calls this every so many levels.
void program_flatten(void);
// How many bytes of the thread's C stack, which is in linear memory, are unused.
size_t program_stack_left(void);
// Goes up at each pause, after which the engine's stack is empty.
extern unsigned program_pause_count;

// The file given as DATA, which stays outside the memory. Reading past its end traps.

size_t program_data_size(void);
void program_data_read(void *to, size_t offset, size_t size);

// As in glibc.
int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int first);

// Returns the size of the records of all tasks (see abi/syscalls.h), and copies them if they fit.
ssize_t program_tasks(char *records, size_t room);

// Tools. These return -1 and set errno if they fail.

// poll and select find this readable while a watched call has an answer that was not taken.
enum { PROGRAM_ANSWERS_FD = AMLA_ANSWERS_FD };

typedef struct {
  int id;
  AmlaOutcome outcome;
  size_t size;
} ProgramAnswer;

// See AmlaRequestKind. Returns the call's id, which is above 0.
int program_call_start(AmlaRequestKind kind, const char *name, const char *json, size_t json_size,
                       bool watched);
// Waits for that call's answer. Id 0 stands for the watched call that was answered first, and does
// not wait: with none it gives EAGAIN. Other threads run meanwhile, and a signal gives EINTR.
int program_call_wait(int id, ProgramAnswer *answer);
// The same, but gives ETIMEDOUT after that long, unless it is 0.
int program_call_wait_for(int id, double seconds, ProgramAnswer *answer);
// Copies the answer's `size` bytes, and forgets the call. With NULL it only forgets, answered or
// not.
int program_call_take(int id, void *value);
// Returns the size of the tools' lines (see AMLA_MSG_CONFIGURE), and copies them if they fit.
ssize_t program_tools(char *lines, size_t room);
// Returns the AmlaToolMatch flags for a path such as "stripe/charges", and copies a tool's name.
int program_tool_match(const char *path, char *method, size_t room);

// Lasting processes, which serve one job after another: see guest/kernel/process/process.h.

typedef struct {
  unsigned kind; // between the program and the kernel code that gives it jobs
  char *data;    // followed by a NUL, and valid until the next job
  size_t size;
} ProgramJob;

// Ends the job in hand, if any, with a status and a reply, and waits for the next. Each job brings
// descriptors 0 to 2, a current folder and `environ`. Other descriptors
// last. Other threads stand still between jobs. Returns false at once in a process that was started
// as a command.
bool program_next_job(int status, const void *reply, size_t reply_size, ProgramJob *job);
// Readies the memory to be saved: empties `environ`, which the next job brings again, and zeroes
// what is not in use, the job's data included.
void program_scrub(void);
// Says that a denial, or a limit that the program saw, ended the run's script.
void program_note_end(bool denial, AmlaLimit limit);
