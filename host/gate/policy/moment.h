// Dates and times of day in ISO 8601.
#pragma once

#include "base/text.h"

typedef struct {
  int64_t seconds; // in UTC if it has a zone; only differences have a meaning
  int nanoseconds;
  bool has_time, has_zone;
} Moment;

// A date, which may stop after its year or month, and may be followed by a time.
bool moment_read(AmlaBytes text, Moment *moment);
// Only a time of day.
bool moment_read_time(AmlaBytes text, Moment *moment);
