// Expressions. Precedence changes no edit, so an expression is just operands between operators.
#include "js/source/parser.h"

static void parse_operands(Parser *parser, bool before_colon);

void parse_assignment(Parser *parser) { parse_operands(parser, false); }

void parse_case_value(Parser *parser) { parse_operands(parser, true); }

void parse_expression(Parser *parser) {
  do parse_assignment(parser);
  while (parser_accept(parser, ","));
}

// After the opening bracket: (["..."] [assignment] ",")... close
static void parse_list(Parser *parser, const char *close) {
  while (parser_until(parser, close)) {
    if (parser_accept(parser, ",")) continue;
    parser_accept(parser, "...");
    parse_assignment(parser);
    if (!parser_at(parser, close)) parser_expect(parser, ",");
  }
}

void parse_property_name(Parser *parser) {
  if (parser_accept(parser, "[")) parse_list(parser, "]");
  else if (parser->token.kind == TOKEN_SYMBOL) parser_fail(parser);
  else parser_next(parser);
}

bool parse_modifier(Parser *parser, const char *words) {
  if (!token_is_one_of(parser, parser->token, words)) return false;
  Token next = parser_peek(parser);
  if (next.kind == TOKEN_SYMBOL && !token_is_one_of(parser, next, "[ * {")) return false;
  if (next.after_newline && !token_is_one_of(parser, parser->token, "static get set")) return false;
  parser_next(parser);
  return true;
}

// After "{".
static void parse_object(Parser *parser) {
  while (parser_until(parser, "}")) {
    if (parser_accept(parser, "...")) {
      parse_assignment(parser);
    } else {
      parse_modifier(parser, "async get set");
      parser_accept(parser, "*");
      parse_property_name(parser);
      if (parser_at(parser, "(") || parser_at(parser, "<")) parse_function_rest(parser);
      else if (parser_accept(parser, ":") || parser_accept(parser, "=")) parse_assignment(parser);
    }
    if (!parser_at(parser, "}")) parser_expect(parser, ",");
  }
}

static void parse_arrow_body(Parser *parser, bool before_colon) {
  if (parser_at(parser, "{")) parse_body(parser);
  else parse_operands(parser, before_colon);
}

// No line may end between the parameters and "=>", so their ")" moves to where the type ended.
static bool erase_arrow_result(Parser *parser) {
  uint32_t close = parser->previous_end - 1;
  if (!parser_accept(parser, ":")) return false;
  skip_type(parser);
  edit_erase(parser, close);
  edit_replace(parser, parser->previous_end, ")");
  return true;
}

// [async] [type parameters] parameters [":" type] "=>" body
static bool try_arrow(Parser *parser, bool before_colon) {
  uint32_t at = parser->token.start;
  if (parser->not_arrows[at / 8] & 1 << at % 8) return false;
  Mark mark = parser_mark(parser);
  parser_accept(parser, "async");
  erase_type_parameters(parser);
  parse_parameters(parser, NULL);
  bool has_result = erase_arrow_result(parser);
  if (parser_accept(parser, "=>")) {
    parse_arrow_body(parser, before_colon);
    // In `test ? (a) : b => c`, that colon was the conditional's.
    if (!has_result || !before_colon || parser_at(parser, ":")) return true;
  }
  parser->not_arrows[at / 8] |= (uint8_t)(1 << at % 8);
  parser_rewind(parser, mark);
  return false;
}

static bool parse_arrow(Parser *parser, bool before_colon) {
  if (parser_at(parser, "(") || parser_at(parser, "<")) return try_arrow(parser, before_colon);
  if (parser->token.kind != TOKEN_NAME) return false;
  Token next = parser_peek(parser);
  if (parser_at(parser, "async") && !next.after_newline) {
    if (token_is_one_of(parser, next, "( <")) return try_arrow(parser, before_colon);
    if (next.kind == TOKEN_NAME && token_is(parser, token_scan(parser, next.end), "=>")) {
      parser_next(parser);
      next = parser_peek(parser);
    }
  }
  if (!token_is(parser, next, "=>")) return false;
  parser_next(parser);
  parser_next(parser);
  parse_arrow_body(parser, before_colon);
  return true;
}

static void parse_import_meta(Parser *parser) {
  uint32_t start = parser->token.start;
  parser_next(parser);
  if (!parser_accept(parser, ".")) return;
  if (str_is(parser_name(parser), "meta") && parser->kind == SOURCE_SCRIPT) {
    edit_replace(parser, start, "$importMeta");
  }
}

