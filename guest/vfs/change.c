// The calls that change the tree.
#include "vfs/mount.h"

static bool is_dots(Str name) { return str_is(name, ".") || str_is(name, ".."); }

static Err create(const Place *place, const char *path, NodeType type, uint32_t mode, Node **node) {
  Lookup lookup;
  Err err = node_lookup(place, path, false, &lookup);
  return err ? err : node_create(&lookup, type, mode, node);
}

Err vfs_mkdir(const Place *place, const char *path, uint32_t mode) {
  Node *node;
  return create(place, path, NODE_FOLDER, mode & ~place->umask, &node);
}

Err vfs_mkfifo(const Place *place, const char *path, uint32_t mode) {
  Node *node;
  return create(place, path, NODE_PIPE, mode & ~place->umask, &node);
}

static Err ensure_folder(const Place *place, const char *path) {
  Node *node;
  Err err = create(place, path, NODE_FOLDER, (0777 & ~place->umask) | 0300, &node);
  if (err != ERR_EXIST || node_find(place, path, true, &node)) return err;
  return node->type == NODE_FOLDER ? ERR_NONE : err;
}

Err vfs_mkdirs(const Place *place, const char *path) {
  Err err = ensure_folder(place, path);
  if (err != ERR_NOENT || !path[0]) return err;
  char *prefix = str_copy(&sandbox_heap, str_from(path));
  err = ERR_NONE;
  for (char *slash = prefix; !err && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    err = ensure_folder(place, prefix);
    *slash = '/';
  }
  heap_free(&sandbox_heap, prefix);
  return err ? err : ensure_folder(place, path);
}

// Finds a name that may be taken away. A link that is named with a final "/" is not followed.
static Err find_removable(const Place *place, const char *path, Lookup *lookup) {
  Str name = str_from(path);
  while (name.len > 1 && name.data[name.len - 1] == '/') name.len--;
  char *bare = path[name.len] ? str_copy(&sandbox_heap, name) : NULL;
  Err err = node_lookup(place, bare ? bare : path, false, lookup);
  heap_free(&sandbox_heap, bare);
  if (err || !lookup->node) return err ? err : ERR_NOENT;
  lookup->name = path_base(name);
  if (path[name.len] && lookup->node->type != NODE_FOLDER) return ERR_NOTDIR;
  if (is_dots(lookup->name)) return ERR_INVAL;
  if (lookup->node->read_only) return ERR_ROFS;
  return node_permits(lookup->folder, ACCESS_WRITE | ACCESS_EXECUTE);
}

Err vfs_rmdir(const Place *place, const char *path) {
  Lookup lookup;
  Err err = find_removable(place, path, &lookup);
  if (err) return err;
  if (lookup.node->type != NODE_FOLDER) return ERR_NOTDIR;
  err = node_list(lookup.node);
  if (err || lookup.node->entries.count) return err ? err : ERR_NOTEMPTY;
  node_remove_name(lookup.folder, lookup.name);
  return ERR_NONE;
}

Err vfs_unlink(const Place *place, const char *path) {
  Lookup lookup;
  Err err = find_removable(place, path, &lookup);
  if (err) return err;
  if (lookup.node->type == NODE_FOLDER) return ERR_ISDIR;
  node_remove_name(lookup.folder, lookup.name);
  return ERR_NONE;
}

// Renames can make a tree deeper than any path, so this does not recurse.
static Err empty_folder(Node *top) {
  VEC(Node *) folders = {0};
  vec_push(&sandbox_heap, &folders, top);
  Err err = ERR_NONE;
  for (size_t i = 0; i < folders.count && !err; i++) {
    Node *folder = folders.items[i];
    err = node_list(folder);
    if (!err && (folder->entries.count || folder->read_only)) err = node_permits(folder, 07);
    MAP_EACH (entry, &folder->entries) {
      Node *node = entry->value;
      if (node->type == NODE_FOLDER) vec_push(&sandbox_heap, &folders, node);
    }
  }
  while (folders.count && !err) {
    Node *folder = vec_pop(&folders);
    MAP_EACH (entry, &folder->entries) node_remove_name(folder, map_key(entry));
  }
  vec_free(&sandbox_heap, &folders);
  return err;
}

Err vfs_remove_tree(const Place *place, const char *path) {
  Lookup lookup;
  Err err = find_removable(place, path, &lookup);
  if (!err && lookup.node->type == NODE_FOLDER) err = empty_folder(lookup.node);
  if (!err) node_remove_name(lookup.folder, lookup.name);
  return err;
}

