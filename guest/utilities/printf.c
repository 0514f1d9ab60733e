#include "utilities/printf.h"

#include "kernel/command.h"
#include "lib/base/for_size.h"
#include "lib/base/work.h"
#include "lib/text/escape.h"
#include "lib/text/format.h"
#include "lib/text/number.h"
#include "lib/text/quote.h"
#include "lib/text/utf8.h"
#include "lib/time/calendar.h"

typedef struct {
  const Printer *printer;
  Buf *out;
  char *const *next, *const *end; // the arguments
  Buf scratch;
  int64_t written; // in this pass over the format, for %n
  int status;
} Formatter;

PRINTF_LIKE(3, 4) static void report(Formatter *formatter, int status, const char *format, ...) {
  Buf message = {.heap = formatter->out->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&message, format, args);
  va_end(args);
  size_t before = formatter->out->len;
  formatter->printer->report(formatter->printer->context, buf_cstr(&message));
  formatter->written += (int64_t)before - (int64_t)formatter->out->len;
  buf_free(&message);
  if (status) formatter->status = status;
}

static const char *take_argument(Formatter *formatter) {
  return formatter->next < formatter->end ? *formatter->next++ : "";
}

static void report_bad_number(Formatter *formatter, const char *text, bool partly_read) {
  if (formatter->printer->gnu) {
    report(formatter, 1, "%s: %s", quoted_text(formatter->out->heap, str_from(text)),
           partly_read ? "value not completely converted" : "expected a numeric value");
    return;
  }
  const char *base = "";
  if (text[0] == '0' && ascii_is_digit(text[1])) base = "octal ";
  if (text[0] == '0' && text[1] == 'x') base = "hex ";
  report(formatter, 1, "%s: invalid %snumber", text, base);
}

// 'a stands for the character's number.
static bool read_character_code(const char *text, uint32_t *code) {
  if (text[0] != '\'' && text[0] != '"') return false;
  *code = 0;
  if (text[1]) utf8_decode(str_from(text + 1), code);
  if (*code >= UTF8_STRAY) *code -= UTF8_STRAY;
  return true;
}

typedef struct {
  uint64_t magnitude;
  bool negative, overflow;
} Integer;

// As strtoull in base 0. Returns where the number ends.
static const char *read_integer(const char *text, Integer *integer) {
  const char *at = text;
  while (ascii_is_space(*at)) at++;
  integer->negative = *at == '-';
  if (*at == '-' || *at == '+') at++;
  if (!ascii_is_digit(*at)) return text;
  int base = *at == '0' ? 8 : 10;
  if (at[0] == '0' && (at[1] | 32) == 'x' && ascii_hex_value(at[2]) >= 0) {
    base = 16;
    at += 2;
  }
  for (int digit; (digit = ascii_hex_value(*at)) >= 0 && digit < base; at++) {
    if (integer->magnitude >> 59 && integer->magnitude > (UINT64_MAX - digit) / base) {
      integer->overflow = true;
    }
    integer->magnitude = integer->magnitude * base + digit;
  }
  return at;
}

static int64_t take_integer(Formatter *formatter, bool is_signed) {
  const char *text = take_argument(formatter);
  uint32_t code;
  if (read_character_code(text, &code)) return code;
  Integer integer = {0};
  const char *end = read_integer(text, &integer);
  uint64_t limit = is_signed ? (uint64_t)INT64_MAX + integer.negative : UINT64_MAX;
  bool out_of_range = integer.overflow || integer.magnitude > limit;
  if (*end) {
    report_bad_number(formatter, text, end > text);
  } else if (out_of_range) {
    bool gnu = formatter->printer->gnu;
    report(formatter, gnu, "%s%s: Numerical result out of range", gnu ? "" : "warning: ", text);
  }
  if (out_of_range) return (int64_t)limit;
  return (int64_t)(integer.negative ? 0 - integer.magnitude : integer.magnitude);
}

static long double take_float(Formatter *formatter) {
  const char *text = take_argument(formatter);
  uint32_t code;
  if (read_character_code(text, &code)) return code;
  long double value;
  size_t used = number_parse_long(str_from(text), &value);
  if (text[used]) report_bad_number(formatter, text, used > 0);
  return value;
}

static void print_quoted(Formatter *formatter, FormatSpec *spec) {
  Str text = str_from(take_argument(formatter));
  if (spec->conversion == 'Q' && spec->precision >= 0) {
    text = str_take(text, (size_t)spec->precision);
    spec->precision = -1;
  }
  if (formatter->printer->gnu) {
    quote_styled(&formatter->scratch, text, QUOTE_SHELL_ESCAPE);
  } else {
    quote_backslash(&formatter->scratch, text);
  }
  format_str(formatter->out, spec, buf_view(&formatter->scratch));
}

static bool is_universal_character(uint32_t code) {
  if (code < 0xA0) return code == '$' || code == '@' || code == '`';
  return code < 0xD800 || code > 0xDFFF;
}

