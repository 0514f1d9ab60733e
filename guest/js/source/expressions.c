// Expressions. Precedence changes no edit, so an expression is just operands between operators.
#include "js/source/parser.h"

static void parse_operands(Parser *parser, bool before_colon);

void ts_parse_assignment(Parser *parser) { parse_operands(parser, false); }

void ts_parse_case_value(Parser *parser) { parse_operands(parser, true); }

void ts_parse_expression(Parser *parser) {
  do ts_parse_assignment(parser);
  while (ts_accept(parser, ","));
}

// After the opening bracket: (["..."] [assignment] ",")... close
static void parse_list(Parser *parser, const char *close) {
  while (ts_until(parser, close)) {
    if (ts_accept(parser, ",")) continue;
    ts_accept(parser, "...");
    ts_parse_assignment(parser);
    if (!ts_at(parser, close)) ts_expect(parser, ",");
  }
}

void ts_parse_property_name(Parser *parser) {
  if (ts_accept(parser, "["))
    parse_list(parser, "]");
  else if (parser->token.kind == TOKEN_SYMBOL)
    ts_fail(parser);
  else
    ts_next(parser);
}

bool ts_parse_modifier(Parser *parser, const char *words) {
  if (!ts_token_is_one_of(parser, parser->token, words)) return false;
  Token next = ts_peek(parser);
  if (next.kind == TOKEN_SYMBOL && !ts_token_is_one_of(parser, next, "[ * {")) return false;
  if (next.after_newline && !ts_token_is_one_of(parser, parser->token, "static get set"))
    return false;
  ts_next(parser);
  return true;
}

// After "{".
static void parse_object(Parser *parser) {
  while (ts_until(parser, "}")) {
    if (ts_accept(parser, "...")) {
      ts_parse_assignment(parser);
    } else {
      ts_parse_modifier(parser, "async get set");
      ts_accept(parser, "*");
      ts_parse_property_name(parser);
      if (ts_at(parser, "(") || ts_at(parser, "<"))
        ts_parse_function_rest(parser);
      else if (ts_accept(parser, ":") || ts_accept(parser, "="))
        ts_parse_assignment(parser);
    }
    if (!ts_at(parser, "}")) ts_expect(parser, ",");
  }
}

static void parse_arrow_body(Parser *parser, bool before_colon) {
  if (ts_at(parser, "{"))
    ts_parse_body(parser);
  else
    parse_operands(parser, before_colon);
}

// No line may end between the parameters and "=>", so their ")" moves to where the type ended.
static bool erase_arrow_result(Parser *parser) {
  uint32_t close = parser->previous_end - 1;
  if (!ts_accept(parser, ":")) return false;
  ts_skip_type(parser);
  ts_edit_erase(parser, close);
  ts_edit_replace(parser, parser->previous_end, ")");
  return true;
}

// [async] [type parameters] parameters [":" type] "=>" body
static bool try_arrow(Parser *parser, bool before_colon) {
  uint32_t at = parser->token.start;
  if (parser->not_arrows[at / 8] & 1 << at % 8) return false;
  Mark mark = ts_mark(parser);
  ts_accept(parser, "async");
  ts_erase_type_parameters(parser);
  ts_parse_parameters(parser, NULL);
  bool has_result = erase_arrow_result(parser);
  if (ts_accept(parser, "=>")) {
    parse_arrow_body(parser, before_colon);
    // In `test ? (a) : b => c`, that colon was the conditional's.
    if (!has_result || !before_colon || ts_at(parser, ":")) return true;
  }
  parser->not_arrows[at / 8] |= (uint8_t)(1 << at % 8);
  ts_rewind(parser, mark);
  return false;
}

bool ts_parse_arrow(Parser *parser, bool before_colon) {
  if (ts_at(parser, "(") || ts_at(parser, "<")) return try_arrow(parser, before_colon);
  if (parser->token.kind != TOKEN_NAME) return false;
  Token next = ts_peek(parser);
  if (ts_at(parser, "async") && !next.after_newline) {
    if (ts_token_is_one_of(parser, next, "( <")) return try_arrow(parser, before_colon);
    if (next.kind == TOKEN_NAME && ts_token_is(parser, ts_token_scan(parser, next.end), "=>")) {
      ts_next(parser);
      next = ts_peek(parser);
    }
  }
  if (!ts_token_is(parser, next, "=>")) return false;
  ts_next(parser);
  ts_next(parser);
  parse_arrow_body(parser, before_colon);
  return true;
}

static void parse_import_meta(Parser *parser) {
  uint32_t start = parser->token.start;
  ts_next(parser);
  if (!ts_accept(parser, ".")) return;
  if (str_is(ts_name(parser), "meta") && parser->kind == SOURCE_SCRIPT) {
    ts_edit_replace(parser, start, "$importMeta");
  }
}

