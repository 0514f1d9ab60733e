// The IANA time zone database, as build-support/generate_zones.py lays it out. Text is given as
// offsets into zone_text.
#pragma once

#include "lib/base/heap.h"

typedef struct {
  int32_t offset;
  uint16_t label;
  bool is_dst;
} ZoneType;

// A change is five bytes, the highest first: its instant plus ZONE_CHANGE_BIAS, then five bits that
// count from `first_type`. The first type holds before any change, and `rule` after the last.
enum { ZONE_CHANGE_SIZE = 5, ZONE_TYPE_BITS = 5 };
#define ZONE_CHANGE_BIAS (INT64_C(1) << 34)

typedef struct ZoneHistory {
  uint16_t first_change, change_count, first_type, rule;
  int64_t last_change; // so that the present needs only the rule
} ZoneHistory;

typedef struct {
  uint16_t name, history;
} ZoneName;

extern const char zone_text[];
extern const uint8_t zone_changes[];
extern const ZoneType zone_types[];
extern const ZoneHistory zone_histories[];
extern const ZoneName zone_names[]; // sorted in lower case
extern const size_t zone_name_count, zone_changes_size, zone_types_size;
