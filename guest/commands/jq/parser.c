// jq's grammar. After the first error every token is the end, so the functions simply run out.
#include "commands/jq/lexer.h"
#include "commands/jq/reader.h"
#include "commands/jq/syntax.h"
#include "commands/jq/writer.h"

typedef struct {
  Jq *jq;
  Heap *heap;
  const Source *source;
  Token token;
  Str rest;
  const char *previous_end;
  Exprs open; // the definitions whose bodies are being read
  int depth;
  bool failed;
} Parser;

typedef enum {
  LEVEL_NONE,
  LEVEL_OTHERWISE,
  LEVEL_ASSIGN,
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_COMPARE,
  LEVEL_SUM,
  LEVEL_PRODUCT
} Precedence;

static Expr *parse_query(Parser *p);
static Expr *parse_expr(Parser *p, Precedence above);
static Expr *parse_term(Parser *p);

static void advance(Parser *p) {
  p->previous_end = p->rest.data;
  p->token = jq_next_token(&p->rest);
}

static Expr *identity(Parser *p) { return jq_expr(p->heap, EXPR_IDENTITY, NULL, NULL); }
static Expr *constant(Parser *p, Value value) { return jq_expr_constant(p->heap, value); }
static Expr *text_constant(Parser *p, Str text) { return constant(p, jq_string(p->heap, text)); }

static Expr *fail_at(Parser *p, Str where, const char *message) {
  if (!p->failed) jq_report(p->jq, p->source, where, "%s", message);
  p->failed = true;
  p->rest = str_drop(p->rest, p->rest.len);
  advance(p);
  return identity(p);
}

static Expr *unexpected(Parser *p, const char *expected) {
  Buf message = {.heap = p->heap};
  Str where = p->token.text;
  buf_text(&message, "syntax error, unexpected ");
  if (p->token.kind == TOKEN_END) {
    buf_text(&message, "end of file");
    if (p->source->text.len > 0) where = (Str){where.data - 1, 1};
  } else if (p->token.kind == TOKEN_INVALID) {
    buf_text(&message, "INVALID_CHARACTER");
  } else {
    buf_printf(&message, "'%.*s'", STR_ARG(where));
  }
  if (expected) buf_printf(&message, ", expecting %s", expected);
  return fail_at(p, where, buf_cstr(&message));
}

static bool accept(Parser *p, int kind) {
  if (p->token.kind != kind) return false;
  advance(p);
  return true;
}

static void expect(Parser *p, char mark) {
  if (!accept(p, mark)) unexpected(p, (char[]){'\'', mark, '\'', '\0'});
}

static bool at_word(const Parser *p, const char *word) {
  return p->token.kind == TOKEN_KEYWORD && str_is(p->token.text, word);
}

static bool accept_word(Parser *p, const char *word) {
  return at_word(p, word) && accept(p, TOKEN_KEYWORD);
}

static void expect_word(Parser *p, const char *word) {
  if (!accept_word(p, word)) unexpected(p, word);
}

static void descend(Parser *p) {
  if (++p->depth > NESTING_MAX) fail_at(p, p->token.text, "program nested too deeply");
}

// A node named by the current token, without its `$`.
static Expr *take_name(Parser *p, ExprKind kind, int token) {
  Expr *expr = jq_expr(p->heap, kind, NULL, NULL);
  expr->source = p->source;
  expr->where = p->token.text;
  expr->name = STR("");
  if (accept(p, token))
    expr->name = str_drop(expr->where, token == TOKEN_VARIABLE);
  else
    unexpected(p, token == TOKEN_VARIABLE ? "a $variable" : "a name");
  return expr;
}

static Expr *enclosed_query(Parser *p, char closing) {
  Expr *query = parse_query(p);
  expect(p, closing);
  return query;
}

// Strings

