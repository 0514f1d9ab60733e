// Paths: going down by keys and indexes, going up, and following aliases and merge keys.
#include "language/expression.h"

#include "lib/base/map.h"
#include "lib/text/utf8.h"

// * and ? are wildcards.
bool text_matches(Str text, Str pattern) {
  size_t at = 0, next = 0, star = SIZE_MAX, restart = 0;
  while (at < text.len) {
    if (next < pattern.len && pattern.data[next] == '*') {
      star = ++next;
      restart = at;
    } else if (next < pattern.len &&
               (pattern.data[next] == '?' || pattern.data[next] == text.data[at])) {
      next++, at++;
    } else {
      if (star == SIZE_MAX) return false;
      program_work((int)(at - restart) / 4 + 1);
      next = star;
      at = ++restart;
    }
  }
  while (next < pattern.len && pattern.data[next] == '*') next++;
  return next == pattern.len;
}

// The values of a mapping and of what it merges. A key that comes again keeps its first position.
typedef struct {
  const Str *pattern; // NULL for all
  Nodes values;
  Map positions; // once there are many
  bool keeps_first;
} Search;

static void add_match(Search *search, Node *value) {
  enum { FEW = 16 };
  Nodes *values = &search->values;
  Str name = node_key(value)->value;
  size_t position = 0;
  if (values->count < FEW) {
    while (position < values->count && !str_equal(node_key(values->items[position])->value, name))
      position++;
  } else {
    for (size_t i = search->positions.count; i < values->count; i++)
      map_put(&document_heap, &search->positions, node_key(values->items[i])->value);
    MapEntry *entry = map_find(&search->positions, name);
    position = entry ? (size_t)(entry - search->positions.entries) : values->count;
  }
  if (position == values->count)
    nodes_add(values, value);
  else if (!search->keeps_first)
    values->items[position] = value;
}

static void search_mapping(Search *search, Node *mapping);

static void search_merged(Search *search, Node *source) {
  NESTED;
  source = node_target(source);
  Nodes sources = source->children;
  if (source->kind == SCALAR)
    fail("can only use merge anchors with maps (!!map) or sequences (!!seq) of maps, but got %s",
         node_tag_name(source));
  if (source->kind == MAPPING)
    search_mapping(search, source);
  else
    for (size_t i = 0; i < sources.count; i++)
      search_merged(search, sources.items[options.merges_to_spec ? sources.count - 1 - i : i]);
}

// yq lets whatever comes last win. The specification puts merged keys below the mapping's own.
static void search_mapping(Search *search, Node *mapping) {
  bool wants_merge_key = search->pattern && str_equal(*search->pattern, STR("<<"));
  program_work((int)mapping->children.count / 2);
  if (options.merges_to_spec && !wants_merge_key)
    EACH_PAIR(key, value, mapping) if (key->tag == TAG_MERGE) search_merged(search, value);
  EACH_PAIR(key, value, mapping) {
    if (key->tag == TAG_MERGE && !wants_merge_key) {
      if (!options.merges_to_spec) search_merged(search, value);
    } else if (!search->pattern || text_matches(key->value, *search->pattern)) {
      add_match(search, value);
    }
  }
}

Nodes node_items(Node *node) {
  node = node_target(node);
  if (node->tag == TAG_NULL) node_become(node, SEQUENCE);
  Search search = {0};
  if (node->kind == MAPPING)
    search_mapping(&search, node);
  else
    nodes_add_all(&search.values, node->children);
  return search.values;
}

static void find_key(Node *mapping, const Node *key, bool is_read_only, Nodes *results) {
  Search search = {.pattern = &key->value};
  search_mapping(&search, mapping);
  if (results->count == 0)
    *results = search.values;
  else
    nodes_add_all(results, search.values);
  if (search.values.count > 0 || is_read_only) return;
  if (mapping->children.count == 0) mapping->style = 0;
  node_put(mapping, node_copy(key), new_null());
  nodes_add(results, vec_last(&mapping->children));
}

