// Statements and declarations, and the pass as a whole.
#include "js/source/parser.h"

// (binding ["!"] [":" type] ["=" assignment] ",")...
static void parse_variables(Parser *parser, Declaration *declaration) {
  do {
    if (parser->token.kind != TOKEN_NAME) declaration->has_patterns = true;
    else vec_push(parser->heap, &declaration->names, token_text(parser, parser->token));
    parse_binding(parser);
    if (!parser->token.after_newline) edit_erase_token(parser, "!");
    erase_annotation(parser);
    if (parser_accept(parser, "=")) parse_assignment(parser);
  } while (parser_accept(parser, ","));
}

// Takes the keywords that start a list of variables.
static bool accept_variable_keyword(Parser *parser) {
  if (parser_accept(parser, "const") || parser_accept(parser, "var")) return true;
  if (!token_is_one_of(parser, parser->token, "let using await")) return false;
  Mark mark = parser_mark(parser);
  if (parser_accept(parser, "let")) {
    if (parser->token.kind == TOKEN_NAME || token_is_one_of(parser, parser->token, "[ {")) return true;
  } else {
    parser_accept(parser, "await");
    if (parser_at(parser, "using") && parser_precedes_name(parser)) return parser_accept(parser, "using");
  }
  parser_rewind(parser, mark);
  return false;
}

static void skip_interface(Parser *parser) {
  parser_name(parser);
  skip_type_parameters(parser);
  if (parser_accept(parser, "extends")) {
    do skip_type(parser);
    while (parser_accept(parser, ","));
  }
  if (!parser_at(parser, "{")) parser_fail(parser);
  skip_brackets(parser);
}

static void skip_alias(Parser *parser) {
  parser_name(parser);
  skip_type_parameters(parser);
  parser_expect(parser, "=");
  skip_type(parser);
  parser_semicolon(parser);
}

// After `declare`.
static void skip_ambient(Parser *parser) {
  if (token_is_one_of(parser, parser->token, "global module namespace")) {
    while (!parser->failed && !token_is_one_of(parser, parser->token, "{ ;")) parser_next(parser);
    skip_brackets(parser);
    return;
  }
  Map *outer = parser->declared, unused = {0};
  parser->declared = &unused;
  Declaration declaration = {0};
  if (parser_at(parser, "declare") || !parse_declaration(parser, &declaration)) parser_fail(parser);
  parser->declared = outer;
}

static bool skip_type_declaration(Parser *parser) {
  if (!token_is_one_of(parser, parser->token, "interface type declare")) return false;
  if (!parser_precedes_name(parser)) return false;
  if (parser_accept(parser, "interface")) skip_interface(parser);
  else if (parser_accept(parser, "type")) skip_alias(parser);
  else if (parser_accept(parser, "declare")) skip_ambient(parser);
  return true;
}

static bool at_pair(const Parser *parser, const char *first, const char *second) {
  if (!parser_at(parser, first)) return false;
  Token next = parser_peek(parser);
  return !next.after_newline && token_is(parser, next, second);
}

bool parse_declaration(Parser *parser, Declaration *declaration) {
  uint32_t start = parser->token.start;
  Str name = STR("");
  if (at_pair(parser, "abstract", "class")) edit_erase_token(parser, "abstract");
  if (at_pair(parser, "async", "function")) parser_next(parser);
  if (parser_at(parser, "function")) {
    declaration->is_erased = !parse_function(parser, &name);
  } else if (parser_at(parser, "class")) {
    parse_class(parser, &name);
  } else if (parser_at(parser, "enum") || at_pair(parser, "const", "enum")) {
    parse_enum(parser, &name);
  } else if (parser_at(parser, "namespace") && parser_precedes_name(parser)) {
    parse_namespace(parser, &name);
  } else if (skip_type_declaration(parser)) {
    declaration->is_erased = true;
  } else {
    declaration->is_mutable = !parser_at(parser, "const");
    if (!accept_variable_keyword(parser)) return false;
    parse_variables(parser, declaration);
    parser_semicolon(parser);
  }
  if (declaration->is_erased) {
    edit_replace(parser, start, ";");
  } else if (name.len > 0) {
    vec_push(parser->heap, &declaration->names, name);
    map_put(parser->heap, parser->declared, name);
  }
  return true;
}

void parse_block(Parser *parser, void (*item)(Parser *parser, void *context), void *context) {
  Map *outer = parser->declared, declared = {0};
  parser->declared = &declared;
  parser_expect(parser, "{");
  while (parser_until(parser, "}")) item(parser, context);
  parser->declared = outer;
  map_free(parser->heap, &declared);
}

static void parse_plain_statement(Parser *parser, void *unused) {
  (void)unused;
  parse_statement(parser);
}

void parse_body(Parser *parser) { parse_block(parser, parse_plain_statement, NULL); }

static void parse_condition(Parser *parser) {
  parser_expect(parser, "(");
  parse_expression(parser);
  parser_expect(parser, ")");
}

