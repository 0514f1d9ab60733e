// Walking a tree depth first, with names in byte order. The caller pulls one entry at a time, so it
// can pause between any two, and may change the tree as it goes.
//
//   Walk walk = {.heap = heap, .place = place};
//   walk_begin(&walk, "src");
//   while (walk_next(&walk))
//     if (walk.event == WALK_FILE) use(walk.path);
#pragma once

#include "vfs/vfs.h"

// Which symbolic links to follow: -P, -H and -L. A link to nothing is given as a link.
typedef enum { WALK_FOLLOW_NONE, WALK_FOLLOW_ROOT, WALK_FOLLOW_ALL } WalkFollow;

typedef enum {
  WALK_FILE,       // anything but a folder
  WALK_ENTER,      // a folder, before it is listed
  WALK_LEAVE,      // every folder that was entered and not skipped, after its entries
  WALK_UNREADABLE, // the folder just entered cannot be listed: see `err`. WALK_LEAVE follows
  WALK_MISSING,    // the entry cannot be examined: see `err`
  WALK_CYCLE       // a link leads back to a folder that is being walked: see `ancestor`
} WalkEvent;

typedef struct {
  Words names;
  size_t next;
  size_t path_len, name_start;
  Stat stat;
} WalkFolder;

typedef struct {
  Heap *heap;
  const Place *place;
  WalkFollow follow;

  // The entry, valid until the next call.
  WalkEvent event;
  const char *path; // starts with the root as it was given
  Str name;         // the last component; all of the root at depth 0
  Str relative;     // the path below the root; empty at depth 0
  size_t depth;
  Stat stat;
  Err err;
  Str ancestor;

  // The rest is the walk's.
  Buf buffer;
  VEC(WalkFolder) folders;
  bool at_root, descend;
} Walk;

// Starts on a copy of `root`, and abandons any earlier walk.
void walk_begin(Walk *walk, const char *root);
// False at the end, and once work_interrupted is true.
bool walk_next(Walk *walk);
// After WALK_ENTER: leaves out the folder's entries and its WALK_LEAVE.
static inline void walk_skip(Walk *walk) { walk->descend = false; }
// Only for a heap that outlasts the walk.
void walk_free(Walk *walk);
