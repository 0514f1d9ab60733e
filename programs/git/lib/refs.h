// Branches, tags and HEAD, and the names of revisions.
#pragma once

#include "lib/commits.h"

typedef struct {
  const char *name;   // in full
  const char *target; // if it is symbolic
  git_oid id;
} Ref;
typedef VEC(Ref) Refs;

// Those whose names start with the prefix, in order.
Refs refs_list(const char *prefix);
bool ref_read(const char *name, git_oid *id);
bool ref_exists(const char *name);
// What a symbolic ref points to, or NULL.
const char *ref_target(const char *name);
// The full name of the ref that a word such as "main" or "@{u}" stands for, or NULL.
const char *ref_expand(const char *word);
const char *ref_shorten(const char *name);
// The full name of the branch that this one follows, or NULL.
const char *ref_upstream(const char *branch);
// "ahead 1, behind 2", "gone" or "".
const char *ref_tracking(const char *branch);
bool ref_name_is_valid(const char *name);
bool branch_name_is_valid(const char *name);
void ref_set_upstream(const char *branch, const char *upstream, bool is_quiet);

// These write `reason` to the reflog. Setting a symbolic ref replaces it.
void ref_set(const char *name, const git_oid *id, const char *reason);
void ref_link(const char *name, const char *target, const char *reason);
void ref_delete(const char *name);
git_reflog *reflog_read(const char *name);
// Checks that a branch can have this name, and returns its full name.
const char *branch_new_name(const char *name, bool may_exist);

// NULL on a branch that has no commits yet.
Commit *head_commit(void);
// The current branch's full name, or NULL if HEAD is detached.
const char *head_branch(void);
// Moves the current branch, or a detached HEAD.
void head_move(Commit *commit, const char *reason);
// "HEAD detached at v1.0", and its like.
const char *head_detachment(void);

bool resolve(const char *revision, git_oid *id);
Commit *resolve_commit(const char *revision);
// These die if it names no such thing.
Commit *need_commit(const char *revision);
git_oid need_tree(const char *revision);
_Noreturn void die_ambiguous(const char *word);
