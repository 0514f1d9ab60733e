// The host's folders, beneath the tree. A node with an `origin` stands for what the host has at
// that path. A folder loses it once it has been listed, and a file once it has been changed; until
// then nothing of the file is kept here.
#pragma once

#include "abi/abi.h"
#include "vfs/node.h"

// Every path that the host has shown, with its st_mode as a number. Origins are its keys.
extern Map mount_seen;
// Added to the number where a folder was mounted.
enum { MOUNT_POINT = 1 << 16 };

static inline uint32_t node_st_mode(const Node *node) { return node->type << 12 | node->mode; }

// Returns the map's own copy of the path.
const char *mount_remember(Str path, uint32_t st_mode);
Err mount_folder(const Place *place, const char *path);
// Makes AMLA_TOOLS_FOLDER, or forgets what has been listed in it.
void mount_tools(void);

Err mount_list(Node *folder);
// Makes sure that the folder has its entries.
static inline Err node_list(Node *folder) { return folder->origin ? mount_list(folder) : ERR_NONE; }

// These are for a regular file with an origin.
// Asks again for its size and time.
Err mount_refresh(Node *node);
// Appends `size` bytes from the offset, or all up to the end if that comes first.
Err mount_read(const Node *node, uint64_t offset, uint64_t size, Slice *out);

// Appends the reply to AMLA_MSG_FS_CHANGES.
Err mount_changes(const Place *place, const char *path, Buf *out);
