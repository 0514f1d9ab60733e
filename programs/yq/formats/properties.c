// The formats with a line for each scalar: Java's properties, and shell variables.
#include "formats/format.h"

#include "language/expression.h"
#include "lib/text/utf8.h"

static void skip(Str *rest, const char *bytes) {
  while (rest->len > 0 && *rest->data && strchr(bytes, *rest->data)) *rest = str_drop(*rest, 1);
}

static uint32_t read_code_unit(Input *input) {
  uint32_t code = 0;
  for (int i = 0; i < 4; i++, input->rest = str_drop(input->rest, 1)) {
    int digit = input->rest.len > 0 ? ascii_hex_value(*input->rest.data) : -1;
    if (digit < 0) input_fail(input, input->rest.data, "invalid unicode literal");
    code = code * 16 + (uint32_t)digit;
  }
  return code;
}

static void read_escape(Input *input, Buf *text) {
  static const char letters[] = "fnrt", escaped[] = "\f\n\r\t";
  char letter = *input->rest.data;
  input->rest = str_drop(input->rest, 1);
  const char *known = letter ? strchr(letters, letter) : NULL;
  if (letter == '\n' || letter == '\r') {
    if (letter == '\r' && str_starts(input->rest, STR("\n")))
      input->rest = str_drop(input->rest, 1);
    skip(&input->rest, " \t\f");
  } else if (letter == 'u') {
    uint32_t code = read_code_unit(input);
    if (code >> 10 == 0x36 && str_starts(input->rest, STR("\\u"))) {
      input->rest = str_drop(input->rest, 2);
      code = 0x10000 + ((code & 0x3FF) << 10) + (read_code_unit(input) & 0x3FF);
    }
    buf_utf8(text, code);
  } else {
    buf_byte(text, known ? escaped[known - letters] : letter);
  }
}

static Str read_until(Input *input, const char *ends) {
  Buf text = new_buf();
  while (input->rest.len > 0 && !(*input->rest.data && strchr(ends, *input->rest.data))) {
    char byte = *input->rest.data;
    input->rest = str_drop(input->rest, 1);
    if (byte == '\\' && input->rest.len > 0)
      read_escape(input, &text);
    else
      buf_byte(&text, byte);
  }
  return buf_view(&text);
}

static void add_property(Input *input, Node *root, Str name, Str value, Str comment) {
  Nodes path = {0};
  int64_t index;
  for (Str rest = name, part; str_split(&rest, '.', &part);)
    nodes_add(&path, str_to_int(part, &index) ? new_int(index) : new_string(part));
  if (path.count > DEPTH_MAX / 2) input_fail(input, input->rest.data, "the key has too many parts");
  Nodes places = follow_path(root, path, false);
  if (places.count == 0 || path.count == 0)
    input_fail(input, input->rest.data, "'%.*s' is under a key that has a value", STR_ARG(name));
  Node *place = places.items[0];
  node_update(place, new_string(value), 0);
  if (comment.len > 0)
    node_notes(place->parent->kind == MAPPING ? node_key(place) : place)->head = comment;
}

Node *properties_read(Input *input) {
  if (input->rest.len == 0) return NULL;
  Node *root = new_collection(MAPPING);
  Buf comment = new_buf();
  for (Str line; skip(&input->rest, " \t\f\r\n"), input->rest.len > 0;) {
    program_work(50);
    if (*input->rest.data == '#' || *input->rest.data == '!') {
      str_split(&input->rest, '\n', &line);
      buf_printf(&comment, "%s# %.*s", comment.len ? "\n" : "",
                 STR_ARG(str_trim(str_drop(line, 1))));
      continue;
    }
    Str name = read_until(input, " \t\f\r\n:=");
    skip(&input->rest, " \t\f");
    if (str_starts(input->rest, STR(":")) || str_starts(input->rest, STR("=")))
      input->rest = str_drop(input->rest, 1);
    skip(&input->rest, " \t\f");
    add_property(input, root, name, read_until(input, "\r\n"), buf_view(&comment));
    comment = new_buf();
  }
  return root;
}

