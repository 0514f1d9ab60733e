// What stands between "${" and "}".
#include "shell/syntax/parser.h"

static size_t param_name_length(Str s) {
  size_t len = sh_name_length(s);
  if (len) return len;
  while (len < s.len && ascii_is_digit(s.data[len])) len++;
  return len ? len : s.len && is_one_of(s.data[0], "@*#?-$!");
}

// Whether the # or ! that comes next applies to a name, rather than being one.
static bool at_prefix(const Parser *parser) {
  Str rest = str_drop(parser_rest(parser), 1);
  size_t len = param_name_length(rest);
  if (len == 0) return false;
  if (ascii_is_word(rest.data[0]) || peek_at(parser, len + 1) == '}') return true;
  return peek(parser) == '!' && is_one_of(rest.data[0], "@*#?");
}

static bool parse_subscript(Parser *parser, Param *param) {
  size_t close = sh_find_closing(parser->text, parser->at);
  if (!close || close == parser->at + 1 || !is_name(text_view(param->name))) return false;
  Str inside = str_drop(str_take(parser->text, close), parser->at + 1);
  parser->at = close + 1;
  if (str_is(inside, "@") || str_is(inside, "*")) {
    param->all = inside.data[0];
  } else {
    param->subscript = sh_parse_word_in(parser, inside, READ_TEXT, 0);
  }
  return true;
}

// Up to a } or to a colon that is not part of ?:
static Word *parse_slice_bound(Parser *parser, bool first) {
  size_t start = parser->at;
  int conditionals = 0;
  for (int c; (c = peek(parser)) && c != '}'; parser->at++) {
    if (c == '?') conditionals++;
    if (c == ':' && first && conditionals-- == 0) break;
    size_t close = is_one_of(c, "({[\"`") ? sh_find_closing(parser->text, parser->at) : 0;
    if (close) parser->at = close;
  }
  return sh_parse_word_in(parser, parser_since(parser, start), READ_ARITH, 0);
}

static void parse_replacement(Parser *parser, Param *param) {
  if (is_one_of(peek(parser), "/#%")) param->variant = parser->text.data[parser->at++];
  bool leading_slash = param->variant == '/' && accept(parser, "/");
  param->first = sh_parse_word(parser, READ_PATTERN, TILDE_AT_START);
  if (leading_slash) {
    Part *slash = PROGRAM_NEW(parser->program, Part);
    *slash =
        (Part){.next = param->first->parts, .text = sh_program_text(parser->program, STR("/"))};
    param->first->parts = slash;
  }
  if (accept(parser, "/")) param->second = sh_parse_word(parser, READ_OPERAND, TILDE_AT_START);
}

static bool parse_operator(Parser *parser, Param *param, bool quoted) {
  if (peek(parser) == ':' && is_one_of(peek_at(parser, 1), "-=?+")) {
    param->variant = ':';
    parser->at++;
  }
  int c = peek(parser);
  if (c == '}' || c == 0) return true;
  parser->at++;
  switch (c) {
  case '-':
  case '=':
  case '?':
  case '+':
    param->kind = c == '-'   ? PARAM_DEFAULT
                  : c == '=' ? PARAM_ASSIGN
                  : c == '?' ? PARAM_REQUIRE
                             : PARAM_ALTERNATE;
    param->first = sh_parse_word(parser, quoted ? READ_QUOTED_OPERAND : READ_OPERAND,
                                 TILDE_AT_START | (parser->in_assignment ? TILDE_AFTER_COLON : 0));
    return true;
  case '#':
  case '%':
  case '^':
  case ',':
  case '~':
    param->kind = c == '#' ? PARAM_PREFIX : c == '%' ? PARAM_SUFFIX : PARAM_CASE;
    param->variant = (char)c;
    param->doubled = peek(parser) == c;
    parser->at += param->doubled;
    param->first = sh_parse_word(parser, READ_OPERAND, TILDE_AT_START);
    return true;
  case '/':
    param->kind = PARAM_REPLACE;
    parse_replacement(parser, param);
    return true;
  case ':':
    if (peek(parser) == '}') return false;
    param->kind = PARAM_SLICE;
    param->first = parse_slice_bound(parser, true);
    if (accept(parser, ":")) param->second = parse_slice_bound(parser, false);
    return true;
  case '@':
    if (!is_one_of(peek(parser), "QEPAKakUuL")) return false;
    param->kind = PARAM_TRANSFORM;
    param->variant = parser->text.data[parser->at++];
    return true;
  default: return false;
  }
}

// ["#" | "!"] name ["[" subscript "]"] [operator words]
Param *sh_parse_param(Parser *parser, bool quoted) {
  Param *param = PROGRAM_NEW(parser->program, Param);
  int prefix = is_one_of(peek(parser), "#!") && at_prefix(parser) ? peek(parser) : 0;
  if (prefix) parser->at++;
  size_t len = param_name_length(parser_rest(parser));
  if (len == 0) return NULL;
  param->name = sh_program_text(parser->program, str_take(parser_rest(parser), len));
  parser->at += len;
  while (accept(parser, "\\\n")) continue;
  if (peek(parser) == '[' && !parse_subscript(parser, param)) return NULL;
  if (prefix == '#') {
    param->kind = PARAM_LENGTH;
    return param;
  }
  if (prefix == '!' && param->all && peek(parser) == '}') {
    param->kind = PARAM_KEYS;
    return param;
  }
  if (prefix == '!' && is_one_of(peek(parser), "@*") && peek_at(parser, 1) == '}') {
    param->kind = PARAM_NAMES;
    param->all = parser->text.data[parser->at++];
    return param;
  }
  param->indirect = prefix == '!';
  return parse_operator(parser, param, quoted) ? param : NULL;
}
