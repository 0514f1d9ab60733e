// Basic and extended patterns, as the GNU tools read them.
#include "lib/regex/tree.h"

enum { NESTING_MAX = 250 };

typedef struct {
  Tree *tree;
  Str rest;
  bool basic, awk, grep, sed;
  int depth;
  uint32_t groups_before; // those of earlier patterns in the same tree
  uint32_t closed_groups; // a bit for each of 1 to 9
} Parser;

static const char unmatched_bracket[] = "Unmatched [, [^, [:, [., or [=";

static int peek(const Parser *parser, size_t ahead) {
  return ahead < parser->rest.len ? (unsigned char)parser->rest.data[ahead] : -1;
}

static void skip(Parser *parser, size_t size) { parser->rest = str_drop(parser->rest, size); }

static bool accept(Parser *parser, char byte) {
  if (peek(parser, 0) != byte) return false;
  skip(parser, 1);
  return true;
}

static uint32_t take_char(Parser *parser) {
  uint32_t code;
  skip(parser, tree_decode(parser->tree, parser->rest, &code));
  return code;
}

// One of ( ) | + ? { }, which in a basic pattern follow a backslash.
static bool at_operator(const Parser *parser, char symbol) {
  if (!parser->basic) return peek(parser, 0) == symbol;
  return peek(parser, 0) == '\\' && peek(parser, 1) == symbol;
}

static bool accept_operator(Parser *parser, char symbol) {
  if (!at_operator(parser, symbol)) return false;
  skip(parser, parser->basic ? 2 : 1);
  return true;
}

static uint32_t take_digits(Parser *parser, int base, int most) {
  uint32_t value = 0;
  for (; most > 0; most--) {
    int digit = ascii_hex_value(peek(parser, 0));
    if (digit < 0 || digit >= base) break;
    value = value * (uint32_t)base + (uint32_t)digit;
    skip(parser, 1);
  }
  return value;
}

// \101 or \x41, without the backslash.
static bool take_numbered_byte(Parser *parser, char *byte) {
  int first = peek(parser, 0);
  if (first >= '0' && first <= '7') {
    *byte = (char)take_digits(parser, 8, 3);
    return true;
  }
  if (first != 'x' || ascii_hex_value(peek(parser, 1)) < 0) return false;
  skip(parser, 1);
  *byte = (char)take_digits(parser, 16, 2);
  return true;
}

// Numbered bytes that spell one character, such as \xc3\xa9, are that character.
static uint32_t take_numbered_char(Parser *parser, char first) {
  char bytes[4] = {first};
  Parser ahead = *parser;
  uint32_t code;
  for (size_t size = 2; size <= 4; size++) {
    if (!accept(&ahead, '\\') || !take_numbered_byte(&ahead, &bytes[size - 1])) break;
    if (tree_decode(parser->tree, (Str){bytes, size}, &code) != size) continue;
    *parser = ahead;
    return code;
  }
  tree_decode(parser->tree, (Str){bytes, 1}, &code);
  return code;
}

// The character that an escape stands for, after its backslash.
static uint32_t take_escaped(Parser *parser) {
  if (!parser->awk) return take_char(parser);
  char byte;
  if (take_numbered_byte(parser, &byte)) return take_numbered_char(parser, byte);
  uint32_t code = take_char(parser);
  if (code == 'u' && ascii_hex_value(peek(parser, 0)) >= 0) {
    code = take_digits(parser, 16, 8);
    return code < UTF8_STRAY ? code : '?';
  }
  if (code == 'y') return 'b'; // gawk turns \y into \b even within brackets.
  static const char letters[] = "abtnvfr";
  const char *letter = code < 0x80 ? memchr(letters, (int)code, sizeof letters - 1) : NULL;
  return letter ? (uint32_t)('\a' + (letter - letters)) : code;
}

