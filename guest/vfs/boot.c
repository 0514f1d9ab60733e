// The tree that every sandbox starts with.
#include "vfs/node.h"

enum { DESCRIPTOR_NAMES = 256 };

static Node *home, *commands;

static Node *add(Node *folder, const char *name, NodeType type, uint32_t mode) {
  Node *node = node_new(type, mode);
  node_add_name(folder, str_from(name), node);
  return node;
}

static void add_devices(Node *dev) {
  add(dev, "null", NODE_DEVICE, 0666)->device = DEVICE_NULL;
  add(dev, "zero", NODE_DEVICE, 0666)->device = DEVICE_ZERO;
  add(dev, "full", NODE_DEVICE, 0666)->device = DEVICE_FULL;
  add(dev, "random", NODE_DEVICE, 0666)->device = DEVICE_RANDOM;
  add(dev, "urandom", NODE_DEVICE, 0666)->device = DEVICE_RANDOM;
  add(dev, "stdin", NODE_PIPE, 0666)->fd = 0;
  add(dev, "stdout", NODE_PIPE, 0666)->fd = 1;
  add(dev, "stderr", NODE_PIPE, 0666)->fd = 2;
  Node *descriptors = add(dev, "fd", NODE_FOLDER, 0555);
  Buf name = {.heap = &sandbox_heap};
  for (int fd = 0; fd < DESCRIPTOR_NAMES; fd++) {
    name.len = 0;
    buf_int(&name, fd);
    add(descriptors, buf_cstr(&name), NODE_PIPE, 0666)->fd = fd;
  }
  buf_free(&name);
}

void vfs_boot(void) {
  vfs_root = node_hold(node_new(NODE_FOLDER, 0755));
  vfs_root->parent = vfs_root;
  add_devices(add(vfs_root, "dev", NODE_FOLDER, 0755));
  commands = add(add(vfs_root, "usr", NODE_FOLDER, 0755), "bin", NODE_FOLDER, 0755);
  slice_append(&add(vfs_root, "bin", NODE_LINK, 0777)->contents, STR("usr/bin"));
  add(vfs_root, "tmp", NODE_FOLDER, 01777)->writable = true;
  home = add(vfs_root, "workspace", NODE_FOLDER, 0755);
  home->writable = true;
}

void vfs_install_command(const char *name, const struct Command *command) {
  Node *node = add(commands, name, NODE_FILE, 0755);
  node->command = command;
  // Only a copy of the file ever runs this text.
  slice_append(&node->contents, STR("exec /usr/bin/"));
  slice_append(&node->contents, str_from(name));
  slice_append(&node->contents, STR(" \"$@\"\n"));
}

Place place_home(void) { return (Place){node_hold(home), 022}; }

const struct Command *vfs_find_command(Str name) {
  const Node *node = map_get(&commands->entries, name);
  return node ? node->command : NULL;
}
