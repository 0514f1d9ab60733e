#include "commands/files/resolve.h"

enum { LINKS_MAX = 40 };

static void drop_last_component(Buf *path) {
  const char *slash = str_find_last(buf_view(path), '/');
  path->len = MAX((size_t)(slash - path->data), 1);
}

// Gives the link's target with `rest` after it, and moves `out` to where the target starts from.
static Str expand_link(Task *task, Buf *out, Str rest) {
  Buf target = {.heap = &task->heap};
  vfs_readlink(&task->place, buf_cstr(out), &target);
  if (str_starts(buf_view(&target), STR("/")))
    out->len = 1;
  else
    drop_last_component(out);
  buf_str(&target, rest);
  return buf_view(&target);
}

static bool only_slashes(Str text) {
  while (str_starts(text, STR("/"))) text = str_drop(text, 1);
  return text.len == 0;
}

Err resolve_path(Task *task, const char *path, MayBeMissing missing, bool follow, Buf *out) {
  if (!path[0]) return ERR_NOENT;
  Err err = ERR_NONE;
  if (path[0] == '/')
    buf_byte(out, '/');
  else
    err = place_path(&task->place, out);
  Str rest = str_from(path);
  for (int links = 0; !err && rest.len && !work_interrupted((uint32_t)(10 + out->len / 4));) {
    const char *slash = str_find(rest, STR("/"));
    Str name = slash ? str_span(rest.data, slash) : rest;
    rest = str_drop(rest, MAX(name.len, 1));
    if (str_is(name, "..")) drop_last_component(out);
    if (!name.len || str_is(name, ".") || str_is(name, "..")) continue;

    path_append(out, name);
    Stat stat;
    err = (follow ? vfs_lstat : vfs_stat)(&task->place, buf_cstr(out), &stat);
    if (!err && stat.type == NODE_LINK) {
      if (++links > LINKS_MAX)
        err = ERR_LOOP;
      else
        rest = expand_link(task, out, rest);
    } else if (!err && stat.type != NODE_FOLDER && rest.len) {
      err = ERR_NOTDIR;
    }
    bool last = only_slashes(rest) || (!follow && !str_starts(rest, STR("/..")));
    if (missing == MISSING_ANY || (missing == MISSING_LAST && last && err == ERR_NOENT))
      err = ERR_NONE;
  }
  return err;
}

bool path_is_within(Str path, Str folder) {
  return str_starts(path, folder) &&
         (folder.len == 1 || path.len == folder.len || path.data[folder.len] == '/');
}

void append_relative(Buf *out, Str path, Str folder) {
  size_t start = out->len;
  for (; !path_is_within(path, folder); folder = path_folder(folder)) buf_text(out, "../");
  Str below = str_drop(path, folder.len);
  if (str_starts(below, STR("/"))) below = str_drop(below, 1);
  if (below.len)
    buf_str(out, below);
  else if (out->len > start)
    out->len--;
  else
    buf_byte(out, '.');
}
