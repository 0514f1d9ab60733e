// Numbers and their text. A number that is read keeps its digits until arithmetic touches it.
#include "commands/jq/value.h"

#include "lib/base/work.h"
#include "lib/text/number.h"

#include <float.h>
#include <math.h>
#include <strings.h>

// Any decimal of this many digits is what its double prints as.
enum { EXACT_DIGITS = 15, EXPONENT_MAX = 999999999 };

// The digits of `whole` and then `fraction`, which have no leading zero, times 10^exponent.
typedef struct {
  bool negative;
  Str whole, fraction;
  int64_t exponent;
} Decimal;

static int64_t digit_count(const Decimal *d) { return (int64_t)(d->whole.len + d->fraction.len); }

// Zero past the end.
static char digit_at(const Decimal *d, int64_t i) {
  if (i >= digit_count(d)) return '0';
  int64_t whole = (int64_t)d->whole.len;
  const char *digit = i < whole ? d->whole.data + i : d->fraction.data + (i - whole);
  return *digit;
}

static Str take_digits(Str *text) {
  size_t count = 0;
  while (count < text->len && ascii_is_digit(text->data[count])) count++;
  Str digits = str_take(*text, count);
  *text = str_drop(*text, count);
  return digits;
}

static bool take_char(Str *text, char c) {
  if (text->len == 0 || text->data[0] != c) return false;
  *text = str_drop(*text, 1);
  return true;
}

// True for a minus.
static bool take_sign(Str *text) { return !take_char(text, '+') && take_char(text, '-'); }

static bool decimal_parse(Str text, Decimal *d) {
  work_spend((uint32_t)(text.len / 8));
  *d = (Decimal){.negative = take_sign(&text), .fraction = STR("")};
  d->whole = take_digits(&text);
  if (take_char(&text, '.')) d->fraction = take_digits(&text);
  if (digit_count(d) == 0) return false;
  if (take_char(&text, 'e') || take_char(&text, 'E')) {
    bool negative = take_sign(&text);
    Str digits = take_digits(&text);
    if (digits.len == 0) return false;
    for (size_t i = 0; i < digits.len && d->exponent < INT64_C(10) * EXPONENT_MAX; i++)
      d->exponent = d->exponent * 10 + (digits.data[i] - '0');
    if (negative) d->exponent = -d->exponent;
  }
  d->exponent -= (int64_t)d->fraction.len;
  while (take_char(&d->whole, '0')) continue;
  while (d->whole.len == 0 && take_char(&d->fraction, '0')) continue;
  return text.len == 0;
}

static void write_digits(Buf *out, const Decimal *d, int64_t from, int64_t to) {
  for (int64_t i = from; i < to; i++) buf_byte(out, digit_at(d, i));
}

// Plain notation, with `point` digits before the point.
static void write_plain(Buf *out, const Decimal *d, int64_t count, int64_t point) {
  if (point <= 0) buf_byte(out, '0');
  write_digits(out, d, 0, point);
  if (point >= count) return;
  buf_byte(out, '.');
  if (point < 0) buf_repeat(out, '0', (size_t)-point);
  write_digits(out, d, MAX(point, 0), count);
}

// The scientific string of the General Decimal Arithmetic specification.
static void decimal_write(Buf *out, const Decimal *d) {
  int64_t count = MAX(digit_count(d), 1);
  int64_t point = count + d->exponent;
  if (d->negative) buf_byte(out, '-');
  if (d->exponent <= 0 && point > -6) {
    write_plain(out, d, count, point);
    return;
  }
  write_plain(out, d, count, 1);
  buf_text(out, point >= 1 ? "E+" : "E");
  buf_int(out, point - 1);
}

static bool prints_as_its_double(const Decimal *d) {
  int64_t count = digit_count(d);
  if (count > EXACT_DIGITS || d->exponent > 0) return false;
  return d->exponent == 0 ||
         (count > 0 && digit_at(d, count - 1) != '0' && count + d->exponent > -4);
}

// Whether decimal_write would give just the text that was read, as it mostly does.
static bool is_canonical(Str text, const Decimal *d) {
  if (d->exponent > 0 || digit_count(d) + d->exponent <= -5) return false;
  const char *start = text.data + d->negative, *end = text.data + text.len;
  bool starts_plainly =
      d->whole.len > 0 ? d->whole.data == start : str_starts(str_span(start, end), STR("0."));
  Str last = d->exponent < 0 ? d->fraction : d->whole;
  return starts_plainly && last.data + last.len == end;
}

