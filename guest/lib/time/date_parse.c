#include "lib/time/date_parse.h"

#include "lib/base/work.h"
#include "lib/time/date_token.h"

#include <stdlib.h>

enum { LOOKAHEAD = 3, BILLION = 1000000000 };

// What the text says. The date and time start as the present.
typedef struct {
  Str text;
  const Zone *zone;
  int64_t now;
  DateToken ahead[LOOKAHEAD];
  bool failed;

  int64_t year, month, day, hour, minute, second;
  int nanosecond, year_digits;
  int weekday, offset;
  int64_t weekday_ordinal;
  int is_dst; // -1 if either will do
  struct {
    int64_t months, days, seconds, nanoseconds;
  } relative;
  int dates, times, weekdays, zones, local_zones; // how many of each were read
  bool has_relative;
} Parser;

static DateToken take(Parser *parser) {
  DateToken token = parser->ahead[0];
  memmove(parser->ahead, parser->ahead + 1, sizeof token * (LOOKAHEAD - 1));
  parser->ahead[LOOKAHEAD - 1] = date_next_token(&parser->text, parser->zone, parser->now);
  return token;
}

static bool at(const Parser *parser, DateTokenKind kind) { return parser->ahead[0].kind == kind; }

static bool is_unit(DateToken token) {
  return token.kind == DATE_MONTHS || token.kind == DATE_DAYS || token.kind == DATE_SECONDS;
}

static bool accept_mark(Parser *parser, char mark) {
  if (!at(parser, DATE_MARK) || parser->ahead[0].value != mark) return false;
  take(parser);
  return true;
}

static DateToken expect(Parser *parser, DateTokenKind kind) {
  parser->failed |= !at(parser, kind);
  return take(parser);
}

static void add_scaled(Parser *parser, int64_t *total, int64_t count, int64_t scale,
                       int64_t limit) {
  if (llabs(count) > limit / llabs(scale))
    parser->failed = true;
  else
    *total += count * scale;
  parser->failed |= llabs(*total) > limit;
}

// relative: count unit ['ago' | 'hence']
static void parse_relative(Parser *parser, DateToken count, bool may_reverse) {
  DateToken unit = take(parser);
  int64_t direction = may_reverse && at(parser, DATE_AGO) ? take(parser).value : 1;
  int64_t scale = unit.value * direction;
  parser->has_relative = true;
  if (!is_unit(unit)) {
    parser->failed = true;
  } else if (unit.kind == DATE_SECONDS) {
    add_scaled(parser, &parser->relative.seconds, count.value, scale, CALENDAR_SECONDS_MAX);
    parser->relative.nanoseconds += count.nanosecond * direction;
  } else {
    int64_t *total = unit.kind == DATE_DAYS ? &parser->relative.days : &parser->relative.months;
    add_scaled(parser, total, count.value, scale, INT32_MAX);
  }
  parser->failed |= count.kind == DATE_DECIMAL && (unit.kind != DATE_SECONDS || unit.value != 1);
}

// offset: signed [':' unsigned]
static int parse_offset(Parser *parser) {
  DateToken hours = expect(parser, DATE_SIGNED);
  int64_t minutes = llabs(hours.value) * 60;
  if (accept_mark(parser, ':'))
    minutes += expect(parser, DATE_UNSIGNED).value;
  else if (hours.digits > 2)
    minutes = llabs(hours.value) / 100 * 60 + llabs(hours.value) % 100;
  if (minutes <= (int64_t)24 * 60) return (int)minutes * (hours.negative ? -60 : 60);
  parser->failed = true;
  return 0;
}

static void set_time(Parser *parser, int64_t hour, int64_t minute) {
  parser->times++;
  parser->hour = hour;
  parser->minute = minute;
  parser->second = parser->nanosecond = 0;
}

