// Every layout, the built-in ones too, is a format: units of `COUNT/SIZE "TEXT"`.
#include "commands/bytes/rows.h"
#include "lib/escape.h"
#include "lib/format.h"

// Text, and then a conversion unless `kind` is 0.
typedef struct {
  Str text;
  FormatSpec spec;
  char kind; // 'a' for an address, 'i' integer, 'f' float, 's' string, 'b' byte; or c, p, u as in
             // %_c
  size_t size;
} Piece;

typedef struct {
  VEC(Piece) pieces;
  size_t repeats, size; // the size of one repeat
  bool has_repeats, at_end;
} Unit;

typedef VEC(Unit) Format;

typedef struct {
  Rows rows;
  VEC(Format) formats;
  const Unit *ending;
  const char *skip, *limit;
  bool show_all;
  Buf field;
} State;

static bool take_count(Str *text, size_t *count) {
  *text = str_trim(*text);
  size_t length = 0;
  for (; length < text->len && ascii_is_digit(text->data[length]); length++)
    *count =
        MIN((length ? *count * 10 : 0) + (size_t)(text->data[length] - '0'), ROW_WIDTH_MAX + 1);
  *text = str_trim(str_drop(*text, length));
  return length > 0;
}

// What follows "%_".
static bool parse_extension(Str *text, Piece *piece, Unit *unit) {
  if (text->len == 0) return false;
  piece->kind = text->data[0];
  *text = str_drop(*text, 1);
  if (piece->kind == 'c' || piece->kind == 'p' || piece->kind == 'u') return piece->size <= 1;
  if ((piece->kind | 32) != 'a' || text->len == 0 || !strchr("dox", text->data[0])) return false;
  unit->at_end |= piece->kind == 'A';
  piece->kind = 'a';
  piece->spec.conversion = text->data[0];
  *text = str_drop(*text, 1);
  return true;
}

// `piece->size` comes in as the unit's stated size, or 0.
static bool parse_conversion(Str *text, Piece *piece, Unit *unit) {
  *text = str_drop(*text, format_parse(*text, &piece->spec));
  char conversion = piece->spec.conversion;
  size_t size = piece->size;
  if (!conversion || piece->spec.width_star || piece->spec.precision_star) return false;
  if (strchr("diouxX", conversion)) {
    piece->kind = 'i';
    piece->size = size ? size : 4;
    return size <= 2 || size == 4 || size == 8;
  }
  if (strchr("eEfgG", conversion)) {
    piece->kind = 'f';
    piece->size = size ? size : 8;
    return piece->size == 4 || piece->size == 8;
  }
  if (conversion == 's') {
    piece->kind = 's';
    if (!size && piece->spec.precision > 0) piece->size = (size_t)piece->spec.precision;
    return piece->size > 0 && piece->size <= ROW_WIDTH_MAX;
  }
  piece->kind = 'b';
  bool valid =
      conversion == '_' ? parse_extension(text, piece, unit) : conversion == 'c' && size <= 1;
  piece->size = piece->kind != 'a';
  return valid;
}

static bool parse_pieces(Heap *heap, Str text, Unit *unit, size_t stated_size) {
  while (text.len > 0) {
    Buf plain = {.heap = heap};
    while (text.len > 0 && text.data[0] != '%') {
      bool escaped = text.data[0] == '\\' && text.len > 1;
      int control = escaped ? escape_letter_value(text.data[1]) : -1;
      buf_byte(&plain, (char)(control >= 0 ? control : text.data[escaped]));
      text = str_drop(text, 1 + escaped);
    }
    Piece piece = {.text = buf_view(&plain)};
    if (text.len > 0) {
      text = str_drop(text, 1);
      piece.size = stated_size;
      if (!parse_conversion(&text, &piece, unit)) return false;
    }
    if (stated_size && piece.size && unit->size) return false;
    unit->size = MIN(unit->size + piece.size, ROW_WIDTH_MAX + 1);
    vec_push(heap, &unit->pieces, piece);
  }
  return true;
}

// unit: COUNT? ("/" SIZE)? '"' TEXT '"'
static bool parse_unit(Heap *heap, Str *text, Unit *unit) {
  size_t size = 0;
  unit->has_repeats = take_count(text, &unit->repeats);
  if (str_starts(*text, STR("/"))) {
    *text = str_drop(*text, 1);
    if (!take_count(text, &size)) return false;
  }
  if (!str_starts(*text, STR("\""))) return false;
  const char *end = memchr(text->data + 1, '"', text->len - 1);
  if (!end) return false;
  Str quoted = str_span(text->data + 1, end);
  *text = str_trim(str_drop(*text, quoted.len + 2));
  return parse_pieces(heap, quoted, unit, size);
}