// The text up to the closing quote or the next \( .
static Expr *parse_string_text(Parser *p) {
  size_t size = 0;
  Buf text = {.heap = p->heap};
  const char *problem = NULL;
  while (!problem && p->rest.len > 0 && p->rest.data[0] != '"' &&
         !str_starts(p->rest, STR("\\("))) {
    const char *at = p->rest.data;
    if (*at != '\\') {
      for (size = 1; size < p->rest.len && at[size] != '"' && at[size] != '\\';) size++;
      buf_str(&text, (Str){at, size});
    } else {
      // A run of escapes is decoded together, since two may be a surrogate pair.
      for (size = 0; size + 1 < p->rest.len && at[size] == '\\' && at[size + 1] != '(';) {
        size_t end = size + (at[size + 1] == 'u' ? 6 : 2);
        for (size += 2; size < MIN(end, p->rest.len) && ascii_is_word(at[size]);) size++;
      }
      size = MAX(size, 1);
      problem = jq_unescape(&text, (Str){at, size});
    }
    if (!problem) p->rest = str_drop(p->rest, size);
  }
  if (problem) return fail_at(p, str_take(p->rest, size), problem);
  Expr *part = constant(p, jq_string_repaired(p->heap, buf_view(&text)));
  buf_free(&text);
  return part;
}

static Expr *format_call(Parser *p, Str format) {
  return jq_expr_call(p->heap, STR("format"), text_constant(p, str_drop(format, 1)));
}

// string: '"' (text | '\(' query ')')* '"'
static Expr *parse_quoted(Parser *p, Str format) {
  Expr *string = jq_expr(p->heap, EXPR_STRING, NULL, NULL);
  Str quote = p->token.text;
  for (;;) {
    vec_push(p->heap, &string->list, parse_string_text(p));
    if (p->rest.len == 0) return fail_at(p, quote, "syntax error, unterminated string");
    if (p->rest.data[0] == '"') break;
    p->rest = str_drop(p->rest, 2);
    advance(p);
    Expr *part = parse_query(p);
    if (p->token.kind != ')') return unexpected(p, "')'");
    if (format.len > 0) part = jq_expr_chain(p->heap, EXPR_PIPE, part, format_call(p, format));
    vec_push(p->heap, &string->list, part);
  }
  p->rest = str_drop(p->rest, 1);
  advance(p);
  return string->list.count == 1 ? string->list.items[0] : string;
}

static bool at_string(const Parser *p) {
  return p->token.kind == '"' || p->token.kind == TOKEN_FORMAT;
}

// FORMAT? string
static Expr *parse_string(Parser *p) {
  Str format = p->token.text;
  if (!accept(p, TOKEN_FORMAT)) format = STR("");
  return p->token.kind == '"' ? parse_quoted(p, format) : unexpected(p, "a string");
}

// Objects and patterns

static Expr *parse_variable(Parser *p) {
  Expr *variable = take_name(p, EXPR_VARIABLE, TOKEN_VARIABLE);
  if (!str_is(variable->name, "__loc__")) return variable;
  Str before = str_span(p->source->text.data, variable->where.data);
  if (work_interrupted((uint32_t)(before.len / 64))) return variable;
  size_t line = str_count(before, '\n') + 1;
  Value place = jq_object(p->heap);
  jq_object_put(p->heap, &place, "file", jq_string_repaired(p->heap, str_from(p->source->name)));
  jq_object_put(p->heap, &place, "line", jq_number((double)line));
  return constant(p, place);
}

// key: NAME | KEYWORD | string | '(' query ')'
static Expr *parse_key(Parser *p) {
  Str text = p->token.text;
  if (accept(p, TOKEN_NAME) || accept(p, TOKEN_KEYWORD)) return text_constant(p, text);
  if (at_string(p)) return parse_string(p);
  if (!accept(p, '(')) return unexpected(p, "an object key (put an expression in parentheses)");
  const char *start = p->token.text.data;
  Expr *key = parse_query(p);
  if (key->kind == EXPR_CONSTANT && !is_string(key->value)) {
    jq_fail(p->jq, "Cannot use %d as object key", key->value);
    return fail_at(p, str_span(start, p->previous_end), as_string(p->jq->error)->data);
  }
  expect(p, ')');
  if (p->token.kind != ':') unexpected(p, "':'");
  return key;
}