// time: unsigned [':' unsigned [':' seconds]] [meridian | offset]
static void parse_time(Parser *parser, DateToken hour, bool is_iso) {
  set_time(parser, hour.value, 0);
  if (accept_mark(parser, ':')) {
    parser->minute = expect(parser, DATE_UNSIGNED).value;
    if (accept_mark(parser, ':')) {
      DateToken second = at(parser, DATE_DECIMAL) ? take(parser) : expect(parser, DATE_UNSIGNED);
      parser->second = second.value;
      parser->nanosecond = second.nanosecond;
    }
  } else if (is_iso && !at(parser, DATE_SIGNED)) {
    parser->failed = true;
  }
  if (at(parser, DATE_MERIDIAN) && !is_iso) {
    parser->failed |= hour.value < 1 || hour.value > 12;
    parser->hour = hour.value % 12 + take(parser).value;
  } else if (at(parser, DATE_SIGNED)) {
    parser->zones++;
    parser->offset = parse_offset(parser);
  }
}

// zone: name ['DST' | relative | offset]
static void parse_zone(Parser *parser, DateToken name) {
  parser->zones++;
  parser->offset = (int)name.value * 60;
  if (name.kind == DATE_SUMMER_ZONE) return;
  if (at(parser, DATE_SIGNED) && is_unit(parser->ahead[1])) {
    parse_relative(parser, take(parser), false);
  } else if (name.kind == DATE_ZONE && at(parser, DATE_SIGNED)) {
    parser->offset += parse_offset(parser);
  } else if (name.kind == DATE_ZONE && at(parser, DATE_DST)) {
    take(parser);
    parser->offset += 3600;
  }
}

static void set_date(Parser *parser, int64_t month, int64_t day) {
  parser->dates++;
  parser->month = month;
  parser->day = day;
}

static void set_year(Parser *parser, DateToken year) {
  parser->year = year.kind == DATE_SIGNED ? -year.value : year.value;
  parser->year_digits = year.digits;
}

static void set_weekday(Parser *parser, int64_t ordinal, DateToken weekday) {
  parser->weekdays++;
  parser->weekday_ordinal = ordinal;
  parser->weekday = (int)weekday.value;
  parser->failed |= ordinal > INT32_MAX;
}

// A number on its own is a year, YYYYMMDD, HHMM or HH, by what came before and by its length.
static void use_bare_number(Parser *parser, DateToken number) {
  bool needs_year = parser->dates && !parser->year_digits && !parser->has_relative;
  if (needs_year && (parser->times || number.digits > 2)) {
    set_year(parser, number);
  } else if (number.digits > 4) {
    set_date(parser, number.value / 100 % 100, number.value % 100);
    set_year(parser, (DateToken){.value = number.value / 10000, .digits = number.digits - 4});
  } else if (number.digits > 2) {
    set_time(parser, number.value / 100, number.value % 100);
  } else {
    set_time(parser, number.value, 0);
  }
}

// month '/' day ['/' year] | year '/' month '/' day
static void parse_slashed_date(Parser *parser, DateToken first) {
  DateToken second = expect(parser, DATE_UNSIGNED);
  if (!accept_mark(parser, '/')) {
    set_date(parser, first.value, second.value);
  } else if (first.digits >= 4) {
    set_year(parser, first);
    set_date(parser, second.value, expect(parser, DATE_UNSIGNED).value);
  } else {
    set_date(parser, first.value, second.value);
    set_year(parser, expect(parser, DATE_UNSIGNED));
  }
}

// year '-' month '-' day ['T' time]
static void parse_iso_date(Parser *parser, DateToken year) {
  int64_t month = -take(parser).value;
  set_year(parser, year);
  set_date(parser, month, -take(parser).value);
  if (at(parser, DATE_T)) {
    take(parser);
    parse_time(parser, expect(parser, DATE_UNSIGNED), true);
  }
}

// month day [',' year] | month '-' day '-' year
static void parse_after_month(Parser *parser, DateToken month) {
  if (at(parser, DATE_SIGNED)) {
    set_date(parser, month.value, -take(parser).value);
    set_year(parser, expect(parser, DATE_SIGNED));
    return;
  }
  set_date(parser, month.value, expect(parser, DATE_UNSIGNED).value);
  if (accept_mark(parser, ',')) set_year(parser, expect(parser, DATE_UNSIGNED));
}

