#include "gate/schema/schema.h"

#include <math.h>

// A schema can refer to itself, and choices within choices multiply.
enum { REFERENCES_MAX = 32, NESTING_MAX = 3 * JSON_DEPTH_MAX, STEPS_PER_CHECK = 20 * 1000 * 1000 };

Schema schema_resolve(Schema schema) {
  for (int left = REFERENCES_MAX; left && schema.node; left--) {
    AmlaBytes reference = json_string(json_get(schema.node, "$ref"));
    if (!bytes_start(reference, BYTES("#"))) return schema;
    schema.node = json_follow(schema.root, bytes_drop(reference, 1));
  }
  return (Schema){schema.root, NULL};
}

Json *schema_choices(Schema schema) {
  Json *choices = json_get(schema.node, "anyOf");
  return choices ? choices : json_get(schema.node, "oneOf");
}

static bool lists(Json *one_or_many, AmlaBytes name) {
  JSON_EACH_ITEM (item, one_or_many)
    if (bytes_equal(json_string(item), name)) return true;
  return yyjson_mut_is_str(one_or_many) && bytes_equal(json_string(one_or_many), name);
}

static bool allows(Schema schema, const char *type, int depth) {
  schema = schema_resolve(schema);
  Json *types = json_get(schema.node, "type");
  bool is_number = strcmp(type, "number") == 0;
  if (types) return lists(types, bytes_from(type)) || (is_number && lists(types, BYTES("integer")));
  Json *values = json_get(schema.node, "enum"), *constant = json_get(schema.node, "const");
  Json *choices = schema_choices(schema);
  if (constant) return strcmp(json_type(constant), type) == 0;
  JSON_EACH_ITEM (value, values)
    if (strcmp(json_type(value), type) == 0) return true;
  JSON_EACH_ITEM (choice, choices)
    if (depth < 4 && allows((Schema){schema.root, choice}, type, depth + 1)) return true;
  return !values && !choices;
}

bool schema_allows(Schema schema, const char *type) { return allows(schema, type, 0); }

// Looks through `T | None`.
static Schema only_choice(Schema schema, const char *type) {
  schema = schema_resolve(schema);
  Json *choices = schema_choices(schema), *found = NULL;
  JSON_EACH_ITEM (choice, choices) {
    if (!schema_allows((Schema){schema.root, choice}, type)) continue;
    if (found) return schema;
    found = choice;
  }
  return found ? schema_resolve((Schema){schema.root, found}) : schema;
}

Schema schema_child(Schema schema, AmlaBytes key) {
  Json *node = only_choice(schema, key.data ? "object" : "array").node;
  Json *child = key.data ? json_member(json_get(node, "properties"), key) : json_get(node, "items");
  if (!child && key.data) child = json_get(node, "additionalProperties");
  return schema_resolve((Schema){schema.root, yyjson_mut_is_obj(child) ? child : NULL});
}

bool schema_forbids(Schema schema, AmlaBytes key) {
  Json *node = only_choice(schema, "object").node;
  return yyjson_mut_is_false(json_get(node, "additionalProperties")) &&
         !json_get(node, "patternProperties") && !json_member(json_get(node, "properties"), key);
}

bool schema_requires(Schema schema, AmlaBytes key) {
  return lists(json_get(schema.node, "required"), key);
}

typedef struct Path {
  const struct Path *parent;
  AmlaBytes key; // no data for an item
  size_t index;
} Path;

typedef struct {
  Document *document;
  Json *root;
  AmlaError *error;
  bool only_trying; // change nothing and say nothing
  int depth;
  long steps_left;
} Checker;

static void write_path(Text *out, const Path *path) {
  if (!path) return;
  write_path(out, path->parent);
  if (!path->key.data)
    text_printf(out, "[%zu]", path->index);
  else
    text_printf(out, "%s%.*s", path->parent ? "." : "", BYTES_ARG(bytes_clip(path->key, 80)));
}

