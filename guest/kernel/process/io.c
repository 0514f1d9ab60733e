// The system calls that read, write and wait on descriptors.
#include "kernel/process/private.h"
#include "lib/base/sort.h"
#include "lib/base/wire.h"
#include "vfs/mount.h"

// A long write is copied in parts, and one that is no longer than ATOMIC_WRITE is never split.
enum { CHUNK = 256 << 10, ATOMIC_WRITE = 4096, PARTS_MAX = 1024, POLLED_MAX = 4096 };
enum { FROM_START, FROM_HERE, FROM_END };
enum { POLL_IN = 1, POLL_OUT = 4, POLL_ERROR = 8, POLL_HANG_UP = 16, POLL_INVALID = 32 };
// Linux's dirent is a u64 inode, a u64 offset of the next, a u16 size, a u8 type and the name.
enum { ENTRY_SIZE_AT = 16, ENTRY_HEADER = 19, ENTRY_ALIGN = 8 };

typedef struct {
  Address start;
  uint32_t size;
} Part;

typedef struct {
  int32_t fd;
  uint16_t wanted, found;
} Polled;

static Result must_wait(const Process *process, int fd) {
  return process->fd_flags[fd] & FD_NEVER_WAITS ? -SYS_EAGAIN : AMLA_SYS_WAIT;
}

// What was moved before a failure counts, and the failure shows at the next call.
static Result moved_or(uint32_t moved, Result failed) { return moved ? (Result)moved : failed; }

Result sys_read(Process *process, int fd, Address to, uint32_t size) {
  File *file = task_fd(process->task, fd);
  uint32_t done = 0;
  size = MIN(size, INT32_MAX);
  do {
    Str data;
    Io io = file_peek(process->task, file, 0, &data);
    if (io == IO_ERROR) return moved_or(done, failure(file_error(file)));
    if (io == IO_WAIT && size) return must_wait(process, fd);
    if (io != IO_OK) break;
    data = str_take(data, size - done);
    if (copy_out(process, to + done, data.data, data.len)) return moved_or(done, -SYS_EFAULT);
    file_consume(file, data.len);
    done += (uint32_t)data.len;
  } while (done < size && !file->pipe && !work_interrupted(1));
  return (Result)done;
}

// At `offset`, or with NULL where the file is.
static Result write_chunks(Process *process, File *file, Part part, const uint64_t *offset) {
  char *chunk = heap_alloc(&process->scratch, MIN(part.size, CHUNK));
  uint32_t done = 0;
  do {
    Str data = {chunk, MIN(part.size - done, CHUNK)};
    if (copy_in(process, part.start + done, chunk, data.len)) return moved_or(done, -SYS_EFAULT);
    Err err = offset ? node_write(file->node, *offset + done, data)
                     : file_write(process->task, file, data);
    if (err) return moved_or(done, failure(err));
    done += (uint32_t)data.len;
  } while (done < part.size && !work_interrupted(1));
  return (Result)done;
}

// A pipe takes what it has room for, or all from a process that cannot wait for more.
Result sys_write(Process *process, int fd, Address from, uint32_t size) {
  Task *task = process->task;
  File *file = task_fd(task, fd);
  if (!file || !(file->flags & OPEN_WRITE)) return failure(ERR_BADF);
  if (size && file->pipe && file->pipe->has_reader) {
    size_t room = pipe_room(task, file->pipe);
    bool never_waits = process->fd_flags[fd] & FD_NEVER_WAITS;
    bool cannot_wait = process->is_pinned || process->is_confined;
    if (!room && (never_waits || !cannot_wait)) return must_wait(process, fd);
    if (never_waits || !cannot_wait) size = (uint32_t)MIN(size, MAX(room, ATOMIC_WRITE));
  }
  Result result = write_chunks(process, file, (Part){from, MIN(size, INT32_MAX)}, NULL);
  // The scheduler must not hold back a whole process, which may itself be the reader.
  if (task->full_pipe) pipe_release(task->full_pipe);
  task->full_pipe = NULL;
  return result;
}

