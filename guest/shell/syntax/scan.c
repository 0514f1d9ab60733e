// What lies between words: blanks, comments, here-documents and aliases. Also the parser's errors.
#include "lib/base/work.h"
#include "shell/syntax/parser.h"

// clang-format off
const uint8_t sh_char_classes[256] = {
    [0] = CHAR_ENDS_WORD, ['\t' ... '\n'] = CHAR_ENDS_WORD, [' '] = CHAR_ENDS_WORD,
    ['&'] = CHAR_ENDS_WORD, ['(' ... ')'] = CHAR_ENDS_WORD, [';' ... '<'] = CHAR_ENDS_WORD,
    ['>'] = CHAR_ENDS_WORD, ['|'] = CHAR_ENDS_WORD,
    [',' ... '.'] = CHAR_ORDINARY, ['0' ... '9'] = CHAR_ORDINARY, ['A' ... 'Z'] = CHAR_ORDINARY,
    ['_'] = CHAR_ORDINARY, ['a' ... 'z'] = CHAR_ORDINARY, [0x80 ... 0xFF] = CHAR_ORDINARY};
// clang-format on

size_t sh_ordinary_end(const Parser *parser, size_t ahead) {
  const unsigned char *rest = (const unsigned char *)parser->text.data + parser->at;
  size_t len = parser->text.len - parser->at;
  while (ahead < len && sh_char_classes[rest[ahead]] == CHAR_ORDINARY) ahead++;
  return ahead;
}

int sh_parser_line(Parser *parser) {
  if (parser->counted >= parser->at) return parser->line;
  parser->line += (int)str_count(parser_since(parser, parser->counted), '\n');
  parser->counted = parser->at;
  return parser->line;
}

void *sh_parser_fail(Parser *parser, const char *format, ...) {
  if (!parser->error) {
    Buf message = {.heap = &sh_heap};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    parser->error = sh_program_copy(parser->program, buf_view(&message)).data;
    parser->error_line = sh_parser_line(parser);
    buf_free(&message);
  }
  parser->at = parser->text.len;
  return NULL;
}

static Str next_token(const Parser *parser) {
  static const char *const operators[] = {";;&", "<<<", "&>>", ";;", ";&", "&&", "||",
                                          "|&",  "<<",  ">>",  "<&", ">&", "&>"};
  Str rest = parser_rest(parser);
  if (peek(parser) == '\n') return STR("newline");
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (str_starts(rest, str_from(operators[i]))) return str_from(operators[i]);
  size_t len = 0;
  while (!ends_word(peek_at(parser, len))) len++;
  return str_take(rest, MAX(len, 1u));
}

void *sh_parser_unexpected(Parser *parser) {
  if (parser->error) return NULL;
  if (!peek(parser)) {
    if (parser->substitutions) return sh_parser_unclosed(parser, parser->at, ')');
    if (!str_ends(parser->text, STR("\n"))) parser->line++;
    return sh_parser_fail(parser, "syntax error: unexpected end of file");
  }
  const char *newline = str_find_last(str_take(parser->text, parser->at), '\n');
  Str rest =
      newline ? str_drop(parser->text, (size_t)(newline + 1 - parser->text.data)) : parser->text;
  Str line = STR("");
  str_split(&rest, '\n', &line);
  parser->error_source = sh_program_copy(parser->program, str_take(line, 400));
  Str token = str_take(next_token(parser), 400);
  return sh_parser_fail(parser, "syntax error near unexpected token `%.*s'", STR_ARG(token));
}

void *sh_parser_unclosed(Parser *parser, size_t start, char closer) {
  if (parser->error) return NULL;
  parser->at = start;
  return sh_parser_fail(parser, "unexpected EOF while looking for matching `%c'", closer);
}

bool sh_parser_descend(Parser *parser) {
  if (++parser->depth > NESTING_MAX)
    sh_parser_fail(parser, "syntax error: nested deeper than the limit of %d", NESTING_MAX);
  if (work_interrupted(4)) sh_parser_fail(parser, "interrupted");
  return !parser->error;
}

Ast *sh_new_ast(Parser *parser, AstKind kind) {
  Ast *ast = PROGRAM_NEW(parser->program, Ast);
  ast->kind = (uint8_t)kind;
  ast->line = sh_parser_line(parser);
  return ast;
}

