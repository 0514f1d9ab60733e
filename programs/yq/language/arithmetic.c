// + - * / and %, which also join, merge and split.
#include "language/expression.h"

#include "language/dates.h"

#include <math.h>

const Node *disposable;

static Node *changeable(Node *node) { return node == disposable ? node : node_copy(node); }

static bool is_number(const Node *node) {
  return node_plain_tag(node) == TAG_INT || node_plain_tag(node) == TAG_FLOAT;
}

static bool are_integers(const Node *left, const Node *right) {
  return node_plain_tag(left) == TAG_INT && node_plain_tag(right) == TAG_INT;
}

static Node *with_value(const Node *like, Tag tag, Str value) {
  Node *result = node_copy_empty(like);
  if (like->tag != TAG_CUSTOM) result->tag = tag;
  result->value = value;
  return result;
}

// Hexadecimal and octal stay so.
static Node *with_integer(const Node *like, uint64_t value) {
  if (str_starts(like->value, STR("0x")))
    return with_value(like, TAG_INT, text_printf("0x%llX", value));
  if (str_starts(like->value, STR("0o")))
    return with_value(like, TAG_INT, text_printf("0o%llo", value));
  return with_value(like, TAG_INT, new_int((int64_t)value)->value);
}

static Node *calculate(char symbol, const char *verb, const Node *left, const Node *right) {
  if (!is_number(left) || !is_number(right))
    fail("%s (%s) cannot be %s %s (%s)", node_tag_name(left), node_path_text(left), verb,
         node_tag_name(right), node_path_text(right));
  if (symbol != '/' && are_integers(left, right)) {
    uint64_t a = (uint64_t)node_int(left), b = (uint64_t)node_int(right);
    if (symbol != '%')
      return with_integer(left, symbol == '+' ? a + b : symbol == '-' ? a - b : a * b);
    if (b == 0) fail("cannot modulo by 0");
    return with_integer(left, b == UINT64_MAX ? 0 : (uint64_t)((int64_t)a % (int64_t)b));
  }
  double a = node_float(left), b = node_float(right);
  double result = symbol == '+'   ? a + b
                  : symbol == '-' ? a - b
                  : symbol == '*' ? a * b
                  : symbol == '/' ? a / b
                                  : fmod(a, b);
  return with_value(left, TAG_FLOAT, float_text(result, -4, 6));
}

static Node *add_to_sequence(Node *left, const Node *right) {
  Node *sum = changeable(left);
  if (sum->children.count == 0) sum->style = 0;
  if (right->kind == SEQUENCE) {
    EACH(item, right->children) node_append(sum, node_copy(item));
  } else if (right->tag != TAG_NULL) {
    Node *item = node_copy(right);
    if (sum->children.count > 0) item->style = sum->children.items[0]->style;
    node_append(sum, item);
  }
  return sum;
}

static Node *add_mappings(Node *left, const Node *right) {
  Node *sum = changeable(left);
  if (sum->children.count == 0) sum->style = 0;
  EACH_PAIR(key, value, right) {
    const Node *earlier = node_get(sum, key->value);
    if (earlier)
      node_set_child(sum, earlier->index, node_copy(value));
    else
      node_put(sum, node_copy(key), node_copy(value));
  }
  return sum;
}

Node *op_add(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)expr;
  if (!left || !right) return left || right ? node_copy(left ?: right) : NULL;
  if (left->tag == TAG_NULL) return in_place_of(left, node_copy(right));
  if (left->kind == SEQUENCE) return add_to_sequence(left, right);
  if (left->kind != right->kind || left->kind == ALIAS)
    fail("%s (%s) cannot be added to a %s (%s)", node_tag_name(right), node_path_text(right),
         node_tag_name(left), node_path_text(left));
  if (left->kind == MAPPING) return add_mappings(left, right);
  if (node_is_date(left, scope.date_layout))
    return with_value(left, left->tag,
                      date_shifted(left->value, right->value, 1, scope.date_layout));
  if (node_plain_tag(left) != TAG_STR && node_plain_tag(right) != TAG_STR)
    return calculate('+', "added to", left, right);
  Buf text = new_buf();
  buf_reserve(&text, size_add(left->value.len, right->value.len));
  buf_str(&text, left->value);
  if (right->tag != TAG_NULL) buf_str(&text, right->value);
  program_work((int)text.len / 32);
  return with_value(left, TAG_STR, buf_view(&text));
}

