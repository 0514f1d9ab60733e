// Types, of which only the extent matters.
#include "js/source/parser.h"

// From an opening bracket to its partner.
void ts_skip_brackets(Parser *parser) {
  int open = 0;
  do {
    if (ts_token_is_one_of(parser, parser->token, "( [ {"))
      open++;
    else if (ts_token_is_one_of(parser, parser->token, ") ] }"))
      open--;
    if (parser->token.kind == TOKEN_BACKTICK)
      ts_template(parser, ts_skip_type);
    else
      ts_next(parser);
  } while (open > 0 && !parser->failed);
}

// "<" ([const | in | out] NAME [extends type] [= type] ",")... ">"
void ts_skip_type_parameters(Parser *parser) {
  if (!ts_accept(parser, "<")) return;
  do {
    if (ts_at(parser, ">")) break;
    while (ts_token_is_one_of(parser, parser->token, "const in out") && ts_precedes_name(parser) &&
           !ts_token_is(parser, ts_peek(parser), "extends")) {
      ts_next(parser);
    }
    ts_name(parser);
    if (ts_accept(parser, "extends")) ts_skip_type(parser);
    if (ts_accept(parser, "=")) ts_skip_type(parser);
  } while (ts_accept(parser, ","));
  ts_expect(parser, ">");
}

// "<" type ("," type)... ">"
void ts_skip_type_arguments(Parser *parser) {
  // In `Array<<T>(x: T) => T>` the two are not a shift.
  if (ts_at(parser, "<<")) parser->token.end--;
  ts_expect(parser, "<");
  do ts_skip_type(parser);
  while (ts_accept(parser, ","));
  ts_expect(parser, ">");
}

// Whether the parenthesis opens a function's parameters, and not a type. It matters for the return
// type in `(): (A | B) => value`.
static bool opens_parameters(Parser *parser) {
  Mark mark = ts_mark(parser);
  ts_next(parser);
  bool found = ts_at(parser, ")") || ts_at(parser, "...");
  if (!found) {
    if (ts_at(parser, "{") || ts_at(parser, "["))
      ts_skip_brackets(parser);
    else
      ts_name(parser);
    found = ts_token_is_one_of(parser, parser->token, ": , ? =") ||
            (ts_accept(parser, ")") && ts_at(parser, "=>"));
  }
  ts_rewind(parser, mark);
  return found;
}

static void skip_function_type(Parser *parser) {
  ts_skip_type_parameters(parser);
  if (!ts_at(parser, "(")) ts_fail(parser);
  ts_skip_brackets(parser);
  ts_expect(parser, "=>");
  ts_skip_type(parser);
}

static void skip_type_name(Parser *parser) {
  bool is_import = str_is(ts_name(parser), "import");
  if (is_import && ts_at(parser, "(")) ts_skip_brackets(parser);
  while (ts_accept(parser, ".")) ts_name(parser);
  if (parser->token.after_newline) return;
  if (ts_at(parser, "<") || ts_at(parser, "<<"))
    ts_skip_type_arguments(parser);
  else if (ts_accept(parser, "is"))
    ts_skip_type(parser);
}

static bool at_type_operator(Parser *parser) {
  if (!ts_token_is_one_of(parser, parser->token,
                          "keyof typeof readonly unique infer asserts abstract")) {
    return false;
  }
  Token next = ts_peek(parser);
  return next.kind == TOKEN_NAME || ts_token_is_one_of(parser, next, "( [ {");
}

static void skip_type_operand(Parser *parser) {
  while (at_type_operator(parser)) ts_next(parser);
  if (ts_accept(parser, "new") || ts_at(parser, "<") ||
      (ts_at(parser, "(") && opens_parameters(parser))) {
    skip_function_type(parser);
    return;
  }
  ts_accept(parser, "-");
  TokenKind kind = parser->token.kind;
  if (ts_token_is_one_of(parser, parser->token, "( [ {"))
    ts_skip_brackets(parser);
  else if (kind == TOKEN_BACKTICK)
    ts_template(parser, ts_skip_type);
  else if (kind == TOKEN_STRING || kind == TOKEN_NUMBER)
    ts_next(parser);
  else
    skip_type_name(parser);
  while (ts_at(parser, "[") && !parser->token.after_newline) ts_skip_brackets(parser);
}

static void skip_union(Parser *parser) {
  if (!ts_accept(parser, "|")) ts_accept(parser, "&");
  do skip_type_operand(parser);
  while (ts_accept(parser, "|") || ts_accept(parser, "&"));
}

// union [extends union "?" type ":" type]
void ts_skip_type(Parser *parser) {
  if (!ts_descend(parser)) return;
  skip_union(parser);
  bool is_conditional = false;
  // A second `extends` bounds an `infer`.
  while (!parser->token.after_newline && ts_accept(parser, "extends")) {
    is_conditional = true;
    skip_union(parser);
  }
  if (is_conditional && ts_accept(parser, "?")) {
    ts_skip_type(parser);
    ts_expect(parser, ":");
    ts_skip_type(parser);
  }
  parser->depth--;
}

void ts_erase_annotation(Parser *parser) {
  uint32_t start = parser->token.start;
  if (!ts_accept(parser, ":")) return;
  ts_skip_type(parser);
  ts_edit_erase(parser, start);
}

void ts_erase_type_parameters(Parser *parser) {
  uint32_t start = parser->token.start;
  if (!ts_at(parser, "<")) return;
  ts_skip_type_parameters(parser);
  ts_edit_erase(parser, start);
}
