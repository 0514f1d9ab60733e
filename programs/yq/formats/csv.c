// CSV and TSV. They are read as a sequence of mappings, with the first row for keys.
#include "formats/format.h"

static bool take_line_end(Input *input) {
  return input_take(input, STR("\n")) || input_take(input, STR("\r\n"));
}

static Str read_quoted(Input *input) {
  Buf field = new_buf();
  for (const char *start = input->rest.data;;) {
    if (input->rest.len == 0) input_fail(input, start, "extraneous or missing \" in quoted-field");
    if (take_line_end(input)) {
      buf_byte(&field, '\n');
      continue;
    }
    if (input_take(input, STR("\"")) && !str_starts(input->rest, STR("\"")))
      return buf_view(&field);
    buf_byte(&field, *input->rest.data);
    input->rest = str_drop(input->rest, 1);
  }
}

static Str read_field(Input *input, char separator) {
  if (input_take(input, STR("\""))) return read_quoted(input);
  Str rest = input->rest;
  size_t size = 0;
  for (; size < rest.len && rest.data[size] != separator && rest.data[size] != '\n'; size++)
    if (rest.data[size] == '"') input_fail(input, rest.data, "bare \" in non-quoted-field");
  input->rest = str_drop(rest, size);
  return text_without(str_take(rest, size),
                      str_starts(input->rest, STR("\n")) ? STR("\r") : STR(""));
}

static bool read_row(Input *input, char separator, Strs *row) {
  while (take_line_end(input)) continue;
  if (input->rest.len == 0) return false;
  row->count = 0;
  do vec_push(&document_heap, row, read_field(input, separator));
  while (input_take(input, (Str){&separator, 1}));
  if (input->rest.len > 0 && !take_line_end(input))
    input_fail(input, input->rest.data, "extraneous or missing \" in quoted-field");
  program_work((int)row->count * 10);
  return true;
}

static Node *cell_node(Str text, bool parses) {
  Node *node = yaml_read_value(text);
  if (!node || (node->kind != SCALAR && !parses)) return new_string(text);
  // Quotation marks, spaces and what follows a # are part of a cell.
  return node->kind == SCALAR && !str_equal(node->value, text) ? new_string(text) : node;
}

static Node *read_table(Input *input, char separator, bool parses) {
  Strs names = {0}, row = {0};
  if (!read_row(input, separator, &names)) return NULL;
  Node *table = new_collection(SEQUENCE);
  while (read_row(input, separator, &row)) {
    if (row.count != names.count)
      input_fail(input, input->rest.data - 1,
                 "wrong number of fields: %zu, and the header has %zu; is the separator '%c'?",
                 row.count, names.count, separator);
    Node *record = new_collection(MAPPING);
    for (size_t i = 0; i < row.count; i++)
      node_put(record, new_string(names.items[i]), cell_node(row.items[i], parses));
    node_append(table, record);
  }
  return table;
}

Node *csv_read(Input *input) {
  return read_table(input, options.csv_separator, options.parses_csv);
}
Node *tsv_read(Input *input) { return read_table(input, '\t', options.parses_tsv); }

static void write_row(Buf *out, Nodes cells, char separator) {
  program_work((int)cells.count * 5);
  for (size_t i = 0; i < cells.count; i++) {
    if (cells.items[i]->kind != SCALAR)
      fail("csv encoding only works for arrays of scalars (string/numbers/booleans), child[%zu] is "
           "a %s",
           i, node_tag_name(cells.items[i]));
    Str text = cells.items[i]->value;
    bool is_quoted = text.len > 0 && (ascii_is_space(*text.data) || str_equal(text, STR("\\.")));
    for (const char *at = text.data; at < text.data + text.len; at++)
      is_quoted |= *at == separator || *at == '"' || *at == '\n' || *at == '\r';
    if (i > 0) buf_byte(out, separator);
    if (!is_quoted) {
      buf_str(out, text);
      continue;
    }
    buf_byte(out, '"');
    for (size_t j = 0; j < text.len; j++)
      buf_repeat(out, text.data[j], text.data[j] == '"' ? 2 : 1);
    buf_byte(out, '"');
  }
  buf_byte(out, '\n');
}

static void write_table(Buf *out, Node *table, char separator) {
  if (table->kind == SCALAR) {
    buf_str(out, table->value);
    buf_byte(out, '\n');
    return;
  }
  if (table->kind != SEQUENCE)
    fail("csv encoding only works for arrays, got: %s", node_tag_name(table));
  if (table->children.count == 0) return;
  const Node *first = table->children.items[0];
  if (first->kind == SCALAR) {
    write_row(out, table->children, separator);
    return;
  }
  Nodes names = {0}, cells = {0};
  if (first->kind == MAPPING) {
    EACH_PAIR(key, value, first) nodes_add(&names, key);
    write_row(out, names, separator);
  }
  EACH(row, table->children) {
    if (row->kind != first->kind)
      fail("csv encoding only works for arrays of arrays or of flat objects, child[%u] is a %s",
           row->index, node_tag_name(row));
    cells.count = 0;
    EACH(name, names) nodes_add(&cells, node_get(row, name->value) ?: new_string(STR("")));
    write_row(out, row->kind == MAPPING ? cells : row->children, separator);
  }
}

void csv_write(Buf *out, Node *node, const Options *how) {
  write_table(out, node, how->csv_separator);
}

void tsv_write(Buf *out, Node *node, const Options *how) {
  (void)how;
  write_table(out, node, '\t');
}
