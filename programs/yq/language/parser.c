// Parses an expression. As in yq, every binary operator groups to the right: 2 * 3 + 1 is 8.
#include "language/expression.h"

#include "lib/text/number.h"

typedef struct {
  Str text, rest;
} Parser;

enum { LOGIC = 20, PIPE = 30, REDUCE = 35, ASSIGN = 40, ARITHMETIC = 42 };
enum { LOGICAL = PAIRS_READ_ONLY | PAIRS_WHEN_EMPTY };

// Longer symbols come before those that start them.
static const struct {
  const char *symbol;
  int precedence;
  AllFunction *all;
  PairFunction *pair;
  int variant;
  const char *letters;
} binaries[] = {
    {"|=", ASSIGN, op_assign, NULL, IS_RELATIVE, "c"},
    {"|", PIPE, op_pipe},
    {"==", ASSIGN, op_pairs, op_equal, PAIRS_WHEN_EMPTY},
    {"!=", ASSIGN, op_pairs, op_unequal, LOGICAL},
    {"=", ASSIGN, op_assign, NULL, 0, "c"},
    {"<=", ASSIGN, op_pairs, op_at_most, PAIRS_WHEN_EMPTY},
    {">=", ASSIGN, op_pairs, op_at_least, PAIRS_WHEN_EMPTY},
    {"<", ASSIGN, op_pairs, op_less, PAIRS_WHEN_EMPTY},
    {">", ASSIGN, op_pairs, op_greater, PAIRS_WHEN_EMPTY},
    {"+=", ASSIGN, op_compound_assign, op_add},
    {"-=", ASSIGN, op_compound_assign, op_subtract},
    {"*=", ARITHMETIC, op_compound_assign, op_multiply, 0, "+d?nc"},
    {"//", ARITHMETIC, op_pairs, op_alternative, PAIRS_WHEN_EMPTY | PAIRS_IF_FALSE},
    {"+", ARITHMETIC, op_pairs, op_add, LOGICAL},
    {"-", ARITHMETIC, op_pairs, op_subtract, PAIRS_READ_ONLY},
    {"*", ARITHMETIC, op_pairs, op_multiply, PAIRS_READ_ONLY, "+d?nc"},
    {"/", ARITHMETIC, op_pairs, op_divide, PAIRS_READ_ONLY},
    {"%", ARITHMETIC, op_pairs, op_modulo, PAIRS_READ_ONLY},
    {"and", LOGIC, op_pairs, op_and, LOGICAL | PAIRS_IF_TRUE},
    {"or", LOGIC, op_pairs, op_or, LOGICAL | PAIRS_IF_FALSE},
    {"as", ASSIGN, op_bind},
    {"ref", ASSIGN, op_bind, NULL, IS_REFERENCE},
    {"ireduce", REDUCE, op_reduce},
};

// What jq has and yq does not, with yq's way to do it.
static const struct {
  const char *names, *advice;
} from_jq[] = {
    {"if then else elif end", "use (select(condition) | a) // b, or with(select(condition); ...)"},
    {"add reduce", "use .[] as $item ireduce (0; . + $item)"},
    {"startswith endswith", "use test(\"^prefix\") or == \"prefix*\""},
    {"gsub ltrimstr rtrimstr", "use sub(regex; text), which replaces every match"},
    {"last", "use .[-1]"},
    {"empty", "use select(false)"},
    {"keys_unsorted", "use keys"},
    {"paths leaf_paths", "use .. | path"},
    {"min_by max_by", "use sort_by(f) | .[0] or .[-1]"},
};

static Expr *parse_list(Parser *parser);
static Expr *parse_binary(Parser *parser, int lowest);

static _Noreturn void fail_at(const Parser *parser, const char *problem, const char *advice) {
  Str before = str_span(parser->text.data, parser->rest.data);
  const char *line = str_find_last(before, '\n');
  fail("%zu:%zu: %s \"%.*s%s\"%s%s", str_count(before, '\n') + 1,
       (size_t)(parser->rest.data - (line ? line : before.data - 1)), problem,
       STR_ARG(str_take(parser->rest, 16)), parser->rest.len > 16 ? "..." : "", *advice ? "; " : "",
       advice);
}

static void advance(Parser *parser, size_t size) { parser->rest = str_drop(parser->rest, size); }
static char peek(const Parser *parser, size_t at) {
  return at < parser->rest.len ? parser->rest.data[at] : 0;
}

