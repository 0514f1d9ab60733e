// Paths, which are relative to the top of the working tree, and the pathspecs that choose them.
#pragma once

#include "lib/options.h"

// libgit2's copy of git's matcher. It returns 0 for a match.
int wildmatch(const char *pattern, const char *text, unsigned flags);
enum { WILD_ANY_CASE = 1, WILD_STOPS_AT_SLASH = 2 };

const char *path_from_top(const char *typed);
// For a file that may lie anywhere.
const char *path_as_typed(const char *typed);
// As seen from the folder in which the command began.
const char *path_relative(const char *path);
// In C's quotes, if it has odd characters.
const char *path_quoted(const char *path);
// Both relative and quoted.
const char *path_shown(const char *path);
// Reads what path_quoted wrote, and moves past it.
char *path_unquote(const char **text);
const char *path_base(const char *path);
bool path_is_within(const char *path, const char *folder);

typedef struct {
  const char *typed, *pattern;
  size_t plain_size; // of the part before any wildcard
  unsigned wild_flags;
  bool excludes, has_matched;
} PathPattern;
// With no patterns, or as NULL, it matches everything.
typedef VEC(PathPattern) Pathspec;

Pathspec pathspec_parse(const Operands *operands, size_t first);
// The same, but with no operands it stands for the current folder.
Pathspec pathspec_or_here(const Operands *operands, size_t first);
Pathspec pathspec_of(const char *path);
bool pathspec_matches(Pathspec *pathspec, const char *path);
// Whether anything in the folder can match.
bool pathspec_enters(const Pathspec *pathspec, const char *folder);
// The first pattern that has matched nothing, as it was typed, or NULL.
const char *pathspec_unmatched(const Pathspec *pathspec);
// Dies unless a word that is no revision looks like a path.
void need_path(const char *word);
