// diff: diff.c pairs up files, compare.c turns two texts into changes, and the rest print those.
#pragma once

#include "commands/kit/file_info.h"
#include "lib/regex/regex.h"

typedef enum {
  STYLE_NORMAL,
  STYLE_UNIFIED,
  STYLE_CONTEXT,
  STYLE_COLUMNS,
  STYLE_ED,
  STYLE_RCS,
  STYLE_FORMATTED
} Style;

// The first two are also the indexes of the files.
enum { OLD, NEW, UNCHANGED, CHANGED };
enum { SAME, DIFFERENT, TROUBLE };

typedef struct {
  const char *path;
  Stat stat;
  Str data;
  bool absent; // and taken as empty, under -N
  File *file;  // for a pipe or a device
  Err err;
} Source;

typedef struct {
  Style style;
  int64_t context, width, tab_size, horizon;
  Words labels, excluded, ignored_patterns, function_patterns;
  const char *line_format, *line_formats[3], *group_formats[4], *from_file, *to_file;
  bool brief, report_same, recursive, new_file, new_first_file, no_follow, as_text, minimal;
  bool ignore_case, ignore_tabs, ignore_trailing, ignore_amount, ignore_space, ignore_blank;
  bool strip_cr, expand_tabs, initial_tab, bare_blanks, left_only, hide_common, c_functions, color;

  Regex *ignored, *function;
  Buf switches; // the options as they were given
  Words words;
  Zone zone;
  Source *operands;
  VEC(uint32_t) folders; // the inodes of those being compared, in pairs
} State;

// Lines keep their newlines, and are counted from 0.
typedef struct {
  const char **starts; // one more than `count`
  int32_t count;
} Text;

static inline Str text_line(const Text *text, int32_t line) {
  return str_span(text->starts[line], text->starts[line + 1]);
}

// Lines from `start` up to `end` of the old text become those of the new.
typedef struct {
  int32_t start[2], end[2];
  bool ignored;
} Change;

typedef struct {
  const Source *sources;
  Text texts[2];
  VEC(Change) changes;
} Comparison;

// Whether any change is not ignored.
bool diff_compare(Task *task, Heap *heap, Comparison *comparison);
void diff_print(Task *task, const Comparison *comparison);
void diff_print_columns(Task *task, const Comparison *comparison);
void diff_print_formatted(Task *task, const Comparison *comparison);
// Appends the line with its tabs as spaces.
void diff_expand_tabs(Buf *out, Str line, int64_t tab_size);
// Prints the file's label, or else its path, quoted as patch reads it.
void diff_print_name(Task *task, const Source *sources, int side);

extern const Option diff_options[];
// Fills in what follows from the options. False after a message.
bool diff_settle_options(Task *task);

static inline Str without_newline(Str line) {
  return str_take(line, line.len - str_ends(line, STR("\n")));
}
