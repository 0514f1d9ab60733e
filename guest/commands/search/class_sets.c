// Each rule gives a Perl pattern that matches one character.
#include "commands/search/class_sets.h"

#include "lib/work.h"

enum { DEPTH_MAX = 250 };

typedef struct {
  Str rest;
  bool uses_sets;
  int depth;
} Parser;

static bool parse_class(Parser *parser, Buf *out);

static bool at_operator(Str text) {
  return str_starts(text, STR("&&")) || str_starts(text, STR("--")) || str_starts(text, STR("~~"));
}

// A byte, an escape or a [:name:]. 0 at a nested class.
static size_t member_size(Str text) {
  if (text.data[0] == '\\') return MIN(2, text.len);
  if (text.data[0] != '[') return 1;
  if (!str_starts(text, STR("[:"))) return 0;
  const char *end = str_find(str_take(text, sizeof "[:^xdigit:]"), STR(":]"));
  return end ? (size_t)(end + 2 - text.data) : 0;
}

// members: member+, which are the same in both syntaxes. `literal` bytes are members for certain.
static void parse_members(Parser *parser, Buf *out, size_t literal) {
  Str text = parser->rest;
  size_t size = literal;
  while (size < text.len && text.data[size] != ']' && !at_operator(str_drop(text, size))) {
    size_t next = member_size(str_drop(text, size));
    if (!next) break;
    size += next;
  }
  buf_printf(out, "|[%s%.*s]", text.data[0] == '^' ? "\\" : "", (int)size, text.data);
  parser->rest = str_drop(text, size);
}

// union: (members | class)*
static bool parse_union(Parser *parser, Buf *out, bool is_first) {
  buf_text(out, "(?:(?!)");
  size_t literal = is_first && str_starts(parser->rest, STR("]"));
  while (is_first && literal < parser->rest.len && parser->rest.data[literal] == '-') literal++;
  if (literal) parse_members(parser, out, literal);
  while (parser->rest.len && parser->rest.data[0] != ']' && !at_operator(parser->rest)) {
    if (member_size(parser->rest)) {
      parse_members(parser, out, 0);
      continue;
    }
    parser->uses_sets = true;
    buf_byte(out, '|');
    if (!parse_class(parser, out)) return false;
  }
  buf_byte(out, ')');
  return parser->rest.len > 0;
}

// Makes `left` the result of the operator.
static void combine(Buf *left, char sign, Str right) {
  Buf both = {.heap = left->heap};
  if (sign == '~')
    buf_printf(&both, "(?:(?(?=%.*s)(?!%.*s)(?s:.)|%.*s))", STR_ARG(buf_view(left)), STR_ARG(right),
               STR_ARG(right));
  else
    buf_printf(&both, "(?:(?%c%.*s)%.*s)", sign == '&' ? '=' : '!', STR_ARG(right),
               STR_ARG(buf_view(left)));
  buf_free(left);
  *left = both;
}

// class: '[' '^'? union (('&&' | '--' | '~~') union)* ']'
static bool parse_class(Parser *parser, Buf *out) {
  bool negated = str_starts(parser->rest, STR("[^"));
  parser->rest = str_drop(parser->rest, 1 + negated);
  Buf set = {.heap = out->heap}, right = {.heap = out->heap};
  bool valid = ++parser->depth <= DEPTH_MAX && parse_union(parser, &set, true);
  while (valid && at_operator(parser->rest)) {
    char sign = parser->rest.data[0];
    parser->uses_sets = true;
    parser->rest = str_drop(parser->rest, 2);
    right.len = 0;
    valid = parse_union(parser, &right, false) && !work_interrupted((uint32_t)set.len);
    combine(&set, sign, buf_view(&right));
  }
  parser->depth--;
  if (valid) {
    parser->rest = str_drop(parser->rest, 1);
    buf_printf(out, negated ? "(?:(?!%.*s)(?s:.))" : "%.*s", STR_ARG(buf_view(&set)));
  }
  buf_free(&set);
  buf_free(&right);
  return valid;
}

size_t class_sets_translate(Buf *out, Str pattern) {
  Parser parser = {.rest = pattern};
  size_t before = out->len;
  if (parse_class(&parser, out) && parser.uses_sets) return pattern.len - parser.rest.len;
  out->len = before;
  return 0;
}
