// strptime, as glibc has it.
#include "lib/time/calendar.h"

#include <strings.h>

typedef struct {
  Str text;
  Civil *civil;
  int century, week, week_start; // the first two are -1 until read
  bool short_year, twelve_hours, afternoon;
  bool has_date, has_month, has_day, has_weekday, has_year_day;
} Scanner;

static int peek(const Scanner *scanner) {
  return scanner->text.len ? (uint8_t)scanner->text.data[0] : -1;
}

static void advance(Scanner *scanner) { scanner->text = str_drop(scanner->text, 1); }

static bool accept(Scanner *scanner, char c) {
  if (peek(scanner) != (uint8_t)c) return false;
  advance(scanner);
  return true;
}

static void skip_spaces(Scanner *scanner) {
  while (ascii_is_space(peek(scanner))) advance(scanner);
}

static bool accept_word(Scanner *scanner, const char *word, size_t len) {
  if (scanner->text.len < len || strncasecmp(scanner->text.data, word, len) != 0) return false;
  scanner->text = str_drop(scanner->text, len);
  return true;
}

static bool scan_name(Scanner *scanner, const char *(*name_of)(int), int low, int high,
                      int *value) {
  for (*value = low; *value <= high; ++*value) {
    const char *name = name_of(*value);
    if (accept_word(scanner, name, strlen(name)) || accept_word(scanner, name, 3)) return true;
  }
  return false;
}

static bool scan_number(Scanner *scanner, int low, int high, int digits, int *value) {
  skip_spaces(scanner);
  if (!ascii_is_digit(peek(scanner))) return false;
  *value = 0;
  do {
    *value = *value * 10 + (peek(scanner) - '0');
    advance(scanner);
  } while (--digits > 0 && *value * 10 <= high && ascii_is_digit(peek(scanner)));
  return *value >= low && *value <= high;
}

static bool scan_epoch(Scanner *scanner) {
  if (!ascii_is_digit(peek(scanner))) return false;
  int64_t seconds = 0;
  for (; ascii_is_digit(peek(scanner)); advance(scanner)) {
    seconds = seconds * 10 + (peek(scanner) - '0');
    if (seconds > CALENDAR_SECONDS_MAX) return false;
  }
  *scanner->civil = civil_at(&zone_utc, seconds);
  return true;
}

// offset: 'Z' | [+-] hh [[':'] mm]
static bool scan_offset(Scanner *scanner, int *offset) {
  skip_spaces(scanner);
  *offset = 0;
  if (accept(scanner, 'Z')) return true;
  bool negative = accept(scanner, '-');
  if (!negative && !accept(scanner, '+')) return false;
  int value = 0, digits = 0;
  while (digits < 4 && ascii_is_digit(peek(scanner))) {
    value = value * 10 + (peek(scanner) - '0');
    advance(scanner);
    if (++digits == 2) accept(scanner, ':');
  }
  if (digits == 2)
    value *= 100;
  else if (digits != 4 || value % 100 >= 60)
    return false;
  *offset = (value / 100 * 3600 + value % 100 * 60) * (negative ? -1 : 1);
  return true;
}

static bool scan_format(Scanner *scanner, Str format);

static bool scan_date_part(Scanner *scanner, char letter) {
  Civil *civil = scanner->civil;
  scanner->has_date = true;
  switch (letter) {
  case 'b':
  case 'B':
  case 'h':
    scanner->has_month = true;
    return scan_name(scanner, calendar_month_name, 1, 12, &civil->month);
  case 'm': scanner->has_month = true; return scan_number(scanner, 1, 12, 2, &civil->month);
  case 'd':
  case 'e': scanner->has_day = true; return scan_number(scanner, 1, 31, 2, &civil->day);
  case 'C': return scan_number(scanner, 0, 99, 2, &scanner->century);
  case 'y':
    scanner->short_year = true;
    if (!scan_number(scanner, 0, 99, 2, &civil->year)) return false;
    civil->year += civil->year >= 69 ? 1900 : 2000;
    return true;
  case 'Y': scanner->short_year = false; return scan_number(scanner, 0, 9999, 4, &civil->year);
  default: return false;
  }
}

