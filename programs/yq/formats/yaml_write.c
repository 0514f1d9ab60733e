// Writes a tree as YAML, laid out as yq lays it out. libyaml's own writer has no comments.
#include "formats/format.h"

#include "formats/yaml_scalar.h"

typedef enum { AS_VALUE, AS_ITEM, AS_KEY } Role;

static void write_node(Writer *writer, const Node *node, Role role);

static void hold(Str *waiting, Str comment) {
  if (comment.len > 0) *waiting = comment;
}

static bool is_collection(const Node *node) {
  return node->kind == SEQUENCE || node->kind == MAPPING;
}

static bool is_block(const Writer *writer, const Node *node) {
  return node->children.count > 0 && !(node->style & STYLE_FLOW) && writer->flow_depth == 0;
}

static void write_foot(Writer *writer, Str *comment) {
  if (comment->len == 0) return;
  write_indent(writer);
  write_comment(writer, *comment);
  *comment = STR("");
  writer->foot_indent = MAX(writer->indent, 0);
}

static void write_heads(Writer *writer, const Node *node) {
  if (node) hold(&writer->head, node->notes->head);
  write_foot(writer, &writer->tail);
  if (writer->head.len == 0) return;
  write_indent(writer);
  write_comment(writer, writer->head);
  writer->head = STR("");
}

static void write_trailing_comments(Writer *writer) {
  write_line_comment(writer);
  write_foot(writer, &writer->foot);
}

// "-", "?" and ":" may be followed on their line by the start of a block.
static void write_entry_mark(Writer *writer, Str mark) {
  write_indent(writer);
  write_mark(writer, mark, true);
  writer->in_indentation = true;
}

static bool is_simple_key(const Node *key) {
  return key->children.count == 0 && key->value.len <= 128 && str_count(key->value, '\n') == 0;
}

static void write_key(Writer *writer, const Node *key) {
  if (is_simple_key(key)) {
    write_node(writer, key, AS_KEY);
    write_mark(writer, STR(":"), key->kind == ALIAS);
  } else if (writer->flow_depth > 0) {
    write_mark(writer, STR("?"), true);
    write_node(writer, key, AS_VALUE);
    write_mark(writer, STR(":"), true);
  } else {
    write_entry_mark(writer, STR("?"));
    write_node(writer, key, AS_VALUE);
    write_entry_mark(writer, STR(":"));
  }
}

static void write_value(Writer *writer, const Node *node, Role role) {
  write_node(writer, node, role);
  if (!is_block(writer, node)) write_trailing_comments(writer);
}

static void write_block_mapping(Writer *writer, const Node *mapping) {
  EACH_PAIR(key, value, mapping) {
    write_heads(writer, key);
    write_indent(writer);
    write_key(writer, key);
    hold(&writer->line, key->notes->line);
    hold(&writer->head, value->notes->head);
    write_value(writer, value, AS_VALUE);
    writer->tail = key->notes->foot;
  }
  write_heads(writer, NULL);
}

static void write_block_sequence(Writer *writer, const Node *sequence) {
  EACH(item, sequence->children) {
    write_heads(writer, item);
    write_entry_mark(writer, STR("-"));
    write_value(writer, item, AS_ITEM);
  }
}

static void write_flow(Writer *writer, const Node *node) {
  bool is_mapping = node->kind == MAPPING, needs_comma = false;
  write_mark(writer, is_mapping ? STR("{") : STR("["), true);
  writer->after_space = true;
  writer->flow_depth++;
  Str outer_line = writer->line;
  writer->line = STR("");
  for (size_t i = 0; i < node->children.count; i++) {
    const Node *child = node->children.items[i];
    if (needs_comma) write_mark(writer, STR(","), false);
    write_heads(writer, child);
    if (writer->out->len == writer->line_start) write_indent(writer);
    if (is_mapping) {
      write_key(writer, child);
      hold(&writer->line, child->notes->line);
      hold(&writer->foot, child->notes->foot);
      child = node->children.items[++i];
    }
    write_node(writer, child, AS_VALUE);
    needs_comma = writer->line.len + writer->foot.len == 0;
    if (!needs_comma) write_mark(writer, STR(","), false);
    write_trailing_comments(writer);
  }
  writer->flow_depth--;
  writer->line = outer_line;
}

