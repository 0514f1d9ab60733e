// Simple commands: assignments, words and redirections.
#include "lib/text/escape.h"
#include "shell/syntax/parser.h"

const char *const sh_redirect_operators[REDIRECT_KINDS] = {"<",  ">",  ">|",  ">>",  "<>", "<&",
                                                           ">&", "&>", "&>>", "<<<", "<<", "<<-"};

static Text unquote_delimiter(Parser *parser, Str source) {
  Buf text = {.heap = &sh_heap};
  char quote = 0;
  for (size_t i = 0; i < source.len; i++) {
    char c = source.data[i], next = i + 1 < source.len ? source.data[i + 1] : '\0';
    if (c == '\\' && next && (!quote || (quote == '"' && is_one_of(next, "$`\\\"\n")))) {
      if (source.data[++i] != '\n') buf_byte(&text, next);
    } else if (quote == '$' && c != '\'') {
      if (c == '\\')
        i += escape_one(&text, str_drop(source, i), ESCAPE_ANSI_C) - 1;
      else
        buf_byte(&text, c);
    } else if (!quote && c == '$' && (next == '\'' || next == '"')) {
      quote = source.data[++i] == '"' ? '"' : '$';
    } else if (quote ? c == quote || quote == '$' : c == '\'' || c == '"') {
      quote = quote ? '\0' : c;
    } else {
      buf_byte(&text, c);
    }
  }
  Text delimiter = sh_program_text(parser->program, buf_view(&text));
  buf_free(&text);
  return delimiter;
}

// [number | "{" name "}"] operator word. NULL if there is none.
Redirect *sh_parse_redirect(Parser *parser) {
  sh_skip_blanks(parser);
  Str rest = parser_rest(parser);
  size_t len = 0;
  int64_t fd = -1;
  while (ascii_is_digit(peek_at(parser, len))) len++;
  if (len && (!str_to_int(str_take(rest, len), &fd) || fd > INT32_MAX)) return NULL;
  if (peek(parser) == '{') {
    len = sh_name_length(str_drop(rest, 1)) + 2;
    size_t close = peek_at(parser, len - 1) == '[' ? sh_find_closing(rest, len - 1) : 0;
    if (close) len = close + 2;
    if (len == 2 || peek_at(parser, len - 1) != '}') return NULL;
  }
  int c = peek_at(parser, len);
  if (c != '<' && c != '>' && (c != '&' || len)) return NULL;
  if (peek_at(parser, len + 1) == '(') return NULL;
  int kind = -1;
  size_t longest = 0;
  for (int i = 0; i < REDIRECT_KINDS; i++) {
    Str symbol = str_from(sh_redirect_operators[i]);
    if (symbol.len <= longest || !str_starts(str_drop(rest, len), symbol)) continue;
    kind = i;
    longest = symbol.len;
  }
  if (kind < 0) return NULL;

  Redirect *redirect = PROGRAM_NEW(parser->program, Redirect);
  redirect->kind = (RedirectKind)kind;
  redirect->fd = fd >= 0 ? (int)fd : redirect_default_fd(redirect->kind);
  if (len && fd < 0)
    redirect->variable = sh_program_text(parser->program, (Str){rest.data + 1, len - 2});
  parser->at += len + longest;
  redirect->target = sh_expect_word(parser);
  if (kind >= REDIRECT_HERE) {
    redirect->delimiter = unquote_delimiter(parser, redirect->target->source);
    redirect->body = PROGRAM_NEW(parser->program, Word);
    Redirect **tail = &parser->pending_documents;
    while (*tail) tail = &(*tail)->next_pending;
    *tail = redirect;
  }
  return redirect;
}

// The length of ["[" subscript "]"] ["+"] "=" after a name of `name_len` bytes, with it; or 0.
static size_t assignment_length(const Parser *parser, size_t name_len) {
  size_t len = name_len;
  if (peek_at(parser, len) == '[') {
    len = sh_find_closing(parser_rest(parser), len);
    if (len++ == 0) return 0;
  }
  if (peek_at(parser, len) == '+') len++;
  return peek_at(parser, len) == '=' ? len + 1 : 0;
}

static Assign *parse_assignment(Parser *parser, size_t name_len, size_t len) {
  Assign *assign = PROGRAM_NEW(parser->program, Assign);
  size_t start = parser->at;
  Str left = str_take(parser_rest(parser), len - 1);
  assign->append = str_ends(left, STR("+"));
  left.len -= assign->append;
  if (name_len) assign->name = sh_program_text(parser->program, str_take(left, name_len));
  parser->at += len;
  if (left.len > name_len) {
    Str subscript = {left.data + name_len + 1, left.len - name_len - 2};
    assign->subscript = sh_parse_word_in(parser, subscript, READ_TEXT, TILDE_AT_START);
  }
  if (name_len && peek(parser) == '(') {
    assign->compound = true;
    assign->items = sh_parse_array_items(parser);
    if (!ends_word(peek(parser)) && peek(parser) != '#') sh_parser_unexpected(parser);
  } else {
    bool outer = parser->in_assignment;
    parser->in_assignment = true;
    assign->value = sh_parse_word(parser, READ_WORD, TILDE_AT_START | TILDE_AFTER_COLON);
    parser->in_assignment = outer;
  }
  if (!parser->error)
    assign->source = sh_program_copy(parser->program, parser_since(parser, start));
  return assign;
}

