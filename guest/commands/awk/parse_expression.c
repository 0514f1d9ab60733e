// Expressions, by precedence climbing.
#include "commands/awk/syntax.h"

// The compiler recurses as deep as a tree is high.
enum { HEIGHT_MAX = 1500 };

typedef enum {
  LEVEL_NONE,
  LEVEL_CHOICE,
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_IN,
  LEVEL_MATCH,
  LEVEL_COMPARE,
  LEVEL_PIPE,
  LEVEL_CONCAT,
  LEVEL_SUM,
  LEVEL_PRODUCT,
  LEVEL_UNARY,
  LEVEL_POWER
} Level;

static AwkNode *parse_level(AwkParser *parser, Level least);
static AwkNode *parse_operand(AwkParser *parser, Level least);
static AwkNode *parse_primary(AwkParser *parser);

static void rise_above(AwkParser *parser, AwkNode *node, const AwkNode *list) {
  for (; list; list = list->next) node->height = MAX(node->height, list->height + 1);
  if (node->height > HEIGHT_MAX)
    awk_syntax_error(parser->awk, node->position, "more than %d operators in a chain", HEIGHT_MAX);
}

AwkNode *awk_node(AwkParser *parser, AwkNodeKind kind, int32_t detail, AwkNode *a, AwkNode *b) {
  AwkNode *node = heap_alloc(parser->awk->heap, sizeof(AwkNode));
  *node = (AwkNode){kind, detail, a ? a->position : parser->lexer.start, .a = a, .b = b};
  rise_above(parser, node, a);
  rise_above(parser, node, b);
  return node;
}

static AwkNode *new_global(AwkParser *parser, AwkNodeKind kind, Value value) {
  AwkProgram *program = &parser->awk->program;
  vec_push(parser->awk->heap, &program->globals, value);
  return awk_node(parser, kind, (int32_t)program->globals.count - 1, NULL, NULL);
}

static AwkNode *constant(AwkParser *parser, AwkNodeKind kind, Value value) {
  AwkNode *node = new_global(parser, kind, value);
  awk_lex(&parser->lexer);
  return node;
}

static AwkNode *mistake(AwkParser *parser) {
  awk_unexpected(parser);
  return awk_node(parser, AST_VARIABLE, VAR_NR, NULL, NULL);
}

// expressions: expression ("," newline* expression)*
AwkNode *awk_parse_expressions(AwkParser *parser) {
  AwkList list = {0};
  for (;; awk_skip_newlines(parser)) {
    awk_list_add(&list, awk_parse_expression(parser));
    if (!awk_accept(parser, ',')) return list.first;
  }
}

static AwkNode *parse_enclosed(AwkParser *parser, int open, int close, bool may_be_empty) {
  bool in_print = parser->in_print, in_field_index = parser->in_field_index;
  parser->in_print = parser->in_field_index = false;
  awk_expect(parser, open);
  AwkNode *list = NULL;
  if (!may_be_empty || parser->lexer.token != close) list = awk_parse_expressions(parser);
  awk_expect(parser, close);
  parser->in_print = in_print;
  parser->in_field_index = in_field_index;
  return list;
}

static VarRef resolve(AwkParser *parser, Str name) {
  Awk *awk = parser->awk;
  intptr_t local = (intptr_t)map_get(&parser->locals, name);
  if (local) return (VarRef)-local;
  if (str_is(name, "SYMTAB") || str_is(name, "FUNCTAB"))
    awk_syntax_error(awk, parser->lexer.start, "%.*s is not supported here", STR_ARG(name));
  VarRef global = awk_global(awk, name);
  if (global < VAR_COUNT) awk->program.mentioned |= 1u << global;
  return global;
}

// name: NAME ("[" expressions "]")*
AwkNode *awk_parse_name(AwkParser *parser) {
  if (parser->lexer.token != TOKEN_NAME) return mistake(parser);
  AwkNode *node = awk_node(parser, AST_VARIABLE, resolve(parser, parser->lexer.text), NULL, NULL);
  awk_lex(&parser->lexer);
  AwkList keys = {0};
  while (parser->lexer.token == '[') {
    AwkNode *key = parse_enclosed(parser, '[', ']', false);
    awk_list_add(&keys, key->next ? awk_node(parser, AST_GROUP, 0, key, NULL) : key);
    node->kind = AST_ELEMENT;
  }
  node->a = keys.first;
  rise_above(parser, node, keys.first);
  return node;
}

