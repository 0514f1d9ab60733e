// Keeping what a script has deleted out of a saved sandbox's memory image.
#include "vfs/mount.h"
#include "vfs/transfer.h"

void vfs_scrub(void) {
  Heap heap = {0};
  VEC(Node *) folders = {0};
  vec_push(&heap, &folders, vfs_root);
  while (folders.count) {
    const Node *folder = vec_pop(&folders);
    MAP_EACH (entry, &folder->entries) {
      Node *node = entry->value;
      if (node->type == NODE_FOLDER) vec_push(&heap, &folders, node);
      if (node->type == NODE_FILE && node->writable) slice_scrub(&node->contents);
    }
  }
  heap_destroy(&heap);
}
