// JSON, and streams of it.
#include "formats/format.h"

#include "lib/text/utf8.h"

#include <math.h>
#include <yyjson.h>

static Node *number_node(Str text) {
  int64_t whole;
  if (str_to_int(text, &whole)) return new_int(whole);
  double number = node_float(new_string(text));
  if (number == floor(number) && fabs(number) < 0x1p63) return new_int((int64_t)number);
  return new_scalar(TAG_FLOAT, float_text(number, -4, 6));
}

static Node *convert(yyjson_val *value) {
  if (yyjson_is_null(value)) return new_null();
  if (yyjson_is_bool(value)) return new_bool(yyjson_get_bool(value));
  if (yyjson_is_raw(value)) return number_node((Str){yyjson_get_raw(value), yyjson_get_len(value)});
  if (yyjson_is_str(value)) {
    Str text = {yyjson_get_str(value), yyjson_get_len(value)};
    return new_string(text);
  }
  NESTED;
  Node *node = new_collection(yyjson_is_obj(value) ? MAPPING : SEQUENCE);
  size_t count = yyjson_get_len(value) * (node->kind == MAPPING ? 2 : 1);
  vec_reserve(&document_heap, &node->children, count);
  for (yyjson_val *child = unsafe_yyjson_get_first(value); count-- > 0;
       child = unsafe_yyjson_get_next(child))
    node_append(node, convert(child));
  return node;
}

// The strings are unescaped where they lie, in a copy that has the padding that yyjson needs.
Node *json_read(Input *input) {
  if (!input->state) {
    input->state = heap_zalloc(&lasting_heap, size_add(input->text.len, YYJSON_PADDING_SIZE));
    memcpy(input->state, input->text.data, input->text.len);
  }
  while (input->rest.len > 0 && ascii_is_space(*input->rest.data))
    input->rest = str_drop(input->rest, 1);
  if (input->rest.len == 0) return NULL;
  yyjson_read_err error;
  yyjson_read_flag flags =
      YYJSON_READ_INSITU | YYJSON_READ_STOP_WHEN_DONE | YYJSON_READ_NUMBER_AS_RAW;
  char *start = (char *)input->state + (input->rest.data - input->text.data);
  yyjson_doc *document = yyjson_read_opts(start, input->rest.len, flags, NULL, &error);
  if (!document) input_fail(input, input->rest.data + error.pos, "json: %s", error.msg);
  size_t size = yyjson_doc_get_read_size(document);
  // A bare number is ended with a NUL, which may overwrite the start of what follows.
  if (size < input->rest.len) start[size] = input->rest.data[size];
  input->rest = str_drop(input->rest, size);
  Node *root = convert(yyjson_doc_get_root(document));
  yyjson_doc_free(document);
  return root;
}

static void write_string(Buf *out, Str text) {
  buf_byte(out, '"');
  program_work((int)(text.len / 16));
  while (text.len > 0) {
    size_t size = 0;
    while (size < text.len && text.data[size] >= ' ' && text.data[size] != '"' &&
           text.data[size] != '\\')
      size++;
    buf_str(out, str_take(text, size));
    text = str_drop(text, size);
    if (text.len == 0) break;
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    uint32_t code;
    text = str_drop(text, utf8_decode(text, &code));
    const char *known = code > 0 && code < 0x80 ? strchr(escaped, (int)code) : NULL;
    if (known)
      buf_str(out, (Str){(char[]){'\\', letters[known - escaped]}, 2});
    else if (code >= UTF8_STRAY)
      buf_text(out, "\\ufffd");
    else if (code < ' ' || code == 0x2028 || code == 0x2029)
      buf_printf(out, "\\u%04x", code);
    else
      buf_utf8(out, code);
  }
  buf_byte(out, '"');
}

static void write_scalar(Buf *out, const Node *node) {
  switch (node_plain_tag(node)) {
  case TAG_NULL: buf_text(out, "null"); break;
  case TAG_BOOL:
    buf_text(out, node_is_true(new_scalar(TAG_BOOL, node->value)) ? "true" : "false");
    break;
  case TAG_INT: buf_int(out, node_int(node)); break;
  case TAG_FLOAT: buf_str(out, float_text(node_float(node), -6, 21)); break;
  default: write_string(out, node->value);
  }
}

static void start_line(Buf *out, int indent, int depth) {
  if (indent == 0) return;
  buf_byte(out, '\n');
  buf_repeat(out, ' ', size_mul((size_t)indent, (size_t)depth));
}

static void write_value(Buf *out, const Node *node, int indent, int depth) {
  if (node->kind == SCALAR) {
    write_scalar(out, node);
    return;
  }
  NESTED;
  bool is_mapping = node->kind == MAPPING;
  buf_byte(out, is_mapping ? '{' : '[');
  for (size_t i = 0; i < node->children.count; i++) {
    if (i > 0) buf_byte(out, ',');
    start_line(out, indent, depth + 1);
    if (is_mapping) {
      write_string(out, node->children.items[i++]->value);
      buf_str(out, indent ? STR(": ") : STR(":"));
    }
    write_value(out, node->children.items[i], indent, depth + 1);
  }
  if (node->children.count > 0) start_line(out, indent, depth);
  buf_byte(out, is_mapping ? '}' : ']');
}

void json_write(Buf *out, Node *node, const Options *how) {
  if (node->kind == SCALAR && how->unwraps_scalars)
    buf_str(out, node->value);
  else
    write_value(out, node, how->indent, 0);
  buf_byte(out, '\n');
}
