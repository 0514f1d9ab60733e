// Types, of which only the extent matters.
#include "js/source/parser.h"

// From an opening bracket to its partner.
void skip_brackets(Parser *parser) {
  int open = 0;
  do {
    if (token_is_one_of(parser, parser->token, "( [ {")) open++;
    else if (token_is_one_of(parser, parser->token, ") ] }")) open--;
    if (parser->token.kind == TOKEN_BACKTICK) parser_template(parser, skip_type);
    else parser_next(parser);
  } while (open > 0 && !parser->failed);
}

// "<" ([const | in | out] NAME [extends type] [= type] ",")... ">"
void skip_type_parameters(Parser *parser) {
  if (!parser_accept(parser, "<")) return;
  do {
    if (parser_at(parser, ">")) break;
    while (token_is_one_of(parser, parser->token, "const in out") && parser_precedes_name(parser) &&
           !token_is(parser, parser_peek(parser), "extends")) {
      parser_next(parser);
    }
    parser_name(parser);
    if (parser_accept(parser, "extends")) skip_type(parser);
    if (parser_accept(parser, "=")) skip_type(parser);
  } while (parser_accept(parser, ","));
  parser_expect(parser, ">");
}

// "<" type ("," type)... ">"
void skip_type_arguments(Parser *parser) {
  // In `Array<<T>(x: T) => T>` the two are not a shift.
  if (parser_at(parser, "<<")) parser->token.end--;
  parser_expect(parser, "<");
  do skip_type(parser);
  while (parser_accept(parser, ","));
  parser_expect(parser, ">");
}

// Whether the parenthesis opens a function's parameters, and not a type. It matters for the return
// type in `(): (A | B) => value`.
static bool opens_parameters(Parser *parser) {
  Mark mark = parser_mark(parser);
  parser_next(parser);
  bool found = parser_at(parser, ")") || parser_at(parser, "...");
  if (!found) {
    if (parser_at(parser, "{") || parser_at(parser, "[")) skip_brackets(parser);
    else parser_name(parser);
    found = token_is_one_of(parser, parser->token, ": , ? =") ||
            (parser_accept(parser, ")") && parser_at(parser, "=>"));
  }
  parser_rewind(parser, mark);
  return found;
}

static void skip_function_type(Parser *parser) {
  skip_type_parameters(parser);
  if (!parser_at(parser, "(")) parser_fail(parser);
  skip_brackets(parser);
  parser_expect(parser, "=>");
  skip_type(parser);
}

static void skip_type_name(Parser *parser) {
  bool is_import = str_is(parser_name(parser), "import");
  if (is_import && parser_at(parser, "(")) skip_brackets(parser);
  while (parser_accept(parser, ".")) parser_name(parser);
  if (parser->token.after_newline) return;
  if (parser_at(parser, "<") || parser_at(parser, "<<")) skip_type_arguments(parser);
  else if (parser_accept(parser, "is")) skip_type(parser);
}

static bool at_type_operator(Parser *parser) {
  if (!token_is_one_of(parser, parser->token, "keyof typeof readonly unique infer asserts abstract")) {
    return false;
  }
  Token next = parser_peek(parser);
  return next.kind == TOKEN_NAME || token_is_one_of(parser, next, "( [ {");
}

static void skip_type_operand(Parser *parser) {
  while (at_type_operator(parser)) parser_next(parser);
  if (parser_accept(parser, "new") || parser_at(parser, "<") ||
      (parser_at(parser, "(") && opens_parameters(parser))) {
    skip_function_type(parser);
    return;
  }
  parser_accept(parser, "-");
  TokenKind kind = parser->token.kind;
  if (token_is_one_of(parser, parser->token, "( [ {")) skip_brackets(parser);
  else if (kind == TOKEN_BACKTICK) parser_template(parser, skip_type);
  else if (kind == TOKEN_STRING || kind == TOKEN_NUMBER) parser_next(parser);
  else skip_type_name(parser);
  while (parser_at(parser, "[") && !parser->token.after_newline) skip_brackets(parser);
}

static void skip_union(Parser *parser) {
  if (!parser_accept(parser, "|")) parser_accept(parser, "&");
  do skip_type_operand(parser);
  while (parser_accept(parser, "|") || parser_accept(parser, "&"));
}

// union [extends union "?" type ":" type]
void skip_type(Parser *parser) {
  if (!parser_descend(parser)) return;
  skip_union(parser);
  bool is_conditional = false;
  // A second `extends` bounds an `infer`.
  while (!parser->token.after_newline && parser_accept(parser, "extends")) {
    is_conditional = true;
    skip_union(parser);
  }
  if (is_conditional && parser_accept(parser, "?")) {
    skip_type(parser);
    parser_expect(parser, ":");
    skip_type(parser);
  }
  parser->depth--;
}

void erase_annotation(Parser *parser) {
  uint32_t start = parser->token.start;
  if (!parser_accept(parser, ":")) return;
  skip_type(parser);
  edit_erase(parser, start);
}

void erase_type_parameters(Parser *parser) {
  uint32_t start = parser->token.start;
  if (!parser_at(parser, "<")) return;
  skip_type_parameters(parser);
  edit_erase(parser, start);
}
