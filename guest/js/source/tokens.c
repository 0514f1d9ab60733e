// Tokens, and the parser's place among them.
#include "js/source/parser.h"

#include "lib/base/work.h"
#include "lib/text/utf8.h"

enum { NESTING_MAX = 1000 };

static bool is_wide_space(uint32_t code) {
  return code == 0xA0 || code == 0xFEFF || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) ||
         code == 0x2028 || code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

static size_t space_size(const char *at, const char *end) {
  uint32_t code;
  size_t size = utf8_decode(str_span(at, end), &code);
  return ascii_is_space((int)code) || is_wide_space(code) ? size : 0;
}

static const char *skip_space(const char *at, const char *end) {
  while (at < end) {
    if (at[0] == '/' && at[1] == '/') {
      while (at < end && *at != '\n' && *at != '\r') at++;
    } else if (at[0] == '/' && at[1] == '*') {
      const char *close = str_find(str_span(at + 2, end), STR("*/"));
      if (!close) break;
      at = close + 2;
    } else {
      size_t size = space_size(at, end);
      if (size == 0) break;
      at += size;
    }
  }
  return at;
}

static const char *skip_name(const char *at, const char *end) {
  while (ascii_is_word(*at) || *at == '$' || *at == '\\' || (*at & 0x80 && !space_size(at, end)))
    at++;
  return at;
}

static const char *skip_number(const char *at) {
  bool is_hex = at[0] == '0' && (at[1] | 32) == 'x', has_point = false;
  for (;; at++) {
    if (*at == '.' && !has_point)
      has_point = true;
    else if (!is_hex && (*at | 32) == 'e' && (at[1] == '+' || at[1] == '-'))
      at++;
    else if (!ascii_is_word(*at))
      return at;
  }
}

// NULL if it does not end on its line.
static const char *skip_string(const char *at, const char *end) {
  for (char quote = *at++; at < end && *at != '\n'; at++) {
    if (*at == quote) return at + 1;
    if (*at == '\\' && at + 1 < end) at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
  }
  return NULL;
}

static size_t symbol_size(Str rest) {
  static const char *const symbols[] = {
      "...", "===", "!==", "**=", "<<=", "&&=", "||=", "?\?=", "=>", "==", "!=", "<=", "++", "--",
      "&&",  "||",  "??",  "**",  "<<",  "+=",  "-=",  "*=",   "/=", "%=", "&=", "|=", "^="};
  if (str_starts(rest, STR("?.")) && !ascii_is_digit(rest.data[2])) return 2;
  for (size_t i = 0; i < COUNT_OF(symbols); i++) {
    if (symbols[i][0] == rest.data[0] && str_starts(rest, str_from(symbols[i]))) {
      return strlen(symbols[i]);
    }
  }
  return 1;
}

Token ts_token_scan(const Parser *parser, uint32_t from) {
  const char *text = parser->text.data, *limit = text + parser->text.len;
  const char *start = skip_space(text + from, limit), *end = start;
  TokenKind kind = TOKEN_SYMBOL;
  if (start == limit || parser->failed) {
    kind = TOKEN_END;
  } else if (ascii_is_digit(start[0]) || (start[0] == '.' && ascii_is_digit(start[1]))) {
    kind = TOKEN_NUMBER;
    end = skip_number(start);
  } else if ((end = skip_name(start + (*start == '#'), limit)) != start) {
    kind = TOKEN_NAME;
  } else if ((*start == '"' || *start == '\'') && (end = skip_string(start, limit))) {
    kind = TOKEN_STRING;
  } else {
    if (*start == '`') kind = TOKEN_BACKTICK;
    end = start + symbol_size(str_span(start, limit));
  }
  bool after_newline = memchr(text + from, '\n', (size_t)(start - text) - from) != NULL;
  return (Token){kind, (uint32_t)(start - text), (uint32_t)(end - text), after_newline};
}

Str ts_token_text(const Parser *parser, Token token) {
  return (Str){parser->text.data + token.start, token.end - token.start};
}

bool ts_token_is(const Parser *parser, Token token, const char *text) {
  return parser->text.data[token.start] == text[0] && str_is(ts_token_text(parser, token), text);
}

bool ts_token_is_one_of(const Parser *parser, Token token, const char *words) {
  Str text = ts_token_text(parser, token);
  for (const char *word = words, *end; *word; word = end + (*end == ' ')) {
    for (end = word; *end && *end != ' ';) end++;
    if (*word == text.data[0] && str_equal(str_span(word, end), text)) return true;
  }
  return false;
}

static void resume_at(Parser *parser, uint32_t offset) {
  if (work_interrupted(8)) ts_fail(parser);
  parser->previous_end = offset;
  parser->token = ts_token_scan(parser, offset);
}

void ts_next(Parser *parser) {
  if (parser->token.kind == TOKEN_END)
    ts_fail(parser);
  else
    resume_at(parser, parser->token.end);
}

