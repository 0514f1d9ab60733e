#include "lib/base/packed.h"
#include "lib/base/work.h"
#include "lib/time/calendar.h"
#include "lib/time/zone_data.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const Zone zone_utc = {.standard = {.label = "UTC"}};

static Packed packed_changes, packed_types;

void zone_boot(void) {
  packed_store(&packed_changes, zone_changes, zone_changes_size);
  packed_store(&packed_types, zone_types, zone_types_size);
}

static bool accept(const char **text, char c) {
  if (**text != c) return false;
  ++*text;
  return true;
}

static bool parse_number(const char **text, int low, int high, int *value) {
  if (!ascii_is_digit(**text)) return false;
  for (*value = 0; ascii_is_digit(**text) && *value <= high; ++*text) {
    *value = *value * 10 + (**text - '0');
  }
  return *value >= low && *value <= high;
}

// label: three or more letters | '<' text '>'
static bool parse_label(const char **text, char *label) {
  bool quoted = accept(text, '<');
  size_t len = 0;
  while (quoted ? **text && **text != '>' : ascii_is_alpha(**text)) {
    if (len == ZONE_LABEL_SIZE - 1) return false;
    label[len++] = *(*text)++;
  }
  label[len] = '\0';
  return len >= 3 && (!quoted || accept(text, '>'));
}