// member: (key | VARIABLE) (':' expr ('|' expr)*)?
static void parse_member(Parser *p, Exprs *members) {
  Str text = p->token.text;
  bool is_variable = p->token.kind == TOKEN_VARIABLE;
  Expr *key = is_variable ? parse_variable(p) : parse_key(p);
  Expr *value = key;
  if (accept(p, ':')) {
    value = parse_expr(p, LEVEL_NONE);
    while (accept(p, '|'))
      value = jq_expr_chain(p->heap, EXPR_PIPE, value, parse_expr(p, LEVEL_NONE));
  } else if (is_variable) {
    key = text_constant(p, str_drop(text, 1));
  } else if (key->kind == EXPR_CONSTANT) {
    value = jq_expr(p->heap, EXPR_INDEX, identity(p), key);
  } else {
    value = NULL; // the compiler looks up the key, which must be worked out only once
  }
  if (key->kind == EXPR_CONSTANT && !is_string(key->value))
    key = fail_at(p, text, "Cannot use $__loc__ as object key");
  vec_push(p->heap, members, key);
  vec_push(p->heap, members, value);
}

// object: '{' (member (',' member)* ','?)? '}'
static Expr *parse_object(Parser *p) {
  Exprs members = {0};
  while (p->token.kind != '}') {
    parse_member(p, &members);
    if (!accept(p, ',')) break;
  }
  expect(p, '}');
  return jq_expr_object(p->heap, members);
}

static Expr *parse_pattern(Parser *p);

static void add_match(Parser *p, Expr *pattern, Expr *key, Expr *part) {
  vec_push(p->heap, &pattern->list, key);
  vec_push(p->heap, &pattern->list, part);
}

// field pattern: VARIABLE (':' pattern)? | key ':' pattern
static void parse_field_pattern(Parser *p, Expr *pattern) {
  if (p->token.kind != TOKEN_VARIABLE) {
    Expr *key = parse_key(p);
    expect(p, ':');
    add_match(p, pattern, key, parse_pattern(p));
    return;
  }
  Expr *variable = parse_pattern(p);
  Expr *key = text_constant(p, variable->name);
  add_match(p, pattern, key, variable);
  if (accept(p, ':')) add_match(p, pattern, key, parse_pattern(p));
}

// pattern: VARIABLE | '[' pattern (',' pattern)* ']' | '{' field pattern (',' field pattern)* '}'
static Expr *parse_pattern(Parser *p) {
  bool is_list = p->token.kind == '[';
  if (!accept(p, '[') && !accept(p, '{')) return take_name(p, EXPR_VARIABLE, TOKEN_VARIABLE);
  descend(p);
  Expr *pattern = jq_expr(p->heap, EXPR_PATTERN, NULL, NULL);
  pattern->flag = is_list;
  uint32_t index = 0;
  do {
    if (is_list)
      add_match(p, pattern, constant(p, jq_number(index++)), parse_pattern(p));
    else
      parse_field_pattern(p, pattern);
  } while (accept(p, ','));
  expect(p, is_list ? ']' : '}');
  p->depth--;
  return pattern;
}

// patterns: 'as' pattern ('?//' pattern)*
static Expr *parse_patterns(Parser *p, ExprKind kind, Expr *source) {
  Expr *expr = jq_expr(p->heap, kind, source, NULL);
  expect_word(p, "as");
  do vec_push(p->heap, &expr->list, parse_pattern(p));
  while (accept(p, TOKEN_NEXT_PATTERN));
  return expr;
}

// Terms

// if: ('if' | 'elif') query 'then' query (if | ('else' query)? 'end')
static Expr *parse_if(Parser *p) {
  descend(p);
  Expr *condition = parse_query(p);
  expect_word(p, "then");
  Expr *expr = jq_expr_if(p->heap, condition, parse_query(p), NULL);
  if (accept_word(p, "elif")) {
    expr->c = parse_if(p);
  } else {
    expr->c = accept_word(p, "else") ? parse_query(p) : identity(p);
    expect_word(p, "end");
  }
  p->depth--;
  return expr;
}

// loop: ('reduce' | 'foreach') expr patterns '(' query ';' query (';' query)? ')'
static Expr *parse_loop(Parser *p, ExprKind kind) {
  Expr *loop = parse_patterns(p, kind, parse_expr(p, LEVEL_NONE));
  expect(p, '(');
  loop->b = enclosed_query(p, ';');
  loop->c = parse_query(p);
  if (kind == EXPR_FOREACH) loop->d = accept(p, ';') ? parse_query(p) : identity(p);
  expect(p, ')');
  return loop;
}