// Each line is a format.
static bool add_formats(Task *task, const char *value) {
  State *dump = task->state;
  for (Str rest = str_from(value), line; str_split(&rest, '\n', &line);) {
    Format format = {0};
    for (Str text = str_trim(line); text.len > 0 && text.data[0] != '#';) {
      Unit unit = {.repeats = 1};
      if (!parse_unit(&task->heap, &text, &unit)) {
        command_error(task, 1, "bad format {%.*s}", STR_ARG(line));
        return false;
      }
      vec_push(&task->heap, &format, unit);
    }
    if (format.count > 0) vec_push(&task->heap, &dump->formats, format);
  }
  return true;
}

static bool add_file(Task *task, const char *path) {
  Str text;
  Err err = vfs_read(&task->place, path, &text);
  if (err) command_error(task, 1, "can't read %s: %s", path, err_text(err));
  return !err && add_formats(task, str_copy(&task->heap, text));
}

#define PLAIN(units) "\"%07.7_Ax\\n\"\n\"%07.7_ax \" " units " \"\\n\""
#define LAYOUT(name, format)                                                                       \
  static bool name(Task *task, const char *value) {                                                \
    (void)value;                                                                                   \
    return add_formats(task, format);                                                              \
  }

LAYOUT(add_octal_bytes, PLAIN("16/1 \"%03o \""))
LAYOUT(add_characters, PLAIN("16/1 \"%3_c \""))
LAYOUT(add_decimal, PLAIN("8/2 \"  %05u \""))
LAYOUT(add_octal, PLAIN("8/2 \" %06o \""))
LAYOUT(add_hex, PLAIN("8/2 \"   %04x \""))
LAYOUT(add_canonical, "\"%08.8_Ax\\n\"\n"
                      "\"%08.8_ax  \" 8/1 \"%02x \" \"  \" 8/1 \"%02x \"\n"
                      "\"  |\" 16/1 \"%_p\" \"|\\n\"")

static const Option options[] = {
    OPT_CALL('b', "one-byte-octal", NULL, add_octal_bytes, "bytes in octal"),
    OPT_CALL('c', "one-byte-char", NULL, add_characters, "bytes as characters"),
    OPT_CALL('C', "canonical", NULL, add_canonical, "bytes in hexadecimal, and as text"),
    OPT_CALL('d', "two-bytes-decimal", NULL, add_decimal, "pairs in decimal"),
    OPT_CALL('o', "two-bytes-octal", NULL, add_octal, "pairs in octal"),
    OPT_CALL('x', "two-bytes-hex", NULL, add_hex, "pairs in hexadecimal"),
    OPT_CALL('e', "format", "FORMAT", add_formats, "a format, such as '16/1 \"%02x\" \"\\n\"'"),
    OPT_CALL('f', "format-file", "FILE", add_file, "read formats from FILE"),
    OPT_TEXT('n', "length", "BYTES", limit, "show at most BYTES"),
    OPT_TEXT('s', "skip", "BYTES", skip, "skip BYTES first"),
    OPT_FLAG('v', "no-squeezing", show_all, "do not put * for repeated lines"),
    {0}};

static void write_byte(State *dump, Buf *out, const Piece *piece, unsigned char byte) {
  Buf *field = &dump->field;
  field->len = 0;
  if (piece->kind == 'c')
    rows_write_escaped(field, byte);
  else if (piece->kind == 'b' || rows_is_printable(byte))
    buf_byte(field, (char)byte);
  else if (piece->kind == 'p')
    buf_byte(field, '.');
  else if (rows_control_name(byte))
    buf_text(field, rows_control_name(byte));
  else
    buf_printf(field, "%x", byte);
  format_str(out, &piece->spec, buf_view(field));
}

