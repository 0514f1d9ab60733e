// Checking a value against a schema. The keywords of objects and arrays are in containers.c.
#include "gate/schema/checker.h"

#include <math.h>

// A schema can refer to itself, and choices within choices multiply.
enum { NESTING_MAX = 3 * JSON_DEPTH_MAX, STEPS_PER_NODE = 10 };

static void write_path(Text *out, const Path *path) {
  if (!path) return;
  write_path(out, path->parent);
  if (!path->key.data)
    text_printf(out, "[%zu]", path->index);
  else
    text_printf(out, "%s%.*s", path->parent ? "." : "", BYTES_ARG(bytes_clip(path->key, 80)));
}

bool checker_refuse(const Checker *checker, const Path *path, const char *problem,
                    const Json *detail, const Json *value) {
  if (checker->only_trying || checker->gave_up) return false;
  Text text = {0};
  text_put(&text, path ? "'" : "the arguments");
  write_path(&text, path);
  text_printf(&text, "%s %s", path ? "'" : "", problem);
  if (yyjson_mut_is_str((Json *)detail) && (strstr(problem, "type") || strstr(problem, "pattern")))
    text_bytes(&text, bytes_clip(json_string(detail), 200));
  else if (detail)
    json_show(&text, detail);
  if (value) text_put(&text, ", not ");
  if (value) json_show(&text, value);
  fail(checker->error, AMLA_ERROR_INVALID, "%s", text_string(&text));
  text_free(&text);
  return false;
}

static bool give_up(Checker *checker, const Path *path, const char *problem) {
  checker->only_trying = false;
  checker_refuse(checker, path, problem, NULL, NULL);
  checker->gave_up = true;
  return false;
}

bool checker_spend(Checker *checker, size_t steps, const Path *path) {
  checker->steps -= (int64_t)steps;
  return (checker->steps > 0 && !checker->gave_up) ||
         give_up(checker, path, "is too complex to check");
}

bool checker_matches(Checker *checker, Json *pattern, Json *text, const Path *path) {
  AmlaError why;
  const Regex *regex = regexes_add(&checker->regexes, json_string(pattern), &why);
  Match match = regex ? regex_search(regex, json_string(text), &checker->steps) : MATCH_GAVE_UP;
  if (match != MATCH_GAVE_UP) return match == MATCH_YES;
  Text problem = {0};
  text_printf(&problem, "cannot be checked against the pattern %.*s: %s",
              BYTES_ARG(bytes_clip(json_string(pattern), 200)),
              regex ? "it takes too long" : why.message);
  give_up(checker, path, text_string(&problem));
  text_free(&problem);
  return false;
}

bool checker_fits(Checker *checker, Json *node, Json *value, const Path *path) {
  bool was_trying = checker->only_trying;
  checker->only_trying = true;
  bool fits = checker_check(checker, node, value, path);
  checker->only_trying = was_trying;
  return fits;
}

static bool check_type(const Checker *checker, Json *types, Json *value, const Path *path) {
  if (schema_lists(types, bytes_from(json_type(value)))) return true;
  if (json_is_number(value) && schema_lists(types, BYTES("integer"))) {
    if (!yyjson_mut_is_real(value)) return true;
    double real = yyjson_mut_get_real(value);
    bool is_whole = real == floor(real) && fabs(real) <= 0x1p53;
    if (is_whole && !checker->only_trying) yyjson_mut_set_sint(value, (int64_t)real);
    if (is_whole) return true;
  }
  return checker_refuse(checker, path, "must be of type ", types, value);
}

static size_t length_of(Json *value) {
  return yyjson_mut_is_str(value) ? bytes_count_characters(json_string(value))
                                  : yyjson_mut_get_len(value);
}

