// Dates as GNU `date -d` reads them: "2024-03-05 14:07", "last friday", "3 days ago",
// "@1700000000".
#pragma once

#include "lib/time/calendar.h"
#include "lib/time/clock.h"

typedef struct {
  int64_t seconds;
  int nanosecond;
} Instant;

static inline Instant instant_from_time(Time time) {
  int64_t seconds = floor_divide(time, TIME_SECOND);
  return (Instant){seconds, (int)(time - seconds * TIME_SECOND) * 1000};
}

// False if it is out of range.
bool instant_to_time(Instant instant, Time *result);

// `zone` holds for text that names none. False if the date is invalid.
bool date_parse(Str text, const Zone *zone, Time now, Instant *result);
// The same as a file's time.
bool date_parse_time(Str text, const Zone *zone, Time now, Time *result);
