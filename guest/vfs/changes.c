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
  AmlaChangeDetail detail;
  Str top; // only what is at or below this is reported
  Map present;
  VEC(PendingFolder) folders;
} Comparison;

// A deleted path has no node.
static void report(Comparison *comparison, Str path, const Seen *seen, const Node *node,
                   bool is_in_place) {
  Str top = comparison->top;
  if (!str_starts(path, top) || (top.len > 1 && path.len > top.len && path.data[top.len] != '/'))
    return;
  Buf *out = comparison->out;
  wire_u32(out, !node           ? AMLA_CHANGE_DELETED
                : seen->st_mode ? AMLA_CHANGE_MODIFIED
                                : AMLA_CHANGE_ADDED);
  wire_u32(out, node ? node_st_mode(node) : seen->st_mode);
  wire_bytes(out, path);
  wire_bytes(out, node && node->type == NODE_LINK ? slice_view(node->contents) : STR(""));
  if (!comparison->detail) return;
  wire_u32(out, seen->st_mode);
  wire_u64(out, seen->version);
  wire_u32(out, is_in_place);
}

static Err compare(Comparison *comparison, Node *node, Str path, bool is_top) {
  static const Seen unseen;
  const Seen *seen = map_get(&mount_seen, path);
  if (!seen) seen = &unseen;
  bool is_in_place = node->origin && str_is(path, node->origin);
  bool is_same = seen->st_mode == node_st_mode(node) && (is_in_place || node->type == NODE_FOLDER);
  if (!is_same && !is_top) report(comparison, path, seen, node, is_in_place);
  MapEntry *entry = map_put(&comparison->heap, &comparison->present, path);
  if (node->type == NODE_FILE && comparison->detail == AMLA_CHANGES_DETACHED && !is_in_place)
    return node_copy_up(node, UINT64_MAX);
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
      if (node->type == NODE_PIPE) continue; // it has no contents to write back
      path.len = 0;
      buf_text(&path, next.path);
      path_append(&path, map_key(entry));
      Err err = node->writable ? compare(comparison, node, buf_view(&path), next.folder == vfs_root)
                               : ERR_NONE;
      if (err) return err;
    }
  }
  MAP_EACH (entry, &mount_seen)
    if (((Seen *)entry->value)->st_mode && !map_find(&comparison->present, map_key(entry)))
      report(comparison, map_key(entry), entry->value, NULL, false);
  return ERR_NONE;
}

Err mount_changes(const Place *place, const char *path, AmlaChangeDetail detail, Buf *out) {
  Comparison comparison = {.out = out, .detail = detail};
  Buf top = {.heap = &comparison.heap};
  Err err = vfs_realpath(place, path, &top);
  // A mounted folder that has been removed.
  if (err == ERR_NOENT && map_get(&mount_seen, str_from(path))) {
    buf_text(&top, path);
    err = ERR_NONE;
  }
  comparison.top = buf_view(&top);
  if (detail) wire_bytes(out, comparison.top);
  // A file with two names is found in its place before the first pass has copied it in.
  if (!err && detail == AMLA_CHANGES_DETACHED) {
    err = compare_all(&comparison);
    out->len = 0;
    wire_bytes(out, comparison.top);
  }
  if (!err) err = compare_all(&comparison);
  heap_destroy(&comparison.heap);
  return err;
}

void mount_settle(const Place *place, Fields *fields) {
  while (fields->size) {
    Str path = wire_read_bytes(fields);
    Seen seen = {fields_u32(fields)};
    seen.version = fields_u64(fields);
    const char *origin = mount_remember(path, seen);
    Node *node;
    if (!seen.st_mode || node_find(place, origin, false, &node) || node->type == NODE_FOLDER)
      continue;
    // A file that is open, or has another name, must keep its own contents.
    if (node->type == NODE_FILE && !node->origin) {
      if (node->holders || node->names > 1) continue;
      node->origin_size = node->contents.len;
      vfs_quota.bytes -= node->contents.len;
      slice_release(&node->contents);
    }
    if (node->type == NODE_LINK) node->origin_size = node->contents.len;
    node->origin = origin;
  }
}