// Whether the byte at `at` could be part of an unquoted token. A # could start a comment.
static bool is_token_byte(Str text, size_t at) {
  char c = text.data[at];
  if (c == '#') return at > 0 && !ends_word((unsigned char)text.data[at - 1]);
  return c && !is_one_of(c, " \t\n\\'\"`");
}

// Where the next token that could be split starts. Only the last one of a line can be.
static size_t find_split_candidate(Str text, size_t at) {
  const char *newline = at < text.len ? memchr(text.data + at, '\n', text.len - at) : NULL;
  size_t end = newline ? (size_t)(newline - text.data) : text.len, start = end - 1;
  if (!newline || end == at || text.data[start] != '\\') return end + 1;
  while (start > at && is_token_byte(text, start - 1)) start--;
  return start == end - 1 ? end + 1 : start;
}

void sh_join_split_token(Parser *parser) {
  Str text = parser->text;
  parser->joined_to = find_split_candidate(text, parser->at);
  if (parser->joined_to > parser->at) return;
  size_t end = parser->at, breaks = 0;
  for (; end < text.len; end++) {
    if (is_token_byte(text, end)) continue;
    size_t next = end;
    while (str_starts(str_drop(text, next), STR("\\\n"))) next += 2;
    if (next == end || next == text.len) break;
    if (!is_token_byte(text, next) && text.data[next] != '#') break;
    breaks += (next - end) / 2;
    end = next;
  }
  parser->joined_to = end;
  if (breaks == 0) return;
  if (!parser->spliced) {
    work_spend((uint32_t)(text.len / 32));
    parser->spliced = sh_text(text);
    parser->text = text_view(parser->spliced);
  }
  char *bytes = (char *)parser->text.data;
  for (size_t from = end, to = end; from > parser->at; from--)
    if (bytes[from - 1] != '\\' && bytes[from - 1] != '\n') bytes[--to] = bytes[from - 1];
  while (breaks--) {
    bytes[parser->at++] = '\\';
    bytes[parser->at++] = '\n';
  }
}

static void skip_blanks(Parser *parser) {
  // Most calls find none.
  char first = parser->at < parser->text.len ? parser->text.data[parser->at] : '\0';
  if (first > '#' && first != '\\') return;
  for (;;) {
    int c = peek(parser);
    if (ascii_is_blank(c)) {
      parser->at++;
    } else if (c == '\\' && peek_at(parser, 1) == '\n') {
      parser->at += 2;
    } else if (c == '#') {
      while (peek(parser) && peek(parser) != '\n') parser->at++;
    } else {
      return;
    }
  }
}

void sh_skip_blanks(Parser *parser) {
  skip_blanks(parser);
  join_if_split(parser);
}

void sh_skip_newlines(Parser *parser) {
  for (sh_skip_blanks(parser); accept(parser, "\n"); sh_skip_blanks(parser))
    sh_read_documents(parser);
}

static bool ends_in_escape(Str line) {
  size_t count = 0;
  while (count < line.len && line.data[line.len - 1 - count] == '\\') count++;
  return count % 2 == 1;
}

// Appends the lines before the delimiter. False if the text ends first.
static bool read_document_lines(Parser *parser, const Redirect *redirect, bool raw, Buf *body) {
  Str delimiter = text_view(redirect->delimiter);
  while (peek(parser)) {
    while (redirect->kind == REDIRECT_HERE_TABS && peek(parser) == '\t') parser->at++;
    size_t line_start = body->len;
    Str rest = parser_rest(parser), line;
    if (parser->substitutions && str_starts(rest, delimiter) &&
        peek_at(parser, delimiter.len) == ')') {
      parser->at += delimiter.len;
      return true;
    }
    while (str_split(&rest, '\n', &line)) {
      buf_str(body, line);
      if (raw || !ends_in_escape(line)) break;
      body->len--;
    }
    parser->at = parser->text.len - rest.len;
    if (str_equal(str_drop(buf_view(body), line_start), delimiter)) {
      body->len = line_start;
      return true;
    }
    buf_byte(body, '\n');
  }
  return false;
}

