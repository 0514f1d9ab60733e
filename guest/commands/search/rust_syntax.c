#include "commands/search/rust_syntax.h"

#include "lib/base/work.h"
#include "lib/regex/charset.h"

#include <wctype.h>

enum { DEPTH_MAX = 250 };

// For classes with set operators, such as [a&&b]. Each rule gives a Perl pattern that matches one
// character.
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

// Rust's [:alpha:] and its like know only ASCII, where PCRE2's know Unicode.
static void append_member(Buf *out, Str member) {
  bool negated = str_starts(member, STR("[:^"));
  Str name =
      member.len > 5 ? str_span(member.data + 2 + negated, member.data + member.len - 2) : member;
  CharClass kind = CLASS_ASCII_WORD;
  if (!class_find(name, &kind) && !str_is(name, "word")) {
    buf_str(out, member);
    return;
  }
  for (uint32_t code = 0; code < 0x80; code++) {
    if (class_has(kind, code) != negated) buf_printf(out, "\\x%02x", code);
  }
  if (negated) buf_text(out, "\\x80-\\x{10ffff}");
}

// members: member+. `literal` bytes are members for certain.
static void parse_members(Parser *parser, Buf *out, size_t literal) {
  Str text = str_drop(parser->rest, literal);
  buf_text(out, parser->rest.data[0] == '^' ? "|[\\" : "|[");
  buf_str(out, str_take(parser->rest, literal));
  while (text.len && text.data[0] != ']' && !at_operator(text) && member_size(text)) {
    append_member(out, str_take(text, member_size(text)));
    text = str_drop(text, member_size(text));
  }
  buf_byte(out, ']');
  parser->rest = text;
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

// Returns the size of the class that starts `pattern`, or 0 if it needs no set operators.
static size_t translate_sets(Buf *out, Str pattern) {
  Parser parser = {.rest = pattern};
  size_t before = out->len;
  if (parse_class(&parser, out) && parser.uses_sets) return pattern.len - parser.rest.len;
  out->len = before;
  return 0;
}

// Up to and with the first of `ends`. A backslash or a bracket ends it sooner.
static size_t size_through(Str pattern, const char *ends) {
  for (size_t at = 2; at < pattern.len; at++) {
    if (pattern.data[at] == '\\' || pattern.data[at] == '[') return at;
    if (strchr(ends, pattern.data[at])) return at + 1;
  }
  return pattern.len;
}

// Returns the size of the piece that starts `pattern`: a character, an escape or the like.
static size_t take_piece(Str pattern, bool in_brackets, PatternTraits *traits) {
  uint32_t code;
  size_t size = utf8_decode(pattern, &code);
  if (str_starts(pattern, STR("\\p{")) || str_starts(pattern, STR("\\P{")))
    return size_through(pattern, "}");
  if (str_starts(pattern, STR("\\p")) || str_starts(pattern, STR("\\P")))
    return MIN(pattern.len, 3);
  if (code == '\\' && pattern.len > 1) {
    traits->has_literal |= !ascii_is_alpha(pattern.data[1]);
    return 1 + utf8_decode(str_drop(pattern, 1), &code);
  }
  if (code == '[' && in_brackets) return MAX(member_size(pattern), 1);
  if (!in_brackets && code == '{' && pattern.len > 1 && ascii_is_digit(pattern.data[1]))
    return size_through(pattern, "}");
  if (!in_brackets && str_starts(pattern, STR("(?"))) return size_through(pattern, ":)=!>");
  traits->has_literal |= code > 127 || !strchr(in_brackets ? "]^" : "[()|*+?.^$", (int)code);
  traits->has_capital |= iswupper((wint_t)code) != 0;
  return size;
}

PatternTraits rust_syntax_translate(Buf *out, Str pattern, bool is_perl) {
  PatternTraits traits = {0};
  bool in_brackets = false;
  size_t translated = 0; // bytes that translate_sets has already seen to
  while (pattern.len) {
    if (!is_perl && !in_brackets && !translated && pattern.data[0] == '[') {
      translated = translate_sets(out, pattern);
    }
    Str piece = str_take(pattern, take_piece(pattern, in_brackets, &traits));
    pattern = str_drop(pattern, piece.len);
    if (str_is(piece, "[") || str_is(piece, "]")) in_brackets = piece.data[0] == '[';
    if (translated) {
      translated -= MIN(piece.len, translated);
    } else if (in_brackets) {
      (is_perl ? buf_str : append_member)(out, piece);
    } else {
      traits.has_newline |= str_is(piece, "\\n");
      if (str_is(piece, "\\<")) piece = STR("\\b(?=\\w)");
      if (str_is(piece, "\\>")) piece = STR("\\b(?<=\\w)");
      buf_str(out, piece);
    }
  }
  return traits;
}
