// The parts of a script that hold text and escapes.
#include "commands/sed/parser.h"
#include "lib/text/escape.h"
#include "lib/text/utf8.h"

static bool take_number(Parser *parser, Buf *out, int base, int most) {
  int value = 0;
  int count = 0;
  for (size_t at = parser->at + 1; count < most && at < parser->text.len; count++, at++) {
    int digit = ascii_hex_value(parser->text.data[at]);
    if (digit < 0 || digit >= base) break;
    value = value * base + digit;
  }
  if (count == 0) return false;
  parser->at += (size_t)count + 1;
  buf_byte(out, (char)value);
  return true;
}

// After a backslash: \t and its like, \dNNN, \oNNN, \xHH or \cX.
static bool take_byte_escape(Parser *parser, Buf *out) {
  int letter = parser_peek(parser);
  if (letter == 'd') return take_number(parser, out, 10, 3);
  if (letter == 'o') return take_number(parser, out, 8, 3);
  if (letter == 'x') return take_number(parser, out, 16, 2);
  if (letter == 'c' && parser->text.data[parser->at + 1] != '\n') {
    parser->at++;
    int key = parser_take(parser);
    if (key == '\\' && !parser_accept(parser, '\\')) {
      parser_fail(parser, "recursive escaping after \\c not allowed");
    }
    buf_byte(out, (char)((ascii_is_alpha(key) ? key & ~32 : key) ^ 64));
    return true;
  }
  int value = letter == 'b' || letter < 0 ? -1 : escape_letter_value((char)letter);
  if (value < 0) return false;
  parser->at++;
  buf_byte(out, (char)value);
  return true;
}

static bool at_line_end(const Parser *parser) {
  return parser_peek(parser) == '\n' || parser_peek(parser) == END_OF_SCRIPT;
}

// Copies the rest of [...], in which the delimiter is an ordinary character.
static bool copy_bracket(Parser *parser, Buf *out) {
  if (parser_accept(parser, '^')) buf_byte(out, '^');
  if (parser_accept(parser, ']')) buf_byte(out, ']');
  for (int closer = 0; !at_line_end(parser);) {
    int byte = parser_take(parser);
    if (byte == '\\' && take_byte_escape(parser, out)) continue;
    buf_byte(out, (char)byte);
    int next = parser_peek(parser);
    if (byte == ']' && !closer) return true;
    if (byte == '[' && !closer && (next == ':' || next == '.' || next == '='))
      closer = next;
    else if (closer && byte == closer && next == ']')
      closer = 0;
    else if (byte != '\\' || next != '\\')
      continue;
    buf_byte(out, (char)parser_take(parser));
  }
  return false;
}

static void check_delimiter(Parser *parser, int delimiter) {
  if (delimiter >= 0x80) parser_fail(parser, "delimiter character is not a single-byte character");
}

bool parse_pattern(Parser *parser, int delimiter, Str *pattern) {
  check_delimiter(parser, delimiter);
  Buf out = {.heap = parser->heap};
  while (!at_line_end(parser)) {
    int byte = parser_take(parser);
    if (byte == delimiter) {
      *pattern = buf_view(&out);
      return true;
    }
    if (byte != '\\') {
      buf_byte(&out, (char)byte);
      if (byte == '[' && !copy_bracket(parser, &out)) return false;
    } else if (parser_peek(parser) == delimiter || parser_peek(parser) == '\n') {
      buf_byte(&out, (char)parser_take(parser));
    } else if (!take_byte_escape(parser, &out)) {
      buf_byte(&out, '\\');
      buf_byte(&out, (char)parser_take(parser));
    }
  }
  return false;
}

Regex *compile_pattern(Parser *parser, Str pattern, unsigned flags) {
  if (pattern.len == 0 && flags) parser_fail(parser, "cannot specify modifiers on empty regexp");
  if (pattern.len == 0 || parser->failed) return NULL;
  flags |= REGEX_SED | (parser->script->delimiter == '\0' ? REGEX_NUL_LINES : 0);
  if (parser->script->bytes) flags |= REGEX_BYTES;
  RegexSyntax syntax = parser->script->extended ? REGEX_EXTENDED : REGEX_BASIC;
  const char *error;
  Regex *regex = regex_compile(parser->heap, pattern, syntax, flags, &error);
  if (!regex) parser_fail(parser, "%s", error);
  return regex;
}