Assign *sh_parse_array_items(Parser *parser) {
  Assign *items = NULL, **tail = &items;
  size_t start = parser->at++;
  for (sh_skip_newlines(parser); sh_at_word(parser); sh_skip_newlines(parser)) {
    size_t len = peek(parser) == '[' ? assignment_length(parser, 0) : 0;
    if (len) {
      *tail = parse_assignment(parser, 0, len);
    } else {
      *tail = PROGRAM_NEW(parser->program, Assign);
      (*tail)->value = sh_expect_word(parser);
      (*tail)->source = (*tail)->value->source;
    }
    tail = &(*tail)->next;
  }
  if (!peek(parser)) return sh_parser_unclosed(parser, start, ')');
  return accept(parser, ")") ? items : sh_parser_unexpected(parser);
}

typedef enum { TAKES_WORDS, TAKES_ASSIGNMENTS, TAKES_ARRAY_TEXT } ArgumentStyle;

static ArgumentStyle argument_style(const Word *command) {
  static const char declarers[][9] = {"declare", "local", "export", "readonly", "typeset", "alias"};
  Text name = word_literal(command);
  if (!name) return TAKES_WORDS;
  for (size_t i = 0; i < COUNT_OF(declarers); i++)
    if (name[0] == declarers[i][0] && strcmp(name, declarers[i]) == 0) return TAKES_ASSIGNMENTS;
  return strcmp(name, "eval") == 0 || strcmp(name, "let") == 0 ? TAKES_ARRAY_TEXT : TAKES_WORDS;
}

static Word *parse_argument(Parser *parser, ArgumentStyle style, size_t name_len, size_t len) {
  if (len == 0) return sh_parse_word(parser, READ_WORD, TILDE_AT_START);
  if (style == TAKES_WORDS || peek_at(parser, len) != '(') {
    Word *word = sh_parse_word(parser, READ_WORD, TILDE_AFTER_EQUALS | TILDE_AFTER_COLON);
    word->assignment = style == TAKES_ASSIGNMENTS;
    return word;
  }
  size_t start = parser->at;
  if (style == TAKES_ARRAY_TEXT) {
    size_t close = sh_find_closing(parser->text, start + len);
    parser->at = close ? close + 1 : start + len;
    while (!ends_word(peek(parser))) parser->at++;
    Word *word = sh_parse_word_in(parser, parser_since(parser, start), READ_TEXT, 0);
    word->assignment = true;
    return word;
  }
  Word *word = PROGRAM_NEW(parser->program, Word);
  word->compound = parse_assignment(parser, name_len, len);
  word->source = word->compound->source;
  return word;
}

// {assignment | redirection} {word | redirection}, or name "(" ")" body
Ast *sh_parse_simple(Parser *parser) {
  Ast *command = sh_new_ast(parser, AST_SIMPLE);
  Assign **assigns = &command->assigns;
  Word **words = &command->words;
  Redirect **redirects = &command->redirects;
  ArgumentStyle style = TAKES_WORDS;
  for (int count = 0;; count++) {
    // Bash numbers a command by where its reader stands once it has looked past the first word.
    if (count == 1 || (count == 2 && command->words && !command->assigns))
      command->line = sh_parser_line(parser);
    if ((*redirects = sh_parse_redirect(parser))) {
      redirects = &(*redirects)->next;
      continue;
    }
    if (!sh_at_word(parser)) break;
    size_t name_len = sh_name_length(parser_rest(parser));
    size_t len = name_len ? assignment_length(parser, name_len) : 0;
    if (len && !command->words) {
      *assigns = parse_assignment(parser, name_len, len);
      assigns = &(*assigns)->next;
      continue;
    }
    if (sh_expand_following_alias(parser) || (!command->words && sh_expand_alias(parser))) continue;
    *words = parse_argument(parser, style, name_len, len);
    if (*words == command->words) style = argument_style(*words);
    words = &(*words)->next;
  }
  parser->alias_follows = 0;
  bool has_prefix = command->assigns || command->redirects;
  if (!command->words) return has_prefix ? command : sh_parser_unexpected(parser);
  if (peek(parser) != '(') return command;
  if (has_prefix || command->words->next) return sh_parser_unexpected(parser);
  parser->at++;
  sh_skip_blanks(parser);
  if (!accept(parser, ")")) return sh_parser_unexpected(parser);
  return sh_parse_function(parser, sh_program_text(parser->program, command->words->source));
}
