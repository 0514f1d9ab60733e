// Moves the index and the working tree from one tree to another.
#pragma once

#include "lib/changes.h"
#include "lib/refs.h"

// Whether the changes can be made without losing local ones. If not, this says which are in the
// way. `action` is "checkout" or "merge".
bool checkout_is_safe(const Changes *changes, const char *action);
void checkout_changes(const Changes *changes);
// Both of those, and it saves the index. Local changes to other files stay.
bool checkout_tree(const git_oid *from, const git_oid *to, const char *action);
// These drop local changes: in the index alone, and in the working tree too.
void reset_index(const git_oid *tree, Pathspec *pathspec);
void reset_hard(const git_oid *tree);
// Drops what is staged, as --abort does, and keeps changes that are only in the working tree.
void reset_merge(const git_oid *tree);
// Forgets a merge, a cherry-pick or a revert that was under way.
void end_operation(void);
// Prints a line for each conflict, and returns whether there are any.
bool list_conflicts(void);
// Dies if there are conflicts. `doing` is such as "Merging".
void need_no_conflicts(const char *doing);
