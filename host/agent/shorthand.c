// The shorthand for a policy: `constraints` and `max_calls` by tools' names. It gives one
// capability for each tool, and for each other name that it mentions.
#include "gate/name.h"
#include "gate/tools.h"

typedef struct {
  Document *document;
  Json *policy;
  Table capabilities; // by method, as pointers
  AmlaError *error;
} Expander;

static Json *capability_for(Expander *expander, AmlaBytes method) {
  uint64_t *known = table_put(&expander->capabilities, method);
  if (!*known) {
    Json *capability = must(yyjson_mut_arr_add_obj(expander->document, expander->policy));
    yyjson_mut_obj_add_strncpy(expander->document, capability, "method", method.data, method.size);
    *known = (uintptr_t)capability;
  }
  return (Json *)(uintptr_t)*known; // NOLINT(performance-no-int-to-ptr)
}

// A call needs only one capability, so a pattern's would add to the tools' own, not limit them.
static Json *capability_named(Expander *expander, AmlaBytes name) {
  Text method = {0};
  bool is_name = name_normalize(&method, name, false);
  Json *capability = is_name ? capability_for(expander, text_view(&method)) : NULL;
  text_free(&method);
  if (!is_name)
    fail(expander->error, AMLA_ERROR_INVALID,
         "constraints and max_calls go by a tool's name, not '%s'; for a pattern, use capabilities",
         name.data);
  return capability;
}

static AmlaBytes trim(AmlaBytes text) {
  while (text.size && (unsigned char)text.data[0] <= ' ') text = bytes_drop(text, 1);
  while (text.size && (unsigned char)text.data[text.size - 1] <= ' ') text.size--;
  return text;
}

// Returns the operator's name, or NULL unless the text is like "<= 100".
static const char *read_comparison(Document *document, AmlaBytes text, Json **number) {
  static const char *const operators[][2] = {{"<=", "lte"}, {">=", "gte"}, {"==", "eq"},
                                             {"!=", "ne"},  {"<", "lt"},   {">", "gt"}};
  text = trim(text);
  for (size_t i = 0; i < COUNT_OF(operators); i++) {
    if (!bytes_start(text, bytes_from(operators[i][0]))) continue;
    *number = json_parse(document, bytes_drop(text, strlen(operators[i][0])), &(AmlaError){0});
    return json_is_number(*number) ? operators[i][1] : NULL;
  }
  return NULL;
}

// A budget is kept under its constraints' text, so the order of these members must not change.
static void add_constraint(Document *document, Json *capability, Json *param, const char *op,
                           Json *value) {
  Json *list = json_get(capability, "constraints");
  if (!list) list = must(yyjson_mut_obj_add_arr(document, capability, "constraints"));
  Json *constraint = must(yyjson_mut_arr_add_obj(document, list));
  json_set(document, constraint, BYTES("param"), yyjson_mut_val_mut_copy(document, param));
  json_set(document, constraint, BYTES("op"), yyjson_mut_str(document, op));
  json_set(document, constraint, BYTES("value"), yyjson_mut_val_mut_copy(document, value));
}

// False if the parameter's rule is neither comparisons nor a list of values.
static bool add_rule(Document *document, Json *capability, Json *param) {
  Json *rule = param->next, *number;
  if (yyjson_mut_is_arr(rule)) {
    JSON_EACH_ITEM (item, rule)
      if (read_comparison(document, json_string(item), &number)) return false;
    add_constraint(document, capability, param, "in", rule);
    return true;
  }
  AmlaBytes rest = json_string(rule), part;
  if (!rest.size || bytes_end(rest, BYTES(","))) return false;
  while (bytes_split(&rest, ',', &part)) {
    const char *op = read_comparison(document, part, &number);
    if (!op) return false;
    add_constraint(document, capability, param, op, number);
  }
  return true;
}

static bool refuse_rule(const Json *param, AmlaError *error) {
  Text shown = {0};
  json_show(&shown, param->next);
  fail(error, AMLA_ERROR_INVALID,
       "unknown shorthand %s for '%s': use comparisons with numbers, such as \">0, <=1000\", or a "
       "list of the allowed values",
       text_string(&shown), json_string(param).data);
  text_free(&shown);
  return false;
}

static bool add_constraints(Expander *expander, Json *constraints) {
  if (constraints && !yyjson_mut_is_obj(constraints))
    return fail(expander->error, AMLA_ERROR_INVALID, "constraints maps tools' names to rules");
  JSON_EACH_KEY (name, constraints) {
    Json *capability = capability_named(expander, json_string(name)), *rules = name->next;
    if (!capability) return false;
    if (!yyjson_mut_is_obj(rules))
      return fail(expander->error, AMLA_ERROR_INVALID,
                  "the constraints of '%s' must map parameters to rules", json_string(name).data);
    JSON_EACH_KEY (param, rules)
      if (!add_rule(expander->document, capability, param))
        return refuse_rule(param, expander->error);
  }
  return true;
}

// Null is no budget.
static bool add_budget(Expander *expander, Json *capability, Json *count) {
  if (!count || yyjson_mut_is_null(count)) return true;
  if (json_get(capability, "max_calls"))
    return fail(expander->error, AMLA_ERROR_INVALID, "max_calls names '%s' twice",
                json_string(json_get(capability, "method")).data);
  json_set(expander->document, capability, BYTES("max_calls"),
           yyjson_mut_val_mut_copy(expander->document, count));
  return true;
}

static bool add_budgets(Expander *expander, Json *max_calls) {
  if (!yyjson_mut_is_obj(max_calls))
    JSON_EACH_ITEM (capability, expander->policy) add_budget(expander, capability, max_calls);
  JSON_EACH_KEY (name, max_calls) {
    Json *capability = capability_named(expander, json_string(name));
    if (!capability || !add_budget(expander, capability, name->next)) return false;
  }
  return true;
}

static bool expand(Expander *expander, Json *shorthand) {
  Json *constraints = json_get(shorthand, "constraints"),
       *counts = json_get(shorthand, "max_calls");
  if (!yyjson_mut_is_obj(shorthand) ||
      yyjson_mut_obj_size(shorthand) != (size_t)(constraints != NULL) + (counts != NULL))
    return fail(expander->error, AMLA_ERROR_INVALID,
                "the shorthand is an object with only constraints and max_calls");
  return add_constraints(expander, constraints) && add_budgets(expander, counts);
}

AmlaBytes amla_shorthand(const AmlaTools *tools, AmlaBytes shorthand, AmlaError *error) {
  Document *document = document_new();
  Expander expander = {document, must(yyjson_mut_arr(document)), .error = error};
  for (size_t i = 0; tools && i < tools->count; i++)
    capability_for(&expander, bytes_from(tools->items[i].method));
  Json *given = json_parse(document, shorthand, error);
  Text policy = {0};
  if (given && expand(&expander, given)) json_write(&policy, expander.policy);
  table_free(&expander.capabilities);
  yyjson_mut_doc_free(document);
  return (AmlaBytes){policy.data, policy.size};
}
