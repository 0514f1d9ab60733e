// Debian's cal, where the Gregorian calendar begins in September 1752.
#include "extras.h"

#include <langinfo.h>
#include <strings.h>
#include <time.h>

enum {
  YEAR_MAX = 9999,
  WEEKS = 6,
  REFORM_YEAR = 1752,
  REFORM_MONTH = REFORM_YEAR * 12 + 8,
  SKIPPED_DAYS = 11
};

// Months are counted from January of the year 0.
typedef struct {
  int first, last;
  bool is_year, by_day_of_year;
} Calendar;

// The days before a month, counted from a Sunday.
static int days_before(int month) {
  static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  int year = month / 12, leaping = year - (month % 12 < 2);
  int days = year * 365 + before[month % 12] + leaping / 4 + 5;
  return month > REFORM_MONTH ? days - leaping / 100 + leaping / 400 + 2 : days;
}

static void print_centred(const char *text, int width, bool pads) {
  int size = (int)strlen(text), left = (width - size) / 2;
  printf("%*s%s%*s", left, "", text, pads ? width + 1 - size - left : 0, "");
}

static void print_week(const Calendar *calendar, int month, int week) {
  int start = days_before(month), length = days_before(month + 1) - start;
  for (int day = week * 7 - start % 7 + 1, end = day + 7; day < end; day++) {
    int shown = day + (month == REFORM_MONTH && day > 2 ? SKIPPED_DAYS : 0);
    if (calendar->by_day_of_year) shown = day + start - days_before(month / 12 * 12);
    printf("%*.0d ", 2 + calendar->by_day_of_year, day >= 1 && day <= length ? shown : 0);
  }
}

// Line 0 is the title, and line 1 the days' names.
static void print_line(const Calendar *calendar, int month, int line) {
  if (line == 0) {
    char title[32];
    snprintf(title, sizeof title, calendar->is_year ? "%s" : "%s %d",
             nl_langinfo(MON_1 + month % 12), month / 12);
    print_centred(title, calendar->by_day_of_year ? 27 : 20, true);
  } else if (line == 1) {
    fputs(calendar->by_day_of_year ? " Su  Mo  Tu  We  Th  Fr  Sa " : "Su Mo Tu We Th Fr Sa ",
          stdout);
  } else {
    print_week(calendar, month, line - 2);
  }
  putchar(' ');
}

static void print_calendar(const Calendar *calendar) {
  int across = calendar->by_day_of_year ? 2 : 3;
  if (calendar->is_year) {
    char year[16];
    snprintf(year, sizeof year, "%d", calendar->first / 12);
    print_centred(year, calendar->by_day_of_year ? 54 : 60, false);
    putchar('\n');
  }
  for (int row = calendar->first; row <= calendar->last; row += across) {
    if (row > calendar->first) putchar('\n');
    for (int line = 0; line < 2 + WEEKS; line++) {
      for (int month = row; month < row + across && month <= calendar->last; month++)
        print_line(calendar, month, line);
      putchar('\n');
      program_work(200);
    }
  }
}

static int month_of(const char *text) {
  for (int month = 0; month < 12; month++)
    if (strncasecmp(text, nl_langinfo(MON_1 + month), 3) == 0) return month;
  return number_between(text, 1, 12) - 1;
}

static int run(int argc, char **argv) {
  Calendar calendar = {0};
  int before = 0, after = 0, month = -1, year = 0;
  for (int letter; (letter = next_option(argc, argv, "13hjyA:B:m:", NULL)) >= 0;) {
    if (letter == '3') before = after = 1;
    if (letter == 'A') after = number_between(optarg, 0, YEAR_MAX * 12);
    if (letter == 'B') before = number_between(optarg, 0, YEAR_MAX * 12);
    if (letter == 'm') month = month_of(optarg);
    calendar.by_day_of_year |= letter == 'j';
    calendar.is_year |= letter == 'y';
  }
  if (argc - optind > 2) usage_error("extra operand '%s'", argv[optind + 2]);
  if (argc - optind == 2) month = month_of(argv[optind++]);
  if (optind < argc) {
    year = number_between(argv[optind], 1, YEAR_MAX);
    calendar.is_year |= month < 0;
  } else {
    struct tm today;
    localtime_r(&(time_t){time(NULL)}, &today);
    year = today.tm_year + 1900;
    if (month < 0) month = today.tm_mon;
  }
  if (calendar.is_year && (before || after)) usage_error("-3, -A and -B need a month here");
  calendar.first = year * 12 + (calendar.is_year ? 0 : month - before);
  calendar.last = year * 12 + (calendar.is_year ? 11 : month + after);
  if (calendar.first < 12 || calendar.last / 12 > YEAR_MAX)
    usage_error("years go from 1 to %d", YEAR_MAX);
  // The year is named once, above months that start with its January.
  calendar.is_year |= calendar.first % 12 == 0 && calendar.last - calendar.first >= 2 &&
                      calendar.last - calendar.first < 12;
  print_calendar(&calendar);
  return 0;
}

const Tool tool_cal = {
    "cal", run, 64,
    "[OPTION]... [[MONTH] YEAR]\nPrint a calendar.\n\n"
    "  -3        with the months before and after\n  -A N      with N months after\n"
    "  -B N      with N months before\n  -m MONTH  this month\n"
    "  -y        the whole year\n  -j        number the days from 1 January\n"};
