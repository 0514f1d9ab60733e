#include "commands/numbers/decimal.h"
#include "kernel/command.h"
#include "lib/regex/regex.h"
#include "lib/text/utf8.h"

enum { DEPTH_MAX = 500, STATUS_INVALID = 2 };

// Every value is its text. Without `live`, a part is parsed but not worked out.
typedef struct {
  Task *task;
  Heap *heap;
  char **next;
  int depth;
  bool live, failed, bytes;
} Expr;

static Str parse_level(Expr *expr, size_t level);

static Str fail(Expr *expr, const char *format, const char *word) {
  if (!expr->failed) command_error(expr->task, STATUS_INVALID, format, word);
  expr->failed = true;
  return STR("");
}

static bool accept(Expr *expr, const char *word) {
  if (expr->failed || !*expr->next || strcmp(*expr->next, word) != 0) return false;
  expr->next++;
  return true;
}

static bool is_integer(Str text) {
  size_t start = str_starts(text, STR("-")), at = start;
  while (at < text.len && ascii_is_digit(text.data[at])) at++;
  return at == text.len && at > start;
}

static bool is_null(Expr *expr, Str text) {
  return text.len == 0 || (is_integer(text) && decimal_parse(expr->heap, text)->count == 0);
}

static size_t length_of(const Expr *expr, Str text) {
  return expr->bytes ? text.len : utf8_length(text);
}

static size_t offset_of(const Expr *expr, Str text, size_t count) {
  return expr->bytes ? MIN(count, text.len) : utf8_offset(text, count);
}

static Str text_of_count(Expr *expr, size_t count) {
  Buf text = {.heap = expr->heap};
  buf_int(&text, (int64_t)count);
  return buf_view(&text);
}

static Str match(Expr *expr, Str subject, Str pattern) {
  if (!expr->live || expr->failed) return subject;
  const char *error;
  Regex *regex =
      regex_compile(expr->heap, pattern, REGEX_BASIC, expr->bytes ? REGEX_BYTES : 0, &error);
  if (!regex) return fail(expr, "%s", error);
  RegexSpan spans[2];
  bool has_group = regex_group_count(regex) > 0;
  RegexResult result = regex_search(regex, subject, 0, spans, has_group ? 2 : 1);
  if (result == REGEX_FAILED) return fail(expr, "%s", regex_failure(regex));
  Str found = result == REGEX_MATCH && spans[0].start == 0 ? regex_text(subject, spans[has_group])
                                                           : STR("");
  regex_free(regex);
  return has_group ? found : text_of_count(expr, length_of(expr, found));
}

static size_t first_of(const Expr *expr, Str text, Str characters) {
  for (size_t position = 1; text.len > 0 && !work_interrupted(characters.len / 32 + 1);
       position++) {
    size_t size = offset_of(expr, text, 1);
    if (str_find(characters, str_take(text, size))) return position;
    text = str_drop(text, size);
  }
  return 0;
}

static size_t count_from(Expr *expr, Str text) {
  int64_t count =
      is_integer(text) ? decimal_to_int(expr->heap, decimal_parse(expr->heap, text)) : 0;
  return count < 0 ? 0 : (size_t)MIN(count, INT32_MAX);
}

static Str parse_primary(Expr *expr);

static Str parse_substring(Expr *expr) {
  Str text = parse_primary(expr);
  size_t start = count_from(expr, parse_primary(expr));
  size_t length = count_from(expr, parse_primary(expr));
  if (start == 0) return STR("");
  text = str_drop(text, offset_of(expr, text, start - 1));
  return str_take(text, offset_of(expr, text, length));
}

static Str parse_group(Expr *expr) {
  Str value = parse_level(expr, 0);
  if (accept(expr, ")")) return value;
  if (*expr->next) return fail(expr, "syntax error: expecting ')' instead of ‘%s’", *expr->next);
  return fail(expr, "syntax error: expecting ')' after ‘%s’", expr->next[-1]);
}

static Str parse_any_primary(Expr *expr) {
  if (accept(expr, "(")) return parse_group(expr);
  if (accept(expr, "length")) return text_of_count(expr, length_of(expr, parse_primary(expr)));
  if (accept(expr, "substr")) return parse_substring(expr);
  bool is_match = accept(expr, "match");
  if (is_match || accept(expr, "index")) {
    Str left = parse_primary(expr), right = parse_primary(expr);
    return is_match ? match(expr, left, right) : text_of_count(expr, first_of(expr, left, right));
  }
  if (accept(expr, ")")) return fail(expr, "syntax error: unexpected '%s'", ")");
  accept(expr, "+");
  if (!*expr->next) return fail(expr, "syntax error: missing argument after ‘%s’", expr->next[-1]);
  return str_from(*expr->next++);
}

