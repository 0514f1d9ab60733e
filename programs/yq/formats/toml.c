// Reads TOML. Comments are dropped.
#include "formats/format.h"

#include "lib/text/utf8.h"

static Node *read_value(Input *input);

static _Noreturn void expected(const Input *input, const char *what) {
  input_fail(input, input->rest.data, "toml: expected %s", what);
}

static void skip_space(Input *input, bool crosses_lines) {
  for (bool in_comment = false; input->rest.len > 0; input->rest = str_drop(input->rest, 1)) {
    char byte = *input->rest.data;
    in_comment = byte != '\n' && (in_comment || byte == '#');
    if (byte == '\n' ? !crosses_lines : !in_comment && !ascii_is_space(byte)) break;
  }
}

static bool take_mark(Input *input, Str mark) {
  skip_space(input, false);
  return input_take(input, mark);
}

static void read_escape(Input *input, Buf *text) {
  static const char letters[] = "btnfre\"\\", escaped[] = "\b\t\n\f\r\x1B\"\\";
  char letter = input->rest.len > 0 ? *input->rest.data : 'u';
  const char *known = memchr(letters, letter, sizeof letters - 1);
  size_t size = letter == 'u' ? 5 : letter == 'U' ? 9 : 1;
  int64_t code;
  if (ascii_is_space(letter)) {
    while (size < input->rest.len && ascii_is_space(input->rest.data[size])) size++;
  } else if (known) {
    buf_byte(text, escaped[known - letters]);
  } else if (size <= input->rest.len &&
             text_to_int(text_printf("0x%.*s", (int)size - 1, input->rest.data + 1), &code) &&
             code < UTF8_STRAY) {
    buf_utf8(text, (uint32_t)code);
  } else {
    expected(input, "an escape");
  }
  input->rest = str_drop(input->rest, size);
}

// False if no string starts here.
static bool read_string(Input *input, Str *result) {
  Str quote = input_take(input, STR("\"\"\"")) ? STR("\"\"\"")
              : input_take(input, STR("'''"))  ? STR("'''")
              : input_take(input, STR("\""))   ? STR("\"")
              : input_take(input, STR("'"))    ? STR("'")
                                               : STR("");
  if (quote.len == 0) return false;
  if (quote.len == 3 && !input_take(input, STR("\n"))) input_take(input, STR("\r\n"));
  Buf text = new_buf();
  // A long string may end in a quotation mark of its own.
  while (!str_starts(input->rest, quote) ||
         (quote.len == 3 && str_starts(str_drop(input->rest, 1), quote))) {
    if (input->rest.len == 0 || (quote.len == 1 && *input->rest.data == '\n'))
      expected(input, "the end of the string");
    char byte = *input->rest.data;
    input->rest = str_drop(input->rest, 1);
    if (byte == '\\' && *quote.data == '"')
      read_escape(input, &text);
    else
      buf_byte(&text, byte);
  }
  input_take(input, quote);
  *result = buf_view(&text);
  return true;
}

// A bare key, or with `is_value` a number, boolean or date.
static Str read_word(Input *input, bool is_value) {
  Str rest = input->rest;
  size_t size = 0;
  for (; size < rest.len; size++) {
    char byte = rest.data[size];
    bool joins_time = size == 10 && byte == ' ' && rest.len > 13 && rest.data[13] == ':';
    if (!ascii_is_word(byte) && byte != '-' &&
        !(is_value && (byte == '+' || byte == '.' || byte == ':' || joins_time)))
      break;
  }
  if (size == 0) expected(input, is_value ? "a value" : "a key");
  input->rest = str_drop(rest, size);
  return str_take(rest, size);
}

// Follows a dotted key from `table`, and gives its node, which has no tag if it is new.
static Node *read_place(Input *input, Node *table) {
  for (int depth = 0;; depth++) {
    Str name;
    skip_space(input, false);
    if (!read_string(input, &name)) name = read_word(input, false);
    Node *place = node_get(table, name);
    if (!place) node_put(table, new_string(name), place = new_scalar(TAG_NONE, STR("")));
    if (!take_mark(input, STR("."))) return place;
    if (place->tag == TAG_NONE) node_become(place, MAPPING);
    table =
        place->kind == SEQUENCE && place->children.count > 0 ? vec_last(&place->children) : place;
    if (table->kind != MAPPING || depth > DEPTH_MAX / 2) expected(input, "the key of a table");
  }
}

static void read_entry(Input *input, Node *table) {
  Node *place = read_place(input, table);
  if (place->tag != TAG_NONE) expected(input, "a key that is new");
  if (!take_mark(input, STR("="))) expected(input, "=");
  node_set_child(place->parent, place->index, read_value(input));
}

static Node *read_collection(Input *input, Kind kind, Str end) {
  NESTED;
  Node *node = new_collection(kind);
  for (bool has_comma = true; skip_space(input, true), !input_take(input, end);) {
    if (!has_comma) expected(input, "a comma");
    if (kind == MAPPING)
      read_entry(input, node);
    else
      node_append(node, read_value(input));
    skip_space(input, true);
    has_comma = input_take(input, STR(","));
  }
  return node;
}

static Node *read_value(Input *input) {
  Str text;
  program_work(20);
  if (take_mark(input, STR("["))) return read_collection(input, SEQUENCE, STR("]"));
  if (input_take(input, STR("{"))) return read_collection(input, MAPPING, STR("}"));
  if (read_string(input, &text)) return new_string(text);
  text = read_word(input, true);
  if (str_is_among(text, "inf +inf -inf nan +nan -nan")) return new_scalar(TAG_FLOAT, text);
  Tag tag = tag_of_plain(text);
  if (tag == TAG_NULL || (tag == TAG_STR && str_count(text, ':') == 0)) expected(input, "a value");
  return new_scalar(tag, text);
}

static Node *read_header(Input *input, Node *root) {
  bool is_array = input_take(input, STR("["));
  Node *place = read_place(input, root);
  if (place->tag == TAG_NONE) node_become(place, is_array ? SEQUENCE : MAPPING);
  if (place->kind != (is_array ? SEQUENCE : MAPPING)) expected(input, "a key that is new");
  if (!take_mark(input, is_array ? STR("]]") : STR("]"))) expected(input, "]");
  if (is_array) node_append(place, new_collection(MAPPING));
  return is_array ? vec_last(&place->children) : place;
}

Node *toml_read(Input *input) {
  Node *root = new_collection(MAPPING), *table = root;
  while (skip_space(input, true), input->rest.len > 0) {
    if (input_take(input, STR("[")))
      table = read_header(input, root);
    else
      read_entry(input, table);
    if (!take_mark(input, STR("\n")) && input->rest.len > 0) expected(input, "the end of the line");
  }
  return root->children.count > 0 ? root : NULL;
}
