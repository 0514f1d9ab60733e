// Keeping what a script has deleted out of a saved sandbox's memory image.
#include "vfs/mount.h"
#include "vfs/transfer.h"

void vfs_scrub(Scrub *scrub) {
  VEC(Node *) folders = {0};
  vec_push(&scrub->heap, &folders, vfs_root);
  while (folders.count) {
    const Node *folder = vec_pop(&folders);
    MAP_EACH (entry, &folder->entries) {
      Node *node = entry->value;
      if (node->type == NODE_FOLDER) vec_push(&scrub->heap, &folders, node);
      if ((node->type == NODE_FILE || node->type == NODE_LINK) && node->writable)
        scrub_keep_slice(scrub, &node->contents);
    }
  }
}
