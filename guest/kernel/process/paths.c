// The system calls on names, and on what a file is rather than what it holds.
#include "kernel/process/private.h"

// Linux's numbers.
enum { AT_NO_FOLLOW = 0x100, AT_FOLDER = 0x200, AT_FOLLOW = 0x400, AT_EMPTY = 0x1000 };
enum { TIME_NOW = (1 << 30) - 1, TIME_OMIT = (1 << 30) - 2, RENAME_KEEPS_TARGET = 1 };
enum { STATX_BASICS = 0x7FF, BLOCK_SIZE = 4096, SECTOR_SIZE = 512 };

typedef struct {
  int64_t seconds;
  uint32_t nanoseconds, padding;
} LinuxTime;

typedef struct {
  uint32_t mask, block_size;
  uint64_t attributes;
  uint32_t links, uid, gid, mode;
  uint64_t inode, size, sectors, attributes_mask;
  LinuxTime atime, birth, ctime, mtime;
  uint32_t special[2], device[2];
  uint64_t spare[14];
} LinuxStat;

typedef struct {
  uint32_t type, block_size;
  uint64_t blocks, free_blocks, available_blocks, nodes, free_nodes, id;
  uint32_t name_max, fragment_size, flags, spare[5];
} LinuxDisk;

static Result path_of_folder(const Task *task, int fd, Buf *path) {
  const File *file = task_fd(task, fd);
  if (!file) return failure(ERR_BADF);
  if (!file->node || file->node->type != NODE_FOLDER) return failure(ERR_NOTDIR);
  return failure(node_path(file->node, path));
}

Result copy_in_path(Process *process, int folder, Address from, const char **path) {
  Result failed = copy_in_text(process, from, path);
  if (failed || folder == AT_CURRENT_FOLDER || **path == '/' || !**path) return failed;
  Buf whole = {.heap = &process->scratch};
  failed = path_of_folder(process->task, folder, &whole);
  path_append(&whole, str_from(*path));
  *path = buf_cstr(&whole);
  return failed;
}

Result change_to_folder(Task *task, int fd) {
  Buf path = {.heap = &task->heap};
  Result failed = path_of_folder(task, fd, &path);
  if (!failed) failed = failure(place_change(&task->place, buf_cstr(&path)));
  buf_free(&path);
  return failed;
}

// What a path names, or without one the descriptor's file. A pipe has no node, and gives NULL.
static Result find_node(Process *process, int fd, Address path, uint32_t flags, Node **node) {
  Task *task = process->task;
  const char *text = "";
  Result failed = path ? copy_in_path(process, fd, path, &text) : 0;
  if (failed) return failed;
  if (text[0] || (path && !(flags & AT_EMPTY))) {
    Err err = node_find(&task->place, text, !(flags & AT_NO_FOLLOW), node);
    if (err || !node_is_descriptor(*node)) return failure(err);
    fd = (*node)->fd;
    if (!task_fd(task, fd)) return failure(ERR_NOENT);
  }
  const File *file = task_fd(task, fd);
  *node = file ? file->node : NULL;
  return file ? 0 : failure(ERR_BADF);
}

// The same for a node that is about to change.
static Result find_own_node(Process *process, int fd, Address path, uint32_t flags, Node **node) {
  Result failed = find_node(process, fd, path, flags, node);
  if (failed || !*node || !node_is_changeable(*node)) return failed ? failed : failure(ERR_ROFS);
  (*node)->ctime = clock_now();
  return 0;
}

static LinuxTime linux_time(Time time) {
  int64_t seconds = time / TIME_SECOND - (time % TIME_SECOND < 0);
  return (LinuxTime){seconds, (uint32_t)(time - seconds * TIME_SECOND) * 1000};
}

static Result sys_statx(Process *process, int fd, Address path, uint32_t flags, Address to) {
  Node *node;
  Stat stat;
  Result failed = path ? find_node(process, fd, path, flags, &node) : -SYS_EFAULT;
  if (failed) return failed;
  if (node)
    node_stat(node, &stat);
  else
    file_stat(NULL, &stat);
  LinuxStat given = {.mask = STATX_BASICS,
                     .block_size = BLOCK_SIZE,
                     .links = stat.links,
                     .uid = stat.uid,
                     .gid = stat.uid,
                     .mode = (uint32_t)stat.type << 12 | stat.mode,
                     .inode = stat.inode,
                     .size = stat.size,
                     .sectors =
                         (stat.size + BLOCK_SIZE - 1) / BLOCK_SIZE * (BLOCK_SIZE / SECTOR_SIZE),
                     .atime = linux_time(stat.atime),
                     .ctime = linux_time(stat.ctime),
                     .mtime = linux_time(stat.mtime),
                     .device = {0, 1}};
  return copy_out(process, to, &given, sizeof given);
}

