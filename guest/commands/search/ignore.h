// Lists of globs, as in .gitignore and rg's -g.
#pragma once

#include "lib/regex/regex.h"

typedef struct {
  Regex *regex;
  bool negated, folders_only;
} IgnoreRule;

typedef VEC(IgnoreRule) IgnoreRules;

// Adds one line, unless it is blank or a comment. False if the glob is malformed.
bool ignore_add(Heap *heap, IgnoreRules *rules, Str line, bool fold_case);
// The last rule that matches, or NULL. `path` starts below the folder that the rules are for.
const IgnoreRule *ignore_find(const IgnoreRules *rules, Str path, bool is_folder);
void ignore_free(Heap *heap, IgnoreRules *rules);
