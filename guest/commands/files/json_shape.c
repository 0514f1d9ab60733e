#include "commands/files/json_shape.h"

#include "lib/work.h"

// The real `file` gives up at the same depth.
enum { DEPTH_MAX = 500 };

static bool accept(Str *text, Str word) {
  if (!str_starts(*text, word)) return false;
  *text = str_drop(*text, word.len);
  return true;
}

static bool accept_any(Str *text, const char *bytes) {
  if (!text->len || !text->data[0] || !strchr(bytes, text->data[0])) return false;
  *text = str_drop(*text, 1);
  return true;
}

static bool skip_all(Str *text, const char *bytes) {
  size_t before = text->len;
  while (accept_any(text, bytes)) continue;
  return text->len < before;
}

static void skip_space(Str *text) { skip_all(text, " \t\r\n"); }

static bool skip_digits(Str *text) { return skip_all(text, "0123456789"); }

static bool skip_number(Str *text) {
  accept_any(text, "-");
  if (!skip_digits(text) || (accept_any(text, ".") && !skip_digits(text))) return false;
  if (!accept_any(text, "eE")) return true;
  accept_any(text, "+-");
  return skip_digits(text);
}

static bool skip_string(Str *text) {
  if (!accept_any(text, "\"")) return false;
  while (text->len) {
    char byte = text->data[0];
    *text = str_drop(*text, 1);
    if (byte == '"') return true;
    if (byte == '\\' && !accept_any(text, "\"\\/bfnrtu")) return false;
  }
  return false;
}

static bool skip_key(Str *text) {
  skip_space(text);
  if (!skip_string(text)) return false;
  skip_space(text);
  return accept_any(text, ":");
}

static bool skip_value(Str *text, int depth) {
  skip_space(text);
  if (depth > DEPTH_MAX || work_interrupted(4)) return false;
  if (str_starts(*text, STR("\""))) return skip_string(text);
  bool is_object = accept_any(text, "{");
  if (!is_object && !accept_any(text, "[")) {
    return accept(text, STR("true")) || accept(text, STR("false")) || accept(text, STR("null")) ||
           skip_number(text);
  }
  const char *closer = is_object ? "}" : "]";
  skip_space(text);
  if (accept_any(text, closer)) return true;
  do {
    if ((is_object && !skip_key(text)) || !skip_value(text, depth + 1)) return false;
    skip_space(text);
  } while (accept_any(text, ","));
  return accept_any(text, closer);
}

size_t json_container_size(Str text) {
  if (!str_starts(text, STR("{")) && !str_starts(text, STR("["))) return 0;
  Str rest = text;
  return skip_value(&rest, 0) ? text.len - rest.len : 0;
}