// '[' mark name mark ']'
static bool take_bracket_name(Parser *parser, char mark, Str *name) {
  if (peek(parser, 0) != '[' || peek(parser, 1) != mark) return false;
  skip(parser, 2);
  const char *end = str_find(parser->rest, (Str){(char[]){mark, ']'}, 2});
  if (!end) tree_fail(parser->tree, unmatched_bracket);
  *name = end ? str_span(parser->rest.data, end) : STR("");
  if (end) skip(parser, name->len + 2);
  return true;
}

// member: character | '[.' character '.]' | '[=' character '=]'
static uint32_t parse_member(Parser *parser) {
  Str name;
  if (take_bracket_name(parser, '.', &name) || take_bracket_name(parser, '=', &name)) {
    uint32_t code = 0;
    if (name.len == 0 || tree_decode(parser->tree, name, &code) != name.len) {
      tree_fail(parser->tree, "Invalid collation character");
    }
    return code;
  }
  if (parser->awk && peek(parser, 1) >= 0 && accept(parser, '\\')) return take_escaped(parser);
  return take_char(parser);
}

static bool at_range(const Parser *parser) {
  return peek(parser, 0) == '-' && peek(parser, 1) != ']' && peek(parser, 1) >= 0;
}

// item: '[:' name ':]' | member ('-' member)?
static void parse_item(Parser *parser, CharSet *set) {
  Tree *tree = parser->tree;
  Str name;
  if (take_bracket_name(parser, ':', &name)) {
    CharClass kind = CLASS_ALPHA;
    if (!class_find(name, &kind)) tree_fail(tree, "Invalid character class name");
    bool is_case = kind == CLASS_UPPER || kind == CLASS_LOWER;
    charset_add_class(set, is_case && (tree->flags & REGEX_IGNORE_CASE) ? CLASS_ALPHA : kind,
                      false);
  } else {
    uint32_t first = parse_member(parser);
    uint32_t last = first;
    if (at_range(parser)) {
      skip(parser, 1);
      bool to_class = peek(parser, 0) == '[' && peek(parser, 1) == ':';
      last = parse_member(parser);
      // In UTF-8, glibc takes the ends of [\x80-\xff] for code points, and gawk refuses them.
      if (last >= UTF8_STRAY && !(tree->flags & REGEX_BYTES)) {
        if (parser->awk) tree_fail(tree, "invalid range endpoint");
        first %= UTF8_STRAY;
        last %= UTF8_STRAY;
      }
      if (last < first || to_class) tree_fail(tree, "Invalid range end");
    }
    charset_add_range(tree->heap, set, first, last);
  }
  if (at_range(parser)) tree_fail(tree, "Invalid range end");
}

static bool looks_like_class(Str inside) {
  if (inside.len < 3 || inside.data[0] != ':' || inside.data[inside.len - 1] != ':') return false;
  return str_count(inside, ':') < inside.len && !str_count(inside, '-') && !str_count(inside, '[');
}

// bracket: '[' '^'? item+ ']'
static TermId parse_bracket(Parser *parser) {
  Tree *tree = parser->tree;
  bool negate = accept(parser, '^');
  const char *start = parser->rest.data;
  CharSet set = {0};
  do {
    if (parser->rest.len == 0)
      tree_fail(tree, unmatched_bracket);
    else
      parse_item(parser, &set);
  } while (!tree->error && !accept(parser, ']'));
  bool checked = !tree->error && (parser->grep || parser->sed);
  if (checked && looks_like_class(str_span(start, parser->rest.data - 1))) {
    tree_fail(tree, "character class syntax is [[:space:]], not [:space:]");
  }
  if (negate && (tree->flags & REGEX_MULTILINE)) tree_add_newlines(tree, &set);
  return tree_set(tree, &set, negate);
}

static TermId parse_backref(Parser *parser) {
  uint32_t number = take_char(parser) - '0';
  if (!(parser->closed_groups >> number & 1))
    return tree_fail(parser->tree, "Invalid back reference");
  return tree_backref(parser->tree, parser->groups_before + number);
}

