#include "commands/bc/lexer.h"

static Str take(BcSource *source, size_t size) {
  Str text = str_take(source->rest, size);
  source->rest = str_drop(source->rest, text.len);
  return text;
}

static size_t space_length(Str rest) {
  if (rest.len == 0) return 0;
  if (ascii_is_blank(rest.data[0])) return 1;
  if (str_starts(rest, STR("\\\n"))) return 2;
  if (str_starts(rest, STR("/*"))) {
    const char *end = str_find(str_drop(rest, 2), STR("*/"));
    return end ? (size_t)(end - rest.data) + 2 : 0;
  }
  if (rest.data[0] != '#') return 0;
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
    if (str_starts(str_drop(rest, at), STR("\\\n")))
      at++;
    else if (rest.data[at] == '.' && !had_point)
      had_point = true;
    else if (!is_digit(rest.data[at]))
      break;
  }
  return at;
}

static size_t lex_operator(BcLexer *lexer, Str rest) {
  static const struct {
    char text[3];
    int token;
  } pairs[] = {{"==", BC_EQUAL},     {"!=", BC_NOT_EQUAL}, {"<=", BC_AT_MOST}, {">=", BC_AT_LEAST},
               {"++", BC_INCREMENT}, {"--", BC_INCREMENT}, {"&&", BC_AND},     {"||", BC_OR},
               {"+=", BC_UPDATE},    {"-=", BC_UPDATE},    {"*=", BC_UPDATE},  {"/=", BC_UPDATE},
               {"%=", BC_UPDATE},    {"^=", BC_UPDATE}};
  for (size_t i = 0; i < COUNT_OF(pairs); i++) {
    lexer->token = pairs[i].token;
    if (str_starts(rest, (Str){pairs[i].text, 2})) return 2;
  }
  bool known = rest.data[0] && strchr("\n{}()[];,+-*/%^!<>=", rest.data[0]);
  lexer->token = known ? rest.data[0] : BC_INVALID;
  return 1;
}

void bc_lex(BcLexer *lexer) {
  BcSource *source = lexer->source;
  source->line += str_count(lexer->text, '\n');
  for (size_t size; (size = space_length(source->rest));)
    source->line += str_count(take(source, size), '\n');
  work_spend(4);
  Str rest = source->rest;
  size_t size = 1;
  if (rest.len == 0) {
    lexer->token = BC_END;
  } else if (is_digit(rest.data[0]) || rest.data[0] == '.') {
    size = number_length(rest);
    lexer->token = rest.data[0] == '.' && size == 1 ? BC_NAME : BC_NUMBER;
  } else if (is_lower(rest.data[0])) {
    while (size < rest.len &&
           (is_lower(rest.data[size]) || ascii_is_digit(rest.data[size]) || rest.data[size] == '_'))
      size++;
    lexer->token = BC_NAME;
  } else if (rest.data[0] == '"') {
    const char *end = memchr(rest.data + 1, '"', rest.len - 1);
    if (end) size = (size_t)(end - rest.data) + 1;
    lexer->token = end ? BC_STRING : BC_INVALID;
  } else {
    size = lex_operator(lexer, rest);
  }
  lexer->text = take(source, size);
}
