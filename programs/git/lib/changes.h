// Which files differ between two places.
#pragma once

#include "lib/files.h"

typedef struct {
  File old, new; // both have a path
  char status;   // as --name-status shows it
  int similarity;
} Change;
// In the order of their new paths.
typedef VEC(Change) Changes;

Changes changes_between(const Files *old, const Files *new);
Changes changes_of_trees(const git_oid *old, const git_oid *new, Pathspec *pathspec);
bool trees_differ(const git_oid *old, const git_oid *new, Pathspec *pathspec);
// From a tree to the index. A conflict has the status 'U'.
Changes changes_staged(const git_oid *tree, Pathspec *pathspec);
// From the index to the working tree, likewise.
Changes changes_unstaged(Pathspec *pathspec);
// From a tree to the files of the working tree that the index names.
Changes changes_since(const git_oid *tree, Pathspec *pathspec);
// Frees what changes_of_trees gave.
void changes_free(Changes *changes);

enum { RENAME_SIMILARITY = 50 };
// Pairs added files with removed ones that are at least so many percent alike.
void find_renames(Changes *changes, int similarity, bool finds_copies);
// The change by which `new` got this path, if it is a rename.
bool find_rename_to(const git_oid *old, const git_oid *new, const char *path, Change *rename);