static Result sys_statfs(Process *process, int fd, Address path, Address to) {
  Node *node;
  Result failed = find_node(process, fd, path, 0, &node);
  const Quota *quota = &vfs_quota;
  uint64_t left = (quota->max_bytes - MIN(quota->bytes, quota->max_bytes)) / BLOCK_SIZE;
  LinuxDisk disk = {.block_size = BLOCK_SIZE,
                    .blocks = quota->max_bytes / BLOCK_SIZE,
                    .free_blocks = left,
                    .available_blocks = left,
                    .nodes = quota->max_nodes,
                    .free_nodes = quota->max_nodes - MIN(quota->nodes, quota->max_nodes),
                    .name_max = VFS_NAME_MAX};
  return failed ? failed : copy_out(process, to, &disk, sizeof disk);
}

static Result sys_chmod(Process *process, int fd, Address path, uint32_t mode) {
  Node *node;
  Result failed = find_own_node(process, fd, path, 0, &node);
  if (!failed) node->mode = mode & 07777;
  return failed;
}

// There is one user and one group, so nothing can change.
static Result sys_chown(Process *process, int fd, Address path, const uint32_t *ids,
                        uint32_t flags) {
  Node *node;
  Result failed = find_node(process, fd, path, flags, &node);
  for (int i = 0; !failed && i < 2; i++)
    if (ids[i] != VFS_UID && ids[i] != UINT32_MAX) failed = failure(ERR_PERM);
  return failed;
}

static Result sys_utimensat(Process *process, int fd, Address path, Address from, uint32_t flags) {
  static const int64_t seconds_max = INT64_MAX / TIME_SECOND - 1;
  LinuxTime times[2] = {{0, TIME_NOW}, {0, TIME_NOW}};
  Node *node;
  Result failed = from ? copy_in(process, from, times, sizeof times) : 0;
  for (int i = 0; i < 2; i++) {
    uint32_t part = times[i].nanoseconds;
    if (part >= 1000000000 && part != TIME_NOW && part != TIME_OMIT) failed = failure(ERR_INVAL);
  }
  if (!failed) failed = find_own_node(process, fd, path, flags, &node);
  for (int i = 0; !failed && i < 2; i++) {
    if (times[i].nanoseconds == TIME_OMIT) continue;
    int64_t seconds = MAX(MIN(times[i].seconds, seconds_max), -seconds_max);
    Time time = seconds * TIME_SECOND + times[i].nanoseconds / 1000;
    *(i ? &node->mtime : &node->atime) = times[i].nanoseconds == TIME_NOW ? node->ctime : time;
  }
  return failed;
}

static Result sys_access(Process *process, int fd, Address path, uint32_t access, uint32_t flags) {
  Node *node;
  Result failed = access > 7 ? failure(ERR_INVAL) : find_node(process, fd, path, flags, &node);
  return failed || !node ? failed : failure(node_permits(node, access));
}

static Result sys_truncate(Process *process, Address path, uint64_t size) {
  const char *text;
  File *file;
  Result failed = size > INT64_MAX ? failure(ERR_INVAL) : copy_in_text(process, path, &text);
  if (!failed) failed = failure(file_open(process->task, text, OPEN_WRITE, &file));
  if (failed) return failed;
  Err err = file_truncate(file, size);
  file_release(file);
  return failure(err);
}

static Result sys_ftruncate(Process *process, int fd, uint64_t size) {
  File *file = task_fd(process->task, fd);
  return failure(!file ? ERR_BADF : size > INT64_MAX ? ERR_INVAL : file_truncate(file, size));
}

static Result sys_getcwd(Process *process, Address to, uint32_t room) {
  Buf path = {.heap = &process->scratch};
  Err err = place_path(&process->task->place, &path);
  buf_byte(&path, '\0');
  if (err || path.len > room) return err ? failure(err) : -SYS_ERANGE;
  return offer(process, to, room, buf_view(&path));
}

