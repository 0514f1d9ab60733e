// The table of formats, and the small ones that hold a single string.
#include "formats/format.h"

#include "language/expression.h"
#include "lib/codec/base64.h"

static Str string_to_encode(const Node *node, const char *format) {
  if (node_plain_tag(node) == TAG_STR) return node->value;
  fail("cannot encode %s as %s, can only operate on strings", node_tag_name(node), format);
}

static Node *base64_read(Input *input) {
  Buf digits = new_buf(), bytes = new_buf();
  for (size_t i = 0; i < input->rest.len; i++)
    if (!ascii_is_space(input->rest.data[i])) buf_byte(&digits, input->rest.data[i]);
  if (!base64_decode(&bytes, buf_view(&digits), 0)) fail("illegal base64 data");
  return new_string(buf_view(&bytes));
}

static void base64_write(Buf *out, Node *node, const Options *how) {
  (void)how;
  base64_encode(out, string_to_encode(node, "base64"), 0);
}

static Node *uri_read(Input *input) {
  Buf text = new_buf();
  for (Str rest = input->rest; rest.len > 0; rest = str_drop(rest, 1)) {
    if (*rest.data != '%') {
      buf_byte(&text, *rest.data == '+' ? ' ' : *rest.data);
      continue;
    }
    if (rest.len < 3 || ascii_hex_value(rest.data[1]) < 0 || ascii_hex_value(rest.data[2]) < 0)
      fail("invalid URL escape \"%.*s\"", STR_ARG(str_take(rest, 3)));
    buf_byte(&text, (char)(ascii_hex_value(rest.data[1]) * 16 + ascii_hex_value(rest.data[2])));
    rest = str_drop(rest, 2);
  }
  return new_string(buf_view(&text));
}

static void uri_write(Buf *out, Node *node, const Options *how) {
  (void)how;
  Str text = string_to_encode(node, "URI");
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    if (ascii_is_word(byte) || (byte && strchr("-.~ ", byte)))
      buf_byte(out, byte == ' ' ? '+' : byte);
    else
      buf_printf(out, "%%%02X", (uint8_t)byte);
  }
}

// Quotes from the first character that needs it, up to a quotation mark or the end.
static void sh_write(Buf *out, Node *node, const Options *how) {
  (void)how;
  Str text = string_to_encode(node, "shell words");
  bool is_quoting = false;
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    bool is_safe = ascii_is_word(byte) || (byte && strchr("@%+=:,./-", byte));
    if (byte == '\'' ? is_quoting : !is_safe && !is_quoting) {
      buf_byte(out, '\'');
      is_quoting = !is_quoting;
    }
    if (byte == '\'') buf_byte(out, '\\');
    buf_byte(out, byte);
  }
  if (is_quoting) buf_byte(out, '\'');
}

// TOML is only read, but a value that was picked from it can be printed.
static void toml_write(Buf *out, Node *node, const Options *how) {
  (void)how;
  if (node->kind != SCALAR) fail("writing TOML is not supported here: add -o yaml or -o json");
  buf_str(out, node->value);
  buf_byte(out, '\n');
}

static const Format formats[] = {
    {"yaml y yml", yaml_read, yaml_write, false},
    {"json j", json_read, json_write, false},
    {"props p properties", properties_read, properties_write, true},
    {"csv c", csv_read, csv_write, true},
    {"tsv t", tsv_read, tsv_write, true},
    {"xml x", xml_read, xml_write, true},
    {"toml", toml_read, toml_write, true},
    {"base64", base64_read, base64_write, true},
    {"uri", uri_read, uri_write, true},
    {"shell s", NULL, shell_write, true},
    {"sh", NULL, sh_write, true},
};

static const Format *find_format(Str name) {
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    if (str_is_among(name, formats[i].names)) return &formats[i];
  if (str_is_among(name, "kyaml ky hcl h tf lua l ini i"))
    fail("the format '%.*s' is not supported here: python3 has configparser for INI",
         STR_ARG(name));
  return NULL;
}

const Format *format_named(Str name) {
  const Format *format = find_format(name);
  if (format) return format;
  fail("unknown format '%.*s' please use [yaml|json|props|csv|tsv|xml|toml|base64|uri|shell]",
       STR_ARG(name));
}

const Format *format_of_file(const char *path) {
  const char *dot = strrchr(path, '.');
  Buf ending = new_buf();
  for (const char *at = dot ? dot + 1 : ""; *at; at++)
    buf_byte(&ending, ascii_is_alpha(*at) ? (char)(*at | 32) : *at);
  const Format *format = find_format(buf_view(&ending));
  return format && format->read ? format : &formats[0];
}

Input input_open(const char *name, Str text) {
  if (str_starts(text, STR("\xEF\xBB\xBF"))) text = str_drop(text, 3);
  return (Input){.name = name, .text = text, .rest = text};
}

Node *input_next(const Format *format, Input *input) {
  if (!format->read) fail("no support for %s input format", format->names);
  if (format->has_one_document && input->count > 0) return NULL;
  Node *document = format->read(input);
  input->count += document != NULL;
  return document;
}

void input_fail(const Input *input, const char *at, const char *format, ...) {
  Buf reason = new_buf();
  va_list arguments;
  va_start(arguments, format);
  buf_vprintf(&reason, format, arguments);
  va_end(arguments);
  size_t line = str_count(str_span(input->text.data, at), '\n') + 1;
  fail("bad file '%s': line %zu: %s", input->name, line, buf_cstr(&reason));
}

Str format_encode(const Format *format, Node *node, const Options *how) {
  Buf text = new_buf();
  if (format->write != yaml_write)
    explode(node);
  else
    yaml_write_header(&text, node->notes->header, how);
  format->write(&text, node, how);
  return buf_view(&text);
}

Str comment_text(Str comment) {
  Buf text = new_buf();
  for (Str line; str_split(&comment, '\n', &line);) {
    buf_str(&text, str_starts(line, STR("# ")) ? str_drop(line, 2) : line);
    if (comment.len > 0) buf_byte(&text, '\n');
  }
  return buf_view(&text);
}
