#include "kernel/whole_file.h"

#include "lib/time/clock.h"

Io whole_file_read(Task *task, const char *path, File **open, Str *text, Err *err) {
  *err = *open ? ERR_NONE : task_open_input(task, path, open);
  if (*err) return IO_ERROR;
  Io io = file_peek_all(task, *open, text);
  if (io == IO_WAIT) return io;
  if (io == IO_OK)
    file_consume(*open, text->len);
  else
    *err = file_error(*open);
  task_close(task, *open);
  *open = NULL;
  return io;
}

Err whole_file_replace(Task *task, const char *path, Str contents, const char *backup) {
  const Place *place = &task->place;
  Buf name = {.heap = &task->heap};
  buf_printf(&name, "%.*s/.edit%llx", STR_ARG(path_folder(str_from(path))),
             (unsigned long long)random_next());
  const char *temporary = buf_cstr(&name);
  Stat old;
  Err err = vfs_stat(place, path, &old);
  if (!err) err = vfs_write(place, temporary, contents);
  if (!err) err = vfs_chmod(place, temporary, old.mode);
  if (!err && backup) err = vfs_rename(place, path, backup);
  if (!err) err = vfs_rename(place, temporary, path);
  if (err) vfs_unlink(place, temporary);
  buf_free(&name);
  return err;
}
