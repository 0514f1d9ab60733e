// Words: quoting, and where each expansion starts and ends.
#include "lib/base/simd.h"
#include "lib/text/escape.h"
#include "shell/syntax/parser.h"

typedef struct {
  Parser *parser;
  Word *word;
  Part **tail;
  Buf text; // not yet made into a part
  bool has_text, quoted, has_open_bracket;
} Builder;

static void read_parts(Builder *builder, ReadMode mode, unsigned tilde);

static Part *append_part(Builder *builder, PartKind kind, bool quoted) {
  Part *part = PROGRAM_NEW(builder->parser->program, Part);
  part->kind = (uint8_t)kind;
  part->quoted = quoted;
  *builder->tail = part;
  builder->tail = &part->next;
  return part;
}

static void flush_text(Builder *builder) {
  if (!builder->has_text) return;
  append_part(builder, PART_TEXT, builder->quoted)->text =
      sh_program_text(builder->parser->program, buf_view(&builder->text));
  builder->text.len = 0;
  builder->has_text = false;
}

static Part *add_part(Builder *builder, PartKind kind, bool quoted) {
  flush_text(builder);
  return append_part(builder, kind, quoted);
}

static void add_text(Builder *builder, Str text, bool quoted) {
  if (builder->quoted != quoted) flush_text(builder);
  builder->quoted = quoted;
  builder->has_text = true;
  buf_str(&builder->text, text);
}

static void take_text(Builder *builder, size_t len, bool quoted) {
  Str text = str_take(parser_rest(builder->parser), len);
  add_text(builder, text, quoted);
  builder->parser->at += text.len;
}

// '...' and $'...', from the opening quote
static void read_single_quoted(Builder *builder, bool escapes) {
  Parser *parser = builder->parser;
  size_t len = 1;
  while (peek_at(parser, len) && peek_at(parser, len) != '\'')
    len += escapes && peek_at(parser, len) == '\\' ? 2 : 1;
  if (!peek_at(parser, len)) {
    sh_parser_unclosed(parser, parser->at, '\'');
    return;
  }
  Str inside = {parser_rest(parser).data + 1, len - 1};
  parser->at += len + 1;
  add_text(builder, escapes ? STR("") : inside, true);
  if (!escapes) return;
  escape_expand(&builder->text, inside, ESCAPE_ANSI_C);
  builder->text.len = strlen(buf_cstr(&builder->text));
}

static bool names_list(const Part *part) {
  return part->kind == PART_PARAM && (part->param->all == '@' || part->param->name[0] == '@');
}

static void mark_beside_list(Part *parts) {
  const Part *list = parts;
  while (list && (!names_list(list) || list->param->kind == PARAM_LENGTH)) list = list->next;
  for (Part *part = parts; list && part; part = part->next)
    part->beside_list = part->kind == PART_PARAM ? !names_list(part) && !part->param->indirect
                                                 : part->kind != PART_TEXT;
}

static void read_double_quoted(Builder *builder) {
  Parser *parser = builder->parser;
  size_t start = parser->at++;
  if (peek(parser) == '"') add_text(builder, STR(""), true);
  Part **first = builder->tail;
  read_parts(builder, READ_QUOTED, 0);
  if (!accept(parser, "\"")) sh_parser_unclosed(parser, start, '"');
  if (!parser->error) mark_beside_list(*first);
}

// `<file` is special, which the compiler can only see in a tree.
static void parse_early(const Parser *parser, Part *part) {
  Parser inner = parser_within(parser, text_view(part->text));
  Ast *body = sh_parse_line(&inner);
  if (body && !peek(&inner)) {
    part->kind = PART_COMMAND;
    part->body = body;
  }
  text_release(inner.spliced);
}

