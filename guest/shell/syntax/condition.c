// What stands between "[[" and "]]".
#include "shell/syntax/parser.h"
#include "utilities/test.h"

static Ast *parse_chain(Parser *parser, char joiner);

static bool at_operand(Parser *parser) {
  return sh_at_word(parser) && !str_is(sh_peek_plain(parser), "]]");
}

static Word *parse_operand(Parser *parser) {
  if (!at_operand(parser)) sh_parser_unexpected(parser);
  return sh_parse_word(parser, READ_WORD, TILDE_AT_START);
}

static Text accept_binary_operator(Parser *parser) {
  Str word = sh_peek_plain(parser);
  if (is_one_of(peek(parser), "<>")) word = str_take(parser_rest(parser), 1);
  if (!str_is(word, "=~") && test_binary_operator(word) == TEST_NOT_BINARY) return NULL;
  parser->at += word.len;
  return sh_program_text(parser->program, word);
}

// operator word | word [operator word]
static Ast *parse_test(Parser *parser) {
  Ast *test = sh_new_ast(parser, AST_TEST);
  test->words = parse_operand(parser);
  Text first = word_literal(test->words);
  if (first && test_unary_operator(text_view(first))) {
    test->name = first;
    test->words = parse_operand(parser);
    return test;
  }
  test->name = accept_binary_operator(parser);
  if (!test->name) {
    if (at_operand(parser)) sh_parser_fail(parser, "conditional binary operator expected");
    test->name = sh_program_text(parser->program, STR("-n"));
  } else if (strcmp(test->name, "=~") == 0) {
    if (!at_operand(parser) && !is_one_of(peek(parser), "(|")) sh_parser_unexpected(parser);
    test->words->next = sh_parse_word(parser, READ_REGEX, TILDE_AT_START);
  } else {
    bool extglob = parser->extglob;
    parser->extglob = true;
    test->words->next = parse_operand(parser);
    parser->extglob = extglob;
  }
  return test;
}

// "!" term | "(" condition ")" | test
static Ast *parse_term(Parser *parser) {
  Ast *term;
  sh_skip_newlines(parser);
  if (!sh_parser_descend(parser)) {
    term = sh_new_ast(parser, AST_GROUP);
  } else if (sh_accept_keyword(parser, "!")) {
    term = sh_new_ast(parser, AST_NOT);
    term->body = parse_term(parser);
  } else if (accept(parser, "(")) {
    term = sh_new_ast(parser, AST_GROUP);
    term->body = parse_chain(parser, '|');
    if (!accept(parser, ")")) sh_parser_unexpected(parser);
  } else {
    term = parse_test(parser);
  }
  parser->depth--;
  sh_skip_newlines(parser);
  return term;
}

// conjunction {"||" conjunction}, or term {"&&" term}
static Ast *parse_chain(Parser *parser, char joiner) {
  Ast *first = NULL;
  Ast **tail = &first;
  do {
    *tail = joiner == '|' ? parse_chain(parser, '&') : parse_term(parser);
    if (*tail != first) (*tail)->joiner = joiner;
    tail = &(*tail)->next;
  } while (accept(parser, joiner == '|' ? "||" : "&&"));
  if (!first->next) return first;
  Ast *chain = sh_new_ast(parser, AST_AND_OR);
  chain->body = first;
  return chain;
}

Ast *sh_parse_condition(Parser *parser) { return parse_chain(parser, '|'); }
