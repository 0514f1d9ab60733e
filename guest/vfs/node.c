#include "vfs/node.h"

#include "lib/base/work.h"
#include "vfs/mount.h"

Quota vfs_quota = {.max_bytes = INT32_MAX, .max_nodes = UINT32_MAX};
Node *vfs_root;

bool node_could_be(uint32_t type, Str name) {
  return (type == NODE_FILE || type == NODE_FOLDER || type == NODE_LINK) && name.len &&
         name.len <= VFS_NAME_MAX && !str_is(name, ".") && !str_is(name, "..") &&
         !memchr(name.data, '/', name.len) && !memchr(name.data, '\0', name.len);
}

Node *node_new(NodeType type, uint32_t mode) {
  static uint32_t last_inode;
  Node *node = HEAP_NEW(&sandbox_heap, Node);
  node->type = type;
  node->mode = mode & 07777;
  node->inode = ++last_inode;
  return node;
}

static void free_if_unused(Node *node) {
  if (node->names || node->holders) return;
  if (node->type == NODE_FOLDER) {
    map_free(&sandbox_heap, &node->entries);
  } else if (node->type == NODE_FILE || node->type == NODE_LINK) {
    if (node->writable) vfs_quota.bytes -= node->contents.len;
    slice_release(&node->contents);
  }
  heap_free(&sandbox_heap, node);
}

Node *node_hold(Node *node) {
  node->holders++;
  return node;
}

void node_release(Node *node) {
  node->holders--;
  free_if_unused(node);
}

void node_touch(Node *node) {
  node->mtime = node->ctime = clock_now();
  node->mtime_ns = 0;
}

void node_add_name(Node *folder, Str name, Node *node) {
  MapEntry *entry = map_put(&sandbox_heap, &folder->entries, name);
  entry->value = node;
  node->names++;
  vfs_quota.nodes += folder->writable;
  if (node->type != NODE_FOLDER) return;
  node->parent = folder;
  node->name = entry->key;
  folder->subfolders++;
}

void node_remove_name(Node *folder, Str name) {
  Node *node = map_remove(&sandbox_heap, &folder->entries, name);
  node->names--;
  vfs_quota.nodes--;
  if (node->type == NODE_FOLDER) {
    node->parent = NULL;
    folder->subfolders--;
  }
  node_touch(folder);
  free_if_unused(node);
}

Err node_permits(const Node *node, unsigned access) {
  bool is_device = node->type == NODE_DEVICE || node->type == NODE_PIPE;
  if ((access & ACCESS_WRITE) && !node_is_changeable(node) && !is_device) return ERR_ROFS;
  return (node->mode >> 6 & access) == access ? ERR_NONE : ERR_ACCES;
}

Err node_may_add(const Lookup *lookup) {
  if (lookup->node) return ERR_EXIST;
  if (!lookup->folder->parent) return ERR_NOENT;
  Err err = node_permits(lookup->folder, ACCESS_WRITE | ACCESS_EXECUTE);
  // Names that only show a mount do not count.
  if (err || vfs_quota.nodes < (uint64_t)vfs_quota.max_nodes + mount_seen.count) return err;
  work_hit_limit(AMLA_LIMIT_FILES, "files limit of %u files and folders reached; remove some",
                 vfs_quota.max_nodes);
  return ERR_NOSPC;
}

Err node_create(const Lookup *lookup, NodeType type, uint32_t mode, Node **node) {
  Err err = node_may_add(lookup);
  if (err) return err;
  if (lookup->wants_folder && type != NODE_FOLDER) return type == NODE_FILE ? ERR_ISDIR : ERR_NOENT;
  *node = node_new(type, mode);
  (*node)->writable = true;
  node_add_name(lookup->folder, lookup->name, *node);
  node_touch(lookup->folder);
  (*node)->atime = (*node)->mtime = (*node)->ctime = lookup->folder->mtime;
  return ERR_NONE;
}