static void write_piece(State *dump, Buf *out, const Piece *piece, Str bytes, uint64_t address) {
  uint64_t number = rows_number(bytes, MIN(piece->size, 8), false);
  bool is_signed = piece->spec.conversion == 'd' || piece->spec.conversion == 'i';
  switch (piece->kind) {
  case 'a': format_int(out, &piece->spec, (int64_t)address); break;
  case 'i':
    format_int(out, &piece->spec, is_signed ? rows_signed(number, piece->size) : (int64_t)number);
    break;
  case 'f': format_double(out, &piece->spec, rows_float(number, piece->size)); break;
  case 's': format_str(out, &piece->spec, (Str){bytes.data, strnlen(bytes.data, bytes.len)}); break;
  default: write_byte(dump, out, piece, (unsigned char)number);
  }
}

// Past the end of the input, conversions are blank. The last of several repeats loses a final
// space.
static void write_unit(State *dump, Buf *out, const Unit *unit, Str row, size_t *at) {
  for (size_t left = unit->repeats; left > 0 && !work_interrupted(unit->pieces.count * 4 + 1);
       left--) {
    for (size_t i = 0; i < unit->pieces.count; i++) {
      const Piece *piece = &unit->pieces.items[i];
      buf_str(out, piece->text);
      bool is_last = left == 1 && unit->repeats > 1 && !piece->kind;
      if (is_last && ascii_is_space(out->data[out->len - 1])) out->len--;
      if (!piece->kind) continue;
      if (*at >= row.len)
        buf_repeat(out, ' ', (size_t)piece->spec.width);
      else
        write_piece(dump, out, piece, str_drop(row, *at), dump->rows.address + *at);
      *at += piece->size;
    }
  }
}

static void print_row(Task *task, Str row) {
  State *dump = task->state;
  for (size_t i = 0; i < dump->formats.count; i++) {
    const Format *format = &dump->formats.items[i];
    for (size_t k = 0, at = 0; k < format->count && !format->items[k].at_end; k++)
      write_unit(dump, &task->out, &format->items[k], row, &at);
  }
}

static uint64_t size_of_format(const Format *format) {
  uint64_t size = 0;
  for (size_t i = 0; i < format->count; i++)
    size += (uint64_t)format->items[i].repeats * format->items[i].size;
  return size;
}

// A row is as long as the longest format. A last unit without a count repeats to fill it.
static Flow lay_out(Task *task, State *dump) {
  uint64_t width = 0;
  for (size_t i = 0; i < dump->formats.count; i++)
    width = MAX(width, size_of_format(&dump->formats.items[i]));
  if (width > ROW_WIDTH_MAX)
    return command_error(task, 1, "a format takes more than %d bytes", ROW_WIDTH_MAX);
  for (size_t i = 0; i < dump->formats.count; i++) {
    Format *format = &dump->formats.items[i];
    Unit *last = &vec_last(format);
    if (!last->has_repeats && last->size)
      last->repeats += (size_t)(width - size_of_format(format)) / last->size;
    for (size_t k = 0; k < format->count; k++)
      if (format->items[k].at_end) dump->ending = &format->items[k];
  }
  dump->rows.width = (size_t)width;
  return width ? FLOW_ON : FLOW_EXIT;
}

static Flow start(Task *task) {
  State *dump = task->state;
  dump->rows = (Rows){.print = print_row, .limit = INT64_MAX, .squeeze = !dump->show_all};
  dump->field.heap = &task->heap;
  if (dump->skip && !rows_parse_count(dump->skip, &dump->rows.skip))
    return command_error(task, 1, "failed to parse offset: '%s'", dump->skip);
  if (dump->limit && !rows_parse_count(dump->limit, &dump->rows.limit))
    return command_error(task, 1, "failed to parse length: '%s'", dump->limit);
  if (dump->formats.count == 0) add_formats(task, PLAIN("8/2 \"%04x \""));
  return lay_out(task, dump);
}

static Flow finish(Task *task) {
  State *dump = task->state;
  rows_finish(task);
  for (size_t i = 0; dump->ending && dump->rows.address && i < dump->ending->pieces.count; i++) {
    const Piece *piece = &dump->ending->pieces.items[i];
    buf_str(&task->out, piece->text);
    if (piece->kind == 'a') format_int(&task->out, &piece->spec, (int64_t)dump->rows.address);
  }
  return FLOW_EXIT;
}

const Command cmd_hexdump = {.name = "hexdump",
                             .usage = "[OPTION]... [FILE]...",
                             .summary =
                                 "Show bytes in hexadecimal, decimal, octal or a given format",
                             .options = options,
                             .state_size = sizeof(State),
                             .start = start,
                             .block = rows_block,
                             .finish = finish};
