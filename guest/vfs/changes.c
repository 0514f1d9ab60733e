// What differs between the tree and the mounts beneath it.
#include "lib/base/wire.h"
#include "vfs/mount.h"

typedef struct {
  Node *folder;
  char *path;
} PendingFolder;

typedef struct {
  Heap heap;
  Buf *out;
  Str top; // only what is at or below this is reported
  Map present;
  VEC(PendingFolder) folders;
} Comparison;

static void report(Comparison *comparison, AmlaChange change, uint32_t st_mode, Str path,
                   Str target) {
  Str top = comparison->top;
  if (!str_starts(path, top) || (top.len > 1 && path.len > top.len && path.data[top.len] != '/'))
    return;
  wire_u32(comparison->out, change);
  wire_u32(comparison->out, st_mode);
  wire_bytes(comparison->out, path);
  wire_bytes(comparison->out, target);
}

static Err compare(Comparison *comparison, Node *node, Str path, bool is_top) {
  uint32_t seen = (uintptr_t)map_get(&mount_seen, path) & ~(uintptr_t)MOUNT_POINT;
  bool is_in_place = node->origin && str_is(path, node->origin);
  bool is_same = seen == node_st_mode(node) && (is_in_place || node->type == NODE_FOLDER);
  if (!is_same && !is_top)
    report(comparison, seen ? AMLA_CHANGE_MODIFIED : AMLA_CHANGE_ADDED, node_st_mode(node), path,
           node->type == NODE_LINK ? slice_view(node->contents) : STR(""));
  MapEntry *entry = map_put(&comparison->heap, &comparison->present, path);
  if (node->type != NODE_FOLDER) return ERR_NONE;
  vec_push(&comparison->heap, &comparison->folders, ((PendingFolder){node, entry->key}));
  // Nothing can have changed in a folder that was never opened, unless it has moved.
  return is_in_place ? ERR_NONE : node_list(node);
}

static Err compare_all(Comparison *comparison) {
  Buf path = {.heap = &comparison->heap};
  vec_push(&comparison->heap, &comparison->folders, ((PendingFolder){vfs_root, "/"}));
  while (comparison->folders.count) {
    PendingFolder next = vec_pop(&comparison->folders);
    MAP_EACH (entry, &next.folder->entries) {
      Node *node = entry->value;
      path.len = 0;
      buf_text(&path, next.path);
      path_append(&path, map_key(entry));
      Err err = node->writable ? compare(comparison, node, buf_view(&path), next.folder == vfs_root)
                               : ERR_NONE;
      if (err) return err;
    }
  }
  MAP_EACH (entry, &mount_seen)
    if (!map_find(&comparison->present, map_key(entry)))
      report(comparison, AMLA_CHANGE_DELETED, (uintptr_t)entry->value & ~(uintptr_t)MOUNT_POINT,
             map_key(entry), STR(""));
  return ERR_NONE;
}

Err mount_changes(const Place *place, const char *path, Buf *out) {
  Comparison comparison = {.out = out};
  Buf top = {.heap = &comparison.heap};
  Err err = vfs_realpath(place, path, &top);
  // A mounted folder that has been removed.
  if (err == ERR_NOENT && map_get(&mount_seen, str_from(path))) {
    buf_text(&top, path);
    err = ERR_NONE;
  }
  comparison.top = buf_view(&top);
  if (!err) err = compare_all(&comparison);
  heap_destroy(&comparison.heap);
  return err;
}
