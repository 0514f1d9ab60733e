// The tree that every format is read into. Operators pass its nodes around, and edit them in place.
#pragma once

#include "yq.h"

typedef enum { SCALAR, SEQUENCE, MAPPING, ALIAS } Kind;

typedef enum {
  TAG_NONE, // an alias, or a value whose tag was cleared
  TAG_NULL,
  TAG_BOOL,
  TAG_INT,
  TAG_FLOAT,
  TAG_STR,
  TAG_TIMESTAMP,
  TAG_MERGE,
  TAG_SEQ,
  TAG_MAP,
  TAG_CUSTOM
} Tag;

enum {
  STYLE_TAGGED = 1,
  STYLE_DOUBLE = 2,
  STYLE_SINGLE = 4,
  STYLE_LITERAL = 8,
  STYLE_FOLDED = 16,
  STYLE_FLOW = 32
};

typedef struct Node Node;
typedef VEC(Node *) Nodes;

// What few nodes have. Copies of a node share it, so change it only through node_notes.
typedef struct {
  Str head, line, foot; // comments, with or without their #
  Str header;           // the comments and markers that come before a file's first document
  Str anchor, custom_tag;
  Node *target; // of an alias
  const char *file_name;
  uint32_t file, document; // these count only in a node that has no parent
  bool is_together;        // eval-all: an operator sees all such documents at once
  bool is_decoded;         // it came from from_yaml or the like
} Notes;

// A mapping's children are key, value, key, value. A child knows its parent and its index there.
// So does a result that was computed from it, which is how that still has a path and a document.
struct Node {
  uint8_t kind, tag, style;
  bool is_doomed;
  uint32_t index;
  Node *parent;
  const Notes *notes; // never NULL
  Str value;          // of a scalar, or the name of an alias
  Nodes children;
  uint32_t line, column;
};

#define EACH(item, nodes)                                                                          \
  for (Node **item##_at = (nodes).items, **item##_end = item##_at + (nodes).count, *item;          \
       item##_at < item##_end && ((item) = *item##_at); item##_at++)
#define EACH_PAIR(key, value, mapping)                                                             \
  for (Node **key##_at = (mapping)->children.items,                                                \
            **key##_end = key##_at + (mapping)->children.count, *key, *value;                      \
       key##_at < key##_end && ((key) = key##_at[0]) && ((value) = key##_at[1]); key##_at += 2)

static inline void nodes_add(Nodes *nodes, Node *node) { vec_push(&document_heap, nodes, node); }
void nodes_add_all(Nodes *nodes, Nodes more);
Nodes nodes_of(Node *node);

Node *new_scalar(Tag tag, Str value);
static inline Node *new_string(Str value) { return new_scalar(TAG_STR, value); }
static inline Node *new_null(void) { return new_scalar(TAG_NULL, STR("null")); }
Node *new_bool(bool value);
Node *new_int(int64_t value);
Node *new_collection(Kind kind);

// Gives the node notes of its own, to change.
Notes *node_notes(Node *node);
// These take the child, which must belong to nothing else.
void node_append(Node *parent, Node *child);
void node_put(Node *mapping, Node *key, Node *value);
void node_set_child(Node *parent, size_t index, Node *child);
Node *node_copy(const Node *node);
Node *node_copy_empty(const Node *node);
// Makes a node of any kind an empty collection.
void node_become(Node *node, Kind kind);
// Gives `result` the place of `source`, and returns it.
Node *in_place_of(const Node *source, Node *result);

// The value of the last key that is exactly `name`, or NULL. It follows no merge key.
Node *node_get(const Node *mapping, Str name);
// Its key, or its index as a number. NULL for a root.
Node *node_key(const Node *node);
bool node_is_key(const Node *node);
Node *node_root(Node *node);
// What an alias stands for, or any other node itself.
Node *node_target(Node *node);
// As in messages: a.b[0].
const char *node_path_text(const Node *node);
bool node_is_true(const Node *node);

// Tags and numbers (scalars.c)

// What a plain scalar means in YAML.
Tag tag_of_plain(Str text);
const char *node_tag_name(const Node *node);
void node_set_tag(Node *node, Str name);
// For a custom tag, the tag that its value would have without it.
Tag node_plain_tag(const Node *node);
bool text_to_int(Str text, int64_t *value);
bool text_to_float(Str text, double *value);
// These fail if it is not one.
int64_t node_int(const Node *node);
double node_float(const Node *node);
// The fewest digits, with an exponent if it is below `lowest` or from `highest` up.
Str float_text(double value, int lowest, int highest);
