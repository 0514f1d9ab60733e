#include "commands/archive/extract.h"

bool extract_climbs(Str name) {
  for (Str part; str_split(&name, '/', &part);) {
    if (str_is(part, "..")) return true;
  }
  return false;
}

bool extract_escapes(Task *task, Str path, bool is_folder) {
  Buf home = {.heap = &task->heap};
  Buf real = home;
  Buf existing = home;
  place_path(&task->place, &home);
  path_append(&home, STR(""));
  // The deepest folder that exists decides, since those below it will be made. No longer path
  // than this can name one.
  path = str_take(path, VFS_PATH_MAX);
  bool found = false;
  for (Str folder = is_folder ? path : path_folder(path); !found; folder = path_folder(folder)) {
    work_spend((uint32_t)folder.len / 32);
    existing.len = real.len = 0;
    buf_str(&existing, folder);
    found = vfs_realpath(&task->place, buf_cstr(&existing), &real) == ERR_NONE;
    if (folder.len <= 1 && !found && str_equal(folder, path_folder(folder))) break;
  }
  path_append(&real, STR(""));
  bool escapes = found && !str_starts(buf_view(&real), buf_view(&home));
  buf_free(&home);
  buf_free(&real);
  buf_free(&existing);
  return escapes;
}

Err extract_clear(Task *task, const char *path) {
  char *folder = str_copy(&task->heap, path_folder(str_from(path)));
  Err err = vfs_mkdirs(&task->place, folder);
  heap_free(&task->heap, folder);
  if (!err) err = vfs_unlink(&task->place, path);
  return err == ERR_NOENT ? ERR_NONE : err;
}
