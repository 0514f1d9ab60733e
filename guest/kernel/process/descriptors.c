// The system calls that make, change and close descriptors, and lock what they stand for.
#include "kernel/process/private.h"

// Linux's numbers.
enum {
  LINUX_WRITE_ONLY = 01,
  LINUX_READ_WRITE = 02,
  LINUX_CREATE = 0100,
  LINUX_EXCLUSIVE = 0200,
  LINUX_TRUNCATE = 01000,
  LINUX_APPEND = 02000,
  LINUX_NONBLOCK = 04000,
  LINUX_FOLDER = 0200000,
  LINUX_NO_FOLLOW = 0400000,
  LINUX_CLOEXEC = 02000000,
  LINUX_TMPFILE = 020000000
};
enum { FCNTL_DUP, FCNTL_GET_FD, FCNTL_SET_FD, FCNTL_GET_FLAGS, FCNTL_SET_FLAGS };
enum { FCNTL_GET_LOCK = 12, FCNTL_SET_LOCK, FCNTL_WAIT_FOR_LOCK, FCNTL_DUP_CLOEXEC = 1030 };
enum { IOCTL_UNREAD = 0x541B, IOCTL_NONBLOCK = 0x5421, IOCTL_NO_CLOEXEC = 0x5450, IOCTL_CLOEXEC };
enum { FLOCK_SHARED = 1, FLOCK_EXCLUSIVE = 2, FLOCK_NO_WAIT = 4, FLOCK_RELEASE = 8 };

typedef struct {
  uint16_t kind, whence;
  uint32_t padding;
  int64_t start, length;
  int32_t pid, more_padding;
} LinuxLock;

uint8_t fd_flags_of(uint32_t open_flags) {
  return (open_flags & LINUX_CLOEXEC ? FD_CLOSES_ON_EXEC : 0) |
         (open_flags & LINUX_NONBLOCK ? FD_NEVER_WAITS : 0);
}

static void set_fd_flag(Process *process, int fd, uint8_t flag, bool on) {
  process->fd_flags[fd] = (uint8_t)((process->fd_flags[fd] & ~flag) | (on ? flag : 0));
}

static void set_fd(Process *process, int fd, File *file, uint8_t flags) {
  const File *before = task_fd(process->task, fd);
  if (before && before->node) locks_release(process, before->node);
  task_set_fd(process->task, fd, file);
  process->fd_flags[fd] = flags;
}

static Result find_free_fd(const Process *process, uint32_t least) {
  for (int fd = (int)least; fd < AMLA_ANSWERS_FD; fd++)
    if (!task_fd(process->task, fd)) return fd;
  return failure(ERR_MFILE);
}

Result open_file(Task *task, const char *path, uint32_t flags, uint32_t mode, File **file) {
  if (flags & LINUX_TMPFILE) return -SYS_EOPNOTSUPP;
  Stat stat = {0};
  if (flags & (LINUX_CREATE | LINUX_FOLDER | LINUX_NO_FOLLOW))
    (flags & LINUX_NO_FOLLOW ? vfs_lstat : vfs_stat)(&task->place, path, &stat);
  bool is_exclusive = flags & LINUX_CREATE && flags & LINUX_EXCLUSIVE;
  if (flags & LINUX_FOLDER && stat.type && stat.type != NODE_FOLDER) return failure(ERR_NOTDIR);
  if (stat.type == NODE_LINK && !is_exclusive) return failure(ERR_LOOP);

  bool writes = flags & (LINUX_WRITE_ONLY | LINUX_READ_WRITE);
  unsigned how = (flags & LINUX_WRITE_ONLY ? 0 : OPEN_READ) | (writes ? OPEN_WRITE : 0) |
                 (flags & LINUX_CREATE ? OPEN_CREATE : 0) | (is_exclusive ? OPEN_EXCLUSIVE : 0) |
                 (flags & LINUX_TRUNCATE && writes ? OPEN_TRUNCATE : 0) |
                 (flags & LINUX_APPEND ? OPEN_APPEND : 0) |
                 (flags & LINUX_NONBLOCK ? OPEN_AT_ONCE : 0);
  Err err = file_open(task, path, how, file);
  if (!err && flags & LINUX_CREATE && !stat.type && file_is_regular(*file))
    (*file)->node->mode = mode & 07777 & ~task->place.umask;
  return failure(err);
}

