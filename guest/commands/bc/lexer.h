// Splits bc's source into tokens.
#pragma once

#include "commands/bc/bc.h"

// clang-format off
#define BC_WORDS(X) \
  X(auto) X(break) X(continue) X(define) X(else) X(for) X(halt) X(if) X(length) X(limits) \
  X(print) X(quit) X(read) X(return) X(sqrt) X(warranty) X(while)
// clang-format on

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
  BC_INVALID,
#define X(word) BC_WORD_##word,
  BC_WORDS(X)
#undef X
};

typedef struct {
  BcSource *source;
  int token;
  Str text;
  bool ran_out; // more of the source could have changed a token
} BcLexer;

void bc_lex(BcLexer *lexer);