static void read_backquoted(Builder *builder, bool quoted, bool in_double_quotes) {
  Parser *parser = builder->parser;
  size_t start = parser->at++;
  Part *part = add_part(builder, PART_BACKQUOTE, quoted);
  for (; peek(parser) && peek(parser) != '`'; parser->at++) {
    int next = peek_at(parser, 1);
    if (peek(parser) == '\\' && is_one_of(next, in_double_quotes ? "$`\\\"" : "$`\\")) parser->at++;
    buf_byte(&builder->text, (char)peek(parser));
  }
  part->text = sh_program_text(parser->program, buf_view(&builder->text));
  builder->text.len = 0;
  if (str_starts(str_trim(text_view(part->text)), STR("<"))) parse_early(parser, part);
  if (!accept(parser, "`")) sh_parser_unclosed(parser, start, '`');
}

// "(" list ")"
static void read_commands(Builder *builder, PartKind kind, bool quoted) {
  Parser *parser = builder->parser;
  Redirect *outer_documents = parser->pending_documents;
  parser->pending_documents = NULL;
  parser->substitutions++;
  parser->at++;
  Part *part = add_part(builder, kind, quoted);
  part->body = sh_parse_list(parser);
  if (!accept(parser, ")")) sh_parser_unexpected(parser);
  parser->substitutions--;
  Redirect **tail = &parser->pending_documents;
  while (*tail) tail = &(*tail)->next_pending;
  *tail = outer_documents;
}

static void read_braced(Builder *builder, bool quoted) {
  Parser *parser = builder->parser;
  size_t open = parser->at++;
  Part *part = add_part(builder, PART_PARAM, quoted);
  part->param = sh_parse_param(parser, quoted);
  if (parser->error || (part->param && accept(parser, "}"))) return;
  size_t close = sh_find_closing(parser->text, open);
  if (!close) {
    sh_parser_unclosed(parser, open, '}');
    return;
  }
  parser->at = close + 1;
  part->kind = PART_BAD;
  part->text = sh_program_text(parser->program, parser_since(parser, open - 1));
}

static void add_arith(Builder *builder, Str inside, bool quoted) {
  Part *part = add_part(builder, PART_ARITH, quoted);
  part->word = sh_parse_word_in(builder->parser, inside, READ_ARITH, 0);
}

static void add_name(Builder *builder, Str name, bool quoted) {
  Param *param = PROGRAM_NEW(builder->parser->program, Param);
  param->name = sh_program_text(builder->parser->program, name);
  add_part(builder, PART_PARAM, quoted)->param = param;
}

static void read_dollar(Builder *builder, ReadMode mode) {
  Parser *parser = builder->parser;
  bool quoted = mode >= READ_QUOTED;
  bool has_quotes = !quoted || mode == READ_QUOTED_OPERAND;
  join_if_split(parser);
  parser->at++;
  while (accept(parser, "\\\n")) continue;
  int c = peek(parser);
  size_t len = sh_name_length(parser_rest(parser)), close;
  Str inside;
  if (mode == READ_DOCUMENT && (accept(parser, "*") || accept(parser, "{*}"))) {
    // Here bash joins these by spaces, as it does $@.
    add_name(builder, STR("@"), quoted);
  } else if (len || ascii_is_digit(c) || is_one_of(c, "@*#?-$!")) {
    add_name(builder, str_take(parser_rest(parser), MAX(len, 1u)), quoted);
    parser->at += MAX(len, 1u);
  } else if (c == '{') {
    read_braced(builder, quoted);
  } else if (sh_accept_arith(parser, &inside)) {
    add_arith(builder, inside, quoted);
  } else if (c == '(') {
    read_commands(builder, PART_COMMAND, quoted);
  } else if (c == '[' && (close = sh_find_closing(parser->text, parser->at))) {
    inside = str_drop(str_take(parser->text, close), parser->at + 1);
    parser->at = close + 1;
    add_arith(builder, inside, quoted);
  } else if (c == '\'' && has_quotes) {
    read_single_quoted(builder, true);
  } else if (c == '"' && has_quotes) {
    read_double_quoted(builder);
  } else {
    add_text(builder, STR("$"), quoted);
  }
}

