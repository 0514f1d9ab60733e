#include "commands/archive/zip_format.h"
#include "kernel/command.h"
#include "lib/text/glob.h"
#include "lib/text/mode.h"

#include <inttypes.h>

enum { DOS_READ_ONLY = 1, DOS_FOLDER = 16, DOS_ARCHIVE = 32 };

typedef enum { FORMAT_DEFAULT, FORMAT_NAMES, FORMAT_SHORT, FORMAT_LONG } Format;

typedef struct {
  Format format;
  bool header, totals, sortable_times;
  Zone zone;
} State;

static const Option options[] = {
    OPT_CHOICE('1', NULL, format, FORMAT_NAMES, "only the names"),
    OPT_CHOICE('s', NULL, format, FORMAT_SHORT, NULL),
    OPT_CHOICE('l', NULL, format, FORMAT_LONG, "with the compressed sizes"),
    OPT_FLAG('h', NULL, header, "the header"),
    OPT_FLAG('t', NULL, totals, "the totals"),
    OPT_FLAG('T', NULL, sortable_times, "times as yyyymmdd.hhmmss"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc == 0) return command_usage_error(task, "no archive was given");
  const char *tz = env_get(task->env, "TZ");
  if (!zone_from_tz(tz, &state->zone))
    return command_error(task, ZIP_STATUS_USAGE, ZONE_UNKNOWN, tz);
  task->feed->count = 1;
  return FLOW_ON;
}

static void append_mode(Buf *out, const ZipEntry *entry) {
  if (entry->system == ZIP_SYSTEM_UNIX) {
    char letters[10];
    mode_letters(letters, entry->mode);
    buf_printf(out, "%c%s", "?pc?d?b?-?l?s???"[entry->mode >> 12], letters);
    return;
  }
  bool is_folder = entry->dos_flags & DOS_FOLDER;
  buf_printf(out, "%cr%c%c%c--   ", "-d"[is_folder], entry -> dos_flags &DOS_READ_ONLY ? '-' : 'w',
             "-x"[is_folder], entry -> dos_flags &DOS_ARCHIVE ? 'a' : '-');
}

static void append_details(Buf *out, const State *state, const ZipEntry *entry) {
  append_mode(out, entry);
  const char *system = entry->system == ZIP_SYSTEM_DOS ? "fat" : "???";
  buf_printf(out, " %2d.%d %s %8" PRIu64 " %c%c", entry->version / 10, entry->version % 10,
             entry->system == ZIP_SYSTEM_UNIX ? "unx" : system, entry->size,
             "btBT"[entry->is_text + 2 * entry->encrypted],
             "-xlX"[entry->has_extras + 2 * entry->has_trailer]);
  if (state->format == FORMAT_LONG) buf_printf(out, " %8zu", entry->data.len);
  if (entry->method == ZIP_DEFLATED)
    buf_printf(out, " def%c", "NXFS"[entry->level]);
  else
    buf_printf(out, entry->method == ZIP_STORED ? " stor" : " u%03d", entry->method);
  Civil civil = civil_at(&state->zone, entry->mtime);
  civil_format(out, state->sortable_times ? STR(" %Y%m%d.%H%M%S ") : STR(" %y-%b-%d %R "), &civil);
}

static bool is_wanted(char **globs, Str name) {
  for (char **glob = globs; *glob; glob++) {
    if (glob_match(str_from(*glob), name, 0)) return true;
  }
  return !*globs;
}

static Flow list(Task *task, const Input *inputs, size_t input_count) {
  const State *state = task->state;
  (void)input_count;
  ZipEntries entries = {0};
  if (!zip_read(&task->heap, inputs->data, &state->zone, &entries))
    return command_error(task, ZIP_STATUS_NO_ARCHIVE, ZIP_DAMAGED, inputs->path);
  char **globs = task->argv + 1;
  bool is_bare = state->format == FORMAT_NAMES;
  bool lists = state->format || *globs || !(state->header || state->totals);
  bool is_whole = lists && !*globs;
  if (!is_bare && (state->header || is_whole)) {
    out_printf(task, "Archive:  %s\nZip file size: %zu bytes, number of entries: %zu\n",
               inputs->path, inputs->data.len, entries.count);
  }
  size_t count = 0;
  uint64_t size = 0, stored = 0;
  for (size_t i = 0; i < entries.count && !work_interrupted(100); i++) {
    const ZipEntry *entry = &entries.items[i];
    if (!is_wanted(globs, entry->name)) continue;
    count++;
    size += entry->size;
    stored += entry->data.len;
    if (lists && !is_bare) append_details(&task->out, state, entry);
    if (lists) out_line(task, entry->name, '\n');
  }
  if (!is_bare && (state->totals || is_whole)) {
    out_printf(
        task, "%zu file%s, %" PRIu64 " bytes uncompressed, %" PRIu64 " bytes compressed:  %.1f%%\n",
        count, count == 1 ? "" : "s", size, stored, zip_percent_saved(size, stored));
  }
  if (count > 0 || !*globs) return FLOW_EXIT;
  return command_error(task, ZIP_STATUS_NO_MATCH, ZIP_NOT_MATCHED, *globs);
}

const Command cmd_zipinfo = {.name = "zipinfo",
                             .usage = "[OPTION]... ARCHIVE [GLOB]...",
                             .summary = "List a zip archive in detail",
                             .options = options,
                             .state_size = sizeof(State),
                             .usage_status = ZIP_STATUS_USAGE,
                             .start = start,
                             .unreadable = zip_unreadable,
                             .whole = list};
