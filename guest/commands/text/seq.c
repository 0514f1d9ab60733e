#include "commands/kit/arguments.h"
#include "commands/text/number_format.h"
#include "commands/text/x87.h"
#include "lib/base/for_size.h"
#include "lib/base/simd.h"
#include "lib/text/number.h"

#include <math.h>

enum {
  NO_PRECISION = -1,
  BATCH = 256,
  COUNTER_STEP_DIGITS = 9,
  EXPONENT_MAX = 5000,
  UNIT_DECIMALS_MAX = 12
};

// The heap aligns blocks to 8 bytes, and a plain long double needs 16.
typedef long double Stored __attribute__((aligned(8)));

typedef struct {
  const char *text;
  Stored value;
  int width, precision; // as it would be written without an exponent
} Operand;

typedef struct {
  const char *format_text, *separator_text;
  bool equal_width;

  Operand first, step, last;
  Str separator;
  uint64_t index; // while counting, only whether it is 0 matters
  NumberFormat format;
  // Whole numbers from zero up are counted in their digits, which is exact at any size.
  bool counting;
  Buf digits, limit;
  uint32_t increment;
  // Most others are counted in units of their last decimal place.
  bool in_units;
  int64_t next, stride, end;
  int decimals;
} State;

static const Option options[] = {
    OPT_TEXT('f', "format", "FORMAT", format_text, "use a printf format for floating point"),
    OPT_TEXT('s', "separator", "STRING", separator_text, "separate the numbers with STRING"),
    OPT_FLAG('w', "equal-width", equal_width, "pad with leading zeros to one width"),
    {0}};

// Options end at a negative number, so "--" goes before one.
FOR_SIZE static void init(Task *task) {
  int at = 0;
  for (; at < task->argc; at++) {
    const char *word = task->argv[at];
    if (word[0] != '-' || strcmp(word, "--") == 0) return;
    if (word[1] == '.' || ascii_is_digit(word[1])) break;
    bool is_long = word[1] == '-';
    const char *value = is_long ? strchr(word, '=') : word + 1 + strspn(word + 1, "w") + 1;
    if (is_long ? !value && word[2] != 'e' : strpbrk(word, "fs") && !*value) at++;
  }
  if (at >= task->argc) return;
  char **words = HEAP_ARRAY(&task->heap, char *, (size_t)task->argc + 2);
  for (int i = 0; i < task->argc; i++) words[i + (i >= at)] = task->argv[i];
  words[at] = "--";
  task->argv = words;
  task->argc++;
}

FOR_SIZE static void measure(Operand *operand) {
  const char *text = operand->text + strspn(operand->text, " \t\n+");
  operand->text = text;
  const char *point = strchr(text, '.');
  operand->precision = point || strchr(text, 'p') ? NO_PRECISION : 0;
  if (strpbrk(text, "xX") || !isfinite(operand->value)) return;
  int length = (int)strcspn(text, "eE");
  int whole = point ? (int)(point - text) : length;
  int decimals = point ? length - whole - 1 : 0;
  if (point && (point == text || !ascii_is_digit(point[-1]))) whole++;
  int64_t exponent = 0;
  if (text[length]) str_to_int(str_from(text + length + 1), &exponent);
  int shift = (int)MIN(MAX(exponent, -EXPONENT_MAX), EXPONENT_MAX);
  operand->precision = MAX(decimals - shift, 0);
  operand->width = whole + MAX(shift, 0) + (operand->precision ? operand->precision + 1 : 0);
}

static bool is_digits(const char *text) { return *text && !text[strspn(text, "0123456789")]; }

FOR_SIZE static bool read_operand(Task *task, const char *text, Operand *operand) {
  operand->text = text;
  long double value;
  size_t used = number_parse_long(str_from(text), &value);
  if (used == 0 || text[used] || isnan(value)) {
    command_usage_error(task, "invalid %s argument: %s",
                        used && !text[used] ? "‘not-a-number’" : "floating point",
                        quoted_value(task, text));
    return false;
  }
  operand->value = x87_round(value);
  measure(operand);
  return true;
}

static int width_at_precision(const Operand *operand, int precision) {
  return operand->width + precision - operand->precision + (precision > 0) -
         (operand->precision > 0);
}

