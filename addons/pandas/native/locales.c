// What the C++ library's locales need beyond the runtime. There is only the C locale.
#include <errno.h>
#include <nl_types.h>
#include <time.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
size_t strftime_l(char *to, size_t room, const char *format, const struct tm *time,
                  locale_t locale) {
  (void)locale;
  return strftime(to, room, format, time);
}

nl_catd catopen(const char *name, int flags) {
  (void)name, (void)flags;
  errno = ENOENT;
  return (nl_catd)-1; // NOLINT(performance-no-int-to-ptr)
}

char *catgets(nl_catd catalogue, int set, int number, const char *otherwise) {
  (void)catalogue, (void)set, (void)number;
  return (char *)otherwise;
}

int catclose(nl_catd catalogue) {
  (void)catalogue;
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
