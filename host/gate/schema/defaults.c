// Writing a schema's defaults into a call. To many tools a value that is left out means "keep what
// there is", so only those are written that the gate must see.
#include "gate/schema/checker.h"

// A default can hold a place that has the same default.
enum { NESTING_MAX = 3 * JSON_DEPTH_MAX, STEPS_PER_PLACE = 50 };

typedef struct {
  Document *document;
  Checker checker;
  Defaults wanted;
  int depth;
} Filler;

static void fill(Filler *filler, Json *node, Json *value, AmlaBytes path);

static Json *default_of(Schema schema) {
  Json *preset = json_get(schema.node, "default"), *parts = json_get(schema.node, "allOf");
  if (!preset) preset = json_get(schema_resolve(schema).node, "default");
  JSON_EACH_ITEM (part, parts)
    if (!preset) preset = json_get(schema_resolve((Schema){schema.root, part}).node, "default");
  return preset;
}

static void fill_member(Filler *filler, Json *property, Json *object, AmlaBytes key,
                        AmlaBytes rest) {
  Json *member = json_member(object, key);
  Json *preset = member ? NULL : default_of((Schema){filler->checker.root, property});
  bool may_be_null = filler->wanted.with_inner || (filler->wanted.with_null && !rest.size);
  if (preset && (may_be_null || !yyjson_mut_is_null(preset))) {
    member = yyjson_mut_val_mut_copy(filler->document, preset);
    json_set(filler->document, object, key, member);
  }
  fill(filler, property, member, rest);
}

static void fill_children(Filler *filler, Json *node, Json *value, AmlaBytes path) {
  AmlaBytes step = {0};
  bool is_within = !json_next_step(&path, &step);
  if (is_within && !filler->wanted.with_inner) return;
  size_t index = 0, chosen = SIZE_MAX;
  json_read_index(step, &chosen);
  JSON_EACH_ITEM (item, value) {
    if (is_within || index == chosen || bytes_are(step, "*"))
      fill(filler, schema_item(node, index), item, path);
    index++;
  }
  if (!yyjson_mut_is_obj(value)) return;
  Json *properties = json_get(node, "properties"), *others = json_get(node, "additionalProperties");
  JSON_EACH_KEY (key, properties)
    if (is_within || bytes_equal(json_string(key), step))
      fill_member(filler, key->next, value, json_string(key), path);
  if (!yyjson_mut_is_obj(others)) return;
  JSON_EACH_KEY (key, value)
    if ((is_within || bytes_equal(json_string(key), step)) &&
        !json_member(properties, json_string(key)))
      fill(filler, others, key->next, path);
}

static Json *first_fit(Checker *checker, Json *choices, Json *value) {
  JSON_EACH_ITEM (choice, choices)
    if (checker_fits(checker, choice, value, NULL)) return choice;
  return NULL;
}

static void fill(Filler *filler, Json *node, Json *value, AmlaBytes path) {
  Checker *checker = &filler->checker;
  if (!yyjson_mut_is_obj(node) || !yyjson_mut_is_ctn(value)) return;
  if (filler->depth == NESTING_MAX) checker->steps = 0;
  if (!checker_spend(checker, STEPS_PER_PLACE + yyjson_mut_get_len(value), NULL)) return;
  // The branches are chosen first, by what the script sent.
  Json *condition = json_get(node, "if");
  bool is_met = condition && checker_fits(checker, condition, value, NULL);
  Json *branches[] = {first_fit(checker, json_get(node, "anyOf"), value),
                      first_fit(checker, json_get(node, "oneOf"), value),
                      condition ? json_get(node, is_met ? "then" : "else") : NULL,
                      schema_referent((Schema){checker->root, node})};
  filler->depth++;
  fill_children(filler, node, value, path);
  for (size_t i = 0; i < COUNT_OF(branches); i++) fill(filler, branches[i], value, path);
  Json *parts = json_get(node, "allOf");
  JSON_EACH_ITEM (part, parts) fill(filler, part, value, path);
  filler->depth--;
}

bool schema_fill_defaults(Document *document, Json *schema, Json *arguments, Defaults wanted) {
  AmlaError unsaid;
  Filler filler = {document, {schema, &unsaid, .steps = REGEX_STEPS}, wanted};
  fill(&filler, schema, arguments, wanted.path);
  regexes_free(&filler.checker.regexes);
  return !filler.checker.gave_up;
}
