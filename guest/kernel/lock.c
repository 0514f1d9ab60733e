#include "kernel/lock.h"

#include "kernel/private.h"

// An owner's locks on a node do not overlap.
static VEC(Lock) locks;
static Waiters waiters;

static bool overlap(const Lock *a, const Lock *b) {
  return a->node == b->node && a->start < b->end && b->start < a->end;
}

const Lock *lock_find_conflict(const Lock *wanted) {
  work_note(locks.count);
  for (size_t i = 0; i < locks.count && wanted->kind != LOCK_NONE; i++) {
    const Lock *held = &locks.items[i];
    bool is_rival = held->owner != wanted->owner && !held->pid == !wanted->pid;
    bool excludes = held->kind == LOCK_EXCLUSIVE || wanted->kind == LOCK_EXCLUSIVE;
    if (is_rival && excludes && overlap(held, wanted)) return held;
  }
  return NULL;
}

static void add(Lock lock, uint64_t start, uint64_t end) {
  if (start >= end) return;
  lock.start = start;
  lock.end = end;
  node_hold(lock.node);
  vec_push(&sandbox_heap, &locks, lock);
}

static void remove_at(size_t index) {
  node_release(locks.items[index].node);
  locks.items[index] = vec_last(&locks);
  locks.count--;
  waiters_wake(&waiters);
}

bool lock_set(Task *task, const Lock *wanted) {
  if (lock_find_conflict(wanted)) {
    waiters_add(&waiters, task);
    return false;
  }
  for (size_t i = locks.count; i-- > 0;) {
    Lock held = locks.items[i];
    if (held.owner != wanted->owner || !overlap(&held, wanted)) continue;
    add(held, held.start, wanted->start);
    add(held, wanted->end, held.end);
    remove_at(i);
  }
  if (wanted->kind != LOCK_NONE) add(*wanted, wanted->start, wanted->end);
  return true;
}

bool lock_set_whole(Task *task, File *file, LockKind kind) {
  if (!file->node) return true;
  file->has_locked = true;
  return lock_set(task, &(Lock){file->node, file, 0, kind, 0, UINT64_MAX});
}

void locks_release(const void *owner, const Node *node) {
  for (size_t i = locks.count; i-- > 0;)
    if (locks.items[i].owner == owner && (!node || locks.items[i].node == node)) remove_at(i);
}
