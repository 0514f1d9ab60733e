#include "commands/bytes/rows.h"
#include "lib/text/format.h"
#include "lib/text/number.h"

#include <float.h>
#include <math.h>

typedef struct {
  char kind; // one of "acdfoux"
  size_t size, width;
  bool with_text;
} Type;

typedef struct {
  Rows rows;
  VEC(Type) types;
  const char *radix, *skip, *limit, *width, *endian;
  bool show_all, big_endian, opened;
  FormatSpec address;
  size_t line_width;
  Buf field;
} State;

static size_t width_of(char kind, size_t size) {
  static const size_t decimal_digits[] = {[1] = 3, [2] = 5, [4] = 10, [8] = 20};
  switch (kind) {
  case 'x': return 2 * size;
  case 'o': return (8 * size + 2) / 3;
  case 'u': return decimal_digits[size];
  case 'd': return decimal_digits[size] + (size < 8);
  case 'f': return size == 4 ? 15 : 24;
  default: return 3;
  }
}

// 0 if the size is not one that the kind has.
static size_t parse_size(char kind, const char **text) {
  if (kind == 'a' || kind == 'c') return 1;
  const char *letters = kind == 'f' ? "..FD" : "CSIL";
  const char *letter = ascii_is_alpha(**text) ? strchr(letters, **text) : NULL;
  if (letter) {
    ++*text;
    return (size_t)1 << (letter - letters);
  }
  if (!ascii_is_digit(**text)) return kind == 'f' ? 8 : 4;
  size_t size = (size_t)(*(*text)++ - '0');
  return size == 4 || size == 8 || (kind != 'f' && size <= 2) ? size : 0;
}

static bool add_types(Task *task, const char *value) {
  State *od = task->state;
  for (const char *text = value; *text;) {
    Type type = {.kind = *text++};
    type.size = strchr("acdfoux", type.kind) ? parse_size(type.kind, &text) : 0;
    if (type.size == 0) {
      command_error(task, 1, "invalid or unsupported type string ‘%s’", value);
      return false;
    }
    type.width = width_of(type.kind, type.size);
    type.with_text = *text == 'z';
    text += type.with_text;
    vec_push(&task->heap, &od->types, type);
  }
  return true;
}

// clang-format off
#define SHORTHANDS(X)                                                                              \
  X('a', a) X('b', o1) X('c', c) X('d', u2) X('f', fF) X('i', dI) X('l', dL) X('o', o2)            \
  X('s', d2) X('x', x2)
// clang-format on

#define X(letter, type)                                                                            \
  static bool add_##type(Task *task, const char *value) {                                          \
    (void)value;                                                                                   \
    return add_types(task, #type);                                                                 \
  }
SHORTHANDS(X)
#undef X

static const Option options[] = {
    OPT_TEXT('A', "address-radix", "RADIX", radix, "write offsets in d, o or x, or n for none"),
    OPT_TEXT(0, "endian", "big|little", endian, "the order of bytes in numbers"),
    OPT_TEXT('j', "skip-bytes", "BYTES", skip, "skip BYTES first"),
    OPT_TEXT('N', "read-bytes", "BYTES", limit, "show at most BYTES"),
    OPT_CALL('t', "format", "TYPE", add_types, "a, c, or d, f, o, u or x with a size; z adds text"),
    OPT_FLAG('v', "output-duplicates", show_all, "do not put * for repeated lines"),
    OPT_TEXT('w', "width", "[BYTES]", width, "show BYTES on each line"),
#define X(letter, type) OPT_CALL(letter, NULL, NULL, add_##type, "the same as -t " #type),
    SHORTHANDS(X)
#undef X
        OPT_CALL('h', NULL, NULL, add_x2, NULL),
    {0}};

// With the fewest digits that read back, from those that the type always holds.
static void write_float(Buf *out, double value, size_t size) {
  bool is_tiny = fabs(value) < (size == 4 ? FLT_MIN : DBL_MIN);
  FormatSpec spec = {.conversion = 'g', .precision = size == 4 ? FLT_DIG : DBL_DIG};
  for (spec.precision = is_tiny ? 1 : spec.precision;; spec.precision++) {
    out->len = 0;
    format_double(out, &spec, value);
    double back;
    number_parse(buf_view(out), &back);
    if (!isfinite(value) || (size == 4 ? (float)back : back) == value) return;
  }
}

static void put_text(char *end, Str text) { memcpy(end - text.len, text.data, text.len); }

static void put_name(char *end, unsigned char byte) {
  const char *name = byte == '\n' ? "nl" : rows_control_name(byte);
  if (byte == ' ') name = "sp";
  if (name)
    put_text(end, str_from(name));
  else
    end[-1] = (char)byte;
}

static void put_signed(char *end, int64_t number) {
  end = rows_put_digits(end, number < 0 ? -(uint64_t)number : (uint64_t)number, 'u', 1);
  if (number < 0) end[-1] = '-';
}

