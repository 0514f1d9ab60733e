// The merge of three trees, which merge, cherry-pick, revert, rebase and stash share. libgit2's own
// gives no account of what it did, and leaves other conflicts than git where files were renamed.
#pragma once

#include "lib/checkout.h"

enum { BASE, OURS, THEIRS };

typedef struct {
  const char *path;
  char *text;
  size_t order;
} MergeNote;

typedef struct {
  // Given. A NULL tree is empty.
  const git_oid *trees[3];
  const char *labels[3];
  int favor, line_flags;
  bool is_quiet;
  int depth; // above 0 while several merge bases are made into one
  // Found
  Files files;  // as the working tree gets them, with conflict markers
  Files stages; // of the conflicts
  VEC(MergeNote) notes;
} Merge;

// Takes the value of -X.
void merge_set_option(Merge *merge, const char *option);
// Sets the base tree and its label from the commits' history.
void merge_find_base(Merge *merge, Commit *ours, Commit *theirs);
void merge_trees(Merge *merge);
// Brings the result into the index and the working tree, which must have `ours`, and prints what
// happened. Returns false, having changed nothing, if local changes are in the way.
bool merge_check_out(Merge *merge);
// The comment that lists the conflicts in a commit's message, or "".
const char *merge_conflict_comment(const Merge *merge);
// Merges three versions of a file, and returns whether that went cleanly.
bool merge_file(Merge *merge, const File versions[3], File *result);
