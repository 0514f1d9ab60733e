// The system calls for clocks and calendars.
#include "kernel/process/private.h"
#include "lib/time/calendar.h"

enum { PROCESS_CLOCK = 2, THREAD_CLOCK = 3, LAST_CLOCK = 7, YEAR_MAX = 1900000000 };

Result sys_clock_gettime(Process *process, uint32_t clock, Address to) {
  if (clock > LAST_CLOCK) return failure(ERR_INVAL);
  Time now = clock_now();
  if (clock == PROCESS_CLOCK || clock == THREAD_CLOCK) {
    // It has never used quite none.
    if (!process->cpu_origin) process->cpu_origin = now - 100;
    now -= process->cpu_origin;
  }
  const int64_t parts[] = {now / TIME_SECOND, now % TIME_SECOND * 1000};
  return copy_out(process, to, parts, sizeof parts);
}

Result sys_zone(Process *process, Address name, Address address) {
  const char *text;
  AmlaZoneQuery query;
  Zone zone;
  Result failed = copy_in_text(process, name, &text);
  if (!failed) failed = copy_in(process, address, &query, sizeof query);
  if (failed) return failed;
  if (!calendar_in_range((double)query.seconds)) return failure(ERR_INVAL);
  if (!zone_from_tz(text, &zone)) return failure(ERR_NOENT);
  int64_t instant =
      query.is_local ? zone_instant_with_dst(&zone, query.seconds, query.is_dst) : query.seconds;
  ZoneState state = zone_state_at(&zone, instant);
  query.offset = query.is_local ? (int32_t)(query.seconds - instant) : state.offset;
  query.is_dst = state.is_dst;
  memcpy(query.label, state.label, sizeof state.label);
  return copy_out(process, address, &query, sizeof query);
}

static bool is_within(int32_t value, int32_t least, int32_t most) {
  return value >= least && value <= most;
}

Result sys_format_time(Process *process, Address to, uint32_t room, Address format, uint32_t size,
                       Address fields) {
  AmlaCivil given;
  Str text;
  if (copy_in(process, fields, &given, sizeof given) || copy_in_bytes(process, format, size, &text))
    return -SYS_EFAULT;
  if (!is_within(given.second, 0, 61) || !is_within(given.minute, 0, 59) ||
      !is_within(given.hour, 0, 23) || !is_within(given.day, 0, 31) ||
      !is_within(given.month, 0, 11) || !is_within(given.year, -YEAR_MAX, YEAR_MAX) ||
      !is_within(given.weekday, 0, 6) || !is_within(given.year_day, 0, 365) ||
      !is_within(given.offset, -2 * DAY_SECONDS, 2 * DAY_SECONDS))
    return failure(ERR_INVAL);
  Civil civil = {.year = given.year + 1900,
                 .month = given.month + 1,
                 .day = given.day,
                 .hour = given.hour,
                 .minute = given.minute,
                 .second = given.second,
                 .weekday = given.weekday,
                 .year_day = given.year_day,
                 .zone = {given.offset, given.is_dst > 0},
                 .hides_offset = given.is_dst < 0,
                 .epoch_shift = given.epoch_shift};
  memcpy(civil.zone.label, given.label, sizeof given.label - 1);
  Buf out = {.heap = &process->scratch};
  civil_format(&out, text, &civil);
  return offer(process, to, room, buf_view(&out));
}
