#include "lib/time/calendar.h"

// The calendar repeats every 400 years. Years here start in March, so a leap day comes last.
enum { ERA_YEARS = 400, ERA_DAYS = 146097, DAYS_BEFORE_1970 = 719468 };

bool calendar_is_leap(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int calendar_month_days(int64_t year, int month) {
  static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return lengths[month - 1] + (month == 2 && calendar_is_leap(year));
}

int64_t calendar_days(int64_t year, int64_t month, int64_t day) {
  int64_t carry = floor_divide(month - 3, 12);
  int64_t since_march = month - 3 - carry * 12;
  int64_t era = floor_divide(year + carry, ERA_YEARS);
  int64_t years = year + carry - era * ERA_YEARS;
  int64_t days = years * 365 + years / 4 - years / 100 + (153 * since_march + 2) / 5 + day - 1;
  return era * ERA_DAYS + days - DAYS_BEFORE_1970;
}

int calendar_weekday(int64_t days) { return (int)(days + 4 - floor_divide(days + 4, 7) * 7); }

const char *calendar_month_name(int month) {
  static const char names[][10] = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
  return month >= 1 && month <= 12 ? names[month - 1] : "?";
}

const char *calendar_weekday_name(int weekday) {
  static const char names[][10] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                   "Thursday", "Friday", "Saturday"};
  return weekday >= 0 && weekday <= 6 ? names[weekday] : "?";
}

Civil civil_at(const Zone *zone, int64_t seconds) {
  Civil civil = {.zone = zone_state_at(zone, seconds)};
  int64_t local = seconds + civil.zone.offset;
  int64_t days = floor_divide(local, DAY_SECONDS);
  int time = (int)(local - days * DAY_SECONDS);
  civil.hour = time / 3600;
  civil.minute = time / 60 % 60;
  civil.second = time % 60;

  int64_t era = floor_divide(days + DAYS_BEFORE_1970, ERA_DAYS);
  int era_day = (int)(days + DAYS_BEFORE_1970 - era * ERA_DAYS);
  int years = (era_day - era_day / 1460 + era_day / 36524 - era_day / 146096) / 365;
  int day = era_day - (years * 365 + years / 4 - years / 100);
  int since_march = (5 * day + 2) / 153;
  civil.day = day - (153 * since_march + 2) / 5 + 1;
  civil.month = (since_march + 2) % 12 + 1;
  civil.year = (int)(era * ERA_YEARS + years + (civil.month <= 2));
  civil.weekday = calendar_weekday(days);
  civil.year_day = (int)(days - calendar_days(civil.year, 1, 1));
  return civil;
}

int64_t civil_as_utc(const Civil *civil) {
  return calendar_days(civil->year, civil->month, civil->day) * DAY_SECONDS +
         (int64_t)civil->hour * 3600 + (int64_t)civil->minute * 60 + civil->second;
}
