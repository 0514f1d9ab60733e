#include "commands/search/ignore.h"

// Returns how much of the glob it used, or 0 if the bracket is not closed.
static size_t translate_bracket(Buf *out, Str glob) {
  bool negated = glob.len > 1 && (glob.data[1] == '!' || glob.data[1] == '^');
  size_t first = negated ? 2 : 1;
  const char *end = glob.len > first ? str_find(str_drop(glob, first + 1), STR("]")) : NULL;
  if (!end) return 0;
  buf_text(out, negated ? "[^" : "[");
  buf_str(out, str_span(glob.data + first, end + 1));
  return (size_t)(end + 1 - glob.data);
}

// Appends the glob as an extended regular expression.
static bool translate(Buf *out, Str glob) {
  int braces = 0;
  for (bool starts_name = true; glob.len;) {
    size_t used = 1;
    char first = glob.data[0];
    if (starts_name && str_starts(glob, STR("**/"))) {
      buf_text(out, "(.*/)?");
      used = 3;
    } else if (starts_name && str_is(glob, "**")) {
      buf_text(out, ".+");
      used = 2;
    } else if (first == '*' || first == '?') {
      buf_text(out, first == '*' ? "[^/]*" : "[^/]");
    } else if (first == '[') {
      used = translate_bracket(out, glob);
      if (used == 0) return false;
    } else if (first == '{') {
      buf_byte(out, '(');
      braces++;
    } else if (braces > 0 && (first == ',' || first == '}')) {
      buf_byte(out, first == ',' ? '|' : ')');
      braces -= first == '}';
    } else {
      used += first == '\\' && glob.len > 1;
      regex_quote(out, (Str){glob.data + used - 1, 1});
    }
    starts_name = glob.data[used - 1] == '/' || first == '{' || (braces > 0 && first == ',');
    glob = str_drop(glob, used);
  }
  return true;
}

bool ignore_add(Heap *heap, IgnoreRules *rules, Str line, bool fold_case) {
  while (line.len && ascii_is_space(line.data[line.len - 1]) && !str_ends(line, STR("\\ ")))
    line.len--;
  if (line.len == 0 || line.data[0] == '#') return true;
  IgnoreRule rule = {.negated = line.data[0] == '!', .folders_only = str_ends(line, STR("/"))};
  line = str_drop(line, rule.negated);
  line.len -= rule.folders_only;
  Buf pattern = {.heap = heap};
  if (!str_count(line, '/')) buf_text(&pattern, "(.*/)?");
  if (translate(&pattern, str_drop(line, str_starts(line, STR("/"))))) {
    const char *error;
    unsigned flags = REGEX_WHOLE | (fold_case ? REGEX_IGNORE_CASE : 0);
    rule.regex = regex_compile(heap, buf_view(&pattern), REGEX_EXTENDED, flags, &error);
  }
  buf_free(&pattern);
  if (rule.regex) vec_push(heap, rules, rule);
  return rule.regex;
}

const IgnoreRule *ignore_find(const IgnoreRules *rules, Str path, bool is_folder) {
  for (size_t i = rules->count; i-- > 0;) {
    const IgnoreRule *rule = &rules->items[i];
    if (rule->folders_only && !is_folder) continue;
    if (regex_test(rule->regex, path) == REGEX_MATCH) return rule;
  }
  return NULL;
}

void ignore_free(Heap *heap, IgnoreRules *rules) {
  for (size_t i = 0; i < rules->count; i++) regex_free(rules->items[i].regex);
  vec_free(heap, rules);
}