static Str without_continuations(Buf *out, Str text) {
  out->len = 0;
  while (text.len) {
    size_t size = awk_continuation_length(text);
    if (size == 0) buf_str(out, str_take(text, size = text.data[0] == '\\' ? 2 : 1));
    text = str_drop(text, size);
  }
  return buf_view(out);
}

static AwkNode *parse_regex(AwkParser *parser, AwkNodeKind kind) {
  Awk *awk = parser->awk;
  awk_lex_regex(&parser->lexer);
  if (awk->failed) return mistake(parser);
  Str text = without_continuations(&awk->scratch, parser->lexer.text);
  const char *error;
  Regex *regex = regex_compile(awk->heap, text, REGEX_AWK, awk_regex_flags(awk, false), &error);
  if (!regex) awk_syntax_error(awk, parser->lexer.start, "%s: /%.*s/", error, STR_ARG(text));
  return constant(parser, kind, awk_regex_value(awk, text, regex));
}

static bool starts_regex(const AwkLexer *lexer) {
  return lexer->token == '/' || (lexer->token == TOKEN_UPDATE && lexer->detail == OP_DIVIDE);
}

static AwkNode *parse_string(AwkParser *parser) {
  Awk *awk = parser->awk;
  awk->scratch.len = 0;
  awk_unescape(awk, &awk->scratch, parser->lexer.text);
  return constant(parser, AST_CONSTANT,
                  awk_text_value(awk->heap, TAG_STRING, buf_view(&awk->scratch)));
}

// call: BUILTIN "(" expressions? ")" | "length" | CALL "(" expressions? ")"
static AwkNode *parse_call(AwkParser *parser, AwkNodeKind kind, int32_t detail, AwkNode *name) {
  uint32_t position = parser->lexer.start;
  awk_lex(&parser->lexer);
  bool bare = kind == AST_BUILTIN && detail == BUILTIN_length && parser->lexer.token != '(';
  AwkNode *arguments = bare ? NULL : parse_enclosed(parser, '(', ')', true);
  AwkNode *node = awk_node(parser, kind, detail, arguments, name);
  node->position = position;
  return node;
}

// Turns `s = sprintf("%s...", s, ...)` into `s = s sprintf("%s...", "", ...)`, which appends to `s`
// where it lies.
static AwkNode *as_appending(AwkParser *parser, const AwkNode *target, AwkNode *value) {
  if (value->kind == AST_CHOICE) {
    value->b = as_appending(parser, target, value->b);
    value->c = as_appending(parser, target, value->c);
  }
  if (value->kind != AST_BUILTIN || value->detail != BUILTIN_sprintf || !value->a) return value;
  AwkNode *format = value->a, *first = format->next;
  if (format->kind != AST_CONSTANT || !first || !awk_is_named(first) ||
      first->kind != target->kind || first->detail != target->detail)
    return value;
  Value text = parser->awk->program.globals.items[format->detail];
  if (!is_text(text) || !str_starts(as_text(text), STR("%s")) || str_count(as_text(text), '$'))
    return value;
  format->next =
      new_global(parser, AST_CONSTANT, awk_text_value(parser->awk->heap, TAG_STRING, STR("")));
  format->next->next = first->next;
  first->next = value;
  return awk_node(parser, AST_CONCAT, 0, first, NULL);
}

// "@" regex | "@" call
static AwkNode *parse_after_at(AwkParser *parser) {
  if (starts_regex(&parser->lexer)) return parse_regex(parser, AST_CONSTANT);
  if (parser->lexer.token != TOKEN_CALL) return mistake(parser);
  AwkNode *name = awk_node(parser, AST_VARIABLE, resolve(parser, parser->lexer.text), NULL, NULL);
  return parse_call(parser, AST_CALL_NAMED, 0, name);
}

// getline: "getline" assignable? ("<" sum)?
static AwkNode *parse_getline(AwkParser *parser, AwkRedirect redirect, AwkNode *source) {
  awk_expect(parser, TOKEN_GETLINE);
  int token = parser->lexer.token;
  AwkNode *target = token == TOKEN_NAME || token == '$' ? parse_primary(parser) : NULL;
  if (!source && awk_accept(parser, '<')) {
    redirect = REDIRECT_READ;
    source = parse_level(parser, LEVEL_SUM);
  }
  return awk_node(parser, AST_GETLINE, (int32_t)redirect, target, source);
}

