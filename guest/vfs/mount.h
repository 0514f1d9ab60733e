// The host's folders, beneath the tree. A node with an `origin` stands for what the host has at
// that path. A folder loses it once it has been listed, and a file once it has been changed; until
// then nothing of the file is kept here.
#pragma once

#include "abi/abi.h"
#include "abi/fields.h"
#include "vfs/node.h"

// What the host had at a path, when that was listed or last opened.
typedef struct {
  uint32_t st_mode; // 0 once the host has removed it for the sandbox
  bool is_point;    // a folder was mounted here
  uint64_t version; // see amla_version_of
} Seen;

// A Seen for every path that the host has shown. Origins are its keys.
extern Map mount_seen;

static inline uint32_t node_st_mode(const Node *node) { return node->type << 12 | node->mode; }

// Returns the map's own copy of the path.
const char *mount_remember(Str path, Seen seen);
// These two are AMLA_MSG_MOUNT.
Err mount_folder(const Place *place, const char *path);
void mount_protect(const Place *place, const char *path, bool read_only);
// The root's folder of that name, which is made if it is missing.
Node *mount_top_folder(Str name);
// Makes AMLA_TOOLS_FOLDER, or forgets what has been listed in it.
void mount_tools(void);

Err mount_list(Node *folder);
// Makes sure that the folder has its entries.
static inline Err node_list(Node *folder) { return folder->origin ? mount_list(folder) : ERR_NONE; }

// These are for a regular file with an origin.
// Asks again for its size, time and version.
Err mount_refresh(Node *node);
// The same, for a script that reads it without opening it.
void mount_note_read(const Place *place, const char *path);
// Appends `size` bytes from the offset, or all up to the end if that comes first.
Err mount_read(const Node *node, uint64_t offset, uint64_t size, Slice *out);

// Appends the reply to AMLA_MSG_FS_CHANGES.
Err mount_changes(const Place *place, const char *path, AmlaChangeDetail detail, Buf *out);
void mount_settle(const Place *place, Fields *fields);
