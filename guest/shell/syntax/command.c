// Lists, pipelines and compound commands.
#include "shell/syntax/parser.h"

static Ast *parse_command(Parser *parser);

static void expect_keyword(Parser *parser, const char *keyword) {
  if (!sh_accept_keyword(parser, keyword)) sh_parser_unexpected(parser);
}

static Ast *wrap(Parser *parser, AstKind kind, Ast *body) {
  Ast *ast = sh_new_ast(parser, kind);
  ast->body = body;
  if (body) ast->line = body->line;
  return ast;
}

static Ast *parse_body(Parser *parser) {
  Ast *list = sh_parse_list(parser);
  return list ? list : sh_parser_unexpected(parser);
}

// "if" list "then" list {"elif" list "then" list} ["else" list] "fi"
static void parse_if(Parser *parser, Ast *command) {
  Ast **tail = &command->body;
  do {
    *tail = sh_new_ast(parser, AST_BRANCH);
    (*tail)->test = parse_body(parser);
    expect_keyword(parser, "then");
    (*tail)->body = parse_body(parser);
    tail = &(*tail)->next;
  } while (sh_accept_keyword(parser, "elif"));
  if (sh_accept_keyword(parser, "else")) *tail = wrap(parser, AST_BRANCH, parse_body(parser));
  expect_keyword(parser, "fi");
}

// "do" list "done" | "{" list "}"
static Ast *parse_loop_body(Parser *parser) {
  sh_skip_newlines(parser);
  bool braces = sh_accept_keyword(parser, "{");
  if (!braces) expect_keyword(parser, "do");
  Ast *body = parse_body(parser);
  expect_keyword(parser, braces ? "}" : "done");
  return body;
}

// ("while" | "until") list "do" list "done"
static void parse_while(Parser *parser, Ast *command) {
  command->test = parse_body(parser);
  command->body = parse_loop_body(parser);
}

// expression ";" expression ";" expression
static void parse_arith_header(Parser *parser, Ast *command, Str rest) {
  Word **tail = &command->words;
  command->kind = AST_ARITH_FOR;
  for (int i = 0; i < 3; i++) {
    size_t len = 0;
    for (; len < rest.len && rest.data[len] != ';'; len++)
      if (is_one_of(rest.data[len], "({\"`")) len = MAX(len, sh_find_closing(rest, len));
    if ((len == rest.len) != (i == 2)) {
      sh_parser_fail(parser, "syntax error: for ((...)) needs three arithmetic expressions");
      return;
    }
    *tail = sh_parse_word_in(parser, str_trim(str_take(rest, len)), READ_ARITH, 0);
    tail = &(*tail)->next;
    if (i < 2) rest = str_drop(rest, len + 1);
  }
}

// ("for" | "select") name ["in" words] [";"] body | "for" "((" header "))" [";"] body
static void parse_for(Parser *parser, Ast *command) {
  Str header;
  sh_skip_blanks(parser);
  if (command->kind == AST_FOR && sh_accept_arith(parser, &header)) {
    parse_arith_header(parser, command, header);
  } else {
    command->name = sh_program_text(parser->program, sh_expect_word(parser)->source);
    sh_skip_newlines(parser);
    sh_expand_following_alias(parser);
    if (sh_accept_keyword(parser, "in")) {
      for (Word **tail = &command->words; sh_at_word(parser); tail = &(*tail)->next)
        *tail = sh_expect_word(parser);
    } else {
      command->words = sh_parse_word_in(parser, STR("\"$@\""), READ_WORD, 0);
    }
  }
  sh_skip_blanks(parser);
  accept(parser, ";");
  command->body = parse_loop_body(parser);
}

// "case" word "in" {["("] word {"|" word} ")" list (";;" | ";&" | ";;&")} "esac"
static void parse_case(Parser *parser, Ast *command) {
  command->words = sh_expect_word(parser);
  sh_skip_newlines(parser);
  expect_keyword(parser, "in");
  for (Ast **tail = &command->body; !parser->error; tail = &(*tail)->next) {
    sh_skip_newlines(parser);
    if (sh_accept_keyword(parser, "esac")) return;
    if (!peek(parser)) break;
    Ast *clause = *tail = sh_new_ast(parser, AST_CLAUSE);
    accept(parser, "(");
    Word **patterns = &clause->words;
    do {
      *patterns = sh_expect_word(parser);
      patterns = &(*patterns)->next;
      sh_skip_blanks(parser);
    } while (accept(parser, "|"));
    if (!accept(parser, ")")) sh_parser_unexpected(parser);
    clause->body = sh_parse_list(parser);
    clause->variant = accept(parser, ";;&") ? '|' : accept(parser, ";&") ? '&' : ';';
    if (clause->variant == ';' && !accept(parser, ";;")) break;
  }
  expect_keyword(parser, "esac");
}

