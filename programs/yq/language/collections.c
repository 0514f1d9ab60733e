// The operators that look into sequences and mappings, and reshape them.
#include "language/expression.h"

#include "lib/base/map.h"

static Node *op_length(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  size_t length = node->kind != SCALAR    ? node->children.count / (node->kind == MAPPING ? 2 : 1)
                  : node->tag == TAG_NULL ? 0
                                          : node->value.len;
  return in_place_of(node, new_int(length));
}

static Node *op_keys(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  if (node->kind != MAPPING && node->kind != SEQUENCE)
    fail("cannot get keys of %s, keys only works for maps and arrays", node_tag_name(node));
  Nodes keys = {0};
  EACH(child, node->children) if (!node_is_key(child)) nodes_add(&keys, node_key(child));
  return collected(keys);
}

// The child that an index or a key names exactly, or NULL.
static Node *child_at(const Node *node, const Node *key) {
  if (node->kind == MAPPING) return node_get(node, key->value);
  int64_t index;
  bool is_there = text_to_int(key->value, &index) && index >= 0 && index < node->children.count;
  return is_there ? node->children.items[index] : NULL;
}

static Node *op_has(const Expr *expr, Scope scope, Node *node) {
  const Node *key = evaluate_first(argument(expr, 0), scope, node) ?: new_null();
  bool fits = node->kind == MAPPING || key->tag == TAG_INT;
  return in_place_of(node, new_bool(fits && child_at(node, key)));
}

static bool contains(const Node *whole, const Node *part) {
  NESTED;
  if (whole->kind == SEQUENCE) {
    Nodes wanted = part->kind == SEQUENCE ? part->children : nodes_of((Node *)part);
    EACH(item, wanted) {
      bool is_found = false;
      EACH(candidate, whole->children) is_found = is_found || contains(candidate, item);
      if (!is_found) return false;
    }
    return true;
  }
  if (whole->kind != part->kind || whole->tag != part->tag) return false;
  EACH_PAIR(key, value, part) {
    const Node *candidate = node_get(whole, key->value);
    if (!candidate || !contains(candidate, value)) return false;
  }
  if (whole->tag == TAG_STR) return part->value.len == 0 || str_find(whole->value, part->value);
  return whole->tag == TAG_NULL || str_equal(whole->value, part->value);
}

static Nodes op_contains(const Expr *expr, Scope scope, Nodes input) {
  Nodes results = {0};
  EACH(node, input) {
    Nodes parts = evaluate_on(argument(expr, 0), read_only(scope), node);
    EACH(part, parts) {
      if (node->kind != part->kind)
        fail("%s cannot check contained in %s", node_tag_name(part), node_tag_name(node));
      nodes_add(&results, in_place_of(node, new_bool(contains(node, part))));
    }
  }
  return results;
}

static Node *with_comments_of(const Node *source, Kind kind) {
  Node *result = in_place_of(source, new_collection(kind));
  const Notes *notes = source->notes;
  *node_notes(result) = (Notes){.head = notes->head, .foot = notes->foot, .header = notes->header};
  return result;
}

static Node *op_to_entries(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  if (node->tag == TAG_NULL) return NULL;
  if (node->kind != MAPPING && node->kind != SEQUENCE) fail("%s has no keys", node_tag_name(node));
  Node *entries = with_comments_of(node, SEQUENCE);
  EACH(value, node->children) {
    if (node_is_key(value)) continue;
    Node *entry = new_collection(MAPPING);
    node_put(entry, new_string(STR("key")), node_copy(node_key(value)));
    node_put(entry, new_string(STR("value")), node_copy(value));
    node_append(entries, entry);
  }
  return entries;
}

static Node *mapping_of(Nodes entries, const Node *source) {
  Node *mapping = with_comments_of(source, MAPPING);
  EACH(entry, entries) {
    const Node *key = entry->kind == MAPPING ? node_get(entry, STR("key")) : NULL;
    const Node *value = key ? node_get(entry, STR("value")) : NULL;
    if (!value)
      fail("expected to find one '%s' entry but found 0 in position %u", key ? "value" : "key",
           entry->index);
    node_put(mapping, node_copy(key), node_copy(value));
  }
  return mapping;
}

static Node *op_from_entries(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  if (node->kind != SEQUENCE) fail("from entries only runs against arrays");
  return mapping_of(node->children, node);
}