static AwkNode *prefixed(AwkParser *parser, int token, AwkNode *operand) {
  if (token == '!') return awk_node(parser, AST_NOT, 0, operand, NULL);
  return awk_node(parser, AST_ARITHMETIC, token == '-' ? OP_NEGATE : OP_TO_NUMBER, operand, NULL);
}

// index: ("!" | "-" | "+") unary | field ("++" | "--")? | primary
static AwkNode *parse_field_index(AwkParser *parser) {
  int token = parser->lexer.token;
  bool outer = parser->in_field_index;
  parser->in_field_index = true;
  AwkNode *index = token == '!' || token == '-' || token == '+' || token == '$'
                       ? parse_operand(parser, LEVEL_UNARY)
                       : parse_primary(parser);
  parser->in_field_index = outer;
  return index;
}

// "$" index | ("++" | "--") assignable
static AwkNode *parse_tight_prefix(AwkParser *parser) {
  int token = parser->lexer.token, step = parser->lexer.detail;
  if (!awk_descend(parser)) return mistake(parser);
  awk_lex(&parser->lexer);
  AwkNode *operand = token == '$' ? parse_field_index(parser) : parse_primary(parser);
  parser->depth--;
  if (token == '$') return awk_node(parser, AST_FIELD, 0, operand, NULL);
  if (!awk_is_assignable(operand)) return mistake(parser);
  return awk_node(parser, AST_PRE_STEP, step, operand, NULL);
}

static AwkNode *parse_primary(AwkParser *parser) {
  AwkLexer *lexer = &parser->lexer;
  switch (lexer->token) {
  case TOKEN_NUMBER: return constant(parser, AST_CONSTANT, from_number(lexer->number));
  case TOKEN_STRING: return parse_string(parser);
  case TOKEN_NAME: return awk_parse_name(parser);
  case TOKEN_BUILTIN: return parse_call(parser, AST_BUILTIN, lexer->detail, NULL);
  case TOKEN_CALL:
    return parse_call(parser, AST_CALL, awk_function_index(parser, lexer->text), NULL);
  case TOKEN_GETLINE: {
    if (!awk_descend(parser)) return mistake(parser);
    AwkNode *node = parse_getline(parser, REDIRECT_NONE, NULL);
    parser->depth--;
    return node;
  }
  case '(': return awk_node(parser, AST_GROUP, 0, parse_enclosed(parser, '(', ')', false), NULL);
  case '@': awk_lex(lexer); return parse_after_at(parser);
  case '$':
  case TOKEN_STEP: return parse_tight_prefix(parser);
  default: return starts_regex(lexer) ? parse_regex(parser, AST_REGEX) : mistake(parser);
  }
}

// operand: ("!" | "-" | "+") unary | assignable ("++" | "--" | assignment expression) | primary
static AwkNode *parse_operand(AwkParser *parser, Level least) {
  AwkLexer *lexer = &parser->lexer;
  int token = lexer->token;
  if (token == '!' || token == '-' || token == '+') {
    awk_lex(lexer);
    return prefixed(parser, token, parse_level(parser, LEVEL_UNARY));
  }
  AwkNode *node = parse_primary(parser);
  if (!awk_is_assignable(node)) return node;
  int detail = lexer->detail;
  if (awk_accept(parser, TOKEN_STEP)) return awk_node(parser, AST_POST_STEP, detail, node, NULL);
  // In `a b /= c/`, a pattern starts at the slash.
  if (parser->in_field_index || (least > LEVEL_CONCAT && starts_regex(lexer))) return node;
  AwkNodeKind kind = lexer->token == '=' ? AST_ASSIGN : AST_UPDATE;
  if (!awk_accept(parser, '=') && !awk_accept(parser, TOKEN_UPDATE)) return node;
  AwkNode *value = awk_parse_expression(parser);
  if (kind == AST_ASSIGN) value = as_appending(parser, node, value);
  return awk_node(parser, kind, detail, node, value);
}

