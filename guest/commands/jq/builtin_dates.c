// Builtins for dates. A broken-down time is [year, month from 0, day, hour, minute, second,
// weekday, day of the year from 0].
#include "commands/jq/builtins.h"

#include "lib/time/calendar.h"

#include <math.h>

enum { IN_UTC, IN_LOCAL_ZONE };

static bool get_zone(const NativeCall *call, Zone *zone) {
  const char *tz = call->native->variant == IN_UTC ? NULL : env_get(call->jq->task->env, "TZ");
  if (zone_from_tz(tz, zone)) return true;
  jq_fail(call->jq, ZONE_UNKNOWN, tz);
  return false;
}

static Value broken_down(Heap *heap, const Civil *civil, double fraction) {
  const double fields[] = {civil->year,    civil->month - 1, civil->day,
                           civil->hour,    civil->minute,    civil->second + fraction,
                           civil->weekday, civil->year_day};
  Value array = jq_array(heap, COUNT_OF(fields));
  for (size_t i = 0; i < COUNT_OF(fields); i++) jq_array_push(heap, &array, jq_number(fields[i]));
  return array;
}

// Seconds since 1970 on the clock that shows this time. Missing fields count as in jq.
static bool read_broken_down(Value array, int64_t *seconds) {
  enum { FIELD_COUNT = 8, FIELD_MAX = 1000000000 };
  int fields[FIELD_COUNT] = {1900};
  if (!is_array(array)) return false;
  for (uint32_t i = 0; i < MIN(jq_count(array), FIELD_COUNT); i++) {
    Value field = jq_items(array)[i];
    if (!is_number(field) || isnan(as_number(field))) return false;
    double most = i == 0 ? FIELD_MAX : INT32_MAX - 1, least = i == 0 ? -FIELD_MAX : INT32_MIN;
    fields[i] = (int)MIN(MAX(as_number(field), least), most);
  }
  *seconds = civil_as_utc(&(Civil){.year = fields[0],
                                   .month = fields[1] + 1,
                                   .day = fields[2],
                                   .hour = fields[3],
                                   .minute = fields[4],
                                   .second = fields[5]});
  return true;
}

static bool read_instant(Jq *jq, Value number, int64_t *seconds) {
  if (!calendar_in_range(as_number(number))) {
    jq_fail(jq, "error converting number of seconds since epoch to datetime");
    return false;
  }
  *seconds = (int64_t)as_number(number);
  return true;
}

static Value break_down(NativeCall *call) {
  Zone zone;
  int64_t seconds;
  if (!is_number(call->input))
    return jq_fail(call->jq, "%s() requires numeric inputs", call->native->name);
  if (!get_zone(call, &zone) || !read_instant(call->jq, call->input, &seconds)) return JQ_NONE;
  Civil civil = civil_at(&zone, seconds);
  double exact = as_number(call->input);
  return broken_down(call->jq->heap, &civil, exact - floor(exact));
}

static Value make_time(NativeCall *call) {
  int64_t seconds;
  if (!is_array(call->input)) return jq_fail(call->jq, "mktime requires array inputs");
  if (!read_broken_down(call->input, &seconds))
    return jq_fail(call->jq, "mktime requires parsed datetime inputs");
  return jq_number((double)seconds);
}

static Value format_time(NativeCall *call) {
  Jq *jq = call->jq;
  Zone zone;
  int64_t seconds;
  if (!get_zone(call, &zone)) return JQ_NONE;
  if (is_number(call->input)) {
    if (!read_instant(jq, call->input, &seconds)) return JQ_NONE;
  } else if (is_array(call->input) && !is_string(call->args[0])) {
    seconds = 0;
  } else if (read_broken_down(call->input, &seconds)) {
    seconds = zone_instant(&zone, seconds);
  } else {
    return jq_fail(jq, "%s/1 requires parsed datetime inputs", call->native->name);
  }
  if (!is_string(call->args[0]))
    return jq_fail(jq, "%s/1 requires a string format", call->native->name);
  Civil civil = civil_at(&zone, seconds);
  if (call->native->variant == IN_UTC) memcpy(civil.zone.label, "GMT", sizeof "GMT");
  work_spend(as_string(call->args[0])->len);
  civil_format(jq_text_begin(jq), as_str(call->args[0]), &civil);
  return jq_string_repaired(jq->heap, buf_view(&jq->scratch));
}

static Value parse_time(NativeCall *call) {
  Jq *jq = call->jq;
  Value format = call->args[0];
  if (!is_string(call->input) || !is_string(format))
    return jq_fail(jq, "strptime/1 requires string inputs and arguments");
  // The impossible weekday and day of the year are what jq shows when no date was read.
  Civil civil = {.year = 1900, .month = 1, .weekday = 8, .year_day = 367};
  Str rest = as_str(call->input);
  work_spend((uint32_t)(rest.len + as_string(format)->len) / 4);
  if (!civil_scan(&rest, as_str(format), &civil) || (rest.len > 0 && !ascii_is_space(rest.data[0])))
    return jq_fail(jq, "date \"%r\" does not match format \"%r\"", call->input, format);
  Value time = broken_down(jq->heap, &civil, 0);
  if (rest.len > 0) jq_array_push(jq->heap, &time, jq_string(jq->heap, rest));
  return time;
}

static Value now(NativeCall *call) {
  (void)call;
  return jq_number((double)clock_now() / TIME_SECOND);
}

const Native jq_date_natives[] = {
    NATIVE("now", 0, now),
    NATIVE("mktime", 0, make_time),
    NATIVE("strptime", 1, parse_time),
    NATIVE_VARIANT("gmtime", 0, break_down, IN_UTC),
    NATIVE_VARIANT("localtime", 0, break_down, IN_LOCAL_ZONE),
    NATIVE_VARIANT("strftime", 1, format_time, IN_UTC),
    NATIVE_VARIANT("strflocaltime", 1, format_time, IN_LOCAL_ZONE),
    {.name = ""},
};
