// Each function takes where a part starts, and returns where it ends, or NULL if it is not there.
#include "commands/files/json_shape.h"

#include "lib/base/work.h"

// The real `file` gives up at the same depth.
enum { DEPTH_MAX = 500 };

static const char *skip_space(const char *at, const char *end) {
  while (at < end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) at++;
  return at;
}

static const char *skip_digits(const char *at, const char *end) {
  const char *start = at;
  while (at < end && ascii_is_digit(*at)) at++;
  return at > start ? at : NULL;
}

static const char *skip_number(const char *at, const char *end) {
  at = skip_digits(at + (*at == '-'), end);
  if (at && at < end && *at == '.') at = skip_digits(at + 1, end);
  if (!at || at == end || (*at | 32) != 'e') return at;
  at++;
  return skip_digits(at + (at < end && (*at == '+' || *at == '-')), end);
}

static const char *skip_word(const char *at, const char *end, Str word) {
  return str_starts(str_span(at, end), word) ? at + word.len : NULL;
}

static const char *skip_string(const char *at, const char *end) {
  if (at == end || *at != '"') return NULL;
  while (++at < end && *at != '"')
    if (*at == '\\' && (++at == end || !*at || !strchr("\"\\/bfnrtu", *at))) return NULL;
  return at < end ? at + 1 : NULL;
}

static const char *skip_key(const char *at, const char *end) {
  at = skip_string(at, end);
  if (at) at = skip_space(at, end);
  return at && at < end && *at == ':' ? skip_space(at + 1, end) : NULL;
}

static const char *skip_value(const char *at, const char *end, int depth) {
  if (!at || at == end || depth > DEPTH_MAX || work_interrupted(2)) return NULL;
  switch (*at) {
  case '"': return skip_string(at, end);
  case 't': return skip_word(at, end, STR("true"));
  case 'f': return skip_word(at, end, STR("false"));
  case 'n': return skip_word(at, end, STR("null"));
  case '{':
  case '[': break;
  default: return skip_number(at, end);
  }
  char closer = *at == '{' ? '}' : ']';
  const char *inside = skip_space(at + 1, end);
  if (inside < end && *inside == closer) return inside + 1;
  do {
    at = skip_space(at + 1, end);
    at = skip_value(closer == '}' ? skip_key(at, end) : at, end, depth + 1);
    if (!at || (at = skip_space(at, end)) == end) return NULL;
  } while (*at == ',');
  return *at == closer ? at + 1 : NULL;
}

size_t json_container_size(Str text) {
  if (!str_starts(text, STR("{")) && !str_starts(text, STR("["))) return 0;
  const char *after = skip_value(text.data, text.data + text.len, 0);
  return after ? (size_t)(after - text.data) : 0;
}
