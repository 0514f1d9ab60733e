#include "gate/policy/constraint.h"

#include <strings.h>

typedef enum {
  OP_LT,
  OP_LTE,
  OP_GT,
  OP_GTE,
  OP_EQ,
  OP_NE,
  OP_IN,
  OP_NOT_IN,
  OP_STARTS,
  OP_ENDS,
  OP_CONTAINS,
  OP_EXISTS,
  OP_NOT_EXISTS,
  OP_COUNT
} Op;

static const struct {
  const char *name, *shown;
} ops[OP_COUNT] = {{"lt", "<"},
                   {"lte", "<="},
                   {"gt", ">"},
                   {"gte", ">="},
                   {"eq", "=="},
                   {"ne", "!="},
                   {"in", "in"},
                   {"not_in", "not in"},
                   {"starts_with", "starts with"},
                   {"ends_with", "ends with"},
                   {"contains", "contains"},
                   {"exists", "exists"},
                   {"not_exists", "does not exist"}};

static Op op_of(const Json *constraint) {
  AmlaBytes name = json_string(json_get(constraint, "op"));
  Op op = 0;
  while (op < OP_COUNT && !bytes_are(name, ops[op].name)) op++;
  return op;
}

static AmlaBytes param_of(const Json *constraint) {
  return json_string(json_get(constraint, "param"));
}

Json *constraint_parts(const Json *constraint) {
  Json *all = json_get(constraint, "all");
  return all ? all : json_get(constraint, "any");
}

// What the operator needs its value to be, or NULL if it is that.
static const char *unmet_need(Op op, Json *value) {
  if (op >= OP_EXISTS) return value ? "no value" : NULL;
  if (!value) return "a value";
  if (op <= OP_GTE)
    return json_is_number(value) || yyjson_mut_is_str(value) ? NULL : "a number or a string";
  if (op == OP_NE) return yyjson_mut_is_null(value) ? "a value other than null; use exists" : NULL;
  if (op == OP_IN || op == OP_NOT_IN) return yyjson_mut_is_arr(value) ? NULL : "a list";
  if (op == OP_STARTS || op == OP_ENDS) return yyjson_mut_is_str(value) ? NULL : "a string";
  return NULL;
}

bool constraint_is_valid(const Json *constraint, AmlaError *error) {
  size_t keys = yyjson_mut_obj_size((Json *)constraint);
  Json *parts = constraint_parts(constraint), *value = json_get(constraint, "value");
  if (keys == 1 && yyjson_mut_arr_size(parts)) {
    JSON_EACH_ITEM (part, parts)
      if (!constraint_is_valid(part, error)) return false;
    return true;
  }
  AmlaBytes param = param_of(constraint);
  Op op = op_of(constraint);
  if (param.size && op < OP_COUNT && keys == 2u + (value != NULL)) {
    const char *need = unmet_need(op, value);
    return !need ||
           fail(error, AMLA_ERROR_INVALID, "'%s' on '%s' needs %s", ops[op].name, param.data, need);
  }
  Text shown = {0};
  json_show(&shown, constraint);
  fail(error, AMLA_ERROR_INVALID, "unknown constraint %s", text_string(&shown));
  text_free(&shown);
  return false;
}

// Passes `plain` or its %XX form, in either case.
static bool skip_byte(AmlaBytes *text, char plain, const char *escaped) {
  size_t size = text->size && text->data[0] == plain                          ? 1
                : text->size >= 3 && strncasecmp(text->data, escaped, 3) == 0 ? 3
                                                                              : 0;
  *text = bytes_drop(*text, size);
  return size > 0;
}

static bool skip_separator(AmlaBytes *text) {
  return skip_byte(text, '/', "%2f") || skip_byte(text, '\\', "%5c");
}

