#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "commands/text/number_format.h"
#include "commands/text/numfmt/scale.h"
#include "commands/text/ranges.h"
#include "commands/text/x87.h"

enum { INVALID_ABORT, INVALID_FAIL, INVALID_WARN, INVALID_IGNORE };
enum { CONVERSION_FAILED = 2 };

typedef struct {
  int from, to, rounding, on_invalid;
  int64_t from_unit, to_unit, padding, header;
  const char *delimiter, *field_list, *format_text, *suffix;
  bool grouping, zero;

  Ranges fields;
  NumberFormat format;
  Buf number;
} State;

static bool set_from(Task *task, const char *value) {
  State *state = task->state;
  state->from = argument_choice(task, "--from", value, "none si iec iec-i auto");
  return state->from >= 0;
}

static bool set_to(Task *task, const char *value) {
  State *state = task->state;
  state->to = argument_choice(task, "--to", value, "none si iec iec-i");
  return state->to >= 0;
}

static bool set_rounding(Task *task, const char *value) {
  State *state = task->state;
  state->rounding =
      argument_choice(task, "--round", value, "from-zero up down towards-zero nearest");
  return state->rounding >= 0;
}

static bool set_invalid(Task *task, const char *value) {
  State *state = task->state;
  state->on_invalid = argument_choice(task, "--invalid", value, "abort fail warn ignore");
  return state->on_invalid >= 0;
}

// Here K is 1000 and Ki is 1024.
static bool read_unit_size(Task *task, const char *value, int64_t *size) {
  Buf text = {.heap = &task->heap};
  buf_text(&text, value);
  if (text.len > 0 && !ascii_is_digit(value[text.len - 1])) buf_byte(&text, 'B');
  return argument_size(task, buf_cstr(&text), 1, "invalid unit size", size);
}

static bool set_from_unit(Task *task, const char *value) {
  return read_unit_size(task, value, &((State *)task->state)->from_unit);
}

static bool set_to_unit(Task *task, const char *value) {
  return read_unit_size(task, value, &((State *)task->state)->to_unit);
}

static bool set_header(Task *task, const char *value) {
  State *state = task->state;
  return argument_count(task, value ? value : "1", 1, "invalid header value", &state->header);
}