Result sys_transfer_parts(Process *process, bool writes, int fd, Address parts, uint32_t count) {
  if (count > PARTS_MAX) return failure(ERR_INVAL);
  if (!task_fd(process->task, fd)) return failure(ERR_BADF);
  Part *list = HEAP_ARRAY(&process->scratch, Part, count);
  if (copy_in(process, parts, list, count * sizeof *list)) return -SYS_EFAULT;
  uint32_t done = 0;
  for (const Part *part = list; part < list + count; part++) {
    uint32_t size = MIN(part->size, INT32_MAX - done);
    Result moved = (writes ? sys_write : sys_read)(process, fd, part->start, size);
    if (moved < 0) return moved_or(done, moved);
    done += (uint32_t)moved;
    if ((uint32_t)moved < part->size) break;
    // Once a write has begun, it does not wait.
    process->is_pinned |= done > 0;
  }
  return (Result)done;
}

static Result check_positioned(const File *file, unsigned access, uint64_t offset) {
  if (!file || (file->node && !(file->flags & access))) return failure(ERR_BADF);
  if (file->node && file->node->type == NODE_FOLDER) return failure(ERR_ISDIR);
  if (!file_is_regular(file)) return failure(ERR_SPIPE);
  return offset > INT64_MAX ? failure(ERR_INVAL) : 0;
}

Result sys_pread(Process *process, int fd, Address to, uint32_t size, uint64_t offset) {
  const File *file = task_fd(process->task, fd);
  Result failed = check_positioned(file, OPEN_READ, offset);
  if (failed) return failed;
  const Node *node = file->node;
  size = MIN(size, INT32_MAX);
  if (!node->origin) {
    Str rest = str_drop(slice_view(node->contents), (size_t)MIN(offset, node->contents.len));
    return offer(process, to, size, str_take(rest, size));
  }
  // Only what was asked for is fetched from the host.
  Slice fetched = {0};
  Err err = mount_read(node, offset, size, &fetched);
  Result result = err ? failure(err) : offer(process, to, size, slice_view(fetched));
  slice_release(&fetched);
  return result;
}

Result sys_pwrite(Process *process, int fd, Address from, uint32_t size, uint64_t offset) {
  File *file = task_fd(process->task, fd);
  Result failed = check_positioned(file, OPEN_WRITE, offset);
  if (!failed && size) failed = failure(node_copy_up(file->node, UINT64_MAX));
  if (failed || !size) return failed;
  return write_chunks(process, file, (Part){from, MIN(size, INT32_MAX)}, &offset);
}

Result find_offset(const File *file, int64_t offset, uint32_t whence, uint64_t *found) {
  Stat stat;
  file_stat(file, &stat);
  uint64_t base = whence == FROM_START ? 0 : whence == FROM_HERE ? file->offset : stat.size;
  *found = base + (uint64_t)offset;
  return whence > FROM_END || *found > INT64_MAX ? failure(ERR_INVAL) : 0;
}

Result sys_llseek(Process *process, int fd, uint64_t offset, Address result, uint32_t whence) {
  File *file = task_fd(process->task, fd);
  if (!file || !file->node) return failure(file ? ERR_SPIPE : ERR_BADF);
  uint64_t found = 0;
  if (file->kind == FILE_NODE) {
    Result failed = find_offset(file, (int64_t)offset, whence, &found);
    if (failed) return failed;
    file_seek(file, found);
    // A folder that is rewound is listed afresh.
    if (!found && !file_is_regular(file)) slice_release(&file->made);
    file->offset = found;
  }
  return copy_out(process, result, &found, sizeof found);
}