// "{" list "}"
static void parse_group(Parser *parser, Ast *command) {
  command->body = parse_body(parser);
  expect_keyword(parser, "}");
}

// "[[" condition "]]"
static void parse_brackets(Parser *parser, Ast *command) {
  command->body = sh_parse_condition(parser);
  expect_keyword(parser, "]]");
}

// "((" expression "))" | "(" list ")"
static Ast *parse_parentheses(Parser *parser) {
  Ast *command = sh_new_ast(parser, AST_SUBSHELL);
  Str inside;
  if (sh_accept_arith(parser, &inside)) {
    command->kind = AST_ARITH;
    command->words = sh_parse_word_in(parser, inside, READ_ARITH, 0);
    return command;
  }
  parser->at++;
  command->body = parse_body(parser);
  if (!accept(parser, ")")) sh_parser_unexpected(parser);
  return command;
}

static const struct {
  char keyword[7];
  uint8_t kind;
  void (*parse)(Parser *parser, Ast *command);
} compounds[] = {{"if", AST_IF, parse_if},          {"for", AST_FOR, parse_for},
                 {"while", AST_WHILE, parse_while}, {"until", AST_UNTIL, parse_while},
                 {"case", AST_CASE, parse_case},    {"select", AST_SELECT, parse_for},
                 {"{", AST_GROUP, parse_group},     {"[[", AST_CONDITION, parse_brackets}};

// A compound command and its redirections. NULL if none starts here.
static Ast *parse_compound(Parser *parser) {
  sh_skip_blanks(parser);
  int first = peek(parser);
  Ast *command = first == '(' ? parse_parentheses(parser) : NULL;
  for (size_t i = 0; !command && i < COUNT_OF(compounds); i++) {
    if (compounds[i].keyword[0] != first || !sh_accept_keyword(parser, compounds[i].keyword))
      continue;
    command = sh_new_ast(parser, compounds[i].kind);
    compounds[i].parse(parser, command);
  }
  if (!command) return NULL;
  for (Redirect **tail = &command->redirects; (*tail = sh_parse_redirect(parser));)
    tail = &(*tail)->next;
  return command;
}

Ast *sh_parse_function(Parser *parser, Text name) {
  Ast *function = sh_new_ast(parser, AST_FUNCTION);
  function->name = name;
  sh_skip_newlines(parser);
  function->body = parse_compound(parser);
  return function->body ? function : sh_parser_unexpected(parser);
}

// "function" name ["(" ")"] compound
static Ast *parse_function_keyword(Parser *parser) {
  Text name = sh_program_text(parser->program, sh_expect_word(parser)->source);
  sh_skip_blanks(parser);
  size_t start = parser->at;
  if (accept(parser, "(")) {
    sh_skip_blanks(parser);
    if (!accept(parser, ")")) parser->at = start;
  }
  return sh_parse_function(parser, name);
}

// "coproc" ([name] compound | simple)
static Ast *parse_coprocess(Parser *parser) {
  Ast *command = sh_new_ast(parser, AST_COPROCESS);
  command->name = sh_program_text(parser->program, STR("COPROC"));
  if ((command->body = parse_compound(parser))) return command;
  size_t start = parser->at;
  parser->at += sh_name_length(parser_rest(parser));
  Text name = sh_program_text(parser->program, parser_since(parser, start));
  if (ascii_is_blank(peek(parser)) && (command->body = parse_compound(parser))) {
    command->name = name;
  } else if (!parser->error) {
    parser->at = start;
    command->body = sh_parse_simple(parser);
  }
  return command;
}

// Says whether there was an alias.
static bool expand_aliases(Parser *parser) {
  bool expanded = false;
  while (parser->aliases && !sh_is_keyword(sh_peek_plain(parser)) && sh_expand_alias(parser))
    expanded = true;
  return expanded;
}

static Ast *parse_any_command(Parser *parser) {
  expand_aliases(parser);
  Str word = sh_peek_plain(parser);
  if (peek(parser) != '(' && (!sh_is_keyword(word) || str_is(word, "time")))
    return sh_parse_simple(parser);
  if (parser->extglob && str_starts(parser_rest(parser), STR("!("))) return sh_parse_simple(parser);
  if (sh_accept_keyword(parser, "function")) return parse_function_keyword(parser);
  if (sh_accept_keyword(parser, "coproc")) return parse_coprocess(parser);
  Ast *command = parse_compound(parser);
  return command ? command : sh_parser_unexpected(parser);
}

// Never NULL, even after an error.
static Ast *parse_command(Parser *parser) {
  Ast *command = sh_parser_descend(parser) ? parse_any_command(parser) : NULL;
  parser->depth--;
  return command ? command : sh_new_ast(parser, AST_SIMPLE);
}

