// ls: its options, shared by the listing (ls.c) and the layout (ls_print.c).
#pragma once

#include "commands/kit/file_info.h"

// Each enum is in the order of its option's words.
typedef enum { FORMAT_LINES, FORMAT_LONG, FORMAT_COLUMNS, FORMAT_ACROSS, FORMAT_COMMAS } Format;
typedef enum { BY_NAME, BY_NONE, BY_SIZE, BY_TIME, BY_VERSION, BY_EXTENSION, BY_WIDTH } Order;
typedef enum { MARK_NONE, MARK_SLASH, MARK_TYPE, MARK_ALL } Marks;
typedef enum { NAMES_LITERAL, NAMES_SHELL, NAMES_SHELL_ALWAYS, NAMES_C, NAMES_ESCAPE } Quoting;
typedef enum { SHOW_VISIBLE, SHOW_ALMOST_ALL, SHOW_ALL } Hidden;
typedef enum { MODIFIED, ACCESSED, CHANGED } WhichTime;

typedef struct {
  Format format;
  int order; // an Order, or -1 until it is settled
  Marks marks;
  Quoting quoting;
  Hidden hidden;
  WhichTime which_time;
  SizeStyle sizes, blocks;
  Words ignored, hidden_patterns;
  const char *time_style, *old_format, *recent_format;
  int64_t width, tab_size;
  int hide_controls;
  bool unsorted, long_without_group, full_time;
  bool reverse, recursive, folders_first, folders_as_files, no_backups;
  bool follow_all, follow_operands, inodes, show_blocks, no_owner, no_group, numeric, zero;
  bool printed;
  Zone zone;
  Time now;
} State;

typedef struct {
  const char *name, *path;
  Stat stat;
  Time time;
  bool goes_first;
} Entry;

typedef VEC(Entry) Entries;

void ls_append_name(const State *state, Buf *out, const char *name);
// In columns of a terminal.
size_t ls_width(Str text);
// `others` are not printed, but count for the widths of columns.
void ls_print(Task *task, Heap *scratch, Entries entries, Entries others);
