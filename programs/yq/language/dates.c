// The operators for dates.
#include "language/dates.h"

#include "language/expression.h"
#include "lib/text/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { NANOSECONDS = 1000000000 };

static Instant instant_of(Str text, Str layout) {
  Instant instant;
  if (date_parse(text, layout, &instant)) return instant;
  fail("could not parse datetime \"%.*s\" with the layout \"%s\"", STR_ARG(text),
       layout.len > 0 ? text_terminated(layout) : "2006-01-02T15:04:05Z07:00");
}

bool node_is_date(const Node *node, Str layout) {
  Instant instant;
  if (node->tag == TAG_TIMESTAMP) return true;
  return layout.len > 0 && node_plain_tag(node) == TAG_STR &&
         date_parse(node->value, layout, &instant);
}

static double duration_in_nanoseconds(Str text) {
  static const struct {
    const char *name;
    double size;
  } units[] = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},  {"ms", 1e6},
               {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
  bool is_negative = str_starts(text, STR("-"));
  double total = 0, amount;
  for (Str rest = str_drop(text, is_negative); rest.len > 0 && !str_is(text, "0");) {
    size_t size = number_parse(rest, &amount), unit = 0;
    while (unit < COUNT_OF(units) && !str_starts(str_drop(rest, size), str_from(units[unit].name)))
      unit++;
    if (size == 0 || unit == COUNT_OF(units) || (total += amount * units[unit].size) > 9e18)
      fail("unable to parse duration [%.*s]: the units are h, m, s, ms, us and ns", STR_ARG(text));
    rest = str_drop(rest, size + strlen(units[unit].name));
  }
  return is_negative ? -total : total;
}

Str date_shifted(Str date, Str duration, int sign, Str layout) {
  Instant instant = instant_of(date, layout);
  int64_t change = (int64_t)duration_in_nanoseconds(duration) * sign + instant.nanoseconds;
  instant.nanoseconds = (int32_t)((change % NANOSECONDS + NANOSECONDS) % NANOSECONDS);
  instant.seconds += (change - instant.nanoseconds) / NANOSECONDS;
  return date_format(instant, layout);
}

static Instant in_local_zone(Instant instant) {
  struct tm time;
  tzset();
  if (!localtime_r(&(time_t){instant.seconds}, &time)) fail("the date is out of range");
  instant.offset = (int32_t)time.tm_gmtoff;
  snprintf(instant.zone, sizeof instant.zone, "%s", time.tm_zone);
  return instant;
}

static Instant in_zone(Instant instant, const char *zone) {
  if (strcmp(zone, "Local") == 0) return in_local_zone(instant);
  const char *local = getenv("TZ") ? text_terminated(str_from(getenv("TZ"))) : NULL;
  setenv("TZ", zone, true);
  instant = in_local_zone(instant);
  // For a zone that it does not know, the C library gives UTC under the start of that name.
  bool is_utc = str_is_among(str_from(zone), "UTC Etc/UTC GMT Etc/GMT") || !*zone;
  if (!is_utc && instant.offset == 0 &&
      (strncmp(zone, instant.zone, 3) == 0 || strcmp(instant.zone, "UTC") == 0))
    fail("could not load tz [%s]: unknown time zone %s", zone, zone);
  if (local)
    setenv("TZ", local, true);
  else
    unsetenv("TZ");
  return instant;
}

static Nodes op_now(const Expr *expr, Scope scope, Nodes input) {
  (void)expr, (void)scope, (void)input;
  return nodes_of(
      new_scalar(TAG_TIMESTAMP, date_format(in_local_zone((Instant){time(NULL)}), STR(""))));
}

static Node *op_format(const Expr *expr, Scope scope, Node *node) {
  Str text =
      date_format(instant_of(node->value, scope.date_layout), argument_text(expr, 0, scope, node));
  return in_place_of(node, new_scalar(tag_of_plain(text), text));
}

static Node *op_zone(const Expr *expr, Scope scope, Node *node) {
  Instant instant = in_zone(instant_of(node->value, scope.date_layout),
                            text_terminated(argument_text(expr, 0, scope, node)));
  return in_place_of(node,
                     new_scalar(node_plain_tag(node), date_format(instant, scope.date_layout)));
}

static Node *op_from_unix(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  double seconds = floor(node_float(node));
  if (fabs(seconds) > 1e15) fail("the date is out of range");
  return in_place_of(
      node,
      new_scalar(TAG_TIMESTAMP, date_format(in_local_zone((Instant){(int64_t)seconds}), STR(""))));
}

static Node *op_to_unix(const Expr *expr, Scope scope, Node *node) {
  (void)expr;
  return in_place_of(node, new_int(instant_of(node->value, scope.date_layout).seconds));
}

static Nodes op_with_layout(const Expr *expr, Scope scope, Nodes input) {
  scope.date_layout = argument_text(expr, 0, scope, input.count > 0 ? input.items[0] : NULL);
  return evaluate(argument(expr, 1), scope, input);
}

const Operator date_operators[] = {
    {"now", 0, 0, .all = op_now},
    {"format_datetime", 1, 1, op_format},
    {"tz", 1, 1, op_zone},
    {"from_unix", 0, 0, op_from_unix},
    {"to_unix", 0, 0, op_to_unix},
    {"with_dtf", 2, 2, .all = op_with_layout},
    {0},
};