// primary: "(" expression ")" | keyword primary+ | "+"? WORD
static Str parse_primary(Expr *expr) {
  if (expr->depth == DEPTH_MAX) return fail(expr, "nested more than %s deep", "500");
  expr->depth++;
  Str value = parse_any_primary(expr);
  expr->depth--;
  return value;
}

static Str compare(Expr *expr, const char *sign, Str left, Str right) {
  Heap *heap = expr->heap;
  int order = is_integer(left) && is_integer(right)
                  ? decimal_compare(heap, decimal_parse(heap, left), decimal_parse(heap, right))
                  : str_compare(left, right);
  bool holds = strchr(sign, order < 0 ? '<' : '>') != NULL;
  if (order == 0) holds = strchr(sign, '=') != NULL;
  return (*sign == '!' ? order != 0 : holds) ? STR("1") : STR("0");
}

static Str calculate(Expr *expr, char sign, Str left, Str right) {
  if (!is_integer(left) || !is_integer(right)) return fail(expr, "%s", "non-integer argument");
  Heap *heap = expr->heap;
  Decimal *a = decimal_parse(heap, left), *b = decimal_parse(heap, right);
  Buf text = {.heap = heap};
  if (sign == '+')
    decimal_write(&text, decimal_add(heap, a, b));
  else if (sign == '-')
    decimal_write(&text, decimal_subtract(heap, a, b));
  else if (sign == '*')
    decimal_write(&text, decimal_multiply(heap, a, b));
  else if (b->count == 0)
    return fail(expr, "%s", "division by zero");
  else
    decimal_write(&text, (sign == '/' ? decimal_divide : decimal_remainder)(heap, a, b, 0));
  return buf_view(&text);
}

static Str apply(Expr *expr, const char *sign, Str left, Str right) {
  switch (*sign) {
  case '|':
    if (!is_null(expr, left)) return left;
    return is_null(expr, right) ? STR("0") : right;
  case '&': return is_null(expr, left) || is_null(expr, right) ? STR("0") : left;
  case ':': return match(expr, left, right);
  default:
    if (strchr("<>=!", *sign)) return compare(expr, sign, left, right);
    return calculate(expr, *sign, left, right);
  }
}

// From the loosest.
static const char *const levels[][8] = {
    {"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"}};

static const char *accept_operator(Expr *expr, size_t level) {
  for (const char *const *sign = levels[level]; *sign; sign++)
    if (accept(expr, *sign)) return *sign;
  return NULL;
}

static Str parse_level(Expr *expr, size_t level) {
  if (level == COUNT_OF(levels)) return parse_primary(expr);
  Str left = parse_level(expr, level + 1);
  for (const char *sign; (sign = accept_operator(expr, level));) {
    bool live = expr->live;
    if (*sign == '|' || *sign == '&') expr->live &= is_null(expr, left) == (*sign == '|');
    Str right = parse_level(expr, level + 1);
    expr->live = live;
    if (live) left = apply(expr, sign, left, right);
  }
  return left;
}

static Flow start(Task *task) {
  Expr expr = {.task = task, .heap = &task->heap, .next = task->argv, .live = true};
  expr.bytes = env_uses_bytes(task->env);
  accept(&expr, "--");
  if (!*expr.next) return command_usage_error(task, "missing operand");
  Str value = parse_level(&expr, 0);
  if (*expr.next) fail(&expr, "syntax error: unexpected argument ‘%s’", *expr.next);
  if (expr.failed) return FLOW_EXIT;
  out_line(task, value, '\n');
  task->status = is_null(&expr, value);
  return FLOW_EXIT;
}

const Command cmd_expr = {
    .name = "expr",
    .usage = "EXPRESSION",
    .summary = "Print the value of an expression of integers and strings\n"
               "Operators, from the loosest: |  &  < <= = != >= >  + -  * / %  STRING : REGEX\n"
               "Functions: match STRING REGEX, substr STRING POS LENGTH, index STRING CHARS,\n"
               "length STRING",
    .flags = COMMAND_OWN_PARSER,
    .usage_status = STATUS_INVALID,
    .start = start};
