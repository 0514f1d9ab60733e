// The parser. It reads characters directly, since what a token is depends on where it stands, and
// gives one line's commands at a time, since running them can change how the next line reads.
#pragma once

#include "shell/data/table.h"
#include "shell/syntax/ast.h"

enum { NESTING_MAX = 256 };
// What starts a quote or an expansion, and what may start a pattern.
#define EXPANDING "$`\\'\""
#define WILDCARDS "*?[("

typedef struct ActiveAlias {
  struct ActiveAlias *next;
  Text name;
  size_t end;
} ActiveAlias;

typedef struct {
  // The caller sets these. Expanding an alias puts the new text in `spliced`, which the caller
  // releases.
  Str text;
  Text owner; // optional: what `text` shows, so that a long here-document need not be copied
  size_t at;
  int line; // that of the offset `counted`
  size_t counted;
  Program *program;
  Table *aliases;
  bool extglob;
  Text spliced;

  // After an error these are set, and the parser sees only the end of the text.
  const char *error;
  int error_line;
  Str error_source;
  // A here-document that the end of the text cut short.
  const Redirect *unfinished;

  size_t joined_to; // no token that starts before this offset is split over two lines
  int depth, substitutions;
  bool in_assignment;
  Redirect *pending_documents;
  ActiveAlias *active_aliases;
  size_t alias_follows; // a word at or after this offset is also checked for an alias, unless 0
} Parser;

typedef enum {
  READ_WORD,           // up to a blank or an operator
  READ_REGEX,          // the right side of =~
  READ_TEXT,           // as READ_WORD, but to the end
  READ_OPERAND,        // up to the } of ${x-...}
  READ_PATTERN,        // the same, or up to a /
  READ_QUOTED,         // up to a "
  READ_QUOTED_OPERAND, // up to the } of "${x-...}"
  READ_DOCUMENT,       // a here-document; the caller sets the word's `source`
  READ_ARITH
} ReadMode;

enum { TILDE_AT_START = 1, TILDE_AFTER_COLON = 2, TILDE_AFTER_EQUALS = 4 };

// The commands up to the end of a line. NULL at the end of the text, or after an error.
Ast *sh_parse_line(Parser *parser);
Word *sh_parse_word(Parser *parser, ReadMode mode, unsigned tilde);
// The same for other text.
Word *sh_parse_word_in(Parser *parser, Str text, ReadMode mode, unsigned tilde);
// "(" items ")"
Assign *sh_parse_array_items(Parser *parser);
// Ends in NULL.
extern const char *const sh_keywords[];
bool sh_is_keyword(Str word);
// The offset of the bracket that closes the one at `open`, or 0.
size_t sh_find_closing(Str text, size_t open);
// Adds the results of brace expansion, which keep their quotes. False if there would be too many.
bool sh_expand_braces(Heap *heap, Str word, Texts *results);
#define BRACES_TOO_LARGE "brace expansion passes the limit of 10,000,000 words or 256 groups"

// The rest is shared by the parser's files.

static inline int peek_at(const Parser *parser, size_t ahead) {
  size_t at = parser->at + ahead;
  return at < parser->text.len ? (unsigned char)parser->text.data[at] : 0;
}
static inline int peek(const Parser *parser) { return peek_at(parser, 0); }
static inline Str parser_rest(const Parser *parser) { return str_drop(parser->text, parser->at); }
static inline Str parser_since(const Parser *parser, size_t start) {
  return (Str){parser->text.data + start, parser->at - start};
}
// For text that was cut out of the parser's own.
static inline Parser parser_within(const Parser *parser, Str text) {
  return (Parser){.text = text,
                  .line = parser->line,
                  .program = parser->program,
                  .aliases = parser->aliases,
                  .extglob = parser->extglob,
                  .depth = parser->depth};
}
static inline bool accept(Parser *parser, const char *token) {
  size_t len = 0;
  for (; *token; token++, len++) {
    while (len && peek_at(parser, len) == '\\' && peek_at(parser, len + 1) == '\n') len += 2;
    if (peek_at(parser, len) != *token) return false;
  }
  parser->at += len;
  return true;
}
// An ordinary character means nothing of itself in any word.
enum { CHAR_ENDS_WORD = 1, CHAR_ORDINARY = 2 };
extern const uint8_t sh_char_classes[256];
static inline bool ends_word(int c) { return sh_char_classes[c] == CHAR_ENDS_WORD; }
// Where the ordinary characters from `ahead` on end, as an offset from the parser's place.
size_t sh_ordinary_end(const Parser *parser, size_t ahead);

int sh_parser_line(Parser *parser);
// These return NULL.
void *sh_parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);
void *sh_parser_unexpected(Parser *parser);
void *sh_parser_unclosed(Parser *parser, size_t start, char closer);
// False, after an error, if nesting is too deep. The caller lowers `depth` again in either case.
bool sh_parser_descend(Parser *parser);
// Where a backslash and a newline split the unquoted text that comes next, moves them in front of
// it and steps over them. Offsets after that text, and line numbers, stay as they were.
void sh_join_split_token(Parser *parser);
static inline void join_if_split(Parser *parser) {
  if (UNLIKELY(parser->at >= parser->joined_to)) sh_join_split_token(parser);
}
// Also skips a comment.
void sh_skip_blanks(Parser *parser);
// Also reads the here-documents that a newline starts.
void sh_skip_newlines(Parser *parser);
void sh_read_documents(Parser *parser);
// The next word if it is short and plain, without taking it.
Str sh_peek_plain(Parser *parser);
bool sh_accept_keyword(Parser *parser, const char *keyword);
bool sh_at_word(Parser *parser);
// A word that must be there.
Word *sh_expect_word(Parser *parser);
bool sh_expand_alias(Parser *parser);
// The same, but only for a word that follows an alias that ends in a blank.
bool sh_expand_following_alias(Parser *parser);
Ast *sh_new_ast(Parser *parser, AstKind kind);

Ast *sh_parse_list(Parser *parser);
Ast *sh_parse_simple(Parser *parser);
Ast *sh_parse_function(Parser *parser, Text name);
Ast *sh_parse_condition(Parser *parser);
Redirect *sh_parse_redirect(Parser *parser);
// After "${". Gives NULL for a bad substitution.
Param *sh_parse_param(Parser *parser, bool quoted);
// At "((": the text inside, if it ends in "))".
bool sh_accept_arith(Parser *parser, Str *inside);