static TermId parse_escape(Parser *parser) {
  Tree *tree = parser->tree;
  int letter = peek(parser, 0);
  if (letter < 0) return tree_fail(tree, "Trailing backslash");
  if (!parser->awk && letter >= '1' && letter <= '9') return parse_backref(parser);
  if (accept(parser, 'w') || accept(parser, 'W'))
    return tree_class(tree, CLASS_WORD, letter == 'W');
  if (accept(parser, 's') || accept(parser, 'S'))
    return tree_class(tree, CLASS_SPACE, letter == 'S');
  if (accept(parser, parser->awk ? 'y' : 'b')) return tree_assert(tree, ASSERT_BOUNDARY);
  if (accept(parser, 'B')) return tree_assert(tree, ASSERT_NO_BOUNDARY);
  if (accept(parser, '<')) return tree_assert(tree, ASSERT_WORD_START);
  if (accept(parser, '>')) return tree_assert(tree, ASSERT_WORD_END);
  if (accept(parser, '`')) return tree_assert(tree, ASSERT_TEXT_START);
  if (accept(parser, '\'')) return tree_assert(tree, ASSERT_TEXT_END);
  return tree_char(tree, take_escaped(parser));
}

static TermId parse_choice(Parser *parser);

// group: '(' choice ')'
static TermId parse_group(Parser *parser) {
  Tree *tree = parser->tree;
  if (parser->depth == NESTING_MAX) return tree_fail(tree, "Regular expression nested too deeply");
  uint32_t number = ++tree->group_count;
  parser->depth++;
  TermId inside = parse_choice(parser);
  parser->depth--;
  if (!accept_operator(parser, ')')) return tree_fail(tree, "Unmatched ( or \\(");
  if (number - parser->groups_before <= 9)
    parser->closed_groups |= 1u << (number - parser->groups_before);
  return tree_group(tree, inside, number);
}

static bool at_sequence_end(const Parser *parser) {
  if (parser->rest.len == 0 || at_operator(parser, '|')) return true;
  return parser->depth > 0 && at_operator(parser, ')');
}

static TermId parse_atom(Parser *parser, bool is_first) {
  Tree *tree = parser->tree;
  bool multiline = tree->flags & REGEX_MULTILINE;
  if (accept_operator(parser, '(')) return parse_group(parser);
  if (at_operator(parser, ')') && (parser->basic || parser->sed)) {
    return tree_fail(tree, "Unmatched ) or \\)");
  }
  if (accept(parser, '[')) return parse_bracket(parser);
  if (accept(parser, '.')) return tree_any(tree, !multiline);
  if (accept(parser, '\\')) return parse_escape(parser);
  uint32_t code = take_char(parser);
  if (code == '^' && (is_first || !parser->basic)) {
    return tree_assert(tree, multiline ? ASSERT_LINE_START : ASSERT_TEXT_START);
  }
  if (code == '$' && (at_sequence_end(parser) || !parser->basic)) {
    if (tree->flags & REGEX_NO_END) return tree_set(tree, &(CharSet){0}, false);
    return tree_assert(tree, multiline ? ASSERT_LINE_END : ASSERT_TEXT_END);
  }
  return tree_char(tree, code);
}

static int take_count(Parser *parser, int otherwise) {
  if (!ascii_is_digit(peek(parser, 0))) return otherwise;
  int count = 0;
  while (ascii_is_digit(peek(parser, 0))) {
    count = count * 10 + (int)take_char(parser) - '0';
    count = MIN(count, REPEAT_MAX + 1);
  }
  return count;
}

// interval: '{' count? (',' count?)? '}'
static bool accept_interval(Parser *parser, int *min, int *max) {
  Parser ahead = *parser;
  if (!accept_operator(&ahead, '{')) return false;
  *min = *max = take_count(&ahead, -1);
  if (accept(&ahead, ',')) {
    *min = MAX(*min, 0);
    *max = take_count(&ahead, REPEAT_ENDLESS);
  }
  const char *error = NULL;
  if (!accept_operator(&ahead, '}')) {
    if (!parser->basic && (parser->grep || parser->awk)) return false;
    error = str_count(ahead.rest, '}') ? "Invalid content of \\{\\}" : "Unmatched \\{";
  } else if (*min < 0 || *max < *min) {
    error = "Invalid content of \\{\\}";
  } else if (*min > REPEAT_MAX || *max == REPEAT_MAX + 1) {
    error = "Regular expression too big";
  }
  if (error) tree_fail(parser->tree, error);
  *parser = ahead;
  return !error;
}

