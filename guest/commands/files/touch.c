#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "lib/time/date_parse.h"

typedef struct {
  const char *date, *stamp, *reference;
  bool access, modify, no_create, no_follow;
} State;

static bool choose_time(Task *task, const char *value) {
  State *state = task->state;
  int choice = argument_choice(task, "--time", value, "mtime modify atime access use");
  *(choice < 2 ? &state->modify : &state->access) = true;
  return choice >= 0;
}

static const Option options[] = {
    OPT_FLAG('a', NULL, access, "change only the time of access"),
    OPT_FLAG('m', NULL, modify, "change only the time of modification"),
    OPT_CALL(0, "time", "WORD", choose_time, "atime or mtime"),
    OPT_FLAG('c', "no-create", no_create, "create no files"),
    OPT_FLAG('h', "no-dereference", no_follow, "change symbolic links themselves"),
    OPT_TEXT('d', "date", "DATE", date, "use this time, as `date -d` reads it"),
    OPT_TEXT('t', NULL, "STAMP", stamp, "use [[CC]YY]MMDDhhmm[.ss]"),
    OPT_TEXT('r', "reference", "FILE", reference, "use FILE's times"),
    OPT_NO_EFFECT('f', NULL, NULL, NULL),
    {0}};

// Rewrites a stamp as a date, which date_parse then checks.
static const char *date_of_stamp(Task *task, const char *stamp, const Zone *zone, Time now) {
  size_t digits = strspn(stamp, "0123456789");
  const char *rest = stamp + digits;
  if (digits != 8 && digits != 10 && digits != 12) return NULL;
  if (rest[0] && (rest[0] != '.' || strlen(rest) != 3)) return NULL;
  Buf date = {.heap = &task->heap};
  if (digits == 8) append_time(&date, "%Y", zone, now);
  if (digits == 10) buf_text(&date, strncmp(stamp, "69", 2) < 0 ? "20" : "19");
  buf_str(&date, str_span(stamp, rest - 8));
  buf_printf(&date, "-%.2s-%.2s %.2s:%.2s:%s", rest - 8, rest - 6, rest - 4, rest - 2,
             rest[0] ? rest + 1 : "00");
  return buf_cstr(&date);
}

static Err examine(Task *task, const char *path, Stat *stat) {
  const State *state = task->state;
  return state->no_follow ? vfs_lstat(&task->place, path, stat) : task_stat(task, path, stat);
}

// A relative date counts from `time`.
static bool apply_date(const char *date, const Zone *zone, Time *time, uint16_t *nanoseconds) {
  Instant instant;
  if (!date_parse(str_from(date), zone, *time, &instant)) return false;
  *nanoseconds = (uint16_t)(instant.nanosecond % 1000);
  return instant_to_time(instant, time);
}

static bool choose_times(Task *task, Stat *times) {
  State *state = task->state;
  times->atime = times->mtime = clock_now();
  if (state->reference) {
    Err err = examine(task, state->reference, times);
    if (err) return report_failure(task, "failed to get attributes of", state->reference, err);
  }
  if (!state->date && !state->stamp) return true;
  Zone zone;
  if (!task_zone(task, &zone)) return false;
  const char *date =
      state->date ? state->date : date_of_stamp(task, state->stamp, &zone, times->mtime);
  if (date && apply_date(date, &zone, &times->atime, &times->atime_ns) &&
      apply_date(date, &zone, &times->mtime, &times->mtime_ns))
    return true;
  command_error(task, 1, "invalid date format %s",
                quoted_value(task, state->date ? state->date : state->stamp));
  return false;
}

static void touch(Task *task, const char *path, const Stat *times) {
  State *state = task->state;
  Stat stat;
  Err err = examine(task, path, &stat);
  if (err == ERR_NOENT && state->no_create) return;
  if (err == ERR_NOENT && !state->no_follow) {
    File *file = NULL;
    err = task_open(task, path, OPEN_WRITE | OPEN_CREATE, &file);
    if (!err) file_stat(file, &stat);
    if (!err) task_close(task, file);
  }
  if (!err && stat.type != NODE_DEVICE && stat.type != NODE_PIPE) {
    const Stat *access = state->access || !state->modify ? times : &stat;
    const Stat *modify = state->modify || !state->access ? times : &stat;
    Stat chosen = {.atime = access->atime,
                   .atime_ns = access->atime_ns,
                   .mtime = modify->mtime,
                   .mtime_ns = modify->mtime_ns};
    err = state->no_follow ? vfs_copy_times(&task->place, path, false, &chosen)
                           : task_set_times(task, path, &chosen);
  }
  if (err) report_failure(task, "cannot touch", path, err);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->stamp && (state->date || state->reference))
    return command_usage_error(task, "cannot specify times from more than one source");
  Stat times = {0};
  if (!choose_times(task, &times)) return FLOW_EXIT;
  if (task->argc == 0) return command_usage_error(task, "missing file operand");
  for (int i = 0; i < task->argc && !work_interrupted(50); i++)
    touch(task, strcmp(task->argv[i], "-") == 0 ? "/dev/stdout" : task->argv[i], &times);
  return FLOW_EXIT;
}

const Command cmd_touch = {.name = "touch",
                           .usage = "[OPTION]... FILE...",
                           .summary = "create files, or change their times",
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};
