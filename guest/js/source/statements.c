// Statements and declarations, and the pass as a whole.
#include "js/source/parser.h"

// (binding ["!"] [":" type] ["=" assignment] ",")...
static void parse_variables(Parser *parser, Declaration *declaration) {
  do {
    if (parser->token.kind != TOKEN_NAME)
      declaration->has_patterns = true;
    else
      vec_push(parser->heap, &declaration->names, ts_token_text(parser, parser->token));
    ts_parse_binding(parser);
    if (!parser->token.after_newline) ts_edit_erase_token(parser, "!");
    ts_erase_annotation(parser);
    if (ts_accept(parser, "=")) ts_parse_assignment(parser);
  } while (ts_accept(parser, ","));
}

// Takes the keywords that start a list of variables.
static bool accept_variable_keyword(Parser *parser) {
  if (ts_accept(parser, "const") || ts_accept(parser, "var")) return true;
  if (!ts_token_is_one_of(parser, parser->token, "let using await")) return false;
  Mark mark = ts_mark(parser);
  if (ts_accept(parser, "let")) {
    if (parser->token.kind == TOKEN_NAME || ts_token_is_one_of(parser, parser->token, "[ {"))
      return true;
  } else {
    ts_accept(parser, "await");
    if (ts_at(parser, "using") && ts_precedes_name(parser)) return ts_accept(parser, "using");
  }
  ts_rewind(parser, mark);
  return false;
}

static void skip_interface(Parser *parser) {
  ts_name(parser);
  ts_skip_type_parameters(parser);
  if (ts_accept(parser, "extends")) {
    do ts_skip_type(parser);
    while (ts_accept(parser, ","));
  }
  if (!ts_at(parser, "{")) ts_fail(parser);
  ts_skip_brackets(parser);
}

static void skip_alias(Parser *parser) {
  ts_name(parser);
  ts_skip_type_parameters(parser);
  ts_expect(parser, "=");
  ts_skip_type(parser);
  ts_semicolon(parser);
}

// After `declare`.
static void skip_ambient(Parser *parser) {
  if (ts_token_is_one_of(parser, parser->token, "global module namespace")) {
    while (!parser->failed && !ts_token_is_one_of(parser, parser->token, "{ ;")) ts_next(parser);
    ts_skip_brackets(parser);
    return;
  }
  Map *outer = parser->declared, unused = {0};
  parser->declared = &unused;
  Declaration declaration = {0};
  if (ts_at(parser, "declare") || !ts_parse_declaration(parser, &declaration)) ts_fail(parser);
  parser->declared = outer;
}

static bool skip_type_declaration(Parser *parser) {
  if (!ts_token_is_one_of(parser, parser->token, "interface type declare")) return false;
  if (!ts_precedes_name(parser)) return false;
  if (ts_accept(parser, "interface"))
    skip_interface(parser);
  else if (ts_accept(parser, "type"))
    skip_alias(parser);
  else if (ts_accept(parser, "declare"))
    skip_ambient(parser);
  return true;
}

static bool at_pair(const Parser *parser, const char *first, const char *second) {
  if (!ts_at(parser, first)) return false;
  Token next = ts_peek(parser);
  return !next.after_newline && ts_token_is(parser, next, second);
}

bool ts_parse_declaration(Parser *parser, Declaration *declaration) {
  uint32_t start = parser->token.start;
  Str name = STR("");
  if (at_pair(parser, "abstract", "class")) ts_edit_erase_token(parser, "abstract");
  if (at_pair(parser, "async", "function")) ts_next(parser);
  if (ts_at(parser, "function")) {
    declaration->is_erased = !ts_parse_function(parser, &name);
  } else if (ts_at(parser, "class")) {
    ts_parse_class(parser, &name);
  } else if (ts_at(parser, "enum") || at_pair(parser, "const", "enum")) {
    ts_parse_enum(parser, &name);
  } else if (ts_at(parser, "namespace") && ts_precedes_name(parser)) {
    declaration->is_erased = !ts_parse_namespace(parser, &name);
  } else if (skip_type_declaration(parser)) {
    declaration->is_erased = true;
  } else {
    declaration->is_mutable = !ts_at(parser, "const");
    if (!accept_variable_keyword(parser)) return false;
    parse_variables(parser, declaration);
    ts_semicolon(parser);
  }
  if (declaration->is_erased) {
    ts_edit_replace(parser, start, ";");
  } else if (name.len > 0) {
    vec_push(parser->heap, &declaration->names, name);
    map_put(parser->heap, parser->declared, name);
  }
  return true;
}

