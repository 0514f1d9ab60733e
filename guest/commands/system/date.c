#include "commands/kit/file_info.h"
#include "kernel/command.h"
#include "lib/time/date_parse.h"

typedef struct {
  const char *date, *reference, *format;
  char *file;
  bool utc;
  Zone zone;
} State;

typedef struct {
  const char *name, *format;
} Precision;

static bool set_format(Task *task, const char *format) {
  State *state = task->state;
  if (state->format) {
    command_error(task, 1, "multiple output formats specified");
    return false;
  }
  state->format = format;
  return true;
}

static bool set_precision(Task *task, const char *option, const Precision *choices,
                          const char *value) {
  for (; choices->name; choices++) {
    if (str_starts(str_from(choices->name), str_from(value)))
      return set_format(task, choices->format);
  }
  command_usage_error(task, "invalid argument ‘%s’ for ‘--%s’", value, option);
  return false;
}

static bool use_iso(Task *task, const char *value) {
  static const Precision choices[] = {{"date", "%Y-%m-%d"},
                                      {"hours", "%Y-%m-%dT%H%:z"},
                                      {"minutes", "%Y-%m-%dT%H:%M%:z"},
                                      {"seconds", "%Y-%m-%dT%H:%M:%S%:z"},
                                      {"ns", "%Y-%m-%dT%H:%M:%S,%N%:z"},
                                      {0}};
  return set_precision(task, "iso-8601", choices, value ? value : "");
}

static bool use_rfc_3339(Task *task, const char *value) {
  static const Precision choices[] = {{"date", "%Y-%m-%d"},
                                      {"seconds", "%Y-%m-%d %H:%M:%S%:z"},
                                      {"ns", "%Y-%m-%d %H:%M:%S.%N%:z"},
                                      {0}};
  return set_precision(task, "rfc-3339", choices, value);
}

static bool use_email(Task *task, const char *value) {
  (void)value;
  return set_format(task, "%a, %d %b %Y %H:%M:%S %z");
}

static bool refuse_to_set(Task *task, const char *value) {
  (void)value;
  command_error(task, 1, "cannot set date: %s", err_text(ERR_PERM));
  return false;
}

static const Option options[] = {
    OPT_TEXT('d', "date", "STRING", date, "show this time instead of the present"),
    OPT_TEXT('f', "file", "FILE", file, "like --date, for each line of FILE"),
    OPT_TEXT('r', "reference", "FILE", reference, "show when FILE was last modified"),
    OPT_CALL('I', "iso-8601", "[FMT]", use_iso,
             "ISO 8601, to the date, hours, minutes, seconds or ns"),
    OPT_CALL('R', "rfc-email", NULL, use_email, "as in an email's header"),
    OPT_CALL(0, "rfc-2822", NULL, use_email, NULL),
    OPT_CALL(0, "rfc-822", NULL, use_email, NULL),
    OPT_CALL(0, "rfc-3339", "FMT", use_rfc_3339, "RFC 3339, to the date, seconds or ns"),
    OPT_FLAG('u', "utc", utc, "use UTC instead of $TZ"),
    OPT_FLAG(0, "universal", utc, NULL),
    OPT_CALL('s', "set", "STRING", refuse_to_set, NULL),
    {0}};

static void show(Task *task, Instant instant) {
  State *state = task->state;
  Civil civil = civil_at(&state->zone, instant.seconds);
  civil.nanosecond = instant.nanosecond;
  civil_format_as_date(&task->out, str_from(state->format), &civil);
  out_byte(task, '\n');
}

static Flow show_text(Task *task, Str text) {
  State *state = task->state;
  Instant instant;
  if (date_parse(text, &state->zone, clock_now(), &instant))
    show(task, instant);
  else
    command_error(task, 1, "invalid date ‘%.*s’", STR_ARG(text));
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  int sources = (state->date != NULL) + (state->file != NULL) + (state->reference != NULL);
  if (sources > 1) {
    return command_usage_error(task,
                               "the options to specify dates for printing are mutually exclusive");
  }
  if (task->argc > 1) return command_usage_error(task, "extra operand ‘%s’", task->argv[1]);
  if (task->argc == 1 && task->argv[0][0] != '+') {
    return command_usage_error(task, "the argument ‘%s’ lacks a leading '+'", task->argv[0]);
  }
  if (task->argc == 1 && !set_format(task, task->argv[0] + 1)) return FLOW_EXIT;
  if (!state->format) state->format = "%a %b %e %H:%M:%S %Z %Y";

  const char *tz = state->utc ? NULL : env_get(task->env, "TZ");
  if (!zone_from_tz(tz, &state->zone)) return command_error(task, 1, ZONE_UNKNOWN, tz);
  if (state->file) {
    task->feed->paths = &state->file;
    task->feed->count = 1;
    return FLOW_ON;
  }
  if (state->date) {
    show_text(task, str_from(state->date));
  } else if (state->reference) {
    Stat stat;
    Err err = task_stat(task, state->reference, &stat);
    if (err) return command_error(task, 1, "%s: %s", state->reference, err_text(err));
    show(task, file_time(&stat, 'm'));
  } else {
    show(task, instant_from_time(clock_now()));
  }
  return FLOW_EXIT;
}

const Command cmd_date = {.name = "date",
                          .usage = "[OPTION]... [+FORMAT]",
                          .summary = "print a date and time",
                          .options = options,
                          .state_size = sizeof(State),
                          .start = start,
                          .line = show_text};
