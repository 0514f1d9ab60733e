// yq's language. An operator takes a list of nodes and gives another. It resembles jq's, but its
// values are nodes of the document, and even reading a path may create it, so they share no code.
#pragma once

#include "node.h"

typedef struct Expr Expr;

typedef struct Variable {
  Str name;
  Nodes value;
  const struct Variable *outer;
} Variable;

typedef struct {
  const Variable *variables;
  Str date_layout;   // set by with_dtf
  bool is_read_only; // a key that is missing is not added
} Scope;

// An operator has one of these: for the whole list, for each node, or for each pair of operands.
typedef Nodes AllFunction(const Expr *expr, Scope scope, Nodes input);
typedef Node *EachFunction(const Expr *expr, Scope scope, Node *node); // NULL gives no result
typedef Node *PairFunction(const Expr *expr, Scope scope, Node *left, Node *right);

typedef struct {
  const char *names; // with spaces between them; "_" may be left out, and case is ignored after it
  uint8_t fewest, most; // arguments
  EachFunction *each;
  AllFunction *all;
  int variant; // tells operators that share a function apart
} Operator;

// The letters that may follow `*` and `=`.
enum {
  APPENDS_ARRAYS = 1,
  MERGES_ARRAYS = 2,
  ONLY_EXISTING = 4,
  ONLY_NEW = 8,
  CLOBBERS_TAGS = 16,
  IS_RELATIVE = 32, // |=
  IS_OPTIONAL = 64, // ?
  IS_REFERENCE = 128
};

struct Expr {
  EachFunction *each;
  AllFunction *all;
  PairFunction *pair; // for `all` to use
  int variant, flags;
  Str text; // a name, a key or a literal
  VEC(Expr *) arguments;
};

static inline const Expr *argument(const Expr *expr, size_t index) {
  return index < expr->arguments.count ? expr->arguments.items[index] : NULL;
}

static inline Scope read_only(Scope scope) {
  scope.is_read_only = true;
  return scope;
}

// parser.c
const Expr *expression_parse(Str text);

// evaluate.c
Nodes evaluate(const Expr *expr, Scope scope, Nodes input);
Nodes evaluate_on(const Expr *expr, Scope scope, Node *node);
// The first result without changing anything, or NULL.
Node *evaluate_first(const Expr *expr, Scope scope, Node *node);
// An argument's first result as text, which is empty if there is none.
Str argument_text(const Expr *expr, size_t index, Scope scope, Node *node);
Node *collected(Nodes nodes);
// How a binary operator treats its operands: the `variant` of one whose `all` is op_pairs.
enum { PAIRS_READ_ONLY = 1, PAIRS_WHEN_EMPTY = 2, PAIRS_IF_TRUE = 4, PAIRS_IF_FALSE = 8 };
AllFunction op_self, op_literal, op_variable, op_pipe, op_union, op_bind, op_reduce, op_collect,
    op_object, op_pairs, op_interpolate;

// traverse.c
AllFunction op_field, op_index, op_slice, op_descend;
bool text_matches(Str text, Str pattern);
Nodes node_items(Node *node);
Nodes follow_path(Node *node, Nodes path, bool is_read_only);
// Replaces aliases with copies, and merge keys with what they merge.
void explode(Node *node);

// assign.c
AllFunction op_assign, op_compound_assign;
void node_update(Node *node, const Node *from, int flags);
void node_update_attributes(Node *node, const Node *from, int flags);

// arithmetic.c
PairFunction op_add, op_subtract, op_multiply, op_divide, op_modulo;
void node_merge(Node *node, Node *from, int flags);
// The node that `+` and `*` may change instead of copying: the total of an ireduce.
extern const Node *disposable;

// compare.c
PairFunction op_equal, op_unequal, op_less, op_at_most, op_greater, op_at_least, op_and, op_or,
    op_alternative;
bool nodes_equal(const Node *left, const Node *right);

// attributes.c: `.a style="double"` and the like.
AllFunction op_set_attribute;
// -1 if the name is not that of an attribute that can be set.
int attribute_named(Str name);
void make_pretty(Node *node);

// strings.c
Node *text_split(Str text, Str separator);
// Fails unless the node is a string.
Str string_operand(const Expr *expr, const Node *node);

// codecs.c
Str node_to_text(Node *node);

// The operators that have names. Each table ends with an empty row.
extern const Operator control_operators[], path_operators[], assign_operators[], order_operators[],
    attribute_operators[], collection_operators[], string_operators[], regex_operators[],
    codec_operators[], environment_operators[], date_operators[];