static void parse_after_number(Parser *parser, DateToken number) {
  DateToken next = parser->ahead[0];
  if (is_unit(next)) {
    parse_relative(parser, number, true);
  } else if (next.kind == DATE_WEEKDAY) {
    set_weekday(parser, number.value, take(parser));
  } else if (next.kind == DATE_MONTH) {
    set_date(parser, take(parser).value, number.value);
    if (at(parser, DATE_SIGNED) || at(parser, DATE_UNSIGNED)) set_year(parser, take(parser));
  } else if (accept_mark(parser, '/')) {
    parse_slashed_date(parser, number);
  } else if (next.kind == DATE_SIGNED && parser->ahead[1].kind == DATE_SIGNED) {
    parse_iso_date(parser, number);
  } else if (next.kind == DATE_SIGNED && is_unit(parser->ahead[1])) {
    use_bare_number(parser, number);
    parse_relative(parser, take(parser), false);
  } else if (next.kind == DATE_SIGNED || next.kind == DATE_MERIDIAN ||
             (next.kind == DATE_MARK && next.value == ':')) {
    parse_time(parser, number, false);
  } else {
    use_bare_number(parser, number);
  }
}

static void parse_item(Parser *parser) {
  if (is_unit(parser->ahead[0])) {
    parse_relative(parser, (DateToken){.value = 1}, true);
    return;
  }
  DateToken token = take(parser);
  switch (token.kind) {
  case DATE_UNSIGNED: parse_after_number(parser, token); break;
  case DATE_MONTH: parse_after_month(parser, token); break;
  case DATE_SIGNED:
  case DATE_DECIMAL: parse_relative(parser, token, true); break;
  case DATE_ORDINAL:
    if (at(parser, DATE_WEEKDAY))
      set_weekday(parser, token.value, take(parser));
    else
      parse_relative(parser, token, true);
    break;
  case DATE_WEEKDAY:
    set_weekday(parser, 0, token);
    accept_mark(parser, ',');
    break;
  case DATE_SHIFT:
    parser->has_relative = true;
    parser->relative.days += token.value;
    break;
  case DATE_T:
  case DATE_ZONE:
  case DATE_SUMMER_ZONE: parse_zone(parser, token); break;
  case DATE_LOCAL_ZONE:
    parser->local_zones++;
    parser->is_dst = (int)token.value;
    if (at(parser, DATE_DST)) {
      take(parser);
      parser->is_dst = 1;
    }
    break;
  default: parser->failed = true;
  }
}

// As mktime with tm_isdst: reads `local` with the nearest offset of the kind that is asked for.
static int64_t instant_of_kind(const Zone *zone, int64_t local, int is_dst) {
  int64_t instant = zone_instant(zone, local);
  if (is_dst < 0) return instant;
  for (int64_t weeks = 0; weeks <= 52; weeks = weeks < 0 ? -weeks : -weeks - 1) {
    ZoneState state = zone_state_at(zone, instant + weeks * 7 * DAY_SECONDS);
    if (state.is_dst == is_dst) return local - state.offset;
  }
  return instant;
}

static bool has_valid_fields(const Parser *parser) {
  return parser->year >= 0 && parser->year <= 1000000000 && parser->month >= 1 &&
         parser->month <= 12 && parser->day >= 1 &&
         parser->day <= calendar_month_days(parser->year, (int)parser->month) &&
         parser->hour < 24 && parser->minute < 60 && parser->second >= 0 && parser->second < 60;
}

static int64_t days_to_weekday(const Parser *parser, int today) {
  int64_t weeks = parser->weekday_ordinal;
  if (weeks > 0 && today != parser->weekday) weeks--;
  return (parser->weekday - today + 7) % 7 + 7 * weeks;
}

