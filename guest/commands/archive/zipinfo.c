#include "commands/archive/zip_format.h"
#include "kernel/command.h"
#include "lib/text/glob.h"
#include "lib/text/mode.h"

#include <inttypes.h>

// Info-ZIP's.
enum { STATUS_NO_ARCHIVE = 9, STATUS_USAGE = 10, STATUS_NO_MATCH = 11 };
enum { DOS_READ_ONLY = 1, DOS_FOLDER = 16, DOS_ARCHIVE = 32 };

typedef enum { FORMAT_DEFAULT, FORMAT_NAMES, FORMAT_SHORT, FORMAT_LONG } Format;

typedef struct {
  Format format;
  bool header, totals, sortable_times;
} State;

static const Option options[] = {
    OPT_CHOICE('1', NULL, format, FORMAT_NAMES, "list only the names"),
    OPT_CHOICE('s', NULL, format, FORMAT_SHORT, "list as `ls -l` does (default)"),
    OPT_CHOICE('l', NULL, format, FORMAT_LONG, "add the compressed sizes"),
    OPT_FLAG('h', NULL, header, "print the header"),
    OPT_FLAG('t', NULL, totals, "print the totals"),
    OPT_FLAG('T', NULL, sortable_times, "print times as yyyymmdd.hhmmss"),
    {0}};

static Flow start(Task *task) {
  task->feed->count = 1;
  return task->argc ? FLOW_ON : command_usage_error(task, "no archive was given");
}

static Flow unreadable(Task *task, const char *path, Err err) {
  return command_error(task, STATUS_NO_ARCHIVE, "cannot find or open %s: %s", path, err_text(err));
}

static void append_details(Buf *out, const State *state, const ZipEntry *entry, const Zone *zone) {
  char letters[10];
  mode_letters(letters, entry->mode);
  uint8_t dos = entry->dos_attributes;
  if (entry->system == ZIP_SYSTEM_UNIX)
    buf_printf(out, "%c%s", "?pc?d?b?-?l?s???"[entry->mode >> 12], letters);
  else
    buf_printf(out, "%cr%c%c%c--   ", dos & DOS_FOLDER ? 'd' : '-', dos & DOS_READ_ONLY ? '-' : 'w',
               dos & DOS_FOLDER ? 'x' : '-', dos & DOS_ARCHIVE ? 'a' : '-');
  const char *system = entry->system == ZIP_SYSTEM_UNIX ? "unx" : entry->from_dos ? "fat" : "???";
  buf_printf(out, " %2d.%d %s %8" PRIu64 " %c%c", entry->version / 10, entry->version % 10, system,
             entry->size, "btBT"[entry->is_text + 2 * entry->encrypted],
             "-xlX"[entry->has_extras + 2 * entry->has_trailer]);
  if (state->format == FORMAT_LONG) buf_printf(out, " %8zu", entry->data.len);
  if (entry->method == ZIP_DEFLATED)
    buf_printf(out, " def%c", "NXFS"[entry->level]);
  else
    buf_printf(out, entry->method == ZIP_STORED ? " stor" : " u%03d", entry->method);
  Civil civil = civil_at(zone, entry->mtime);
  civil_format(out, state->sortable_times ? STR(" %Y%m%d.%H%M%S ") : STR(" %y-%b-%d %R "), &civil);
}

static bool is_wanted(const Task *task, Str name) {
  for (int i = 1; i < task->argc; i++)
    if (glob_match(str_from(task->argv[i]), name, 0)) return true;
  return task->argc == 1;
}

static Flow list(Task *task, const Input *inputs, size_t count) {
  const State *state = task->state;
  Zone zone;
  const char *tz = env_get(task->env, "TZ");
  if (!zone_from_tz(tz, &zone)) return command_error(task, STATUS_USAGE, ZONE_UNKNOWN, tz);
  ZipEntries entries = {0};
  if (!zip_read(&task->heap, inputs->data, &zone, &entries))
    return command_error(task, STATUS_NO_ARCHIVE, "%s is not a zip file, or is damaged", inputs->path);
  bool is_bare = state->format == FORMAT_NAMES;
  bool lists = state->format || task->argc > 1 || !(state->header || state->totals);
  bool is_whole = lists && task->argc == 1;
  if (!is_bare && (state->header || is_whole))
    out_printf(task, "Archive:  %s\nZip file size: %zu bytes, number of entries: %zu\n",
               inputs->path, inputs->data.len, entries.count);
  uint64_t size = 0, stored = 0;
  count = 0;
  for (size_t i = 0; i < entries.count && !work_interrupted(40); i++) {
    const ZipEntry *entry = &entries.items[i];
    if (!is_wanted(task, entry->name)) continue;
    count++;
    size += entry->size;
    stored += entry->data.len;
    if (lists && !is_bare) append_details(&task->out, state, entry, &zone);
    if (lists) out_line(task, entry->name, '\n');
  }
  if (!is_bare && (state->totals || is_whole))
    out_printf(task,
               "%zu file%s, %" PRIu64 " bytes uncompressed, %" PRIu64 " bytes compressed:  %.1f%%\n",
               count, count == 1 ? "" : "s", size, stored,
               size ? 100 * ((double)size - (double)stored) / (double)size : 0);
  if (count || task->argc == 1) return FLOW_EXIT;
  return command_error(task, STATUS_NO_MATCH, "caution: filename not matched:  %s", task->argv[1]);
}

const Command cmd_zipinfo = {.name = "zipinfo",
                             .usage = "[OPTION]... ARCHIVE [GLOB]...",
                             .summary = "List a zip archive in detail",
                             .options = options,
                             .state_size = sizeof(State),
                             .usage_status = STATUS_USAGE,
                             .start = start,
                             .unreadable = unreadable,
                             .whole = list};
