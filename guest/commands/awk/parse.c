// Rules, functions and statements.
#include "commands/awk/syntax.h"

enum { DEPTH_MAX = 500 };

static AwkNode *parse_statement(AwkParser *parser);

void awk_list_add(AwkList *list, AwkNode *node) {
  if (list->last)
    list->last->next = node;
  else
    list->first = node;
  list->last = node;
}

bool awk_accept(AwkParser *parser, int token) {
  if (parser->lexer.token != token) return false;
  awk_lex(&parser->lexer);
  return true;
}

static void refuse(AwkParser *parser, const char *why) {
  awk_syntax_error(parser->awk, parser->lexer.start, "%s", why);
  parser->lexer.token = TOKEN_EOF;
}

void awk_unexpected(AwkParser *parser) {
  bool at_end = parser->lexer.token == '\n' || parser->lexer.token == TOKEN_EOF;
  refuse(parser, at_end ? "unexpected newline or end of string" : "syntax error");
}

void awk_expect(AwkParser *parser, int token) {
  if (!awk_accept(parser, token)) awk_unexpected(parser);
}

void awk_skip_newlines(AwkParser *parser) {
  while (awk_accept(parser, '\n')) {
  }
}

static void skip_terminators(AwkParser *parser) {
  while (awk_accept(parser, '\n') || awk_accept(parser, ';')) {
  }
}

bool awk_descend(AwkParser *parser) {
  if (parser->depth < DEPTH_MAX) return ++parser->depth;
  awk_syntax_error(parser->awk, parser->lexer.start, "nested more than %d deep", DEPTH_MAX);
  parser->lexer.token = TOKEN_EOF;
  return false;
}

int32_t awk_function_index(AwkParser *parser, Str name) {
  AwkProgram *program = &parser->awk->program;
  MapEntry *entry = map_put(parser->awk->heap, &program->function_names, name);
  if (!entry->value) {
    AwkFunction function = {.name = entry->key, .position = parser->lexer.start};
    vec_push(parser->awk->heap, &program->functions, function);
    entry->value = (void *)program->functions.count; // NOLINT(performance-no-int-to-ptr)
  }
  return (int32_t)(intptr_t)entry->value - 1;
}

// Statements nest no deeper than DEPTH_MAX, so their heights are not tracked.
static AwkNode *statement(AwkParser *parser, AwkNodeKind kind) {
  return awk_node(parser, kind, 0, NULL, NULL);
}

// Takes the keyword too.
static AwkNode *keyword(AwkParser *parser, AwkNodeKind kind) {
  AwkNode *node = statement(parser, kind);
  awk_lex(&parser->lexer);
  return node;
}

static bool ends_statement(int token) {
  return token == ';' || token == '\n' || token == '}' || token == TOKEN_EOF;
}

static AwkNode *parse_statements(AwkParser *parser) {
  AwkNode *block = statement(parser, AST_BLOCK);
  AwkList list = {0};
  for (;;) {
    skip_terminators(parser);
    int token = parser->lexer.token;
    if (token == '}' || token == TOKEN_EOF || token == TOKEN_CASE || token == TOKEN_DEFAULT) break;
    awk_list_add(&list, parse_statement(parser));
  }
  block->a = list.first;
  return block;
}

// block: "{" statement* "}"
static AwkNode *parse_block(AwkParser *parser) {
  awk_expect(parser, '{');
  AwkNode *block = parse_statements(parser);
  awk_expect(parser, '}');
  return block;
}

static AwkNode *parse_condition(AwkParser *parser) {
  awk_expect(parser, '(');
  AwkNode *condition = awk_parse_expression(parser);
  awk_expect(parser, ')');
  return condition;
}

static AwkRedirect redirect_of(int token) {
  switch (token) {
  case '>': return REDIRECT_WRITE;
  case TOKEN_APPEND: return REDIRECT_APPEND;
  case '|': return REDIRECT_TO_COMMAND;
  case TOKEN_COPROCESS: return REDIRECT_COPROCESS;
  default: return REDIRECT_NONE;
  }
}