// In the spellings that file systems and URLs give it.
static bool has_parent_segment(AmlaBytes text) {
  while (text.size) {
    int dots = 0;
    while (skip_byte(&text, '.', "%2e")) dots++;
    AmlaBytes after = text;
    if (dots == 2 && (text.size == 0 || skip_separator(&after) || strchr("?#;", text.data[0])))
      return true;
    while (text.size && !skip_separator(&text)) text = bytes_drop(text, 1);
  }
  return false;
}

static bool holds_for_list(Op op, Json *list, const Json *value) {
  bool has_type = yyjson_mut_arr_size(list) == 0;
  JSON_EACH_ITEM (item, list) {
    if (json_equal(item, value)) return op == OP_IN;
    has_type |= json_type(item) == json_type(value);
  }
  return op == OP_NOT_IN && has_type;
}

static bool holds_for_text(Op op, AmlaBytes part, AmlaBytes text) {
  if (part.size > text.size) return false;
  if (op == OP_ENDS) return bytes_equal(bytes_drop(text, text.size - part.size), part);
  if (op == OP_CONTAINS) return bytes_contain(text, part);
  return bytes_start(text, part) &&
         !(memchr(part.data, '/', part.size) && has_parent_segment(text));
}

static bool holds(Op op, Json *bound, Json *value) {
  // An optional parameter's default is usually null, so null counts as missing.
  if (op >= OP_EXISTS) return (value && !yyjson_mut_is_null(value)) == (op == OP_EXISTS);
  if (!value) return false;
  if (op == OP_IN || op == OP_NOT_IN) return holds_for_list(op, bound, value);
  if (op == OP_CONTAINS && yyjson_mut_is_arr(value)) return holds_for_list(OP_IN, value, bound);
  if (json_type(value) != json_type(bound)) return false;
  switch (op) {
  case OP_LT: return json_compare(value, bound) < 0;
  case OP_LTE: return json_compare(value, bound) <= 0;
  case OP_GT: return json_compare(value, bound) > 0;
  case OP_GTE: return json_compare(value, bound) >= 0;
  case OP_EQ: return json_equal(value, bound);
  case OP_NE: return !json_equal(value, bound);
  default:
    return yyjson_mut_is_str(value) && holds_for_text(op, json_string(bound), json_string(value));
  }
}

const Json *constraint_broken(const Json *constraint, const Json *arguments) {
  if (yyjson_mut_obj_size((Json *)constraint) > 1) {
    Json *value = json_follow(arguments, param_of(constraint));
    return holds(op_of(constraint), json_get(constraint, "value"), value) ? NULL : constraint;
  }
  Json *parts = constraint_parts(constraint);
  bool needs_all = json_get(constraint, "all") != NULL;
  JSON_EACH_ITEM (part, parts) {
    const Json *broken = constraint_broken(part, arguments);
    if (needs_all ? broken != NULL : broken == NULL) return broken;
  }
  return needs_all ? NULL : constraint;
}

void constraint_write(Text *out, const Json *constraint) {
  Json *parts = constraint_parts(constraint), *value = json_get(constraint, "value");
  if (!parts) {
    text_printf(out, "%s %s%s", param_of(constraint).data, ops[op_of(constraint)].shown,
                value ? " " : "");
    if (value) json_show(out, value);
    return;
  }
  const char *before = "(";
  JSON_EACH_ITEM (part, parts) {
    text_put(out, before);
    constraint_write(out, part);
    before = json_get(constraint, "all") ? " and " : " or ";
  }
  text_char(out, ')');
}

static void write_values(Text *out, size_t start, const Json *constraint, const Json *arguments) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts) write_values(out, start, part, arguments);
  if (parts) return;
  Text line = {0};
  Json *value = json_follow(arguments, param_of(constraint));
  text_printf(&line, "%s is %s", param_of(constraint).data, value ? "" : "missing");
  if (value) json_show(&line, value);
  if (!strstr(text_string(out) + start, text_string(&line)))
    text_printf(out, "%s%s", out->size > start ? ", " : "", line.data);
  text_free(&line);
}

void constraint_write_values(Text *out, const Json *constraint, const Json *arguments) {
  write_values(out, out->size, constraint, arguments);
}
