#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "lib/text/escape.h"
#include "lib/text/format.h"

typedef struct {
  const char *format;
  bool follow, terse, as_printf;
  Zone zone;
} State;

static bool set_format(Task *task, const char *value) {
  State *state = task->state;
  state->format = value;
  state->as_printf = false;
  return true;
}

static bool set_printf(Task *task, const char *value) {
  set_format(task, value);
  ((State *)task->state)->as_printf = true;
  return true;
}

static const Option options[] = {
    OPT_FLAG('L', "dereference", follow, "follow symbolic links"),
    OPT_CALL('c', "format", "FORMAT", set_format, "print FORMAT and a newline for each file"),
    OPT_CALL(0, "printf", "FORMAT", set_printf, "as -c, with escapes and no newline"),
    OPT_FLAG('t', "terse", terse, "print everything on one line"),
    {0}};

static const char full_format[] = "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n"
                                  "Device: 0,%d\tInode: %-11i Links: %h\n"
                                  "Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n"
                                  "Access: %x\nModify: %y\nChange: %z\n Birth: %w";
static const char terse_format[] = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o";

// Sets the conversion that the field is printed with. False if it is not a number.
static bool number_field(FormatSpec *spec, const Stat *stat, int64_t *value) {
  char letter = spec->conversion;
  switch (letter) {
  case 'a': *value = stat->mode; break;
  case 'b': *value = (int64_t)(disk_usage(stat) / 512); break;
  case 'B': *value = 512; break;
  case 'd':
  case 'D': *value = 1; break;
  case 'f': *value = (uint32_t)stat->type << 12 | stat->mode; break;
  case 'g':
  case 'u': *value = stat->uid; break;
  case 'h': *value = stat->links; break;
  case 'i': *value = stat->inode; break;
  case 'o': *value = DISK_BLOCK; break;
  case 's': *value = (int64_t)stat->size; break;
  case 'r':
  case 'R':
  case 't':
  case 'T':
  case 'W': *value = 0; break;
  default: return false;
  }
  spec->conversion = letter == 'f' ? 'x' : 'u';
  if (letter == 'a') spec->conversion = 'o';
  return true;
}

static void append_link(Task *task, Buf *out, const char *path, const Stat *stat, bool quote) {
  buf_text(out, quote ? quoted(task, path) : path);
  Buf target = {.heap = &task->heap};
  if (stat->type != NODE_LINK || vfs_readlink(&task->place, path, &target)) return;
  buf_printf(out, " -> %s", quote ? quoted(task, buf_cstr(&target)) : buf_cstr(&target));
}

static void append_seconds(Buf *out, Instant time, int precision) {
  buf_int(out, time.seconds);
  if (precision <= 0) return;
  buf_byte(out, '.');
  size_t end = out->len + (size_t)precision;
  append_instant(out, "%N", &zone_utc, time);
  if (end > out->len) buf_repeat(out, '0', end - out->len);
  out->len = end;
}

static void text_field(Task *task, Buf *out, FormatSpec *spec, const char *path, const Stat *stat) {
  State *state = task->state;
  switch (spec->conversion) {
  case 'A': append_mode(out, stat); break;
  case 'F': buf_text(out, type_name(stat)); break;
  case 'G':
  case 'U': buf_text(out, owner_name(stat->uid)); break;
  case 'm': buf_byte(out, '/'); break;
  case 'n': buf_text(out, path); break;
  case 'N': append_link(task, out, path, stat, true); break;
  case 'w': buf_byte(out, '-'); break;
  case 'x':
  case 'y':
  case 'z':
    append_instant(out, TIME_FULL_ISO, &state->zone,
                   file_time(stat, "amc"[spec->conversion - 'x']));
    break;
  case 'X':
  case 'Y':
  case 'Z':
    append_seconds(out, file_time(stat, "amc"[spec->conversion - 'X']), spec->precision);
    spec->precision = -1;
    break;
  default: buf_byte(out, '?');
  }
}

static void print_format(Task *task, Str format, const char *path, const Stat *stat) {
  State *state = task->state;
  Buf field = {.heap = &task->heap};
  while (format.len && !work_interrupted(2)) {
    size_t used = 1;
    if (format.data[0] == '\\' && state->as_printf) {
      used = escape_one(&task->out, format, ESCAPE_FORMAT);
    } else if (format.data[0] != '%' || format.len == 1 || format.data[1] == '%') {
      buf_byte(&task->out, format.data[0]);
      used = str_starts(format, STR("%%")) ? 2 : 1;
    } else {
      FormatSpec spec;
      used += directive_parse(str_drop(format, 1), &spec);
      // "%.Y" asks for nanoseconds.
      if (used >= 3 && format.data[used - 2] == '.' && spec.conversion >= 'X' &&
          spec.conversion <= 'Z')
        spec.precision = 9;
      // %Hd and %Ld are the halves of a device's number. The major one is always 0, as %r is.
      bool is_half = (spec.conversion == 'H' || spec.conversion == 'L') && used < format.len &&
                     (format.data[used] == 'd' || format.data[used] == 'r');
      if (is_half) spec.conversion = spec.conversion == 'L' ? format.data[used] : 'r';
      used += is_half;
      int64_t number = 0;
      field.len = 0;
      if (number_field(&spec, stat, &number)) {
        format_int(&task->out, &spec, number);
      } else {
        text_field(task, &field, &spec, path, stat);
        format_str(&task->out, &spec, buf_view(&field));
      }
    }
    format = str_drop(format, used);
    out_commit(task);
  }
  buf_free(&field);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX) || !task_zone(task, &state->zone)) return FLOW_EXIT;
  const char *format = state->format;
  if (!format) format = state->terse ? terse_format : full_format;
  for (int i = 0; i < task->argc && !work_interrupted(100); i++) {
    const char *path = task->argv[i];
    Stat stat;
    Err err = ERR_NONE;
    if (strcmp(path, "-") == 0 && task_fd(task, 0))
      file_stat(task_fd(task, 0), &stat);
    else
      err = state->follow ? task_stat(task, path, &stat) : vfs_lstat(&task->place, path, &stat);
    if (err) {
      report_failure(task, "cannot statx", path, err);
      continue;
    }
    if (format == full_format) {
      out_text(task, "  File: ");
      append_link(task, &task->out, path, &stat, false);
      out_byte(task, '\n');
    }
    print_format(task, str_from(format), path, &stat);
    if (!state->as_printf) out_byte(task, '\n');
  }
  return FLOW_EXIT;
}

const Command cmd_stat = {
    .name = "stat",
    .usage = "[OPTION]... FILE...",
    .summary = "print a file's size, mode and times\n"
               "In FORMAT: %n name, %N quoted name, %s size, %F type, %a octal mode, %A mode,\n"
               "%U owner, %h links, %i inode, %y time of modification, %Y the same in seconds.",
    .options = options,
    .state_size = sizeof(State),
    .start = start};
