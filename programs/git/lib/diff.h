// Shows changes, in the formats that diff, log, show and others share.
#pragma once

#include "lib/changes.h"
#include "lib/commits.h"
#include "lib/lines.h"

enum {
  DIFF_PATCH = 1,
  DIFF_STAT = 1 << 1,
  DIFF_NUMSTAT = 1 << 2,
  DIFF_SHORTSTAT = 1 << 3,
  DIFF_SUMMARY = 1 << 4,
  DIFF_RAW = 1 << 5,
  DIFF_NAMES = 1 << 6,
  DIFF_NAME_STATUS = 1 << 7,
  DIFF_CHECK = 1 << 8,
  DIFF_NOTHING = 1 << 9,
  DIFF_COUNTS = DIFF_STAT | DIFF_NUMSTAT | DIFF_SHORTSTAT
};

typedef struct {
  int formats;
  LineOptions lines;
  int similarity; // 0 finds no renames
  int digits;     // of ids. 0 is the default
  int stat_width, stat_name_width;
  int indent; // columns that a graph takes
  bool finds_copies, is_reversed, is_text, ends_with_nul, has_full_ids, omits_removed;
  const char *old_prefix, *new_prefix, *filter, *words, *word_regex, *relative_to;
  const char *counted, *searched; // -S and -G
  bool counted_is_regex, keeps_all, ignores_case;
  bool found_flaws; // set by --check
} DiffSettings;

extern DiffSettings diff_settings;
extern const Option diff_options[];

// Finds renames and applies the filters.
void diff_refine(Changes *changes);
void diff_write(Text *out, const Changes *changes);
// Whether anything differs that the options do not ignore.
bool diff_has_changes(const Changes *changes);
// What commit and merge print. It takes no notice of the options.
void diff_print_summary(const git_oid *old, const git_oid *new, int formats);

// The parts of diff_write.

// A path as --relative shows it.
const char *diff_path(const File *file);
void patch_write(Text *out, const Change *change);
void patch_check(Text *out, const Change *change);
bool change_is_binary(const Change *change, Text old, Text new);
// The whitespace errors in a line that has no newline, in git's words, or NULL.
const char *line_flaws(Text line);
// Rewrites the hunks of a unified diff word by word.
void words_write(Text *out, Text hunks);
// A merge's file beside its two parents. A dense one omits where it only chose between them.
void combined_write(Text *out, const File parents[2], const File *result, bool is_dense);

typedef struct {
  const char *name;
  size_t added, removed; // lines, or the new and old sizes of a binary file
  bool is_binary, is_unmerged;
} Tally;
typedef VEC(Tally) Tallies;
void stat_write(Text *out, const Changes *changes);
void stat_write_totals(Text *out, const Tallies *tallies);
void summary_write(Text *out, const Change *change);