static Level level_of(const AwkParser *parser) {
  switch (parser->lexer.token) {
  case '?': return LEVEL_CHOICE;
  case TOKEN_OR: return LEVEL_OR;
  case TOKEN_AND: return LEVEL_AND;
  case TOKEN_IN: return LEVEL_IN;
  case '~':
  case TOKEN_NO_MATCH: return LEVEL_MATCH;
  case '>': return parser->in_print ? LEVEL_NONE : LEVEL_COMPARE;
  case '<':
  case TOKEN_COMPARE: return LEVEL_COMPARE;
  case '|':
  case TOKEN_COPROCESS: return parser->in_print ? LEVEL_NONE : LEVEL_PIPE;
  case '+':
  case '-': return LEVEL_SUM;
  case '*':
  case '/':
  case '%': return LEVEL_PRODUCT;
  case '^': return LEVEL_POWER;
  case TOKEN_NUMBER:
  case TOKEN_STRING:
  case TOKEN_NAME:
  case TOKEN_CALL:
  case TOKEN_BUILTIN:
  case TOKEN_STEP:
  case TOKEN_GETLINE:
  case '$':
  case '(':
  case '!':
  case '@': return LEVEL_CONCAT;
  case TOKEN_UPDATE: return starts_regex(&parser->lexer) ? LEVEL_CONCAT : LEVEL_NONE;
  default: return LEVEL_NONE;
  }
}

static AwkNode *parse_concat(AwkParser *parser, AwkNode *left) {
  AwkList list = {left, left};
  while (level_of(parser) == LEVEL_CONCAT) awk_list_add(&list, parse_level(parser, LEVEL_SUM));
  return awk_node(parser, AST_CONCAT, 0, left, NULL);
}

// choice: or "?" expression ":" expression
static AwkNode *parse_choice(AwkParser *parser, AwkNode *condition) {
  awk_skip_newlines(parser);
  AwkNode *node = awk_node(parser, AST_CHOICE, 0, condition, awk_parse_expression(parser));
  awk_expect(parser, ':');
  awk_skip_newlines(parser);
  node->c = awk_parse_expression(parser);
  rise_above(parser, node, node->c);
  return node;
}

// The key becomes the last of the element's.
static AwkNode *parse_membership(AwkParser *parser, AwkNode *key) {
  AwkNode *element = awk_parse_name(parser), **last = &element->a;
  while (*last) last = &(*last)->next;
  *last = key;
  rise_above(parser, element, key);
  return awk_node(parser, AST_IN, 0, element, NULL);
}

static AwkOp operation_of(int token) {
  switch (token) {
  case '+': return OP_ADD;
  case '-': return OP_SUBTRACT;
  case '*': return OP_MULTIPLY;
  case '/': return OP_DIVIDE;
  case '%': return OP_MODULO;
  default: return OP_POWER;
  }
}

static AwkNode *parse_infix(AwkParser *parser, AwkNode *left, Level level) {
  if (level == LEVEL_CONCAT) return parse_concat(parser, left);
  int token = parser->lexer.token, detail = parser->lexer.detail;
  awk_lex(&parser->lexer);
  if (level == LEVEL_CHOICE) return parse_choice(parser, left);
  if (level == LEVEL_IN) return parse_membership(parser, left);
  if (level == LEVEL_PIPE)
    return parse_getline(parser, token == '|' ? REDIRECT_FROM_COMMAND : REDIRECT_COPROCESS, left);
  if (level <= LEVEL_AND) awk_skip_newlines(parser);
  AwkNode *right = parse_level(parser, level == LEVEL_POWER ? level : level + 1);
  switch (level) {
  case LEVEL_OR: return awk_node(parser, AST_OR, 0, left, right);
  case LEVEL_AND: return awk_node(parser, AST_AND, 0, left, right);
  case LEVEL_MATCH: {
    AwkNode *match = awk_node(parser, AST_MATCH, 0, left, right);
    return token == '~' ? match : prefixed(parser, '!', match);
  }
  case LEVEL_COMPARE:
    if (level_of(parser) == LEVEL_COMPARE) return mistake(parser);
    return awk_node(parser, AST_COMPARE, detail, left, right);
  default: return awk_node(parser, AST_ARITHMETIC, (int32_t)operation_of(token), left, right);
  }
}

static AwkNode *parse_level(AwkParser *parser, Level least) {
  if (!awk_descend(parser)) return mistake(parser);
  AwkNode *node = parse_operand(parser, least);
  for (Level level = level_of(parser); level >= least; level = level_of(parser))
    node = parse_infix(parser, node, level);
  parser->depth--;
  return node;
}

AwkNode *awk_parse_expression(AwkParser *parser) { return parse_level(parser, LEVEL_CHOICE); }

AwkNode *awk_parse_target(AwkParser *parser) { return parse_level(parser, LEVEL_CONCAT); }
