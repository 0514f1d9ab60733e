// The everyday part of Perl's patterns, for which the automaton is much quicker than PCRE2.
#include "lib/regex/tree.h"

enum { NESTING_MAX = 50, NAME_MAX_SIZE = 32 };

typedef struct {
  Tree *tree;
  Str rest;
  int depth;
  bool may_mark; // the pattern's ends are the match's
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

static TermId approximate(Parser *parser) {
  parser->tree->approximate = true;
  return tree_list(parser->tree, TERM_SEQUENCE);
}

// PCRE2 has the better tables for case, but ours agree in Latin, Greek, Cyrillic and CJK.
static bool folds_alike(uint32_t code) {
  return code < 0x130 || (code > 0x131 && code < 0x17F) || (code >= 0x391 && code <= 0x3CE) ||
         (code >= 0x400 && code < 0x500) || (code >= 0x3000 && code < 0xA000);
}

static uint32_t checked(Parser *parser, uint32_t code) {
  unsigned flags = parser->tree->flags;
  if (code >= UTF8_STRAY || (code & ~0x7FFu) == 0xD800) give_up(parser);
  if ((flags & REGEX_IGNORE_CASE) && !folds_alike(code)) give_up(parser);
  return code;
}

static uint32_t take_char(Parser *parser) {
  uint32_t code = UTF8_STRAY;
  if (parser->rest.len) {
    parser->rest = str_drop(parser->rest, tree_decode(parser->tree, parser->rest, &code));
  }
  return checked(parser, code);
}

// number: hex hex | '{' hex+ '}'
static uint32_t parse_number(Parser *parser) {
  bool braced = accept(parser, "{");
  uint32_t code = 0;
  int digits = 0;
  for (; digits < (braced ? 6 : 2) && ascii_hex_value(peek(parser)) >= 0; digits++) {
    code = code * 16 + (uint32_t)ascii_hex_value((int)take_char(parser));
  }
  if (braced ? digits == 0 || !accept(parser, "}") : digits < 2) give_up(parser);
  if (code < 0x80 || !(parser->tree->flags & REGEX_BYTES)) return checked(parser, code);
  return code <= 0xFF ? UTF8_STRAY + code : checked(parser, UTF8_STRAY);
}

// character: any but a backslash | '\' (one of tnrf | 'x' number | punctuation)
static uint32_t parse_char(Parser *parser) {
  if (!accept(parser, "\\")) return take_char(parser);
  uint32_t code = take_char(parser);
  if (code == 't') return '\t';
  if (code == 'n') return '\n';
  if (code == 'r') return '\r';
  if (code == 'f') return '\f';
  if (code == 'x') return parse_number(parser);
  if (ascii_is_alpha((int)code) || ascii_is_digit((int)code)) give_up(parser);
  return code;
}

// class: '\' one of dDwWsS
static bool accept_class(Parser *parser, CharSet *set, bool in_bracket) {
  if (parser->rest.len < 2 || peek(parser) != '\\') return false;
  char letter = parser->rest.data[1];
  bool complement = letter < 'a';
  // For \W and \S in grep, see append_for_grep in pcre.c.
  bool ascii = (parser->tree->flags & REGEX_GREP) && (in_bracket || !strchr("WS", letter));
  if (letter == 'd' || letter == 'D')
    charset_add_class(set, ascii ? CLASS_DIGIT : CLASS_PERL_DIGIT, complement);
  else if (letter == 'w' || letter == 'W')
    charset_add_class(set, ascii ? CLASS_ASCII_WORD : CLASS_PERL_WORD, complement);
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
    if (accept_class(parser, &set, true)) {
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
    bool is_cyrillic = first >= 0x400 && last < 0x460;
    bool folds_badly = (parser->tree->flags & REGEX_IGNORE_CASE) && last >= 0x80 && !is_cyrillic;
    if (last < first || (last > first && folds_badly)) give_up(parser);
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

// inside: choice ')'
static TermId parse_inside(Parser *parser) {
  if (parser->depth == NESTING_MAX) return give_up(parser);
  parser->depth++;
  TermId inside = parse_choice(parser);
  parser->depth--;
  return accept(parser, ")") ? inside : give_up(parser);
}

// How many bytes a term and those after it match, up to a mark or the last. UINT32_MAX if that
// varies.
static uint32_t size_from(const Tree *tree, TermId id) {
  uint64_t size = 0;
  for (; id && tree_at(tree, id)->kind != TERM_MARK; id = tree_at(tree, id)->next) {
    const Term *term = tree_at(tree, id);
    char bytes[4];
    if (term->kind == TERM_SEQUENCE)
      size += size_from(tree, term->first);
    else if (term->kind == TERM_CHAR && !(tree->flags & REGEX_IGNORE_CASE))
      size += utf8_encode(bytes, term->code);
    else if (term->kind == TERM_CHAR || term->kind == TERM_SET)
      size += charset_is_ascii(&tree->sets.items[term->value]) ? 1 : UINT32_MAX;
    else if (term->kind != TERM_ASSERT)
      return UINT32_MAX;
  }
  return (uint32_t)MIN(size, UINT32_MAX);
}

// Only PCRE2 keeps groups in a look-around, or looks behind by a size that varies.
static TermId make_look(Parser *parser, TermId inside, uint32_t groups_before, bool behind,
                        bool negated) {
  Tree *tree = parser->tree;
  uint32_t back = behind ? size_from(tree, inside) : 0;
  if (back == UINT32_MAX || tree->group_count > groups_before) return approximate(parser);
  return tree_look(tree, inside, back, negated);
}

// group: '(' ('?:' | '?<' name | '?P<' name | '?=' | '?!' | '?<=' | '?<!')? inside
static TermId parse_group(Parser *parser) {
  static const char looks[][4] = {"?=", "?!", "?<=", "?<!"};
  uint32_t groups_before = parser->tree->group_count;
  for (int i = 0; i < 4; i++) {
    if (accept(parser, looks[i]))
      return make_look(parser, parse_inside(parser), groups_before, i / 2, i % 2);
  }
  uint32_t number = accept(parser, "?:") ? 0 : ++parser->tree->group_count;
  if (number && (accept(parser, "?<") || accept(parser, "?P<"))) parse_name(parser, number);
  TermId inside = parse_inside(parser);
  return number ? tree_group(parser->tree, inside, number) : inside;
}

// property: '\p{' word '}' | '\P{' word '}'
static bool accept_property(Parser *parser) {
  if (!accept(parser, "\\p{") && !accept(parser, "\\P{")) return false;
  while (ascii_is_word(peek(parser))) take_char(parser);
  if (!accept(parser, "}")) give_up(parser);
  return true;
}

static TermId parse_atom(Parser *parser) {
  Tree *tree = parser->tree;
  bool multiline = tree->flags & REGEX_MULTILINE;
  CharSet set = {0};
  if (accept_class(parser, &set, false)) return tree_set(tree, &set, false);
  if (accept_property(parser)) return approximate(parser);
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
    tree->minds_last_newline |= !multiline && !(tree->flags & (REGEX_GREP | REGEX_LINES));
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
  bool is_idle = term->nullable && (max > 1 || term->kind == TERM_ASSERT);
  if (is_idle && !parser->tree->approximate) return give_up(parser);
  return tree_repeat(parser->tree, atom, min, max, accept(parser, "?"));
}

// Appends a mark. `margin` is what lies between it and its end of the match.
static void add_mark(Tree *tree, TermId sequence, uint32_t end, TermId margin) {
  uint32_t size = size_from(tree, margin);
  tree->margins_vary |= size == UINT32_MAX;
  tree->margins[end] = size;
  tree_append(tree, sequence, tree_mark(tree, end));
}

// A look-ahead that ends the pattern is matched as ordinary text, after a mark.
static void parse_look_ahead(Parser *parser, TermId sequence) {
  uint32_t groups_before = parser->tree->group_count;
  TermId inside = parse_inside(parser);
  if (parser->rest.len)
    inside = make_look(parser, inside, groups_before, false, false);
  else
    add_mark(parser->tree, sequence, 1, inside);
  tree_append(parser->tree, sequence, inside);
}

// A look-behind of a fixed size that starts the pattern is matched as ordinary text, before a mark.
static void parse_look_behind(Parser *parser, TermId sequence) {
  Tree *tree = parser->tree;
  TermId inside = parse_inside(parser);
  uint32_t size = size_from(tree, inside);
  if (size == UINT32_MAX || tree->approximate || str_count(parser->rest, '|')) {
    tree_append(tree, sequence, make_look(parser, inside, 0, true, false));
    return;
  }
  tree->behind = size;
  tree_append(tree, sequence, inside);
  add_mark(tree, sequence, 0, inside);
}

// sequence: ('(?<=' inside)? (piece | '\K')* ('(?=' inside)?
static TermId parse_sequence(Parser *parser, bool is_first) {
  Tree *tree = parser->tree;
  TermId sequence = tree_list(tree, TERM_SEQUENCE);
  bool may_mark = parser->may_mark && parser->depth == 0 && is_first;
  if (may_mark && accept(parser, "(?<=")) parse_look_behind(parser, sequence);
  bool marked = tree_at(tree, sequence)->first;
  while (!tree->error && parser->rest.len && peek(parser) != '|' && peek(parser) != ')') {
    if (may_mark && !marked && accept(parser, "\\K")) {
      add_mark(tree, sequence, 0, tree_at(tree, sequence)->first);
      marked = true;
    } else if (may_mark && accept(parser, "(?=")) {
      parse_look_ahead(parser, sequence);
    } else {
      tree_append(tree, sequence, parse_piece(parser));
    }
  }
  // Other alternatives lack the mark.
  tree->margins_vary |= marked && parser->rest.len;
  return tree_simplify(tree, sequence);
}

// choice: sequence ('|' sequence)*
static TermId parse_choice(Parser *parser) {
  Tree *tree = parser->tree;
  TermId choice = tree_list(tree, TERM_CHOICE);
  do tree_append(tree, choice, parse_sequence(parser, !tree_at(tree, choice)->first));
  while (!tree->error && accept(parser, "|"));
  return tree_simplify(tree, choice);
}

// pattern: '(?i)'? '(?s)'? choice
TermId parse_perl(Tree *tree, Str pattern, bool is_alone) {
  Parser parser = {.tree = tree, .rest = pattern};
  if (tree->flags & (REGEX_SPACED | REGEX_NOT_EMPTY | REGEX_LONGEST)) return give_up(&parser);
  if (is_alone && accept(&parser, "(?i)")) tree->flags |= REGEX_IGNORE_CASE;
  if (is_alone && accept(&parser, "(?s)")) tree->flags |= REGEX_DOT_ALL;
  parser.may_mark = is_alone && !(tree->flags & (REGEX_WORD | REGEX_WHOLE));
  TermId root = parse_choice(&parser);
  return parser.rest.len ? give_up(&parser) : root;
}
