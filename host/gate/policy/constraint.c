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
                   {"between", "between"},
                   {"email_at", "is one plain address at"},
                   {"url_under", "is a URL under"},
                   {"path_under", "is a path under"},
                   {"matches", "wholly matches"},
                   {"max_length", "has a length of at most"},
                   {"came_from", "came from"},
                   {"exists", "exists"},
                   {"not_exists", "does not exist"},
                   {"stated", "was stated by the user"}};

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

// What a policy's compiled patterns may take, since anyone who holds a token can write some.
enum { REGEXES_SIZE_MAX = 4 << 20 };

static bool is_range(Json *value) {
  Json *low = yyjson_mut_arr_get_first(value), *high = yyjson_mut_arr_get_last(value);
  return yyjson_mut_arr_size(value) == 2 && json_is_number(low) && json_is_number(high) &&
         json_compare(low, high) <= 0;
}

static const char *unmet_need_of_places(Test test) {
  JSON_EACH_ITEM (place, test.bound) {
    const char *need = place_unmet_need(test_place_kind(test), json_string(place));
    if (need) return need;
  }
  return yyjson_mut_arr_size(test.bound) ? NULL : "a list of one or more";
}

static bool read_pattern(Test test, Regexes *regexes, AmlaError *error) {
  AmlaError why;
  const Regex *regex = regexes_add(regexes, json_string(test.bound), &why);
  const char *problem =
      !regex ? why.message
      : !regex_is_linear(regex) || regexes->size > REGEXES_SIZE_MAX
          ? "back-references and huge counts cannot be matched in linear time; see max_length"
          : NULL;
  return !problem || fail(error, AMLA_ERROR_INVALID, "the pattern for '%s' is refused: %s",
                          test.param.data, problem);
}

