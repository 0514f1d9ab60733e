// Dates, in Go's layouts: a layout shows how "Mon Jan 2 15:04:05 MST 2006" would be written.
#pragma once

#include "node.h"

typedef struct {
  int64_t seconds; // since 1970
  int32_t nanoseconds, offset;
  char zone[8];
} Instant;

// An empty layout is RFC 3339, or for reading also a date alone.
bool date_parse(Str text, Str layout, Instant *instant);
Str date_format(Instant instant, Str layout);
// The forms that make a plain YAML scalar a timestamp.
bool timestamp_parse(Str text, Instant *instant);

bool node_is_date(const Node *node, Str layout);
// `duration` is such as "1h30m".
Str date_shifted(Str date, Str duration, int sign, Str layout);