static Expr *parse_keyword_term(Parser *p) {
  if (accept_word(p, "if")) return parse_if(p);
  if (accept_word(p, "reduce")) return parse_loop(p, EXPR_REDUCE);
  if (accept_word(p, "foreach")) return parse_loop(p, EXPR_FOREACH);
  if (accept_word(p, "break")) return take_name(p, EXPR_BREAK, TOKEN_VARIABLE);
  if (!accept_word(p, "try")) return unexpected(p, NULL);
  Expr *expr = jq_expr(p->heap, EXPR_TRY, parse_term(p), NULL);
  if (accept_word(p, "catch")) expr->b = parse_term(p);
  return expr;
}

// Flags the open definitions and parameters that the call could mean.
static void note_call(Parser *p, const Expr *call) {
  for (size_t i = 0; i < p->open.count; i++) {
    Expr *definition = p->open.items[i];
    const Exprs *parameters = &definition->list;
    if (work_interrupted((uint32_t)parameters->count + 1)) return;
    if (parameters->count == call->list.count && str_equal(definition->name, call->name))
      definition->flag = true;
    for (size_t j = 0; j < parameters->count && call->list.count == 0; j++)
      if (str_equal(parameters->items[j]->name, call->name)) parameters->items[j]->flag = true;
  }
}

// call: NAME ('(' query (';' query)* ')')?
static Expr *parse_call(Parser *p) {
  Expr *call = take_name(p, EXPR_CALL, TOKEN_NAME);
  if (accept(p, '(')) {
    do vec_push(p->heap, &call->list, parse_query(p));
    while (accept(p, ';'));
    expect(p, ')');
  } else if (str_equal(call->name, STR("null"))) {
    return constant(p, JQ_NULL);
  } else if (str_equal(call->name, STR("true")) || str_equal(call->name, STR("false"))) {
    return constant(p, jq_bool(call->name.data[0] == 't'));
  }
  note_call(p, call);
  return call;
}

static Expr *parse_primary(Parser *p) {
  Token token = p->token;
  switch (token.kind) {
  case TOKEN_FIELD: return identity(p);
  case TOKEN_NAME: return parse_call(p);
  case TOKEN_VARIABLE: return parse_variable(p);
  case TOKEN_KEYWORD: return parse_keyword_term(p);
  case '"': return parse_string(p);
  default: break;
  }
  if (accept(p, '.'))
    return at_string(p) ? jq_expr(p->heap, EXPR_INDEX, identity(p), parse_string(p)) : identity(p);
  if (accept(p, TOKEN_NUMBER)) return constant(p, jq_number_parse(p->heap, token.text));
  if (accept(p, TOKEN_RECURSE)) return jq_expr_call(p->heap, STR("recurse"), NULL);
  if (accept(p, TOKEN_FORMAT))
    return p->token.kind == '"' ? parse_quoted(p, token.text) : format_call(p, token.text);
  if (accept(p, '-')) return jq_expr_negate(p->heap, parse_term(p));
  if (accept(p, '(')) return enclosed_query(p, ')');
  if (accept(p, '{')) return parse_object(p);
  if (!accept(p, '[')) return unexpected(p, NULL);
  if (accept(p, ']')) return constant(p, jq_array(p->heap, 0));
  return jq_expr_array(p->heap, enclosed_query(p, ']'));
}

// subscript: '[' (query | query ':' query? | ':' query)? ']'
static Expr *parse_subscript(Parser *p, Expr *target) {
  if (accept(p, ']')) return jq_expr(p->heap, EXPR_EACH, target, NULL);
  bool has_start = p->token.kind != ':';
  Expr *key = has_start ? parse_query(p) : constant(p, JQ_NULL);
  if (accept(p, ':')) {
    Exprs bounds = {0};
    vec_push(p->heap, &bounds, text_constant(p, STR("start")));
    vec_push(p->heap, &bounds, key);
    vec_push(p->heap, &bounds, text_constant(p, STR("end")));
    bool has_end = !has_start || p->token.kind != ']';
    vec_push(p->heap, &bounds, has_end ? parse_query(p) : constant(p, JQ_NULL));
    key = jq_expr_object(p->heap, bounds);
  }
  expect(p, ']');
  return jq_expr(p->heap, EXPR_INDEX, target, key);
}