// Says "'PATH' PROBLEM DETAIL, not VALUE".
static bool refuse(const Checker *checker, const Path *path, const char *problem,
                   const Json *detail, const Json *value) {
  if (checker->only_trying) return false;
  Text text = {0};
  text_put(&text, path ? "'" : "the arguments");
  write_path(&text, path);
  text_printf(&text, "%s %s", path ? "'" : "", problem);
  if (yyjson_mut_is_str((Json *)detail) && strstr(problem, "type"))
    text_bytes(&text, json_string(detail));
  else if (detail)
    json_show(&text, detail);
  if (value) text_put(&text, ", not ");
  if (value) json_show(&text, value);
  fail(checker->error, AMLA_ERROR_INVALID, "%s", text_string(&text));
  text_free(&text);
  return false;
}

static bool check_type(const Checker *checker, Json *types, Json *value, const Path *path) {
  if (lists(types, bytes_from(json_type(value)))) return true;
  if (json_is_number(value) && lists(types, BYTES("integer"))) {
    if (!yyjson_mut_is_real(value)) return true;
    double real = yyjson_mut_get_real(value);
    bool is_whole = real == floor(real) && fabs(real) <= 0x1p53;
    if (is_whole && !checker->only_trying) yyjson_mut_set_sint(value, (int64_t)real);
    if (is_whole) return true;
  }
  return refuse(checker, path, "must be of type ", types, value);
}

static size_t length_of(Json *value) {
  AmlaBytes string = json_string(value);
  size_t length = yyjson_mut_get_len(value);
  for (size_t at = 0; at < string.size; at++) length -= (string.data[at] & 0xC0) == 0x80;
  return length;
}

static bool check_bound(const Checker *checker, AmlaBytes keyword, Json *bound, Json *value,
                        const Path *path) {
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
                {"maxItems", "array", "must have a length of at most ", -1, 0}};
  for (size_t i = 0; i < COUNT_OF(bounds); i++) {
    if (!bytes_are(keyword, bounds[i].keyword) || strcmp(json_type(value), bounds[i].type) != 0)
      continue;
    Json length = {0};
    if (!json_is_number(value)) yyjson_mut_set_uint(&length, length_of(value));
    int order = json_compare(json_is_number(value) ? value : &length, bound);
    int sign = (order > 0) - (order < 0);
    if (sign < bounds[i].least || sign > bounds[i].most)
      return refuse(checker, path, bounds[i].problem, bound, value);
  }
  return true;
}

static bool check(Checker *checker, Json *node, Json *value, const Path *path);

static bool check_choices(Checker *checker, Json *choices, Json *value, const Path *path) {
  bool was_trying = checker->only_trying;
  Json *chosen = NULL, *likeliest = NULL;
  checker->only_trying = true;
  JSON_EACH_ITEM (choice, choices) {
    if (!likeliest && schema_allows((Schema){checker->root, choice}, json_type(value)))
      likeliest = choice;
    if (!chosen && check(checker, choice, value, path)) chosen = choice;
  }
  checker->only_trying = was_trying;
  if (was_trying) return chosen != NULL;
  if (chosen || likeliest) return check(checker, chosen ? chosen : likeliest, value, path);
  return refuse(checker, path, "must match one of ", choices, value);
}

static bool refuse_unknown(const Checker *checker, Json *properties, const Path *path) {
  if (checker->only_trying) return false;
  Json *names = must(yyjson_mut_arr(checker->document));
  JSON_EACH_KEY (key, properties)
    yyjson_mut_arr_add_str(checker->document, names, json_string(key).data);
  return refuse(checker, path, "is unknown; the names are ", names, NULL);
}

