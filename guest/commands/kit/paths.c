#include "commands/kit/paths.h"

bool is_dot_or_dot_dot(const char *path) {
  Str name = path_base(str_from(path));
  return str_is(name, ".") || str_is(name, "..");
}

char *path_joined(Task *task, const char *folder, Str name) {
  Buf path = {.heap = &task->heap};
  buf_text(&path, folder);
  path_append(&path, name);
  return buf_cstr(&path);
}

Err open_or_share_input(Task *task, const char *path, File **file) {
  const char *own = as_own_input(path);
  return own != path ? task_open_input(task, own, file) : task_open(task, path, OPEN_READ, file);
}

Err redirect_output(Task *task, const char *path) {
  File *file;
  Err err = file_open(task, path, OPEN_REPLACE, &file);
  if (err) return err;
  task_set_fd(task, 1, file);
  file_release(file);
  return ERR_NONE;
}