Node *op_subtract(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)expr;
  if (left->tag == TAG_NULL) return in_place_of(left, node_copy(right));
  if (node_is_date(left, scope.date_layout))
    return with_value(left, left->tag,
                      date_shifted(left->value, right->value, -1, scope.date_layout));
  if (left->kind != SEQUENCE || right->kind != SEQUENCE)
    return calculate('-', "reduced by", left, right);
  Node *rest = node_copy_empty(left);
  EACH(item, left->children) {
    bool is_removed = false;
    EACH(other, right->children) is_removed = is_removed || nodes_equal(item, other);
    if (!is_removed) node_append(rest, node_copy(item));
  }
  return rest;
}

static void merge_entry(Node *mapping, const Node *key, Node *value, int flags) {
  Node *place = node_get(mapping, key->value);
  if (!place && (flags & ONLY_EXISTING)) return;
  if (!place) {
    if (mapping->children.count == 0) mapping->style = 0;
    node_put(mapping, new_string(key->value), place = new_null());
  }
  if (!(flags & ONLY_NEW)) node_update_attributes(node_key(place), key, flags);
  node_merge(place, value, flags);
}

void node_merge(Node *node, Node *from, int flags) {
  NESTED;
  bool may_write = !(flags & ONLY_NEW) || node->tag == TAG_NULL;
  if (from->kind == SEQUENCE && (flags & APPENDS_ARRAYS)) {
    if (may_write) node_update(node, op_add(NULL, (Scope){0}, node, from), flags);
    return;
  }
  bool goes_deeper = from->kind == MAPPING || (from->kind == SEQUENCE && (flags & MERGES_ARRAYS));
  if (may_write && goes_deeper)
    node_update_attributes(node, from, flags);
  else if (may_write)
    node_update(node, from, flags);
  if (may_write && from->notes->anchor.len > 0) node_notes(node)->anchor = from->notes->anchor;
  if (!goes_deeper || node->kind != from->kind) return;
  if (from->kind == MAPPING) {
    EACH_PAIR(key, value, from) merge_entry(node, key, value, flags);
    return;
  }
  for (size_t i = 0; i < from->children.count; i++)
    if (i < node->children.count)
      node_merge(node->children.items[i], from->children.items[i], flags);
    else
      node_append(node, node_copy(from->children.items[i]));
}

static Node *repeated(const Node *left, Str text, int64_t count) {
  enum { REPEAT_MAX = 10000000 };
  if (count < 0) fail("cannot repeat string by a negative number (%lld)", count);
  if (count > REPEAT_MAX) fail("cannot repeat string by more than %d", REPEAT_MAX);
  Buf all = new_buf();
  buf_reserve(&all, size_mul(text.len, (size_t)count));
  for (; count > 0; count--) buf_str(&all, text);
  program_work((int)all.len / 32);
  return with_value(left, TAG_STR, buf_view(&all));
}

Node *op_multiply(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)scope;
  if (right->tag == TAG_NULL) return changeable(left);
  bool is_collection = right->kind == MAPPING || right->kind == SEQUENCE;
  if (is_collection && (left->kind == right->kind || left->tag == TAG_NULL)) {
    Node *merged = changeable(left);
    node_merge(merged, right, expr->flags);
    if (right->notes->header.len > 0) node_notes(merged)->header = right->notes->header;
    return merged;
  }
  Tag first = node_plain_tag(left), second = node_plain_tag(right);
  if (first == TAG_STR && second == TAG_INT) return repeated(left, left->value, node_int(right));
  if (first == TAG_INT && second == TAG_STR) return repeated(left, right->value, node_int(left));
  return calculate('*', "multiplied by", left, right);
}

Node *op_divide(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)expr, (void)scope;
  if (node_plain_tag(left) != TAG_STR || node_plain_tag(right) != TAG_STR)
    return calculate('/', "divided by", left, right);
  return in_place_of(left, text_split(left->value, right->value));
}

Node *op_modulo(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)expr, (void)scope;
  return calculate('%', "modded by", left, right);
}