static bool check_object(Checker *checker, Json *node, Json *object, const Path *path) {
  Json *properties = json_get(node, "properties"), *others = json_get(node, "additionalProperties");
  if (others && json_get(node, "patternProperties")) others = NULL;
  JSON_EACH_KEY (key, object) {
    Path inner = {path, json_string(key)};
    Json *property = json_member(properties, inner.key);
    if (!property && yyjson_mut_is_false(others))
      return refuse_unknown(checker, properties, &inner);
    if (!check(checker, property ? property : others, key->next, &inner)) return false;
  }
  Json *required = json_get(node, "required");
  JSON_EACH_ITEM (name, required)
    if (yyjson_mut_is_str(name) && !json_member(object, json_string(name)))
      return refuse(checker, &(Path){path, json_string(name)}, "is required", NULL, NULL);
  if (checker->only_trying) return true;
  JSON_EACH_KEY (key, properties) {
    Json *preset = json_get(key->next, "default");
    if (preset && !json_member(object, json_string(key)))
      json_set(checker->document, object, json_string(key),
               yyjson_mut_val_mut_copy(checker->document, preset));
  }
  return true;
}

static bool check_array(Checker *checker, Json *node, Json *array, const Path *path) {
  Json *first_items = json_get(node, "prefixItems"), *items = json_get(node, "items");
  Path inner = {path};
  JSON_EACH_ITEM (item, array) {
    Json *own = yyjson_mut_arr_get(first_items, inner.index);
    if (!check(checker, own ? own : items, item, &inner)) return false;
    inner.index++;
  }
  return true;
}

static bool check_keyword(Checker *checker, AmlaBytes keyword, Json *rule, Json *value,
                          const Path *path) {
  if (bytes_are(keyword, "type")) return check_type(checker, rule, value, path);
  if (bytes_are(keyword, "const"))
    return json_equal(rule, value) || refuse(checker, path, "must be ", rule, value);
  if (json_is_number(rule)) return check_bound(checker, keyword, rule, value, path);
  if (bytes_are(keyword, "$ref"))
    return check(checker,
                 bytes_start(json_string(rule), BYTES("#"))
                     ? json_follow(checker->root, bytes_drop(json_string(rule), 1))
                     : NULL,
                 value, path);
  if (!yyjson_mut_is_arr(rule)) return true;
  if (bytes_are(keyword, "anyOf") || bytes_are(keyword, "oneOf"))
    return check_choices(checker, rule, value, path);
  if (bytes_are(keyword, "enum")) {
    JSON_EACH_ITEM (allowed, rule)
      if (json_equal(allowed, value)) return true;
    return refuse(checker, path, "must be one of ", rule, value);
  }
  if (bytes_are(keyword, "allOf"))
    JSON_EACH_ITEM (part, rule)
      if (!check(checker, part, value, path)) return false;
  return true;
}

static bool check_node(Checker *checker, Json *node, Json *value, const Path *path) {
  if (yyjson_mut_is_null(value) && yyjson_mut_is_true(json_get(node, "nullable"))) return true;
  JSON_EACH_KEY (key, node)
    if (!check_keyword(checker, json_string(key), key->next, value, path)) return false;
  if (yyjson_mut_is_obj(value)) return check_object(checker, node, value, path);
  return !yyjson_mut_is_arr(value) || check_array(checker, node, value, path);
}

static bool check(Checker *checker, Json *node, Json *value, const Path *path) {
  if (yyjson_mut_is_false(node)) return refuse(checker, path, "is not allowed", NULL, NULL);
  if (!yyjson_mut_is_obj(node)) return true;
  if (checker->depth == NESTING_MAX || --checker->steps_left < 0)
    return refuse(checker, path, "is too complex to check", NULL, NULL);
  checker->depth++;
  bool passes = check_node(checker, node, value, path);
  checker->depth--;
  return passes;
}

bool schema_apply(Document *document, Json *schema, Json *arguments, AmlaError *error) {
  Checker checker = {document, schema, error, .steps_left = STEPS_PER_CHECK};
  return check(&checker, schema, arguments, NULL);
}
