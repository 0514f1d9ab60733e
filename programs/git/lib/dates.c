#include "lib/dates.h"

#include "lib/repo.h"

#include <ctype.h>
#include <time.h>

// libgit2's copy of git's parser. It leaves `zone` alone for a phrase.
int git_date_offset_parse(git_time_t *seconds, int *zone, const char *text);

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, NO_ZONE = 1 << 20 };

static Date in_local_zone(time_t seconds) {
  struct tm fields = {0};
  localtime_r(&seconds, &fields);
  return (Date){seconds, (int)(fields.tm_gmtoff / MINUTE)};
}

Date date_now(void) { return in_local_zone(time(NULL)); }

// Reads "1700000000 +0100".
static Date parse_raw(const char *text) {
  char *end;
  int64_t seconds = strtoll(text, &end, 10);
  int zone = *end == ' ' ? (int)strtol(end, NULL, 10) : 0;
  return (Date){seconds, zone / 100 * 60 + zone % 100};
}

Date date_parse(const char *text) {
  if (skip(&text, "@") || strspn(text, "0123456789") > 8) {
    Date date = parse_raw(text);
    return strchr(text, ' ') ? date : in_local_zone(date.seconds);
  }
  Date date = {.zone = NO_ZONE};
  if (git_date_offset_parse(&date.seconds, &date.zone, text)) die("invalid date format: %s", text);
  return date.zone == NO_ZONE ? in_local_zone(date.seconds) : date;
}

static void write_amount(Text *out, int64_t count, const char *unit, const char *rest) {
  text_printf(out, "%lld %s%s%s", (long long)count, unit, plural(count), rest);
}

static void write_relative(Text *out, int64_t seconds) {
  int64_t minutes = (seconds + 30) / 60, hours = (minutes + 30) / 60, days = (hours + 12) / 24;
  int64_t months = (days * 24 + 365) / 730;
  if (seconds < 0) {
    text_put(out, "in the future");
  } else if (seconds < 90) {
    write_amount(out, seconds, "second", " ago");
  } else if (minutes < 90) {
    write_amount(out, minutes, "minute", " ago");
  } else if (hours < 36) {
    write_amount(out, hours, "hour", " ago");
  } else if (days < 14) {
    write_amount(out, days, "day", " ago");
  } else if (days < 70) {
    write_amount(out, (days + 3) / 7, "week", " ago");
  } else if (days < 365) {
    write_amount(out, (days + 15) / 30, "month", " ago");
  } else if (days < 1825) {
    write_amount(out, months / 12, "year", months % 12 ? ", " : " ago");
    if (months % 12) write_amount(out, months % 12, "month", " ago");
  } else {
    write_amount(out, (days + 183) / 365, "year", " ago");
  }
}

// Returns a format for strftime, in which %:z is the zone with a colon.
static const char *layout_of(const char *style, bool *is_local) {
  static const char *const layouts[][2] = {
      {"default", "%a %b %-d %H:%M:%S %Y %z"},
      {"local default-local", "%a %b %-d %H:%M:%S %Y"},
      {"iso iso8601 iso-local iso8601-local", "%Y-%m-%d %H:%M:%S %z"},
      {"iso-strict iso8601-strict iso-strict-local iso8601-strict-local", "%Y-%m-%dT%H:%M:%S%:z"},
      {"rfc rfc2822 rfc-local rfc2822-local", "%a, %-d %b %Y %H:%M:%S %z"},
      {"short short-local", "%Y-%m-%d"},
      {"raw raw-local", "%s %z"},
      {"unix unix-local", "%s"}};
  if ((*is_local = skip(&style, "format-local:")) || skip(&style, "format:")) return style;
  *is_local = strstr(style, "local");
  for (size_t i = 0; i < COUNT_OF(layouts); i++)
    if (is_among(style, layouts[i][0])) return layouts[i][1];
  die("the date format %s is unknown, or not supported here", style);
}

