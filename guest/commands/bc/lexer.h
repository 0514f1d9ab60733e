// Splits bc's source into tokens.
#pragma once

#include "commands/bc/bc.h"

// A token of one character is that character.
enum {
  BC_END = 0,
  BC_NUMBER = BC_FIRST_OTHER_TOKEN,
  BC_NAME,
  BC_STRING,
  BC_UPDATE,    // += and its like; the text starts with the operator
  BC_INCREMENT, // ++ and --
  BC_AND,
  BC_OR,
  BC_INVALID
};

typedef struct {
  BcSource *source;
  int token;
  Str text;
} BcLexer;

void bc_lex(BcLexer *lexer);
