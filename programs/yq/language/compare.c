// Comparing, and the operators that order and group.
#include "language/expression.h"

#include "language/dates.h"
#include "lib/base/map.h"
#include "lib/base/sort.h"

#include <unistd.h>

static Node *verdict(const Node *left, const Node *right, bool value) {
  return left || right ? in_place_of(left ?: right, new_bool(value)) : new_bool(value);
}

static bool is_null(const Node *node) { return !node || node->tag == TAG_NULL; }

// As in yq, collections are never ==, and the right side is a pattern.
static bool is_match(const Node *left, const Node *right) {
  if (is_null(left) || !right) return is_null(left) && is_null(right);
  return left->kind == SCALAR && right->kind == SCALAR && text_matches(left->value, right->value);
}

bool nodes_equal(const Node *left, const Node *right) {
  NESTED;
  if (left->kind != right->kind || left->children.count != right->children.count) return false;
  if (left->kind == SCALAR && node_plain_tag(left) != node_plain_tag(right)) return false;
  if (left->kind == MAPPING) {
    EACH_PAIR(key, value, left) {
      const Node *other = node_get(right, key->value);
      if (!other || !nodes_equal(value, other)) return false;
    }
    return true;
  }
  for (size_t i = 0; i < left->children.count; i++)
    if (!nodes_equal(left->children.items[i], right->children.items[i])) return false;
  return is_null(left) || str_equal(left->value, right->value);
}

// A scalar, parsed once for all its comparisons.
typedef struct {
  Tag tag;
  Str text;
  int64_t whole; // of an integer or a boolean, or a date's seconds
  double number; // of any number, or a date's nanoseconds
} Rank;

static Rank rank_of(const Node *node, Str layout) {
  Rank rank = {.tag = node_plain_tag(node), .text = node->value};
  Instant instant;
  if ((rank.tag == TAG_TIMESTAMP || rank.tag == TAG_STR) &&
      date_parse(node->value, layout, &instant))
    return (Rank){TAG_TIMESTAMP, node->value, instant.seconds, instant.nanoseconds};
  if (rank.tag == TAG_BOOL) rank.whole = node_is_true(node);
  if (rank.tag == TAG_INT) rank.whole = node_int(node);
  if (rank.tag == TAG_INT || rank.tag == TAG_FLOAT) rank.number = node_float(node);
  return rank;
}

static bool is_numeric(const Rank *rank) { return rank->tag == TAG_INT || rank->tag == TAG_FLOAT; }
#define SIGN(a, b) (((a) > (b)) - ((a) < (b)))

// Null, then booleans, then all else: by value where two are of a kind, and otherwise as text.
static int rank_compare(const Rank *a, const Rank *b) {
  if (a->tag != b->tag && MIN(a->tag, b->tag) <= TAG_BOOL) return SIGN(a->tag, b->tag);
  if (a->tag == b->tag && (a->tag <= TAG_INT || a->tag == TAG_TIMESTAMP))
    return SIGN(a->whole, b->whole) ?: SIGN(a->number, b->number);
  if (is_numeric(a) && is_numeric(b)) return SIGN(a->number, b->number);
  return str_compare(a->text, b->text);
}

static bool is_ordered(const Node *left, const Node *right, Scope scope, int sign, bool or_equal) {
  if (!left || !right) return !left && !right && or_equal;
  if (left->kind != SCALAR)
    fail("%s not yet supported for comparison", left->kind == MAPPING ? "maps" : "arrays");
  if (right->kind == SCALAR && (is_null(left) || is_null(right)))
    return is_null(left) && is_null(right) && or_equal;
  Rank a = rank_of(left, scope.date_layout), b = rank_of(right, scope.date_layout);
  bool are_texts =
      (a.tag == TAG_STR || a.tag == TAG_TIMESTAMP) && (b.tag == TAG_STR || b.tag == TAG_TIMESTAMP);
  if (!are_texts && !(is_numeric(&a) && is_numeric(&b)))
    fail("%s not yet supported for comparison with %s", node_tag_name(left), node_tag_name(right));
  int order = rank_compare(&a, &b) * sign;
  return order > 0 || (order == 0 && or_equal);
}

#define TEST(name, condition)                                                                      \
  Node *name(const Expr *expr, Scope scope, Node *left, Node *right) {                             \
    (void)expr, (void)scope;                                                                       \
    return verdict(left, right, condition);                                                        \
  }
TEST(op_equal, is_match(left, right))
TEST(op_unequal, !is_match(left, right))
TEST(op_less, is_ordered(left, right, scope, -1, false))
TEST(op_at_most, is_ordered(left, right, scope, -1, true))
TEST(op_greater, is_ordered(left, right, scope, 1, false))
TEST(op_at_least, is_ordered(left, right, scope, 1, true))
TEST(op_and, node_is_true(left) && node_is_true(right))
TEST(op_or, node_is_true(left) || node_is_true(right))

Node *op_alternative(const Expr *expr, Scope scope, Node *left, Node *right) {
  (void)expr, (void)scope;
  return node_is_true(left) || !right ? left : right;
}