static void write_escaped(Buf *out, Str text, bool is_key) {
  static const char escaped[] = "\f\n\r\t\\ :=", letters[] = "fnrt\\ :=";
  for (size_t i = 0; i < text.len; i++) {
    const char *known = memchr(escaped, text.data[i], is_key ? 8 : i == 0 ? 6 : 5);
    if (known) buf_byte(out, '\\');
    buf_byte(out, known ? letters[known - escaped] : text.data[i]);
  }
}

static void add_comments(Buf *comments, const Node *node) {
  Str parts[] = {node->notes->head, node->notes->line};
  for (size_t i = 0; i < 2; i++)
    buf_str(comments, str_starts(parts[i], STR("#")) ? str_drop(parts[i], 1) : parts[i]);
}

typedef struct {
  Buf *out, path;
  size_t start;
  const Options *how;
} Lines;

static void write_property(Lines *lines, const Node *node) {
  Buf comments = new_buf(), *out = lines->out;
  if (node->parent->kind == MAPPING) add_comments(&comments, node_key(node));
  add_comments(&comments, node);
  if (comments.len > 0 && out->len > lines->start) buf_byte(out, '\n');
  for (Str rest = buf_view(&comments), line; str_split(&rest, '\n', &line);)
    buf_printf(out, "# %.*s\n", STR_ARG(str_trim(line)));
  write_escaped(out, buf_view(&lines->path), true);
  buf_text(out, lines->how->properties_separator);
  bool is_quoted = !lines->how->unwraps_scalars && str_count(node->value, ' ') > 0;
  write_escaped(out, is_quoted ? text_printf("\"%.*s\"", STR_ARG(node->value)) : node->value,
                false);
  buf_byte(out, '\n');
}

static void add_property_name(Lines *lines, const Node *node) {
  bool has_brackets = node->parent->kind == SEQUENCE && lines->how->brackets_in_properties;
  const char *format = lines->path.len == 0 ? "%.*s" : has_brackets ? "[%.*s]" : ".%.*s";
  buf_printf(&lines->path, format, STR_ARG(node_key(node)->value));
}

static void write_variable(Lines *lines, const Node *node) {
  Str value = node->value;
  bool is_quoted = false;
  for (size_t i = 0; i < value.len; i++) is_quoted |= !ascii_is_word(value.data[i]);
  buf_str(lines->out, lines->path.len > 0 ? buf_view(&lines->path) : STR("value"));
  buf_text(lines->out, is_quoted ? "='" : "=");
  for (size_t i = 0; i < value.len; i++)
    buf_str(lines->out, value.data[i] == '\'' ? STR("'\"'\"'") : (Str){value.data + i, 1});
  buf_text(lines->out, is_quoted ? "'\n" : "\n");
}

static void add_variable_name(Lines *lines, const Node *node) {
  Str name = node_key(node)->value;
  if (lines->path.len > 0)
    buf_text(&lines->path, lines->how->shell_separator);
  else if (name.len == 0 || ascii_is_digit(*name.data))
    buf_byte(&lines->path, '_');
  for (size_t i = 0; i < name.len; i++)
    if (name.data[i] >= ' ')
      buf_byte(&lines->path, ascii_is_word(name.data[i]) ? name.data[i] : '_');
}

typedef void Visit(Lines *, const Node *);

static void walk(Lines *lines, const Node *node, Visit *add_name, Visit *write) {
  NESTED;
  if (node->kind == SCALAR) write(lines, node);
  size_t length = lines->path.len;
  EACH(child, node->children) {
    if (node_is_key(child)) continue;
    add_name(lines, child);
    walk(lines, child, add_name, write);
    lines->path.len = length;
  }
}

void properties_write(Buf *out, Node *node, const Options *how) {
  yaml_write_header(out, node->notes->header, &(Options){0});
  if (node->kind == SCALAR)
    buf_printf(out, "%.*s\n", STR_ARG(node->value));
  else
    walk(&(Lines){out, new_buf(), out->len, how}, node, add_property_name, write_property);
}

void shell_write(Buf *out, Node *node, const Options *how) {
  walk(&(Lines){out, new_buf(), out->len, how}, node, add_variable_name, write_variable);
}
