// What scripts have changed, beside what the mounts have now. The guest's word is taken for
// nothing: each path is looked up in the mounts again.
#pragma once

#include "mount/mount.h"

typedef struct {
  AmlaBytes path, target;
  uint32_t mode;      // 0 if it was deleted
  uint32_t seen_mode; // 0 if it was added
  uint64_t version;   // of what was seen: see AMLA_MSG_FS_CHANGES
  bool keeps_contents;
  const Mount *mount; // NULL outside the mounts
  AmlaBytes inner;
} Change;

typedef struct {
  AmlaSandbox *sandbox;
  AmlaError *error;
  Text reply, top; // the changes lie in the first, and beneath the second, which is "" for the root
  Change *items;   // by path, so a folder comes before what is in it
  size_t count;
  // Of the latest changes_look: the mount's entry, and what that lies in.
  Entry entry;
  Text entry_text;
  Text theirs; // room for the contents of the mount's file
} Changes;

// Takes the path of amla_diff. All that is in a .git is left out. Free them even if it fails.
bool changes_read(Changes *changes, AmlaBytes path, AmlaChangeDetail detail);
void changes_free(Changes *changes);
const Change *changes_find(const Changes *changes, AmlaBytes path);

bool change_is_excluded(const Change *change);
// Fills in `entry`.
bool changes_look(Changes *changes, const Change *change);
// Whether `entry` is what the sandbox saw, or is absent as it was then.
bool changes_entry_is_as_seen(const Changes *changes, const Change *change);
// A file's contents or a link's target. The sandbox's are valid until it is next used, and the
// mount's, which are those of `entry`, until the next of these calls.
bool changes_read_ours(Changes *changes, const Change *change, AmlaBytes *data);
bool changes_read_theirs(Changes *changes, const Change *change, AmlaBytes *data);
// Returns true if the errno is 0.
bool changes_check(Changes *changes, const Change *change, int number);

uint64_t entry_version(const Entry *entry);
