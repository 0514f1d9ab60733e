// The files that a task holds: its descriptors, and those that it opened for itself.
#include "kernel/out.h"

File *task_fd(const Task *task, int fd) {
  return (size_t)fd < task->fds.count ? task->fds.items[fd] : NULL;
}

void task_set_fd(Task *task, int fd, File *file) {
  out_flush(task);
  if (!file && !task_fd(task, fd)) return;
  while (task->fds.count <= (size_t)fd) vec_push(&task->heap, &task->fds, NULL);
  File *before = task->fds.items[fd];
  task->fds.items[fd] = file_retain(file);
  file_release(before);
  while (task->fds.count && !vec_last(&task->fds)) task->fds.count--;
}

File *task_own(Task *task, File *file) {
  vec_push(&task->heap, &task->opened, file);
  return file;
}

Err task_open(Task *task, const char *path, unsigned flags, File **file) {
  Err err = file_open(task, path, flags, file);
  if (!err) task_own(task, *file);
  return err;
}

Err task_open_input(Task *task, const char *path, File **file) {
  bool is_stdin = strcmp(path, "-") == 0;
  if (is_stdin && !task_fd(task, 0)) return ERR_BADF;
  if (is_stdin) *file = task_own(task, file_retain(task_fd(task, 0)));
  Err err = is_stdin ? ERR_NONE : task_open(task, path, OPEN_READ, file);
  if (err) return err;
  Stat stat;
  file_stat(*file, &stat);
  if (stat.type != NODE_FOLDER) return ERR_NONE;
  task_close(task, *file);
  *file = NULL;
  return ERR_ISDIR;
}

void task_close(Task *task, File *file) {
  for (size_t i = task->opened.count; i-- > 0;) {
    if (task->opened.items[i] != file) continue;
    task->opened.items[i] = vec_last(&task->opened);
    task->opened.count--;
    file_release(file);
    return;
  }
}

void out_printf(Task *task, const char *format, ...) {
  va_list args;
  va_start(args, format);
  buf_vprintf(&task->out, format, args);
  va_end(args);
  out_commit(task);
}

void err_printf(Task *task, const char *format, ...) {
  Buf text = {.heap = &task->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&text, format, args);
  va_end(args);
  file_write(task, task_fd(task, 2), buf_view(&text));
  buf_free(&text);
}