static void end_text_part(Parser *parser, Substitution *substitution, Buf *text) {
  if (text->len) vec_push(parser->heap, &substitution->parts, (Part){PART_TEXT, 0, buf_view(text)});
  *text = (Buf){.heap = parser->heap};
}

bool parse_replacement(Parser *parser, int delimiter, Substitution *substitution) {
  Buf text = {.heap = parser->heap};
  while (!at_line_end(parser)) {
    int byte = parser_take(parser);
    int next = parser_peek(parser);
    bool is_escape = byte == '\\' && next != delimiter;
    if (byte == delimiter) {
      end_text_part(parser, substitution, &text);
      return true;
    }
    if (byte == '&' || (is_escape && ascii_is_digit(next))) {
      int group = byte == '&' ? 0 : parser_take(parser) - '0';
      end_text_part(parser, substitution, &text);
      vec_push(parser->heap, &substitution->parts, (Part){.kind = PART_GROUP, .value = group});
      substitution->highest_group = MAX(substitution->highest_group, group);
    } else if (is_escape && next > 0 && strchr("LUElu", next)) {
      end_text_part(parser, substitution, &text);
      vec_push(parser->heap, &substitution->parts,
               (Part){.kind = PART_CASE, .value = parser_take(parser)});
      substitution->changes_case = true;
      substitution->bytes = parser->script->bytes;
    } else if (!is_escape || !take_byte_escape(parser, &text)) {
      buf_byte(&text, (char)(byte == '\\' ? parser_take(parser) : byte));
    }
  }
  return false;
}

static Str parse_characters(Parser *parser, int delimiter) {
  Buf out = {.heap = parser->heap};
  while (!at_line_end(parser)) {
    int byte = parser_take(parser);
    if (byte == delimiter) return buf_view(&out);
    if (byte == '\\' && parser_peek(parser) != delimiter && take_byte_escape(parser, &out))
      continue;
    buf_byte(&out, (char)(byte == '\\' ? parser_take(parser) : byte));
  }
  parser_fail(parser, "unterminated `y' command");
  return STR("");
}

Transliteration *parse_transliteration(Parser *parser) {
  int delimiter = parser_take(parser);
  check_delimiter(parser, delimiter);
  Str from = parse_characters(parser, delimiter);
  Str to = parse_characters(parser, delimiter);
  Transliteration *table = HEAP_NEW(parser->heap, Transliteration);
  for (uint32_t code = 0; code < 128; code++) table->ascii[code] = code;
  table->bytes = parser->script->bytes;
  bool given[128] = {0};
  while (from.len && to.len) {
    CharPair pair;
    from = str_drop(from, utf8_decode_as(table->bytes, from, &pair.from));
    to = str_drop(to, utf8_decode_as(table->bytes, to, &pair.to));
    if (pair.from >= 128) {
      vec_push(parser->heap, &table->others, pair);
    } else if (!given[pair.from]) {
      table->ascii[pair.from] = pair.to;
      given[pair.from] = true;
    }
  }
  if (from.len || to.len) parser_fail(parser, "strings for `y' command are different lengths");
  return table;
}

Str parse_text(Parser *parser) {
  while (ascii_is_blank(parser_peek(parser))) parser->at++;
  if (parser->at + 1 == parser->text.len) parser_fail(parser, "expected \\ after `a', `c' or `i'");
  if (parser_accept(parser, '\\')) parser_accept(parser, '\n');
  // `$a\` adds only a missing newline.
  if (parser_peek(parser) == END_OF_SCRIPT) return STR("");
  Buf out = {.heap = parser->heap};
  while (!at_line_end(parser)) {
    int byte = parser_take(parser);
    if (byte == '\\' && parser->at + 1 == parser->text.len) break;
    if (byte == '\\' && take_byte_escape(parser, &out)) continue;
    buf_byte(&out, (char)(byte == '\\' ? parser_take(parser) : byte));
  }
  buf_byte(&out, '\n');
  return buf_view(&out);
}
