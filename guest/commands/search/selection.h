// Which files under a folder rg searches.
#pragma once

#include "commands/search/ignore.h"
#include "kernel/command.h"

typedef struct {
  IgnoreRules globs; // -g, where a plain glob lets a file in and "!" keeps it out
  IgnoreRules types; // -t, and negated, -T
  IgnoreRules extra; // --ignore-file
  bool hidden, follow, no_ignore, no_ignore_git, no_ignore_parent, git_not_required;
  int64_t max_depth, max_size; // -1 for no limit
} Selection;

// False if there is no such type.
bool selection_add_type(Heap *heap, Selection *selection, const char *name, bool negated);
void selection_list_types(Buf *out);
// Gives each file to searcher_add. With no `root`, it walks the current folder and leaves out "./".
void selection_walk(Task *task, const Selection *selection, const char *root);
