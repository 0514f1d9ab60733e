// The tokens of a jq program.
#pragma once

#include "lib/base/str.h"

// A mark of one character is that character.
typedef enum {
  TOKEN_END = 0,
  TOKEN_INVALID = 128,
  TOKEN_NUMBER,
  TOKEN_NAME,
  TOKEN_KEYWORD,
  TOKEN_FIELD,    // .name
  TOKEN_VARIABLE, // $name
  TOKEN_FORMAT,   // @name
  TOKEN_RECURSE,  // ..
  TOKEN_EQUAL,
  TOKEN_NOT_EQUAL,
  TOKEN_LESS_EQUAL,
  TOKEN_GREATER_EQUAL,
  TOKEN_OTHERWISE,    // `//`
  TOKEN_NEXT_PATTERN, // `?//`
  TOKEN_UPDATE,       // |=
  TOKEN_COMBINE       // += -= *= /= %= and //=
} TokenKind;

typedef struct {
  int kind;
  Str text;
} Token;

// Drops the next token from `rest`. Of a string it takes only the opening quote.
Token jq_next_token(Str *rest);
