#include "gate/policy/constraint.h"

#include "gate/policy/spelling.h"
#include "gate/schema/schema.h"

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

Test constraint_test(const Json *constraint) {
  AmlaBytes name = json_string(json_get(constraint, "op"));
  Op op = 0;
  while (op < OP_COUNT && !bytes_are(name, ops[op].name)) op++;
  return (Test){json_string(json_get(constraint, "param")), op, json_get(constraint, "value")};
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

bool constraint_read(const Json *constraint, Regexes *regexes, AmlaError *error) {
  size_t keys = yyjson_mut_obj_size((Json *)constraint);
  Json *parts = constraint_parts(constraint);
  if (keys == 1 && yyjson_mut_arr_size(parts)) {
    JSON_EACH_ITEM (part, parts)
      if (!constraint_read(part, regexes, error)) return false;
    return true;
  }
  Test test = constraint_test(constraint);
  if (test.param.size && test.op < OP_COUNT && keys == 2u + (test.bound != NULL)) {
    const char *need = unmet_need(test.op, test.bound);
    return !need || fail(error, AMLA_ERROR_INVALID, "'%s' on '%s' needs %s", ops[test.op].name,
                         test.param.data, need);
  }
  Text shown = {0};
  json_show(&shown, constraint);
  fail(error, AMLA_ERROR_INVALID, "unknown constraint %s", text_string(&shown));
  text_free(&shown);
  return false;
}

static Order compare(Format format, Json *value, Json *bound, Purpose purpose) {
  if (json_type(value) != json_type(bound)) return ORDER_UNKNOWN;
  if (yyjson_mut_is_str(value))
    return spelling_compare(format, json_string(value), json_string(bound), purpose);
  int order = json_is_number(value) ? json_compare(value, bound) : !json_equal(value, bound);
  return order < 0 ? ORDER_BELOW : order > 0 ? ORDER_ABOVE : ORDER_SAME;
}

static bool is_in(Format format, Json *value, Json *list) {
  JSON_EACH_ITEM (item, list)
    if (compare(format, value, item, TO_ALLOW) == ORDER_SAME) return true;
  return false;
}

static bool differs(Format format, Json *value, Json *bound) {
  return compare(format, value, bound, TO_RULE_OUT) & (ORDER_BELOW | ORDER_ABOVE);
}

static bool is_not_in(Format format, Json *value, Json *list) {
  bool has_type = yyjson_mut_arr_size(list) == 0;
  JSON_EACH_ITEM (item, list) {
    if (json_type(item) != json_type(value)) continue;
    if (!differs(format, value, item)) return false;
    has_type = true;
  }
  return has_type;
}

static Format format_of(Test test, Json *value, const Subject *subject) {
  if (!yyjson_mut_is_str(value) && !yyjson_mut_is_arr(value)) return FORMAT_TEXT;
  Schema schema = {subject->parameters, subject->parameters};
  return format_named(schema_format_at(schema, test.param));
}

bool constraint_holds_for(Test test, Json *value, const Subject *subject) {
  // An optional parameter's default is usually null, so null counts as missing.
  if (test.op == OP_EXISTS || test.op == OP_NOT_EXISTS)
    return (value && !yyjson_mut_is_null(value)) == (test.op == OP_EXISTS);
  if (!value) return false;
  Format format = format_of(test, value, subject);
  AmlaBytes text = json_string(value), part = json_string(test.bound);
  switch (test.op) {
  case OP_LT: return compare(format, value, test.bound, TO_ORDER) == ORDER_BELOW;
  case OP_LTE: return compare(format, value, test.bound, TO_ORDER) & (ORDER_BELOW | ORDER_SAME);
  case OP_GT: return compare(format, value, test.bound, TO_ORDER) == ORDER_ABOVE;
  case OP_GTE: return compare(format, value, test.bound, TO_ORDER) & (ORDER_ABOVE | ORDER_SAME);
  case OP_EQ: return compare(format, value, test.bound, TO_ALLOW) == ORDER_SAME;
  case OP_NE: return differs(format, value, test.bound);
  case OP_IN: return is_in(format, value, test.bound);
  case OP_NOT_IN: return is_not_in(format, value, test.bound);
  case OP_STARTS: return text.data && spelling_starts_with(format, text, part);
  case OP_ENDS: return text.data && bytes_end(text, part);
  case OP_CONTAINS:
    return text.data ? part.data && bytes_contain(text, part) : is_in(format, test.bound, value);
  default: return false;
  }
}

const Json *constraint_broken(const Json *constraint, const Subject *subject) {
  if (yyjson_mut_obj_size((Json *)constraint) > 1) {
    Test test = constraint_test(constraint);
    Json *value = json_follow(subject->arguments, test.param);
    return constraint_holds_for(test, value, subject) ? NULL : constraint;
  }
  Json *parts = constraint_parts(constraint);
  bool needs_all = json_get(constraint, "all") != NULL;
  JSON_EACH_ITEM (part, parts) {
    const Json *broken = constraint_broken(part, subject);
    if (needs_all ? broken != NULL : broken == NULL) return broken;
  }
  return needs_all ? NULL : constraint;
}

// Whether the bound is, or lists, a value of this type.
static bool names_type(Json *bound, yyjson_type type) {
  JSON_EACH_ITEM (item, bound)
    if (names_type(item, type)) return true;
  return yyjson_mut_get_type(bound) == type;
}

void constraint_fill_defaults(const Json *constraint, Document *document, Json *schema,
                              Json *arguments) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts) constraint_fill_defaults(part, document, schema, arguments);
  if (parts) return;
  Test test = constraint_test(constraint);
  Json *given = json_follow(arguments, test.param);
  if (given && !yyjson_mut_is_ctn(given)) return;
  Defaults wanted = {test.param, names_type(test.bound, YYJSON_TYPE_NULL),
                     names_type(test.bound, YYJSON_TYPE_OBJ)};
  schema_fill_defaults(document, schema, arguments, wanted);
}

void constraint_write(Text *out, const Json *constraint) {
  Json *parts = constraint_parts(constraint);
  if (!parts) {
    Test test = constraint_test(constraint);
    text_printf(out, "%s %s%s", test.param.data, ops[test.op].shown, test.bound ? " " : "");
    if (test.bound) json_show(out, test.bound);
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
  AmlaBytes param = constraint_test(constraint).param;
  Json *value = json_follow(arguments, param);
  text_printf(&line, "%s is %s", param.data, value ? "" : "missing");
  if (value) json_show(&line, value);
  if (!strstr(text_string(out) + start, text_string(&line)))
    text_printf(out, "%s%s", out->size > start ? ", " : "", line.data);
  text_free(&line);
}

void constraint_write_values(Text *out, const Json *constraint, const Json *arguments) {
  write_values(out, out->size, constraint, arguments);
}