static void skip_space(Parser *parser) {
  for (Str comment; ascii_is_space(peek(parser, 0)) || peek(parser, 0) == '#';)
    if (peek(parser, 0) == '#')
      str_split(&parser->rest, '\n', &comment);
    else
      advance(parser, 1);
}

static bool take(Parser *parser, const char *symbol) {
  skip_space(parser);
  size_t size = strlen(symbol);
  if (!str_starts(parser->rest, str_from(symbol))) return false;
  if (ascii_is_alpha(*symbol) && ascii_is_word(peek(parser, size))) return false;
  advance(parser, size);
  return true;
}

static void expect(Parser *parser, const char *symbol) {
  if (take(parser, symbol)) return;
  fail_at(parser, text_printf("bad expression: expected '%s' at", symbol).data, "");
}

static bool take_optional(Parser *parser) {
  bool is_there = peek(parser, 0) == '?';
  advance(parser, is_there);
  return is_there;
}

static Str peek_word(const Parser *parser) {
  size_t size = peek(parser, 0) == '@';
  while (ascii_is_word(peek(parser, size))) size++;
  return str_take(parser->rest, size);
}

static void add_argument(Expr *expr, Expr *operand) {
  vec_push(&lasting_heap, &expr->arguments, operand);
}

static Expr *new_expr(AllFunction *all, Expr *first, Expr *second) {
  Expr *expr = HEAP_NEW(&lasting_heap, Expr);
  expr->all = all;
  if (first) add_argument(expr, first);
  if (second) add_argument(expr, second);
  return expr;
}

static Expr *new_named(AllFunction *all, int variant, Str text) {
  Expr *expr = new_expr(all, NULL, NULL);
  expr->variant = variant;
  expr->text = text;
  return expr;
}

// string = '"' (character | '\(' list ')')* '"'
static Expr *parse_string(Parser *parser) {
  static const char letters[] = "\"\\nrtfvba", escaped[] = "\"\\\n\r\t\f\v\b\a";
  Expr *parts = new_expr(op_interpolate, NULL, NULL);
  Buf text = {.heap = &lasting_heap};
  for (char byte; (byte = peek(parser, 0)) != '"';) {
    if (parser->rest.len == 0) fail("bad expression: a string is not closed");
    const char *known = byte == '\\' && peek(parser, 1) ? strchr(letters, peek(parser, 1)) : NULL;
    if (byte == '\\' && peek(parser, 1) == '(' && options.interpolates) {
      advance(parser, 2);
      add_argument(parts, new_named(op_literal, TAG_STR, buf_view(&text)));
      add_argument(parts, parse_list(parser));
      expect(parser, ")");
      text = (Buf){.heap = &lasting_heap};
      continue;
    }
    buf_byte(&text, known ? escaped[known - letters] : byte);
    advance(parser, known ? 2 : 1);
  }
  advance(parser, 1);
  Expr *last = new_named(op_literal, TAG_STR, buf_view(&text));
  add_argument(parts, last);
  return parts->arguments.count == 1 ? last : parts;
}

static bool is_in_key(char byte) {
  return byte && !ascii_is_space(byte) && !strchr(";}{:[],|.()=!", byte);
}

// field = '.' (key | '"' key '"') '?'?
static Expr *parse_field(Parser *parser) {
  size_t size = 1;
  while (is_in_key(peek(parser, size))) size++;
  Str key = str_drop(str_take(parser->rest, size), 1);
  const char *quote =
      peek(parser, 1) == '"' ? str_find(str_drop(parser->rest, 2), STR("\"")) : NULL;
  if (quote)
    key = str_span(key.data + 1, quote);
  else
    key = text_without(key, STR("?"));
  advance(parser, key.len + (quote ? 3 : 1));
  Expr *field = new_named(op_field, 0, key);
  field->flags = take_optional(parser) ? IS_OPTIONAL : 0;
  return field;
}

// index = '[' (list? | list? ':' list?) ']' '?'?
static Expr *parse_index(Parser *parser, Expr *subject) {
  Expr *index = new_expr(op_index, subject, NULL);
  if (!take(parser, "]")) {
    add_argument(index, peek(parser, 0) == ':' ? new_named(op_literal, TAG_INT, STR("0"))
                                               : parse_list(parser));
    if (take(parser, ":")) index->all = op_slice;
    skip_space(parser);
    if (index->all == op_slice && peek(parser, 0) != ']') add_argument(index, parse_list(parser));
    expect(parser, "]");
  }
  index->flags = take_optional(parser) ? IS_OPTIONAL : 0;
  return index;
}