// After `for`: [await] "(" the three parts, or the two ")"
static void parse_for_head(Parser *parser) {
  parser_accept(parser, "await");
  parser_expect(parser, "(");
  Declaration declaration = {0};
  if (accept_variable_keyword(parser)) parse_variables(parser, &declaration);
  else if (!parser_at(parser, ";")) parse_expression(parser);
  while (parser_until(parser, ")")) {
    if (!token_is_one_of(parser, parser->token, "; of in")) parser_fail(parser);
    parser_next(parser);
    if (!token_is_one_of(parser, parser->token, "; )")) parse_expression(parser);
  }
}

// Takes one part of a compound statement, such as `if (test)`, `else` or `case 1:`. What belongs to
// it follows as the next statement, so nothing need nest.
static bool parse_clause(Parser *parser) {
  if (token_is_one_of(parser, parser->token, "if while switch with")) {
    parser_next(parser);
    parse_condition(parser);
  } else if (parser_accept(parser, "for")) {
    parse_for_head(parser);
  } else if (parser_accept(parser, "catch")) {
    if (parser_at(parser, "(")) parse_parameters(parser, NULL);
  } else if (parser_accept(parser, "case")) {
    parse_case_value(parser);
    parser_expect(parser, ":");
  } else if (token_is_one_of(parser, parser->token, "; else do try finally")) {
    parser_next(parser);
  } else if (parser->token.kind == TOKEN_NAME && token_is(parser, parser_peek(parser), ":")) {
    parser_next(parser);
    parser_next(parser);
  } else {
    return false;
  }
  return true;
}

static void parse_simple_statement(Parser *parser) {
  bool is_jump = token_is_one_of(parser, parser->token, "return throw break continue");
  if (is_jump) parser_next(parser);
  bool is_bare = is_jump && (parser->token.after_newline || parser->token.kind == TOKEN_END ||
                             token_is_one_of(parser, parser->token, "; }"));
  if (!is_bare) parse_expression(parser);
  parser_semicolon(parser);
}

void parse_statement(Parser *parser) {
  if (!parser_descend(parser)) return;
  Declaration declaration = {0};
  if (parser_at(parser, "{")) {
    parse_body(parser);
  } else if (parser_at(parser, "import") && !token_is_one_of(parser, parser_peek(parser), "( .")) {
    parse_import(parser);
  } else if (parser_at(parser, "export")) {
    parse_export(parser);
  } else if (!parse_clause(parser) && !parse_declaration(parser, &declaration)) {
    parse_simple_statement(parser);
  }
  vec_free(parser->heap, &declaration.names);
  parser->depth--;
}

static Str apply_edits(const Parser *parser) {
  Buf code = {.heap = parser->heap};
  const char *text = parser->text.data;
  uint32_t at = 0;
  for (size_t i = 0; i < parser->edits.count; i++) {
    Edit edit = parser->edits.items[i];
    buf_str(&code, str_span(text + at, text + edit.start));
    size_t written = edit.text ? strlen(edit.text) : 0;
    buf_str(&code, (Str){edit.text, written});
    for (at = edit.start; at < edit.end; at++) {
      if (text[at] == '\n') written = 0;
      if (written > 0) written--;
      else buf_byte(&code, text[at] == '\n' ? '\n' : ' ');
    }
  }
  buf_str(&code, str_drop(parser->text, at));
  const char *data = buf_cstr(&code);
  return (Str){data, code.len};
}

Source source_rewrite(Heap *heap, Str text, SourceKind kind) {
  Source source = {0};
  Map declared = {0};
  Parser parser = {.heap = heap, .text = text, .kind = kind, .source = &source, .declared = &declared};
  parser.not_arrows = heap_zalloc(heap, text.len / 8 + 1);
  parser.token = token_scan(&parser, str_starts(text, STR("#!")) ? (uint32_t)strcspn(text.data, "\n") : 0);
  while (parser.token.kind != TOKEN_END) parse_statement(&parser);
  source.code = apply_edits(&parser);
  return source;
}

// `inside` lies between "<" and ">(". With a comma it could be two comparisons in a list, and then
// only a name that TypeScript reserves or one that starts a class's is a sign.
static bool looks_like_types(Str inside) {
  if (str_find(inside, STR("||")) || str_find(inside, STR("&&"))) return false;
  if (!str_find(inside, STR(","))) return true;
  return str_find(inside, STR("string")) || str_find(inside, STR("number")) ||
         (inside.data[0] >= 'A' && inside.data[0] <= 'Z');
}

bool source_may_have_type_arguments(Str text) {
  enum { REACH = 200 };
  const char *end = text.data + text.len, *close;
  for (Str rest = text; (close = str_find(rest, STR(">("))); rest = str_span(close + 2, end)) {
    if (close == text.data || close[-1] == '=') continue;
    int open = 1;
    for (const char *at = close - 1; at > text.data && close - at < REACH; at--) {
      open += (*at == '>' && at[-1] != '=') - (*at == '<');
      if (open > 0) continue;
      if (ascii_is_word(at[-1]) && looks_like_types(str_span(at + 1, close))) return true;
      break;
    }
  }
  return false;
}