Result sys_openat(Process *process, int folder, Address path, uint32_t flags, uint32_t mode) {
  const char *text;
  File *file;
  Result fd = find_free_fd(process, 0);
  Result failed = fd < 0 ? fd : copy_in_path(process, folder, path, &text);
  if (!failed) failed = open_file(process->task, text, flags, mode, &file);
  if (failed) return failed;
  set_fd(process, fd, file, fd_flags_of(flags));
  file_release(file);
  return fd;
}

Result sys_close(Process *process, int fd) {
  if (!task_fd(process->task, fd)) return failure(ERR_BADF);
  set_fd(process, fd, NULL, 0);
  return 0;
}

Result sys_dup3(Process *process, int fd, uint32_t target, uint32_t flags) {
  File *file = task_fd(process->task, fd);
  if (!file || target >= AMLA_ANSWERS_FD) return failure(ERR_BADF);
  if ((int)target == fd) return failure(ERR_INVAL);
  uint8_t shared = process->fd_flags[fd] & FD_NEVER_WAITS;
  set_fd(process, (int)target, file, shared | fd_flags_of(flags & LINUX_CLOEXEC));
  return (Result)target;
}

Result sys_dup(Process *process, int fd, uint32_t least, uint32_t flags) {
  if (!task_fd(process->task, fd)) return failure(ERR_BADF);
  Result target = least < AMLA_ANSWERS_FD ? find_free_fd(process, least) : failure(ERR_INVAL);
  return target < 0 ? target : sys_dup3(process, fd, (uint32_t)target, flags);
}

Result sys_pipe2(Process *process, Address pair, uint32_t flags) {
  int32_t fds[2] = {find_free_fd(process, 0)};
  fds[1] = fds[0] < 0 ? fds[0] : find_free_fd(process, (uint32_t)fds[0] + 1);
  Result failed = fds[1] < 0 ? fds[1] : copy_out(process, pair, fds, sizeof fds);
  if (failed) return failed;
  File *ends[2];
  file_pipe(&ends[0], &ends[1]);
  for (int i = 0; i < 2; i++) {
    set_fd(process, fds[i], ends[i], fd_flags_of(flags));
    file_release(ends[i]);
  }
  return 0;
}

static Result describe_conflict(Process *process, const Lock *wanted, LinuxLock *given,
                                Address to) {
  const Lock *held = lock_find_conflict(wanted);
  given->kind = LOCK_NONE;
  if (held)
    *given = (LinuxLock){.kind = (uint16_t)held->kind,
                         .start = (int64_t)held->start,
                         .length = held->end == UINT64_MAX ? 0 : (int64_t)(held->end - held->start),
                         .pid = held->pid};
  return copy_out(process, to, given, sizeof *given);
}

static Result lock_range(Process *process, const File *file, uint32_t command, Address address) {
  LinuxLock given;
  uint64_t start;
  Result failed = copy_in(process, address, &given, sizeof given);
  if (failed) return failed;
  if (!file->node) return failure(ERR_BADF);
  if (given.kind > LOCK_NONE || find_offset(file, given.start, given.whence, &start) ||
      given.length < -(int64_t)start)
    return failure(ERR_INVAL);
  uint64_t end = given.length ? start + (uint64_t)given.length : UINT64_MAX;
  Lock wanted = {file->node, process,         process->task->pid,
                 given.kind, MIN(start, end), MAX(start, end)};
  if (command == FCNTL_GET_LOCK) return describe_conflict(process, &wanted, &given, address);
  unsigned needed = wanted.kind == LOCK_SHARED ? OPEN_READ : OPEN_WRITE;
  if (wanted.kind != LOCK_NONE && !(file->flags & needed)) return failure(ERR_BADF);
  if (lock_set(process->task, &wanted)) return 0;
  return command == FCNTL_SET_LOCK ? -SYS_EAGAIN : AMLA_SYS_WAIT;
}

