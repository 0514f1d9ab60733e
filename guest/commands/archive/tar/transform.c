#include "commands/archive/tar/transform.h"

#include "commands/sed/machine.h"
#include "commands/sed/parser.h"

enum { ALL_KINDS = NAME_MEMBER | NAME_LINK_TARGET | NAME_HARD_LINK_TARGET };

// r, s and h add a kind of name, and their capitals take it away.
static bool change_kinds(int letter, unsigned *kinds) {
  static const char letters[] = "rsh";
  const char *found = ascii_is_alpha(letter) ? strchr(letters, letter | 32) : NULL;
  if (!found) return false;
  unsigned kind = 1u << (found - letters);
  *kinds = letter >= 'a' ? *kinds | kind : *kinds & ~kind;
  return true;
}

static bool accept_rule_end(Parser *parser) {
  return parser_accept(parser, ';') || parser_peek(parser) == END_OF_SCRIPT;
}

// defaults: "flags=" letter*
static void parse_defaults(Parser *parser, Transform *transform) {
  unsigned kinds = 0;
  for (parser->at += strlen("flags="); !accept_rule_end(parser);) {
    int letter = parser_take(parser);
    if (!change_kinds(letter, &kinds)) parser_fail(parser, "Unknown transform flag: %c", letter);
  }
  transform->left_out = ALL_KINDS & ~kinds;
}

// rule: "s" delimiter pattern delimiter replacement delimiter flag*
static void parse_rule(Parser *parser, Transform *transform) {
  TransformRule rule = {.kinds = ALL_KINDS & ~transform->left_out};
  Substitution *substitution = &rule.substitution;
  int delimiter = parser_accept(parser, 's') ? parser_take(parser) : END_OF_SCRIPT;
  Str pattern = {0};
  if (delimiter == END_OF_SCRIPT || !parse_pattern(parser, delimiter, &pattern) ||
      !parse_replacement(parser, delimiter, substitution))
    parser_fail(parser, "Invalid transform expression");
  unsigned flags = 0;
  parser->script->extended = false;
  while (!accept_rule_end(parser)) {
    int letter = parser_take(parser);
    if (letter == 'g')
      substitution->global = true;
    else if (letter == 'i')
      flags = REGEX_IGNORE_CASE;
    else if (letter == 'x')
      parser->script->extended = true;
    else if (ascii_is_digit(letter))
      substitution->occurrence = MIN(substitution->occurrence, INT32_MAX) * 10 + letter - '0';
    else if (!change_kinds(letter, &rule.kinds))
      parser_fail(parser, "Unknown flag in transform expression: %c", letter);
  }
  substitution->occurrence = MAX(substitution->occurrence, 1);
  substitution->regex = compile_pattern(parser, pattern.len ? pattern : STR("^"), flags);
  if (!parser->failed &&
      (size_t)substitution->highest_group > regex_group_count(substitution->regex))
    parser_fail(parser, "Invalid transform replacement: back reference out of range");
  vec_push(parser->heap, &transform->rules, rule);
}

bool transform_add(Task *task, Transform *transform, const char *text) {
  Script script = {.delimiter = '\n'};
  Parser parser = {.task = task, .heap = &task->heap, .script = &script, .text = str_from(text)};
  while (parser_peek(&parser) != END_OF_SCRIPT) {
    bool sets_defaults = str_starts(str_drop(parser.text, parser.at), STR("flags="));
    (sets_defaults ? parse_defaults : parse_rule)(&parser, transform);
  }
  if (parser.failed) task->status = command_usage_status(task);
  return !parser.failed;
}

bool transform_apply(Task *task, const Transform *transform, NameKind kind, Buf *name) {
  for (size_t i = 0; i < transform->rules.count; i++) {
    const TransformRule *rule = &transform->rules.items[i];
    if (!(rule->kinds & kind)) continue;
    Regex *regex = rule->substitution.regex;
    Buf changed = {.heap = name->heap};
    RegexResult result = edit_substitute(&changed, &rule->substitution, regex, buf_view(name));
    buf_free(result == REGEX_MATCH ? name : &changed);
    if (result == REGEX_MATCH) *name = changed;
    if (result != REGEX_FAILED) continue;
    command_error(task, command_usage_status(task), "%s: %s", buf_cstr(name), regex_failure(regex));
    return false;
  }
  return true;
}
