// How the file commands show what is known of a file: its kind, owner, size and times.
#pragma once

#include "commands/kit/messages.h"
#include "lib/text/format.h"
#include "lib/time/date_parse.h"

// Sizes on disk are counted as on a file system with blocks of this size.
enum { DISK_BLOCK = 4096 };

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
// Sets `style` from the command's own variable, such as DU_BLOCK_SIZE, or else from BLOCK_SIZE.
// False if neither holds a size.
bool size_style_from_env(Task *task, const char *variable, SizeStyle *style);
void append_size(Buf *out, uint64_t bytes, SizeStyle style);

// The zone that TZ names. False after a message.
bool task_zone(Task *task, Zone *zone);
// A file's time of access, modification or change, by `which`: 'a', 'm' or 'c'.
Instant file_time(const Stat *stat, char which);
void append_instant(Buf *out, const char *format, const Zone *zone, Instant instant);
void append_time(Buf *out, const char *format, const Zone *zone, Time time);
// Whether `ls -l` shows the time of day rather than the year. `now` starts as 0, and keeps the
// clock's latest reading, since each goes into the journal.
bool is_recent(Time time, Time *now);
// The format for a --time-style of full-iso, long-iso or +FORMAT, or else NULL.
const char *time_style_format(const char *style);
#define TIME_FULL_ISO "%Y-%m-%d %H:%M:%S.%N %z"

// As format_parse, for stat and find, where letters such as h and l are fields of their own.
size_t directive_parse(Str text, FormatSpec *spec);