FOR_SIZE static FormatSpec default_spec(const State *state) {
  if (state->first.precision < 0 || state->step.precision < 0 || state->last.precision < 0) {
    return (FormatSpec){.conversion = 'g', .precision = -1};
  }
  FormatSpec spec = {.conversion = 'f', .zero = true};
  spec.precision = MAX(state->first.precision, state->step.precision);
  if (state->equal_width) {
    spec.width = MAX(width_at_precision(&state->first, spec.precision),
                     width_at_precision(&state->last, spec.precision));
  }
  return spec;
}

FOR_SIZE static void set_digits(Buf *digits, const char *text, int width) {
  while (text[0] == '0' && text[1]) text++;
  buf_repeat(digits, '0', (size_t)MAX(width - (int)strlen(text), 0));
  buf_text(digits, text);
}

FOR_SIZE static void start_counting(Task *task) {
  State *state = task->state;
  state->counting = !state->format_text && is_digits(state->first.text) &&
                    is_digits(state->last.text) && is_digits(state->step.text) &&
                    strlen(state->step.text) <= COUNTER_STEP_DIGITS;
  if (!state->counting) return;
  state->digits.heap = state->limit.heap = &task->heap;
  set_digits(&state->digits, state->first.text, state->format.spec.width);
  set_digits(&state->limit, state->last.text, state->format.spec.width);
  state->increment = (uint32_t)state->step.value;
}

FOR_SIZE static void start_units(State *state) {
  const Operand *first = &state->first, *step = &state->step, *last = &state->last;
  int decimals = MAX(first->precision, step->precision);
  if (first->precision < 0 || step->precision < 0 || decimals > UNIT_DECIMALS_MAX) return;
  // Rounding errors show in GNU's output near zero, and under a format with more digits.
  if (decimals > 0 && (state->format_text || first->value < 0 || step->value < 0)) return;
  if ((first->value == 0 && signbit(first->value)) || (state->format.spec.conversion | 32) == 'a')
    return;
  if (state->format_text && last->precision != 0) return;
  double unit = number_powers_of_ten[decimals];
  double scaled[] = {(double)first->value * unit, (double)step->value * unit,
                     (double)last->value * unit};
  for (size_t i = 0; i < COUNT_OF(scaled); i++) {
    if (!(fabs(scaled[i]) < 1e13)) return;
  }
  state->in_units = true;
  state->decimals = decimals;
  state->next = llround(scaled[0]);
  state->stride = llround(scaled[1]);
  state->end = llround(scaled[2]);
  long double end = x87_round((long double)state->end / unit);
  if (state->stride > 0 ? end > last->value : end < last->value)
    state->end += state->stride > 0 ? -1 : 1;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  int count = task->argc;
  if (!check_operands(task, 1, 3) ||
      !read_operand(task, count > 1 ? task->argv[0] : "1", &state->first) ||
      !read_operand(task, count > 2 ? task->argv[1] : "1", &state->step) ||
      !read_operand(task, task->argv[count - 1], &state->last)) {
    return FLOW_EXIT;
  }
  if (state->step.value == 0) {
    return command_usage_error(task, "invalid Zero increment value: %s",
                               quoted_value(task, state->step.text));
  }
  if (state->format_text && state->equal_width) {
    return command_usage_error(
        task, "format string may not be specified when printing equal width strings");
  }
  state->separator = str_from(state->separator_text ? state->separator_text : "\n");
  state->format = (NumberFormat){STR(""), STR(""), default_spec(state)};
  if (state->format_text &&
      !number_format_parse(task, state->format_text, "aAeEfFgG", &state->format)) {
    return FLOW_EXIT;
  }
  start_counting(task);
  if (!state->counting) start_units(state);
  return FLOW_ON;
}

static void separate(State *state, Buf *out) {
  if (state->index++ == 0) return;
  if (state->separator.len == 1) {
    buf_byte(out, state->separator.data[0]);
  } else {
    buf_str(out, state->separator);
  }
}

static bool exceeds(const Buf *digits, const Buf *limit) {
  if (digits->len != limit->len) return digits->len > limit->len;
  size_t at = 0;
  while (at + 1 < digits->len && digits->data[at] == limit->data[at]) at++;
  return digits->data[at] > limit->data[at];
}

