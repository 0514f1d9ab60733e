// Time zones, from the kernel's database instead of files. These replace musl's __tz.c.
#include "runtime.h"

#include "../time/time_impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALF_YEAR = 183 * 86400, YEAR = 31557600 };

// NOLINTBEGIN(bugprone-reserved-identifier): musl's names
const char __utc[] = "UTC";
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

static AmlaZoneQuery ask(int64_t seconds, bool is_local) {
  static bool has_warned;
  AmlaZoneQuery query = {.seconds = seconds, .is_local = is_local, .label = "UTC"};
  const char *zone = getenv("TZ");
  if (!zone || strcmp(zone, "UTC") == 0) return query;
  if (sys_call(AMLA_SYS_zone, (long)zone, (long)&query, 0) == -ENOENT && !has_warned) {
    runtime_warn("TZ is an unknown time zone, so times are in UTC; use a name such as Asia/Tokyo");
    has_warned = true;
  }
  return query;
}

void tzset(void) {
  const char *zone = getenv("TZ");
  int64_t january = zone && strcmp(zone, "UTC") != 0 ? time(NULL) / YEAR * YEAR : 0;
  AmlaZoneQuery first = ask(january, false), second = ask(january + HALF_YEAR, false);
  const AmlaZoneQuery *standard = first.is_dst ? &second : &first;
  timezone = -standard->offset;
  daylight = first.is_dst || second.is_dst;
  tzname[0] = keep_label(standard->label);
  tzname[1] = keep_label((first.is_dst ? &first : &second)->label);
}

void __secs_to_zone(long long seconds, int is_local, int *is_dst, long *offset, long *other_offset,
                    const char **label) {
  AmlaZoneQuery state = ask(seconds, is_local);
  *is_dst = state.is_dst;
  *offset = state.offset;
  *label = keep_label(state.label);
  // mktime uses this if its caller says that daylight saving is otherwise.
  if (other_offset) *other_offset = ask(seconds - HALF_YEAR, is_local).offset;
}

const char *__tm_to_tzname(const struct tm *time) { return time->__tm_zone ? time->__tm_zone : ""; }
// NOLINTEND(bugprone-reserved-identifier)