void ts_parse_block(Parser *parser, void (*item)(Parser *parser, void *context), void *context) {
  Map *outer = parser->declared, declared = {0};
  parser->declared = &declared;
  ts_expect(parser, "{");
  while (ts_until(parser, "}")) item(parser, context);
  parser->declared = outer;
  map_free(parser->heap, &declared);
}

static void parse_plain_statement(Parser *parser, void *unused) {
  (void)unused;
  ts_parse_statement(parser);
}

void ts_parse_body(Parser *parser) { ts_parse_block(parser, parse_plain_statement, NULL); }

static void parse_condition(Parser *parser) {
  ts_expect(parser, "(");
  ts_parse_expression(parser);
  ts_expect(parser, ")");
}

// After `for`: [await] "(" the three parts, or the two ")"
static void parse_for_head(Parser *parser) {
  ts_accept(parser, "await");
  ts_expect(parser, "(");
  Declaration declaration = {0};
  if (accept_variable_keyword(parser))
    parse_variables(parser, &declaration);
  else if (!ts_at(parser, ";"))
    ts_parse_expression(parser);
  while (ts_until(parser, ")")) {
    if (!ts_token_is_one_of(parser, parser->token, "; of in")) ts_fail(parser);
    ts_next(parser);
    if (!ts_token_is_one_of(parser, parser->token, "; )")) ts_parse_expression(parser);
  }
}

bool ts_parse_clause(Parser *parser) {
  if (ts_token_is_one_of(parser, parser->token, "if while switch with")) {
    ts_next(parser);
    parse_condition(parser);
  } else if (ts_accept(parser, "for")) {
    parse_for_head(parser);
  } else if (ts_accept(parser, "catch")) {
    if (ts_at(parser, "(")) ts_parse_parameters(parser, NULL);
  } else if (ts_accept(parser, "case")) {
    ts_parse_case_value(parser);
    ts_expect(parser, ":");
  } else if (ts_token_is_one_of(parser, parser->token, "; else do try finally")) {
    ts_next(parser);
  } else if (parser->token.kind == TOKEN_NAME && ts_token_is(parser, ts_peek(parser), ":")) {
    ts_next(parser);
    ts_next(parser);
  } else {
    return false;
  }
  return true;
}

static void parse_simple_statement(Parser *parser) {
  bool is_jump = ts_token_is_one_of(parser, parser->token, "return throw break continue");
  if (is_jump) ts_next(parser);
  bool is_bare = is_jump && (parser->token.after_newline || parser->token.kind == TOKEN_END ||
                             ts_token_is_one_of(parser, parser->token, "; }"));
  if (!is_bare) ts_parse_expression(parser);
  ts_semicolon(parser);
}

void ts_parse_statement(Parser *parser) {
  if (!ts_descend(parser)) return;
  Declaration declaration = {0};
  if (ts_at(parser, "{")) {
    ts_parse_body(parser);
  } else if (ts_at(parser, "import") && !ts_token_is_one_of(parser, ts_peek(parser), "( .")) {
    ts_parse_import(parser);
  } else if (ts_at(parser, "export")) {
    ts_parse_export(parser);
  } else if (!ts_parse_clause(parser) && !ts_parse_declaration(parser, &declaration)) {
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
      if (written > 0)
        written--;
      else
        buf_byte(&code, text[at] == '\n' ? '\n' : ' ');
    }
  }
  buf_str(&code, str_drop(parser->text, at));
  const char *data = buf_cstr(&code);
  return (Str){data, code.len};
}

Parser ts_begin(Heap *heap, Str text, SourceKind kind, Source *source, Map *declared) {
  Parser parser = {
      .heap = heap, .text = text, .kind = kind, .source = source, .declared = declared};
  parser.not_arrows = heap_zalloc(heap, text.len / 8 + 1);
  parser.token =
      ts_token_scan(&parser, str_starts(text, STR("#!")) ? (uint32_t)strcspn(text.data, "\n") : 0);
  return parser;
}

Source source_rewrite(Heap *heap, Str text, SourceKind kind) {
  Source source = {0};
  Map declared = {0};
  Parser parser = ts_begin(heap, text, kind, &source, &declared);
  while (parser.token.kind != TOKEN_END) ts_parse_statement(&parser);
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