static bool scan_conversion(Scanner *scanner, char letter) {
  Civil *civil = scanner->civil;
  int unused;
  switch (letter) {
  case '%': return accept(scanner, '%');
  case 'n':
  case 't': skip_spaces(scanner); return true;
  case 'c': return scan_format(scanner, STR("%a %b %e %H:%M:%S %Y"));
  case 'D':
  case 'x': return scan_format(scanner, STR("%m/%d/%y"));
  case 'F': return scan_format(scanner, STR("%Y-%m-%d"));
  case 'r': return scan_format(scanner, STR("%I:%M:%S %p"));
  case 'R': return scan_format(scanner, STR("%H:%M"));
  case 'T':
  case 'X': return scan_format(scanner, STR("%H:%M:%S"));
  case 'a':
  case 'A':
    scanner->has_weekday = true;
    return scan_name(scanner, calendar_weekday_name, 0, 6, &civil->weekday);
  case 'u':
  case 'w':
    scanner->has_weekday = true;
    if (!scan_number(scanner, letter == 'u', 6 + (letter == 'u'), 1, &civil->weekday)) return false;
    civil->weekday %= 7;
    return true;
  case 'j':
    scanner->has_year_day = true;
    if (!scan_number(scanner, 1, 366, 3, &civil->year_day)) return false;
    civil->year_day--;
    return true;
  case 'U':
  case 'W':
    scanner->week_start = letter == 'W';
    return scan_number(scanner, 0, 53, 2, &scanner->week);
  case 'V': return scan_number(scanner, 0, 53, 2, &unused);
  case 'g': return scan_number(scanner, 0, 99, 2, &unused);
  case 'G': return scan_number(scanner, 0, 9999, 4, &unused);
  case 'H':
  case 'k': scanner->twelve_hours = false; return scan_number(scanner, 0, 23, 2, &civil->hour);
  case 'I':
  case 'l': scanner->twelve_hours = true; return scan_number(scanner, 1, 12, 2, &civil->hour);
  case 'M': return scan_number(scanner, 0, 59, 2, &civil->minute);
  case 'S': return scan_number(scanner, 0, 61, 2, &civil->second);
  case 'p':
    scanner->afternoon = accept_word(scanner, "PM", 2);
    return scanner->afternoon || accept_word(scanner, "AM", 2);
  case 's': return scan_epoch(scanner);
  case 'z': return scan_offset(scanner, &civil->zone.offset);
  case 'Z':
    skip_spaces(scanner);
    while (scanner->text.len && !ascii_is_space(peek(scanner))) advance(scanner);
    return true;
  default: return scan_date_part(scanner, letter);
  }
}

static bool scan_format(Scanner *scanner, Str format) {
  for (size_t i = 0; i < format.len; i++) {
    if (ascii_is_space(format.data[i])) {
      skip_spaces(scanner);
    } else if (format.data[i] != '%') {
      if (!accept(scanner, format.data[i])) return false;
    } else {
      do i++;
      while (i < format.len && strchr("_-^#0123456789EO", format.data[i]));
      if (i == format.len || !scan_conversion(scanner, format.data[i])) return false;
    }
  }
  return true;
}

static void derive_fields(Scanner *scanner) {
  Civil *civil = scanner->civil;
  if (scanner->twelve_hours) civil->hour = civil->hour % 12 + (scanner->afternoon ? 12 : 0);
  if (scanner->century >= 0) {
    civil->year = scanner->century * 100 + (scanner->short_year ? civil->year % 100 : 0);
  }
  int64_t new_year = calendar_days(civil->year, 1, 1);
  if (scanner->week >= 0 && scanner->has_weekday && !scanner->has_year_day) {
    int first_week = (7 + scanner->week_start - calendar_weekday(new_year)) % 7;
    int in_week = (7 + civil->weekday - scanner->week_start) % 7;
    civil->year_day = first_week + (scanner->week - 1) * 7 + in_week;
    scanner->has_year_day = true;
  }
  if (!scanner->has_date) return;
  if (scanner->has_year_day && !(scanner->has_month && scanner->has_day)) {
    Civil date = civil_at(&zone_utc, (new_year + civil->year_day) * DAY_SECONDS);
    civil->year = date.year;
    civil->month = date.month;
    civil->day = date.day;
  }
  int64_t days = calendar_days(civil->year, civil->month, civil->day);
  if (!scanner->has_weekday) civil->weekday = calendar_weekday(days);
  if (!scanner->has_year_day) civil->year_day = (int)(days - new_year);
}

bool civil_scan(Str *text, Str format, Civil *civil) {
  Scanner scanner = {.text = *text, .civil = civil, .century = -1, .week = -1};
  if (!scan_format(&scanner, format)) return false;
  derive_fields(&scanner);
  *text = scanner.text;
  return true;
}
