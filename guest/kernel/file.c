#include "kernel/lock.h"
#include "kernel/out.h"
#include "kernel/private.h"
#include "vfs/mount.h"

enum { LINES_SIZE = 64 << 10, DEVICE_BLOCK = 4096 };
// A mounted file is read in windows, which grow as more of it is read.
enum { WINDOW_LEAST = 16 << 10, WINDOW_MOST = 256 << 10 };

static File *file_new(FileKind kind, unsigned flags) {
  File *file = HEAP_NEW(&sandbox_heap, File);
  file->refs = 1;
  file->kind = kind;
  file->flags = flags;
  return file;
}

static File *file_on_node(Node *node, unsigned flags) {
  File *file = file_new(node->type == NODE_DEVICE ? FILE_DEVICE : FILE_NODE, flags);
  file->node = node_hold(node);
  return file;
}

static bool is_mounted(const Node *node) { return node->origin && node->type == NODE_FILE; }

static Err open_node(Task *task, const char *path, unsigned flags, Node **node) {
  Lookup lookup;
  Err err = node_lookup(&task->place, path, !(flags & OPEN_EXCLUSIVE), &lookup);
  if (err) return err;
  if (lookup.node && (flags & OPEN_EXCLUSIVE)) return ERR_EXIST;
  if (!lookup.node && !(flags & OPEN_CREATE)) return ERR_NOENT;
  *node = lookup.node;
  if (!*node || (flags & OPEN_WRITE)) err = node_for_writing(&task->place, &lookup, node);
  if (!err && lookup.node && (flags & OPEN_READ)) err = node_permits(*node, ACCESS_READ);
  if (!err && lookup.node && (flags & OPEN_TRUNCATE) && (*node)->type == NODE_FILE)
    err = node_resize(*node, 0);
  if (!err && is_mounted(*node)) err = mount_refresh(*node);
  return err;
}

Err file_open(Task *task, const char *path, unsigned flags, File **file) {
  Node *node;
  Err err = open_node(task, path, flags, &node);
  if (err) return err;
  if (node_is_fifo(node)) {
    *file = file_new(FILE_PIPE, flags);
    (*file)->pipe = pipe_open_named(task, node, flags);
    return ERR_NONE;
  }
  flags &= ~(unsigned)OPEN_AT_ONCE;
  File *shared = node->type == NODE_PIPE ? task_fd(task, node->fd) : NULL;
  // Reading starts again from the top, as on Linux. Writing goes on, so that nothing is lost.
  if (shared && flags == OPEN_READ && shared->kind == FILE_NODE && shared->node->names)
    node = shared->node;
  *file = node->type == NODE_PIPE ? file_retain(shared) : file_on_node(node, flags);
  return *file ? ERR_NONE : ERR_NOENT;
}

File *file_from_slice(Slice contents) {
  Node *node = node_new(NODE_FILE, 0600);
  node->contents = contents;
  return file_on_node(node, OPEN_READ);
}

File *file_from_bytes(Str contents) {
  Slice copy = {0};
  slice_append(&copy, contents);
  return file_from_slice(copy);
}

void file_pipe(File **reader, File **writer) {
  *reader = file_new(FILE_PIPE, OPEN_READ);
  *writer = file_new(FILE_PIPE, OPEN_WRITE);
  (*reader)->pipe = (*writer)->pipe = pipe_create();
}

File *file_filled_pipe(Str contents) {
  File *reader, *writer;
  file_pipe(&reader, &writer);
  slice_append(&reader->pipe->unread, contents);
  file_release(writer);
  return reader;
}

File *file_to_host(uint32_t stream) {
  File *file = file_new(FILE_HOST, OPEN_WRITE);
  file->stream = stream;
  return file;
}

File *file_retain(File *file) {
  if (file) file->refs++;
  return file;
}

void file_release(File *file) {
  if (!file || --file->refs) return;
  if (file->has_locked) locks_release(file, NULL);
  if (file->pipe) pipe_close_end(file->pipe, file->flags);
  if (file->node) node_release(file->node);
  slice_release(&file->made);
  heap_free(&sandbox_heap, file);
}

Err file_error(const File *file) { return file ? file->error : ERR_BADF; }

// Borrowed.
static Slice unread(const File *file) {
  if (file->kind == FILE_PIPE) return file->pipe->unread;
  if (file->kind == FILE_DEVICE || is_mounted(file->node)) return file->made;
  Slice contents = file->node->contents;
  size_t offset = (size_t)MIN(file->offset, contents.len);
  return (Slice){contents.blob, contents.start + offset, contents.len - offset};
}