// term: primary (FIELD | '.' string | '.'? subscript | '?')*
static Expr *parse_term(Parser *p) {
  descend(p);
  bool is_step = p->token.kind == '.'; // whether a `?` belongs to the latest step alone
  Expr *term = parse_primary(p);
  is_step = is_step && term->kind == EXPR_INDEX;
  for (;;) {
    Str text = p->token.text;
    if (accept(p, '?')) {
      if (is_step) term->flag = true;
      if (!is_step) term = jq_expr(p->heap, EXPR_TRY, term, NULL);
      is_step = false;
      continue;
    }
    if (accept(p, TOKEN_FIELD))
      term = jq_expr(p->heap, EXPR_INDEX, term, text_constant(p, str_drop(text, 1)));
    else if (accept(p, '['))
      term = parse_subscript(p, term);
    else if (!accept(p, '.'))
      break;
    else if (accept(p, '['))
      term = parse_subscript(p, term);
    else
      term = jq_expr(p->heap, EXPR_INDEX, term, parse_string(p));
    is_step = true;
  }
  p->depth--;
  return term;
}

// Operators

static Precedence precedence_of(const Parser *p) {
  switch (p->token.kind) {
  case TOKEN_OTHERWISE: return LEVEL_OTHERWISE;
  case '=':
  case TOKEN_UPDATE:
  case TOKEN_COMBINE: return LEVEL_ASSIGN;
  case '<':
  case '>':
  case TOKEN_EQUAL:
  case TOKEN_NOT_EQUAL:
  case TOKEN_LESS_EQUAL:
  case TOKEN_GREATER_EQUAL: return LEVEL_COMPARE;
  case '+':
  case '-': return LEVEL_SUM;
  case '*':
  case '/':
  case '%': return LEVEL_PRODUCT;
  default: break;
  }
  if (at_word(p, "or")) return LEVEL_OR;
  return at_word(p, "and") ? LEVEL_AND : LEVEL_NONE;
}

