#include "vfs/mount.h"

#include "lib/base/wire.h"
#include "lib/base/work.h"

enum { ANSWER_ROOM = 32 << 10 };

Map mount_seen;
// The origins under AMLA_TOOLS_FOLDER, which are neither compared nor saved.
static Map read_only_seen;

const char *mount_remember(Str path, Seen seen) {
  MapEntry *entry = map_put(&sandbox_heap, &mount_seen, path);
  Seen *kept = entry->value ? entry->value : (entry->value = HEAP_NEW(&sandbox_heap, Seen));
  seen.is_point |= kept->is_point;
  *kept = seen;
  return entry->key;
}

// Appends the answer, if it fits in `room`. `size` is its size either way.
static Err ask(AmlaMountQuestion kind, const Node *node, uint64_t offset, size_t room, Slice *out,
               size_t *size) {
  Buf question = {.heap = &sandbox_heap};
  wire_u32(&question, kind);
  wire_u64(&question, offset);
  buf_text(&question, node->origin);
  char *answer = slice_extend(out, room);
  int32_t result = amla_host_mount(question.data, (uint32_t)question.len, answer, (uint32_t)room);
  buf_free(&question);
  *size = result < 0 ? 0 : (size_t)result;
  size_t unused = *size <= room ? room - *size : room;
  out->len -= unused;
  out->blob->used -= unused;
  work.left -= (int32_t)MIN(1000 + *size / 64, 1u << 20);
  return result < 0 ? (Err)-result : ERR_NONE;
}

static Err ask_for_entries(AmlaMountQuestion kind, const Node *node, Slice *entries) {
  for (size_t room = ANSWER_ROOM, size;; room = size + size / 8) {
    Err err = ask(kind, node, 0, room, entries, &size);
    if (err || size <= room) return err;
  }
}

static void add_entry(Node *folder, Fields *entries, Buf *path) {
  uint32_t st_mode = fields_u32(entries);
  uint64_t size = fields_u64(entries);
  Time mtime = (Time)fields_u64(entries);
  Str name = wire_read_bytes(entries);
  Str target = wire_read_bytes(entries);
  // What the sandbox has already lies on top.
  if (!node_could_be(st_mode >> 12, name) || map_get(&folder->entries, name)) return;
  Node *node = node_new(st_mode >> 12, st_mode);
  path->len = 0;
  buf_text(path, folder->origin);
  path_append(path, name);
  Seen seen = {node_st_mode(node), .version = amla_version_of(target.data, target.len)};
  node->origin = folder->writable ? mount_remember(buf_view(path), seen)
                                  : map_put(&sandbox_heap, &read_only_seen, buf_view(path))->key;
  node->origin_size = size;
  node->atime = node->mtime = node->ctime = mtime;
  node->writable = folder->writable;
  node->read_only = folder->read_only;
  if (node->type == NODE_LINK) {
    slice_append(&node->contents, target);
    vfs_quota.bytes += target.len;
  }
  node_add_name(folder, name, node);
}

Err mount_list(Node *folder) {
  Slice answer = {0};
  Err err = ask_for_entries(AMLA_MOUNT_LIST, folder, &answer);
  Buf path = {.heap = &sandbox_heap};
  for (Fields entries = {slice_view(answer).data, answer.len, false}; entries.size;)
    add_entry(folder, &entries, &path);
  if (!err) folder->origin = NULL;
  buf_free(&path);
  slice_release(&answer);
  return err;
}

Err mount_refresh(Node *node) {
  Slice answer = {0};
  Err err = ask_for_entries(AMLA_MOUNT_STAT, node, &answer);
  Fields entry = {slice_view(answer).data, answer.len, false};
  fields_u32(&entry);
  uint64_t size = fields_u64(&entry);
  Time mtime = (Time)fields_u64(&entry);
  wire_read_bytes(&entry);
  Str target = wire_read_bytes(&entry);
  Seen *seen = map_get(&mount_seen, str_from(node->origin));
  // A time that a script has set stays, unless the file is plainly another.
  if (!err && size != node->origin_size) node->mtime = mtime;
  if (!err) node->origin_size = size;
  if (!err && seen) seen->version = amla_version_of(target.data, target.len);
  slice_release(&answer);
  return err;
}

void mount_note_read(const Place *place, const char *path) {
  Node *node;
  if (!mount_seen.count || node_find(place, path, true, &node) || node->type != NODE_FILE) return;
  const Seen *seen = node->origin ? map_get(&mount_seen, str_from(node->origin)) : NULL;
  // A recording from before there were versions has no answer to the question.
  if (seen && seen->version) mount_refresh(node);
}

Err mount_read(const Node *node, uint64_t offset, uint64_t size, Slice *out) {
  // One byte more than is expected shows where the end is. The file may have grown, though.
  uint64_t expected = node->origin_size - MIN(offset, node->origin_size) + 1;
  for (; size; expected = MAX(out->len, ANSWER_ROOM)) {
    size_t room = size_of(MIN(size, expected)), got;
    Err err = ask(AMLA_MOUNT_READ, node, offset, room, out, &got);
    if (err || got != room) return err;
    offset += got;
    size -= got;
  }
  return ERR_NONE;
}

void mount_tools(void) {
  Str name = str_drop(STR(AMLA_TOOLS_FOLDER), 1);
  Node *folder = map_get(&vfs_root->entries, name);
  if (!folder) node_add_name(vfs_root, name, folder = node_new(NODE_FOLDER, 0755));
  MAP_EACH (entry, &folder->entries) {
    Node *file = node_hold(entry->value);
    file->names--;
    node_release(file);
  }
  map_free(&sandbox_heap, &folder->entries);
  folder->entries = (Map){0};
  folder->origin = AMLA_TOOLS_FOLDER;
}

Node *mount_top_folder(Str name) {
  Node *folder = map_get(&vfs_root->entries, name);
  if (folder || !node_could_be(NODE_FOLDER, name)) return folder;
  node_add_name(vfs_root, name, folder = node_new(NODE_FOLDER, 0755));
  folder->writable = true;
  return folder;
}

Err mount_folder(const Place *place, const char *path) {
  Str whole = str_from(path), top = {0};
  const Seen *seen = map_get(&mount_seen, whole);
  if (seen && seen->is_point) return ERR_NONE;
  if (whole.len) str_split(&(Str){path + 1, whole.len - 1}, '/', &top);
  mount_top_folder(top);
  Node *folder;
  Err err = vfs_mkdirs(place, path);
  if (!err) err = node_find(place, path, true, &folder);
  if (err || !folder->writable) return err ? err : ERR_ROFS;
  folder->origin = mount_remember(whole, (Seen){node_st_mode(folder), true});
  // The folders that were made on the way are not a script's doing.
  for (Str above = path_folder(whole); above.len > 1; above = path_folder(above))
    if (!map_get(&mount_seen, above)) mount_remember(above, (Seen){NODE_FOLDER << 12 | 0755});
  return ERR_NONE;
}

void mount_protect(const Place *place, const char *path, bool read_only) {
  Node *node;
  if (node_find(place, path, false, &node) || node->read_only == read_only) return;
  VEC(Node *) nodes = {0};
  vec_push(&sandbox_heap, &nodes, node);
  while (nodes.count) {
    node = vec_pop(&nodes);
    node->read_only = read_only;
    if (node->type != NODE_FOLDER) continue;
    MAP_EACH (entry, &node->entries) vec_push(&sandbox_heap, &nodes, entry->value);
  }
  vec_free(&sandbox_heap, &nodes);
}