static void fill_from_device(File *file, size_t have) {
  if (file->node->device == DEVICE_NULL || file->made.len > have) return;
  size_t size = size_add(size_of(have - file->made.len), MAX(have / 2, DEVICE_BLOCK));
  char *block = slice_extend(&file->made, size);
  if (file->node->device == DEVICE_RANDOM)
    random_bytes(block, size);
  else
    memset(block, 0, size);
}

static Io fail(File *file, Err err) {
  if (file) file->error = err;
  return IO_ERROR;
}

static Io peek_mounted(File *file, size_t have) {
  size_t had = file->made.len;
  if (had > have || file->made_all) return IO_OK;
  uint64_t end = file->offset + had;
  uint64_t size = (uint64_t)have - had + MAX(had / 2, MIN(MAX(end, WINDOW_LEAST), WINDOW_MOST));
  Err err = mount_read(file->node, end, have == SIZE_MAX ? UINT64_MAX : size, &file->made);
  if (err) return fail(file, err);
  file->made_all = have == SIZE_MAX || file->made.len - had < size;
  return IO_OK;
}

static Str show(Slice slice) {
  if (!slice.len) return slice_view((Slice){0});
  if (!slice.blob->pinned) blob_pin(slice.blob);
  return (Str){slice.blob->data + slice.start, slice.len};
}

Io file_peek(Task *task, File *file, size_t have, Str *data) {
  bool readable = file && file->flags & OPEN_READ;
  if (readable && file->kind == FILE_PIPE) {
    *data = show(file->pipe->unread);
    return data->len > have ? IO_OK : pipe_await(task, file->pipe, have);
  }
  *data = show((Slice){0});
  if (!readable) return fail(file, ERR_BADF);
  if (file->node->type == NODE_FOLDER) return fail(file, ERR_ISDIR);
  if (file->kind == FILE_DEVICE) fill_from_device(file, have);
  if (is_mounted(file->node) && peek_mounted(file, have)) return IO_ERROR;
  *data = show(unread(file));
  return data->len > have ? IO_OK : IO_END;
}

Io file_peek_all(Task *task, File *file, Str *data) {
  Io io = file_peek(task, file, SIZE_MAX, data);
  return io == IO_END ? IO_OK : io;
}

// Peeks until the delimiter or the end is in view. `found` is NULL at the end.
static Io peek_delimiter(Task *task, File *file, char delimiter, Str *data, const char **found) {
  size_t have =
      file && file->kind == FILE_PIPE && file->scanned_for == delimiter ? file->scanned : 0;
  for (;; have = data->len) {
    *found = NULL;
    Io io = file_peek(task, file, have, data);
    if (io == IO_END && data->len) return IO_OK;
    if (io == IO_WAIT) {
      file->scanned = have;
      file->scanned_for = delimiter;
    }
    if (io != IO_OK) return io;
    *found = memchr(data->data + have, delimiter, data->len - have);
    if (*found) return IO_OK;
  }
}

Io file_peek_lines(Task *task, File *file, char delimiter, Str *data) {
  const char *first;
  Io io = peek_delimiter(task, file, delimiter, data, &first);
  if (io != IO_OK || !first) return io;
  Str window = str_take(str_drop(*data, (size_t)(first - data->data)), LINES_SIZE);
  *data = str_span(data->data, str_find_last(window, delimiter) + 1);
  return IO_OK;
}

Io file_peek_line(Task *task, File *file, char delimiter, Str *line, bool *terminated) {
  const char *end;
  Io io = peek_delimiter(task, file, delimiter, line, &end);
  if (end) *line = str_span(line->data, end);
  *terminated = end != NULL;
  return io;
}

Io file_read_line(Task *task, File *file, char delimiter, Str *line, bool *terminated) {
  bool has_delimiter;
  Io io = file_peek_line(task, file, delimiter, line, &has_delimiter);
  if (io != IO_OK) return io;
  if (terminated) *terminated = has_delimiter;
  file_consume(file, line->len + has_delimiter);
  return IO_OK;
}

void file_consume(File *file, size_t size) {
  if (size == 0) return;
  file->scanned = 0;
  work.left -= (int32_t)MIN(size / 64, 1u << 20);
  if (file->kind == FILE_PIPE) {
    pipe_consume(file->pipe, size);
    return;
  }
  file->offset += size;
  size = MIN(size, file->made.len);
  file->made.start += size;
  file->made.len -= size;
}

void file_keep(Task *task, File *file) {
  Blob *blob = slice_retain(unread(file)).blob;
  if (blob) vec_push(&task->heap, &task->kept, blob);
}