// print: ("print" | "printf") (expressions | "(" expressions ")")? (redirection target)?
static AwkNode *parse_print(AwkParser *parser, AwkNodeKind kind) {
  AwkNode *node = keyword(parser, kind);
  int token = parser->lexer.token;
  parser->in_print = true;
  if (!ends_statement(token) && token != ')' && !redirect_of(token))
    node->a = awk_parse_expressions(parser);
  if (node->a && node->a->kind == AST_GROUP && !node->a->next) node->a = node->a->a;
  if (!node->a && kind == AST_PRINTF) refuse(parser, "printf: no format");
  node->detail = (int32_t)redirect_of(parser->lexer.token);
  if (node->detail) {
    awk_lex(&parser->lexer);
    node->b = awk_parse_target(parser);
  }
  parser->in_print = false;
  return node;
}

// simple: print | "delete" name | expression
static AwkNode *parse_simple(AwkParser *parser) {
  if (parser->lexer.token == TOKEN_PRINT) return parse_print(parser, AST_PRINT);
  if (parser->lexer.token == TOKEN_PRINTF) return parse_print(parser, AST_PRINTF);
  if (!awk_accept(parser, TOKEN_DELETE))
    return awk_node(parser, AST_EXPRESSION, 0, awk_parse_expression(parser), NULL);
  bool enclosed = awk_accept(parser, '(');
  AwkNode *node = awk_node(parser, AST_DELETE, 0, awk_parse_name(parser), NULL);
  if (enclosed) awk_expect(parser, ')');
  return node;
}

// if: "if" "(" expression ")" statement ("else" statement)?
static AwkNode *parse_if(AwkParser *parser) {
  AwkNode *first = NULL;
  for (AwkNode **link = &first;; link = &(*link)->c) {
    AwkNode *node = *link = keyword(parser, AST_IF);
    node->a = parse_condition(parser);
    node->b = parse_statement(parser);
    awk_skip_newlines(parser);
    if (!awk_accept(parser, TOKEN_ELSE)) return first;
    awk_skip_newlines(parser);
    if (parser->lexer.token == TOKEN_IF) continue;
    node->c = parse_statement(parser);
    return first;
  }
}

// Turns the membership test in `for (key in array)` into the loop's two parts.
static void recast_as_for_in(AwkParser *parser, AwkNode *node, const AwkNode *start) {
  if (start->kind != AST_EXPRESSION || start->a->kind != AST_IN) {
    awk_unexpected(parser);
    return;
  }
  node->kind = AST_FOR_IN;
  node->c = start->a->a;
  AwkNode **key = &node->c->a;
  while ((*key)->next) key = &(*key)->next;
  node->a = *key;
  *key = NULL;
  if (!awk_is_assignable(node->a)) awk_unexpected(parser);
}

// for: "for" "(" (NAME "in" name | simple? ";" expression? ";" simple?) ")" statement
static AwkNode *parse_for(AwkParser *parser) {
  AwkNode *node = keyword(parser, AST_LOOP);
  awk_expect(parser, '(');
  if (parser->lexer.token != ';') node->c = parse_simple(parser);
  if (node->c && parser->lexer.token == ')') {
    recast_as_for_in(parser, node, node->c);
  } else {
    awk_expect(parser, ';');
    awk_skip_newlines(parser);
    if (parser->lexer.token != ';') node->a = awk_parse_expression(parser);
    awk_expect(parser, ';');
    awk_skip_newlines(parser);
    if (parser->lexer.token != ')') node->d = parse_simple(parser);
  }
  awk_expect(parser, ')');
  node->b = parse_statement(parser);
  return node;
}

