// Strings, without regular expressions.
#include "language/expression.h"

#include "lib/text/utf8.h"

Str string_operand(const Expr *expr, const Node *node) {
  if (node_plain_tag(node) == TAG_STR) return node->value;
  fail("cannot %.*s %s, can only operate on strings. Hint: Most often you'll want to use '|=' over "
       "'=' for this operation",
       STR_ARG(expr->text), node_tag_name(node));
}

Node *text_split(Str text, Str separator) {
  Node *parts = new_collection(SEQUENCE);
  if (text.len == 0) return parts;
  for (;;) {
    program_work(5);
    const char *end =
        separator.len > 0 ? str_find(text, separator) : text.data + utf8_offset(text, 1);
    Str part = end ? str_span(text.data, end) : text;
    node_append(parts, new_string(part));
    if (part.len == text.len) return parts;
    text = str_drop(text, part.len + separator.len);
  }
}

static Node *op_split(const Expr *expr, Scope scope, Node *node) {
  if (node->tag == TAG_NULL) return NULL;
  return in_place_of(node,
                     text_split(string_operand(expr, node), argument_text(expr, 0, scope, node)));
}

static Node *op_join(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != SEQUENCE)
    fail("cannot join with %s, can only join arrays of scalars", node_tag_name(node));
  Str separator = argument_text(expr, 0, scope, node);
  Buf text = new_buf();
  EACH(item, node->children) {
    if (item->index > 0) buf_str(&text, separator);
    if (item->tag != TAG_NULL) buf_str(&text, node_target(item)->value);
  }
  program_work((int)(text.len / 32 + node->children.count));
  return in_place_of(node, new_string(buf_view(&text)));
}

enum { LOWER, UPPER, TRIM };

static Node *op_change(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  Str text = string_operand(expr, node);
  Buf changed = new_buf();
  uint32_t code;
  for (Str rest = text; expr->variant != TRIM && rest.len > 0; program_work(1)) {
    rest = str_drop(rest, utf8_decode(rest, &code));
    buf_utf8(&changed, utf8_change_case(code, expr->variant == UPPER));
  }
  Node *result = new_string(expr->variant == TRIM ? str_trim(text) : buf_view(&changed));
  result->style = node->style;
  return in_place_of(node, result);
}

static Node *op_to_string(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  Node *result = new_string(node_to_text(node));
  result->style = node->tag == TAG_STR ? node->style : STYLE_DOUBLE;
  return in_place_of(node, result);
}

static Node *op_to_number(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  if (node->tag == TAG_INT || node->tag == TAG_FLOAT) return node;
  Tag tag = tag_of_plain(node->value);
  if (node->kind != SCALAR || (tag != TAG_INT && tag != TAG_FLOAT))
    fail("cannot convert node value [%.*s] at path %s of tag %s to number", STR_ARG(node->value),
         node_path_text(node), node_tag_name(node));
  return in_place_of(node, new_scalar(tag, node->value));
}

const Operator string_operators[] = {
    {"split", 1, 1, op_split},
    {"join", 1, 1, op_join},
    {"downcase ascii_downcase", 0, 0, op_change, .variant = LOWER},
    {"upcase ascii_upcase", 0, 0, op_change, .variant = UPPER},
    {"trim", 0, 0, op_change, .variant = TRIM},
    {"to_string", 0, 0, op_to_string},
    {"to_number", 0, 0, op_to_number},
    {0},
};
