// What the keyword `time` prints.
#include "shell/run/run.h"
#include "shell/vars/vars.h"

static void add_seconds(Buf *out, Time time, int digits, bool with_minutes) {
  int64_t seconds = time / TIME_SECOND;
  if (with_minutes) buf_printf(out, "%lldm", (long long)(seconds / 60));
  buf_int(out, with_minutes ? seconds % 60 : seconds);
  if (digits) buf_printf(out, ".%03d", (int)(time % TIME_SECOND / 1000));
  if (digits) out->len -= (size_t)(3 - digits);
  if (with_minutes) buf_byte(out, 's');
}

// Processor time is not measured, and shows as 0.
void sh_print_time(Shell *sh, Time elapsed, bool portable) {
  const char *format = portable ? "real %2R\nuser %2U\nsys %2S" : sh_get_named(sh, "TIMEFORMAT");
  if (!format) format = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS";
  if (!format[0]) return;
  Buf out = {.heap = sh->heap};
  for (; *format; format++) {
    if (*format != '%' || !format[1] || *++format == '%') {
      buf_byte(&out, *format);
      continue;
    }
    int digits = ascii_is_digit(*format) ? *format++ - '0' : 3;
    bool with_minutes = *format == 'l';
    format += with_minutes;
    if (!is_one_of(*format, "RUSP")) {
      sh_error(sh, "TIMEFORMAT: `%.1s': invalid format character", format);
      buf_free(&out);
      return;
    }
    add_seconds(&out, *format == 'R' ? elapsed : 0, *format == 'P' ? 2 : MIN(digits, 3),
                with_minutes);
  }
  err_printf(sh->task, "%s\n", buf_cstr(&out));
  buf_free(&out);
}
