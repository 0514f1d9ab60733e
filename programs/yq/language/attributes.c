// What a node has besides its value: style, tag, comments, anchor, and where it came from.
#include "language/expression.h"

#include "formats/format.h"

#include <strings.h>

// Those up to COMMENTS can be set.
enum {
  STYLE,
  TAG,
  ANCHOR,
  ALIAS_NAME,
  LINE_COMMENT,
  HEAD_COMMENT,
  FOOT_COMMENT,
  COMMENTS,
  KIND,
  LINE,
  COLUMN,
  DOCUMENT,
  FILE_INDEX,
  FILE_NAME
};

// In the order of their bits.
static const char *const style_names[] = {"tagged",  "double", "single",
                                          "literal", "folded", "flow"};

static Str style_name(const Node *node) {
  for (size_t i = COUNT_OF(style_names); i-- > 0;)
    if (node->style & 1 << i) return str_from(style_names[i]);
  return STR("");
}

static Str head_comment(const Node *node) {
  if (node->notes->header.len == 0) return comment_text(node->notes->head);
  Buf header = new_buf();
  yaml_write_header(&header, node->notes->header, &(Options){0});
  return comment_text(buf_view(&header));
}

static Node *attribute_of(Node *node, int attribute) {
  static const char *const kinds[] = {"scalar", "seq", "map", "alias"};
  switch (attribute) {
  case STYLE: return new_string(style_name(node));
  case TAG: return new_string(str_from(node_tag_name(node)));
  case ANCHOR: return new_string(node->notes->anchor.len ? node->notes->anchor : STR(""));
  case ALIAS_NAME: return new_string(node->value);
  case LINE_COMMENT: return new_string(comment_text(node->notes->line));
  case HEAD_COMMENT: return new_string(head_comment(node));
  case FOOT_COMMENT: return new_string(comment_text(node->notes->foot));
  case KIND: return new_string(str_from(kinds[node->kind]));
  case LINE: return new_int(node->line);
  case COLUMN: return new_int(node->column);
  case DOCUMENT: return new_int(node_root(node)->notes->document);
  case FILE_INDEX: return new_int(node_root(node)->notes->file);
  default: return new_string(str_from(node_root(node)->notes->file_name ?: ""));
  }
}

static Node *op_attribute(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  return in_place_of(node, attribute_of(node, expr->variant));
}

static void set_style(Node *node, Str name) {
  node->style = 0;
  for (size_t i = 0; i < COUNT_OF(style_names); i++)
    if (str_is(name, style_names[i])) node->style = 1 << i;
  if (name.len > 0 && node->style == 0) fail("unknown style %.*s", STR_ARG(name));
}

static void set_alias(Node *node, Str name) {
  if (name.len == 0) return;
  node->kind = ALIAS;
  node->tag = TAG_NONE;
  node->value = name;
  node->children = (Nodes){0};
  Nodes all = op_descend(&(Expr){0}, (Scope){0}, nodes_of(node_root(node)));
  EACH(other, all)
  if (other != node && str_equal(other->notes->anchor, name)) node_notes(node)->target = other;
}

static void set_comments(Notes *notes, int attribute, Str text) {
  if (attribute == COMMENTS || attribute == LINE_COMMENT) notes->line = text;
  if (attribute == COMMENTS || attribute == FOOT_COMMENT) notes->foot = text;
  if (attribute == COMMENTS || attribute == HEAD_COMMENT) {
    notes->head = text;
    notes->header = STR("");
  }
}

Nodes op_set_attribute(const Expr *expr, Scope scope, Nodes input) {
  Nodes places = evaluate(argument(expr, 0), scope, input), values = {0};
  if (expr->flags != IS_RELATIVE) values = evaluate(argument(expr, 1), read_only(scope), input);
  EACH(node, places) {
    if (expr->flags == IS_RELATIVE) values = evaluate_on(argument(expr, 1), read_only(scope), node);
    Str text = values.count > 0 ? values.items[0]->value : STR("");
    switch (expr->variant) {
    case STYLE: set_style(node, text); break;
    case TAG: node_set_tag(node, text); break;
    case ANCHOR: node_notes(node)->anchor = text; break;
    case ALIAS_NAME: set_alias(node, text); break;
    default: set_comments(node_notes(node), expr->variant, text);
    }
  }
  return input;
}

// Strings that YAML 1.1 takes for booleans keep their quotes.
void make_pretty(Node *node) {
  static const char *const booleans[] = {"y", "yes", "n", "no", "on", "off"};
  NESTED;
  bool is_kept = false;
  for (size_t i = 0; node->tag == TAG_STR && i < COUNT_OF(booleans); i++)
    is_kept |= node->value.len == strlen(booleans[i]) &&
               strncasecmp(node->value.data, booleans[i], node->value.len) == 0;
  if (!is_kept) node->style = 0;
  EACH(child, node->children) make_pretty(child);
}

static Nodes op_split_documents(const Expr *expr, Scope scope, Nodes input) {
  (void)expr, (void)scope;
  Nodes documents = {0};
  EACH(node, input) {
    Node *document = node_copy(node);
    document->parent = NULL;
    node_notes(document)->document = documents.count;
    nodes_add(&documents, document);
  }
  return documents;
}

const Operator attribute_operators[] = {
    {"style", 0, 0, op_attribute, .variant = STYLE},
    {"tag type", 0, 0, op_attribute, .variant = TAG},
    {"anchor", 0, 0, op_attribute, .variant = ANCHOR},
    {"alias", 0, 0, op_attribute, .variant = ALIAS_NAME},
    {"line_comment lineComment", 0, 0, op_attribute, .variant = LINE_COMMENT},
    {"head_comment headComment", 0, 0, op_attribute, .variant = HEAD_COMMENT},
    {"foot_comment footComment", 0, 0, op_attribute, .variant = FOOT_COMMENT},
    {"kind", 0, 0, op_attribute, .variant = KIND},
    {"line", 0, 0, op_attribute, .variant = LINE},
    {"column", 0, 0, op_attribute, .variant = COLUMN},
    {"document_index di", 0, 0, op_attribute, .variant = DOCUMENT},
    {"file_index fi", 0, 0, op_attribute, .variant = FILE_INDEX},
    {"file_name", 0, 0, op_attribute, .variant = FILE_NAME},
    {"split_doc", 0, 0, .all = op_split_documents},
    {0},
};

int attribute_named(Str name) {
  for (int attribute = 0; attribute < COMMENTS; attribute++)
    if (str_is_among(name, attribute_operators[attribute].names)) return attribute;
  return str_is(name, "comments") ? COMMENTS : -1;
}