// object = '{' (binary ':' binary (',' binary ':' binary)*)? '}'
static Expr *parse_object(Parser *parser) {
  Expr *object = new_expr(op_object, NULL, NULL);
  if (take(parser, "}")) return object;
  do {
    add_argument(object, parse_binary(parser, LOGIC));
    expect(parser, ":");
    add_argument(object, parse_binary(parser, LOGIC));
  } while (take(parser, ","));
  expect(parser, "}");
  return object;
}

// sort_by, sortby and sortBy are one name.
static bool is_spelling(Str word, Str name) {
  size_t at = 0;
  for (size_t i = 0; i < name.len; i++, at++) {
    if (at >= word.len) return false;
    if (word.data[at] == name.data[i]) continue;
    if (name.data[i] != '_' || (word.data[at] | 32) != name.data[++i]) return false;
  }
  return at == word.len;
}

static const Operator *find_operator(Str word) {
  static const Operator *const tables[] = {
      control_operators, path_operators,   collection_operators, assign_operators,
      order_operators,   string_operators, attribute_operators,  regex_operators,
      codec_operators,   date_operators,   environment_operators};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const Operator *row = tables[i]; row->names; row++)
      for (Str rest = str_from(row->names), name; str_split(&rest, ' ', &name);)
        if (is_spelling(word, name)) return row;
  return NULL;
}

static _Noreturn void fail_on_word(const Parser *parser, Str word) {
  const char *advice = word.len > 0 ? "yq has no such operator, and text needs double quotes. For "
                                      "jq's language, use yq -o=json | jq"
                                    : "";
  for (size_t i = 0; i < COUNT_OF(from_jq); i++)
    if (str_is_among(word, from_jq[i].names)) advice = from_jq[i].advice;
  if (str_is(word, "system"))
    advice = "the system operator is not supported here: use $(...) and strenv";
  fail_at(parser, "lexer: invalid input text", advice);
}

// call = name ('(' list (';' list)* ')')?
static Expr *parse_call(Parser *parser, Str word) {
  const Operator *row = find_operator(word);
  if (!row) fail_on_word(parser, word);
  advance(parser, word.len);
  Expr *call = new_named(row->all, row->variant, word);
  call->each = row->each;
  if (row->most > 0 && take(parser, "(")) {
    const char *end = str_find(parser->rest, STR(")"));
    if (end && str_is_among(word, "env strenv envsubst")) {
      add_argument(call,
                   new_named(op_literal, TAG_STR, str_trim(str_span(parser->rest.data, end))));
      advance(parser, (size_t)(end - parser->rest.data));
    } else {
      do add_argument(call, parse_list(parser));
      while (take(parser, ";"));
    }
    expect(parser, ")");
  }
  // sub("a", "b") is sub("a"; "b").
  const Expr *first = argument(call, 0);
  if (row->fewest == 2 && call->arguments.count == 1 && first->all == op_union)
    call->arguments = first->arguments;
  if (call->arguments.count < row->fewest || call->arguments.count > row->most)
    fail("'%.*s' expects %d args but received %zu", STR_ARG(word), MAX(row->fewest, 1),
         call->arguments.count);
  return call;
}

static Expr *parse_number(Parser *parser) {
  double unused;
  size_t size = number_parse(parser->rest, &unused);
  if (peek(parser, 0) == '0' && ascii_is_alpha(peek(parser, 1))) size = peek_word(parser).len;
  Str text = text_without(str_take(parser->rest, size), STR("."));
  Tag tag = tag_of_plain(text);
  if (tag == TAG_STR) fail_on_word(parser, STR(""));
  advance(parser, text.len);
  return new_named(op_literal, (int)tag, text);
}

static Expr *parse_enclosed(Parser *parser, const char *end) {
  Expr *inner = parse_list(parser);
  expect(parser, end);
  return inner;
}