// `shared`, if it has a blob, is the same bytes as `data`.
static Err write_to_node(File *file, Str data, Slice shared) {
  Node *node = file->node;
  Err err = node_copy_up(node, UINT64_MAX);
  if (err) return err;
  if (file->flags & OPEN_APPEND) file->offset = node->contents.len;
  bool can_share = shared.blob && file->offset == node->contents.len;
  err = can_share ? node_append_shared(node, shared) : node_write(node, file->offset, data);
  if (!err) file->offset += data.len;
  return err;
}

static Err write_to_pipe(Task *task, Pipe *pipe, Str data, Slice shared) {
  if (!pipe->has_reader) {
    task_signal(task, SIGNAL_PIPE);
    return ERR_PIPE;
  }
  if (shared.blob)
    slice_append_shared(&pipe->unread, shared);
  else
    slice_append(&pipe->unread, data);
  pipe_filled(task, pipe);
  return ERR_NONE;
}

static Err write_bytes(Task *task, File *file, Str data, Slice shared) {
  if (work.interrupted) return ERR_INTR;
  if (!file || !(file->flags & OPEN_WRITE)) return ERR_BADF;
  if (data.len == 0) return ERR_NONE;
  work.left -= (int32_t)MIN(4 + data.len / 64, 1u << 20);
  switch (file->kind) {
  case FILE_NODE: return write_to_node(file, data, shared);
  case FILE_PIPE: return write_to_pipe(task, file->pipe, data, shared);
  case FILE_DEVICE: return file->node->device == DEVICE_FULL ? ERR_NOSPC : ERR_NONE;
  case FILE_HOST:
    kernel.has_printed |= file->stream == 1;
    if (amla_host_output(file->stream, data.data, (uint32_t)data.len)) kernel_stop();
  }
  return ERR_NONE;
}

Err out_flush(Task *task) {
  if (task->out.len == 0) return ERR_NONE;
  Str data = buf_view(&task->out);
  task->out.len = 0;
  Err err = write_bytes(task, task_fd(task, 1), data, (Slice){0});
  if (err) task->write_error = err;
  return err;
}

Err file_write(Task *task, File *file, Str data) {
  out_flush(task);
  return write_bytes(task, file, data, (Slice){0});
}

Slice file_share(File *file, Str view) {
  Slice shared = unread(file);
  // Sharing a pipe's own buffer would only make its next write copy.
  bool worth_sharing = file->kind == FILE_NODE || (shared.blob && shared.blob->refs > 2);
  return worth_sharing ? slice_part(shared, view) : (Slice){0};
}

Err file_forward(Task *task, File *file, File *source, Str view) {
  Slice shared = file_share(source, view);
  out_flush(task);
  Err err = write_bytes(task, file, view, shared);
  slice_release(&shared);
  if (err && file == task_fd(task, 1)) task->write_error = err;
  return err;
}

void file_stat(const File *file, Stat *stat) {
  if (file && file->node)
    node_stat(file->node, stat);
  else
    *stat = (Stat){.type = NODE_PIPE, .mode = 0600, .links = 1, .uid = VFS_UID};
}

Err task_stat(Task *task, const char *path, Stat *stat) {
  Node *node;
  Err err = node_find(&task->place, path, true, &node);
  if (err) return err;
  if (!node_is_descriptor(node)) {
    node_stat(node, stat);
    return ERR_NONE;
  }
  const File *file = task_fd(task, node->fd);
  if (!file) return ERR_NOENT;
  file_stat(file, stat);
  // A here-document or a run's input stands for a pipe, and no input for /dev/null.
  if (file->node && !file->node->names && !file->node->writable)
    stat->type = stat->size ? NODE_PIPE : NODE_DEVICE;
  return ERR_NONE;
}

Err file_tell(const File *file, uint64_t *offset) {
  if (!file_is_regular(file)) return ERR_SPIPE;
  *offset = file->offset;
  return ERR_NONE;
}

Err file_seek(File *file, uint64_t offset) {
  if (!file_is_regular(file)) return ERR_SPIPE;
  if (offset != file->offset) {
    slice_release(&file->made);
    file->made_all = false;
  }
  file->offset = offset;
  return ERR_NONE;
}

Err task_set_times(Task *task, const char *path, const Stat *times) {
  Node *node;
  Err err = node_find(&task->place, path, true, &node);
  if (err) return err;
  const File *file = node_is_descriptor(node) ? task_fd(task, node->fd) : NULL;
  return node_set_times(file && file->node ? file->node : node, times);
}

Err file_truncate(File *file, uint64_t size) {
  return file_is_regular(file) && (file->flags & OPEN_WRITE) ? node_resize(file->node, size)
                                                             : ERR_INVAL;
}
