// The syntax tree, the parser that builds it, and the compiler that turns it into bytecode.
#pragma once

#include "commands/awk/lexer.h"

// `a`, `b`, `c`, `d` and `detail` are the node's. A list is linked by `next`.
typedef enum {
  AST_CONSTANT, // the global `detail`
  AST_REGEX,    // likewise, but as a value it is matched against $0
  AST_VARIABLE, // `detail`
  AST_ELEMENT,  // the variable `detail`, with the list of keys a, one for each level
  AST_FIELD,
  AST_GROUP,    // (a, ...) or the keys in [a, ...]
  AST_ASSIGN,   // a = b
  AST_UPDATE,   // a op= b, for the operation `detail`
  AST_PRE_STEP, // by `detail`
  AST_POST_STEP,
  AST_CHOICE,
  AST_OR,
  AST_AND,
  AST_NOT,
  AST_IN,         // a is the element
  AST_MATCH,      // a ~ b
  AST_COMPARE,    // true for the outcomes `detail`
  AST_CONCAT,     // the list a
  AST_ARITHMETIC, // the operation `detail` on a, and on b if it takes two
  AST_CALL,
  AST_CALL_NAMED, // the function that b names
  AST_BUILTIN,
  AST_GETLINE, // into a, from b, by the redirection `detail`

  AST_BLOCK,
  AST_EXPRESSION,
  AST_PRINT, // the list a, to b, by the redirection `detail`
  AST_PRINTF,
  AST_IF,
  AST_LOOP, // for (c; a; d) b
  AST_DO,
  AST_FOR_IN, // for (a in c) b
  AST_SWITCH,
  AST_CASE, // a is NULL for the default
  AST_BREAK,
  AST_CONTINUE,
  AST_SIMPLE, // the operation `detail`, after the value a if there is one
  AST_DELETE,
  AST_RULE // a, c { b }
} AwkNodeKind;

typedef struct AwkNode {
  AwkNodeKind kind;
  int32_t detail;
  uint32_t position, height;
  struct AwkNode *a, *b, *c, *d, *next;
} AwkNode;

typedef struct {
  AwkNode *first, *last;
} AwkList;

typedef enum {
  PART_BEGIN,
  PART_MAIN,
  PART_END,
  PART_BEGIN_FILE,
  PART_END_FILE,
  PART_COUNT
} AwkPart;

typedef struct {
  AwkLexer lexer;
  Awk *awk;
  Map locals; // to the index plus 1
  bool in_function;
  bool in_print;       // ">" and "|" redirect
  bool in_field_index; // after "$" and a sign, where "=" assigns to the field
  int depth;
} AwkParser;

// These report errors, and set `awk->failed`.
void awk_parse(Awk *awk, AwkList parts[PART_COUNT]);
void awk_compile(Awk *awk, const AwkList parts[PART_COUNT]);
// Adds to the program's text, as -i and @include do.
void awk_include(Awk *awk, const char *name);

// What the two halves of the parser share. After an error they still return nodes.
AwkNode *awk_node(AwkParser *parser, AwkNodeKind kind, int32_t detail, AwkNode *a, AwkNode *b);
void awk_list_add(AwkList *list, AwkNode *node);
bool awk_accept(AwkParser *parser, int token);
void awk_expect(AwkParser *parser, int token);
void awk_unexpected(AwkParser *parser);
void awk_skip_newlines(AwkParser *parser);
// False, after an error, if the nesting is too deep. Otherwise the caller lowers `depth` again.
bool awk_descend(AwkParser *parser);
int32_t awk_function_index(AwkParser *parser, Str name);
AwkNode *awk_parse_expression(AwkParser *parser);
AwkNode *awk_parse_expressions(AwkParser *parser);
// What follows ">" in a print: a concatenation.
AwkNode *awk_parse_target(AwkParser *parser);
// A variable or an element.
AwkNode *awk_parse_name(AwkParser *parser);

static inline bool awk_is_named(const AwkNode *node) {
  return node->kind == AST_VARIABLE || node->kind == AST_ELEMENT;
}
static inline bool awk_is_assignable(const AwkNode *node) {
  return awk_is_named(node) || node->kind == AST_FIELD;
}
