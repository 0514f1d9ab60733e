// The calls that change nothing.
#include "lib/base/sort.h"
#include "lib/base/work.h"
#include "vfs/mount.h"

Place place_copy(const Place *place) { return (Place){node_hold(place->folder), place->umask}; }

void place_release(Place *place) {
  if (place->folder) node_release(place->folder);
  place->folder = NULL;
}

static Err find_folder(const Place *place, const char *path, unsigned access, Node **folder) {
  Err err = node_find(place, path, true, folder);
  if (err) return err;
  return (*folder)->type == NODE_FOLDER ? node_permits(*folder, access) : ERR_NOTDIR;
}

Err place_change(Place *place, const char *path) {
  Node *folder;
  Err err = find_folder(place, path, ACCESS_EXECUTE, &folder);
  if (err) return err;
  node_hold(folder);
  node_release(place->folder);
  place->folder = folder;
  return ERR_NONE;
}

Err place_path(const Place *place, Buf *out) { return node_path(place->folder, out); }

bool place_is_named(const Place *place, const char *path) {
  Node *node;
  return path[0] == '/' && !node_find(place, path, true, &node) && node == place->folder;
}

static Err stat_path(const Place *place, const char *path, bool follow, Stat *stat) {
  Node *node;
  Err err = node_find(place, path, follow, &node);
  if (!err) node_stat(node, stat);
  return err;
}

Err vfs_stat(const Place *place, const char *path, Stat *stat) {
  return stat_path(place, path, true, stat);
}

Err vfs_lstat(const Place *place, const char *path, Stat *stat) {
  return stat_path(place, path, false, stat);
}

Err vfs_access(const Place *place, const char *path, unsigned access) {
  Node *node;
  Err err = node_find(place, path, true, &node);
  return err ? err : node_permits(node, access);
}

Err vfs_entries(const Place *place, const char *path, const Map **entries) {
  Node *folder;
  Err err = find_folder(place, path, ACCESS_READ, &folder);
  if (err) return err;
  *entries = &folder->entries;
  return node_list(folder);
}

Err vfs_list(const Place *place, const char *path, Heap *heap, Words *names) {
  const Map *entries;
  Err err = vfs_entries(place, path, &entries);
  if (err) return err;
  size_t first = names->count;
  vec_reserve(heap, names, first + entries->count);
  MAP_EACH (entry, entries) names->items[names->count++] = str_copy(heap, map_key(entry));
  if (entries->count > 1) sort_words(heap, names->items + first, entries->count);
  work_spend(4 * entries->used);
  return ERR_NONE;
}

Err vfs_readlink(const Place *place, const char *path, Buf *out) {
  Node *node;
  Err err = node_find(place, path, false, &node);
  if (err) return err;
  if (node->type != NODE_LINK) return ERR_INVAL;
  buf_str(out, slice_view(node->contents));
  return ERR_NONE;
}

Err vfs_realpath(const Place *place, const char *path, Buf *out) {
  Lookup lookup;
  Err err = node_lookup(place, path, true, &lookup);
  if (err || !lookup.node) return err ? err : ERR_NOENT;
  if (lookup.node->type == NODE_FOLDER) return node_path(lookup.node, out);
  err = node_path(lookup.folder, out);
  if (!err) path_append(out, lookup.name);
  return err;
}

Err node_read(const Place *place, const char *path, Slice *contents) {
  Node *node;
  Err err = node_find(place, path, true, &node);
  if (err) return err;
  if (node->type != NODE_FILE) return node->type == NODE_FOLDER ? ERR_ISDIR : ERR_INVAL;
  err = node_permits(node, ACCESS_READ);
  if (err) return err;
  *contents = slice_retain(node->contents);
  if (node->origin) err = mount_read(node, 0, UINT64_MAX, contents);
  if (err) slice_release(contents);
  return err;
}

Err vfs_read(const Place *place, const char *path, Str *contents) {
  Slice slice;
  mount_note_read(place, path);
  Err err = node_read(place, path, &slice);
  if (err) return err;
  blob_pin(slice.blob);
  *contents = slice_view(slice);
  slice_release(&slice);
  return ERR_NONE;
}
