#include "commands/kit/file_info.h"

#include "lib/text/mode.h"
#include "lib/text/size.h"

enum { HALF_YEAR_SECONDS = 31556952 / 2 };

uint64_t disk_usage(const Stat *stat) {
  if (stat->type == NODE_FOLDER) return DISK_BLOCK;
  if (stat->type != NODE_FILE) return 0;
  return (stat->size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

const char *owner_name(uint32_t uid) { return uid == VFS_UID ? VFS_USER : "root"; }

bool owner_parse(const char *text, uint32_t *uid) {
  int64_t number = -1;
  str_to_int(str_from(text), &number);
  *uid = number == VFS_UID || strcmp(text, VFS_USER) == 0 ? VFS_UID : 0;
  return *uid || number == 0 || strcmp(text, "root") == 0;
}

bool check_owner(Task *task, const char *name) {
  uint32_t uid;
  if (owner_parse(name, &uid) && uid == VFS_UID) return true;
  command_error(task, 1, "cannot give files to %s: the only user and group here is " VFS_USER,
                quoted_value(task, name));
  return false;
}

const char *type_name(const Stat *stat) {
  switch (stat->type) {
  case NODE_PIPE: return "fifo";
  case NODE_DEVICE: return "character special file";
  case NODE_FOLDER: return "directory";
  case NODE_LINK: return "symbolic link";
  default: return stat->size ? "regular file" : "regular empty file";
  }
}

char type_letter(const Stat *stat) {
  static const char types[] = {[NODE_PIPE] = 'p',
                               [NODE_DEVICE] = 'c',
                               [NODE_FOLDER] = 'd',
                               [NODE_FILE] = 'f',
                               [NODE_LINK] = 'l'};
  return types[stat->type];
}

void append_mode(Buf *out, const Stat *stat) {
  char letters[10];
  mode_letters(letters, stat->mode);
  buf_byte(out, stat->type == NODE_FILE ? '-' : type_letter(stat));
  buf_text(out, letters);
}

static bool read_size_style(Task *task, const char *value, SizeStyle *style) {
  *style = (SizeStyle){0};
  if (strcmp(value, "human-readable") == 0) style->base = 1024;
  if (strcmp(value, "si") == 0) style->base = 1000;
  if (style->base) return true;
  if (!size_parse_with(str_from(value + (value[0] == '\'')), "egkmptyz", &style->unit) ||
      style->unit == 0)
    return false;
  if (ascii_is_alpha(value[0])) {
    char *suffix = str_copy(&task->heap, str_from(value));
    suffix[0] = style->unit == 1000 ? 'k' : (char)(suffix[0] & ~32);
    style->suffix = suffix;
  }
  return true;
}

bool size_style_parse(Task *task, const char *value, SizeStyle *style) {
  if (read_size_style(task, value, style)) return true;
  command_usage_error(task, "invalid --block-size argument '%s'", value);
  return false;
}

bool size_style_from_env(Task *task, const char *variable, SizeStyle *style) {
  const char *value = env_get(task->env, variable);
  if (!value) value = env_get(task->env, "BLOCK_SIZE");
  SizeStyle read;
  if (!value || !read_size_style(task, value, &read)) return false;
  *style = read;
  return true;
}

void append_size(Buf *out, uint64_t bytes, SizeStyle style) {
  if (style.base) {
    size_format(out, bytes, (unsigned)style.base);
    return;
  }
  uint64_t unit = (uint64_t)style.unit;
  buf_int(out, (int64_t)((bytes + unit - 1) / unit));
  if (style.suffix) buf_text(out, style.suffix);
}

bool task_zone(Task *task, Zone *zone) {
  const char *tz = env_get(task->env, "TZ");
  if (zone_from_tz(tz, zone)) return true;
  command_error(task, 1, ZONE_UNKNOWN, tz);
  return false;
}

Instant file_time(const Stat *stat, char which) {
  if (which == 'c') return instant_from_time(stat->ctime);
  Instant instant = instant_from_time(which == 'a' ? stat->atime : stat->mtime);
  instant.nanosecond += which == 'a' ? stat->atime_ns : stat->mtime_ns;
  return instant;
}

void append_instant(Buf *out, const char *format, const Zone *zone, Instant instant) {
  Civil civil = civil_at(zone, instant.seconds);
  civil.nanosecond = instant.nanosecond;
  civil_format_as_date(out, str_from(format), &civil);
}

void append_time(Buf *out, const char *format, const Zone *zone, Time time) {
  append_instant(out, format, zone, instant_from_time(time));
}

bool is_recent(Time time, Time *now) {
  if (time > *now || !*now) *now = clock_now();
  return time <= *now && time > *now - HALF_YEAR_SECONDS * TIME_SECOND;
}

const char *time_style_format(const char *style) {
  if (strcmp(style, "full-iso") == 0) return TIME_FULL_ISO;
  if (strcmp(style, "long-iso") == 0) return "%Y-%m-%d %H:%M";
  return style[0] == '+' ? style + 1 : NULL;
}

size_t directive_parse(Str text, FormatSpec *spec) {
  size_t size = 0;
  while (size < text.len && !ascii_is_alpha(text.data[size]) &&
         strchr("-+ #'.0123456789", text.data[size]))
    size++;
  format_parse(str_take(text, size), spec);
  spec->conversion = size < text.len ? text.data[size] : '\0';
  return MIN(size + 1, text.len);
}