static Node *op_with_entries(const Expr *expr, Scope scope, Node *node) {
  const Node *entries = op_to_entries(expr, scope, node);
  if (!entries) return NULL;
  Nodes changed = {0};
  EACH(entry, entries->children)
  nodes_add_all(&changed, evaluate_on(argument(expr, 0), scope, entry));
  return mapping_of(changed, entries);
}

static Node *op_array_to_map(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  Node *mapping = new_collection(MAPPING);
  Nodes items = node_items(node);
  EACH(item, items)
  if (item->tag != TAG_NULL) node_put(mapping, node_copy(node_key(item)), node_copy(item));
  return mapping;
}

static void add_flattened(Node *result, const Node *sequence, int64_t depth) {
  NESTED;
  EACH(item, sequence->children) {
    if (item->kind == SEQUENCE && depth != 0)
      add_flattened(result, item, depth - 1);
    else
      node_append(result, node_copy(item));
  }
}

static Node *op_flatten(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != SEQUENCE) fail("only arrays are supported for flatten");
  Node *flat = node_copy_empty(node);
  add_flattened(flat, node,
                expr->arguments.count ? node_int(new_string(argument_text(expr, 0, scope, node)))
                                      : -1);
  return flat;
}

static void add_entry(Node *result, const Node *child) {
  if (result->kind == MAPPING) node_append(result, node_copy(node_key(child)));
  node_append(result, node_copy(child));
}

static Node *op_pick(const Expr *expr, Scope scope, Node *node) {
  if (node->kind != MAPPING && node->kind != SEQUENCE)
    fail("cannot pick indices from type %s (%s)", node_tag_name(node), node_path_text(node));
  const Node *keys = evaluate_first(argument(expr, 0), scope, node) ?: new_null();
  Node *result = node_copy_empty(node);
  EACH(key, keys->children) if (child_at(node, key)) add_entry(result, child_at(node, key));
  return result;
}

static Node *op_omit(const Expr *expr, Scope scope, Node *node) {
  const Node *keys = evaluate_first(argument(expr, 0), scope, node) ?: new_null();
  Node *result = node_copy_empty(node);
  EACH(child, node->children) {
    bool is_kept = !node_is_key(child);
    EACH(key, keys->children) is_kept = is_kept && !nodes_equal(key, node_key(child));
    if (is_kept) add_entry(result, child);
  }
  return result;
}

static void pad(Node *column, size_t count) {
  program_work((int)(count - column->children.count) + 1);
  while (column->children.count < count) node_append(column, new_scalar(TAG_NULL, STR("")));
}

static Node *op_pivot(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  if (node->kind != SEQUENCE) fail("cannot pivot node of type %s", node_tag_name(node));
  Node *result = new_collection(
      node->children.count && node->children.items[0]->kind == MAPPING ? MAPPING : SEQUENCE);
  Map columns = {0};
  EACH(row, node->children) {
    if (row->kind != result->kind)
      fail("can only pivot elements of one type, !!seq or !!map, but found %s", node_tag_name(row));
    EACH(cell, row->children) {
      if (node_is_key(cell)) continue;
      MapEntry *column = map_put(&document_heap, &columns, node_key(cell)->value);
      if (!column->value) {
        if (result->kind == MAPPING) node_append(result, new_string(node_key(cell)->value));
        node_append(result, column->value = new_collection(SEQUENCE));
      }
      pad(column->value, MAX(row->index, ((Node *)column->value)->children.count));
      node_append(column->value, node_copy(cell));
    }
  }
  MAP_EACH (column, &columns) pad(column->value, node->children.count);
  return result;
}

const Operator collection_operators[] = {
    {"length", 0, 0, op_length},
    {"keys", 0, 0, op_keys},
    {"has", 1, 1, op_has},
    {"contains", 1, 1, .all = op_contains},
    {"to_entries", 0, 0, op_to_entries},
    {"from_entries", 0, 0, op_from_entries},
    {"with_entries", 1, 1, op_with_entries},
    {"array_to_map", 0, 0, op_array_to_map},
    {"flatten", 0, 1, op_flatten},
    {"pick", 1, 1, op_pick},
    {"omit", 1, 1, op_omit},
    {"pivot", 0, 0, op_pivot},
    {0},
};
