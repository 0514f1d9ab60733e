// printf, sprintf, and numbers as text.
#include "commands/awk/awk.h"
#include "lib/text/format.h"
#include "lib/text/number.h"
#include "lib/text/utf8.h"

#include <math.h>

typedef struct {
  Value *values;
  size_t count, next;
  bool by_position; // the current directive starts as "%2$" does
} Arguments;

static Str special_text(double number, bool upper) {
  if (isnan(number) && signbit(number)) return upper ? STR("-NAN") : STR("-nan");
  if (isnan(number)) return upper ? STR("+NAN") : STR("+nan");
  if (number < 0) return upper ? STR("-INF") : STR("-inf");
  return upper ? STR("+INF") : STR("+inf");
}

static void write_whole(Buf *out, FormatSpec spec, double number) {
  bool is_signed = spec.conversion == 'd' || spec.conversion == 'i';
  if (number >= -0x1p63 && number < 0x1p63) {
    format_int(out, &spec, (int64_t)number);
  } else if (!is_signed && number > 0 && number < 0x1p64) {
    format_int(out, &spec, (int64_t)(uint64_t)number);
  } else {
    spec.conversion = is_signed ? 'f' : 'g';
    if (is_signed) spec.precision = 0;
    format_double(out, &spec, number);
  }
}

static void write_numeric(Buf *out, FormatSpec spec, double number) {
  if (!isfinite(number)) {
    spec.precision = -1;
    format_str(out, &spec, special_text(number, strchr("EFGA", spec.conversion) != NULL));
  } else if (strchr("diouxX", spec.conversion)) {
    write_whole(out, spec, number);
  } else {
    format_double(out, &spec, number);
  }
}

static void write_text(const Awk *awk, Buf *out, const FormatSpec *spec, Str text) {
  if (awk->bytes)
    format_str(out, spec, text);
  else
    format_chars(out, spec, text);
}

static void write_character(Awk *awk, Buf *out, FormatSpec spec, Value *value) {
  char bytes[4] = {0};
  Str text = {bytes, 1};
  double number;
  if (!awk_is_numeric(*value, &number)) {
    text = to_text(awk, value);
    text.len = MAX(text.len, 1); // an empty string gives its NUL
  } else if (!awk->bytes && number >= 0 && number < UTF8_STRAY &&
             (number < 0xD800 || number >= 0xE000)) {
    text.len = utf8_encode(bytes, (uint32_t)number);
  } else {
    bytes[0] = (char)awk_to_int(number);
  }
  spec.precision = 1;
  write_text(awk, out, &spec, text);
}

static Value *next_argument(Awk *awk, Arguments *arguments, Str format) {
  if (arguments->next < arguments->count) return &arguments->values[arguments->next++];
  awk_fail(awk, "not enough arguments to satisfy format string `%.*s'", STR_ARG(format));
  return &awk->missing_field;
}

// The "2$" of "%2$s".
static size_t parse_position(Str text, Arguments *arguments) {
  size_t length = 0;
  int64_t position;
  while (length < text.len && ascii_is_digit(text.data[length])) length++;
  if (length == text.len || text.data[length] != '$') return 0;
  if (!str_to_int(str_take(text, length), &position) || position < 1) return 0;
  arguments->next = (size_t)MIN(position - 1, INT32_MAX);
  return length + 1;
}

// The value for a star. format_parse takes the "2" of "*2$" for the conversion, so this reads that
// position, and the directive's rest into `tail`.
static int64_t take_star(Awk *awk, Str format, Str rest, size_t *used, Arguments *arguments,
                         FormatSpec *tail) {
  size_t size =
      ascii_is_digit(tail->conversion) ? parse_position(str_drop(rest, *used - 1), arguments) : 0;
  if (size) {
    *used += size - 1;
    *used += format_parse(str_drop(rest, *used), tail);
  }
  if (!size != !arguments->by_position) awk_fail(awk, "must use `count$' on all formats or none");
  return awk_to_int(to_number(*next_argument(awk, arguments, format)));
}

// As format_parse, with positions and the values of stars. Leaves `arguments` at the value.
static size_t parse_directive(Awk *awk, Str format, Str rest, Arguments *arguments,
                              FormatSpec *spec) {
  size_t used = parse_position(rest, arguments), value = arguments->next;
  arguments->by_position = used > 0;
  used += format_parse(str_drop(rest, used), spec);
  if (!spec->width_star && !spec->precision_star) return used;
  FormatSpec tail = *spec;
  if (spec->width_star)
    format_set_width(spec, take_star(awk, format, rest, &used, arguments, &tail));
  spec->precision = tail.precision;
  if (tail.precision_star)
    format_set_precision(spec, take_star(awk, format, rest, &used, arguments, &tail));
  spec->conversion = tail.conversion;
  if (arguments->by_position) arguments->next = value;
  return used;
}

// `rest` follows a "%". Returns how much of it was used.
static size_t write_conversion(Awk *awk, Buf *out, Str format, Str rest, Arguments *arguments) {
  FormatSpec spec;
  size_t used = parse_directive(awk, format, rest, arguments, &spec);
  if (spec.conversion == 's') {
    write_text(awk, out, &spec, to_text(awk, next_argument(awk, arguments, format)));
  } else if (spec.conversion == 'c') {
    write_character(awk, out, spec, next_argument(awk, arguments, format));
  } else if (spec.conversion && strchr("dfigeEFGaAouxX", spec.conversion)) {
    write_numeric(out, spec, to_number(*next_argument(awk, arguments, format)));
  } else {
    buf_byte(out, '%');
    if (spec.conversion != '%') buf_str(out, str_take(rest, used));
  }
  return used;
}

void awk_format(Awk *awk, Buf *out, Str format, Value *values, size_t count) {
  Arguments arguments = {values, count};
  work_spend(format.len / 4);
  for (size_t at = 0; at < format.len;) {
    char byte = format.data[at++];
    if (byte != '%')
      buf_byte(out, byte);
    else
      at += write_conversion(awk, out, format, str_drop(format, at), &arguments);
  }
}

void awk_write_number(Awk *awk, Buf *out, double number, AwkVariable format) {
  if (number == trunc(number) && fabs(number) < 0x1p63) {
    char *room = buf_reserve(out, NUMBER_TEXT_MAX);
    out->len += number_write_int(room, (int64_t)number);
  } else if (number == trunc(number) || isnan(number)) {
    write_numeric(out, (FormatSpec){.conversion = 'd', .precision = -1}, number);
  } else if (awk->converting) {
    awk_fail(awk, "CONVFMT must be a format for a number");
  } else {
    Value value = from_number(number);
    awk->converting = true;
    awk_format(awk, out, as_text(awk->texts[format]), &value, 1);
    awk->converting = false;
    release(awk->heap, value);
  }
}