// The arguments start with a descriptor and a path.
static Result on_one_path(Process *process, AmlaSyscall number, const uint32_t *arguments) {
  const Place *place = &process->task->place;
  const char *path;
  Result failed = copy_in_path(process, (int)arguments[0], arguments[1], &path);
  if (failed) return failed;
  if (number == AMLA_SYS_mkdirat) return failure(vfs_mkdir(place, path, arguments[2] & 01777));
  if (number == AMLA_SYS_unlinkat)
    return failure((arguments[2] & AT_FOLDER ? vfs_rmdir : vfs_unlink)(place, path));
  Buf target = {.heap = &process->scratch};
  Err err = vfs_readlink(place, path, &target);
  Address to = arguments[2];
  uint32_t room = arguments[3];
  return err ? failure(err) : offer(process, to, room, str_take(buf_view(&target), room));
}

// The arguments are two such pairs, and flags.
static Result on_two_paths(Process *process, AmlaSyscall number, const uint32_t *arguments) {
  const Place *place = &process->task->place;
  const char *from, *to;
  uint32_t flags = arguments[4];
  Result failed = copy_in_path(process, (int)arguments[0], arguments[1], &from);
  if (!failed) failed = copy_in_path(process, (int)arguments[2], arguments[3], &to);
  if (failed) return failed;
  if (number == AMLA_SYS_symlinkat) return failure(vfs_symlink(place, from, to));
  if (number == AMLA_SYS_linkat) {
    Buf real = {.heap = &process->scratch};
    Err err = flags & AT_FOLLOW ? vfs_realpath(place, from, &real) : ERR_NONE;
    return failure(err ? err : vfs_link(place, real.len ? buf_cstr(&real) : from, to));
  }
  Stat stat;
  if (flags > RENAME_KEEPS_TARGET) return failure(ERR_INVAL);
  return failure(flags && !vfs_lstat(place, to, &stat) ? ERR_EXIST : vfs_rename(place, from, to));
}

static Result sys_chdir(Process *process, Address path) {
  const char *text;
  Result failed = copy_in_text(process, path, &text);
  return failed ? failed : failure(place_change(&process->task->place, text));
}

Result sys_on_paths(Process *process, AmlaSyscall number, const uint32_t *arguments) {
  uint32_t a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4];
  int fd = (int)a;
  switch (number) {
  case AMLA_SYS_statx: return sys_statx(process, fd, b, c, e);
  case AMLA_SYS_statfs64: return sys_statfs(process, AT_CURRENT_FOLDER, a, c);
  case AMLA_SYS_fstatfs64: return sys_statfs(process, fd, 0, c);
  case AMLA_SYS_faccessat: return sys_access(process, fd, b, c, 0);
  case AMLA_SYS_faccessat2: return sys_access(process, fd, b, c, d & AT_NO_FOLLOW);
  case AMLA_SYS_fchmod: return sys_chmod(process, fd, 0, b);
  case AMLA_SYS_fchmodat: return sys_chmod(process, fd, b, c);
  case AMLA_SYS_fchown: return sys_chown(process, fd, 0, arguments + 1, 0);
  case AMLA_SYS_fchownat: return sys_chown(process, fd, b, arguments + 2, e);
  case AMLA_SYS_utimensat_time64: return sys_utimensat(process, fd, b, c, d);
  case AMLA_SYS_truncate64: return sys_truncate(process, a, join(b, c));
  case AMLA_SYS_ftruncate64: return sys_ftruncate(process, fd, join(b, c));
  case AMLA_SYS_getcwd: return sys_getcwd(process, a, b);
  case AMLA_SYS_chdir: return sys_chdir(process, a);
  case AMLA_SYS_fchdir: return change_to_folder(process->task, fd);
  case AMLA_SYS_mkdirat:
  case AMLA_SYS_unlinkat:
  case AMLA_SYS_readlinkat: return on_one_path(process, number, arguments);
  case AMLA_SYS_linkat:
  case AMLA_SYS_renameat2: return on_two_paths(process, number, arguments);
  case AMLA_SYS_symlinkat:
    return on_two_paths(process, number,
                        (const uint32_t[]){(uint32_t)AT_CURRENT_FOLDER, a, b, c, 0});
  default: return -SYS_ENOSYS;
  }
}
