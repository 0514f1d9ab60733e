// Files that are not in the index, and the rules that ignore some of them.
#pragma once

#include "lib/files.h"

typedef struct {
  const char *source, *text; // the file and the line, as they are written
  int line;
  const char *pattern;
  size_t base_size; // of the folder below which it holds
  bool negates, is_for_folders, is_anchored;
} IgnoreRule;

typedef struct {
  Pathspec *pathspec;
  bool lists_each_file; // rather than a folder in which nothing is tracked, as "name/"
  bool shows_empty_folders;
  bool wants_ignored;
  bool skips_standard_rules; // those of .gitignore and its like
  Strings patterns;          // more rules, which come first
} UntrackedQuery;

typedef struct {
  Strings others, ignored;
} Untracked;

Untracked untracked_find(const UntrackedQuery *query);
// The rule that decides on a path or on a folder above it, or NULL. A folder ends in a slash.
const IgnoreRule *ignore_rule_for(const char *path);
bool is_ignored(const char *path);