static Expr *parse_primary(Parser *parser) {
  if (take(parser, "...")) return new_named(op_descend, true, STR(""));
  if (take(parser, "..")) return new_named(op_descend, false, STR(""));
  if (peek(parser, 0) == '.' && is_in_key(peek(parser, 1))) return parse_field(parser);
  if (take(parser, ".")) return new_expr(op_self, NULL, NULL);
  if (take(parser, "\"")) return parse_string(parser);
  if (take(parser, "(")) return parse_enclosed(parser, ")");
  if (take(parser, "{")) return parse_object(parser);
  if (take(parser, "["))
    return new_expr(op_collect, take(parser, "]") ? NULL : parse_enclosed(parser, "]"), NULL);
  if (take(parser, "~")) return new_named(op_literal, TAG_NULL, STR("~"));
  if (take(parser, "$")) {
    size_t size = 0;
    while (ascii_is_word(peek(parser, size)) || peek(parser, size) == '-') size++;
    Expr *variable = new_named(op_variable, 0, str_take(parser->rest, size));
    advance(parser, size);
    return variable;
  }
  if (ascii_is_digit(peek(parser, peek(parser, 0) == '-'))) return parse_number(parser);
  if (parser->rest.len == 0) fail("bad expression: it ends where an operand should be");
  Str word = peek_word(parser);
  if (word.len == 0 || tag_of_plain(word) == TAG_STR) return parse_call(parser, word);
  advance(parser, word.len);
  return new_named(op_literal, (int)tag_of_plain(word), word);
}

// path = primary (field | '.'? index)*
static Expr *parse_path(Parser *parser) {
  Expr *subject = parse_primary(parser);
  for (;;) {
    if (take(parser, "[") || take(parser, ".["))
      subject = parse_index(parser, subject);
    else if (peek(parser, 0) == '.' && is_in_key(peek(parser, 1)))
      subject = new_expr(op_pipe, subject, parse_field(parser));
    else
      return subject;
  }
}

static int take_letters(Parser *parser, const char *allowed) {
  static const char letters[] = "+d?nc";
  int flags = 0;
  for (; allowed && peek(parser, 0) && strchr(allowed, peek(parser, 0)); advance(parser, 1))
    flags |= 1 << (strchr(letters, peek(parser, 0)) - letters);
  return flags;
}

// attribute = name ('=' | '|=') binary
static Expr *parse_attribute(Parser *parser, Expr *left) {
  Parser after = *parser;
  Str word = peek_word(parser);
  advance(&after, word.len);
  int attribute = attribute_named(word);
  bool is_relative = take(&after, "|=");
  if (attribute < 0 || !(is_relative || take(&after, "="))) return NULL;
  *parser = after;
  Expr *expr = new_expr(op_set_attribute, left, parse_binary(parser, ASSIGN));
  expr->variant = attribute;
  expr->flags = is_relative ? IS_RELATIVE : 0;
  return expr;
}

static Expr *parse_operator(Parser *parser, Expr *left, int lowest) {
  for (size_t i = 0; i < COUNT_OF(binaries); i++) {
    Parser after = *parser;
    if (!take(&after, binaries[i].symbol)) continue;
    if (binaries[i].precedence < lowest) return NULL;
    *parser = after;
    Expr *expr = new_expr(binaries[i].all, left, NULL);
    expr->pair = binaries[i].pair;
    expr->variant = binaries[i].variant;
    expr->flags = take_letters(parser, binaries[i].letters);
    if (expr->all == op_reduce) {
      if (left->all != op_bind) fail("reduce must be given a variables assignment");
      expect(parser, "(");
      add_argument(expr, parse_enclosed(parser, ";"));
      add_argument(expr, parse_enclosed(parser, ")"));
      return expr;
    }
    add_argument(expr, parse_binary(parser, binaries[i].precedence));
    if (expr->all == op_bind && argument(expr, 1)->all != op_variable)
      fail("RHS of 'as' operator must be a variable name e.g. $foo");
    return expr;
  }
  return lowest <= ASSIGN ? parse_attribute(parser, left) : NULL;
}

// binary = path (operator binary)*
static Expr *parse_binary(Parser *parser, int lowest) {
  NESTED;
  Expr *left = parse_path(parser);
  for (Expr *joined; (joined = parse_operator(parser, left, lowest));) left = joined;
  return left;
}

// list = binary (',' binary)*
static Expr *parse_list(Parser *parser) {
  Expr *list = new_expr(op_union, parse_binary(parser, LOGIC), NULL);
  while (take(parser, ",")) add_argument(list, parse_binary(parser, LOGIC));
  return list->arguments.count == 1 ? list->arguments.items[0] : list;
}

const Expr *expression_parse(Str text) {
  text.data = str_copy(&lasting_heap, text);
  Parser parser = {text, text};
  skip_space(&parser);
  if (parser.rest.len == 0) return new_expr(op_self, NULL, NULL);
  Expr *expr = parse_list(&parser);
  if (parser.rest.len > 0)
    fail_at(&parser, "bad expression, please check expression syntax at", "");
  return expr;
}
