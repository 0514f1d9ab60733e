// Open files, pipes and descriptors.
//
// Reading copies nothing: peek at what is there, then consume what was used. What is not consumed
// stays for the next reader, so readers need no buffers. A view is valid until the end of the
// step, and BLOB_SLACK bytes past it can be read.
//
// Writing never waits. A full pipe takes the bytes and makes work_should_yield true, and the
// kernel holds the writer back after its step.
#pragma once

#include "kernel/task.h"

enum {
  OPEN_READ = 1,
  OPEN_WRITE = 2,
  OPEN_CREATE = 4,
  OPEN_TRUNCATE = 8,
  OPEN_APPEND = 16,
  OPEN_EXCLUSIVE = 32,
  OPEN_AT_ONCE = 64, // does not wait for the other end of a named pipe
  OPEN_REPLACE = OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, // >
  OPEN_EXTEND = OPEN_WRITE | OPEN_CREATE | OPEN_APPEND     // >>
};

typedef enum {
  IO_OK,
  IO_END,
  IO_WAIT, // the task will be woken: return STEP_WAIT, and try again then
  IO_ERROR // see file_error
} Io;

// These give one count of a file, which the caller releases even if its task is killed.
// A new file's mode is 0666 less the umask. /dev/fd/N and its like give that descriptor's file,
// or for reading a named file alone, open it again. A named pipe opens at once, and the kernel
// holds the task back after its step until the other end has been opened too.
Err file_open(Task *task, const char *path, unsigned flags, File **file);
File *file_from_bytes(Str contents);
File *file_from_slice(Slice contents); // takes over the slice's count
void file_pipe(File **reader, File **writer);
// The reading end of a pipe whose writer has gone.
File *file_filled_pipe(Str contents);
// These two accept NULL.
File *file_retain(File *file);
void file_release(File *file);

// For commands: the task owns these, and closes them when it ends, if task_close has not.
Err task_open(Task *task, const char *path, unsigned flags, File **file);
// For reading, where "-" is standard input. A folder gives ERR_ISDIR.
Err task_open_input(Task *task, const char *path, File **file);
// Takes over one count, and returns `file`.
File *task_own(Task *task, File *file);
void task_close(Task *task, File *file);

// Borrowed; NULL if the descriptor is closed. Reading or writing NULL gives ERR_BADF.
File *task_fd(const Task *task, int fd);
// Takes a count of its own. NULL closes. `fd` is below FDS_MAX.
void task_set_fd(Task *task, int fd, File *file);

// Shows all unread bytes that are at hand: IO_OK if there are more than `have`, IO_END if there
// will never be. `data` is set in every case.
Io file_peek(Task *task, File *file, size_t have, Str *data);
// Shows everything up to the end: IO_OK, even if that is nothing, or IO_WAIT or IO_ERROR.
Io file_peek_all(Task *task, File *file, Str *data);
// Shows whole lines with their delimiters, about 64 KiB of them, or a last line that has none.
Io file_peek_lines(Task *task, File *file, char delimiter, Str *data);
void file_consume(File *file, size_t size);
// Shows one line without its delimiter.
Io file_peek_line(Task *task, File *file, char delimiter, Str *line, bool *terminated);
// The same, and consumes it. `terminated` may be NULL.
Io file_read_line(Task *task, File *file, char delimiter, Str *line, bool *terminated);
// Keeps the latest view of `file` valid until the task ends.
void file_keep(Task *task, File *file);
// A view just peeked, with a count of its own; empty where sharing would not pay.
Slice file_share(File *file, Str view);
// Why the latest read gave IO_ERROR.
Err file_error(const File *file);

// Flushes the task's `out` first. A pipe with no reader also raises SIGNAL_PIPE.
Err file_write(Task *task, File *file, Str data);
// The same for a view just peeked from `source`, which is shared instead of copied.
Err file_forward(Task *task, File *file, File *source, Str view);

void file_stat(const File *file, Stat *stat);
// As vfs_stat, but /dev/fd/N and its like describe that descriptor's file.
Err task_stat(Task *task, const char *path, Stat *stat);
// Likewise for vfs_copy_times.
Err task_set_times(Task *task, const char *path, const Stat *times);
// These give ERR_SPIPE or ERR_INVAL for what is not a regular file.
Err file_tell(const File *file, uint64_t *offset);
Err file_seek(File *file, uint64_t offset);
Err file_truncate(File *file, uint64_t size);
