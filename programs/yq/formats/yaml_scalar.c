#include "formats/yaml_scalar.h"

#include "lib/text/utf8.h"

static int column(const Writer *writer) { return (int)(writer->out->len - writer->line_start); }

void write_break(Writer *writer) {
  buf_byte(writer->out, '\n');
  writer->line_start = writer->out->len;
  writer->in_indentation = writer->after_space = true;
}

void write_indent(Writer *writer) {
  int indent = MAX(writer->indent, 0);
  if (!writer->in_indentation || column(writer) > indent ||
      (column(writer) == indent && !writer->after_space))
    write_break(writer);
  if (writer->foot_indent == indent) write_break(writer);
  buf_repeat(writer->out, ' ', (size_t)(indent - column(writer)));
  writer->after_space = true;
  writer->foot_indent = -1;
}

void write_mark(Writer *writer, Str mark, bool spaced) {
  if (spaced && !writer->after_space) buf_byte(writer->out, ' ');
  buf_str(writer->out, mark);
  writer->after_space = writer->in_indentation = false;
}

void write_comment(Writer *writer, Str comment) {
  bool is_first = true;
  for (Str line; str_split(&comment, '\n', &line); is_first = false) {
    if (line.len > 0 && !is_first) write_indent(writer);
    if (line.len > 0 && *line.data != '#') buf_text(writer->out, "# ");
    buf_str(writer->out, line);
    write_break(writer);
  }
}

void write_line_comment(Writer *writer) {
  if (writer->line.len == 0) return;
  write_mark(writer, STR(""), true);
  write_comment(writer, writer->line);
  writer->line = STR("");
}

// As in yq, characters beyond the first plane are escaped.
static bool is_printable(uint32_t code) {
  return (code >= ' ' && code < 0x7F) ||
         (code >= 0xA0 && code <= 0xFFFD && code != 0xFEFF && code != 0x2028 && code != 0x2029);
}

static bool is_blank_at(Str text, size_t at) {
  return at >= text.len || ascii_is_space(text.data[at]);
}

// The styles that can hold a text, with STYLE_TAGGED standing for the plain one.
static int possible_styles(Str text, bool in_flow, bool is_key) {
  enum { PLAIN = STYLE_TAGGED, BLOCK = STYLE_LITERAL | STYLE_FOLDED };
  int styles = PLAIN | STYLE_SINGLE | STYLE_DOUBLE | (in_flow || is_key ? 0 : BLOCK);
  if (text.len == 0) return styles & ~(BLOCK | (in_flow || is_key ? PLAIN : 0));
  char first = *text.data;
  if (!ascii_is_word(first) &&
      (strchr("#,[]{}&*!|>'\"%@` ", first) || (strchr("?-", first) && is_blank_at(text, 1)) ||
       str_starts(text, STR("---")) || str_starts(text, STR("..."))))
    styles &= ~PLAIN;
  if (text.data[text.len - 1] == ' ') styles &= ~(PLAIN | BLOCK);
  for (size_t i = 0, size; i < text.len; i += size) {
    uint32_t code;
    size = utf8_decode(str_drop(text, i), &code);
    switch (code) {
    case ':': styles &= in_flow || is_blank_at(text, i + 1) ? ~PLAIN : ~0; break;
    case '#': styles &= i > 0 && is_blank_at(text, i - 1) ? ~PLAIN : ~0; break;
    case ',':
    case '?':
    case '[':
    case ']':
    case '{':
    case '}': styles &= in_flow ? ~PLAIN : ~0; break;
    case '\t': styles &= ~(PLAIN | STYLE_SINGLE); break;
    case '\n':
      if (is_key || (i > 0 && text.data[i - 1] == ' ')) return STYLE_DOUBLE;
      styles &= i + 1 < text.len && text.data[i + 1] == ' ' ? ~(PLAIN | STYLE_SINGLE) : ~PLAIN;
      break;
    default:
      if (!is_printable(code)) return STYLE_DOUBLE;
    }
  }
  return styles;
}