// The same without copying, for the usual document. False to leave it to read_document_lines.
static bool find_plain_document(Parser *parser, const Redirect *redirect, bool raw, Str *body) {
  Str delimiter = text_view(redirect->delimiter), rest = parser_rest(parser);
  if (redirect->kind == REDIRECT_HERE_TABS) return false;
  for (Str line; str_split(&rest, '\n', &line);) {
    if (!raw && line.len && line.data[line.len - 1] == '\\') break;
    if (!str_starts(line, delimiter)) continue;
    if (line.len > delimiter.len && line.data[delimiter.len] == ')') break;
    if (line.len > delimiter.len) continue;
    *body = str_span(parser_rest(parser).data, line.data);
    parser->at = parser->text.len - rest.len;
    return true;
  }
  return false;
}

// A backslash before a newline only joins two lines.
static bool has_quoting(Str word) {
  for (size_t i = 0; i < word.len; i++)
    if (is_one_of(word.data[i], "'\"\\") && !str_starts(str_drop(word, i), STR("\\\n")))
      return true;
  return false;
}

static void read_document(Parser *parser, Redirect *redirect) {
  bool raw = has_quoting(redirect->target->source);
  Buf lines = {.heap = &sh_heap};
  Str body;
  bool is_plain = find_plain_document(parser, redirect, raw, &body);
  if (!is_plain) {
    if (!read_document_lines(parser, redirect, raw, &lines)) parser->unfinished = redirect;
    body = buf_view(&lines);
  }
  Word *word = NULL;
  if (!raw) {
    Parser inner = parser_within(parser, body);
    word = sh_parse_word(&inner, READ_DOCUMENT, 0);
    text_release(inner.spliced);
    if (inner.error) word = NULL;
  }
  if (!word) {
    word = PROGRAM_NEW(parser->program, Word);
    word->parts = PROGRAM_NEW(parser->program, Part);
    Text text = sh_program_text(parser->program, body);
    *word->parts = (Part){.kind = raw ? PART_TEXT : PART_BAD, .quoted = true, .text = text};
    word->source = text_view(text);
  } else if (is_plain && parser->text.data == parser->owner && body.len > parser->text.len / 2) {
    sh_program_keep(parser->program, text_retain(parser->owner));
    word->source = body;
  } else {
    word->source = sh_program_copy(parser->program, body);
  }
  redirect->body = word;
  buf_free(&lines);
}

void sh_read_documents(Parser *parser) {
  Redirect *redirect = parser->pending_documents;
  parser->pending_documents = NULL;
  for (; redirect; redirect = redirect->next_pending) read_document(parser, redirect);
}

Str sh_peek_plain(Parser *parser) {
  enum { LONGEST_KEYWORD = 8 };
  sh_skip_blanks(parser);
  size_t len = 0;
  while (len <= LONGEST_KEYWORD && !ends_word(peek_at(parser, len))) len++;
  if (len && peek_at(parser, len - 1) == '\\' && peek_at(parser, len) == '\n' &&
      ends_word(peek_at(parser, len + 1)))
    len--;
  return str_take(parser_rest(parser), len);
}

bool sh_accept_keyword(Parser *parser, const char *keyword) {
  sh_skip_blanks(parser);
  size_t start = parser->at;
  if (!accept(parser, keyword)) return false;
  while (accept(parser, "\\\n")) continue;
  if (ends_word(peek(parser))) return true;
  parser->at = start;
  return false;
}

const char *const sh_keywords[] = {"if",   "then", "else",     "elif",   "fi",    "case",
                                   "esac", "for",  "select",   "while",  "until", "do",
                                   "done", "in",   "function", "time",   "{",     "}",
                                   "!",    "[[",   "]]",       "coproc", NULL};

bool sh_is_keyword(Str word) {
  for (const char *const *keyword = sh_keywords; word.len && *keyword; keyword++)
    if (**keyword == word.data[0] && str_is(word, *keyword)) return true;
  return false;
}

bool sh_at_word(Parser *parser) {
  sh_skip_blanks(parser);
  int c = peek(parser);
  return !ends_word(c) || ((c == '<' || c == '>') && peek_at(parser, 1) == '(');
}

