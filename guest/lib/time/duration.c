#include "lib/time/duration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool duration_parse(const char *text, Time *duration) {
  static const char suffixes[] = "smhd";
  static const double seconds[] = {1, 60, 3600, 86400, 1};
  char *end;
  double number = strtod(text, &end);
  const char *suffix = strchr(suffixes, *end);
  if (end == text || !(number >= 0) || !suffix || (end[0] && end[1])) return false;
  *duration = (Time)fmin(ceil(number * seconds[suffix - suffixes] * 1e6), (double)DURATION_MAX);
  return true;
}
