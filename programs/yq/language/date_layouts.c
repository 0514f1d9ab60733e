// Reading and writing a date by a layout.
#include "language/dates.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

typedef enum {
  YEAR,
  MONTH,
  DAY,
  HOUR,
  MINUTE,
  SECOND,
  WEEKDAY,
  YEAR_DAY,
  SHORT_YEAR,
  HOUR_12,
  HALF,
  ZONE,
  OFFSET,
  FRACTION,
  LITERAL
} Field;

// Longer ones come before those that start them.
static const struct {
  const char *text;
  Field field;
} parts[] = {
    {"January", MONTH}, {"Jan", MONTH},  {"Monday", WEEKDAY}, {"Mon", WEEKDAY},
    {"MST", ZONE},      {"2006", YEAR},  {"002", YEAR_DAY},   {"01", MONTH},
    {"02", DAY},        {"03", HOUR_12}, {"04", MINUTE},      {"05", SECOND},
    {"06", SHORT_YEAR}, {"15", HOUR},    {"1", MONTH},        {"2", DAY},
    {"_2006", LITERAL}, {"_2", DAY},     {"3", HOUR_12},      {"4", MINUTE},
    {"5", SECOND},      {"PM", HALF},    {"pm", HALF},        {"Z07:00", OFFSET},
    {"Z0700", OFFSET},  {"Z07", OFFSET}, {"-07:00", OFFSET},  {"-0700", OFFSET},
    {"-07", OFFSET},
};

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};

#define RFC_3339 STR("2006-01-02T15:04:05Z07:00")

static Field next_part(Str *layout, Str *part) {
  Field field = LITERAL;
  size_t size = 1;
  if (str_starts(*layout, STR(".0")) || str_starts(*layout, STR(".9"))) {
    while (size < layout->len && layout->data[size] == layout->data[1]) size++;
    if (size < layout->len && ascii_is_digit(layout->data[size]))
      size = 1;
    else
      field = FRACTION;
  }
  for (size_t i = 0; field == LITERAL && i < COUNT_OF(parts); i++) {
    if (*parts[i].text != *layout->data || !str_starts(*layout, str_from(parts[i].text))) continue;
    if (parts[i].field == LITERAL) break;
    field = parts[i].field;
    size = strlen(parts[i].text);
  }
  *part = str_take(*layout, size);
  *layout = str_drop(*layout, size);
  return field;
}

static void write_offset(Buf *out, Str part, int offset) {
  if (offset == 0 && *part.data == 'Z') {
    buf_byte(out, 'Z');
    return;
  }
  buf_printf(out, "%c%02d", offset < 0 ? '-' : '+', abs(offset) / 3600);
  if (part.len > 3) buf_printf(out, "%s%02d", part.len == 6 ? ":" : "", abs(offset) / 60 % 60);
}

static void write_fraction(Buf *out, Str part, int nanoseconds) {
  Str digits = str_take(text_printf(".%09d", nanoseconds), part.len);
  while (part.data[1] == '9' && (str_ends(digits, STR("0")) || digits.len == 1)) digits.len--;
  buf_str(out, digits);
}

Str date_format(Instant instant, Str layout) {
  if (layout.len == 0) layout = RFC_3339;
  struct tm time;
  if (!gmtime_r(&(time_t){instant.seconds + instant.offset}, &time))
    fail("the date is out of range");
  const int values[] = {time.tm_year + 1900,
                        time.tm_mon + 1,
                        time.tm_mday,
                        time.tm_hour,
                        time.tm_min,
                        time.tm_sec,
                        time.tm_wday,
                        time.tm_yday + 1,
                        (time.tm_year + 1900) % 100,
                        (time.tm_hour + 11) % 12 + 1};
  Buf out = new_buf();
  for (Str part; layout.len > 0;) {
    Field field = next_part(&layout, &part);
    if (field == LITERAL)
      buf_str(&out, part);
    else if (field == FRACTION)
      write_fraction(&out, part, instant.nanoseconds);
    else if (field == ZONE && *instant.zone)
      buf_text(&out, instant.zone);
    else if (field == ZONE || field == OFFSET)
      write_offset(&out, field == ZONE ? STR("-0700") : part, instant.offset);
    else if (field == HALF)
      buf_printf(&out, "%c%c", time.tm_hour < 12 ? *part.data - ('P' - 'A') : *part.data,
                 part.data[1]);
    else if (ascii_is_alpha(*part.data))
      buf_printf(&out, "%.*s", part.len == 3 ? 3 : 9,
                 field == MONTH ? months[time.tm_mon] : weekdays[time.tm_wday]);
    else
      buf_printf(&out, *part.data == '_' ? "%*d" : "%0*d", (int)part.len, values[field]);
  }
  return buf_view(&out);
}

