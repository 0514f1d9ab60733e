// Reading a script's text. After an error the text seems to have ended.
#pragma once

#include "commands/sed/script.h"

typedef struct {
  Task *task;
  Heap *heap;
  Script *script;
  Str text;
  size_t at;
  bool failed;
} Parser;

enum { END_OF_SCRIPT = -1 };

static inline int parser_peek(const Parser *parser) {
  if (parser->failed || parser->at == parser->text.len) return END_OF_SCRIPT;
  return (unsigned char)parser->text.data[parser->at];
}
static inline int parser_take(Parser *parser) {
  int byte = parser_peek(parser);
  parser->at += byte != END_OF_SCRIPT;
  return byte;
}
static inline bool parser_accept(Parser *parser, char byte) {
  return parser_peek(parser) == byte && parser_take(parser) == byte;
}

// Reports the first error, with its place.
void parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);

// These read up to an unescaped `delimiter`, and past it. False if the line ends first.
bool parse_pattern(Parser *parser, int delimiter, Str *pattern);
bool parse_replacement(Parser *parser, int delimiter, Substitution *substitution);
// NULL for an empty pattern, and after an error.
Regex *compile_pattern(Parser *parser, Str pattern, unsigned flags);
// What follows y.
Transliteration *parse_transliteration(Parser *parser);
// What follows a, i or c.
Str parse_text(Parser *parser);
