#include "commands/bc/lexer.h"

static char byte_at(Str text, size_t at) {
  if (at >= text.len) return '\0';
  return text.data[at];
}

static size_t space_length(BcLexer *lexer, Str rest) {
  char first = byte_at(rest, 0), second = byte_at(rest, 1);
  if (ascii_is_blank(first)) return 1;
  if (first == '\\' && second == '\n') return 2;
  if (first == '/' && second == '*') {
    const char *end = str_find(str_drop(rest, 2), STR("*/"));
    if (end) return (size_t)(end - rest.data) + 2;
    work_spend((uint32_t)(rest.len / 32));
    lexer->ran_out = true;
  }
  if (first != '#') return 0;
  const char *end = memchr(rest.data, '\n', rest.len);
  return end ? (size_t)(end - rest.data) : rest.len;
}

static bool is_digit(char byte) { return ascii_is_digit(byte) || (byte >= 'A' && byte <= 'Z'); }
static bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }

// A long number may be continued over lines, as bc prints it.
static size_t number_length(Str rest) {
  bool had_point = false;
  size_t at = 0;
  for (; at < rest.len; at++) {
    if (rest.data[at] == '\\' && byte_at(rest, at + 1) == '\n')
      at++;
    else if (rest.data[at] == '.' && !had_point)
      had_point = true;
    else if (!is_digit(rest.data[at]))
      break;
  }
  return at;
}

static int word_token(Str word) {
  static const char words[][9] = {
#define X(word) #word,
      BC_WORDS(X)
#undef X
  };
  for (size_t i = 0; i < COUNT_OF(words) && word.len > 1; i++)
    if (words[i][0] == word.data[0] && str_is(word, words[i])) return BC_WORD_auto + (int)i;
  return BC_NAME;
}

// The token of two characters, or 0.
static int pair_token(char first, char second) {
  if (second == first && (first == '+' || first == '-')) return BC_INCREMENT;
  if (second == first && first == '&') return BC_AND;
  if (second == first && first == '|') return BC_OR;
  if (second != '=') return 0;
  switch (first) {
  case '=': return BC_EQUAL;
  case '!': return BC_NOT_EQUAL;
  case '<': return BC_AT_MOST;
  case '>': return BC_AT_LEAST;
  default: return first && strchr("+-*/%^", first) ? BC_UPDATE : 0;
  }
}

static bool is_mark(char byte) {
  return byte == '\n' || (byte >= '(' && byte <= '/') || (byte && strchr(";={}[]%^!<>", byte));
}

// Sets the token at the start of `rest`, which is not empty, and returns its size.
static size_t scan(BcLexer *lexer, Str rest) {
  char first = rest.data[0];
  size_t size = 1;
  if (is_digit(first) || first == '.') {
    size = number_length(rest);
    lexer->token = first == '.' && size == 1 ? BC_NAME : BC_NUMBER;
  } else if (is_lower(first)) {
    for (char next; is_lower(next = byte_at(rest, size)) || ascii_is_digit(next) || next == '_';)
      size++;
    lexer->token = word_token(str_take(rest, size));
  } else if (first == '"') {
    const char *end = memchr(rest.data + 1, '"', rest.len - 1);
    if (end) size = (size_t)(end - rest.data) + 1;
    lexer->token = end ? BC_STRING : BC_INVALID;
    lexer->ran_out |= !end;
  } else {
    lexer->token = pair_token(first, byte_at(rest, 1));
    if (lexer->token) return 2;
    lexer->token = is_mark(first) ? first : BC_INVALID;
  }
  return size;
}

void bc_lex(BcLexer *lexer) {
  BcSource *source = lexer->source;
  Str rest = source->rest;
  for (size_t size; (size = space_length(lexer, rest));) rest = str_drop(rest, size);
  // The lines that count are those before the new token.
  for (const char *at = source->rest.data - lexer->text.len; at < rest.data; at++)
    source->line += *at == '\n';
  if (work_interrupted(4)) rest = str_drop(rest, rest.len);
  lexer->token = BC_END;
  lexer->ran_out |= rest.len == 0;
  lexer->text = str_take(rest, rest.len ? scan(lexer, rest) : 0);
  source->rest = str_drop(rest, lexer->text.len);
}
