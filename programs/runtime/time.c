// Time zones and strftime, from the kernel: it has the database, and glibc's conversions.
#include "runtime.h"

#include "../time/time_impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { HALF_YEAR = 183 * 86400, YEAR = 31557600 };

// NOLINTBEGIN(bugprone-reserved-identifier): musl's names
const char __utc[] = "GMT";
long timezone;
int daylight;
char *tzname[2];

// A `struct tm` points to its label for ever, so each is kept once.
static char *keep_label(const char *text) {
  typedef struct Label {
    struct Label *next;
    char text[sizeof(AmlaZoneQuery){0}.label];
  } Label;
  static Label *labels;
  for (Label *label = labels; label; label = label->next)
    if (strcmp(label->text, text) == 0) return label->text;
  Label *label = malloc(sizeof *label);
  if (!label) runtime_fail("out of memory");
  label->next = labels;
  labels = label;
  return memcpy(label->text, text, sizeof label->text);
}

static AmlaZoneQuery ask(AmlaZoneQuery query) {
  static bool has_warned;
  strcpy(query.label, "UTC");
  const char *zone = getenv("TZ") ?: "UTC";
  if (strcmp(zone, "UTC") == 0 && query.is_dst <= 0) return query;
  if (sys_call(AMLA_SYS_zone, (long)zone, (long)&query, 0) == -ENOENT && !has_warned) {
    runtime_warn("TZ is an unknown time zone, so times are in UTC; use a name such as Asia/Tokyo");
    has_warned = true;
  }
  return query;
}

void tzset(void) {
  const char *zone = getenv("TZ");
  int64_t january = zone && strcmp(zone, "UTC") != 0 ? time(NULL) / YEAR * YEAR : 0;
  AmlaZoneQuery first = ask((AmlaZoneQuery){.seconds = january});
  AmlaZoneQuery second = ask((AmlaZoneQuery){.seconds = january + HALF_YEAR});
  const AmlaZoneQuery *standard = first.is_dst ? &second : &first;
  timezone = -standard->offset;
  daylight = first.is_dst || second.is_dst;
  tzname[0] = keep_label(standard->label);
  tzname[1] = keep_label((first.is_dst ? &first : &second)->label);
}

void __secs_to_zone(long long seconds, int is_local, int *is_dst, long *offset, long *other_offset,
                    const char **label) {
  (void)is_local, (void)other_offset; // for musl's mktime
  AmlaZoneQuery state = ask((AmlaZoneQuery){.seconds = seconds});
  *is_dst = state.is_dst;
  *offset = state.offset;
  *label = keep_label(state.label);
}

// NOLINTEND(bugprone-reserved-identifier)

static time_t instant_of(const struct tm *time) {
  int64_t local = __tm_to_secs(time);
  return local -
         ask((AmlaZoneQuery){.seconds = local, .is_local = true, .is_dst = time->tm_isdst}).offset;
}

time_t mktime(struct tm *time) {
  time_t instant = instant_of(time);
  struct tm settled;
  if (!localtime_r(&instant, &settled)) return -1;
  *time = settled;
  return instant;
}

size_t strftime(char *restrict to, size_t room, const char *restrict format,
                const struct tm *restrict time) {
  AmlaCivil civil = {time->tm_sec,  time->tm_min,  time->tm_hour, time->tm_mday,  time->tm_mon,
                     time->tm_year, time->tm_wday, time->tm_yday, time->tm_isdst, time->tm_gmtoff};
  // %s reads the fields as local time, whatever zone they name.
  if (strchr(format, 's'))
    civil.epoch_shift = (int32_t)(instant_of(time) - __tm_to_secs(time) + time->tm_gmtoff);
  if (!time->tm_zone && time->tm_isdst >= 0 && strchr(format, 'Z')) {
    tzset();
    strlcpy(civil.label, tzname[time->tm_isdst > 0], sizeof civil.label);
  } else if (time->tm_zone) {
    strlcpy(civil.label, time->tm_zone, sizeof civil.label);
  }
  long size = sys_kernel(AMLA_SYS_format_time, (long)to, (long)room, (long)format,
                         (long)strlen(format), (long)&civil, 0);
  if (__syscall_ret(size) < 0 || (size_t)size >= room) return 0;
  to[size] = '\0';
  return (size_t)size;
}

size_t wcsftime(wchar_t *restrict to, size_t room, const wchar_t *restrict format,
                const struct tm *restrict time) {
  size_t format_room = wcslen(format) * MB_LEN_MAX + 1, text_room = room * MB_LEN_MAX, size = 0;
  char *narrow = malloc(format_room + text_room);
  if (narrow && wcstombs(narrow, format, format_room) < format_room &&
      strftime(narrow + format_room, text_room, narrow, time))
    size = mbstowcs(to, narrow + format_room, room);
  free(narrow);
  return size < room ? size : 0;
}