static void parse_primary(Parser *parser) {
  Str name;
  if (ts_at(parser, "async") && ts_token_is(parser, ts_peek(parser), "function")) {
    ts_next(parser);
  }
  if (ts_accept(parser, "("))
    parse_list(parser, ")");
  else if (ts_accept(parser, "["))
    parse_list(parser, "]");
  else if (ts_accept(parser, "{"))
    parse_object(parser);
  else if (ts_at(parser, "function"))
    ts_parse_function(parser, &name);
  else if (ts_at(parser, "class"))
    ts_parse_class(parser, &name);
  else if (ts_at(parser, "import"))
    parse_import_meta(parser);
  else if (ts_at(parser, "/") || ts_at(parser, "/="))
    ts_regex(parser);
  else if (parser->token.kind == TOKEN_BACKTICK)
    ts_template(parser, ts_parse_expression);
  else if (ts_at(parser, "@"))
    ts_refuse(parser, "Decorators are not supported");
  else if (parser->token.kind == TOKEN_SYMBOL)
    ts_fail(parser);
  else
    ts_next(parser);
}

// What follows tells `f<T>(x)` from `a < b > c`.
static bool try_type_arguments(Parser *parser, bool in_heritage) {
  Mark mark = ts_mark(parser);
  ts_skip_type_arguments(parser);
  Token next = parser->token;
  bool fits =
      in_heritage || next.kind == TOKEN_BACKTICK || next.kind == TOKEN_END ||
      ts_token_is_one_of(parser, next, "( ) ] } , ; ?.") ||
      (next.after_newline && ts_token_is_one_of(parser, next, "const let function class for if"));
  if (parser->failed || !fits) {
    ts_rewind(parser, mark);
    return false;
  }
  ts_edit_erase(parser, mark.token.start);
  return true;
}

static bool parse_suffix(Parser *parser, bool in_heritage) {
  if (ts_accept(parser, "?.") || ts_accept(parser, ".")) {
    if (parser->token.kind == TOKEN_NAME) ts_next(parser);
  } else if (ts_accept(parser, "(")) {
    parse_list(parser, ")");
  } else if (ts_accept(parser, "[")) {
    parse_list(parser, "]");
  } else if (parser->token.kind == TOKEN_BACKTICK) {
    ts_template(parser, ts_parse_expression);
  } else if (ts_at(parser, "<")) {
    return try_type_arguments(parser, in_heritage);
  } else {
    return !parser->token.after_newline &&
           (ts_accept(parser, "++") || ts_accept(parser, "--") || ts_edit_erase_token(parser, "!"));
  }
  return true;
}

// What follows a class's `extends`.
void ts_parse_heritage(Parser *parser) {
  parse_primary(parser);
  while (parse_suffix(parser, true)) continue;
}

void ts_parse_member(Parser *parser) {
  parse_primary(parser);
  while (parse_suffix(parser, false)) continue;
}

static bool parse_prefix(Parser *parser) {
  uint32_t start = parser->token.start;
  if (ts_at(parser, "<")) {
    ts_skip_type_arguments(parser);
    ts_edit_erase(parser, start);
    return true;
  }
  if (ts_token_is_one_of(parser, parser->token, "await yield new")) {
    // These can also be names, or stand alone.
    Token next = ts_peek(parser);
    if (next.kind == TOKEN_END || ts_token_is_one_of(parser, next, ") ] } , ; : . =")) return false;
    if (next.after_newline && ts_at(parser, "yield")) return false;
    ts_next(parser);
    ts_accept(parser, "*");
    return true;
  }
  if (!ts_token_is_one_of(parser, parser->token, "! - + ~ ++ -- typeof void delete")) return false;
  ts_next(parser);
  return true;
}

static bool parse_operator(Parser *parser) {
  if (ts_at(parser, ">")) {
    const char *text = parser->text.data;
    while (text[parser->token.end] == '>') parser->token.end++;
    parser->token.end += text[parser->token.end] == '=';
  } else if (!ts_token_is_one_of(
                 parser, parser->token,
                 "= + - * / % ** < <= << == != === !== & | ^ && || ?? in instanceof "
                 "+= -= *= /= %= **= <<= &= |= ^= &&= ||= ?\?=")) {
    return false;
  }
  ts_next(parser);
  return true;
}

static void erase_assertions(Parser *parser) {
  while (!parser->token.after_newline &&
         ts_token_is_one_of(parser, parser->token, "as satisfies")) {
    uint32_t start = parser->token.start;
    ts_next(parser);
    ts_skip_type(parser);
    ts_edit_erase(parser, start);
  }
}

// `before_colon` is for the middle of a conditional.
static void parse_operands(Parser *parser, bool before_colon) {
  if (!ts_descend(parser)) return;
  while (!parser->failed && !ts_parse_arrow(parser, before_colon)) {
    if (parse_prefix(parser)) continue;
    ts_parse_member(parser);
    erase_assertions(parser);
    if (ts_accept(parser, "?")) {
      parse_operands(parser, true);
      ts_expect(parser, ":");
    } else if (!parse_operator(parser)) {
      break;
    }
  }
  parser->depth--;
}
