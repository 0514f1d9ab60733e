#include "gate/policy/moment.h"

static bool take_any(AmlaBytes *text, const char *choices) {
  bool is_there = text->size && text->data[0] && strchr(choices, text->data[0]);
  *text = bytes_drop(*text, is_there);
  return is_there;
}

static bool take_digits(AmlaBytes *text, size_t count, int *number) {
  int value = 0;
  for (size_t at = 0; at < count; at++) {
    if (at == text->size || text->data[at] < '0' || text->data[at] > '9') return false;
    value = 10 * value + text->data[at] - '0';
  }
  *text = bytes_drop(*text, count);
  *number = value;
  return true;
}

// Two digits, with or without the separator before them. If they are not there, nothing changes.
static bool take_field(AmlaBytes *text, const char *separator, int *number) {
  AmlaBytes rest = *text;
  take_any(&rest, separator);
  if (!take_digits(&rest, 2, number)) return false;
  *text = rest;
  return true;
}

// HH[:MM[:SS]]. Returns how many of those there were, or 0 if one is out of range.
static int take_clock(AmlaBytes *text, int *seconds) {
  int fields[3] = {0}, count = 0;
  while (count < 3 && take_field(text, count ? ":" : "", &fields[count])) count++;
  *seconds = (fields[0] * 60 + fields[1]) * 60 + fields[2];
  return fields[0] < 24 && fields[1] < 60 && fields[2] < 60 ? count : 0;
}

bool moment_read_time(AmlaBytes text, Moment *moment) {
  int seconds, offset = 0, count = take_clock(&text, &seconds);
  *moment = (Moment){.has_time = true};
  if (count == 3 && take_any(&text, ".,"))
    for (int unit = 100000000, digit; unit && take_digits(&text, 1, &digit); unit /= 10)
      moment->nanoseconds += digit * unit;
  int sign = take_any(&text, "+") ? 1 : take_any(&text, "-") ? -1 : 0;
  if (sign && !take_clock(&text, &offset)) return false;
  moment->has_zone = sign || take_any(&text, "Zz");
  moment->seconds = seconds - sign * offset;
  return count && !text.size;
}

// The year begins in March here, which puts the leap day at its end.
static int64_t day_number(int year, int month, int day) {
  int64_t years = year + 400 - (month < 3);
  return years * 365 + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
         day;
}

bool moment_read(AmlaBytes text, Moment *moment) {
  int year, month = 1, day = 1;
  *moment = (Moment){0};
  if (!take_digits(&text, 4, &year)) return false;
  bool has_day = take_field(&text, "-", &month) && take_field(&text, "-", &day);
  if (text.size && !(has_day && take_any(&text, "Tt ") && moment_read_time(text, moment)))
    return false;
  int64_t days = day_number(year, month, day);
  moment->seconds += days * 24 * 3600;
  return month >= 1 && month <= 12 && day >= 1 &&
         days < day_number(year + month / 12, month % 12 + 1, 1);
}
