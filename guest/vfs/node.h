// The tree beneath vfs.h, for the file system's own files and the kernel's open files.
#pragma once

#include "lib/base/map.h"
#include "vfs/vfs.h"

typedef enum { DEVICE_NULL, DEVICE_ZERO, DEVICE_RANDOM, DEVICE_FULL } Device;

// A node is freed once it has no names and no holders.
struct Node {
  NodeType type;
  uint32_t mode, inode;
  uint32_t names, holders;
  bool writable;               // under /workspace, /tmp or a mount's folder of the root
  bool read_only;              // though `writable`, it is in a read-only mount
  uint16_t atime_ns, mtime_ns; // as in Stat
  Time atime, mtime, ctime;
  const char *origin; // see mount.h
  uint64_t origin_size;
  union {
    struct {
      Slice contents; // a link's is its target
      const struct Command *command;
      struct Pipe *pipe; // a named pipe's, while it is open
    };
    struct {
      Map entries;
      Node *parent;     // NULL once removed; the root's is itself
      const char *name; // the key in the parent's entries
      uint32_t subfolders;
    };
    Device device;
    int fd; // a NODE_PIPE in /dev stands for this descriptor of whoever opens it
  };
};

typedef struct {
  uint64_t bytes, max_bytes;
  uint32_t nodes, max_nodes;
} Quota;

static inline bool node_is_changeable(const Node *node) {
  return node->writable && !node->read_only;
}

static inline bool node_is_fifo(const Node *node) {
  return node->type == NODE_PIPE && node->writable;
}

static inline bool node_is_descriptor(const Node *node) {
  return node->type == NODE_PIPE && !node->writable;
}

extern Quota vfs_quota;
extern Node *vfs_root;

// Takes the times of access and modification from `times`.
Err node_set_times(Node *node, const Stat *times);

// Builds the tree that every sandbox starts with.
void vfs_boot(void);
void vfs_install_command(const char *name, const struct Command *command);
const struct Command *vfs_find_command(Str name);

// Where a path leads. `node` is NULL if only the last name is missing.
typedef struct {
  Node *folder, *node;
  Str name;
  bool wants_folder; // it ended in "/"
} Lookup;

Err node_lookup(const Place *place, const char *path, bool follow, Lookup *lookup);
// The same, where a missing node is ERR_NOENT.
Err node_find(const Place *place, const char *path, bool follow, Node **node);
// The contents of a regular file that may be read, with a count of their own.
Err node_read(const Place *place, const char *path, Slice *contents);
Err node_path(const Node *folder, Buf *out);
// Opens for writing what the lookup found, or makes a regular file there.
Err node_for_writing(const Place *place, const Lookup *lookup, Node **node);
// Whether a name can be added where the lookup ended.
Err node_may_add(const Lookup *lookup);
// Makes a node where the lookup found none.
Err node_create(const Lookup *lookup, NodeType type, uint32_t mode, Node **node);
Err node_permits(const Node *node, unsigned access);
void node_stat(const Node *node, Stat *stat);
void node_touch(Node *node);

// Whether a folder may hold such an entry, for those that come from the host.
bool node_could_be(uint32_t type, Str name);

// Without checks of permission. A new node has no name and no holder.
Node *node_new(NodeType type, uint32_t mode);
void node_add_name(Node *folder, Str name, Node *node);
void node_remove_name(Node *folder, Str name);
Node *node_hold(Node *node);
void node_release(Node *node);

// A regular file's contents. `data` must stay in place while the file grows: see blob_pin.
// node_copy_up makes the first `size` bytes of a mounted file, or all, its own.
Err node_copy_up(Node *node, uint64_t size);
Err node_write(Node *node, uint64_t offset, Str data);
Err node_append_shared(Node *node, Slice data);
Err node_resize(Node *node, uint64_t size);
Err node_replace(Node *node, Slice contents);
