// The reverse of xml_read.c.
#include "formats/format.h"

typedef struct {
  Buf *out;
  const Options *how;
  int depth;
  bool has_started, is_on_opening_line;
} Writer;

static void write_escaped(Buf *out, Str text, bool is_attribute) {
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    const char *entity = byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : NULL;
    if (entity)
      buf_text(out, entity);
    else if (byte == '"' || byte == '\'')
      buf_printf(out, "&#%d;", byte);
    else if (byte == '\t' || byte == '\r' || (byte == '\n' && is_attribute))
      buf_printf(out, "&#x%X;", byte);
    else
      buf_byte(out, byte);
  }
}

static void start_line(Writer *writer) {
  if (writer->how->indent == 0) return;
  if (writer->has_started) buf_byte(writer->out, '\n');
  buf_repeat(writer->out, ' ', size_mul((size_t)writer->depth, (size_t)writer->how->indent));
  writer->has_started = true;
}

static void write_comment(Writer *writer, Str comment) {
  if (comment.len == 0) return;
  Str text = str_trim(comment_text(comment));
  if (str_starts(text, STR("#"))) text = str_drop(text, 1);
  if (str_find(text, STR("-->"))) fail("an XML comment cannot hold -->");
  buf_printf(writer->out, "<!-- %.*s -->", STR_ARG(text));
}

static bool has_prefix(const Node *key, const char *prefix) {
  return str_starts(key->value, str_from(prefix));
}

static bool is_attribute(const Writer *writer, const Node *key) {
  const Options *how = writer->how;
  return has_prefix(key, how->attribute_prefix) && !has_prefix(key, how->instruction_prefix) &&
         !str_is(key->value, how->content_name) && !str_is(key->value, how->directive_name);
}

static void write_entries(Writer *writer, const Node *mapping);

static void write_attributes(Writer *writer, const Node *mapping) {
  EACH_PAIR(key, value, mapping) {
    if (!is_attribute(writer, key)) continue;
    if (value->kind != SCALAR)
      fail("cannot use %s as attribute, only scalars are supported", node_tag_name(value));
    Str name = str_drop(key->value, strlen(writer->how->attribute_prefix));
    buf_printf(writer->out, " %.*s=\"", STR_ARG(name));
    write_escaped(writer->out, value->value, true);
    buf_byte(writer->out, '"');
  }
}

static void write_element(Writer *writer, Str name, const Node *node) {
  NESTED;
  if (node->kind == SEQUENCE) {
    EACH(item, node->children) write_element(writer, name, item);
    return;
  }
  start_line(writer);
  buf_printf(writer->out, "<%.*s", STR_ARG(name));
  write_attributes(writer, node);
  buf_byte(writer->out, '>');
  writer->is_on_opening_line = true;
  writer->depth++;
  write_comment(writer, node->notes->head);
  write_escaped(writer->out, node->value, false);
  write_entries(writer, node);
  write_comment(writer, node->notes->line);
  writer->depth--;
  if (!writer->is_on_opening_line) start_line(writer);
  writer->is_on_opening_line = false;
  buf_printf(writer->out, "</%.*s>", STR_ARG(name));
  write_comment(writer, node->notes->foot);
}

static void write_entries(Writer *writer, const Node *mapping) {
  const Options *how = writer->how;
  const char *end = writer->depth == 0 ? "\n" : "";
  EACH_PAIR(key, value, mapping) {
    bool is_declaration = str_equal(key->value, text_printf("%sxml", how->instruction_prefix));
    if (is_declaration) buf_printf(writer->out, "<?xml %.*s?>\n", STR_ARG(value->value));
    write_comment(writer, key->notes->head);
    write_comment(writer, key->notes->line);
    if (key->notes->head.len + key->notes->line.len > 0) buf_text(writer->out, end);
    if (has_prefix(key, how->instruction_prefix)) {
      Str target = str_drop(key->value, strlen(how->instruction_prefix));
      if (!is_declaration)
        buf_printf(writer->out, "<?%.*s %.*s?>%s", STR_ARG(target), STR_ARG(value->value), end);
    } else if (str_is(key->value, how->directive_name)) {
      buf_printf(writer->out, "<!%.*s>%s", STR_ARG(value->value), end);
    } else if (str_is(key->value, how->content_name)) {
      write_escaped(writer->out, value->value, false);
      EACH(part, value->children) write_escaped(writer->out, part->value, false);
      write_comment(writer, value->notes->line);
    } else if (writer->depth == 0 || !is_attribute(writer, key)) {
      write_element(writer, key->value, value);
    }
    write_comment(writer, key->notes->foot);
  }
}

void xml_write(Buf *out, Node *node, const Options *how) {
  if (node->kind == SCALAR) {
    write_escaped(out, node->value, false);
    return;
  }
  if (node->kind != MAPPING)
    fail("cannot encode %s to XML - only maps can be encoded", node_tag_name(node));
  Writer writer = {.out = out, .how = how};
  Buf header = new_buf();
  for (Str rest = node->notes->header, line; str_split(&rest, '\n', &line);)
    if (str_starts(line, STR("#"))) buf_printf(&header, "%.*s\n", STR_ARG(line));
  write_comment(&writer, buf_view(&header));
  if (header.len > 0) buf_byte(out, '\n');
  write_entries(&writer, node);
  write_comment(&writer, node->notes->foot);
  buf_byte(out, '\n');
}
