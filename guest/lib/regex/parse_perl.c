// The everyday part of Perl's patterns, for which the automaton is much quicker than PCRE2.
#include "lib/regex/tree.h"

enum { NESTING_MAX = 50, NAME_MAX_SIZE = 32 };

typedef struct {
  Tree *tree;
  Str rest;
  int depth;
} Parser;

static TermId give_up(Parser *parser) { return tree_fail(parser->tree, "needs PCRE2"); }

static int peek(const Parser *parser) {
  return parser->rest.len ? (unsigned char)parser->rest.data[0] : -1;
}

static bool accept(Parser *parser, const char *text) {
  if (peek(parser) != text[0] || !str_starts(parser->rest, str_from(text))) return false;
  parser->rest = str_drop(parser->rest, strlen(text));
  return true;
}

static uint32_t take_char(Parser *parser) {
  uint32_t code = UTF8_STRAY;
  if (parser->rest.len) parser->rest = str_drop(parser->rest, utf8_decode(parser->rest, &code));
  // PCRE2 has the better tables for case.
  uint32_t limit = parser->tree->flags & (REGEX_IGNORE_CASE | REGEX_BYTES) ? 0x80 : UTF8_STRAY;
  if (code >= limit) give_up(parser);
  return code;
}

// character: any but a backslash | '\' (one of tnrf | punctuation)
static uint32_t parse_char(Parser *parser) {
  if (!accept(parser, "\\")) return take_char(parser);
  uint32_t code = take_char(parser);
  if (code == 't') return '\t';
  if (code == 'n') return '\n';
  if (code == 'r') return '\r';
  if (code == 'f') return '\f';
  if (ascii_is_alpha((int)code) || ascii_is_digit((int)code)) give_up(parser);
  return code;
}

// class: '\' one of dDwWsS
static bool accept_class(Parser *parser, CharSet *set) {
  if (parser->rest.len < 2 || peek(parser) != '\\') return false;
  char letter = parser->rest.data[1];
  bool complement = letter < 'a';
  bool ascii = parser->tree->flags & REGEX_GREP;
  if (letter == 'd' || letter == 'D')
    charset_add_class(set, ascii ? CLASS_DIGIT : CLASS_PERL_DIGIT, complement);
  else if (letter == 'w' || letter == 'W')
    charset_add_class(set, parser->tree->word_class, complement);
  else if (letter == 's' || letter == 'S')
    charset_add_class(set, ascii ? CLASS_ASCII_SPACE : CLASS_PERL_SPACE, complement);
  else
    return false;
  parser->rest = str_drop(parser->rest, 2);
  return true;
}

static bool accept_dash(Parser *parser) {
  return !str_starts(parser->rest, STR("-]")) && accept(parser, "-");
}

// bracket: '[' '^'? (class | character ('-' character)?)+ ']'
static TermId parse_bracket(Parser *parser) {
  if (peek(parser) == ':' || peek(parser) == '=' || str_starts(parser->rest, STR(".."))) {
    return give_up(parser);
  }
  bool negate = accept(parser, "^");
  CharSet set = {0};
  do {
    if (accept_class(parser, &set)) {
      if (accept_dash(parser)) give_up(parser);
      continue;
    }
    if (peek(parser) == '[') give_up(parser);
    uint32_t first = parse_char(parser);
    uint32_t last = first;
    if (accept_dash(parser)) {
      if (peek(parser) == '[') give_up(parser);
      last = parse_char(parser);
    }
    if (last < first) give_up(parser);
    charset_add_range(parser->tree->heap, &set, first, last);
  } while (!parser->tree->error && !accept(parser, "]"));
  return tree_set(parser->tree, &set, negate);
}

// name: word '>'
static void parse_name(Parser *parser, uint32_t group) {
  Tree *tree = parser->tree;
  Str name = {parser->rest.data, 0};
  while (name.len < parser->rest.len && ascii_is_word(name.data[name.len])) name.len++;
  parser->rest = str_drop(parser->rest, name.len);
  bool valid = name.len > 0 && name.len <= NAME_MAX_SIZE && !ascii_is_digit(name.data[0]);
  if (!valid || !accept(parser, ">")) give_up(parser);
  while (tree->names.count < group) vec_push(tree->heap, &tree->names, NULL);
  vec_push(tree->heap, &tree->names, str_copy(tree->heap, name));
}

static TermId parse_choice(Parser *parser);

// group: '(' ('?:' | '?<' name | '?P<' name)? choice ')'
static TermId parse_group(Parser *parser) {
  if (parser->depth == NESTING_MAX) return give_up(parser);
  uint32_t number = accept(parser, "?:") ? 0 : ++parser->tree->group_count;
  if (number && (accept(parser, "?<") || accept(parser, "?P<"))) parse_name(parser, number);
  parser->depth++;
  TermId inside = parse_choice(parser);
  parser->depth--;
  if (!accept(parser, ")")) return give_up(parser);
  return number ? tree_group(parser->tree, inside, number) : inside;
}

