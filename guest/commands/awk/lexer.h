// Splits a program into tokens.
#pragma once

#include "commands/awk/awk.h"

// A token of one character is that character.
typedef enum {
  TOKEN_EOF = 0,
  TOKEN_NUMBER = 128,
  TOKEN_STRING,
  TOKEN_NAME,
  TOKEN_CALL, // a name with "(" right after it
  TOKEN_BUILTIN,
  TOKEN_COMPARE, // but for "<" and ">", which also redirect
  TOKEN_UPDATE,  // += and its like
  TOKEN_STEP,    // ++ and --
  TOKEN_AND,
  TOKEN_OR,
  TOKEN_NO_MATCH,
  TOKEN_APPEND,
  TOKEN_COPROCESS,
  TOKEN_BEGIN,
  TOKEN_END,
  TOKEN_BEGINFILE,
  TOKEN_ENDFILE,
  TOKEN_FUNCTION,
  TOKEN_IF,
  TOKEN_ELSE,
  TOKEN_WHILE,
  TOKEN_FOR,
  TOKEN_DO,
  TOKEN_BREAK,
  TOKEN_CONTINUE,
  TOKEN_NEXT,
  TOKEN_NEXTFILE,
  TOKEN_EXIT,
  TOKEN_RETURN,
  TOKEN_DELETE,
  TOKEN_IN,
  TOKEN_GETLINE,
  TOKEN_PRINT,
  TOKEN_PRINTF,
  TOKEN_SWITCH,
  TOKEN_CASE,
  TOKEN_DEFAULT
} AwkToken;

// After an error, every token is TOKEN_EOF.
typedef struct {
  Awk *awk;
  const Map *locals;   // a parameter may have the name of one of gawk's own functions
  uint32_t start, end; // of the token
  int token;
  int detail; // the builtin, the outcomes, the operation or the step
  double number;
  Str text; // a name, or what is between quotes or slashes
} AwkLexer;

void awk_lex(AwkLexer *lexer);
// Reads the token, which starts with "/", again as a regular expression.
void awk_lex_regex(AwkLexer *lexer);
void awk_syntax_error(Awk *awk, uint32_t position, const char *format, ...) PRINTF_LIKE(3, 4);
// Appends the text with its backslash escapes replaced.
void awk_unescape(Awk *awk, Buf *out, Str text);
// The length of a backslash and a line's end at the start of the text, or 0.
size_t awk_continuation_length(Str text);
// The length of the name that the text starts with.
size_t awk_name_length(Str text);
