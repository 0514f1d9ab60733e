// Regular expressions, on PCRE2. Its syntax takes in that of Go's.
#include "language/expression.h"

#include "lib/base/map.h"
#include "lib/text/utf8.h"

#include <pcre2.h>

typedef struct {
  pcre2_code *code;
  pcre2_match_data *data;
  uint32_t groups;
} Regex;

// Goes through the matches in a text.
typedef struct {
  const Regex *regex;
  Str text;
  const PCRE2_SIZE *spans;
  size_t next, previous_end;
} Matcher;

// patches/pcre2/interrupt.patch calls this. A stop ends the process, so no match has to give up.
int pcre2_should_stop(size_t units) {
  program_work((int)units);
  return 0;
}

static const Regex *compiled(Str pattern) {
  static Map known;
  MapEntry *entry = map_put(&lasting_heap, &known, pattern);
  if (entry->value) return entry->value;
  int error;
  PCRE2_SIZE offset;
  Regex *regex = entry->value = HEAP_NEW(&lasting_heap, Regex);
  regex->code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.len,
                              PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY, &error,
                              &offset, NULL);
  if (!regex->code) {
    PCRE2_UCHAR reason[120];
    pcre2_get_error_message(error, reason, sizeof reason);
    fail("error parsing regexp: %s: `%.*s`", (const char *)reason, STR_ARG(pattern));
  }
  regex->data = pcre2_match_data_create_from_pattern(regex->code, NULL);
  if (!regex->data) out_of_memory();
  pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
  return regex;
}

static Matcher matcher_for(const Expr *expr, Scope scope, Node *node) {
  const Regex *regex = compiled(argument_text(expr, 0, scope, node));
  return (Matcher){regex, string_operand(expr, node), pcre2_get_ovector_pointer(regex->data), 0,
                   SIZE_MAX};
}

// As in Go, an empty match just after another match does not count.
static bool next_match(Matcher *matcher) {
  while (matcher->next <= matcher->text.len) {
    int status = pcre2_match(matcher->regex->code, (PCRE2_SPTR)matcher->text.data,
                             matcher->text.len, matcher->next, 0, matcher->regex->data, NULL);
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0) fail("a regular expression exceeded the backtracking limit");
    size_t start = matcher->spans[0], end = matcher->spans[1];
    bool counts = end > start || start != matcher->previous_end;
    matcher->previous_end = end;
    matcher->next = end > start ? end : end + MAX(utf8_offset(str_drop(matcher->text, end), 1), 1);
    if (counts) return true;
  }
  return false;
}

// Its `data` is NULL if the group took no part.
static Str group_text(const Matcher *matcher, int64_t group) {
  if (group < 0 || group > matcher->regex->groups || matcher->spans[group * 2] == PCRE2_UNSET)
    return (Str){0};
  return str_span(matcher->text.data + matcher->spans[group * 2],
                  matcher->text.data + matcher->spans[group * 2 + 1]);
}

static Str group_name(const Regex *regex, uint32_t group) {
  uint32_t count, size;
  const uint8_t *entry;
  pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
  pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
  pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&entry);
  for (; count-- > 0; entry += size)
    if (entry[0] * 256U + entry[1] == group) return str_from((const char *)entry + 2);
  return STR("");
}

// $1, ${1}, $name, ${name} and $$.
static void add_replacement(Buf *out, const Matcher *matcher, Str rest) {
  while (rest.len > 0) {
    size_t start = str_starts(rest, STR("${")) ? 2 : 1, end = start;
    while (*rest.data == '$' && end < rest.len && ascii_is_word(rest.data[end])) end++;
    if (end == start || (start == 2 && !str_starts(str_drop(rest, end), STR("}")))) {
      buf_byte(out, *rest.data);
      rest = str_drop(rest, str_starts(rest, STR("$$")) ? 2 : 1);
      continue;
    }
    Str name = str_span(rest.data + start, rest.data + end);
    int64_t group;
    if (!str_to_int(name, &group))
      group =
          pcre2_substring_number_from_name(matcher->regex->code, (PCRE2_SPTR)text_terminated(name));
    buf_str(out, group_text(matcher, group));
    rest = str_drop(rest, end + start - 1);
  }
}

static Node *op_substitute(const Expr *expr, Scope scope, Node *node) {
  Str replacement = argument_text(expr, 1, scope, node);
  Matcher matcher = matcher_for(expr, scope, node);
  Buf text = new_buf();
  size_t copied = 0;
  for (; next_match(&matcher); copied = matcher.spans[1]) {
    buf_str(&text, str_drop(str_take(matcher.text, matcher.spans[0]), copied));
    add_replacement(&text, &matcher, replacement);
  }
  buf_str(&text, str_drop(matcher.text, copied));
  Node *result = new_string(buf_view(&text));
  result->style = node->style;
  return in_place_of(node, result);
}

static Node *group_node(const Matcher *matcher, uint32_t group) {
  Str text = group_text(matcher, group), name = group_name(matcher->regex, group);
  Node *node = new_collection(MAPPING);
  node_put(node, new_string(STR("string")), text.data ? new_string(text) : new_null());
  node_put(node, new_string(STR("offset")),
           new_int(text.data ? text.data - matcher->text.data : -1));
  node_put(node, new_string(STR("length")), new_int(text.len));
  if (name.len > 0) node_put(node, new_string(STR("name")), new_string(name));
  return node;
}

static Node *match_node(const Matcher *matcher) {
  Node *match = group_node(matcher, 0), *captures = new_collection(SEQUENCE);
  for (uint32_t i = 1; i <= matcher->regex->groups; i++)
    node_append(captures, group_node(matcher, i));
  node_put(match, new_string(STR("captures")), captures);
  return match;
}

static Node *capture_node(const Matcher *matcher) {
  Node *captures = new_collection(MAPPING);
  for (uint32_t i = 1; i <= matcher->regex->groups; i++) {
    Str text = group_text(matcher, i);
    node_put(captures, new_string(group_name(matcher->regex, i)),
             text.data ? new_string(text) : new_null());
  }
  return captures;
}

static bool is_global(const Expr *expr, Scope scope, Node *node) {
  Str flags = argument(expr, 1) ? argument_text(expr, 1, scope, node) : STR("");
  if (str_count(flags, 'i') > 0)
    fail("'i' is not a valid option for match. To ignore case, use an expression like "
         "match(\"(?i)cat\")");
  if (str_count(flags, 'g') < flags.len) fail("unrecognised match params '%.*s'", STR_ARG(flags));
  return flags.len > 0;
}

enum { TEST, MATCH, CAPTURE };

static Nodes op_match(const Expr *expr, Scope scope, Nodes input) {
  Nodes results = {0};
  EACH(node, input) {
    bool wants_all = is_global(expr, scope, node);
    Matcher matcher = matcher_for(expr, scope, node);
    if (expr->variant == TEST)
      nodes_add(&results, in_place_of(node, new_bool(next_match(&matcher))));
    while (expr->variant != TEST && next_match(&matcher)) {
      nodes_add(&results, in_place_of(node, expr->variant == MATCH ? match_node(&matcher)
                                                                   : capture_node(&matcher)));
      if (!wants_all) break;
    }
  }
  return results;
}

const Operator regex_operators[] = {
    {"test", 1, 2, .all = op_match, .variant = TEST},
    {"match", 1, 2, .all = op_match, .variant = MATCH},
    {"capture", 1, 2, .all = op_match, .variant = CAPTURE},
    {"sub", 2, 2, op_substitute},
    {0},
};