static Err may_replace(const Node *node, const Lookup *target) {
  if (is_dots(target->name)) return ERR_BUSY;
  if (target->node && target->node->read_only) return ERR_ROFS;
  if (!target->folder->parent) return ERR_NOENT;
  Err err = node_permits(target->folder, ACCESS_WRITE | ACCESS_EXECUTE);
  if (err) return err;
  bool onto_folder = target->node && target->node->type == NODE_FOLDER;
  if (node->type != NODE_FOLDER) {
    if (onto_folder) return ERR_ISDIR;
    return target->wants_folder ? ERR_NOTDIR : ERR_NONE;
  }
  for (const Node *at = target->folder; at != vfs_root; at = at->parent)
    if (at == node) return ERR_INVAL;
  if (target->node && !onto_folder) return ERR_NOTDIR;
  if (!onto_folder) return ERR_NONE;
  err = node_list(target->node);
  return !err && target->node->entries.count ? ERR_NOTEMPTY : err;
}

Err vfs_rename(const Place *place, const char *from, const char *to) {
  Lookup source, target;
  Err err = find_removable(place, from, &source);
  if (!err) err = node_lookup(place, to, false, &target);
  if (err || source.node == target.node) return err;
  err = may_replace(source.node, &target);
  if (err) return err;
  // The name may lie in a link that is about to go.
  char *name = str_copy(&sandbox_heap, target.name);
  node_hold(source.node);
  node_remove_name(source.folder, source.name);
  if (target.node) node_remove_name(target.folder, str_from(name));
  node_add_name(target.folder, str_from(name), source.node);
  node_touch(target.folder);
  node_release(source.node);
  heap_free(&sandbox_heap, name);
  return ERR_NONE;
}

Err vfs_link(const Place *place, const char *existing, const char *path) {
  Node *node;
  Lookup lookup;
  Err err = node_find(place, existing, false, &node);
  if (!err) err = node_lookup(place, path, false, &lookup);
  if (!err) err = node_may_add(&lookup);
  if (err) return err;
  if (node->type == NODE_FOLDER || !node_is_changeable(node)) return ERR_PERM;
  if (lookup.wants_folder) return ERR_NOENT;
  node_add_name(lookup.folder, lookup.name, node);
  node_touch(lookup.folder);
  return ERR_NONE;
}

Err vfs_symlink(const Place *place, const char *target, const char *path) {
  if (!target[0]) return ERR_NOENT;
  if (strlen(target) >= VFS_PATH_MAX) return ERR_NAMETOOLONG;
  Node *node;
  Err err = create(place, path, NODE_LINK, 0777, &node);
  return err ? err : node_write(node, 0, str_from(target));
}

static Err find_owned(const Place *place, const char *path, bool follow, Node **node) {
  Err err = node_find(place, path, follow, node);
  if (err || !node_is_changeable(*node)) return err ? err : ERR_ROFS;
  (*node)->ctime = clock_now();
  return ERR_NONE;
}

Err vfs_chmod(const Place *place, const char *path, uint32_t mode) {
  Node *node;
  Err err = find_owned(place, path, true, &node);
  if (!err) node->mode = mode & 07777;
  return err;
}

Err node_set_times(Node *node, const Stat *times) {
  if (!node_is_changeable(node)) return ERR_ROFS;
  node->ctime = clock_now();
  node->atime = times->atime;
  node->mtime = times->mtime;
  node->atime_ns = times->atime_ns;
  node->mtime_ns = times->mtime_ns;
  return ERR_NONE;
}

Err vfs_copy_times(const Place *place, const char *path, bool follow, const Stat *times) {
  Node *node;
  Err err = node_find(place, path, follow, &node);
  return err ? err : node_set_times(node, times);
}

Err vfs_set_times(const Place *place, const char *path, bool follow, Time atime, Time mtime) {
  return vfs_copy_times(place, path, follow, &(Stat){.atime = atime, .mtime = mtime});
}

Err vfs_write_shared(const Place *place, const char *path, Slice contents) {
  Lookup lookup;
  Node *node;
  Err err = node_lookup(place, path, true, &lookup);
  if (!err) err = node_for_writing(place, &lookup, &node);
  if (err) return err;
  return node->type == NODE_FILE ? node_replace(node, contents) : ERR_INVAL;
}

Err vfs_write(const Place *place, const char *path, Str contents) {
  Slice copy = {0};
  slice_append(&copy, contents);
  Err err = vfs_write_shared(place, path, copy);
  slice_release(&copy);
  return err;
}

Err vfs_copy(const Place *place, const char *from, const char *to) {
  Slice contents = {0};
  mount_note_read(place, from);
  Err err = node_read(place, from, &contents);
  if (!err) err = vfs_write_shared(place, to, contents);
  slice_release(&contents);
  return err;
}
