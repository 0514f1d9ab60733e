// The escapes of JSON strings, which jq programs use too.
#include "commands/jq/reader.h"

#include "lib/text/utf8.h"

// Reads the four digits at the start of `text`; negative if they are not there.
static int32_t parse_unit(Str text) {
  int32_t unit = 0;
  for (size_t i = 0; i < 4; i++) {
    int digit = i < text.len ? ascii_hex_value(text.data[i]) : -1;
    if (digit < 0) return -1;
    unit = unit * 16 + digit;
  }
  return unit;
}

// `text` follows a "\u".
static const char *unescape_unicode(Buf *out, Str *text) {
  if (text->len < 4) return "Invalid \\uXXXX escape";
  int32_t code = parse_unit(*text);
  if (code < 0) return "Invalid characters in \\uXXXX escape";
  *text = str_drop(*text, 4);
  if (code >= 0xD800 && code <= 0xDBFF) {
    int32_t low = str_starts(*text, STR("\\u")) ? parse_unit(str_drop(*text, 2)) : -1;
    if (low < 0xDC00 || low > 0xDFFF) return "Invalid \\uXXXX\\uXXXX surrogate pair escape";
    *text = str_drop(*text, 6);
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
  } else if (code >= 0xDC00 && code <= 0xDFFF) {
    code = UTF8_REPLACEMENT;
  }
  buf_utf8(out, (uint32_t)code);
  return NULL;
}

const char *jq_unescape(Buf *out, Str text) {
  static const char letters[] = "\"\\/bfnrt";
  while (text.len > 0) {
    char *to = buf_reserve(out, text.len);
    size_t plain = 0;
    for (; plain < text.len && text.data[plain] != '\\'; plain++) {
      if ((unsigned char)text.data[plain] < 0x20)
        return "Invalid string: control characters from U+0000 through U+001F must be escaped";
      to[plain] = text.data[plain];
    }
    out->len += plain;
    if (plain == text.len) break;
    if (plain + 1 == text.len) return "Expected escape character at end of string";
    char letter = text.data[plain + 1];
    text = str_drop(text, plain + 2);
    if (letter == 'u') {
      const char *problem = unescape_unicode(out, &text);
      if (problem) return problem;
      continue;
    }
    const char *found = letter ? strchr(letters, letter) : NULL;
    if (!found) return "Invalid escape";
    buf_byte(out, "\"\\/\b\f\n\r\t"[found - letters]);
  }
  return NULL;
}