// repeat: '*' | '+' | '?' | interval
static bool accept_repeat(Parser *parser, int *min, int *max) {
  *min = at_operator(parser, '+');
  *max = at_operator(parser, '?') ? 1 : REPEAT_ENDLESS;
  return accept(parser, '*') || accept_operator(parser, '+') || accept_operator(parser, '?') ||
         accept_interval(parser, min, max);
}

// A repeat with nothing before it is skipped by grep -E, and is mostly an error in sed. If this
// leaves it unread, it is an ordinary character.
static void handle_stray_repeat(Parser *parser) {
  if (parser->awk || (parser->basic && parser->grep)) return;
  int min, max;
  if (parser->grep) {
    Parser ahead = *parser;
    while (accept_repeat(&ahead, &min, &max)) *parser = ahead;
    // A bad interval is literal here, and no error.
    parser->tree->error = NULL;
    return;
  }
  bool is_symbol = peek(parser, 0) == '*' || at_operator(parser, '+') || at_operator(parser, '?');
  if (at_operator(parser, '{') || (is_symbol && !parser->basic)) {
    tree_fail(parser->tree, "Invalid preceding regular expression");
  }
}

// sequence: (atom repeat*)*
static TermId parse_sequence(Parser *parser) {
  Tree *tree = parser->tree;
  TermId sequence = tree_list(tree, TERM_SEQUENCE);
  if (!tree->error) handle_stray_repeat(parser);
  while (!tree->error && !at_sequence_end(parser)) {
    bool may_repeat_anchor = parser->awk ? peek(parser, 0) == '\\' : parser->grep && !parser->basic;
    TermId atom = parse_atom(parser, !tree_at(tree, sequence)->first);
    if (tree->error) break;
    if (tree_at(tree, atom)->kind == TERM_ASSERT && !may_repeat_anchor) {
      handle_stray_repeat(parser);
    } else {
      for (int min, max; !tree->error && accept_repeat(parser, &min, &max);) {
        atom = tree_repeat(tree, atom, (unsigned)min, (unsigned)max, false);
      }
    }
    tree_append(tree, sequence, atom);
  }
  return sequence;
}

// choice: sequence ('|' sequence)*
static TermId parse_choice(Parser *parser) {
  TermId choice = tree_list(parser->tree, TERM_CHOICE);
  do tree_append(parser->tree, choice, tree_simplify(parser->tree, parse_sequence(parser)));
  while (!parser->tree->error && accept_operator(parser, '|'));
  return tree_simplify(parser->tree, choice);
}

// gawk replaces numbered bytes before it reads the pattern, so \052 repeats as * does.
static Str with_ascii_escapes_replaced(Parser parser, Buf *out) {
  while (parser.rest.len) {
    const char *start = parser.rest.data;
    char byte = (char)0x80;
    if (!accept(&parser, '\\') || !take_numbered_byte(&parser, &byte))
      skip(&parser, MIN(parser.rest.len, 1));
    buf_str(out, byte & 0x80 ? str_span(start, parser.rest.data) : (Str){&byte, 1});
  }
  return buf_view(out);
}

TermId parse_posix(Tree *tree, Str pattern, RegexSyntax syntax) {
  Parser parser = {.tree = tree,
                   .rest = pattern,
                   .basic = syntax == REGEX_BASIC,
                   .awk = syntax == REGEX_AWK,
                   .grep = tree->flags & REGEX_GREP,
                   .sed = tree->flags & REGEX_SED,
                   .groups_before = tree->group_count};
  Buf replaced = {.heap = tree->heap};
  if (parser.awk) parser.rest = with_ascii_escapes_replaced(parser, &replaced);
  TermId root = parse_choice(&parser);
  buf_free(&replaced);
  return root;
}
