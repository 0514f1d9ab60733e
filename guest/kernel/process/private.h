// What the files of this folder share. A program is trusted no more than a script is: each number
// and address that it gives is checked.
#pragma once

#include "abi/syscalls.h"
#include "kernel/call.h"
#include "kernel/lock.h"
#include "kernel/private.h"
#include "kernel/process/process.h"

// Linux's numbers, beside those of lib/base/err.h.
enum {
  SYS_ECHILD = 10,
  SYS_EAGAIN = 11,
  SYS_ENOMEM = 12,
  SYS_EFAULT = 14,
  SYS_ENODEV = 19,
  SYS_ENOTTY = 25,
  SYS_ERANGE = 34,
  SYS_ENOSYS = 38,
  SYS_EOPNOTSUPP = 95
};

enum { FD_CLOSES_ON_EXEC = 1, FD_NEVER_WAITS = 2 };

// An address in the process's memory.
typedef uint32_t Address;
// What a system call returns: 0 or more, an errno negated, or one of abi/syscalls.h's results.
typedef int32_t Result;

typedef struct {
  Call *call; // NULL once taken
  bool is_answered, is_watched;
} ProcessCall;

typedef struct {
  Node *node;
  uint64_t offset;
  Address start;
  uint32_t size;
} Mapping;

typedef enum {
  JOB_NONE,
  JOB_OFFERED, // the program has not taken it yet
  JOB_TAKEN
} JobState;

typedef struct Process {
  const char *program;
  int32_t number; // the host's, or below 0 while it waits for one
  Task *task;     // NULL between a lasting process's jobs
  Heap heap;
  Heap scratch; // emptied after each system call
  bool has_ended, is_pinned;
  uint32_t events; // AmlaEvents that it has not taken
  // Its CPU clock is the time since `cpu_origin`, which is 0 until it first asks. Waiting moves
  // that on.
  Time cpu_origin, waits_since;
  uint32_t ended_children; // those not waited for, of which it has had SIGCHLD
  VEC(Mapping) mappings;
  uint8_t fd_flags[AMLA_ANSWERS_FD];

  // A call's id is its index plus `calls_before`, plus 1.
  VEC(ProcessCall) calls;
  uint32_t calls_before, open_calls;
  VEC(uint32_t) answered; // the watched calls' ids, from `answered_seen` on
  size_t answered_seen;

  // The rest is for a lasting process.
  bool is_lasting;
  JobState job;
  uint32_t job_kind;
  Buf job_data;
  Buf *reply;
  VEC(File *) kept_fds;
  // Outside the scheduler's care, it can start nothing and is ended when its allowance is spent.
  bool is_confined, is_stopping;
  int64_t allowance;
} Process;

// process.c

Process *process_create(const char *program, Task *task);
// Starts it first if need be. At STEP_DONE it has ended, and the task has its status.
Step process_step(Process *process);
void process_destroy(Process *process);

// lasting.c

void lasting_begin_stop(Process *process);
Result sys_job_next(Process *process, int status, Address reply, uint32_t size);
Result sys_job_take(Process *process, Address to);

// syscalls.c

// The process whose step is innermost.
extern Process *process_current;

// These return 0, or EFAULT negated.
Result copy_in(Process *process, Address from, void *to, size_t size);
Result copy_out(Process *process, Address to, const void *from, size_t size);
// The same into the scratch heap, and with a NUL after the bytes.
Result copy_in_bytes(Process *process, Address from, uint32_t size, Str *bytes);
// The same for text that ends in a NUL, and is no longer than a path.
Result copy_in_text(Process *process, Address from, const char **text);
// Copies the data if it fits, and returns its size.
Result offer(Process *process, Address to, uint32_t room, Str data);

static inline Result failure(Err err) { return -(Result)err; }
static inline uint64_t join(uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }

// descriptors.c

// As open(2), but gives one count of a file instead of a descriptor.
Result open_file(Task *task, const char *path, uint32_t flags, uint32_t mode, File **file);
uint8_t fd_flags_of(uint32_t open_flags);
Result sys_openat(Process *process, int folder, Address path, uint32_t flags, uint32_t mode);
Result sys_close(Process *process, int fd);
Result sys_dup(Process *process, int fd, uint32_t least, uint32_t flags);
Result sys_dup3(Process *process, int fd, uint32_t target, uint32_t flags);
Result sys_pipe2(Process *process, Address pair, uint32_t flags);
Result sys_fcntl(Process *process, int fd, uint32_t command, uint32_t argument);
Result sys_ioctl(Process *process, int fd, uint32_t request, Address argument);
Result sys_flock(Process *process, int fd, uint32_t operation);

// io.c

Result sys_read(Process *process, int fd, Address to, uint32_t size);
Result sys_write(Process *process, int fd, Address from, uint32_t size);
Result sys_transfer_parts(Process *process, bool writes, int fd, Address parts, uint32_t count);
Result sys_pread(Process *process, int fd, Address to, uint32_t size, uint64_t offset);
Result sys_pwrite(Process *process, int fd, Address from, uint32_t size, uint64_t offset);
// Where lseek's offset and `whence` lead in a regular file or a folder.
Result find_offset(const File *file, int64_t offset, uint32_t whence, uint64_t *found);
Result sys_llseek(Process *process, int fd, uint64_t offset, Address result, uint32_t whence);
Result sys_getdents(Process *process, int fd, Address to, uint32_t room);
Result sys_poll(Process *process, Address fds, uint32_t count);

// paths.c

enum { AT_CURRENT_FOLDER = -100 };

// Gives a path that starts from the task's place, for one that starts from the descriptor `folder`.
Result copy_in_path(Process *process, int folder, Address from, const char **path);
Result change_to_folder(Task *task, int fd);
// For the calls that take paths. The arguments are as Linux has them.
Result sys_on_paths(Process *process, AmlaSyscall number, const uint32_t *arguments);

// mappings.c

// For the mappings of one node, or with NULL for all.
void mappings_refresh(Process *process, const Node *only);
void mappings_write_back(Process *process, const Node *only);
Result sys_map(Process *process, int fd, Address start, uint32_t size, uint64_t offset);
Result sys_unmap(Process *process, Address start);

// children.c

// Raises SIGCHLD if it is caught, and a child has ended.
void process_check_children(Process *process);
Result sys_spawn(Process *process, Address request, uint32_t size);
Result sys_wait4(Process *process, int pid, Address status, uint32_t options);
Result sys_kill(Process *process, int pid, uint32_t signal);

// time.c

Result sys_clock_gettime(Process *process, uint32_t clock, Address to);
Result sys_zone(Process *process, Address name, Address address);
Result sys_format_time(Process *process, Address to, uint32_t room, Address format, uint32_t size,
                       Address fields);

// tools.c

Result sys_call_start(Process *process, const uint32_t *arguments);
Result sys_call_wait(Process *process, uint32_t id, Address answer);
Result sys_call_take(Process *process, uint32_t id, Address to);
Result sys_tool_match(Process *process, Address path, uint32_t size, Address to, uint32_t room);
// The first watched call that has an answer, or 0.
uint32_t process_first_answer(Process *process);
// For when the task ends, which withdraws its calls.
void process_forget_calls(Process *process);
