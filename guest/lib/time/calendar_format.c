// strftime, as glibc has it and as GNU date has it.
#include "lib/base/work.h"
#include "lib/time/calendar.h"

#include <ctype.h>
#include <stdlib.h>

// One conversion: % [flags] [width] [E|O] [colons] letter
typedef struct {
  Buf *out;
  bool as_date;
  char pad;      // '-', '_', '0', '+', or 0 for the conversion's own
  char modifier; // 'E', 'O' or 0
  bool upper, swap_case;
  int width; // or -1
  int colons;
} Field;

static void change_case(Buf *out, size_t start, int (*change)(int)) {
  for (size_t i = start; i < out->len; i++) out->data[i] = (char)change((uint8_t)out->data[i]);
}

// Widens what was written since `start`.
static void pad_text(const Field *field, size_t start) {
  Buf *out = field->out;
  size_t len = out->len - start;
  if (field->upper) change_case(out, start, toupper);
  if ((field->pad == '-' && field->as_date) || field->width <= (int)len) return;
  size_t extra = (size_t)field->width - len;
  buf_repeat(out, ' ', extra);
  memmove(out->data + start + extra, out->data + start, len);
  memset(out->data + start, field->pad == '0' || field->pad == '+' ? '0' : ' ', extra);
}

static void put_text(const Field *field, Str text) {
  size_t start = field->out->len;
  buf_str(field->out, text);
  pad_text(field, start);
}

static void put_name(Field *field, const char *name, size_t limit) {
  field->upper |= field->swap_case;
  put_text(field, str_take(str_from(name), limit));
}

static void put_lowered(Field *field, const char *text, bool lower) {
  size_t start = field->out->len;
  put_text(field, str_from(text));
  if (lower) change_case(field->out, start, tolower);
}

static void put_format(const Field *field, const char *format, const Civil *civil) {
  size_t start = field->out->len;
  civil_format(field->out, str_from(format), civil);
  pad_text(field, start);
}

static int digit_count(int64_t value) {
  int count = 1;
  for (; value >= 10; value /= 10) count++;
  return count;
}

static void put_signed(const Field *field, char sign, int64_t magnitude, int width, char own_pad) {
  char pad = field->pad ? field->pad : own_pad;
  if (field->width > (field->as_date ? -1 : width)) width = field->width;
  size_t start = field->out->len;
  size_t extra = pad == '-' ? 0 : (size_t)MAX(0, width - digit_count(magnitude) - (sign != 0));
  if (pad == '_') buf_repeat(field->out, ' ', extra);
  if (sign) buf_byte(field->out, sign);
  if (pad != '_') buf_repeat(field->out, '0', extra);
  buf_int(field->out, magnitude);
  if (pad == '-') pad_text(field, start);
}

static void put_number(const Field *field, int64_t value, int width, char own_pad) {
  if (width == 2 && !field->pad && field->width < 0 && value >= 0 && value < 100) {
    buf_byte(field->out, (char)(value < 10 && own_pad == '_' ? ' ' : '0' + value / 10));
    buf_byte(field->out, (char)('0' + value % 10));
    return;
  }
  put_signed(field, value < 0 ? '-' : 0, llabs(value), width, own_pad);
}

static void put_year(const Field *field, int year, int width) {
  bool wide = digit_count(year) > width || field->width > width;
  if (field->pad == '+' && wide && year >= 0)
    put_signed(field, '+', year, width, '0');
  else
    put_number(field, year, width, '0');
}

static void put_whole_year(const Field *field, int year) {
  put_year(field, year, field->as_date ? 4 : 1);
}

static void put_century(const Field *field, int year) {
  if (!field->as_date)
    put_number(field, floor_divide(year, 100), 1, '0');
  else if (year < 0)
    put_signed(field, '-', -year / 100, 2, '0');
  else
    put_year(field, year / 100, 2);
}

static void put_year_of_century(const Field *field, int year) {
  put_year(field, field->as_date ? abs(year % 100) : (year % 100 + 100) % 100, 2);
}

static void put_full_date(Field *field, const Civil *civil) {
  if (!field->as_date) {
    put_format(field, "%Y-%m-%d", civil);
    return;
  }
  if (!field->pad && field->width < 0)
    field->pad = '+';
  else
    field->width = MAX(0, field->width - 6);
  put_year(field, civil->year, 4);
  civil_format(field->out, STR("-%m-%d"), civil);
}