static const Option options[] = {
    OPT_TEXT('d', "delimiter", "X", delimiter, "split fields at X instead of at blanks"),
    OPT_TEXT(0, "field", "FIELDS", field_list, "convert these fields, not the first"),
    OPT_TEXT(0, "format", "FORMAT", format_text, "use a printf format with one %f"),
    OPT_CALL(0, "from", "UNIT", set_from, "read units: none, auto, si, iec or iec-i"),
    OPT_CALL(0, "from-unit", "N", set_from_unit, "the input counts units of N"),
    OPT_FLAG(0, "grouping", grouping, "group digits, which this locale does not"),
    OPT_CALL(0, "header", "[N]", set_header, "copy the first N lines as they are"),
    OPT_CALL(0, "invalid", "MODE", set_invalid, "on a bad number: abort, fail, warn or ignore"),
    OPT_NUMBER(0, "padding", "N", padding, "pad to N columns; a negative N aligns left"),
    OPT_CALL(0, "round", "METHOD", set_rounding, "from-zero, up, down, towards-zero or nearest"),
    OPT_TEXT(0, "suffix", "SUFFIX", suffix, "add SUFFIX to the output, and allow it in the input"),
    OPT_CALL(0, "to", "UNIT", set_to, "write units: none, si, iec or iec-i"),
    OPT_CALL(0, "to-unit", "N", set_to_unit, "the output counts units of N"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

static void init(Task *task) {
  *(State *)task->state = (State){.from_unit = 1,
                                  .to_unit = 1,
                                  .field_list = "1",
                                  .suffix = "",
                                  .number = {.heap = &task->heap}};
}

// False if that ends the command.
static bool reject(Task *task, ScaledResult result, Str text) {
  static const char *const problems[] = {
      [SCALED_OK] = "value too large to be printed",
      [SCALED_INVALID] = "invalid number",
      [SCALED_TOO_LARGE] = "value too large to be converted",
      [SCALED_BAD_UNIT] = "invalid suffix in input",
      [SCALED_UNWANTED_UNIT] = "rejecting suffix in input",
      [SCALED_NEEDS_I] = "missing 'i' suffix in input",
  };
  int mode = ((State *)task->state)->on_invalid;
  if (mode == INVALID_IGNORE) return true;
  command_error(task, mode == INVALID_WARN ? 0 : CONVERSION_FAILED, "%s: %s%s", problems[result],
                quoted_text(&task->heap, text),
                result == SCALED_UNWANTED_UNIT ? " (consider using --from)" : "");
  return mode != INVALID_ABORT;
}

// Into `state->number`.
static bool convert_number(State *state, Str text, ScaledResult *result) {
  state->number.len = 0;
  bool has_units = state->from_unit != 1 || state->to_unit != 1;
  bool is_plain = !has_units && !state->format_text && state->from != SCALE_IEC_I;
  if (is_plain && scaled_write_whole(&state->number, text, state->to, state->rounding)) return true;
  Scaled number;
  *result = scaled_read(text, state->from, &number);
  if (has_units) {
    number.value = x87_round(x87_round(number.value * state->from_unit) / state->to_unit);
  }
  return !*result &&
         scaled_write(&state->number, number, state->to, state->rounding, state->format.spec);
}

static bool convert_field(Task *task, Str field, bool is_first) {
  State *state = task->state;
  Str suffix = str_from(state->suffix);
  if (field.len > suffix.len && str_ends(field, suffix)) field.len -= suffix.len;
  Str text = field;
  while (text.len > 0 && ascii_is_blank(text.data[0])) text = str_drop(text, 1);
  ScaledResult result = SCALED_OK;
  if (!convert_number(state, text, &result)) {
    if (!reject(task, result, text)) return false;
    out_str(task, field);
    return true;
  }
  buf_str(&state->number, suffix);
  FormatSpec padding = {.conversion = 's', .precision = -1};
  format_set_width(&padding, state->padding);
  if (!state->padding && !state->delimiter && (text.len < field.len || !is_first)) {
    padding.width = (int)field.len;
  }
  buf_str(&task->out, state->format.before);
  format_chars(&task->out, &padding, buf_view(&state->number));
  out_str(task, state->format.after);
  return true;
}

static bool convert_line(Task *task, Str rest, bool terminated) {
  State *state = task->state;
  for (int64_t field = 1; !work_interrupted(20); field++) {
    size_t size = 0;
    if (state->delimiter) {
      while (size < rest.len && rest.data[size] != state->delimiter[0]) size++;
    } else {
      while (size < rest.len && is_field_blank(rest.data[size])) size++;
      while (size < rest.len && !is_field_blank(rest.data[size])) size++;
    }
    if (!ranges_contain(&state->fields, field)) {
      out_str(task, str_take(rest, size));
    } else if (!convert_field(task, str_take(rest, size), field == 1)) {
      return false;
    }
    if (size == rest.len) break;
    out_byte(task, (char)(state->delimiter ? state->delimiter[0] : ' '));
    rest = str_drop(rest, size + 1);
  }
  if (terminated) out_byte(task, task->feed->delimiter);
  return true;
}

static bool read_format(Task *task) {
  State *state = task->state;
  FormatSpec *spec = &state->format.spec;
  if (!number_format_parse(task, state->format_text ? state->format_text : "%f", "f",
                           &state->format)) {
    return false;
  }
  bool zeros = spec->zero && !spec->left;
  if (spec->width && !zeros) {
    state->padding = spec->left || state->padding < 0 ? -spec->width : spec->width;
  }
  *spec = (FormatSpec){.conversion = 'f',
                       .zero = true,
                       .width = zeros ? spec->width : 0,
                       .precision = spec->precision};
  return true;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->delimiter && strlen(state->delimiter) > 1) {
    return command_error(task, 1, "the delimiter must be a single character");
  }
  if (state->grouping && (state->format_text || state->to)) {
    return command_error(task, 1, "--grouping cannot be combined with %s",
                         state->to ? "--to" : "--format");
  }
  const char *list = strcmp(state->field_list, "-") == 0 ? "1-" : state->field_list;
  if (!ranges_parse(task, list, RANGES_OF_FIELDS, &state->fields) || !read_format(task)) {
    return FLOW_EXIT;
  }
  if (state->zero) task->feed->delimiter = '\0';
  for (int i = 0; i < task->argc; i++) {
    if (!convert_line(task, str_from(task->argv[i]), true)) break;
  }
  return task->argc ? FLOW_EXIT : FLOW_ON;
}

static Flow line(Task *task, Str text) {
  State *state = task->state;
  if (state->header == 0)
    return convert_line(task, text, task->feed->terminated) ? FLOW_ON : FLOW_EXIT;
  state->header--;
  out_str(task, (Str){text.data, text.len + task->feed->terminated});
  return FLOW_ON;
}

const Command cmd_numfmt = {
    .name = "numfmt",
    .usage = "[OPTION]... [NUMBER]...",
    .summary = "Convert numbers to or from forms such as 1.5K and 2Mi.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .line = line,
};