// The program knows fewer escapes than bash, and a malformed one ends it. 0 ends the output.
FOR_SIZE static size_t print_gnu_escape(Formatter *formatter, Buf *out, Str text,
                                        EscapeStyle style) {
  char kind = (char)(text.len > 1 ? text.data[1] : 0);
  if (kind == 'c') return 0;
  if (kind == 'x' || kind == 'u' || kind == 'U') {
    size_t needed = kind == 'x' ? 1 : kind == 'u' ? 4 : 8;
    uint32_t code = 0;
    for (size_t i = 2; i < 2 + needed; i++) {
      int digit = i < text.len ? ascii_hex_value(text.data[i]) : -1;
      if (digit < 0) {
        report(formatter, 1, "missing hexadecimal number in escape");
        return 0;
      }
      code = code << 4 | (uint32_t)digit;
    }
    if (kind != 'x' && !is_universal_character(code)) {
      report(formatter, 1, "invalid universal character name %.*s", (int)needed + 2, text.data);
      return 0;
    }
  } else if (kind == '"') {
    style = ESCAPE_FORMAT;
  } else if (!kind || !strchr("\\abefnrtv01234567", kind)) {
    buf_str(out, str_take(text, 2));
    return MIN(text.len, 2);
  }
  return escape_one(out, text, style);
}

// Warns of a \x or \u that has no digits, as `escape_one` shows by leaving it alone.
static size_t print_escape(Formatter *formatter, Buf *out, Str text, EscapeStyle style) {
  if (formatter->printer->gnu) return print_gnu_escape(formatter, out, text, style);
  size_t size = escape_one(out, text, style);
  char kind = (char)(size == 1 && text.len > 1 ? text.data[1] : 0);
  if (kind == 'x' || kind == 'u' || kind == 'U') {
    report(formatter, 0, "missing %s digit for \\%c", kind == 'x' ? "hex" : "unicode", kind);
  }
  return size;
}

// False if \c ended the output.
static bool print_expanded(Formatter *formatter, const FormatSpec *spec) {
  Str rest = str_from(take_argument(formatter));
  // The program takes no width here, so what precedes a bad escape can go out before the message.
  Buf *out = formatter->printer->gnu ? formatter->out : &formatter->scratch;
  for (size_t size = 1; size && rest.len; rest = str_drop(rest, size)) {
    const char *escape = memchr(rest.data, '\\', rest.len);
    size = escape ? (size_t)(escape - rest.data) : rest.len;
    buf_str(out, str_take(rest, size));
    if (size == 0) size = print_escape(formatter, out, rest, ESCAPE_ARGUMENT);
  }
  format_str(formatter->out, spec, buf_view(&formatter->scratch));
  return rest.len == 0;
}

static bool store_count(Formatter *formatter) {
  const Printer *printer = formatter->printer;
  const char *name = take_argument(formatter);
  int64_t count = formatter->written + (int64_t)formatter->out->len;
  if (!*name || (printer->assign && printer->assign(printer->context, name, count))) return true;
  report(formatter, 1, "`%s': not a valid identifier", name);
  return false;
}

static bool print_time(Formatter *formatter, const FormatSpec *spec, Str format) {
  const Printer *printer = formatter->printer;
  int64_t seconds = formatter->next < formatter->end ? take_integer(formatter, true) : -1;
  if (seconds == -1) seconds = clock_now() / TIME_SECOND;
  if (seconds == -2) seconds = printer->started / TIME_SECOND;
  if (!calendar_in_range((double)seconds)) seconds = 0;
  const char *name = printer->zone ? printer->zone(printer->context) : NULL;
  Zone zone;
  if (!zone_from_tz(name, &zone)) {
    report(formatter, 1, ZONE_UNKNOWN, name);
    return false;
  }
  Civil civil = civil_at(&zone, seconds);
  civil_format(&formatter->scratch, format.len ? format : STR("%X"), &civil);
  // Bash formats into a buffer of this size, and prints nothing if that is too small.
  enum { TIME_TEXT_MAX = 128 };
  if (formatter->scratch.len >= TIME_TEXT_MAX) formatter->scratch.len = 0;
  format_str(formatter->out, spec, buf_view(&formatter->scratch));
  return true;
}

// %(FORMAT)T, where `rest` follows the "(" and `directive` starts at the "%".
static bool convert_time(Formatter *formatter, const FormatSpec *spec, Str directive, Str *rest) {
  size_t size = 0;
  for (int depth = 1; size < rest->len; size++) {
    depth += (rest->data[size] == '(') - (rest->data[size] == ')');
    if (depth == 0) break;
  }
  Str after = str_drop(*rest, MIN(size + 1, rest->len));
  if (!str_starts(after, STR("T"))) {
    report(formatter, 0, "warning: `%.*s': invalid time format specification",
           STR_ARG(str_take(after, 1)));
    buf_byte(formatter->out, '%');
    *rest = str_drop(directive, 1);
    return true;
  }
  Str format = str_take(*rest, size);
  *rest = str_drop(after, 1);
  return print_time(formatter, spec, format);
}

