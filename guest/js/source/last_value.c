// Finds the expression that a script ends with, and has the script show its value.
#include "js/source/parser.h"

static bool parse_unnamed_function(Parser *parser) {
  if (ts_parse_arrow(parser, false)) return true;
  Str name;
  ts_accept(parser, "async");
  return ts_at(parser, "function") && ts_parse_function(parser, &name) && name.len == 0;
}

// "("... function ")"... Nothing else could call it.
static bool parse_function_literal(Parser *parser) {
  enum { BRACKETS_MAX = 2 };
  int brackets = 0;
  for (;; brackets++) {
    Mark mark = ts_mark(parser);
    if (parse_unnamed_function(parser)) break;
    ts_rewind(parser, mark);
    if (brackets == BRACKETS_MAX || !ts_accept(parser, "(")) return false;
  }
  while (brackets-- > 0) ts_expect(parser, ")");
  return true;
}

// An assignment is there to keep a value, which may be too big to look at.
static bool at_assignment(Parser *parser) {
  Mark mark = ts_mark(parser);
  ts_parse_member(parser);
  bool found = ts_token_is_one_of(parser, parser->token, "= += -= *= /= %= &&= ||= ?\?=");
  ts_rewind(parser, mark);
  return found;
}

// A last "{" is read as an object if it can be, as Node's REPL does.
static bool parse_value(Parser *parser) {
  Mark mark = ts_mark(parser);
  ts_accept(parser, "async");
  bool is_statement = ts_token_is_one_of(
      parser, parser->token,
      "; function class const let var if else for while do switch try catch finally with return "
      "throw break continue debugger export");
  ts_rewind(parser, mark);
  if (is_statement || at_assignment(parser)) return false;
  ts_parse_expression(parser);
  return true;
}

// Whether `parse` takes all that is left but semicolons. If so, `*end` is where it stopped.
static bool takes_rest(Parser *parser, bool (*parse)(Parser *parser), uint32_t *end) {
  Mark mark = ts_mark(parser);
  bool parsed = parse(parser);
  *end = parser->previous_end;
  while (ts_accept(parser, ";")) continue;
  parsed = parsed && !parser->failed && parser->token.kind == TOKEN_END;
  ts_rewind(parser, mark);
  return parsed;
}

// Moves to the last statement. False if it belongs to a clause such as `if (test)` or `else`.
static bool find_last_statement(Parser *parser) {
  Mark last = ts_mark(parser);
  bool is_free = false, after_clause = false;
  while (parser->token.kind != TOKEN_END) {
    if (ts_accept(parser, ";")) {
      after_clause = false;
      continue;
    }
    last = ts_mark(parser);
    is_free = !after_clause;
    after_clause = ts_parse_clause(parser);
    if (after_clause) continue;
    // `{a: 1, b: 2}` would fail as a block.
    uint32_t end;
    if (is_free && ts_at(parser, "{") && takes_rest(parser, parse_value, &end)) return true;
    ts_parse_statement(parser);
  }
  if (parser->failed) return false;
  ts_rewind(parser, last);
  return is_free;
}

Str source_show_last_value(Heap *heap, Str text) {
  Source unused = {0};
  Map declared = {0};
  Parser parser = ts_begin(heap, text, SOURCE_SCRIPT, &unused, &declared);
  if (!find_last_statement(&parser)) return (Str){0};
  // What is added goes before the statement's line where it can, so that columns stay.
  uint32_t before = parser.previous_end ? parser.previous_end : parser.token.start, end;
  bool is_exported = ts_accept(&parser, "export") && ts_accept(&parser, "default");
  uint32_t start = is_exported ? parser.previous_end : before;
  bool is_function = takes_rest(&parser, parse_function_literal, &end);
  if (!is_function && (parser.previous_end > before || !takes_rest(&parser, parse_value, &end))) {
    return (Str){0};
  }
  Buf code = {.heap = heap};
  buf_str(&code, str_take(text, before));
  buf_text(&code, is_function ? ";return(" : ";$show((");
  buf_repeat(&code, '\n', str_count(str_drop(str_take(text, start), before), '\n'));
  buf_str(&code, str_drop(str_take(text, end), start));
  buf_text(&code, is_function ? ")()" : "))");
  const char *data = buf_cstr(&code);
  return (Str){data, code.len};
}