static void write_properties(Writer *writer, const Node *node, bool with_tag) {
  if (node->notes->anchor.len > 0) {
    write_mark(writer, STR("&"), true);
    buf_str(writer->out, node->notes->anchor);
  }
  if (node->tag == TAG_NONE || !(with_tag || (node->style & STYLE_TAGGED))) return;
  const char *name = node_tag_name(node);
  write_mark(writer, *name == '!' ? str_from(name) : text_printf("!<%s>", name), true);
}

static void write_scalar_node(Writer *writer, const Node *node, Role role) {
  int style = node->style & (STYLE_DOUBLE | STYLE_SINGLE | STYLE_LITERAL | STYLE_FOLDED);
  bool is_string = node->tag == TAG_STR;
  bool is_misread = (!is_string || !style) && tag_of_plain(node->value) != node->tag;
  write_properties(writer, node, node->tag == TAG_MERGE || (is_misread && !is_string));
  if (!style && memchr(node->value.data, '\n', node->value.len)) style = STYLE_LITERAL;
  if (!style && is_string && is_misread && !(node->style & STYLE_TAGGED)) style = STYLE_DOUBLE;
  write_scalar(writer, node->value, style, role == AS_KEY);
}

static int inner_indent(const Writer *writer, const Node *node, Role role) {
  if (writer->indent < 0) return is_block(writer, node) ? 0 : writer->step;
  if (role == AS_ITEM) return writer->indent + 2;
  int indent = (writer->indent / writer->step + 1) * writer->step;
  bool is_compact = writer->compact_sequences && node->kind == SEQUENCE && is_block(writer, node);
  return is_compact ? indent - 2 : indent;
}

static void write_node(Writer *writer, const Node *node, Role role) {
  NESTED;
  int outer = writer->indent;
  bool is_flow = is_collection(node) && !is_block(writer, node);
  if (is_collection(node))
    write_properties(writer, node, node->tag != (node->kind == MAPPING ? TAG_MAP : TAG_SEQ));
  if (is_block(writer, node)) write_line_comment(writer);
  writer->indent = inner_indent(writer, node, role);
  if (is_flow)
    write_flow(writer, node);
  else if (node->kind == MAPPING)
    write_block_mapping(writer, node);
  else if (node->kind == SEQUENCE)
    write_block_sequence(writer, node);
  if (role != AS_KEY) hold(&writer->line, node->notes->line);
  if (node->kind == SCALAR) write_scalar_node(writer, node, role);
  if (node->kind == ALIAS) write_mark(writer, text_printf("*%.*s", STR_ARG(node->value)), true);
  writer->indent = outer;
  if (role != AS_KEY) hold(&writer->foot, node->notes->foot);
  if (!is_flow) return;
  if (writer->out->len == writer->line_start) write_indent(writer);
  write_mark(writer, node->kind == MAPPING ? STR("}") : STR("]"), false);
}

void yaml_write_header(Buf *out, Str header, const Options *how) {
  for (Str line; str_split(&header, '\n', &line);) {
    Str content = str_trim(line);
    bool is_marker = str_equal(line, STR("---"));
    if (is_marker && !how->separates_documents) continue;
    if (!is_marker && content.len > 0 && *content.data != '#' && *content.data != '%')
      buf_text(out, "# ");
    buf_str(out, line);
    buf_byte(out, '\n');
  }
}

void yaml_write(Buf *out, Node *node, const Options *how) {
  if (node->kind == SCALAR && how->unwraps_scalars) {
    buf_str(out, node->value);
    if (node->notes->header.len == 0 || node->value.len > 0) buf_byte(out, '\n');
    return;
  }
  int step = how->indent == 0 ? 4 : how->indent < 2 || how->indent > 9 ? 2 : how->indent;
  Writer writer = {.out = out,
                   .line_start = out->len,
                   .indent = -1,
                   .foot_indent = -1,
                   .step = step,
                   .after_space = true,
                   .in_indentation = true,
                   .compact_sequences = how->compact_sequences};
  // The document's own foot comment has no empty line after it.
  Node root = *node;
  if (node->notes->foot.len > 0) node_notes(&root)->foot = STR("");
  write_heads(&writer, &root);
  write_node(&writer, &root, AS_VALUE);
  write_trailing_comments(&writer);
  write_heads(&writer, NULL);
  if (!writer.in_indentation) write_break(&writer);
  yaml_write_header(out, node->notes->foot, how);
}
