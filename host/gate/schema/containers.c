// The keywords about an object's members and an array's items.
#include "gate/schema/checker.h"

static bool refuse_unknown(const Checker *checker, Json *node, const Path *path) {
  if (checker->only_trying) return false;
  Document *document = document_new();
  Json *names = must(yyjson_mut_arr(document));
  Json *lists[] = {json_get(node, "properties"), json_get(node, "patternProperties")};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    JSON_EACH_KEY (key, lists[i]) yyjson_mut_arr_add_str(document, names, json_string(key).data);
  checker_refuse(checker, path, "is unknown; the names are ", names, NULL);
  yyjson_mut_doc_free(document);
  return false;
}

static bool check_members(Checker *checker, Json *node, Json *object, const Path *path) {
  Json *properties = json_get(node, "properties"), *others = json_get(node, "additionalProperties");
  Json *patterns = json_get(node, "patternProperties"), *names = json_get(node, "propertyNames");
  JSON_EACH_KEY (key, object) {
    Path inner = {path, json_string(key)};
    Json *property = json_member(properties, inner.key);
    bool is_known = property != NULL;
    if (names && !checker_check(checker, names, key, &inner)) return false;
    JSON_EACH_KEY (pattern, patterns) {
      bool matches = checker_matches(checker, pattern, key, &inner);
      if (checker->gave_up ||
          (matches && !checker_check(checker, pattern->next, key->next, &inner)))
        return false;
      is_known |= matches;
    }
    if (!is_known && yyjson_mut_is_false(others)) return refuse_unknown(checker, node, &inner);
    if (!checker_check(checker, is_known ? property : others, key->next, &inner)) return false;
  }
  return true;
}

// `cause` is the member that makes them needed, or NULL.
static bool check_required(const Checker *checker, Json *names, Json *cause, Json *object,
                           const Path *path) {
  JSON_EACH_ITEM (name, names)
    if (yyjson_mut_is_str(name) && !json_member(object, json_string(name)))
      return checker_refuse(checker, &(Path){path, json_string(name)},
                            cause ? "is required with " : "is required", cause, NULL);
  return true;
}

// Each is a list of names, or a schema.
static bool check_dependents(Checker *checker, Json *dependents, Json *object, const Path *path) {
  JSON_EACH_KEY (key, dependents)
    if (json_member(object, json_string(key)) &&
        !(check_required(checker, key->next, key, object, path) &&
          checker_check(checker, key->next, object, path)))
      return false;
  return true;
}

// Whether the node's own keywords describe a member, which has a `key`, or else an item.
static bool describes(Checker *checker, Json *node, Json *key, Json *child, const Path *path) {
  if (!key) {
    Json *wanted = json_get(node, "contains");
    return schema_item(node, path->index) || (wanted && checker_fits(checker, wanted, child, path));
  }
  Json *patterns = json_get(node, "patternProperties");
  JSON_EACH_KEY (pattern, patterns)
    if (checker_matches(checker, pattern, key, path)) return true;
  return json_get(node, "additionalProperties") ||
         json_member(json_get(node, "properties"), path->key);
}

// Marks the children that the node describes, or a schema within it that the value fits.
static void mark_evaluated(Checker *checker, Json *node, Json *value, bool *marks,
                           const Path *path);

static bool mark_if_fits(Checker *checker, Json *node, Json *value, bool *marks, const Path *path) {
  if (!node || !checker_fits(checker, node, value, path)) return false;
  if (json_get(node, yyjson_mut_is_obj(value) ? "unevaluatedProperties" : "unevaluatedItems"))
    memset(marks, true, yyjson_mut_get_len(value));
  else
    mark_evaluated(checker, node, value, marks, path);
  return true;
}

static void mark_evaluated(Checker *checker, Json *node, Json *value, bool *marks,
                           const Path *path) {
  size_t index = 0;
  JSON_EACH_KEY (key, value)
    marks[index++] |= describes(checker, node, key, key->next, &(Path){path, json_string(key)});
  JSON_EACH_ITEM (item, value) {
    marks[index] |= describes(checker, node, NULL, item, &(Path){path, .index = index});
    index++;
  }
  Json *lists[] = {json_get(node, "allOf"), json_get(node, "anyOf"), json_get(node, "oneOf")};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    JSON_EACH_ITEM (part, lists[i]) mark_if_fits(checker, part, value, marks, path);
  mark_if_fits(checker, schema_referent((Schema){checker->root, node}), value, marks, path);
  Json *condition = json_get(node, "if"), *dependents = json_get(node, "dependentSchemas");
  if (condition) {
    const char *branch = mark_if_fits(checker, condition, value, marks, path) ? "then" : "else";
    mark_if_fits(checker, json_get(node, branch), value, marks, path);
  }
  JSON_EACH_KEY (key, dependents)
    if (json_member(value, json_string(key))) mark_if_fits(checker, key->next, value, marks, path);
}