// Keeps the whole listing in the file, so that a program can remove what it has read of it.
static Err list_folder(Process *process, File *file) {
  Node *folder = file->node;
  Err err = node_list(folder);
  if (err) return err;
  Words names = {0};
  vec_push(&process->scratch, &names, ".");
  vec_push(&process->scratch, &names, "..");
  MAP_EACH (entry, &folder->entries)
    vec_push(&process->scratch, &names, str_copy(&process->scratch, map_key(entry)));
  sort_words(&process->scratch, names.items + 2, names.count - 2);
  work_note(8 * names.count);
  Buf entries = {.heap = &process->scratch};
  for (size_t i = 0; i < names.count; i++) {
    const Node *above = folder->parent ? folder->parent : folder;
    const Node *node = i == 0   ? folder
                       : i == 1 ? above
                                : map_get(&folder->entries, str_from(names.items[i]));
    size_t length = strlen(names.items[i]),
           size = (ENTRY_HEADER + length + ENTRY_ALIGN) & -ENTRY_ALIGN;
    size_t end = entries.len + size;
    wire_u64(&entries, node->inode);
    wire_u64(&entries, end);
    buf_str(&entries, (Str){(const char[]){(char)size, (char)(size >> 8), (char)node->type}, 3});
    buf_text(&entries, names.items[i]);
    buf_repeat(&entries, '\0', end - entries.len);
  }
  slice_append(&file->made, buf_view(&entries));
  return ERR_NONE;
}

Result sys_getdents(Process *process, int fd, Address to, uint32_t room) {
  File *file = task_fd(process->task, fd);
  if (!file) return failure(ERR_BADF);
  if (!file->node || file->node->type != NODE_FOLDER) return failure(ERR_NOTDIR);
  Err err = file->made.len ? ERR_NONE : list_folder(process, file);
  if (err) return failure(err);
  Str rest = str_drop(slice_view(file->made), (size_t)MIN(file->offset, file->made.len));
  size_t size = 0;
  // The offset is the program's, and may not be where an entry starts.
  for (uint16_t each; rest.len - size > ENTRY_HEADER; size += each) {
    memcpy(&each, rest.data + size + ENTRY_SIZE_AT, sizeof each);
    if (!each || each > MIN(rest.len, room) - size) break;
  }
  if (rest.len && !size) return failure(ERR_INVAL);
  Result result = offer(process, to, room, str_take(rest, size));
  if (result > 0) file->offset += size;
  return result;
}

// If it is not ready, the task will be woken when it may be.
static unsigned readiness(Process *process, const Polled *polled) {
  if (polled->fd == AMLA_ANSWERS_FD) return process_first_answer(process) ? POLL_IN : 0;
  const File *file = task_fd(process->task, polled->fd);
  if (!file) return polled->fd < 0 ? 0 : POLL_INVALID;
  Pipe *pipe = file->pipe;
  if (!pipe) return file->kind == FILE_HOST ? POLL_OUT : POLL_IN | POLL_OUT;
  if (file->flags & OPEN_WRITE) {
    if (!pipe->has_reader) return POLL_OUT | POLL_ERROR;
    // Its reader's going wakes it too.
    waiters_add(&pipe->writers, process->task);
    return pipe_room(process->task, pipe) ? POLL_OUT : 0;
  }
  if (!pipe->unread.len || !(polled->wanted & POLL_IN)) pipe_await(process->task, pipe, 0);
  return (pipe->unread.len ? POLL_IN : 0) | (pipe->has_writer ? 0 : POLL_HANG_UP);
}

Result sys_poll(Process *process, Address fds, uint32_t count) {
  if (count > POLLED_MAX) return failure(ERR_INVAL);
  Polled *list = HEAP_ARRAY(&process->scratch, Polled, count);
  if (copy_in(process, fds, list, count * sizeof *list)) return -SYS_EFAULT;
  work_note(count);
  Result ready = 0;
  for (Polled *polled = list; polled < list + count; polled++) {
    unsigned shown = polled->wanted | POLL_ERROR | POLL_HANG_UP | POLL_INVALID;
    polled->found = (uint16_t)(readiness(process, polled) & shown);
    ready += polled->found != 0;
  }
  copy_out(process, fds, list, count * sizeof *list);
  return ready ? ready : AMLA_SYS_WAIT;
}
