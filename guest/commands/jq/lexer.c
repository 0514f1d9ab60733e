#include "commands/jq/lexer.h"

static char char_at(Str s, size_t i) {
  if (i >= s.len) return '\0';
  return s.data[i];
}

static bool starts_name(char c) { return ascii_is_alpha(c) || c == '_'; }

// A backslash at the end of a line carries a comment on to the next.
static size_t comment_size(Str s) {
  size_t i = 0;
  while (i < s.len && s.data[i] != '\n') {
    if (s.data[i++] != '\\') continue;
    if (char_at(s, i) == '\r' && char_at(s, i + 1) == '\n') i++;
    if (i < s.len) i++;
  }
  return i;
}

static size_t word_end(Str s, size_t i) {
  while (ascii_is_word(char_at(s, i))) i++;
  return i;
}

// With any module prefixes: a::b.
static size_t name_end(Str s, size_t i) {
  i = word_end(s, i);
  while (char_at(s, i) == ':' && char_at(s, i + 1) == ':' && starts_name(char_at(s, i + 2)))
    i = word_end(s, i + 2);
  return i;
}

static size_t digits_end(Str s, size_t i) {
  while (ascii_is_digit(char_at(s, i))) i++;
  return i;
}

static size_t number_end(Str s) {
  size_t i = digits_end(s, 0);
  if (char_at(s, i) == '.') i = digits_end(s, i + 1);
  if ((char_at(s, i) | 32) != 'e') return i;
  size_t digits = i + 1 + (char_at(s, i + 1) == '+' || char_at(s, i + 1) == '-');
  return ascii_is_digit(char_at(s, digits)) ? digits_end(s, digits) : i;
}

static bool is_keyword(Str name) {
  static const char keywords[][8] = {"and",  "as",    "break",  "catch",   "def",    "elif",
                                     "else", "end",   "if",     "foreach", "import", "include",
                                     "or",   "label", "module", "reduce",  "then",   "try"};
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (keywords[i][0] == name.data[0] && str_is(name, keywords[i])) return true;
  return false;
}

static Token token_of(int kind, Str s, size_t size) { return (Token){kind, str_take(s, size)}; }

static Token scan_mark(Str s) {
  char c = s.data[0], next = char_at(s, 1);
  if (next == '/' && str_starts(s, STR("?//"))) return token_of(TOKEN_NEXT_PATTERN, s, 3);
  if (c == '/' && next == '/')
    return char_at(s, 2) == '=' ? token_of(TOKEN_COMBINE, s, 3) : token_of(TOKEN_OTHERWISE, s, 2);
  if (c == '.' && next == '.') return token_of(TOKEN_RECURSE, s, 2);
  if (next == '=') {
    switch (c) {
    case '=': return token_of(TOKEN_EQUAL, s, 2);
    case '!': return token_of(TOKEN_NOT_EQUAL, s, 2);
    case '<': return token_of(TOKEN_LESS_EQUAL, s, 2);
    case '>': return token_of(TOKEN_GREATER_EQUAL, s, 2);
    case '|': return token_of(TOKEN_UPDATE, s, 2);
    case '+':
    case '-':
    case '*':
    case '/':
    case '%': return token_of(TOKEN_COMBINE, s, 2);
    default: break;
    }
  }
  return token_of(c && strchr(".|()[]{},:;\"=+-*/%<>?$", c) ? c : TOKEN_INVALID, s, 1);
}

static Token scan(Str s) {
  if (s.len == 0) return (Token){TOKEN_END, s};
  char c = s.data[0], next = char_at(s, 1);
  if (starts_name(c)) {
    Str name = str_take(s, name_end(s, 0));
    return (Token){is_keyword(name) ? TOKEN_KEYWORD : TOKEN_NAME, name};
  }
  if (c == '.' && starts_name(next)) return token_of(TOKEN_FIELD, s, word_end(s, 1));
  if (c == '$' && starts_name(next)) return token_of(TOKEN_VARIABLE, s, name_end(s, 1));
  if (c == '@' && ascii_is_word(next)) return token_of(TOKEN_FORMAT, s, word_end(s, 1));
  if (ascii_is_digit(c) || (c == '.' && ascii_is_digit(next)))
    return token_of(TOKEN_NUMBER, s, number_end(s));
  return scan_mark(s);
}

Token jq_next_token(Str *rest) {
  for (;;) {
    char c = char_at(*rest, 0);
    if (c == '#')
      *rest = str_drop(*rest, comment_size(*rest));
    else if (c == ' ' || c == '\n' || c == '\t' || c == '\r')
      *rest = str_drop(*rest, 1);
    else
      break;
  }
  Token token = scan(*rest);
  *rest = str_drop(*rest, token.text.len);
  return token;
}