static void put_short_date(const Field *field, const Civil *civil) {
  Field year = {field->out, field->as_date, field->as_date ? field->pad : 0, .width = -1};
  size_t start = field->out->len;
  civil_format(field->out, STR("%m/%d/"), civil);
  put_year_of_century(&year, civil->year);
  pad_text(field, start);
}

static void put_nanoseconds(const Field *field, int nanoseconds) {
  int width = field->width > 0 ? field->width : 9;
  bool trim = (field->pad == '-' && field->width > 0) || field->pad == '_';
  int digits = 9;
  while (digits > width || (trim && digits > 1 && nanoseconds % 10 == 0)) {
    digits--;
    nanoseconds /= 10;
  }
  buf_printf(field->out, "%0*d", digits, nanoseconds);
  if (field->pad != '-') buf_repeat(field->out, trim ? ' ' : '0', (size_t)(width - digits));
}

static void put_offset(Field *field, int offset) {
  char sign = offset < 0 ? '-' : '+';
  int hours = abs(offset) / 3600, minutes = abs(offset) / 60 % 60, seconds = abs(offset) % 60;
  if (!field->as_date) { // glibc gives the sign and the digits the whole width each
    put_text(field, (Str){&sign, 1});
    put_number(field, hours * 100 + minutes, 4, '0');
    return;
  }
  if (field->colons == 0) {
    put_signed(field, sign, hours * 100 + minutes, 5, '0');
    return;
  }
  int parts = field->colons;
  if (parts == 3 && !seconds) parts = minutes ? 1 : 0;
  parts = MIN(parts, 2);
  if (field->width >= 0) field->width = MAX(0, field->width - 3 * parts);
  put_signed(field, sign, hours, 3, '0');
  if (parts >= 1) buf_printf(field->out, ":%02d", minutes);
  if (parts == 2) buf_printf(field->out, ":%02d", seconds);
}

// An ISO week belongs to the year that holds its Thursday.
static Civil thursday_of_week(const Civil *civil) {
  int64_t days = calendar_days(civil->year, 1, civil->year_day + 1);
  return civil_at(&zone_utc, (days + 3 - (civil->weekday + 6) % 7) * DAY_SECONDS);
}

static void put_seconds(const Field *field, const Civil *civil) {
  int64_t seconds = civil_as_utc(civil) - civil->zone.offset + civil->epoch_shift;
  size_t start = field->out->len;
  if (field->as_date)
    put_number(field, seconds, 1, '0');
  else
    buf_int(field->out, seconds);
  pad_text(field, start);
}

static bool is_allowed(const Field *field, char letter) {
  if (field->modifier &&
      strchr(field->modifier == 'E' ? "abdeghjklmwABDFGHIMNSUVW" : "acqxADFXY", letter))
    return false;
  return field->as_date || (letter != 'N' && letter != 'q');
}