// switch: "switch" "(" expression ")" "{" (("case" expression | "default") ":" statement*)* "}"
static AwkNode *parse_switch(AwkParser *parser) {
  AwkNode *node = keyword(parser, AST_SWITCH);
  node->a = parse_condition(parser);
  awk_skip_newlines(parser);
  awk_expect(parser, '{');
  awk_skip_newlines(parser);
  AwkList cases = {0};
  while (parser->lexer.token == TOKEN_CASE || parser->lexer.token == TOKEN_DEFAULT) {
    bool has_value = parser->lexer.token == TOKEN_CASE;
    AwkNode *label = keyword(parser, AST_CASE);
    if (has_value) label->a = awk_parse_expression(parser);
    awk_expect(parser, ':');
    label->b = parse_statements(parser);
    awk_list_add(&cases, label);
  }
  awk_expect(parser, '}');
  node->b = cases.first;
  return node;
}

static AwkNode *parse_jump(AwkParser *parser, AwkOp op) {
  if (op == OP_RETURN && !parser->in_function)
    refuse(parser, "`return' used outside function context");
  AwkNode *node = keyword(parser, AST_SIMPLE);
  node->detail = (int32_t)op;
  if ((op == OP_EXIT || op == OP_RETURN) && !ends_statement(parser->lexer.token))
    node->a = awk_parse_expression(parser);
  return node;
}

// do: "do" statement "while" "(" expression ")"
static AwkNode *parse_do(AwkParser *parser) {
  AwkNode *node = keyword(parser, AST_DO);
  node->b = parse_statement(parser);
  awk_skip_newlines(parser);
  awk_expect(parser, TOKEN_WHILE);
  node->a = parse_condition(parser);
  return node;
}

static AwkNode *parse_any_statement(AwkParser *parser) {
  AwkNode *node;
  switch (parser->lexer.token) {
  case '{': return parse_block(parser);
  case ';': return keyword(parser, AST_BLOCK);
  case TOKEN_IF: return parse_if(parser);
  case TOKEN_FOR: return parse_for(parser);
  case TOKEN_SWITCH: return parse_switch(parser);
  case TOKEN_WHILE:
    node = keyword(parser, AST_LOOP);
    node->a = parse_condition(parser);
    node->b = parse_statement(parser);
    return node;
  case TOKEN_DO: node = parse_do(parser); break;
  case TOKEN_BREAK: node = keyword(parser, AST_BREAK); break;
  case TOKEN_CONTINUE: node = keyword(parser, AST_CONTINUE); break;
  case TOKEN_NEXT: node = parse_jump(parser, OP_NEXT); break;
  case TOKEN_NEXTFILE: node = parse_jump(parser, OP_NEXT_FILE); break;
  case TOKEN_EXIT: node = parse_jump(parser, OP_EXIT); break;
  case TOKEN_RETURN: node = parse_jump(parser, OP_RETURN); break;
  default: node = parse_simple(parser);
  }
  if (parser->lexer.token != '}' && !awk_accept(parser, ';')) awk_expect(parser, '\n');
  return node;
}

static AwkNode *parse_statement(AwkParser *parser) {
  if (!awk_descend(parser)) return statement(parser, AST_BLOCK);
  awk_skip_newlines(parser);
  AwkNode *node = parse_any_statement(parser);
  parser->depth--;
  return node;
}

// Whether the token is a built-in function that POSIX does not have.
static bool is_extension(const AwkLexer *lexer) {
  int id = lexer->detail;
  return lexer->token == TOKEN_BUILTIN &&
         (id == BUILTIN_patsplit || id == BUILTIN_gensub || id == BUILTIN_strtonum ||
          (id >= BUILTIN_and && id <= BUILTIN_typeof));
}