Word *sh_expect_word(Parser *parser) {
  sh_expand_following_alias(parser);
  if (sh_at_word(parser)) return sh_parse_word(parser, READ_WORD, TILDE_AT_START);
  if (!peek(parser)) sh_parser_fail(parser, "syntax error near unexpected token `newline'");
  sh_parser_unexpected(parser);
  return PROGRAM_NEW(parser->program, Word);
}

static bool alias_is_active(const Parser *parser, Str name) {
  for (const ActiveAlias *active = parser->active_aliases; active; active = active->next)
    if (parser->at < active->end && str_equal(name, text_view(active->name))) return true;
  return false;
}

// Replaces the next word in the text itself, so that offsets before it stay as they were.
bool sh_expand_alias(Parser *parser) {
  if (!parser->aliases) return false;
  sh_skip_blanks(parser);
  size_t len = 0;
  while (!ends_word(peek_at(parser, len))) len++;
  Str word = str_take(parser_rest(parser), len);
  if (len == 0 || alias_is_active(parser, word)) return false;
  Text name = sh_program_text(parser->program, word);
  Text value = table_get(parser->aliases, name);
  if (!value || work_interrupted((uint32_t)(parser->text.len / 32 + 10))) return false;

  size_t end = parser->at + text_len(value);
  for (ActiveAlias *active = parser->active_aliases; active; active = active->next)
    if (active->end > parser->at) active->end += text_len(value) - len;
  ActiveAlias *active = PROGRAM_NEW(parser->program, ActiveAlias);
  *active = (ActiveAlias){parser->active_aliases, name, end};
  parser->active_aliases = active;
  if (parser->alias_follows > parser->at) parser->alias_follows += text_len(value) - len;
  if (end > parser->at && ascii_is_blank(value[text_len(value) - 1])) parser->alias_follows = end;
  parser->line = sh_parser_line(parser) - (int)str_count(text_view(value), '\n');

  Text text = sh_text_append(sh_text(str_take(parser->text, parser->at)), text_view(value));
  text = sh_text_append(text, str_drop(parser_rest(parser), len));
  text_replace(&parser->spliced, text);
  parser->text = text_view(text);
  parser->joined_to = 0;
  return true;
}

bool sh_expand_following_alias(Parser *parser) {
  sh_skip_blanks(parser);
  if (!parser->alias_follows || parser->at < parser->alias_follows) return false;
  parser->alias_follows = 0;
  bool expanded = false;
  while (sh_expand_alias(parser)) expanded = true;
  return expanded;
}

static size_t find_closing(Str text, size_t open, int depth) {
  char opener = text.data[open];
  char closer = opener == '(' ? ')' : opener == '[' ? ']' : opener == '{' ? '}' : opener;
  size_t level = 1;
  if (depth > NESTING_MAX) return 0;
  for (size_t at = open + 1; at < text.len; at++) {
    char c = text.data[at];
    char next = at + 1 < text.len ? text.data[at + 1] : '\0';
    if (c == closer) {
      if (--level == 0) return at;
    } else if (opener == '\'') {
      continue;
    } else if (c == '\\') {
      at++;
    } else if (opener == '`') {
      continue;
    } else if (c == opener && c != '{') {
      level++;
    } else if (c == '$' && (next == '(' || next == '{') && next != (opener == '(' ? '(' : 0)) {
      if (!(at = find_closing(text, at + 1, depth + 1))) return 0;
    } else if (c == '`' || (opener != '"' && (c == '"' || c == '\''))) {
      if (!(at = find_closing(text, at, depth + 1))) return 0;
    }
  }
  return 0;
}

size_t sh_find_closing(Str text, size_t open) {
  size_t close = work.interrupted ? 0 : find_closing(text, open, 0);
  work_spend((uint32_t)(((close ? close : text.len) - open) / 8));
  return close;
}

bool sh_accept_arith(Parser *parser, Str *inside) {
  if (peek(parser) != '(' || peek_at(parser, 1) != '(') return false;
  size_t close = sh_find_closing(parser->text, parser->at + 1);
  if (!close) return false;
  size_t second = close + 1;
  while (str_starts(str_drop(parser->text, second), STR("\\\n"))) second += 2;
  if (peek_at(parser, second - parser->at) != ')') return false;
  *inside = str_span(parser->text.data + parser->at + 2, parser->text.data + close);
  sh_parser_line(parser);
  parser->at = second + 1;
  return true;
}