static void read_backslash(Builder *builder, ReadMode mode) {
  Parser *parser = builder->parser;
  if (accept(parser, "\\\n")) return;
  int next = peek_at(parser, 1);
  const char *special = mode == READ_DOCUMENT         ? "$`\\"
                        : mode == READ_QUOTED_OPERAND ? "$`\\\"}"
                                                      : "$`\\\"";
  if (next && (mode < READ_QUOTED || is_one_of(next, special))) {
    parser->at++;
    take_text(builder, 1, true);
  } else {
    take_text(builder, 2, true);
  }
}

static void read_tilde(Builder *builder, ReadMode mode) {
  Parser *parser = builder->parser;
  if (peek(parser) != '~') return;
  size_t len = 1;
  while (ascii_is_word(peek_at(parser, len)) || is_one_of(peek_at(parser, len), "+-.")) len++;
  int next = peek_at(parser, len);
  bool in_braces = mode == READ_OPERAND || mode == READ_PATTERN;
  if (next != '/' && next != ':' && !(in_braces ? next == '}' : ends_word(next))) return;
  Str user = str_drop(str_take(parser_rest(parser), len), 1);
  add_part(builder, PART_TILDE, false)->text = sh_program_text(parser->program, user);
  parser->at += len;
}

// In arithmetic, a subscript is left for the evaluator to expand, so that a key may hold any
// character. One that runs a command is expanded first, since the evaluator cannot pause.
static size_t deferred_subscript_length(Builder *builder) {
  const Parser *parser = builder->parser;
  if (builder->has_open_bracket || parser->at == 0 ||
      !ascii_is_word(parser->text.data[parser->at - 1]))
    return 0;
  size_t close = sh_find_closing(parser->text, parser->at);
  builder->has_open_bracket = !close;
  if (!close) return 0;
  Str subscript = str_take(parser_rest(parser), close + 1 - parser->at);
  return str_find(subscript, STR("$(")) || str_find(subscript, STR("`")) ? 0 : subscript.len;
}

// `groups` counts the parentheses of a pattern, inside which nothing ends the word.
static bool ends_unquoted(Parser *parser, ReadMode mode, int *groups) {
  int c = peek(parser);
  if (mode == READ_TEXT) return false;
  if (mode == READ_OPERAND) return c == '}';
  if (mode == READ_PATTERN) return c == '}' || c == '/';
  if (!ends_word(c)) return false;
  if (c == '(') {
    bool extended =
        parser->extglob && parser->at > 0 && is_one_of(parser->text.data[parser->at - 1], "?*+@!");
    if (!*groups && !extended && mode != READ_REGEX) return true;
    ++*groups;
    return false;
  }
  if (*groups == 0) return !(c == '|' && mode == READ_REGEX);
  if (c == ')') --*groups;
  return false;
}

static void read_unquoted(Builder *builder, ReadMode mode, unsigned tilde) {
  Parser *parser = builder->parser;
  size_t start = parser->at;
  int groups = 0;
  if (tilde & TILDE_AT_START) read_tilde(builder, mode);
  for (int c; (c = peek(parser));) {
    if (sh_char_classes[c] == CHAR_ORDINARY) {
      take_text(builder, sh_ordinary_end(parser, 1), false);
    } else if (c == '\\') {
      read_backslash(builder, mode);
    } else if (c == '\'') {
      read_single_quoted(builder, false);
    } else if (c == '"') {
      read_double_quoted(builder);
    } else if (c == '$') {
      read_dollar(builder, mode);
    } else if (c == '`') {
      read_backquoted(builder, false, false);
    } else if ((c == '<' || c == '>') && peek_at(parser, 1) == '(' &&
               (mode == READ_WORD || mode == READ_OPERAND)) {
      parser->at++;
      read_commands(builder, c == '<' ? PART_READ_FROM : PART_WRITE_TO, true);
    } else if (ends_unquoted(parser, mode, &groups)) {
      return;
    } else {
      take_text(builder, 1, false);
      if (c == '{') builder->word->braces = true;
      if (c == ':' && tilde & TILDE_AFTER_COLON) read_tilde(builder, mode);
      if (c == '=' && tilde & TILDE_AFTER_EQUALS) {
        tilde &= ~(unsigned)TILDE_AFTER_EQUALS;
        read_tilde(builder, mode);
      }
    }
  }
  if (groups) sh_parser_unclosed(parser, start, ')');
}