static void find_item(Node *sequence, Str text, int flags, Nodes *results) {
  int64_t index, count = sequence->children.count;
  if (!text_to_int(text, &index)) {
    if (flags & IS_OPTIONAL) return;
    fail("cannot index array with '%.*s' (strconv.ParseInt: parsing \"%.*s\": invalid syntax)",
         STR_ARG(text), STR_ARG(text));
  }
  if (index < -count) fail("index [%lld] out of range, array size is %lld", index, count);
  if (count == 0) sequence->style = 0;
  for (; count <= index; count++) {
    program_work(3);
    node_append(sequence, new_null());
  }
  nodes_add(results, sequence->children.items[index < 0 ? index + count : index]);
}

static void step_down(Node *node, const Node *key, bool is_read_only, int flags, Nodes *results) {
  node = node_target(node);
  if (node->tag == TAG_NULL && !is_read_only)
    node_become(node, key->tag == TAG_INT ? SEQUENCE : MAPPING);
  if (node->kind == MAPPING) find_key(node, key, is_read_only, results);
  if (node->kind == SEQUENCE) find_item(node, key->value, flags, results);
}

Nodes follow_path(Node *node, Nodes path, bool is_read_only) {
  Nodes places = nodes_of(node);
  EACH(key, path) {
    Nodes next = {0};
    EACH(place, places) step_down(place, key, is_read_only, 0, &next);
    places = next;
  }
  return places;
}

Nodes op_field(const Expr *expr, Scope scope, Nodes input) {
  Nodes results = {0};
  Node *key = new_string(expr->text);
  EACH(node, input) step_down(node, key, scope.is_read_only, expr->flags, &results);
  heap_free(&document_heap, key);
  return results;
}

Nodes op_index(const Expr *expr, Scope scope, Nodes input) {
  Nodes results = {0};
  if (expr->arguments.count == 1) {
    Nodes subjects = evaluate(argument(expr, 0), scope, input);
    EACH(subject, subjects) nodes_add_all(&results, node_items(subject));
    return results;
  }
  for (size_t i = 0; i < MAX(input.count, 1); i++) {
    Node *node = input.count > 0 ? input.items[i] : NULL;
    Nodes subjects = evaluate_on(argument(expr, 0), scope, node);
    Nodes keys = evaluate_on(argument(expr, 1), read_only(scope), node);
    EACH(subject, subjects) EACH(key, keys) {
      if (subject->tag == TAG_NULL) node_become(subject, key->tag == TAG_INT ? SEQUENCE : MAPPING);
      step_down(subject, key, scope.is_read_only, expr->flags, &results);
    }
  }
  return results;
}

static size_t slice_bound(const Expr *bound, Scope scope, Node *node, size_t count) {
  if (!bound) return count;
  const Node *number = evaluate_first(bound, scope, node);
  if (!number) fail("expected to find 1 number, got 0 instead");
  int64_t index = node_int(number);
  return (size_t)MIN(MAX(index < 0 ? index + (int64_t)count : index, 0), (int64_t)count);
}

static Node *slice_of(const Expr *expr, Scope scope, Node *node) {
  bool is_text = node->kind == SCALAR && node_plain_tag(node) == TAG_STR;
  if (node->kind == MAPPING) fail("cannot slice a %s", node_tag_name(node));
  size_t count = is_text ? utf8_length(node->value) : node->children.count;
  size_t start = slice_bound(argument(expr, 1), scope, node, count);
  size_t end = slice_bound(argument(expr, 2), scope, node, count), size = MAX(start, end) - start;
  if (!is_text) return collected((Nodes){node->children.items + start, size, size});
  Str rest = str_drop(node->value, utf8_offset(node->value, start));
  return new_string(str_take(rest, utf8_offset(rest, size)));
}

Nodes op_slice(const Expr *expr, Scope scope, Nodes input) {
  Nodes subjects = evaluate(argument(expr, 0), scope, input), results = {0};
  EACH(subject, subjects)
  nodes_add(&results, in_place_of(subject, slice_of(expr, scope, node_target(subject))));
  return results;
}

static void descend(Node *node, bool with_keys, Nodes *results) {
  NESTED;
  nodes_add(results, node);
  EACH(child, node->children)
  if (with_keys || !node_is_key(child)) descend(child, with_keys, results);
}

