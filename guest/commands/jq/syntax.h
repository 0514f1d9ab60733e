// The syntax tree of a jq program. It lives as long as the task, as do the values in it.
#pragma once

#include "commands/jq/runtime.h"

enum { NESTING_MAX = 1000 };

typedef struct {
  const char *name; // NULL for a builtin
  Str text;
} Source;

typedef enum {
  EXPR_IDENTITY,
  EXPR_CONSTANT,   // value
  EXPR_VARIABLE,   // $name
  EXPR_CALL,       // name(list)
  EXPR_INDEX,      // a[b], or a[b]? with `flag`. A slice's key is {start, end}
  EXPR_EACH,       // a[], or a[]? with `flag`
  EXPR_PIPE,       // list
  EXPR_COMMA,      // list
  EXPR_ARRAY,      // [a]
  EXPR_OBJECT,     // list: keys and values in turn. A NULL value is the input at that key
  EXPR_STRING,     // list: the parts
  EXPR_BINARY,     // a binary b
  EXPR_OTHERWISE,  // a // b
  EXPR_SET,        // a = b
  EXPR_UPDATE,     // a |= b
  EXPR_COMBINE,    // a binary= b
  EXPR_IF,         // if a then b else c
  EXPR_TRY,        // try a catch b; b may be NULL
  EXPR_BIND,       // a as list | b, where the list is the alternative patterns
  EXPR_REDUCE,     // reduce a as list (b; c)
  EXPR_FOREACH,    // foreach a as list (b; c; d)
  EXPR_LABEL,      // label $name | a
  EXPR_BREAK,      // break $name
  EXPR_SCOPE,      // the definitions in the list, then a
  EXPR_DEFINITION, // def name(list): a; with `flag` if it may call itself
  EXPR_PARAMETER,  // name, or $name with `by_value`; with `flag` if it may be called
  EXPR_PATTERN,    // list: keys and patterns (or variables) in turn; with `flag` for an array
  EXPR_IMPORT      // import value as name a; with `flag` for data. An include has no name
} ExprKind;

typedef struct Expr Expr;
typedef VEC(Expr *) Exprs;

struct Expr {
  ExprKind kind;
  Binary binary;
  bool flag, by_value;
  Str name;
  Value value;
  Expr *a, *b, *c, *d;
  Exprs list;
  const Source *source;
  Str where;
};

typedef struct {
  Value metadata; // an object, or null
  Exprs imports, definitions;
  Expr *body; // may be NULL
} Module;

// These print what is wrong. A library has no body.
bool jq_parse(Jq *jq, const Source *source, bool is_library, Module *module);
void jq_report(Jq *jq, const Source *source, Str where, const char *format, ...) PRINTF_LIKE(4, 5);

// Makers of nodes. Those that can be worked out at once become constants.
Expr *jq_expr(Heap *heap, ExprKind kind, Expr *a, Expr *b);
Expr *jq_expr_constant(Heap *heap, Value value);
Expr *jq_expr_call(Heap *heap, Str name, Expr *argument);
// Joins two with a pipe or a comma.
Expr *jq_expr_chain(Heap *heap, ExprKind kind, Expr *first, Expr *second);
Expr *jq_expr_binary(Jq *jq, Binary binary, Expr *left, Expr *right);
Expr *jq_expr_negate(Heap *heap, Expr *operand);
Expr *jq_expr_if(Heap *heap, Expr *condition, Expr *then, Expr *otherwise);
Expr *jq_expr_array(Heap *heap, Expr *body);
Expr *jq_expr_object(Heap *heap, Exprs members);

// Modules are found as `import` says, from the file in `folder`. These fail with `jq->error` set.
// The result is the file's path.
const char *jq_module_find(Jq *jq, const Expr *import, const char *folder, Str *contents);
Value jq_module_describe(Jq *jq, Value name);
Value jq_search_list(Jq *jq);