static void parse_primary(Parser *parser) {
  Str name;
  if (parser_at(parser, "async") && token_is(parser, parser_peek(parser), "function")) {
    parser_next(parser);
  }
  if (parser_accept(parser, "(")) parse_list(parser, ")");
  else if (parser_accept(parser, "[")) parse_list(parser, "]");
  else if (parser_accept(parser, "{")) parse_object(parser);
  else if (parser_at(parser, "function")) parse_function(parser, &name);
  else if (parser_at(parser, "class")) parse_class(parser, &name);
  else if (parser_at(parser, "import")) parse_import_meta(parser);
  else if (parser_at(parser, "/") || parser_at(parser, "/=")) parser_regex(parser);
  else if (parser->token.kind == TOKEN_BACKTICK) parser_template(parser, parse_expression);
  else if (parser_at(parser, "@")) parser_refuse(parser, "Decorators are not supported");
  else if (parser->token.kind == TOKEN_SYMBOL) parser_fail(parser);
  else parser_next(parser);
}

// What follows tells `f<T>(x)` from `a < b > c`.
static bool try_type_arguments(Parser *parser, bool in_heritage) {
  Mark mark = parser_mark(parser);
  skip_type_arguments(parser);
  Token next = parser->token;
  bool fits = in_heritage || next.kind == TOKEN_BACKTICK || next.kind == TOKEN_END ||
              token_is_one_of(parser, next, "( ) ] } , ; ?.") ||
              (next.after_newline && token_is_one_of(parser, next, "const let function class for if"));
  if (parser->failed || !fits) {
    parser_rewind(parser, mark);
    return false;
  }
  edit_erase(parser, mark.token.start);
  return true;
}

static bool parse_suffix(Parser *parser, bool in_heritage) {
  if (parser_accept(parser, "?.") || parser_accept(parser, ".")) {
    if (parser->token.kind == TOKEN_NAME) parser_next(parser);
  } else if (parser_accept(parser, "(")) {
    parse_list(parser, ")");
  } else if (parser_accept(parser, "[")) {
    parse_list(parser, "]");
  } else if (parser->token.kind == TOKEN_BACKTICK) {
    parser_template(parser, parse_expression);
  } else if (parser_at(parser, "<")) {
    return try_type_arguments(parser, in_heritage);
  } else {
    return !parser->token.after_newline && (parser_accept(parser, "++") ||
                                            parser_accept(parser, "--") ||
                                            edit_erase_token(parser, "!"));
  }
  return true;
}

// What follows a class's `extends`.
void parse_heritage(Parser *parser) {
  parse_primary(parser);
  while (parse_suffix(parser, true)) continue;
}

static bool parse_prefix(Parser *parser) {
  uint32_t start = parser->token.start;
  if (parser_at(parser, "<")) {
    skip_type_arguments(parser);
    edit_erase(parser, start);
    return true;
  }
  if (token_is_one_of(parser, parser->token, "await yield new")) {
    // These can also be names, or stand alone.
    Token next = parser_peek(parser);
    if (next.kind == TOKEN_END || token_is_one_of(parser, next, ") ] } , ; : . =")) return false;
    if (next.after_newline && parser_at(parser, "yield")) return false;
    parser_next(parser);
    parser_accept(parser, "*");
    return true;
  }
  if (!token_is_one_of(parser, parser->token, "! - + ~ ++ -- typeof void delete")) return false;
  parser_next(parser);
  return true;
}

static bool parse_operator(Parser *parser) {
  if (parser_at(parser, ">")) {
    const char *text = parser->text.data;
    while (text[parser->token.end] == '>') parser->token.end++;
    parser->token.end += text[parser->token.end] == '=';
  } else if (!token_is_one_of(parser, parser->token,
                              "= + - * / % ** < <= << == != === !== & | ^ && || ?? in instanceof "
                              "+= -= *= /= %= **= <<= &= |= ^= &&= ||= ?\?=")) {
    return false;
  }
  parser_next(parser);
  return true;
}

static void erase_assertions(Parser *parser) {
  while (!parser->token.after_newline && token_is_one_of(parser, parser->token, "as satisfies")) {
    uint32_t start = parser->token.start;
    parser_next(parser);
    skip_type(parser);
    edit_erase(parser, start);
  }
}

// `before_colon` is for the middle of a conditional.
static void parse_operands(Parser *parser, bool before_colon) {
  if (!parser_descend(parser)) return;
  while (!parser->failed && !parse_arrow(parser, before_colon)) {
    if (parse_prefix(parser)) continue;
    parse_primary(parser);
    while (parse_suffix(parser, false)) continue;
    erase_assertions(parser);
    if (parser_accept(parser, "?")) {
      parse_operands(parser, true);
      parser_expect(parser, ":");
    } else if (!parse_operator(parser)) {
      break;
    }
  }
  parser->depth--;
}
