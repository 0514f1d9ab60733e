// Environment variables.
#include "language/expression.h"

#include "formats/format.h"

#include <stdlib.h>

static const char *variable(Str name) {
  if (options.forbids_env) fail("env operations have been disabled");
  return getenv(text_terminated(name));
}

static Nodes op_env(const Expr *expr, Scope scope, Nodes input) {
  (void)scope, (void)input;
  Str name = argument(expr, 0)->text, value = str_from(variable(name) ?: "");
  if (expr->variant == TAG_STR) return nodes_of(new_string(value));
  if (value.len == 0) fail("value for env variable '%.*s' not provided in env()", STR_ARG(name));
  Node *node = yaml_read_value(value);
  if (!node)
    fail("the value of %.*s is not YAML: strenv(%.*s) takes it as a string", STR_ARG(name),
         STR_ARG(name));
  return nodes_of(node);
}

static void substitute(Buf *out, Str *rest, Str settings, bool in_braces);

// What follows a "$": NAME, {NAME}, or {NAME-word} with any of - :- = := + :+
static void substitute_variable(Buf *out, Str *rest, Str settings) {
  bool has_braces = str_starts(*rest, STR("{"));
  size_t size = has_braces;
  while (size < rest->len && ascii_is_word(rest->data[size])) size++;
  Str name = str_drop(str_take(*rest, size), has_braces);
  *rest = str_drop(*rest, size);
  const char *value = variable(name);
  if (has_braces && !str_starts(*rest, STR("}"))) {
    bool has_colon = str_starts(*rest, STR(":"));
    char action = rest->len > has_colon ? rest->data[has_colon] : 0;
    if (action != '-' && action != '=' && action != '+')
      fail("envsubst: bad substitution of ${%.*s", STR_ARG(name));
    *rest = str_drop(*rest, 1U + has_colon);
    Buf word = new_buf();
    substitute(&word, rest, settings, true);
    bool is_set = value && (*value || !has_colon);
    buf_str(out, is_set == (action == '+') ? buf_view(&word) : str_from(value ?: ""));
  } else if (!value && str_find(settings, STR("nu"))) {
    fail("variable ${%.*s} not set", STR_ARG(name));
  } else if (value && !*value && str_find(settings, STR("ne"))) {
    fail("variable ${%.*s} set but empty", STR_ARG(name));
  } else {
    buf_text(out, value ?: "");
  }
  if (has_braces && rest->len == 0) fail("envsubst: closing brace expected");
  *rest = str_drop(*rest, has_braces);
}

static void substitute(Buf *out, Str *rest, Str settings, bool in_braces) {
  NESTED;
  while (rest->len > 0 && !(in_braces && *rest->data == '}')) {
    char byte = *rest->data, next = rest->len > 1 ? rest->data[1] : 0;
    *rest = str_drop(*rest, byte == '$' && next == '$' ? 2 : 1);
    if (byte == '$' && (next == '{' || ascii_is_word(next)))
      substitute_variable(out, rest, settings);
    else
      buf_byte(out, byte);
  }
}

static Node *op_substitute(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  Str text = string_operand(expr, node);
  Buf out = new_buf();
  substitute(&out, &text, argument(expr, 0) ? argument(expr, 0)->text : STR(""), false);
  return in_place_of(node, new_string(buf_view(&out)));
}

const Operator environment_operators[] = {
    {"env", 1, 1, .all = op_env},
    {"strenv", 1, 1, .all = op_env, .variant = TAG_STR},
    {"envsubst", 0, 1, op_substitute},
    {0},
};