static Value literal_create(Heap *heap, double number, Str sign, Str text) {
  size_t len = sign.len + text.len;
  work_spend((uint32_t)(len / 64));
  Literal *literal = heap_alloc(heap, size_add(sizeof(Literal), len));
  *literal = (Literal){.refs = 1, .len = (uint32_t)len, .number = number};
  memcpy(literal->text, sign.data, sign.len);
  memcpy(literal->text + sign.len, text.data, text.len);
  return jq_box(TAG_LITERAL, literal);
}

static bool is_word(Str text, const char *word) {
  return text.len == strlen(word) && strncasecmp(text.data, word, text.len) == 0;
}

static Value parse_special(Str text) {
  bool negative = take_sign(&text);
  if (is_word(text, "nan")) return jq_number(NAN);
  if (!is_word(text, "inf") && !is_word(text, "infinity")) return JQ_NONE;
  return jq_number(negative ? -INFINITY : INFINITY);
}

Value jq_number_parse(Heap *heap, Str text) {
  Decimal d;
  if (!decimal_parse(text, &d)) return parse_special(text);
  double number;
  number_parse(text, &number);
  if (prints_as_its_double(&d) || digit_count(&d) + d.exponent - 1 > EXPONENT_MAX)
    return jq_number(number);
  if (is_canonical(text, &d)) return literal_create(heap, number, STR(""), text);
  Buf canonical = {.heap = heap};
  decimal_write(&canonical, &d);
  Value literal = literal_create(heap, number, STR(""), buf_view(&canonical));
  buf_free(&canonical);
  return literal;
}

static Str literal_text(Value v) { return (Str){as_literal(v)->text, as_literal(v)->len}; }

static void write_double(Buf *out, double number) {
  NumberDigits shortest;
  number_shortest(fmin(fabs(number), DBL_MAX), &shortest);
  Decimal d = {.whole = {shortest.digits, (size_t)shortest.count}};
  if (signbit(number)) buf_byte(out, '-');
  if (shortest.point > -4 && shortest.point <= shortest.count + EXACT_DIGITS) {
    write_plain(out, &d, shortest.count, shortest.point);
    return;
  }
  write_plain(out, &d, shortest.count, 1);
  int exponent = shortest.point - 1;
  buf_text(out, exponent < 0 ? "e-" : "e+");
  if (exponent > -10 && exponent < 10) buf_byte(out, '0');
  buf_int(out, exponent < 0 ? -exponent : exponent);
}

void jq_number_write(Buf *out, Value number) {
  if (is_literal(number)) {
    work_spend(as_literal(number)->len / 64);
    buf_str(out, literal_text(number));
    return;
  }
  double x = as_double(number);
  if (fabs(x) < 1e15 && x == trunc(x) && number != jq_number(-0.0))
    out->len += number_write_int(buf_reserve(out, NUMBER_TEXT_MAX), (int64_t)x);
  else if (isnan(x))
    buf_text(out, "null");
  else
    write_double(out, x);
}

Value jq_number_absolute(Heap *heap, Value number) {
  double magnitude = fabs(as_number(number));
  if (is_double(number)) return jq_number(magnitude);
  Str text = literal_text(number);
  if (!take_char(&text, '-')) return jq_retain(number);
  return literal_create(heap, magnitude, STR(""), text);
}

Value jq_number_negate(Heap *heap, Value number) {
  double x = as_number(number);
  if (x <= 0) return jq_number_absolute(heap, number);
  return is_double(number) ? jq_number(-x)
                           : literal_create(heap, -x, STR("-"), literal_text(number));
}

static int decimal_sign(const Decimal *d) {
  if (digit_count(d) == 0) return 0;
  return d->negative ? -1 : 1;
}

static int literal_compare(Value left, Value right) {
  Decimal a, b;
  decimal_parse(literal_text(left), &a);
  decimal_parse(literal_text(right), &b);
  int sign = decimal_sign(&a);
  if (sign != decimal_sign(&b)) return sign - decimal_sign(&b);
  int64_t longer = (digit_count(&a) + a.exponent) - (digit_count(&b) + b.exponent);
  if (longer != 0) return longer > 0 ? sign : -sign;
  for (int64_t i = 0; i < MAX(digit_count(&a), digit_count(&b)); i++)
    if (digit_at(&a, i) != digit_at(&b, i)) return sign * (digit_at(&a, i) - digit_at(&b, i));
  return 0;
}

int jq_number_compare(Value a, Value b) {
  double x = as_number(a), y = as_number(b);
  if (x < y || isnan(x)) return -1;
  if (x != y) return 1;
  return is_literal(a) && is_literal(b) ? literal_compare(a, b) : 0;
}
