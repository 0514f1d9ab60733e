#include "node.h"

#include "lib/text/number.h"

#include <strings.h>

static const Notes no_notes;

void nodes_add_all(Nodes *nodes, Nodes more) {
  program_work((int)more.count / 4);
  EACH(node, more) nodes_add(nodes, node);
}

Nodes nodes_of(Node *node) {
  Node **items = (Node **)heap_alloc(&document_heap, sizeof(Node *));
  *items = node;
  return (Nodes){items, 1, 1};
}

Node *new_scalar(Tag tag, Str value) {
  Node *node = heap_alloc(&document_heap, sizeof *node);
  *node = (Node){.tag = tag, .value = value, .notes = &no_notes};
  return node;
}

Node *new_bool(bool value) { return new_scalar(TAG_BOOL, value ? STR("true") : STR("false")); }

Node *new_int(int64_t value) {
  char digits[NUMBER_TEXT_MAX];
  Str text = {digits, number_write_int(digits, value)};
  return new_scalar(TAG_INT, (Str){text_terminated(text), text.len});
}

Node *new_collection(Kind kind) {
  Node *node = new_null();
  node_become(node, kind);
  return node;
}

void node_become(Node *node, Kind kind) {
  node->kind = kind;
  node->tag = kind == MAPPING ? TAG_MAP : TAG_SEQ;
  node->value = STR("");
  node->children = (Nodes){0};
}

Notes *node_notes(Node *node) {
  Notes *notes = heap_alloc(&document_heap, sizeof *notes);
  *notes = *node->notes;
  node->notes = notes;
  return notes;
}

void node_set_child(Node *parent, size_t index, Node *child) {
  child->parent = parent;
  child->index = index;
  parent->children.items[index] = child;
}

void node_append(Node *parent, Node *child) {
  child->parent = parent;
  child->index = parent->children.count;
  nodes_add(&parent->children, child);
}

void node_put(Node *mapping, Node *key, Node *value) {
  node_append(mapping, key);
  node_append(mapping, value);
}

Node *node_copy_empty(const Node *node) {
  Node *copy = heap_alloc(&document_heap, sizeof *copy);
  *copy = *node;
  copy->children = (Nodes){0};
  return copy;
}

Node *node_copy(const Node *node) {
  Node *copy = node_copy_empty(node);
  size_t count = node->children.count;
  if (count == 0) return copy;
  NESTED;
  copy->children =
      (Nodes){(Node **)heap_alloc(&document_heap, count * sizeof(Node *)), count, count};
  for (size_t i = 0; i < count; i++) node_set_child(copy, i, node_copy(node->children.items[i]));
  return copy;
}

Node *in_place_of(const Node *source, Node *result) {
  result->parent = source->parent;
  result->index = source->index;
  return result;
}

Node *node_get(const Node *mapping, Str name) {
  program_work((int)mapping->children.count / 4);
  for (size_t i = mapping->children.count; i >= 2; i -= 2)
    if (str_equal(mapping->children.items[i - 2]->value, name))
      return mapping->children.items[i - 1];
  return NULL;
}

bool node_is_key(const Node *node) {
  return node->parent && node->parent->kind == MAPPING && node->index % 2 == 0;
}

Node *node_key(const Node *node) {
  const Node *parent = node->parent;
  if (!parent) return NULL;
  if (parent->kind != MAPPING) return in_place_of(node, new_int(node->index));
  return node->index < parent->children.count ? parent->children.items[node->index & ~1U] : NULL;
}

Node *node_root(Node *node) {
  while (node->parent) node = node->parent;
  return node;
}

Node *node_target(Node *node) {
  for (int steps = 0; node->kind == ALIAS; steps++) {
    if (!node->notes->target || steps > DEPTH_MAX)
      fail("unknown anchor '%.*s' referenced", STR_ARG(node->value));
    node = node->notes->target;
  }
  return node;
}

const char *node_path_text(const Node *node) {
  NESTED;
  const Node *key = node_key(node);
  if (!key) return "";
  const char *above = node_path_text(node->parent);
  if (key->tag == TAG_INT) return text_printf("%s[%.*s]", above, STR_ARG(key->value)).data;
  return text_printf("%s%s%.*s", above, *above ? "." : "", STR_ARG(key->value)).data;
}

bool node_is_true(const Node *node) {
  if (!node || node->tag == TAG_NULL) return false;
  if (node->tag != TAG_BOOL) return true;
  Str text = node->value;
  return text.len > 0 && ((*text.data | 32) == 't' || (*text.data | 32) == 'y' ||
                          (text.len == 2 && strncasecmp(text.data, "on", 2) == 0));
}