static bool take(Str *text, Str expected) {
  if (text->len < expected.len || strncasecmp(text->data, expected.data, expected.len) != 0)
    return false;
  *text = str_drop(*text, expected.len);
  return true;
}

static bool read_digits(Str *text, size_t fewest, size_t most, int *value) {
  size_t size = 0;
  for (*value = 0; size < MIN(most, text->len) && ascii_is_digit(text->data[size]); size++)
    *value = *value * 10 + text->data[size] - '0';
  *text = str_drop(*text, size);
  return size >= fewest;
}

static bool read_name(Str *text, Str part, Field field, int *value) {
  for (*value = 1; *value <= (field == MONTH ? 12 : 7); ++*value)
    if (take(text, str_take(str_from((field == MONTH ? months : weekdays)[*value - 1]),
                            part.len == 3 ? 3 : 9)))
      return true;
  return false;
}

static bool read_offset(Str *text, Str part, Instant *instant) {
  if (*part.data == 'Z' && take(text, STR("Z"))) return true;
  int sign = take(text, STR("-")) ? -1 : take(text, STR("+")), hours, minutes = 0;
  if (!sign || !read_digits(text, 2, 2, &hours) || (part.len == 6 && !take(text, STR(":"))))
    return false;
  if (part.len > 3 && !read_digits(text, 2, 2, &minutes)) return false;
  instant->offset = sign * (hours * 3600 + minutes * 60);
  if (instant->offset) *instant->zone = '\0';
  return true;
}

static bool read_zone(Str *text, Instant *instant) {
  size_t size = 0;
  while (size < MIN(text->len, 5) && text->data[size] >= 'A' && text->data[size] <= 'Z') size++;
  memcpy(instant->zone, text->data, size);
  instant->zone[size] = '\0';
  *text = str_drop(*text, size);
  return size >= 3;
}

static void read_fraction(Str *text, Instant *instant) {
  if (text->len < 2 || *text->data != '.' || !ascii_is_digit(text->data[1])) return;
  *text = str_drop(*text, 1);
  for (int scale = 100000000, digit; read_digits(text, 1, 1, &digit); scale /= 10)
    instant->nanoseconds += digit * scale;
}

static bool read_part(Str *text, Field field, Str part, int *values, Instant *instant) {
  if (field == LITERAL) return take(text, part);
  if (field == FRACTION) return read_fraction(text, instant), true;
  if (field == OFFSET) return read_offset(text, part, instant);
  if (field == ZONE) return read_zone(text, instant);
  if (field == HALF) return (values[HALF] = take(text, STR("PM"))) || take(text, STR("AM"));
  if (ascii_is_alpha(*part.data)) return read_name(text, part, field, &values[field]);
  if (*part.data == '_') take(text, STR(" "));
  size_t fewest = *part.data == '0' || field == YEAR ? part.len : 1;
  if (!read_digits(text, fewest, MAX(part.len, 2), &values[field])) return false;
  if (field == SECOND) read_fraction(text, instant);
  if (field == SHORT_YEAR) values[YEAR] = values[field] + (values[field] >= 69 ? 1900 : 2000);
  if (field == HOUR_12) values[HOUR] = values[field] % 12;
  return true;
}

bool date_parse(Str text, Str layout, Instant *instant) {
  if (layout.len == 0)
    return text.len >= 10 && text.data[4] == '-' &&
           date_parse(text, text.len == 10 ? STR("2006-01-02") : RFC_3339, instant);
  int values[LITERAL] = {[MONTH] = 1, [DAY] = 1};
  *instant = (Instant){.zone = "UTC"};
  for (Str part; layout.len > 0;) {
    Field field = next_part(&layout, &part);
    if (!read_part(&text, field, part, values, instant)) return false;
  }
  struct tm time = {.tm_year = values[YEAR] - 1900,
                    .tm_mon = values[MONTH] - 1,
                    .tm_mday = values[YEAR_DAY] ?: values[DAY],
                    .tm_hour = values[HOUR] + values[HALF] * 12,
                    .tm_min = values[MINUTE],
                    .tm_sec = values[SECOND]};
  instant->seconds = timegm(&time) - instant->offset;
  // timegm carries what is out of range over into the next field.
  return text.len == 0 && time.tm_min == values[MINUTE] &&
         (values[YEAR_DAY] || (time.tm_mon == values[MONTH] - 1 && time.tm_mday == values[DAY]));
}

bool timestamp_parse(Str text, Instant *instant) {
  return date_parse(text, STR("2006-1-2"), instant) ||
         date_parse(text, STR("2006-1-2T15:4:5Z07:00"), instant) ||
         date_parse(text, STR("2006-1-2 15:4:5"), instant);
}
