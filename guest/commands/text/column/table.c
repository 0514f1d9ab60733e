#include "commands/text/column/table.h"

#include "commands/kit/arguments.h"
#include "lib/base/for_size.h"
#include "lib/text/escape.h"
#include "lib/text/utf8.h"

size_t display_width(Str text) {
  size_t width = 0;
  while (text.len > 0) {
    uint32_t code;
    text = str_drop(text, utf8_decode(text, &code));
    width += code < 0x80 ? code >= ' ' && code < 0x7F : (size_t)MAX(utf8_width(code), 0);
  }
  return width;
}

size_t cell_width(Str text) {
  if (scan_past(text.data, text.data + text.len, ' ', '~') == text.data + text.len) return text.len;
  size_t width = display_width(text);
  for (size_t at = 0; at + 2 < text.len; at++) {
    if (text.data[at] != '\033' || text.data[at + 1] != '[') continue;
    size_t end = at + 2;
    while (end < text.len && (ascii_is_digit(text.data[end]) || text.data[end] == ';')) end++;
    if (end < text.len && text.data[end] == 'm') width -= end - at;
  }
  return width;
}

typedef VEC(Column *) Selection;

FOR_SIZE static bool is_meant(const Table *table, const Column *column, Str word) {
  int64_t number;
  if (str_is(word, "-")) return column->name.len == 0;
  if (!str_to_int(word, &number)) return str_equal(word, column->name);
  if (number == -1) number = (int64_t)table->columns.count;
  return number == 0 || number == (int64_t)column->index + 1;
}

FOR_SIZE static bool select_columns(Task *task, Table *table, const char *list,
                                    Selection *selection) {
  selection->count = 0;
  for (Str word, rest = str_from(list ? list : ""); str_split(&rest, ',', &word);) {
    size_t before = selection->count;
    if (work_interrupted((uint32_t)table->columns.count)) return false;
    for (size_t i = 0; i < table->columns.count; i++) {
      Column *column = &table->columns.items[i];
      if (is_meant(table, column, word)) vec_push(&task->heap, selection, column);
    }
    int64_t number;
    if (selection->count > before || str_is(word, "-") || str_to_int(word, &number)) continue;
    command_error(task, 1, "undefined column name '%.*s'", STR_ARG(word));
    return false;
  }
  return true;
}

static inline __attribute__((always_inline)) Str cell_at(const Table *table, ptrdiff_t row,
                                                         const Column *column) {
  if (row == TABLE_HEADING) return column->name;
  size_t at = (row ? table->row_ends.items[row - 1] : 0) + column->index;
  return at < table->row_ends.items[row] ? table->cells.items[at] : STR("");
}

FOR_SIZE static void show(Heap *heap, Table *table, Column *column) {
  if (!column->hidden && !column->placed) vec_push(heap, &table->shown, column);
  column->placed = true;
}

FOR_SIZE bool table_arrange(Task *task, Table *table, const char *right, const char *hidden,
                            const char *order) {
  Selection chosen = {0};
  if (!select_columns(task, table, right, &chosen)) return false;
  for (size_t i = 0; i < chosen.count; i++) chosen.items[i]->right = true;
  if (!select_columns(task, table, hidden, &chosen)) return false;
  for (size_t i = 0; i < chosen.count; i++) chosen.items[i]->hidden = true;
  if (!select_columns(task, table, order, &chosen)) return false;
  for (size_t i = 0; i < chosen.count; i++) show(&task->heap, table, chosen.items[i]);
  for (size_t i = 0; i < table->columns.count; i++)
    show(&task->heap, table, &table->columns.items[i]);
  return true;
}

void table_print_row(const Table *shared, Buf *out, ptrdiff_t row, Str separator) {
  const Table table = *shared; // a copy, which writing the output cannot be thought to change
  for (size_t i = 0; i < table.shown.count; i++) {
    const Column column = *table.shown.items[i];
    Str cell = cell_at(&table, row, &column);
    bool is_last = i + 1 == table.shown.count;
    size_t padding = column.width - (table.has_odd_widths ? cell_width(cell) : cell.len);
    char *to = buf_reserve(out, cell.len + padding + separator.len + SCAN_STEP);
    if (column.right && (cell.len > 0 || !is_last)) to = scan_put_spaces(to, padding);
    to = scan_put(to, cell);
    if (!is_last) to = scan_put(column.right ? to : scan_put_spaces(to, padding), separator);
    out->len = (size_t)(to - out->data);
  }
  buf_byte(out, '\n');
}

FOR_SIZE void table_print_json_text(Buf *out, Str text, bool lower_case) {
  buf_byte(out, '"');
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    char letter = (char)(byte == '"' || byte == '\\' ? byte : escape_letter(byte));
    if (letter && letter != 'a' && letter != 'v') {
      buf_printf(out, "\\%c", letter);
    } else if ((unsigned char)byte < ' ') {
      buf_printf(out, "\\u%04x", byte);
    } else {
      buf_byte(out, (char)(lower_case && ascii_is_alpha(byte) ? byte | 32 : byte));
    }
  }
  buf_byte(out, '"');
}

FOR_SIZE void table_print_json_row(const Table *table, Buf *out, size_t row) {
  for (size_t i = 0; i < table->shown.count; i++) {
    Str cell = cell_at(table, (ptrdiff_t)row, table->shown.items[i]);
    buf_text(out, "         ");
    table_print_json_text(out, table->shown.items[i]->name, true);
    buf_text(out, cell.len ? ": " : ": null");
    if (cell.len) table_print_json_text(out, cell, false);
    buf_text(out, i + 1 < table->shown.count ? ",\n" : "\n");
  }
}