// Writes no more than the type's width, backwards from `end`.
static void put_field(State *od, char *end, const Type *type, uint64_t number) {
  switch (type->kind) {
  case 'a': put_name(end, number & 127); break;
  case 'c': rows_put_escaped(end, (unsigned char)number); break;
  case 'd': put_signed(end, rows_signed(number, type->size)); break;
  case 'f':
    write_float(&od->field, rows_float(number, type->size), type->size);
    put_text(end, buf_view(&od->field));
    break;
  default: rows_put_digits(end, number, type->kind, type->kind == 'u' ? 1 : type->width);
  }
}

// Each type's line has the same width, so spare columns are spread among its fields.
static void print_line(Task *task, State *od, const Type *type, Str row) {
  Buf *out = &task->out;
  size_t fields = od->rows.width / type->size;
  size_t width = od->line_width / fields, spare = od->line_width % fields;
  char *line = memset(buf_reserve(out, od->line_width), ' ', od->line_width);
  size_t column = 0;
  for (size_t at = 0, owed = fields - 1; at < row.len; at += type->size) {
    owed += spare;
    column += width + (owed >= fields);
    if (owed >= fields) owed -= fields;
    put_field(od, line + column, type, rows_number(str_drop(row, at), type->size, od->big_endian));
  }
  out->len += type->with_text ? od->line_width : column;
  if (type->with_text) {
    buf_text(out, "  >");
    for (size_t i = 0; i < row.len; i++) buf_byte(out, rows_shown(row.data[i]));
    buf_byte(out, '<');
  }
  out_byte(task, '\n');
}

static void print_row(Task *task, Str row) {
  State *od = task->state;
  for (size_t i = 0; i < od->types.count && !work_interrupted(row.len); i++) {
    if (i > 0)
      buf_repeat(&task->out, ' ', (size_t)od->address.precision);
    else if (od->address.precision)
      format_int(&task->out, &od->address, (int64_t)od->rows.address);
    print_line(task, od, &od->types.items[i], row);
  }
}

static Flow lay_out(Task *task, State *od) {
  size_t largest = 1;
  for (size_t i = 0; i < od->types.count; i++) largest = MAX(largest, od->types.items[i].size);
  int64_t width = od->width ? 32 : 16;
  if (od->width && *od->width &&
      (!str_to_int(str_from(od->width), &width) || width < 0 || width > ROW_WIDTH_MAX))
    return command_error(task, 1, "invalid -w argument '%s'; the most is %d", od->width,
                         ROW_WIDTH_MAX);
  od->rows.width = (size_t)width;
  if (width == 0 || od->rows.width % largest != 0) {
    command_error(task, 0, "warning: invalid width %d; using %zu instead", (int)width, largest);
    od->rows.width = largest;
  }
  for (size_t i = 0; i < od->types.count; i++) {
    const Type *type = &od->types.items[i];
    od->line_width = MAX(od->line_width, od->rows.width / type->size * (type->width + 1));
  }
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *od = task->state;
  od->rows = (Rows){.print = print_row, .limit = INT64_MAX, .squeeze = !od->show_all};
  od->field.heap = &task->heap;
  char radix = (char)(od->radix ? od->radix[0] : 'o');
  if (!radix || !strchr("doxn", radix))
    return command_error(task, 1,
                         "invalid output address radix '%s'; it must be one character from [doxn]",
                         od->radix);
  od->address.conversion = radix;
  if (radix != 'n') od->address.precision = radix == 'x' ? 6 : 7;
  od->big_endian = od->endian && strcmp(od->endian, "big") == 0;
  if (od->endian && !od->big_endian && strcmp(od->endian, "little") != 0)
    return command_usage_error(task, "invalid argument ‘%s’ for ‘--endian’", od->endian);
  if (od->skip && !rows_parse_count(od->skip, &od->rows.skip))
    return command_error(task, 1, "invalid -j argument '%s'", od->skip);
  if (od->limit && !rows_parse_count(od->limit, &od->rows.limit))
    return command_error(task, 1, "invalid -N argument '%s'", od->limit);
  if (od->types.count == 0) add_types(task, "o2");
  return lay_out(task, od);
}

static Flow open_input(Task *task) {
  State *od = task->state;
  od->opened = true;
  return FLOW_ON;
}

static Flow finish(Task *task) {
  State *od = task->state;
  if (!od->opened) return FLOW_EXIT;
  if (od->rows.skip > 0) return command_error(task, 1, "cannot skip past end of combined input");
  rows_finish(task);
  if (!od->address.precision) return FLOW_EXIT;
  format_int(&task->out, &od->address, (int64_t)od->rows.address);
  out_byte(task, '\n');
  return FLOW_EXIT;
}

const Command cmd_od = {.name = "od",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "Show bytes as octal, hexadecimal, decimal or characters",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = start,
                        .open = open_input,
                        .block = rows_block,
                        .finish = finish};
