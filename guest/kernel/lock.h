// Advisory locks on files. As on Linux, those of flock and those of fcntl do not see each other.
#pragma once

#include "kernel/file.h"

typedef enum { LOCK_SHARED, LOCK_EXCLUSIVE, LOCK_NONE } LockKind;

typedef struct {
  Node *node;
  const void *owner; // an open file for flock, and a process for fcntl
  int pid;           // 0 for flock
  LockKind kind;
  uint64_t start, end;
} Lock;

// A lock of another owner that stands in the way, or NULL. Valid until a lock changes.
const Lock *lock_find_conflict(const Lock *wanted);
// Replaces what the owner has of that range, unless there is a conflict. Then it returns false, and
// the task is woken when a lock changes.
bool lock_set(Task *task, const Lock *wanted);
// The same for flock. The lock goes when the file is closed for the last time.
bool lock_set_whole(Task *task, File *file, LockKind kind);
// Releases the owner's locks on the node, or with NULL on every node.
void locks_release(const void *owner, const Node *node);