static void redirect_errors_to_output(Parser *parser, Ast *command) {
  Redirect **tail = &command->redirects;
  while (*tail) tail = &(*tail)->next;
  *tail = PROGRAM_NEW(parser->program, Redirect);
  **tail = (Redirect){.kind = REDIRECT_COPY_OUT,
                      .fd = 2,
                      .target = sh_parse_word_in(parser, STR("1"), READ_WORD, 0)};
}

static bool accept_pipe(Parser *parser) {
  sh_skip_blanks(parser);
  return peek_at(parser, 1) != '|' && accept(parser, "|");
}

static Ast *parse_pipeline(Parser *parser);

static Ast *parse_prefixed(Parser *parser, AstKind kind) {
  Ast *command = sh_new_ast(parser, kind);
  if (kind == AST_TIME && sh_accept_keyword(parser, "-p")) command->variant = 'p';
  if (kind == AST_TIME) sh_accept_keyword(parser, "--");
  sh_skip_blanks(parser);
  bool alone = !peek(parser) || is_one_of(peek(parser), ";\n");
  if (sh_parser_descend(parser) && !alone) command->body = parse_pipeline(parser);
  parser->depth--;
  return command;
}

// {"!" | "time" ["-p"]} command {("|" | "|&") command}
static Ast *parse_pipeline(Parser *parser) {
  if (expand_aliases(parser)) {
    sh_skip_blanks(parser);
    if (!peek(parser) || peek(parser) == '\n') return sh_new_ast(parser, AST_SIMPLE);
  }
  sh_skip_blanks(parser);
  bool is_pattern = parser->extglob && peek_at(parser, 1) == '(';
  if (!is_pattern && sh_accept_keyword(parser, "!")) return parse_prefixed(parser, AST_NOT);
  if (sh_accept_keyword(parser, "time")) return parse_prefixed(parser, AST_TIME);
  Ast *first = parse_command(parser), *last = first;
  for (; accept_pipe(parser); last = last->next) {
    if (accept(parser, "&")) redirect_errors_to_output(parser, last);
    sh_skip_newlines(parser);
    last->next = parse_command(parser);
  }
  return first == last ? first : wrap(parser, AST_PIPELINE, first);
}

// pipeline {("&&" | "||") pipeline}
static Ast *parse_and_or(Parser *parser) {
  Ast *first = parse_pipeline(parser), *last = first;
  for (;; last = last->next) {
    sh_skip_blanks(parser);
    char joiner = (char)peek(parser);
    if (!accept(parser, "&&") && !accept(parser, "||")) break;
    sh_skip_newlines(parser);
    last->next = parse_pipeline(parser);
    last->next->joiner = joiner;
  }
  return first == last ? first : wrap(parser, AST_AND_OR, first);
}

// and_or [";" | "&"]
static Ast *parse_item(Parser *parser, bool *separated) {
  Ast *command = parse_and_or(parser);
  *separated = true;
  if (accept(parser, "&")) return wrap(parser, AST_BACKGROUND, command);
  *separated = !is_one_of(peek_at(parser, 1), ";&") && accept(parser, ";");
  return command;
}

static bool at_list_end(Parser *parser) {
  static const char closers[][5] = {"}", "do", "done", "elif", "else", "esac", "fi", "then"};
  Str word = sh_peek_plain(parser);
  if (word.len == 0) return !peek(parser) || is_one_of(peek(parser), ");");
  for (size_t i = 0; i < COUNT_OF(closers); i++)
    if (closers[i][0] == word.data[0] && str_is(word, closers[i])) return true;
  return false;
}

// Items on any number of lines, up to whatever closes them. NULL if there are none.
Ast *sh_parse_list(Parser *parser) {
  Ast *list = NULL;
  bool separated = true;
  for (Ast **tail = &list; separated || peek(parser) == '\n'; tail = &(*tail)->next) {
    do sh_skip_newlines(parser);
    while (expand_aliases(parser));
    if (at_list_end(parser)) break;
    *tail = parse_item(parser, &separated);
  }
  return list;
}

Ast *sh_parse_line(Parser *parser) {
  Ast *list = NULL;
  bool separated = true;
  parser->active_aliases = NULL;
  parser->unfinished = NULL;
  sh_skip_newlines(parser);
  for (Ast **tail = &list; peek(parser); tail = &(*tail)->next) {
    if (!separated) return sh_parser_unexpected(parser);
    *tail = parse_item(parser, &separated);
    sh_skip_blanks(parser);
    if (accept(parser, "\n")) break;
  }
  sh_read_documents(parser);
  return parser->error ? NULL : list;
}