static bool check_unevaluated(Checker *checker, Json *node, Json *rule, Json *value,
                              const Path *path) {
  if (!rule) return true;
  bool *marks = NEW_ARRAY(bool, yyjson_mut_get_len(value)), passes = true;
  mark_evaluated(checker, node, value, marks, path);
  size_t index = 0;
  JSON_EACH_KEY (key, value)
    if (!marks[index++] && passes)
      passes = checker_check(checker, rule, key->next, &(Path){path, json_string(key)});
  JSON_EACH_ITEM (item, value)
    if (!marks[index++] && passes)
      passes = checker_check(checker, rule, item, &(Path){path, .index = index - 1});
  free(marks);
  return passes;
}

bool checker_check_object(Checker *checker, Json *node, Json *object, const Path *path) {
  if (!checker_spend(checker, yyjson_mut_obj_size(object), path) ||
      !check_members(checker, node, object, path) ||
      !check_required(checker, json_get(node, "required"), NULL, object, path))
    return false;
  JSON_EACH_KEY (key, node) {
    AmlaBytes keyword = json_string(key);
    bool depends = bytes_are(keyword, "dependentRequired") ||
                   bytes_are(keyword, "dependentSchemas") || bytes_are(keyword, "dependencies");
    if (depends && !check_dependents(checker, key->next, object, path)) return false;
    if (bytes_are(keyword, "unevaluatedProperties") &&
        !check_unevaluated(checker, node, key->next, object, path))
      return false;
  }
  return true;
}

static int compare_lines(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The items are sorted rather than hashed, since a script could pick some whose hashes collide.
static bool check_unique(Checker *checker, Json *array, const Path *path) {
  size_t count = yyjson_mut_arr_size(array);
  Text texts = {0};
  JSON_EACH_ITEM (item, array) {
    json_write_canonical(&texts, item);
    text_char(&texts, '\0');
  }
  const char **lines = NEW_ARRAY(const char *, count), *line = texts.data;
  for (size_t i = 0; i < count; line += strlen(line) + 1) lines[i++] = line;
  bool passes = checker_spend(checker, texts.size + 50 * count, path);
  if (passes) qsort((void *)lines, count, sizeof(char *), compare_lines);
  for (size_t i = 1; passes && i < count; i++)
    passes = strcmp(lines[i - 1], lines[i]) != 0 ||
             checker_refuse(checker, path, "must have no item twice", NULL, array);
  free((void *)lines);
  text_free(&texts);
  return passes;
}

static bool check_contains(Checker *checker, Json *node, Json *array, const Path *path) {
  Json *wanted = json_get(node, "contains");
  if (!wanted) return true;
  Json *least = json_get(node, "minContains"), *most = json_get(node, "maxContains");
  double count = 0;
  JSON_EACH_ITEM (item, array) count += checker_fits(checker, wanted, item, path);
  if (count < (least ? yyjson_mut_get_num(least) : 1))
    return checker_refuse(checker, path, "has too few items that match ", wanted, NULL);
  return !most || count <= yyjson_mut_get_num(most) ||
         checker_refuse(checker, path, "has too many items that match ", wanted, NULL);
}

bool checker_check_array(Checker *checker, Json *node, Json *array, const Path *path) {
  Json *rest = schema_item(node, SIZE_MAX);
  bool is_uniform = !json_get(node, "prefixItems") && rest == json_get(node, "items");
  Path inner = {path};
  if (!checker_spend(checker, yyjson_mut_arr_size(array), path)) return false;
  JSON_EACH_ITEM (item, array) {
    if (!checker_check(checker, is_uniform ? rest : schema_item(node, inner.index), item, &inner))
      return false;
    inner.index++;
  }
  return (!yyjson_mut_is_true(json_get(node, "uniqueItems")) || is_left_to_tool(node) ||
          check_unique(checker, array, path)) &&
         check_contains(checker, node, array, path) &&
         check_unevaluated(checker, node, json_get(node, "unevaluatedItems"), array, path);
}