// What the operator needs its value to be, or NULL if it is that.
static const char *unmet_need(Test test) {
  Op op = test.op;
  Json *value = test.bound;
  if (op >= OP_EXISTS) return value ? "no value" : NULL;
  if (!value) return "a value";
  if (op <= OP_GTE)
    return json_is_number(value) || yyjson_mut_is_str(value) ? NULL : "a number or a string";
  if (op == OP_CAME_FROM)
    return yyjson_mut_arr_size(value) == 2 && yyjson_mut_is_str(yyjson_mut_arr_get(value, 0)) &&
                   yyjson_mut_is_str(yyjson_mut_arr_get(value, 1))
               ? NULL
               : "a tool's pattern and a path";
  if (op == OP_NE) return yyjson_mut_is_null(value) ? "a value other than null; use exists" : NULL;
  if (op == OP_IN || op == OP_NOT_IN) return yyjson_mut_is_arr(value) ? NULL : "a list";
  if (op == OP_BETWEEN) return is_range(value) ? NULL : "two numbers, the lower first";
  if (op == OP_MAX_LENGTH) return yyjson_mut_is_uint(value) ? NULL : "a whole number, 0 or more";
  if (test_names_places(test)) return unmet_need_of_places(test);
  if (op == OP_STARTS || op == OP_ENDS || op == OP_MATCHES)
    return yyjson_mut_is_str(value) ? NULL : "a string";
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
    const char *need = unmet_need(test);
    if (!need) return test.op != OP_MATCHES || read_pattern(test, regexes, error);
    return fail(error, AMLA_ERROR_INVALID, "'%s' on '%s' needs %s", ops[test.op].name,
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

static bool is_between(Json *value, Json *range) {
  return json_is_number(value) && json_compare(value, yyjson_mut_arr_get_first(range)) >= 0 &&
         json_compare(value, yyjson_mut_arr_get_last(range)) <= 0;
}

static bool is_in_a_place(Test test, AmlaBytes text) {
  JSON_EACH_ITEM (place, test.bound)
    if (place_has(test_place_kind(test), json_string(place), text)) return true;
  return false;
}

static bool is_within_length(Json *value, uint64_t most) {
  if (yyjson_mut_is_str(value)) return bytes_count_characters(json_string(value)) <= most;
  return yyjson_mut_is_arr(value) && yyjson_mut_arr_size(value) <= most;
}

bool constraint_holds_for(Test test, Json *value, const Subject *subject, int64_t *steps) {
  // An optional parameter's default is usually null, so null counts as missing.
  if (test.op == OP_EXISTS || test.op == OP_NOT_EXISTS)
    return (value && !yyjson_mut_is_null(value)) == (test.op == OP_EXISTS);
  if (!value) return false;
  Format format = format_of(test, value, subject);
  AmlaBytes text = json_string(value), part = json_string(test.bound);
  if (spelling_is_hidden(format, text)) return false;
  // A plain comparison takes about a step, and respelling one for each byte.
  size_t each =
      format != FORMAT_TEXT || test_names_places(test) ? 20 + MIN(text.size, 32 << 10) : 2;
  *steps -= (int64_t)(yyjson_mut_arr_size(test.bound) * (uint64_t)each);
  if (*steps < 0) return false;
  switch (test.op) {
  case OP_BETWEEN: return is_between(value, test.bound);
  case OP_EMAIL_AT:
  case OP_URL_UNDER:
  case OP_PATH_UNDER: return text.data && is_in_a_place(test, text);
  case OP_MATCHES:
    return text.data &&
           regex_match_whole(regexes_find(subject->regexes, part), text, steps) == MATCH_YES;
  case OP_MAX_LENGTH: return is_within_length(value, yyjson_mut_get_uint(test.bound));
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
  case OP_CAME_FROM:
  case OP_STATED: return subject->recalls && subject->recalls(subject->context, test, value);
  default: return false;
  }
}

// Whether the bound is, or lists, a value of this type.
static bool names_type(Json *bound, yyjson_type type) {
  JSON_EACH_ITEM (item, bound)
    if (names_type(item, type)) return true;
  return yyjson_mut_get_type(bound) == type;
}

bool constraint_fill_defaults(const Json *constraint, Document *document, Json *schema,
                              Json *arguments) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts)
    if (!constraint_fill_defaults(part, document, schema, arguments)) return false;
  if (parts) return true;
  Test test = constraint_test(constraint);
  Json *given = json_follow(arguments, test.param);
  if (given && !yyjson_mut_is_ctn(given)) return true;
  Defaults wanted = {test.param, names_type(test.bound, YYJSON_TYPE_NULL),
                     names_type(test.bound, YYJSON_TYPE_OBJ)};
  return schema_fill_defaults(document, schema, arguments, wanted);
}

static void write_bound(Text *out, Test test) {
  if (test.op != OP_BETWEEN && !test_names_places(test)) {
    json_show(out, test.bound);
    return;
  }
  enum { PLACES_SHOWN = 10 };
  int count = 0;
  JSON_EACH_ITEM (item, test.bound) {
    if (count) text_put(out, test.op == OP_BETWEEN ? " and " : " or ");
    if (count++ == PLACES_SHOWN) {
      text_put(out, "...");
      break;
    }
    json_show(out, item);
  }
}

static void write_source(Text *out, Json *source) {
  const char *path = yyjson_mut_get_str(yyjson_mut_arr_get(source, 1));
  text_printf(out, "the result of %s%s%s", yyjson_mut_get_str(yyjson_mut_arr_get(source, 0)),
              *path ? " at " : "", path);
}

void constraint_write(Text *out, const Json *constraint) {
  Json *parts = constraint_parts(constraint);
  if (!parts) {
    Test test = constraint_test(constraint);
    text_printf(out, "%s %s%s", test.param.data, ops[test.op].shown, test.bound ? " " : "");
    if (test.op == OP_CAME_FROM)
      write_source(out, test.bound);
    else if (test.bound)
      write_bound(out, test);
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