static Result status_flags(const File *file, uint8_t fd_flags) {
  Result access = file->flags & OPEN_READ ? LINUX_READ_WRITE : LINUX_WRITE_ONLY;
  return (file->flags & OPEN_WRITE ? access : 0) | (file->flags & OPEN_APPEND ? LINUX_APPEND : 0) |
         (fd_flags & FD_NEVER_WAITS ? LINUX_NONBLOCK : 0);
}

Result sys_fcntl(Process *process, int fd, uint32_t command, uint32_t argument) {
  File *file = task_fd(process->task, fd);
  if (!file) return failure(ERR_BADF);
  switch (command) {
  case FCNTL_DUP: return sys_dup(process, fd, argument, 0);
  case FCNTL_DUP_CLOEXEC: return sys_dup(process, fd, argument, LINUX_CLOEXEC);
  case FCNTL_GET_FD: return process->fd_flags[fd] & FD_CLOSES_ON_EXEC;
  case FCNTL_SET_FD: set_fd_flag(process, fd, FD_CLOSES_ON_EXEC, argument & 1); return 0;
  case FCNTL_GET_FLAGS: return status_flags(file, process->fd_flags[fd]);
  case FCNTL_SET_FLAGS:
    set_fd_flag(process, fd, FD_NEVER_WAITS, argument & LINUX_NONBLOCK);
    file->flags = (file->flags & ~OPEN_APPEND) | (argument & LINUX_APPEND ? OPEN_APPEND : 0);
    return 0;
  case FCNTL_GET_LOCK:
  case FCNTL_SET_LOCK:
  case FCNTL_WAIT_FOR_LOCK: return lock_range(process, file, command, argument);
  default: return failure(ERR_INVAL);
  }
}

Result sys_ioctl(Process *process, int fd, uint32_t request, Address argument) {
  const File *file = task_fd(process->task, fd);
  if (!file) return failure(ERR_BADF);
  uint32_t value = file->pipe ? (uint32_t)file->pipe->unread.len : 0;
  switch (request) {
  case IOCTL_UNREAD:
    return file->pipe ? copy_out(process, argument, &value, sizeof value) : -SYS_ENOTTY;
  case IOCTL_NONBLOCK:
    if (copy_in(process, argument, &value, sizeof value)) return -SYS_EFAULT;
    set_fd_flag(process, fd, FD_NEVER_WAITS, value);
    return 0;
  case IOCTL_NO_CLOEXEC:
  case IOCTL_CLOEXEC:
    set_fd_flag(process, fd, FD_CLOSES_ON_EXEC, request == IOCTL_CLOEXEC);
    return 0;
  default: return -SYS_ENOTTY;
  }
}

Result sys_flock(Process *process, int fd, uint32_t operation) {
  File *file = task_fd(process->task, fd);
  if (!file) return failure(ERR_BADF);
  uint32_t what = operation & ~(uint32_t)FLOCK_NO_WAIT;
  if (what != FLOCK_SHARED && what != FLOCK_EXCLUSIVE && what != FLOCK_RELEASE)
    return failure(ERR_INVAL);
  // Linux lets go of the old lock first, so two that both want more do not wait for each other.
  lock_set_whole(process->task, file, LOCK_NONE);
  if (what == FLOCK_RELEASE) return 0;
  if (lock_set_whole(process->task, file, what == FLOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE))
    return 0;
  return operation & FLOCK_NO_WAIT ? -SYS_EAGAIN : AMLA_SYS_WAIT;
}