// Counts up to the last number that differs only in its last two digits, if that is far from the
// limit, and prints those before it.
static void print_alike(State *state, Buf *out) {
  Buf *digits = &state->digits;
  size_t size = state->separator.len + digits->len;
  if (state->index == 0 || digits->len < 2 || size > sizeof(Bytes16)) return;
  if (digits->len == state->limit.len && !memcmp(digits->data, state->limit.data, digits->len - 2))
    return;
  char line[sizeof(Bytes16)] = {0}, *last = digits->data + digits->len - 2;
  memcpy(line, state->separator.data, state->separator.len);
  memcpy(line + state->separator.len, digits->data, digits->len);
  Bytes16 model = simd_load(line);
  uint32_t low = (uint32_t)((last[0] - '0') * 10 + last[1] - '0'), increment = state->increment;
  char *to = buf_reserve(out, 100 * sizeof model);
  for (; low + increment < 100; low += increment, to += size) {
    simd_store(to, model);
    to[size - 2] = (char)('0' + low / 10);
    to[size - 1] = (char)('0' + low % 10);
  }
  out->len = (size_t)(to - out->data);
  last[0] = (char)('0' + low / 10);
  last[1] = (char)('0' + low % 10);
}

// These print at least one number, or return false.
static bool print_counted(State *state, Buf *out) {
  Buf *digits = &state->digits;
  if (exceeds(digits, &state->limit)) return false;
  if (state->increment < 50) print_alike(state, out);
  separate(state, out);
  char *to = buf_reserve(out, digits->len);
  for (size_t i = 0; i < digits->len; i++) to[i] = digits->data[i];
  out->len += digits->len;
  size_t at = digits->len;
  for (uint32_t carry = state->increment; carry; carry /= 10) {
    if (at == 0) {
      buf_reserve(digits, 1);
      memmove(digits->data + 1, digits->data, digits->len++);
      digits->data[at++] = '0';
    }
    carry += (uint32_t)(digits->data[--at] - '0');
    digits->data[at] = (char)('0' + carry % 10);
  }
  return true;
}

static bool print_units(State *state, Buf *out) {
  if (state->stride < 0 ? state->next < state->end : state->next > state->end) return false;
  separate(state, out);
  buf_str(out, state->format.before);
  format_double(out, &state->format.spec,
                (double)state->next / number_powers_of_ten[state->decimals]);
  buf_str(out, state->format.after);
  state->next += state->stride;
  return true;
}

FOR_SIZE static long double value_at(const State *state, uint64_t index) {
  if (index == 0) return state->first.value;
  return x87_round(state->first.value + x87_round((long double)index * state->step.value));
}

// Rounding can put the last number just past the end. It counts if it is written as the end is.
FOR_SIZE static bool rounds_to_last(const State *state, Heap *heap, long double value) {
  Buf text = {.heap = heap}, previous = {.heap = heap};
  format_long_double(&text, &state->format.spec, value);
  format_long_double(&previous, &state->format.spec, value_at(state, state->index - 1));
  long double written;
  return number_parse_long(buf_view(&text), &written) == text.len &&
         x87_round(written) == state->last.value &&
         !str_equal(buf_view(&text), buf_view(&previous));
}

FOR_SIZE static bool print_computed(State *state, Buf *out) {
  long double value = value_at(state, state->index);
  bool past = state->step.value < 0 ? value < state->last.value : value > state->last.value;
  if (past && (state->index == 0 || !rounds_to_last(state, out->heap, value))) return false;
  separate(state, out);
  buf_str(out, state->format.before);
  format_long_double(out, &state->format.spec, value);
  buf_str(out, state->format.after);
  return !past;
}

static bool print_next(State *state, Buf *out) {
  if (state->counting) return print_counted(state, out);
  return state->in_units ? print_units(state, out) : print_computed(state, out);
}

static Flow generate(Task *task) {
  State *state = task->state;
  for (int i = 0; i < BATCH && task->out.len < OUT_FLUSH_SIZE; i++) {
    if (print_next(state, &task->out)) continue;
    if (state->index > 0) out_byte(task, '\n');
    return FLOW_EXIT;
  }
  work_spend(state->counting ? BATCH : BATCH * 16);
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_seq = {
    .name = "seq",
    .usage = "[OPTION]... [FIRST [INCREMENT]] LAST",
    .summary = "Print a sequence of numbers.",
    .options = options,
    .state_size = sizeof(State),
    .flags = COMMAND_IN_ORDER,
    .init = init,
    .start = start,
    .generate = generate,
};
