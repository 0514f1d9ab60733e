// Every layout, the built-in ones too, is a format.
#include "commands/bytes/hexdump_format.h"
#include "commands/bytes/rows.h"

// A field of a printed row, whose width is the same for every value.
typedef struct {
  const Piece *piece;
  size_t end, width; // in the text
  size_t at;         // in the row
} Slot;

// In most formats whole rows differ only in such fields, so the first serves for the rest.
typedef struct {
  enum { TEMPLATE_UNTRIED, TEMPLATE_RECORDING, TEMPLATE_READY, TEMPLATE_UNFIT } stage;
  size_t start; // of the first row in the output, while it is being printed
  Str text;
  VEC(Slot) slots;
  uint64_t address_max; // that fits its fields
} RowTemplate;

enum { STENCIL_SIZE_MAX = 16 << 10 };

typedef struct {
  Rows rows;
  RowTemplate template;
  VEC(Format) formats;
  const Unit *ending;
  const char *skip, *limit;
  bool show_all;
} State;

// Each line is a format.
static bool add_formats(Task *task, const char *value) {
  State *dump = task->state;
  for (Str rest = str_from(value), line; str_split(&rest, '\n', &line);) {
    Format format = {0};
    if (!hexdump_parse_format(&task->heap, line, &format)) {
      command_error(task, 1, "bad format {%.*s}", STR_ARG(line));
      return false;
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

static void write_byte(Buf *out, const Piece *piece, unsigned char byte) {
  char field[4] = {[3] = piece->kind == 'p' ? rows_shown((char)byte) : (char)byte};
  char *end = field + sizeof field;
  Str text = {end - 1, 1};
  if (piece->kind == 'c')
    text = str_span(rows_put_escaped(end, byte), end);
  else if (piece->kind == 'u' && rows_control_name(byte))
    text = str_from(rows_control_name(byte));
  else if (piece->kind == 'u' && !rows_is_printable(byte))
    text = str_span(rows_put_digits(end, byte, 'x', 1), end);
  format_str(out, &piece->spec, text);
}

static void write_piece(Buf *out, const Piece *piece, Str bytes, uint64_t address) {
  uint64_t number = rows_number(bytes, MIN(piece->size, 8), false);
  bool is_signed = piece->spec.conversion == 'd' || piece->spec.conversion == 'i';
  switch (piece->kind) {
  case 'a': format_int(out, &piece->spec, (int64_t)address); break;
  case 'i':
    format_int(out, &piece->spec, is_signed ? rows_signed(number, piece->size) : (int64_t)number);
    break;
  case 'f': format_double(out, &piece->spec, rows_float(number, piece->size)); break;
  case 's': format_str(out, &piece->spec, (Str){bytes.data, strnlen(bytes.data, bytes.len)}); break;
  default: write_byte(out, piece, (unsigned char)number);
  }
}

static size_t digit_bits(const Piece *piece) { return piece->spec.conversion == 'x' ? 4 : 3; }

// The width of every value, or 0 if they can differ. An address has it only while it is small.
static size_t fixed_width(const Piece *piece) {
  const FormatSpec *spec = &piece->spec;
  if (spec->left || spec->alternate) return 0;
  if (piece->kind == 'p') return spec->width <= 1 && spec->precision < 0;
  if (piece->kind == 'c') return spec->width == 3 && spec->precision < 0 ? 3 : 0;
  if (!strchr("oux", spec->conversion)) return 0;
  int digits = spec->precision < 0 && spec->zero ? spec->width : spec->precision;
  if (digits < MAX(spec->width, 1) || digits > 64) return 0;
  // A decimal digit holds a little more than an octal one: five of them hold 16 bits.
  size_t bits = digit_bits(piece) * (size_t)digits + (spec->conversion == 'u' && digits >= 5);
  return bits >= 8 * piece->size ? (size_t)digits : 0;
}

// For the field that was just printed.
static void cut_slot(RowTemplate *template, Buf *out, const Piece *piece, size_t at) {
  Slot slot = {piece, out->len - template->start, fixed_width(piece), at};
  if (!slot.width || slot.end > STENCIL_SIZE_MAX) template->stage = TEMPLATE_UNFIT;
  vec_push(out->heap, &template->slots, slot);
  if (piece->kind != 'a' || slot.width * digit_bits(piece) >= 64) return;
  uint64_t most = (UINT64_C(1) << slot.width * digit_bits(piece)) - 1;
  template->address_max = MIN(template->address_max, most);
}

static void print_by_stencil(Buf *out, const RowTemplate *template, Str row, uint64_t address) {
  buf_str(out, template->text);
  char *text = out->data + out->len - template->text.len;
  for (const Slot *slot = template->slots.items, *last = slot + template->slots.count; slot < last;
       slot++) {
    const Piece *piece = slot->piece;
    char *end = text + slot->end;
    if (piece->kind == 'a') {
      rows_put_digits(end, address + slot->at, piece->spec.conversion, slot->width);
      continue;
    }
    unsigned char byte = (unsigned char)row.data[slot->at];
    if (piece->kind == 'p') {
      end[-1] = rows_shown((char)byte);
    } else if (piece->kind == 'c') {
      end[-3] = end[-2] = ' ';
      rows_put_escaped(end, byte);
    } else if (piece->size == 1 && piece->spec.conversion == 'x') {
      end[-2] = "0123456789abcdef"[byte >> 4];
      end[-1] = "0123456789abcdef"[byte & 15];
    } else {
      uint64_t number = rows_number(str_drop(row, slot->at), piece->size, false);
      rows_put_digits(end, number, piece->spec.conversion, slot->width);
    }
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
      if (*at >= row.len && row.len < dump->rows.width)
        buf_repeat(out, ' ', (size_t)piece->spec.width);
      else
        write_piece(out, piece, str_drop(row, *at), dump->rows.address + *at);
      if (dump->template.stage == TEMPLATE_RECORDING) cut_slot(&dump->template, out, piece, *at);
      *at += piece->size;
    }
  }
}

static void print_row(Task *task, Str row) {
  State *dump = task->state;
  RowTemplate *template = &dump->template;
  uint64_t address = dump->rows.address;
  bool is_usual = row.len == dump->rows.width && address + row.len <= template->address_max;
  if (is_usual && template->stage == TEMPLATE_READY) {
    work_spend((uint32_t)template->text.len / 16);
    print_by_stencil(&task->out, template, row, address);
    return;
  }
  if (is_usual && template->stage == TEMPLATE_UNTRIED) template->stage = TEMPLATE_RECORDING;
  template->start = task->out.len;
  for (size_t i = 0; i < dump->formats.count; i++) {
    const Format *format = &dump->formats.items[i];
    for (size_t k = 0, at = 0; k < format->count && !format->items[k].at_end; k++)
      write_unit(dump, &task->out, &format->items[k], row, &at);
  }
  if (template->stage != TEMPLATE_RECORDING) return;
  Str text = str_drop(buf_view(&task->out), template->start);
  template->text = (Str){str_copy(&task->heap, text), text.len};
  template->stage = TEMPLATE_READY;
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
  dump->template.address_max = UINT64_MAX;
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
