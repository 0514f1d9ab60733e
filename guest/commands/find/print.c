// -printf and -ls.
#include "commands/find/find.h"

#include "lib/text/escape.h"

// The kind of a plain %t, as against one of %T's letters.
enum { CTIME_STYLE = 0 };

static void append_time_field(const State *state, Buf *out, Instant time, char kind) {
  const char plain[] = {'%', kind, '\0'};
  const char *format = plain;
  switch (kind) {
  case CTIME_STYLE: format = "%a %b %e %H:%M:%S.%N0 %Y"; break;
  case '@': format = "%s.%N0"; break;
  case '+': format = "%F+%T.%N0"; break;
  case 'S': format = "%S.%N0"; break;
  case 'T':
  case 'X': format = "%T.%N0"; break;
  default: break;
  }
  append_instant(out, format, &state->zone, time);
}

static char target_type(Task *task, const Walk *walk) {
  Stat stat = walk->stat;
  Err err = stat.type == NODE_LINK ? vfs_stat(&task->place, walk->path, &stat) : ERR_NONE;
  if (!err) return type_letter(&stat);
  return err == ERR_LOOP ? 'L' : 'N';
}

static Str leading_part(Str path, const char *base) {
  if (base > path.data) return str_span(path.data, base - 1);
  return str_ends(path, STR("/")) ? str_take(path, path.len - 1) : STR(".");
}

// False if there is no such field.
static bool append_field(Task *task, Buf *out, char letter, char time_kind) {
  State *state = task->state;
  const Walk *walk = &state->walk;
  const Stat *stat = &walk->stat;
  Str path = str_from(walk->path);
  const char *base = path_base(path).data;
  switch (letter) {
  case 'p': buf_str(out, path); break;
  case 'P': buf_str(out, walk->relative); break;
  case 'f': buf_text(out, base); break;
  case 'h': buf_str(out, leading_part(path, base)); break;
  case 'H': buf_text(out, state->root_count ? state->roots[state->next_root - 1] : "."); break;
  case 'l':
    if (stat->type == NODE_LINK) vfs_readlink(&task->place, walk->path, out);
    break;
  case 's': buf_int(out, (int64_t)stat->size); break;
  case 'b': buf_int(out, (int64_t)(disk_usage(stat) / 512)); break;
  case 'k': buf_int(out, (int64_t)(disk_usage(stat) / 1024)); break;
  case 'i': buf_int(out, stat->inode); break;
  case 'n': buf_int(out, stat->links); break;
  case 'D': buf_int(out, 1); break;
  case 'M': append_mode(out, stat); break;
  case 'y': buf_byte(out, type_letter(stat)); break;
  case 'Y': buf_byte(out, target_type(task, walk)); break;
  case 'u':
  case 'g': buf_text(out, owner_name(stat->uid)); break;
  case 'U':
  case 'G': buf_int(out, stat->uid); break;
  case 'a':
  case 'c':
  case 't':
  case 'A':
  case 'C':
  case 'T': append_time_field(state, out, file_time(stat, letter | 32), time_kind); break;
  default: return false;
  }
  return true;
}

// `format` starts at the "%". Returns how many bytes it used.
static size_t append_directive(Task *task, Buf *out, Str format) {
  State *state = task->state;
  FormatSpec spec;
  size_t used = 1 + directive_parse(str_drop(format, 1), &spec);
  char letter = spec.conversion;
  bool has_kind = (letter == 'A' || letter == 'C' || letter == 'T') && used < format.len;
  char time_kind = has_kind ? format.data[used++] : CTIME_STYLE;
  state->scratch.len = 0;
  if (letter == '%') {
    buf_byte(out, '%');
  } else if (letter == 'm') {
    spec.conversion = 'o';
    format_int(out, &spec, state->walk.stat.mode);
  } else if (letter == 'd') {
    format_int(out, &spec, (int64_t)state->walk.depth);
  } else if (append_field(task, &state->scratch, letter, time_kind)) {
    format_str(out, &spec, buf_view(&state->scratch));
  } else {
    command_error(task, 1, "the format directive `%.*s' is not supported", (int)used, format.data);
    state->walked = true;
  }
  return used;
}

void find_format(Task *task, Buf *out, Str format) {
  while (format.len && !str_starts(format, STR("\\c")) && !work_interrupted(2)) {
    size_t used = 1;
    if (format.data[0] == '%')
      used = append_directive(task, out, format);
    else if (format.data[0] == '\\' && format.len > 1 &&
             strchr("\\abfnrtv01234567", format.data[1]))
      used = escape_one(out, format, ESCAPE_FORMAT);
    else
      buf_byte(out, format.data[0]);
    format = str_drop(format, used);
  }
}

void find_list(Task *task, Buf *out) {
  State *state = task->state;
  const Walk *walk = &state->walk;
  find_format(task, out, STR("%9i %6k %M %3n %-8u %-8g %8s %Tb %Te "));
  append_time(out, is_recent(walk->stat.mtime, &state->now) ? "%H:%M " : " %Y ", &state->zone,
              walk->stat.mtime);
  quote_styled(out, str_from(walk->path), QUOTE_ESCAPE);
  find_format(task, out, walk->stat.type == NODE_LINK ? STR(" -> %l\n") : STR("\n"));
}