// Where the text from `ahead` on ends: at something that may be special in this mode.
static size_t quoted_text_end(const Parser *parser, size_t ahead, ReadMode mode) {
  Str rest = parser_rest(parser);
  uint8_t quote = mode == READ_DOCUMENT ? '$' : '"';
  for (; (mode == READ_DOCUMENT || mode == READ_QUOTED) && ahead + 16 <= rest.len; ahead += 16) {
    Bytes16 bytes = simd_load(rest.data + ahead);
    uint32_t hits =
        simd_mask((Test16)((bytes == '$') | (bytes == '`') | (bytes == '\\') | (bytes == quote)));
    if (hits) return ahead + (size_t)__builtin_ctz(hits);
  }
  while (peek_at(parser, ahead = sh_ordinary_end(parser, ahead)) == ' ') ahead++;
  return ahead;
}

static void read_quoted(Builder *builder, ReadMode mode) {
  Parser *parser = builder->parser;
  bool in_single_quotes = false; // which stay in "${x-'...'}", but hide a }
  for (int c; (c = peek(parser));) {
    if (c == '\\') {
      read_backslash(builder, mode);
    } else if (c == '$') {
      read_dollar(builder, in_single_quotes ? READ_QUOTED : mode);
    } else if (c == '`') {
      read_backquoted(builder, true, mode == READ_QUOTED);
    } else if (c == '"' && mode != READ_DOCUMENT) {
      if (mode == READ_QUOTED) return;
      if (in_single_quotes) {
        parser->at++;
      } else {
        read_double_quoted(builder);
      }
    } else if (c == '}' && mode == READ_QUOTED_OPERAND && !in_single_quotes) {
      return;
    } else {
      if (c == '\'' && mode == READ_QUOTED_OPERAND) in_single_quotes = !in_single_quotes;
      size_t len = c == '[' && mode == READ_ARITH ? deferred_subscript_length(builder) : 0;
      take_text(builder, quoted_text_end(parser, MAX(len, 1u), mode), true);
    }
  }
}

static void read_parts(Builder *builder, ReadMode mode, unsigned tilde) {
  if (mode >= READ_QUOTED) {
    read_quoted(builder, mode);
  } else {
    read_unquoted(builder, mode, tilde);
  }
}

Word *sh_parse_word(Parser *parser, ReadMode mode, unsigned tilde) {
  Word *word = PROGRAM_NEW(parser->program, Word);
  Builder builder = {parser, word, &word->parts, .text = {.heap = &sh_heap}};
  size_t start = parser->at, len = mode == READ_WORD ? sh_ordinary_end(parser, 0) : 0;
  if (len && is_one_of(peek_at(parser, len), " \n;")) {
    parser->at += len;
    Text text = sh_program_text(parser->program, parser_since(parser, start));
    append_part(&builder, PART_TEXT, false)->text = text;
    word->source = text_view(text);
    return word;
  }
  if (sh_parser_descend(parser)) read_parts(&builder, mode, tilde);
  parser->depth--;
  flush_text(&builder);
  buf_free(&builder.text);
  if (!parser->error && mode != READ_DOCUMENT)
    word->source = sh_program_copy(parser->program, parser_since(parser, start));
  return word;
}

Word *sh_parse_word_in(Parser *parser, Str text, ReadMode mode, unsigned tilde) {
  Parser inner = parser_within(parser, text);
  Word *word = sh_parse_word(&inner, mode, tilde);
  text_release(inner.spliced);
  if (inner.error) sh_parser_fail(parser, "%s", inner.error);
  return word;
}