static bool check_bound(Checker *checker, Json *node, Json *key, Json *value, const Path *path) {
  static const struct {
    const char *keyword, *type, *problem;
    int least, most; // of the comparison's sign
  } bounds[] = {{"minimum", "number", "must be at least ", 0, 1},
                {"maximum", "number", "must be at most ", -1, 0},
                {"exclusiveMinimum", "number", "must be above ", 1, 1},
                {"exclusiveMaximum", "number", "must be below ", -1, -1},
                {"minLength", "string", "must have a length of at least ", 0, 1},
                {"maxLength", "string", "must have a length of at most ", -1, 0},
                {"minItems", "array", "must have a length of at least ", 0, 1},
                {"maxItems", "array", "must have a length of at most ", -1, 0},
                {"minProperties", "object", "must have a number of members of at least ", 0, 1},
                {"maxProperties", "object", "must have a number of members of at most ", -1, 0}};
  size_t i = 0;
  while (i < COUNT_OF(bounds) && !bytes_are(json_string(key), bounds[i].keyword)) i++;
  if (i == COUNT_OF(bounds) || strcmp(json_type(value), bounds[i].type) != 0) return true;
  // OpenAPI 3.0 makes a bound exclusive with a flag beside it.
  if (i < 2 && yyjson_mut_is_true(json_get(node, bounds[i + 2].keyword))) i += 2;
  Json length = {0};
  if (!json_is_number(value)) yyjson_mut_set_uint(&length, length_of(value));
  int order = json_compare(json_is_number(value) ? value : &length, key->next);
  int sign = (order > 0) - (order < 0);
  if (sign < bounds[i].least || sign > bounds[i].most)
    return checker_refuse(checker, path, bounds[i].problem, key->next, value);
  return checker_spend(checker, json_string(value).size / 16, path);
}

// Leaves the digits with no zeros at their end, and returns the power of ten that they count.
static long write_significant(Text *digits, const Json *number) {
  json_write(digits, number);
  const char *at = text_string(digits);
  long power = 0;
  bool in_fraction = false;
  for (digits->size = 0; *at && (*at | 32) != 'e'; at++) {
    in_fraction |= *at == '.';
    if (*at < '0') continue;
    digits->data[digits->size++] = *at;
    power -= in_fraction;
  }
  if (*at) power += strtol(at + 1, NULL, 10);
  for (; digits->size && digits->data[digits->size - 1] == '0'; power++) digits->size--;
  return power;
}

// As they are written: in binary, 19.99 is no multiple of 0.01.
static bool is_multiple(const Json *value, const Json *step) {
  enum { STEP_DIGITS_MAX = 37 };
  Text dividend = {0}, digits = {0};
  long zeros = write_significant(&dividend, value) - write_significant(&digits, step);
  unsigned __int128 divisor = 0, remainder = 0;
  for (size_t i = 0; i < digits.size; i++) divisor = 10 * divisor + (digits.data[i] & 15);
  bool is_zero = !dividend.size || !digits.size;
  bool divides = !is_zero && zeros >= 0 && digits.size <= STEP_DIGITS_MAX;
  for (size_t i = 0; divides && i < dividend.size + (size_t)zeros; i++) {
    remainder = 10 * remainder + (i < dividend.size ? dividend.data[i] & 15 : 0);
    // With `%`, zig would link its own runtime, whose memcpy is far slower than the system's.
    while (remainder >= divisor) remainder -= divisor;
  }
  text_free(&dividend);
  text_free(&digits);
  return is_zero || (divides && !remainder);
}

static bool check_enum(Checker *checker, Json *list, Json *value, const Path *path) {
  if (!checker_spend(checker, yyjson_mut_arr_size(list), path)) return false;
  JSON_EACH_ITEM (allowed, list)
    if (json_equal(allowed, value)) return true;
  return checker_refuse(checker, path, "must be one of ", list, value);
}

// Whether the choice is meant for values like this one: it has their type, and their tag if any.
static bool is_meant(Schema choice, Json *value) {
  Json *properties = json_get(schema_resolve(choice).node, "properties");
  JSON_EACH_KEY (key, properties) {
    Json *tag = json_get(key->next, "const"), *tags = json_get(key->next, "enum");
    if (yyjson_mut_arr_size(tags) == 1) tag = yyjson_mut_arr_get_first(tags);
    Json *given = tag ? json_member(value, json_string(key)) : NULL;
    if (given && !json_equal(tag, given)) return false;
  }
  return schema_allows(choice, json_type(value));
}

static bool check_choices(Checker *checker, Json *choices, bool only_one, Json *value,
                          const Path *path) {
  Json *chosen = NULL;
  bool had_skipped = checker->skipped;
  int sure_fits = 0;
  JSON_EACH_ITEM (choice, choices) {
    checker->skipped = false;
    if (!checker_fits(checker, choice, value, path)) continue;
    sure_fits += !checker->skipped;
    if (!chosen) chosen = choice;
    if (!only_one) break;
  }
  checker->skipped = had_skipped || !sure_fits;
  if (sure_fits > 1)
    return checker_refuse(checker, path, "must match only one of ", choices, value);
  if (checker->only_trying) return chosen != NULL;
  JSON_EACH_ITEM (choice, choices)
    if (!chosen && is_meant((Schema){checker->root, choice}, value)) chosen = choice;
  return chosen ? checker_check(checker, chosen, value, path)
                : checker_refuse(checker, path, "must match one of ", choices, value);
}