bool ts_at(const Parser *parser, const char *text) {
  return ts_token_is(parser, parser->token, text);
}

bool ts_accept(Parser *parser, const char *text) {
  if (!ts_at(parser, text)) return false;
  ts_next(parser);
  return true;
}

void ts_expect(Parser *parser, const char *text) {
  if (!ts_accept(parser, text)) ts_fail(parser);
}

Token ts_peek(const Parser *parser) { return ts_token_scan(parser, parser->token.end); }

bool ts_precedes_name(const Parser *parser) {
  Token next = ts_peek(parser);
  return next.kind == TOKEN_NAME && !next.after_newline &&
         !ts_token_is_one_of(parser, next, "in instanceof as satisfies");
}

Str ts_name(Parser *parser) {
  Str name = ts_token_text(parser, parser->token);
  if (parser->token.kind == TOKEN_NAME)
    ts_next(parser);
  else
    ts_fail(parser);
  return name;
}

bool ts_until(Parser *parser, const char *close) {
  if (parser->token.kind == TOKEN_END) ts_fail(parser);
  return !parser->failed && !ts_accept(parser, close);
}

void ts_regex(Parser *parser) {
  const char *text = parser->text.data, *end = text + parser->text.len;
  bool in_class = false;
  for (const char *at = text + parser->token.start + 1; at < end && *at != '\n'; at++) {
    if (*at == '/' && !in_class) {
      resume_at(parser, (uint32_t)(skip_name(at + 1, end) - text));
      return;
    }
    if (*at == '[' || *at == ']') in_class = *at == '[';
    if (*at == '\\') at++;
  }
  ts_fail(parser);
}

void ts_template(Parser *parser, void (*substitution)(Parser *parser)) {
  const char *text = parser->text.data;
  for (uint32_t at = parser->token.end; at < parser->text.len; at++) {
    if (text[at] == '`') {
      resume_at(parser, at + 1);
      return;
    }
    if (text[at] == '\\') {
      at++;
    } else if (text[at] == '$' && text[at + 1] == '{') {
      resume_at(parser, at + 2);
      substitution(parser);
      if (!ts_at(parser, "}")) break;
      at = parser->token.start;
    }
  }
  ts_fail(parser);
}

void ts_semicolon(Parser *parser) {
  if (ts_accept(parser, ";") || ts_at(parser, "}") || parser->token.kind == TOKEN_END) return;
  if (!parser->token.after_newline) {
    ts_fail(parser);
    return;
  }
  // With a type erased, the next line could otherwise continue this one.
  Edit *last = parser->edits.count > 0 ? &vec_last(&parser->edits) : NULL;
  if (last && last->end == parser->previous_end && !last->text) last->text = ";";
}

void ts_fail(Parser *parser) {
  parser->failed = true;
  parser->token = (Token){TOKEN_END, parser->token.start, parser->token.start, false};
}

int ts_line(Parser *parser, uint32_t offset) {
  if (offset < parser->counted) parser->counted = (uint32_t)(parser->line = 0);
  parser->line += (int)str_count(str_drop(str_take(parser->text, offset), parser->counted), '\n');
  parser->counted = offset;
  return parser->line + 1;
}

void ts_refuse(Parser *parser, const char *why) {
  if (!parser->failed) {
    parser->source->refusal = why;
    parser->source->refusal_line = ts_line(parser, parser->token.start);
  }
  ts_fail(parser);
}

bool ts_descend(Parser *parser) {
  if (parser->depth == NESTING_MAX) ts_refuse(parser, "The code is nested more than 1000 deep");
  if (parser->failed) return false;
  parser->depth++;
  return true;
}

Mark ts_mark(const Parser *parser) {
  return (Mark){parser->token, parser->previous_end, parser->edits.count};
}

void ts_rewind(Parser *parser, Mark mark) {
  if (parser->source->refusal || work.interrupted || mark.token.kind == TOKEN_END) return;
  parser->failed = false;
  parser->token = mark.token;
  parser->previous_end = mark.previous_end;
  parser->edits.count = mark.edit_count;
}

static void add_edit(Parser *parser, uint32_t start, const char *text) {
  if (parser->failed) return;
  uint32_t end = MAX(start, parser->previous_end);
  // What was inserted just before the range stays.
  while (parser->edits.count > 0 && vec_last(&parser->edits).end > start) parser->edits.count--;
  vec_push(parser->heap, &parser->edits, (Edit){start, end, text});
}

void ts_edit_erase(Parser *parser, uint32_t start) { add_edit(parser, start, NULL); }

void ts_edit_replace(Parser *parser, uint32_t start, const char *format, ...) {
  Buf text = {.heap = parser->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&text, format, args);
  va_end(args);
  add_edit(parser, start, buf_cstr(&text));
}

bool ts_edit_erase_token(Parser *parser, const char *text) {
  uint32_t start = parser->token.start;
  if (!ts_accept(parser, text)) return false;
  ts_edit_erase(parser, start);
  return true;
}
