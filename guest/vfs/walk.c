#include "vfs/walk.h"

#include "lib/base/work.h"

static void pop_folder(Walk *walk) {
  WalkFolder *folder = &vec_pop(&walk->folders);
  for (size_t i = folder->next; i < folder->names.count; i++)
    heap_free(walk->heap, folder->names.items[i]);
  vec_free(walk->heap, &folder->names);
}

void walk_begin(Walk *walk, const char *root) {
  while (walk->folders.count) pop_folder(walk);
  walk->buffer.heap = walk->heap;
  walk->buffer.len = 0;
  buf_text(&walk->buffer, root);
  walk->at_root = true;
  walk->descend = false;
}

void walk_free(Walk *walk) {
  while (walk->folders.count) pop_folder(walk);
  vec_free(walk->heap, &walk->folders);
  buf_free(&walk->buffer);
}

static void show_entry(Walk *walk, size_t name_start) {
  walk->path = buf_cstr(&walk->buffer);
  Str path = buf_view(&walk->buffer);
  walk->name = str_drop(path, name_start);
  walk->depth = walk->folders.count;
  walk->relative = str_drop(path, walk->depth ? walk->folders.items[0].path_len : path.len);
  if (str_starts(walk->relative, STR("/"))) walk->relative = str_drop(walk->relative, 1);
}

static WalkEvent examine(Walk *walk) {
  walk->err = vfs_lstat(walk->place, walk->path, &walk->stat);
  bool follow = walk->follow == WALK_FOLLOW_ALL || (walk->follow && walk->depth == 0);
  if (!walk->err && follow && walk->stat.type == NODE_LINK) {
    Stat target;
    Err err = vfs_stat(walk->place, walk->path, &target);
    if (!err)
      walk->stat = target;
    else if (err != ERR_NOENT && err != ERR_NOTDIR)
      walk->err = err;
  }
  if (walk->err) return WALK_MISSING;
  if (walk->stat.type != NODE_FOLDER) return WALK_FILE;
  for (size_t i = 0; follow && i < walk->folders.count; i++) {
    if (walk->folders.items[i].stat.inode != walk->stat.inode) continue;
    walk->ancestor = (Str){walk->path, walk->folders.items[i].path_len};
    return WALK_CYCLE;
  }
  walk->descend = true;
  return WALK_ENTER;
}

static Err push_folder(Walk *walk) {
  WalkFolder folder = {.path_len = walk->buffer.len,
                       .name_start = walk->buffer.len - walk->name.len,
                       .stat = walk->stat};
  walk->descend = false;
  walk->err = vfs_list(walk->place, walk->path, walk->heap, &folder.names);
  vec_push(walk->heap, &walk->folders, folder);
  return walk->err;
}

bool walk_next(Walk *walk) {
  if (work_interrupted((uint32_t)(10 + walk->buffer.len / 4))) return false;
  if (walk->at_root) {
    walk->at_root = false;
    show_entry(walk, 0);
    walk->event = examine(walk);
    return true;
  }
  if (walk->descend && push_folder(walk)) {
    walk->event = WALK_UNREADABLE;
    return true;
  }
  if (!walk->folders.count) return false;

  WalkFolder *folder = &vec_last(&walk->folders);
  walk->buffer.len = folder->path_len;
  if (folder->next == folder->names.count) {
    size_t name_start = folder->name_start;
    walk->stat = folder->stat;
    pop_folder(walk);
    show_entry(walk, name_start);
    walk->event = WALK_LEAVE;
    return true;
  }
  char *name = folder->names.items[folder->next++];
  size_t name_len = strlen(name);
  path_append(&walk->buffer, (Str){name, name_len});
  heap_free(walk->heap, name);
  show_entry(walk, walk->buffer.len - name_len);
  walk->event = examine(walk);
  return true;
}