Err node_for_writing(const Place *place, const Lookup *lookup, Node **node) {
  *node = lookup->node;
  if (!*node) return node_create(lookup, NODE_FILE, 0666 & ~place->umask, node);
  return (*node)->type == NODE_FOLDER ? ERR_ISDIR : node_permits(*node, ACCESS_WRITE);
}

void node_stat(const Node *node, Stat *stat) {
  bool is_folder = node->type == NODE_FOLDER;
  bool has_contents = node->type == NODE_FILE || node->type == NODE_LINK;
  *stat = (Stat){.type = node->type,
                 .mode = node->mode,
                 .inode = node->inode,
                 .links = is_folder ? 2 + node->subfolders : node->names,
                 .uid = node->writable ? VFS_UID : 0,
                 .size = is_folder ? 4096 : 0,
                 .atime_ns = node->atime_ns,
                 .mtime_ns = node->mtime_ns,
                 .atime = node->atime,
                 .mtime = node->mtime,
                 .ctime = node->ctime};
  if (has_contents) stat->size = node->origin ? node->origin_size : node->contents.len;
}

static Err check_room(const Node *node, uint64_t size) {
  if (work.interrupted) return ERR_INTR;
  uint64_t others = vfs_quota.bytes - node->contents.len;
  if (size > node->contents.len && (size > INT32_MAX || others + size > vfs_quota.max_bytes)) {
    work_hit_limit(AMLA_LIMIT_DISK, "disk limit of %llu bytes in files reached; remove some",
                   (unsigned long long)vfs_quota.max_bytes);
    return ERR_NOSPC;
  }
  return ERR_NONE;
}

// Charges for a change of size that the caller then makes.
static Err charge(Node *node, uint64_t size) {
  Err err = check_room(node, size);
  if (err) return err;
  vfs_quota.bytes += size - node->contents.len;
  node->origin = NULL;
  node_touch(node);
  return ERR_NONE;
}

Err node_copy_up(Node *node, uint64_t size) {
  if (!node->origin) return ERR_NONE;
  Slice contents = {0};
  Err err = check_room(node, MIN(size, node->origin_size));
  if (!err) err = mount_read(node, 0, size, &contents);
  if (!err) err = node_replace(node, contents);
  slice_release(&contents);
  return err;
}

Err node_resize(Node *node, uint64_t size) {
  Err err = node_copy_up(node, size);
  if (!err) err = charge(node, size);
  if (err) return err;
  Slice *contents = &node->contents;
  if (size > contents->len) {
    size_t extra = (size_t)size - contents->len;
    memset(slice_extend(contents, extra), 0, extra);
  } else if (size == 0) {
    slice_release(contents);
  } else {
    contents->len = (size_t)size;
  }
  return ERR_NONE;
}

Err node_write(Node *node, uint64_t offset, Str data) {
  Slice *contents = &node->contents;
  Err err = offset > contents->len ? node_resize(node, offset) : ERR_NONE;
  if (!err) err = charge(node, MAX(offset + data.len, contents->len));
  if (err) return err;
  size_t over = MIN(data.len, contents->len - (size_t)offset);
  if (over) memcpy(slice_edit(contents) + offset, data.data, over);
  slice_append(contents, str_drop(data, over));
  return ERR_NONE;
}

Err node_append_shared(Node *node, Slice data) {
  Err err = charge(node, (uint64_t)node->contents.len + data.len);
  if (err) return err;
  // A small file must not keep a large buffer alive.
  if (node->contents.len == 0 && data.blob && data.len < data.blob->cap / 2)
    slice_append(&node->contents, slice_view(data));
  else
    slice_append_shared(&node->contents, data);
  return ERR_NONE;
}

Err node_replace(Node *node, Slice contents) {
  Err err = charge(node, contents.len);
  if (err) return err;
  slice_retain(contents);
  slice_release(&node->contents);
  node->contents = contents;
  return ERR_NONE;
}