static bool put_conversion(Field *field, char letter, const Civil *civil) {
  int hour12 = (civil->hour + 11) % 12 + 1;
  int since_monday = (civil->weekday + 6) % 7;
  const char *half = civil->hour < 12 ? "AM" : "PM";
  if (!is_allowed(field, letter)) return false;
  // date asks glibc for the locale's own form of a number, and pads that as text.
  const char *localized = field->modifier == 'E' ? "CyY" : "degjklmuwyCGHIMSUVW";
  if (field->as_date && field->modifier && letter && strchr(localized, letter)) {
    put_format(field, (char[]){'%', letter, 0}, civil);
    return true;
  }
  switch (letter) {
  case '%': put_text(field, STR("%")); break;
  case 'n': put_text(field, STR("\n")); break;
  case 't': put_text(field, STR("\t")); break;
  case 'a': put_name(field, calendar_weekday_name(civil->weekday), 3); break;
  case 'A': put_name(field, calendar_weekday_name(civil->weekday), SIZE_MAX); break;
  case 'b':
  case 'h': put_name(field, calendar_month_name(civil->month), 3); break;
  case 'B': put_name(field, calendar_month_name(civil->month), SIZE_MAX); break;
  case 'p': put_lowered(field, half, field->swap_case); break;
  case 'P': put_lowered(field, half, true); break;
  case 'Z': put_lowered(field, civil->zone.label, field->swap_case); break;
  case 'c': put_format(field, "%a %b %e %H:%M:%S %Y", civil); break;
  case 'D': put_short_date(field, civil); break;
  case 'x': put_format(field, "%m/%d/%y", civil); break;
  case 'r': put_format(field, "%I:%M:%S %p", civil); break;
  case 'R': put_format(field, "%H:%M", civil); break;
  case 'T':
  case 'X': put_format(field, "%H:%M:%S", civil); break;
  case 'F': put_full_date(field, civil); break;
  case 'C': put_century(field, civil->year); break;
  case 'y': put_year_of_century(field, civil->year); break;
  case 'Y': put_whole_year(field, civil->year); break;
  case 'g': put_year_of_century(field, thursday_of_week(civil).year); break;
  case 'G': put_whole_year(field, thursday_of_week(civil).year); break;
  case 'V': put_number(field, thursday_of_week(civil).year_day / 7 + 1, 2, '0'); break;
  case 'U': put_number(field, (civil->year_day - civil->weekday + 7) / 7, 2, '0'); break;
  case 'W': put_number(field, (civil->year_day - since_monday + 7) / 7, 2, '0'); break;
  case 'q': put_number(field, (civil->month + 2) / 3, 1, '0'); break;
  case 'm': put_number(field, civil->month, 2, '0'); break;
  case 'd': put_number(field, civil->day, 2, '0'); break;
  case 'e': put_number(field, civil->day, 2, '_'); break;
  case 'j': put_number(field, civil->year_day + 1, 3, '0'); break;
  case 'u': put_number(field, since_monday + 1, 1, '0'); break;
  case 'w': put_number(field, civil->weekday, 1, '0'); break;
  case 'H': put_number(field, civil->hour, 2, '0'); break;
  case 'k': put_number(field, civil->hour, 2, '_'); break;
  case 'I': put_number(field, hour12, 2, '0'); break;
  case 'l': put_number(field, hour12, 2, '_'); break;
  case 'M': put_number(field, civil->minute, 2, '0'); break;
  case 'S': put_number(field, civil->second, 2, '0'); break;
  case 's': put_seconds(field, civil); break;
  case 'N': put_nanoseconds(field, civil->nanosecond); break;
  case 'z':
    if (!civil->hides_offset) put_offset(field, civil->zone.offset);
    break;
  default: return false;
  }
  return true;
}

// Reads what lies between the % and the letter.
static const char *parse_field(const char *at, const char *end, Field *field) {
  const char *flags = field->as_date ? "-_0^#+" : "-_0^#";
  for (; at < end && *at && !ascii_is_alpha(*at) && strchr(flags, *at); at++) {
    if (*at == '^')
      field->upper = true;
    else if (*at == '#')
      field->swap_case = true;
    else
      field->pad = *at;
  }
  for (; at < end && ascii_is_digit(*at); at++) {
    field->width = (int)MIN((int64_t)MAX(field->width, 0) * 10 + (*at - '0'), INT32_MAX);
  }
  if (at < end && (*at == 'E' || *at == 'O')) field->modifier = *at++;
  const char *letter = at;
  while (letter < end && *letter == ':') letter++;
  if (!field->as_date || letter == end || *letter != 'z' || letter - at > 3) return at;
  field->colons = (int)(letter - at);
  return letter;
}

static void put_all(Buf *out, Str format, const Civil *civil, bool as_date) {
  const char *end = format.data + format.len;
  for (const char *at = format.data; at < end;) {
    if (*at != '%') {
      buf_byte(out, *at++);
      continue;
    }
    if (work_interrupted(2)) return;
    Field field = {.out = out, .as_date = as_date, .width = -1};
    const char *letter = parse_field(at + 1, end, &field);
    const char *next = letter < end ? letter + 1 : end;
    if (letter == end || !put_conversion(&field, *letter, civil)) {
      put_text(&field, str_span(at, next));
    }
    at = next;
  }
}

void civil_format(Buf *out, Str format, const Civil *civil) { put_all(out, format, civil, false); }

void civil_format_as_date(Buf *out, Str format, const Civil *civil) {
  put_all(out, format, civil, true);
}