// Which flags and sizes the program allows with each conversion.
FOR_SIZE static bool is_gnu_directive(const FormatSpec *spec, Str directive) {
  char letter = spec->conversion;
  if (letter == 'b' || letter == 'q') return directive.len == 2;
  if (!letter || !strchr("aAcdeEfFgGiosuxX", letter)) return false;
  if (str_count(directive, '\'') && strchr("aAceEosxX", letter)) return false;
  if (spec->alternate && strchr("cdisu", letter)) return false;
  if (spec->zero && strchr("cs", letter)) return false;
  return letter != 'c' || !str_count(directive, '.');
}

// Prints the directive at the start of `rest`, and moves past it. False if printing ends here.
static bool convert(Formatter *formatter, Str *rest) {
  Str directive = *rest;
  FormatSpec spec;
  *rest = str_drop(directive, 1 + format_parse(str_drop(directive, 1), &spec));
  if (formatter->printer->gnu) {
    Str whole = str_span(directive.data, rest->data);
    if (!is_gnu_directive(&spec, whole)) {
      report(formatter, 1, "%.*s: invalid conversion specification", STR_ARG(whole));
      return false;
    }
  }
  if (spec.width_star) format_set_width(&spec, take_integer(formatter, true));
  if (spec.precision_star) format_set_precision(&spec, take_integer(formatter, true));
  formatter->scratch.len = 0;
  switch (spec.conversion) {
  case 's': format_str(formatter->out, &spec, str_from(take_argument(formatter))); return true;
  case 'c':
    spec.precision = -1;
    format_str(formatter->out, &spec, (Str){take_argument(formatter), 1});
    return true;
  case 'd':
  case 'i': format_int(formatter->out, &spec, take_integer(formatter, true)); return true;
  case 'o':
  case 'u':
  case 'x':
  case 'X': format_int(formatter->out, &spec, take_integer(formatter, false)); return true;
  case 'a':
  case 'A':
  case 'e':
  case 'E':
  case 'f':
  case 'F':
  case 'g':
  case 'G': format_long_double(formatter->out, &spec, take_float(formatter)); return true;
  case 'q':
  case 'Q': print_quoted(formatter, &spec); return true;
  case 'b': return print_expanded(formatter, &spec);
  case 'n': return store_count(formatter);
  case '(': return convert_time(formatter, &spec, directive, rest);
  case '\0':
    report(formatter, 1, "`%.*s': missing format character", STR_ARG(directive));
    return false;
  default: report(formatter, 1, "`%c': invalid format character", spec.conversion); return false;
  }
}

// False if printing ends here.
static bool print_once(Formatter *formatter, Str rest) {
  formatter->written = -(int64_t)formatter->out->len;
  while (rest.len > 0) {
    char byte = rest.data[0], next = rest.data[1];
    if (byte == '\\') {
      size_t size = print_escape(formatter, formatter->out, rest, ESCAPE_FORMAT);
      if (size == 0) return false;
      rest = str_drop(rest, size);
    } else if (byte != '%' || next == '%') {
      buf_byte(formatter->out, byte);
      rest = str_drop(rest, byte == '%' ? 2 : 1);
    } else if (!convert(formatter, &rest) || work_interrupted(4)) {
      return false;
    }
  }
  return true;
}

int printf_run(const Printer *printer, size_t argc, char *const *argv) {
  Formatter formatter = {.printer = printer,
                         .out = printer->out,
                         .next = argv + 1,
                         .end = argv + argc,
                         .scratch = {.heap = printer->out->heap}};
  Str format = str_from(argv[0]);
  while (print_once(&formatter, format) && formatter.next < formatter.end) {
    if (formatter.next > argv + 1) continue;
    if (printer->gnu) {
      report(&formatter, 0, "warning: ignoring excess arguments, starting with %s",
             quoted_text(printer->out->heap, str_from(argv[1])));
    }
    break;
  }
  buf_free(&formatter.scratch);
  return formatter.status;
}

static void report_as_command(void *task, const char *message) {
  command_error(task, 0, "%s", message);
}

static Flow start(Task *task) {
  int skipped = task->argc > 0 && strcmp(task->argv[0], "--") == 0;
  if (task->argc == skipped) return command_usage_error(task, "missing operand");
  Printer printer = {.out = &task->out,
                     .context = task,
                     .report = report_as_command,

                     .gnu = true};
  task->status = printf_run(&printer, (size_t)(task->argc - skipped), task->argv + skipped);
  return FLOW_EXIT;
}

const Command cmd_printf = {
    .name = "printf",
    .usage = "FORMAT [ARGUMENT]...",
    .summary = "Print the arguments in a format.\n"
               "Has C's conversions, %b for backslash escapes and %q for shell quoting.",
    .flags = COMMAND_OWN_PARSER,
    .start = start,
};
