#include "commands/bytes/hexdump_format.h"

#include "commands/bytes/rows.h"
#include "lib/text/escape.h"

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

bool hexdump_parse_format(Heap *heap, Str line, Format *format) {
  for (Str text = str_trim(line); text.len > 0 && text.data[0] != '#';) {
    Unit unit = {.repeats = 1};
    if (!parse_unit(heap, &text, &unit)) return false;
    vec_push(heap, format, unit);
  }
  return true;
}
