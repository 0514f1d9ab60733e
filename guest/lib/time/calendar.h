// Dates and times in the proleptic Gregorian calendar, time zones, and their text in the C locale.
// Instants are seconds since 1970 in UTC, without leap seconds.
#pragma once

#include "lib/base/buf.h"

// The instants whose years fit a Civil. Check a script's number with calendar_in_range first.
#define CALENDAR_SECONDS_MAX INT64_C(60000000000000000)
static inline bool calendar_in_range(double seconds) {
  return seconds >= -(double)CALENDAR_SECONDS_MAX && seconds <= (double)CALENDAR_SECONDS_MAX;
}

enum { DAY_SECONDS = 86400, ZONE_LABEL_SIZE = 16 };

// What clocks in a zone are set to at some instant.
typedef struct {
  int offset; // seconds east of UTC
  bool is_dst;
  char label[ZONE_LABEL_SIZE]; // "CEST"
} ZoneState;

typedef struct {
  int year, month, day; // months and days count from 1
  int hour, minute, second, nanosecond;
  int weekday, year_day; // Sunday is 0, and so is January 1
  ZoneState zone;
  // For C's struct tm, whose offset may be unknown, or not the one that %s goes by.
  bool hides_offset;
  int epoch_shift;
} Civil;

// When a POSIX TZ string changes the clocks: Mm.w.d, Jn or n, by `kind` 'M', 'J' or 0.
typedef struct {
  char kind;
  int month, week, day, time;
} ZoneChange;

// A plain value that owns nothing. Its fields are private.
typedef struct {
  const struct ZoneHistory *history;
  ZoneState standard, summer; // in force after the history
  ZoneChange start, end;
} Zone;

extern const Zone zone_utc;

void zone_boot(void);

// An IANA name, in any case. Returns the name as the database spells it, or NULL.
const char *zone_find(Str name, Zone *zone);
// The IANA names in order, then NULL.
const char *zone_name_at(size_t index);
Zone zone_fixed(int offset);
// The value of TZ: NULL or empty for UTC, an IANA name, or a POSIX string. If it is none of these,
// gives UTC and returns false; report that with ZONE_UNKNOWN rather than print a wrong time.
bool zone_from_tz(const char *tz, Zone *zone);
#define ZONE_UNKNOWN "unknown time zone '%s'; use a name such as America/New_York"
ZoneState zone_state_at(const Zone *zone, int64_t seconds);

static inline int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
bool calendar_is_leap(int64_t year);
int calendar_month_days(int64_t year, int month);
// Days since 1970. The month and the day may lie outside their ranges, and carry.
int64_t calendar_days(int64_t year, int64_t month, int64_t day);
int calendar_weekday(int64_t days);
// `month` counts from 1, and `weekday` from Sunday as 0.
const char *calendar_month_name(int month);
const char *calendar_weekday_name(int weekday);

// Like localtime. `nanosecond` is 0.
Civil civil_at(const Zone *zone, int64_t seconds);
// Like timegm: reads only year to second, which may lie outside their ranges.
int64_t civil_as_utc(const Civil *civil);
// Like mktime: the instant at which the zone's clocks show `local`, a result of civil_as_utc. Of a
// time that occurs twice it gives the first. A skipped time is read with the earlier offset.
int64_t zone_instant(const Zone *zone, int64_t local);
// The same, given mktime's tm_isdst: unless that is negative, it says which offset to use.
int64_t zone_instant_with_dst(const Zone *zone, int64_t local, int is_dst);

// glibc's strftime, with flags and widths.
void civil_format(Buf *out, Str format, const Civil *civil);
// The one in date and ls, which adds %N, %q, %:z and the flag +, and gives a year four digits.
void civil_format_as_date(Buf *out, Str format, const Civil *civil);

// glibc's strptime. Sets only the fields that the format names (%z sets `zone.offset`, and %s
// gives UTC), and `weekday` and `year_day` if it names part of a date. Leaves the unread text in
// `text`. False if the text does not match.
bool civil_scan(Str *text, Str format, Civil *civil);