static bool resolve(Parser *parser, Instant *result) {
  if (parser->failed || parser->dates > 1 || parser->times > 1 || parser->weekdays > 1 ||
      parser->zones + parser->local_zones > 1) {
    return false;
  }
  if (parser->year_digits == 2) parser->year += parser->year < 69 ? 2000 : 1900;
  bool names_day = parser->dates || parser->weekdays;
  if ((names_day || parser->times) && !parser->local_zones) parser->is_dst = -1;
  if (!parser->times && (names_day || !parser->has_relative)) set_time(parser, 0, 0);
  if (!has_valid_fields(parser)) return false;

  Zone zone = parser->zones ? zone_fixed(parser->offset) : *parser->zone;
  int64_t time = parser->hour * 3600 + parser->minute * 60 + parser->second;
  int64_t days = calendar_days(parser->year, parser->month, parser->day);
  int64_t instant = instant_of_kind(&zone, days * DAY_SECONDS + time, parser->is_dst);
  if (instant + zone_state_at(&zone, instant).offset != days * DAY_SECONDS + time) return false;

  if (parser->weekdays && !parser->dates) {
    days += days_to_weekday(parser, calendar_weekday(days));
    instant = zone_instant(&zone, days * DAY_SECONDS + time);
  }
  if (parser->relative.months || parser->relative.days) {
    Civil date = civil_at(&zone, instant);
    days = calendar_days(date.year, date.month + parser->relative.months,
                         date.day + parser->relative.days);
    instant = instant_of_kind(&zone, days * DAY_SECONDS + time, parser->is_dst);
  }
  int64_t nanoseconds = parser->nanosecond + parser->relative.nanoseconds;
  int64_t carry = floor_divide(nanoseconds, BILLION);
  *result =
      (Instant){instant + parser->relative.seconds + carry, (int)(nanoseconds - carry * BILLION)};
  return calendar_in_range((double)result->seconds);
}

// prefix: 'TZ="' name '"'
static bool parse_zone_prefix(Str *text, Zone *zone) {
  *text = str_drop(*text, strlen("TZ=\""));
  const char *quote = str_find(*text, STR("\""));
  char name[128] = {0};
  if (!quote || (size_t)(quote - text->data) >= sizeof name) return false;
  memcpy(name, text->data, (size_t)(quote - text->data));
  *text = str_span(quote + 1, text->data + text->len);
  return zone_from_tz(name, zone);
}

bool date_parse(Str text, const Zone *zone, Time now, Instant *result) {
  Zone named;
  text = str_trim(text);
  if (str_starts(text, STR("TZ=\""))) {
    if (!parse_zone_prefix(&text, &named)) return false;
    zone = &named;
  }
  Instant start = instant_from_time(now);
  Civil today = civil_at(zone, start.seconds);
  Parser parser = {.text = text,
                   .zone = zone,
                   .now = start.seconds,
                   .year = today.year,
                   .month = today.month,
                   .day = today.day,
                   .hour = today.hour,
                   .minute = today.minute,
                   .second = today.second,
                   .nanosecond = start.nanosecond,
                   .is_dst = today.zone.is_dst};
  for (int i = 0; i < LOOKAHEAD; i++) take(&parser);
  if (accept_mark(&parser, '@')) {
    bool is_number =
        at(&parser, DATE_UNSIGNED) || at(&parser, DATE_SIGNED) || at(&parser, DATE_DECIMAL);
    DateToken seconds = take(&parser);
    *result = (Instant){seconds.value, seconds.nanosecond};
    return is_number && at(&parser, DATE_END);
  }
  while (!parser.failed && !at(&parser, DATE_END) && !work_interrupted(50)) parse_item(&parser);
  return resolve(&parser, result);
}

bool instant_to_time(Instant instant, Time *result) {
  if (llabs(instant.seconds) >= INT64_MAX / TIME_SECOND) return false;
  *result = instant.seconds * TIME_SECOND + instant.nanosecond / 1000;
  return true;
}

bool date_parse_time(Str text, const Zone *zone, Time now, Time *result) {
  Instant instant;
  return date_parse(text, zone, now, &instant) && instant_to_time(instant, result);
}