// time: [+-] hours [':' minutes [':' seconds]]
static bool parse_time(const char **text, int max_hours, int *time) {
  bool negative = !accept(text, '+') && accept(text, '-');
  int hours, minutes = 0, seconds = 0;
  if (!parse_number(text, 0, max_hours, &hours)) return false;
  if (accept(text, ':') && !parse_number(text, 0, 59, &minutes)) return false;
  if (accept(text, ':') && !parse_number(text, 0, 59, &seconds)) return false;
  *time = (hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
  return true;
}

// POSIX counts offsets westwards.
static bool parse_offset(const char **text, int *offset) {
  if (!parse_time(text, 24, offset)) return false;
  *offset = -*offset;
  return true;
}

// change: ',' ('M' month '.' week '.' day | 'J' day | day) ['/' time]
static bool parse_change(const char **text, ZoneChange *change) {
  if (!accept(text, ',')) return false;
  *change = (ZoneChange){.time = 2 * 3600};
  if (accept(text, 'M')) {
    change->kind = 'M';
    if (!parse_number(text, 1, 12, &change->month) || !accept(text, '.') ||
        !parse_number(text, 1, 5, &change->week) || !accept(text, '.') ||
        !parse_number(text, 0, 6, &change->day)) {
      return false;
    }
  } else {
    if (accept(text, 'J')) change->kind = 'J';
    if (!parse_number(text, change->kind == 'J', 365, &change->day)) return false;
  }
  return !accept(text, '/') || parse_time(text, 167, &change->time);
}

// rule: label offset [label [offset] [change change]]
static bool parse_rule(const char *text, Zone *zone) {
  *zone = (Zone){0};
  if (!parse_label(&text, zone->standard.label)) return false;
  if (!parse_offset(&text, &zone->standard.offset)) return false;
  if (!*text) return true;
  zone->summer = (ZoneState){.offset = zone->standard.offset + 3600, .is_dst = true};
  if (!parse_label(&text, zone->summer.label)) return false;
  if (*text && *text != ',' && !parse_offset(&text, &zone->summer.offset)) return false;
  if (!*text) text = ",M3.2.0,M11.1.0";
  return parse_change(&text, &zone->start) && parse_change(&text, &zone->end) && !*text;
}

static int compare_name(const void *key, const void *entry) {
  const Str *name = key;
  const char *candidate = zone_text + ((const ZoneName *)entry)->name;
  int order = strncasecmp(name->data, candidate, name->len);
  return order ? order : (int)name->len - (int)strlen(candidate);
}

const char *zone_find(Str name, Zone *zone) {
  const ZoneName *found = bsearch(&name, zone_names, zone_name_count, sizeof *found, compare_name);
  if (!found) return NULL;
  const ZoneHistory *history = &zone_histories[found->history];
  parse_rule(zone_text + history->rule, zone);
  zone->history = history;
  return zone_text + found->name;
}

const char *zone_name_at(size_t index) {
  return index < zone_name_count ? zone_text + zone_names[index].name : NULL;
}

Zone zone_fixed(int offset) {
  Zone zone = {.standard = {.offset = offset}};
  int minutes = abs(offset) / 60;
  snprintf(zone.standard.label, ZONE_LABEL_SIZE, "%c%02d%02d", offset < 0 ? '-' : '+', minutes / 60,
           minutes % 60);
  if (minutes % 60 == 0) zone.standard.label[3] = '\0';
  return zone;
}

bool zone_from_tz(const char *tz, Zone *zone) {
  if (tz) accept(&tz, ':');
  bool is_utc = !tz || !*tz || strcmp(tz, "UTC") == 0;
  if (!is_utc && (zone_find(str_from(tz), zone) || parse_rule(tz, zone))) return true;
  *zone = zone_utc;
  return is_utc;
}

// In local seconds since 1970.
static int64_t change_time(const ZoneChange *change, int year) {
  int64_t days;
  if (change->kind == 'M') {
    int64_t first = calendar_days(year, change->month, 1);
    int day = (change->day - calendar_weekday(first) + 7) % 7 + 7 * (change->week - 1);
    days = first + (day < calendar_month_days(year, change->month) ? day : day - 7);
  } else if (change->kind == 'J') {
    days = calendar_days(year, 1, change->day) + (change->day >= 60 && calendar_is_leap(year));
  } else {
    days = calendar_days(year, 1, change->day + 1);
  }
  return days * DAY_SECONDS + change->time;
}

static ZoneState state_by_rule(const Zone *zone, int64_t seconds) {
  if (!zone->summer.is_dst) return zone->standard;
  // As in glibc, a rule changes no clocks before 1970.
  int year = civil_at(&zone_utc, MAX(seconds + zone->standard.offset, 0)).year;
  int64_t start = change_time(&zone->start, year) - zone->standard.offset;
  int64_t end = change_time(&zone->end, year) - zone->summer.offset;
  bool summer = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
  return summer ? zone->summer : zone->standard;
}

static int64_t packed_change(const ZoneHistory *history, size_t index) {
  const uint8_t *bytes = zone_changes + (history->first_change + index) * ZONE_CHANGE_SIZE;
  int64_t packed = 0;
  for (int i = 0; i < ZONE_CHANGE_SIZE; i++) packed = packed << 8 | bytes[i];
  return packed;
}

ZoneState zone_state_at(const Zone *zone, int64_t seconds) {
  const ZoneHistory *history = zone->history;
  if (!history || !history->change_count || seconds >= history->last_change)
    return state_by_rule(zone, seconds);
  packed_restore(&packed_changes);
  packed_restore(&packed_types);
  size_t passed = 0, high = history->change_count;
  while (passed < high) {
    size_t middle = (passed + high) / 2;
    int64_t instant = (packed_change(history, middle) >> ZONE_TYPE_BITS) - ZONE_CHANGE_BIAS;
    if (instant <= seconds)
      passed = middle + 1;
    else
      high = middle;
  }
  int64_t index = passed ? packed_change(history, passed - 1) % (1 << ZONE_TYPE_BITS) : 0;
  const ZoneType *type = &zone_types[history->first_type + index];
  ZoneState state = {.offset = type->offset, .is_dst = type->is_dst};
  const char *label = zone_text + type->label;
  memcpy(state.label, label, strnlen(label, ZONE_LABEL_SIZE - 1));
  return state;
}

int64_t zone_instant(const Zone *zone, int64_t local) {
  int before = zone_state_at(zone, local - DAY_SECONDS).offset;
  int after = zone_state_at(zone, local - before).offset;
  if (after != before && zone_state_at(zone, local - after).offset == after) return local - after;
  return local - before;
}

// As glibc does, it borrows the offset of the nearest time that fits, or else assumes an hour.
int64_t zone_instant_with_dst(const Zone *zone, int64_t local, int is_dst) {
  enum { STRIDE = 601200, STRIDES_MAX = 380 }; // a week less an hour; about seven years
  int64_t instant = zone_instant(zone, local);
  if (is_dst < 0) return instant;
  // For a skipped time, the state that counts is the earlier one, whose offset it was read with.
  bool is_skipped = instant + zone_state_at(zone, instant).offset != local;
  int64_t start = is_skipped ? instant - DAY_SECONDS : instant;
  for (int64_t turn = 0; turn <= 2 * STRIDES_MAX; turn++) {
    work_spend(1);
    int64_t strides = turn % 2 ? -(turn + 1) / 2 : turn / 2;
    ZoneState state = zone_state_at(zone, start + strides * STRIDE);
    if (state.is_dst == (is_dst > 0)) return local - state.offset;
  }
  return instant + (is_dst ? -3600 : 3600);
}
