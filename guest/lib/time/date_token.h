// The words and numbers of date_parse.
#pragma once

#include "lib/time/calendar.h"

typedef enum {
  DATE_END,
  DATE_INVALID,
  DATE_UNSIGNED,
  DATE_SIGNED,
  DATE_DECIMAL, // `value` rounds down, so `nanosecond` is never negative
  DATE_MARK,    // `value` is the character
  DATE_MONTH,
  DATE_WEEKDAY,
  DATE_MERIDIAN, // `value` is 0 or 12
  DATE_ZONE,     // `value` is minutes east of UTC
  DATE_SUMMER_ZONE,
  DATE_LOCAL_ZONE, // `value` is whether the label is that of summer time
  DATE_DST,
  DATE_T,
  DATE_MONTHS, // the three units; `value` is how many of them the word stands for
  DATE_DAYS,
  DATE_SECONDS,
  DATE_ORDINAL,
  DATE_SHIFT, // "tomorrow"
  DATE_AGO
} DateTokenKind;

typedef struct {
  DateTokenKind kind;
  int64_t value;
  int nanosecond, digits;
  bool negative;
} DateToken;

// Takes the first token from `text`. The labels of `zone` in the year after `now` are local zones.
DateToken date_next_token(Str *text, const Zone *zone, int64_t now);