typedef struct {
  Node *node;
  Rank *ranks;
  size_t count;
} Sorted;

static int sorted_compare(const void *first, const void *second, void *unused) {
  (void)unused;
  const Sorted *a = first, *b = second;
  for (size_t i = 0; i < MIN(a->count, b->count); i++) {
    int order = rank_compare(&a->ranks[i], &b->ranks[i]);
    if (order) return order;
  }
  return SIGN(a->count, b->count);
}

static void sort_nodes(Nodes nodes, const Expr *by, Scope scope, bool as_text) {
  Sorted *all = HEAP_ARRAY(&document_heap, Sorted, nodes.count);
  for (size_t i = 0; i < nodes.count; i++) {
    Nodes keys = by ? evaluate_on(by, read_only(scope), nodes.items[i]) : nodes_of(nodes.items[i]);
    all[i] = (Sorted){nodes.items[i], HEAP_ARRAY(&document_heap, Rank, keys.count), keys.count};
    for (size_t j = 0; j < keys.count; j++)
      all[i].ranks[j] = as_text ? (Rank){TAG_STR, keys.items[j]->value}
                                : rank_of(keys.items[j], scope.date_layout);
  }
  sort_stable(&document_heap, all, nodes.count, sizeof *all, sorted_compare, NULL);
  for (size_t i = 0; i < nodes.count; i++) nodes.items[i] = all[i].node;
}

static Node *op_sort(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != SEQUENCE && node->kind != MAPPING)
    fail("node at path [%s] is not an array or map (it's a %s)", node_path_text(node),
         node_tag_name(node));
  Nodes items = {0};
  EACH(child, node->children) if (!node_is_key(child)) nodes_add(&items, child);
  sort_nodes(items, argument(expr, 0), scope, false);
  Node *sorted = node_copy_empty(node);
  EACH(item, items) {
    if (node->kind == MAPPING) node_append(sorted, node_copy(node_key(item)));
    node_append(sorted, node_copy(item));
  }
  return sorted;
}

static Node *op_sort_keys(const Expr *expr, Scope scope, Node *node) {
  Nodes subjects = evaluate_on(argument(expr, 0), read_only(scope), node);
  EACH(mapping, subjects) {
    if (mapping->kind != MAPPING) continue;
    Nodes keys = {0}, before = mapping->children;
    EACH_PAIR(key, value, mapping) nodes_add(&keys, key);
    sort_nodes(keys, NULL, scope, true);
    mapping->children = (Nodes){0};
    EACH(key, keys) node_put(mapping, key, before.items[key->index + 1]);
  }
  return node;
}

static Node *op_extreme(const Expr *expr, Scope scope, Node *node) {
  Nodes items = node_items(node);
  Node *best = NULL;
  EACH(item, items) if (!best || is_ordered(item, best, scope, expr->variant, false)) best = item;
  return best;
}

enum { UNIQUE, GROUP };

static Node *op_group(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != SEQUENCE)
    fail("only arrays are supported for %s", expr->variant == GROUP ? "group by" : "unique");
  Node *result =
      expr->variant == GROUP ? in_place_of(node, new_collection(SEQUENCE)) : node_copy_empty(node);
  Map groups = {0};
  EACH(item, node->children) {
    Node *key = expr->arguments.count ? evaluate_first(argument(expr, 0), scope, item) : item;
    MapEntry *entry = map_put(&document_heap, &groups, key ? node_to_text(key) : STR("null"));
    program_work(10);
    if (!entry->value) {
      entry->value = expr->variant == GROUP ? new_collection(SEQUENCE) : node_copy(item);
      node_append(result, entry->value);
    }
    if (expr->variant == GROUP) node_append(entry->value, node_copy(item));
  }
  return result;
}

enum { REVERSE, SHUFFLE };

static Node *op_reorder(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  if (node->kind != SEQUENCE)
    fail("node at path [%s] is not an array (it's a %s)", node_path_text(node),
         node_tag_name(node));
  Nodes rest = {0};
  nodes_add_all(&rest, node->children);
  Node *result = node_copy_empty(node);
  for (uint32_t chance = 0; rest.count > 0;) {
    if (expr->variant == SHUFFLE && getentropy(&chance, sizeof chance) != 0) fail("no randomness");
    Node **chosen = rest.items + rest.count - 1 - chance % rest.count;
    node_append(result, node_copy(*chosen));
    *chosen = vec_pop(&rest);
  }
  return result;
}

const Operator order_operators[] = {
    {"sort", 0, 0, op_sort},
    {"sort_by", 1, 1, op_sort},
    {"sort_keys", 1, 1, op_sort_keys},
    {"min", 0, 0, op_extreme, .variant = -1},
    {"max", 0, 0, op_extreme, .variant = 1},
    {"unique", 0, 0, op_group, .variant = UNIQUE},
    {"unique_by", 1, 1, op_group, .variant = UNIQUE},
    {"group_by", 1, 1, op_group, .variant = GROUP},
    {"reverse", 0, 0, op_reorder, .variant = REVERSE},
    {"shuffle", 0, 0, op_reorder, .variant = SHUFFLE},
    {0},
};
