// What the file commands share: their messages, their questions and their view of a file.
#pragma once

#include "kernel/command.h"
#include "lib/calendar.h"
#include "lib/format.h"
#include "lib/quote.h"

// Sizes on disk are counted as on a file system with blocks of this size.
enum { DISK_BLOCK = 4096 };
// For the commands that recurse through folders on the C stack.
enum { FOLDER_DEPTH_MAX = 500 };

static inline const char *quoted(Task *task, const char *name) {
  return quoted_name(&task->heap, name);
}
static inline const char *quoted_value(Task *task, const char *text) {
  return quoted_text(&task->heap, str_from(text));
}
// Prints "rm: cannot remove 'x': why" and sets the status 1. Returns false.
bool report_failure(Task *task, const char *action, const char *path, Err err);
// False, after a message, unless there are from `least` to `most` operands.
bool check_operands(Task *task, int least, int most);
// The index of the name in the list "a b c" that `value` abbreviates, or -1 after a message.
int choose_name(Task *task, const char *option, const char *value, const char *names);

// For -i. A command waits until answers_ready before it starts, since it cannot wait in `ask`.
bool answers_ready(Task *task);
bool ask(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);

// "." or "..", as the last component.
bool is_dot_or_dot_dot(const char *path);
// The command's heap has the result.
char *path_joined(Task *task, const char *folder, Str name);

// For a map of files. It points into `stat`.
static inline Str inode_key(const Stat *stat) {
  return (Str){(const char *)&stat->inode, sizeof stat->inode};
}
uint64_t disk_usage(const Stat *stat);
const char *owner_name(uint32_t uid);
// A name or a number. Each user has one group, of the same name and number.
bool owner_parse(const char *text, uint32_t *uid);
// Whether files can be given to this user or group. False after a message.
bool check_owner(Task *task, const char *name);
// "regular file"
const char *type_name(const Stat *stat);
// As find's -type has it: f, d, l, c or p.
char type_letter(const Stat *stat);
// Appends "drwxr-xr-x".
void append_mode(Buf *out, const Stat *stat);

// How sizes are shown: -h, --si and --block-size.
typedef struct {
  int base; // 1024 or 1000 for human sizes, or else 0
  int64_t unit;
  const char *suffix;
} SizeStyle;

bool size_style_parse(Task *task, const char *value, SizeStyle *style);
void append_size(Buf *out, uint64_t bytes, SizeStyle style);

// The zone that TZ names. False after a message.
bool task_zone(Task *task, Zone *zone);
void append_time(Buf *out, const char *format, const Zone *zone, Time time);
// Whether `ls -l` shows the time of day rather than the year. `now` starts as 0, and keeps the
// clock's latest reading, since each goes into the journal.
bool is_recent(Time time, Time *now);
// The format for a --time-style of full-iso, long-iso or +FORMAT, or else NULL.
const char *time_style_format(const char *style);
#define TIME_FULL_ISO "%Y-%m-%d %H:%M:%S.%N %z"

// As format_parse, for stat and find, where letters such as h and l are fields of their own.
size_t directive_parse(Str text, FormatSpec *spec);
// Adds the lines of a file of patterns to exclude. False after a message.
bool read_patterns(Task *task, const char *path, Words *patterns);
