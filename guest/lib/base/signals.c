#include "lib/base/signals.h"

#include <strings.h>

static const char names[][8] = {"EXIT",   "HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",
                                "FPE",    "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM",
                                "STKFLT", "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",
                                "XCPU",   "XFSZ", "VTALRM", "PROF", "WINCH", "IO",   "PWR",  "SYS"};

const char *signal_name(int signal) {
  return signal >= 0 && signal < (int)COUNT_OF(names) ? names[signal] : NULL;
}

int signal_parse(Str text) {
  int64_t number = 0;
  if (str_to_int(text, &number))
    return number >= 0 && number < (int64_t)COUNT_OF(names) ? (int)number : -1;
  if (text.len > 3 && strncasecmp(text.data, "SIG", 3) == 0) text = str_drop(text, 3);
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strlen(names[i]) == text.len && strncasecmp(text.data, names[i], text.len) == 0)
      return (int)i;
  return -1;
}
