// Walks the commits that revisions, ranges, paths and filters choose.
#pragma once

#include "lib/paths.h"
#include "lib/pattern.h"
#include "lib/refs.h"

enum { ORDER_DEFAULT, ORDER_BY_DATE, ORDER_BY_AUTHOR_DATE, ORDER_BY_LINE };
// A commit's marks.
enum {
  MARK_QUEUED = 1,
  MARK_HIDDEN = 1 << 1,    // by a range
  MARK_LEFT = 1 << 2,      // of A...B
  MARK_UNCHANGED = 1 << 3, // in the paths
  MARK_ON_PATH = 1 << 4,   // for --ancestry-path
  MARK_BOUND = 1 << 5      // named as the end of a range
};

typedef struct {
  int max_count, skipped, min_parents, max_parents, order, syntax, side;
  bool is_reversed, follows_first_parent, is_full, walks, rewrites_parents, ignores_case;
  bool needs_all_words, inverts_words, follows_renames, is_on_ancestry_path;
  const char *since, *until;
  Strings authors, committers, words;
  Pathspec pathspec;
  Commits tips;
  bool has_revisions;
} HistorySettings;

extern HistorySettings history;
extern const Option history_options[];

// Takes a revision, such as "main", "^main", "a..b" or "--all". Returns false if it is none.
bool history_add(const char *word);
// Takes revisions and then paths. With no revisions it takes HEAD.
void history_parse(const Operands *operands);
// Splits "a..b" or "a...b", and returns the number of dots, or 0.
int range_split(const char *word, const char **left, const char **right);
Commit *history_next(void);
// Whether the walk shows it, were there no limit on the count.
bool history_shows(Commit *commit);
// Its parents, with those that changed none of the paths replaced by their ancestors.
Commits history_parents(Commit *commit);