void date_write(Text *out, Date date, const char *style) {
  if (equal(style, "relative")) {
    write_relative(out, time(NULL) - date.seconds);
    return;
  }
  bool is_local;
  const char *layout = layout_of(style ? style : "default", &is_local);
  if (is_local) date = in_local_zone(date.seconds);
  Text expanded = {0};
  for (int zone = abs(date.zone), sign = date.zone < 0 ? '-' : '+'; *layout;) {
    bool has_colon = skip(&layout, "%:z");
    if (has_colon || skip(&layout, "%z")) {
      text_printf(&expanded, "%c%02d%s%02d", sign, zone / 60, has_colon ? ":" : "", zone % 60);
    } else if (skip(&layout, "%s")) {
      text_printf(&expanded, "%lld", (long long)date.seconds);
    } else if (is_local || !skip(&layout, "%Z")) {
      size_t size = layout[0] == '%' && layout[1] ? 2 : 1;
      text_add(&expanded, layout, size);
      layout += size;
    }
  }
  time_t shifted = date.seconds + (is_local ? 0 : date.zone * MINUTE);
  struct tm fields = {.tm_mday = 1};
  (is_local ? localtime_r : gmtime_r)(&shifted, &fields);
  size_t start = out->size, room = 64 + expanded.size * 12;
  text_repeat(out, 0, (long)room);
  text_cut(out, start + strftime(out->data + start, room, text_string(&expanded), &fields));
  text_free(&expanded);
}

Person person_parse(const char *line) {
  size_t name = strcspn(line, "<\n");
  const char *email = line + name + (line[name] == '<');
  size_t size = strcspn(email, ">\n");
  return (Person){text_trim_end((Text){(char *)line, name}),
                  {(char *)email, size},
                  email[size] == '>' && email[size + 1] == ' ' ? parse_raw(email + size + 1)
                                                               : (Date){0}};
}

char *person_address(Person person) {
  return format("%.*s <%.*s>", (int)person.name.size, person.name.data, (int)person.email.size,
                person.email.data);
}

char *person_line(Person person) {
  Text line = text_of(format("%s ", person_address(person)));
  date_write(&line, person.date, "raw");
  return line.data;
}

// Drops the punctuation at its ends, and whatever would break a commit's header.
static Text tidy(const char *word) {
  static const char edges[] = " \t\n.,:;<>\"\\'";
  Text tidied = {0};
  for (word += strspn(word, edges); *word; word++)
    if (!strchr("<>\n", *word)) text_add(&tidied, word, 1);
  while (tidied.size && strchr(edges, tidied.data[tidied.size - 1])) tidied.size--;
  return tidied;
}

static const char *identity_part(const char *role, const char *variable, const char *key) {
  const char *value = getenv(format("GIT_%s_%s", role, variable));
  return value ? value
               : config_text(format("%s.%s", role, key), config_text(format("user.%s", key), NULL));
}

Person person_current(const char *role, bool is_needed) {
  const char *name = identity_part(role, "NAME", "name");
  const char *email = identity_part(role, "EMAIL", "email");
  const char *date = getenv(format("GIT_%s_DATE", role));
  if (!email) email = getenv("EMAIL");
  if (is_needed && (!name || !*name || !email))
    die_with(STATUS_FATAL,
             "%s identity unknown\n\n*** Please tell me who you are.\n\nRun\n\n"
             "  git config --global user.email \"you@example.com\"\n"
             "  git config --global user.name \"Your Name\"\n\n"
             "to set your account's default identity.\n"
             "Omit --global to set the identity only in this repository.\n\n"
             "fatal: no name or no email address was given",
             *role == 'A' ? "Author" : "Committer");
  return (Person){tidy(name && *name ? name : "unknown"), tidy(email ? email : "unknown"),
                  date && *date ? date_parse(date) : date_now()};
}

Person person_mapped(Person person) {
  static git_mailmap *map;
  static bool is_loaded;
  if (!is_loaded && (file_exists(".mailmap") || config_text("mailmap.file", NULL)))
    check(git_mailmap_from_repository(&map, repo.git));
  is_loaded = true;
  if (!map) return person;
  const char *name, *email;
  check(git_mailmap_resolve(&name, &email, map, copy_string(person.name.data, person.name.size),
                            copy_string(person.email.data, person.email.size)));
  return (Person){text_of(name), text_of(email), person.date};
}