static Binary binary_of(Str symbol) {
  static const char symbols[][3] = {"+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">="};
  Binary binary = BINARY_ADD;
  while (binary < BINARY_OTHERWISE && !str_is(symbol, symbols[binary])) binary++;
  return binary;
}

static Expr *combine(Parser *p, Token symbol, Expr *left, Expr *right) {
  switch (symbol.kind) {
  case TOKEN_OTHERWISE: return jq_expr(p->heap, EXPR_OTHERWISE, left, right);
  case '=': return jq_expr(p->heap, EXPR_SET, left, right);
  case TOKEN_UPDATE: return jq_expr(p->heap, EXPR_UPDATE, left, right);
  case TOKEN_COMBINE: {
    Expr *expr = jq_expr(p->heap, EXPR_COMBINE, left, right);
    expr->binary = binary_of(str_take(symbol.text, symbol.text.len - 1));
    return expr;
  }
  case TOKEN_KEYWORD: {
    Expr *truth =
        jq_expr_chain(p->heap, EXPR_PIPE, right, jq_expr_call(p->heap, STR("_truth"), NULL));
    if (str_is(symbol.text, "or")) return jq_expr_if(p->heap, left, constant(p, JQ_TRUE), truth);
    return jq_expr_if(p->heap, left, truth, constant(p, JQ_FALSE));
  }
  default: return jq_expr_binary(p->jq, binary_of(symbol.text), left, right);
  }
}

// expr: term (operator term)*. `//` groups to the right; assignments and comparisons do not chain.
static Expr *parse_expr(Parser *p, Precedence above) {
  Expr *left = parse_term(p);
  for (Precedence level; (level = precedence_of(p)) > above;) {
    Token symbol = p->token;
    advance(p);
    descend(p);
    left = combine(p, symbol, left, parse_expr(p, level == LEVEL_OTHERWISE ? LEVEL_NONE : level));
    p->depth--;
    if ((level == LEVEL_ASSIGN || level == LEVEL_COMPARE) && precedence_of(p) == level)
      unexpected(p, NULL);
  }
  return left;
}

// Queries

// definition: 'def' NAME ('(' parameter (';' parameter)* ')')? ':' query ';'
static Expr *parse_definition(Parser *p) {
  Expr *definition = take_name(p, EXPR_DEFINITION, TOKEN_NAME);
  if (accept(p, '(')) {
    do {
      bool by_value = p->token.kind == TOKEN_VARIABLE;
      Expr *parameter = take_name(p, EXPR_PARAMETER, by_value ? TOKEN_VARIABLE : TOKEN_NAME);
      parameter->by_value = by_value;
      vec_push(p->heap, &definition->list, parameter);
    } while (accept(p, ';'));
    expect(p, ')');
  }
  expect(p, ':');
  vec_push(p->heap, &p->open, definition);
  definition->a = enclosed_query(p, ';');
  p->open.count--;
  definition->where = str_span(definition->where.data, p->previous_end);
  return definition;
}

// item: definition+ query | 'label' VARIABLE '|' query | expr (patterns '|' query)?
static Expr *parse_item(Parser *p) {
  if (at_word(p, "def")) {
    Expr *scope = jq_expr(p->heap, EXPR_SCOPE, NULL, NULL);
    while (accept_word(p, "def")) vec_push(p->heap, &scope->list, parse_definition(p));
    scope->a = parse_query(p);
    return scope;
  }
  if (accept_word(p, "label")) {
    Expr *label = take_name(p, EXPR_LABEL, TOKEN_VARIABLE);
    expect(p, '|');
    label->a = parse_query(p);
    return label;
  }
  Expr *expr = parse_expr(p, LEVEL_NONE);
  if (!at_word(p, "as")) return expr;
  Expr *bind = parse_patterns(p, EXPR_BIND, expr);
  expect(p, '|');
  bind->b = parse_query(p);
  return bind;
}

// query: item (',' item)* ('|' query)?
static Expr *parse_query(Parser *p) {
  descend(p);
  Expr *pipe = NULL;
  do {
    Expr *list = parse_item(p);
    while (accept(p, ',')) list = jq_expr_chain(p->heap, EXPR_COMMA, list, parse_item(p));
    pipe = pipe ? jq_expr_chain(p->heap, EXPR_PIPE, pipe, list) : list;
  } while (accept(p, '|'));
  p->depth--;
  return pipe;
}

// Modules

static Value parse_metadata(Parser *p) {
  Str where = p->token.text;
  const Expr *metadata = parse_query(p);
  if (metadata->kind != EXPR_CONSTANT)
    fail_at(p, where, "Module metadata must be constant");
  else if (!is_object(metadata->value))
    fail_at(p, where, "Module metadata must be an object");
  return metadata->value;
}

// import: ('import' string 'as' (NAME | VARIABLE) | 'include' string) query? ';'
static Expr *parse_import(Parser *p) {
  bool has_name = at_word(p, "import");
  advance(p);
  Str where = p->token.text;
  const Expr *path = parse_string(p);
  if (path->kind != EXPR_CONSTANT) fail_at(p, where, "Import path must be constant");
  if (has_name) expect_word(p, "as");
  bool is_data = has_name && p->token.kind == TOKEN_VARIABLE;
  Expr *import = has_name ? take_name(p, EXPR_IMPORT, is_data ? TOKEN_VARIABLE : TOKEN_NAME)
                          : jq_expr(p->heap, EXPR_IMPORT, NULL, NULL);
  import->flag = is_data;
  import->value = path->value;
  import->a = constant(p, p->token.kind == ';' ? jq_object(p->heap) : parse_metadata(p));
  expect(p, ';');
  return import;
}

// module: ('module' query ';')? import* definition* query?
bool jq_parse(Jq *jq, const Source *source, bool is_library, Module *module) {
  Parser parser = {.jq = jq, .heap = jq->heap, .source = source, .rest = source->text};
  Parser *p = &parser;
  *module = (Module){.metadata = JQ_NULL};
  advance(p);
  if (accept_word(p, "module")) {
    module->metadata = parse_metadata(p);
    expect(p, ';');
  }
  while (at_word(p, "import") || at_word(p, "include"))
    vec_push(p->heap, &module->imports, parse_import(p));
  while (accept_word(p, "def")) vec_push(p->heap, &module->definitions, parse_definition(p));
  if (p->token.kind != TOKEN_END && is_library)
    fail_at(p, p->token.text,
            "library should only have function definitions, not a main expression");
  if (p->token.kind != TOKEN_END) module->body = parse_query(p);
  if (p->token.kind != TOKEN_END) unexpected(p, "end of file");
  return !p->failed;
}