static TermId parse_atom(Parser *parser) {
  Tree *tree = parser->tree;
  bool multiline = tree->flags & REGEX_MULTILINE;
  CharSet set = {0};
  if (accept_class(parser, &set)) return tree_set(tree, &set, false);
  if (accept(parser, "(")) return parse_group(parser);
  if (accept(parser, "[")) return parse_bracket(parser);
  if (accept(parser, ".")) return tree_any(tree, tree->flags & REGEX_DOT_ALL);
  if (accept(parser, "\\b")) return tree_assert(tree, ASSERT_BOUNDARY);
  if (accept(parser, "\\B")) return tree_assert(tree, ASSERT_NO_BOUNDARY);
  if (accept(parser, "\\A")) return tree_assert(tree, ASSERT_TEXT_START);
  if (accept(parser, "\\z")) return tree_assert(tree, ASSERT_TEXT_END);
  if (accept(parser, "^")) {
    tree->minds_last_newline |= multiline;
    return tree_assert(tree, multiline ? ASSERT_LINE_START : ASSERT_TEXT_START);
  }
  if (accept(parser, "$")) {
    tree->minds_last_newline |= !multiline && !(tree->flags & REGEX_GREP);
    return tree_assert(tree, multiline ? ASSERT_LINE_END : ASSERT_TEXT_END);
  }
  int next = peek(parser);
  if (next == '*' || next == '+' || next == '?' || next == '{') return give_up(parser);
  return tree_char(tree, parse_char(parser));
}

static unsigned take_count(Parser *parser) {
  unsigned count = 0;
  if (!ascii_is_digit(peek(parser))) give_up(parser);
  while (ascii_is_digit(peek(parser)) && count <= REPEAT_MAX) {
    count = count * 10 + take_char(parser) - '0';
  }
  if (count > REPEAT_MAX) give_up(parser);
  return count;
}

// piece: atom (('*' | '+' | '?' | '{' count (',' count?)? '}') '?'?)?
static TermId parse_piece(Parser *parser) {
  TermId atom = parse_atom(parser);
  unsigned min = 0;
  unsigned max = REPEAT_ENDLESS;
  if (accept(parser, "+")) {
    min = 1;
  } else if (accept(parser, "?")) {
    max = 1;
  } else if (accept(parser, "{")) {
    min = take_count(parser);
    if (!accept(parser, ","))
      max = min;
    else if (peek(parser) != '}')
      max = take_count(parser);
    if (!accept(parser, "}") || max < min) return give_up(parser);
  } else if (!accept(parser, "*")) {
    return atom;
  }
  // Perl has its own rule for a repeat that matches nothing.
  const Term *term = tree_at(parser->tree, atom);
  if (term->nullable && (max > 1 || term->kind == TERM_ASSERT)) return give_up(parser);
  return tree_repeat(parser->tree, atom, min, max, accept(parser, "?"));
}

// choice: piece* ('|' piece*)*
static TermId parse_choice(Parser *parser) {
  Tree *tree = parser->tree;
  TermId choice = tree_list(tree, TERM_CHOICE);
  do {
    TermId sequence = tree_list(tree, TERM_SEQUENCE);
    while (!tree->error && parser->rest.len && peek(parser) != '|' && peek(parser) != ')') {
      tree_append(tree, sequence, parse_piece(parser));
    }
    tree_append(tree, choice, tree_simplify(tree, sequence));
  } while (!tree->error && accept(parser, "|"));
  return tree_simplify(tree, choice);
}

// preamble: word '\K' | '(?<=' word ')', where the word is plain ASCII. Returns the word.
static Str take_preamble(Parser *parser) {
  Parser ahead = *parser;
  bool looks_behind = accept(&ahead, "(?<=");
  Str word = {ahead.rest.data, 0};
  for (int c; (c = peek(&ahead)) >= ' ' && c < 0x7F && !strchr("\\.[]*^$(){}|+?", c); word.len++) {
    ahead.rest = str_drop(ahead.rest, 1);
  }
  if (word.len == 0 || !accept(&ahead, looks_behind ? ")" : "\\K")) return STR("");
  if (str_find(ahead.rest, STR("|"))) return STR("");
  parser->tree->looks_behind = looks_behind;
  parser->tree->preamble = (uint32_t)word.len;
  *parser = ahead;
  return word;
}

TermId parse_perl(Tree *tree, Str pattern, bool is_alone) {
  Parser parser = {.tree = tree, .rest = pattern};
  if (tree->flags & (REGEX_SPACED | REGEX_NOT_EMPTY | REGEX_LONGEST)) return give_up(&parser);
  unsigned telling = REGEX_GREP | REGEX_IGNORE_CASE | REGEX_WORD | REGEX_WHOLE;
  Str word = is_alone && (tree->flags & telling) == REGEX_GREP ? take_preamble(&parser) : STR("");
  TermId root = parse_choice(&parser);
  if (word.len) {
    TermId sequence = tree_list(tree, TERM_SEQUENCE);
    for (size_t i = 0; i < word.len; i++)
      tree_append(tree, sequence, tree_char(tree, word.data[i]));
    tree_append(tree, sequence, root);
    root = sequence;
  }
  return parser.rest.len ? give_up(&parser) : root;
}