static void write_double_quoted(Writer *writer, Str text) {
  static const char escaped[] = "\a\b\t\n\v\f\r\x1B\"\\", letters[] = "abtnvfre\"\\0";
  write_mark(writer, STR("\""), true);
  for (size_t i = 0, size; i < text.len; i += size) {
    uint32_t code;
    size = utf8_decode(str_drop(text, i), &code);
    if (is_printable(code) && code != '"' && code != '\\') {
      buf_str(writer->out, (Str){text.data + i, size});
      continue;
    }
    if (code >= UTF8_STRAY) fail("cannot write invalid UTF-8 as YAML");
    const char *known = code < 0x80 ? strchr(escaped, (int)code) : NULL;
    if (known)
      buf_printf(writer->out, "\\%c", letters[known - escaped]);
    else if (code == 0x85 || code == 0x2028 || code == 0x2029)
      buf_text(writer->out, code == 0x85 ? "\\N" : code == 0x2028 ? "\\L" : "\\P");
    else
      buf_printf(writer->out,
                 code < 0x100     ? "\\x%02X"
                 : code < 0x10000 ? "\\u%04X"
                                  : "\\U%08X",
                 code);
  }
  buf_byte(writer->out, '"');
}

static void write_single_quoted(Writer *writer, Str text) {
  write_mark(writer, STR("'"), true);
  for (size_t i = 0; i <= text.len; i++) {
    char byte = i < text.len ? text.data[i] : '\'';
    bool after_break = i > 0 && text.data[i - 1] == '\n';
    if (byte == '\n') {
      if (!after_break) write_break(writer);
      write_break(writer);
      continue;
    }
    if (after_break) write_indent(writer);
    write_mark(writer, byte == '\'' && i < text.len ? STR("''") : (Str){&byte, 1}, false);
  }
}

static void write_block(Writer *writer, Str text, bool is_folded) {
  bool ends_in_break = str_ends(text, STR("\n"));
  bool keeps_breaks = ends_in_break && (text.len == 1 || str_ends(text, STR("\n\n")));
  write_mark(writer, is_folded ? STR(">") : STR("|"), true);
  size_t first = 0;
  while (first < text.len && text.data[first] == '\n') first++;
  if (first < text.len && text.data[first] == ' ') buf_int(writer->out, writer->step);
  buf_text(writer->out, keeps_breaks ? "+" : ends_in_break ? "" : "-");
  if (writer->line.len > 0)
    write_line_comment(writer);
  else
    write_break(writer);
  for (Str line; str_split(&text, '\n', &line);) {
    if (line.len > 0) {
      write_indent(writer);
      write_mark(writer, line, false);
    }
    if (text.len == 0 && !ends_in_break) break;
    write_break(writer);
    if (!is_folded || line.len == 0 || ascii_is_blank(*line.data)) continue;
    // One break between two lines that are not indented would be read as a space.
    size_t next = 0;
    while (next < text.len && text.data[next] == '\n') next++;
    if (next < text.len ? !ascii_is_blank(text.data[next]) : !keeps_breaks) write_break(writer);
  }
}

void write_scalar(Writer *writer, Str text, int style, bool is_key) {
  program_work((int)(text.len / 8));
  int possible = possible_styles(text, writer->flow_depth > 0, is_key);
  if (style == 0 && (possible & STYLE_TAGGED)) {
    if (text.len > 0) write_mark(writer, text, true);
    writer->in_indentation = false;
    return;
  }
  style = (style ? style : STYLE_SINGLE) & possible;
  if (style == STYLE_SINGLE)
    write_single_quoted(writer, text);
  else if (style & (STYLE_LITERAL | STYLE_FOLDED))
    write_block(writer, text, style == STYLE_FOLDED);
  else
    write_double_quoted(writer, text);
}