Nodes op_descend(const Expr *expr, Scope scope, Nodes input) {
  (void)scope;
  Nodes results = {0};
  EACH(node, input) descend(node, expr->variant, &results);
  return results;
}

// Here the first of several sources wins, with or without the option. Only the keys' order differs.
static void gather_entries(Search *search, Node *mapping, bool is_merged) {
  NESTED;
  EACH_PAIR(key, value, mapping) {
    if (key->tag != TAG_MERGE) {
      search->keeps_first = is_merged && options.merges_to_spec;
      add_match(search, value);
      continue;
    }
    Node *source = node_target(value);
    Nodes sources = source->kind == SEQUENCE ? source->children : nodes_of(source);
    for (size_t i = 0; i < sources.count; i++) {
      source = node_target(sources.items[options.merges_to_spec ? i : sources.count - 1 - i]);
      if (source->kind != MAPPING)
        search_merged(search, source);
      else
        gather_entries(search, source, true);
    }
  }
}

static void expand_merges(Node *mapping) {
  Search search = {0};
  gather_entries(&search, mapping, false);
  Nodes entries = {0};
  EACH(value, search.values) {
    nodes_add(&entries, node_copy(node_key(value)));
    nodes_add(&entries, value->parent == mapping ? value : node_copy(value));
  }
  mapping->children = (Nodes){0};
  EACH(entry, entries) node_append(mapping, entry);
}

void explode(Node *node) {
  NESTED;
  if (node->kind == ALIAS) {
    Node *copy = node_copy(node_target(node));
    node->kind = copy->kind;
    node->style = copy->style;
    node->value = copy->value;
    node_set_tag(node, str_from(node_tag_name(copy)));
    EACH(child, copy->children) node_append(node, child);
  }
  if (node->notes->anchor.len > 0) node_notes(node)->anchor = STR("");
  bool has_merge = false;
  if (node->kind == MAPPING) EACH_PAIR(key, value, node) has_merge |= key->tag == TAG_MERGE;
  if (has_merge) expand_merges(node);
  EACH(child, node->children) explode(child);
}

static Nodes op_explode(const Expr *expr, Scope scope, Nodes input) {
  Nodes subjects = evaluate(argument(expr, 0), scope, input);
  EACH(subject, subjects) explode(subject);
  return input;
}

static void add_path(Node *path, const Node *node) {
  NESTED;
  const Node *key = node_key(node);
  if (!key) return;
  add_path(path, node->parent);
  node_append(path, new_scalar(key->tag == TAG_INT ? TAG_INT : TAG_STR, key->value));
}

static Node *op_path(const Expr *expr, Scope scope, Node *node) {
  (void)expr, (void)scope;
  Node *path = new_collection(SEQUENCE);
  add_path(path, node);
  return in_place_of(node, path);
}

static Nodes ancestors(const Node *node) {
  Nodes all = {0};
  for (Node *parent = node->parent; parent; parent = parent->parent) nodes_add(&all, parent);
  return all;
}

static Node *op_parent(const Expr *expr, Scope scope, Node *node) {
  if (expr->arguments.count == 0) return node->parent;
  Nodes all = ancestors(node);
  int64_t steps = node_int(new_string(argument_text(expr, 0, scope, node)));
  if (steps < 0) steps = MAX(steps + (int64_t)all.count + 1, 0);
  return steps == 0 ? node : steps <= all.count ? all.items[steps - 1] : NULL;
}

enum { KEY, IS_KEY, ROOT, PARENTS };

static Node *op_position(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  switch (expr->variant) {
  case KEY: return node_key(node);
  case IS_KEY: return in_place_of(node, new_bool(node_is_key(node)));
  case ROOT: return node_root(node);
  default: return collected(ancestors(node));
  }
}

const Operator path_operators[] = {
    {"explode", 1, 1, .all = op_explode},
    {"path", 0, 0, op_path},
    {"parent", 0, 1, op_parent},
    {"parents", 0, 0, op_position, .variant = PARENTS},
    {"root", 0, 0, op_position, .variant = ROOT},
    {"key", 0, 0, op_position, .variant = KEY},
    {"is_key", 0, 0, op_position, .variant = IS_KEY},
    {0},
};