static bool check_list_keyword(Checker *checker, AmlaBytes keyword, Json *list, Json *value,
                               const Path *path) {
  if (bytes_are(keyword, "enum")) return check_enum(checker, list, value, path);
  if (bytes_are(keyword, "anyOf") || bytes_are(keyword, "oneOf"))
    return check_choices(checker, list, keyword.data[0] == 'o', value, path);
  if (bytes_are(keyword, "allOf"))
    JSON_EACH_ITEM (part, list)
      if (!checker_check(checker, part, value, path)) return false;
  return true;
}

static bool check_keyword(Checker *checker, Json *node, Json *key, Json *value, const Path *path) {
  AmlaBytes keyword = json_string(key);
  Json *rule = key->next;
  if (bytes_are(keyword, "type")) return check_type(checker, rule, value, path);
  if (bytes_are(keyword, "const"))
    return json_equal(rule, value) || checker_refuse(checker, path, "must be ", rule, value);
  if (yyjson_mut_is_arr(rule)) return check_list_keyword(checker, keyword, rule, value, path);
  if (json_is_number(rule) && bytes_are(keyword, "multipleOf"))
    return !json_is_number(value) || is_multiple(value, rule) ||
           checker_refuse(checker, path, "must be a multiple of ", rule, value);
  if (json_is_number(rule)) return check_bound(checker, node, key, value, path);
  if (bytes_are(keyword, "$ref"))
    return checker_check(checker, schema_referent((Schema){checker->root, node}), value, path);
  if (bytes_are(keyword, "not"))
    return !checker_fits(checker, rule, value, path) ||
           checker_refuse(checker, path, "must not match ", rule, NULL);
  if (bytes_are(keyword, "if")) {
    const char *branch = checker_fits(checker, rule, value, path) ? "then" : "else";
    return checker_check(checker, json_get(node, branch), value, path);
  }
  if (!yyjson_mut_is_str(rule) || !yyjson_mut_is_str(value)) return true;
  checker->skipped |= bytes_are(keyword, "format");
  return !bytes_are(keyword, "pattern") || is_left_to_tool(node) ||
         checker_matches(checker, rule, value, path) ||
         checker_refuse(checker, path, "must match the pattern ", rule, value);
}

static bool check_node(Checker *checker, Json *node, Json *value, const Path *path) {
  if (yyjson_mut_is_null(value) && yyjson_mut_is_true(json_get(node, "nullable"))) return true;
  JSON_EACH_KEY (key, node)
    if (!check_keyword(checker, node, key, value, path)) return false;
  if (yyjson_mut_is_obj(value)) return checker_check_object(checker, node, value, path);
  return !yyjson_mut_is_arr(value) || checker_check_array(checker, node, value, path);
}

bool checker_check(Checker *checker, Json *node, Json *value, const Path *path) {
  if (yyjson_mut_is_false(node)) return checker_refuse(checker, path, "is not allowed", NULL, NULL);
  if (!yyjson_mut_is_obj(node)) return true;
  if (checker->depth == NESTING_MAX) checker->steps = 0;
  if (!checker_spend(checker, STEPS_PER_NODE, path)) return false;
  checker->depth++;
  bool passes = check_node(checker, node, value, path);
  checker->depth--;
  return passes && !checker->gave_up;
}

bool schema_check(Json *schema, Json *value, AmlaError *error) {
  Checker checker = {schema, error, .steps = REGEX_STEPS};
  bool passes = checker_check(&checker, schema, value, NULL);
  if (checker.regexes.list.size) regexes_free(&checker.regexes);
  return passes;
}

bool amla_schema_check(AmlaBytes schema, AmlaBytes value, AmlaError *error) {
  Document *document = document_new();
  Json *rules = json_parse(document, schema, error);
  Json *parsed = rules ? json_parse(document, value, error) : NULL;
  bool passes = parsed && schema_check(rules, parsed, error);
  yyjson_mut_doc_free(document);
  return passes;
}
