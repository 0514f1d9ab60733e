// Assigning and deleting.
#include "language/expression.h"

// A node keeps its anchor, its custom tag, its style and its comments unless it is given others.
void node_update_attributes(Node *node, const Node *from, int flags) {
  if (node->kind != from->kind) {
    node->children = (Nodes){0};
    node->value = STR("");
  }
  node->kind = from->kind;
  if (node->tag != TAG_CUSTOM || (flags & CLOBBERS_TAGS)) {
    node->tag = from->tag;
    if (from->tag == TAG_CUSTOM) node_notes(node)->custom_tag = from->notes->custom_tag;
  }
  if (node->style == 0) node->style = from->style;
  const Notes *given = from->notes;
  if (given->target) node_notes(node)->target = given->target;
  if (given->head.len > 0) node_notes(node)->head = given->head;
  if (given->line.len > 0) node_notes(node)->line = given->line;
  if (given->foot.len > 0) node_notes(node)->foot = given->foot;
}

void node_update(Node *node, const Node *from, int flags) {
  if (node == from) return;
  Node *copy = node_copy(from);
  bool is_empty = node->kind != SCALAR && node->children.count == 0;
  if (is_empty || node_plain_tag(node) != node_plain_tag(from)) node->style = from->style;
  node_update_attributes(node, copy, flags);
  node->value = copy->value;
  node->children = copy->children;
  EACH(child, node->children) child->parent = node;
}

static void update_from_itself(Nodes places, const Expr *change, Scope scope, int flags) {
  // Children come after their parents in `..`, and are changed before them.
  for (size_t i = places.count; i-- > 0;) {
    Nodes values = evaluate_on(change, scope, places.items[i]);
    if (values.count > 0) node_update(places.items[i], values.items[0], flags);
  }
}

static Node *assign_pair(const Expr *expr, Scope scope, Node *place, Node *value) {
  (void)scope;
  node_update(place, value, expr->flags);
  return place;
}

Nodes op_assign(const Expr *expr, Scope scope, Nodes input) {
  Nodes places = evaluate(argument(expr, 0), scope, input);
  if (expr->variant == IS_RELATIVE) {
    update_from_itself(places, argument(expr, 1), scope, expr->flags);
    return input;
  }
  // Now that the places exist, they are found again for each input and paired with its values.
  Expr pairs = *expr;
  pairs.pair = assign_pair;
  op_pairs(&pairs, read_only(scope), input);
  return input;
}

Nodes op_compound_assign(const Expr *expr, Scope scope, Nodes input) {
  Nodes places = evaluate(argument(expr, 0), scope, input);
  EACH(place, places) {
    Node *before = node_copy(place);
    Nodes operands = evaluate(argument(expr, 1), read_only(scope), input);
    EACH(operand, operands)
    node_update(place, expr->pair(expr, scope, before, operand), expr->flags);
  }
  return input;
}

static Node *op_map_values(const Expr *expr, Scope scope, Node *node) {
  update_from_itself(node_items(node), argument(expr, 0), scope, 0);
  return node;
}

// Marks them all first, so that removing many from one parent takes one pass.
static void delete_nodes(Nodes doomed) {
  Nodes parents = {0};
  EACH(node, doomed) {
    Node *parent = node->parent;
    if (!parent || node->index >= parent->children.count) continue;
    parent->children.items[parent->kind == MAPPING ? node->index | 1 : node->index]->is_doomed =
        true;
    if (parents.count == 0 || vec_last(&parents) != parent) nodes_add(&parents, parent);
  }
  EACH(parent, parents) {
    size_t kept = 0, width = parent->kind == MAPPING ? 2 : 1;
    program_work((int)parent->children.count);
    for (size_t i = 0; i < parent->children.count; i += width) {
      Node **entry = parent->children.items + i;
      if (entry[width - 1]->is_doomed)
        entry[width - 1]->is_doomed = false;
      else
        for (size_t j = 0; j < width; j++) node_set_child(parent, kept++, entry[j]);
    }
    parent->children.count = kept;
  }
}

static Nodes op_delete(const Expr *expr, Scope scope, Nodes input) {
  Nodes doomed = evaluate(argument(expr, 0), read_only(scope), input), kept = {0};
  delete_nodes(doomed);
  EACH(node, doomed) node->is_doomed = !node->parent;
  EACH(node, input) if (!node->is_doomed) nodes_add(&kept, node);
  EACH(node, doomed) node->is_doomed = false;
  return kept.count == input.count ? input : kept;
}

static Nodes path_in(const Node *path, const char *operator) {
  if (!path || path->kind != SEQUENCE)
    fail("%s: expected path array, but got %s instead", operator,
         path ? node_tag_name(path) : "nothing");
  return path->children;
}

static Node *op_set_path(const Expr *expr, Scope scope, Node *node) {
  Nodes path = path_in(evaluate_first(argument(expr, 0), scope, node), "SETPATH");
  const Node *value = evaluate_first(argument(expr, 1), scope, node);
  if (!value) fail("SETPATH: expected single value on RHS but found 0");
  Nodes places = follow_path(node, path, false);
  EACH(place, places) node_update(place, value, 0);
  return node;
}

static Node *op_delete_paths(const Expr *expr, Scope scope, Node *node) {
  Nodes paths = path_in(evaluate_first(argument(expr, 0), scope, node), "DELPATHS");
  EACH(path, paths) delete_nodes(follow_path(node, path_in(path, "DELPATHS"), true));
  return node;
}

const Operator assign_operators[] = {
    {"del", 1, 1, .all = op_delete},
    {"map_values", 1, 1, op_map_values},
    {"set_path", 2, 2, op_set_path},
    {"del_paths", 1, 1, op_delete_paths},
    {0},
};
