#include "lib/text/quote.h"

#include "lib/text/escape.h"
#include "lib/text/utf8.h"

// Moves the first character of `rest` to `character`, and says whether it prints.
static bool take_character(Str *rest, Str *character) {
  uint32_t code;
  *character = str_take(*rest, utf8_decode(*rest, &code));
  *rest = str_drop(*rest, character->len);
  if (code < 0x80) return code >= ' ' && code != 0x7F;
  return code < UTF8_STRAY && utf8_width(code) >= 0;
}

static bool is_one_of(char byte, const char *bytes) { return byte && strchr(bytes, byte); }

static bool is_never_quoted(char byte) {
  return ascii_is_word(byte) || (byte >= '-' && byte <= '/');
}

static void append_escaped(Buf *out, Str character) {
  for (size_t i = 0; i < character.len; i++) {
    unsigned char byte = (unsigned char)character.data[i];
    char letter = escape_letter((char)byte);
    buf_byte(out, '\\');
    if (letter) {
      buf_byte(out, letter);
      continue;
    }
    for (int shift = 6; shift >= 0; shift -= 3) buf_byte(out, (char)('0' + (byte >> shift & 7)));
  }
}

// Puts a backslash before each of `special`, and writes what does not print as C would.
static void append_c_style(Buf *out, Str text, const char *special, bool names_escape) {
  while (text.len > 0) {
    size_t plain = 0;
    while (plain < text.len && is_never_quoted(text.data[plain])) plain++;
    buf_str(out, str_take(text, plain));
    text = str_drop(text, plain);
    if (text.len == 0) break;
    Str character;
    if (take_character(&text, &character)) {
      if (is_one_of(character.data[0], special)) buf_byte(out, '\\');
      buf_str(out, character);
    } else if (names_escape && character.data[0] == 0x1B) {
      buf_text(out, "\\E");
    } else {
      append_escaped(out, character);
    }
  }
}

bool quote_needs_ansi_c(Str text) {
  while (text.len > 0) {
    Str character;
    if (!take_character(&text, &character)) return true;
  }
  return false;
}

static bool is_shell_special(Str text, size_t at) {
  char byte = text.data[at];
  if (ascii_is_word(byte)) return false;
  if (byte == '#') return at == 0;
  if (byte == '~') return at == 0 || text.data[at - 1] == '=' || text.data[at - 1] == ':';
  return is_one_of(byte, " \t\n'\"\\|&;()<>!{}*[?]^$`");
}

bool quote_needs_quotes(Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (is_shell_special(text, i)) return true;
  }
  return false;
}

void quote_ansi_c(Buf *out, Str text) {
  buf_text(out, "$'");
  append_c_style(out, text, "\\'", true);
  buf_byte(out, '\'');
}

void quote_backslash(Buf *out, Str text) {
  if (text.len == 0 || quote_needs_ansi_c(text)) {
    quote_value(out, text);
    return;
  }
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] == ',' || is_shell_special(text, i)) buf_byte(out, '\\');
    buf_byte(out, text.data[i]);
  }
}

static void append_single_quoted(Buf *out, Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] == '\'') buf_text(out, "'\\'");
    buf_byte(out, text.data[i]);
  }
}

void quote_single(Buf *out, Str text) {
  if (str_is(text, "'")) {
    buf_text(out, "\\'");
    return;
  }
  buf_byte(out, '\'');
  append_single_quoted(out, text);
  buf_byte(out, '\'');
}

void quote_value(Buf *out, Str text) {
  if (quote_needs_ansi_c(text)) {
    quote_ansi_c(out, text);
  } else {
    quote_single(out, text);
  }
}

void quote_double(Buf *out, Str text) {
  if (quote_needs_ansi_c(text)) {
    quote_ansi_c(out, text);
    return;
  }
  buf_byte(out, '"');
  append_c_style(out, text, "\\\"$`", false);
  buf_byte(out, '"');
}

void quote_word(Buf *out, Str text) {
  if (text.len == 0 || quote_needs_quotes(text) || quote_needs_ansi_c(text)) {
    quote_value(out, text);
  } else {
    buf_str(out, text);
  }
}

static bool gnu_needs_quotes(Str text) {
  if (text.len == 0 || is_one_of(text.data[0], "#~")) return true;
  if (text.len == 1 && is_one_of(text.data[0], "{}")) return true;
  for (size_t i = 0; i < text.len; i++) {
    if (is_one_of(text.data[i], " !\"$&'()*;<=>?[\\^`|")) return true;
  }
  return quote_needs_ansi_c(text);
}

static bool gnu_prefers_double_quotes(Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (is_one_of(text.data[i], i ? "!\"$&()*;<=>?[\\^`|{}#~" : "!\"$&()*;<=>?[\\^`|{}")) {
      return false;
    }
  }
  return str_count(text, '\'') > 0 && !quote_needs_ansi_c(text);
}

static void gnu_shell_quote(Buf *out, Str text) {
  if (gnu_prefers_double_quotes(text)) {
    quote_styled(out, text, QUOTE_C);
    return;
  }
  bool escaping = false;
  buf_byte(out, '\'');
  while (text.len > 0) {
    Str character;
    bool prints = take_character(&text, &character);
    if (prints) {
      if (escaping && character.data[0] != '\'') buf_text(out, "''");
      append_single_quoted(out, character);
    } else {
      if (!escaping) buf_text(out, "'$'");
      append_escaped(out, character);
    }
    escaping = !prints;
  }
  buf_byte(out, '\'');
}

void quote_styled(Buf *out, Str text, QuoteStyle style) {
  switch (style) {
  case QUOTE_SHELL_ESCAPE:
  case QUOTE_SHELL_ESCAPE_ALWAYS:
    if (style == QUOTE_SHELL_ESCAPE_ALWAYS || gnu_needs_quotes(text)) {
      gnu_shell_quote(out, text);
    } else {
      buf_str(out, text);
    }
    break;
  case QUOTE_LOCALE:
    buf_text(out, "‘");
    append_c_style(out, text, "\\", false);
    buf_text(out, "’");
    break;
  case QUOTE_C:
    buf_byte(out, '"');
    append_c_style(out, text, "\\\"", false);
    buf_byte(out, '"');
    break;
  case QUOTE_ESCAPE: append_c_style(out, text, "\\ ", false); break;
  }
}

static const char *quoted(Heap *heap, Str text, QuoteStyle style) {
  Buf out = {.heap = heap};
  quote_styled(&out, text, style);
  return buf_cstr(&out);
}

const char *quoted_name(Heap *heap, const char *name) {
  return quoted(heap, str_from(name), QUOTE_SHELL_ESCAPE_ALWAYS);
}

const char *quoted_name_if_needed(Heap *heap, const char *name) {
  // A colon would blur where the name ends in the message.
  if (strchr(name, ':')) return quoted_name(heap, name);
  return quoted(heap, str_from(name), QUOTE_SHELL_ESCAPE);
}

const char *quoted_text(Heap *heap, Str text) { return quoted(heap, text, QUOTE_LOCALE); }
