// The parser behind the source pass. It builds no tree: it walks the grammar just far enough to
// know what each token is, and notes edits. It accepts more than the language does, since the
// engine checks the result.
#pragma once

#include "js/source/source.h"
#include "lib/base/map.h"

typedef enum {
  TOKEN_END,
  TOKEN_NAME, // keywords and #private names too
  TOKEN_NUMBER,
  TOKEN_STRING,
  TOKEN_BACKTICK,
  TOKEN_SYMBOL // ">" always stands alone, and "/" is not yet known to start a regular expression
} TokenKind;

typedef struct {
  TokenKind kind;
  uint32_t start, end;
  bool after_newline;
} Token;

// Blanks the range, and writes `text`, which may be NULL, at its start. Edits are in order.
typedef struct {
  uint32_t start, end;
  const char *text;
} Edit;

typedef struct {
  Heap *heap;
  Str text;
  SourceKind kind;
  Source *source;

  Token token;
  uint32_t previous_end;
  VEC(Edit) edits;
  bool failed; // from then on, every token is TOKEN_END
  int depth;
  uint8_t *not_arrows; // a bit for each offset at which an arrow function was tried in vain
  Map *declared;       // in this block: what an enum or a namespace would be merged into
  uint32_t counted;    // lines are counted up to here
  int line;
} Parser;

// A place to return to when a guess proves wrong.
typedef struct {
  Token token;
  uint32_t previous_end;
  size_t edit_count;
} Mark;

// tokens.c
Token ts_token_scan(const Parser *parser, uint32_t from);
Str ts_token_text(const Parser *parser, Token token);
bool ts_token_is(const Parser *parser, Token token, const char *text);
// `words` are separated by spaces.
bool ts_token_is_one_of(const Parser *parser, Token token, const char *words);
void ts_next(Parser *parser);
bool ts_at(const Parser *parser, const char *text);
bool ts_accept(Parser *parser, const char *text);
void ts_expect(Parser *parser, const char *text);
Token ts_peek(const Parser *parser);
// Whether a name follows this token on its line.
bool ts_precedes_name(const Parser *parser);
Str ts_name(Parser *parser);
// Whether a list that `close` ends has more in it. If not, takes `close`.
bool ts_until(Parser *parser, const char *close);
void ts_regex(Parser *parser);
void ts_template(Parser *parser, void (*substitution)(Parser *parser));
void ts_semicolon(Parser *parser);
void ts_fail(Parser *parser);
void ts_refuse(Parser *parser, const char *why);
int ts_line(Parser *parser, uint32_t offset);
// False, having failed, if the nesting is too deep. Otherwise the caller lowers `depth` again.
bool ts_descend(Parser *parser);
Mark ts_mark(const Parser *parser);
void ts_rewind(Parser *parser, Mark mark);

// Each of these covers `start` to the end of the previous token, and drops the edits within.
void ts_edit_erase(Parser *parser, uint32_t start);
void ts_edit_replace(Parser *parser, uint32_t start, const char *format, ...) PRINTF_LIKE(3, 4);
// Takes and erases the token, if it is `text`.
bool ts_edit_erase_token(Parser *parser, const char *text);

// types.c. The ts_skip_ functions make no edits.
void ts_skip_type(Parser *parser);
void ts_skip_brackets(Parser *parser);
void ts_skip_type_parameters(Parser *parser);
void ts_skip_type_arguments(Parser *parser);
void ts_erase_annotation(Parser *parser);
void ts_erase_type_parameters(Parser *parser);

// expressions.c
void ts_parse_expression(Parser *parser);
void ts_parse_assignment(Parser *parser);
void ts_parse_case_value(Parser *parser);
// False, having taken nothing, if no arrow function starts here.
bool ts_parse_arrow(Parser *parser, bool before_colon);
// A primary expression, with its members, indexes and calls.
void ts_parse_member(Parser *parser);
void ts_parse_heritage(Parser *parser);
void ts_parse_property_name(Parser *parser);
// Takes `static`, `async`, `get` and their like, if a member's name follows.
bool ts_parse_modifier(Parser *parser, const char *words);

// functions.c
void ts_parse_binding(Parser *parser);
// Adds the names of parameter properties to `properties`, which may be NULL.
void ts_parse_parameters(Parser *parser, Strs *properties);
// From the type parameters on. False if there is no body.
bool ts_parse_function_rest(Parser *parser);
bool ts_parse_function(Parser *parser, Str *name);
void ts_parse_class(Parser *parser, Str *name);

// statements.c
typedef struct {
  Strs names;
  bool is_mutable, has_patterns, is_erased;
} Declaration;

// At the first token. A NUL follows `text`.
Parser ts_begin(Heap *heap, Str text, SourceKind kind, Source *source, Map *declared);
void ts_parse_statement(Parser *parser);
// Takes one part of a compound statement, such as `if (test)`, `else` or `case 1:`. What belongs to
// it follows as the next statement, so nothing need nest.
bool ts_parse_clause(Parser *parser);
// From "{" to "}", with `item` for each statement.
void ts_parse_block(Parser *parser, void (*item)(Parser *parser, void *context), void *context);
void ts_parse_body(Parser *parser);
// False if no declaration starts here.
bool ts_parse_declaration(Parser *parser, Declaration *declaration);

// enums.c
void ts_parse_enum(Parser *parser, Str *name);
// False if it holds only types.
bool ts_parse_namespace(Parser *parser, Str *name);

// imports.c
void ts_parse_import(Parser *parser);
void ts_parse_export(Parser *parser);