// function: "function" NAME "(" (NAME ("," NAME)*)? ")" block
static void parse_function(AwkParser *parser) {
  AwkLexer *lexer = &parser->lexer;
  Awk *awk = parser->awk;
  if (lexer->token != TOKEN_NAME && lexer->token != TOKEN_CALL) {
    refuse(parser, lexer->token == TOKEN_BUILTIN ? "a built-in function cannot be redefined"
                                                 : "syntax error");
    return;
  }
  int32_t index = awk_function_index(parser, lexer->text);
  if (awk->program.functions.items[index].body) refuse(parser, "function name previously defined");
  awk_lex(lexer);
  awk_expect(parser, '(');
  for (intptr_t count = 1; count > 1 || lexer->token != ')'; count++) {
    if (lexer->token != TOKEN_NAME && !is_extension(lexer)) {
      awk_unexpected(parser);
      break;
    }
    size_t global = (size_t)map_get(&awk->program.global_names, lexer->text);
    if (global && global <= VAR_COUNT) refuse(parser, "a special variable cannot be a parameter");
    if (str_is(lexer->text, awk->program.functions.items[index].name))
      refuse(parser, "cannot use function name as parameter name");
    MapEntry *entry = map_put(awk->heap, &parser->locals, lexer->text);
    if (entry->value) refuse(parser, "duplicate parameter");
    entry->value = (void *)count; // NOLINT(performance-no-int-to-ptr)
    awk_lex(lexer);
    if (!awk_accept(parser, ',')) break;
    awk_skip_newlines(parser);
  }
  awk_expect(parser, ')');
  awk_skip_newlines(parser);
  parser->in_function = true;
  AwkNode *body = parse_block(parser);
  parser->in_function = false;
  awk->program.functions.items[index].body = body;
  awk->program.functions.items[index].parameters = parser->locals.count;
  map_free(awk->heap, &parser->locals);
  parser->locals = (Map){0};
}

// directive: "@" "include" STRING
static bool parse_directive(AwkParser *parser) {
  if (parser->lexer.token != '@') return false;
  AwkLexer ahead = parser->lexer;
  awk_lex(&ahead);
  if (ahead.token != TOKEN_NAME) return false;
  parser->lexer = ahead;
  if (!str_is(ahead.text, "include")) refuse(parser, "only @include is supported here");
  awk_lex(&parser->lexer);
  if (parser->lexer.token == TOKEN_STRING)
    awk_include(parser->awk, str_copy(parser->awk->heap, parser->lexer.text));
  awk_expect(parser, TOKEN_STRING);
  return true;
}

// rule: (expression ("," expression)?)? block?
static AwkNode *parse_rule(AwkParser *parser) {
  AwkNode *rule = statement(parser, AST_RULE);
  if (parser->lexer.token != '{') rule->a = awk_parse_expression(parser);
  if (awk_accept(parser, ',')) {
    awk_skip_newlines(parser);
    rule->c = awk_parse_expression(parser);
  }
  if (parser->lexer.token != '{' && !ends_statement(parser->lexer.token)) awk_unexpected(parser);
  rule->b = parser->lexer.token == '{' ? parse_block(parser) : statement(parser, AST_PRINT);
  return rule;
}

static AwkPart part_of(int token) {
  switch (token) {
  case TOKEN_BEGIN: return PART_BEGIN;
  case TOKEN_END: return PART_END;
  case TOKEN_BEGINFILE: return PART_BEGIN_FILE;
  case TOKEN_ENDFILE: return PART_END_FILE;
  default: return PART_MAIN;
  }
}

// program: (function | directive | ("BEGIN" | "END" | "BEGINFILE" | "ENDFILE") block | rule)*
void awk_parse(Awk *awk, AwkList parts[PART_COUNT]) {
  AwkParser parser = {.lexer = {.awk = awk, .locals = &parser.locals}, .awk = awk};
  awk_lex(&parser.lexer);
  for (skip_terminators(&parser); parser.lexer.token != TOKEN_EOF; skip_terminators(&parser)) {
    AwkPart part = part_of(parser.lexer.token);
    if (part != PART_MAIN) {
      awk_lex(&parser.lexer);
      awk_list_add(&parts[part], parse_block(&parser));
    } else if (awk_accept(&parser, TOKEN_FUNCTION)) {
      parse_function(&parser);
    } else if (!parse_directive(&parser)) {
      awk_list_add(&parts[part], parse_rule(&parser));
    }
  }
}
