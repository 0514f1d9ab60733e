// What a policy does to each of a set of tools, and what it leaves open.
#include "gate/name.h"
#include "gate/policy/sidestep.h"
#include "gate/policy/spelling.h"
#include "gate/review/conditions.h"
#include "gate/schema/schema.h"

typedef struct {
  const AmlaGrant *grant;
  Document *document;
  Text line; // the one being written
  // The tool being explained, and where its warnings go.
  const Tool *tool;
  Json *warnings;
} Explainer;

// Moves the line to a list, unless it is there.
static void end_line(Explainer *explainer, Json *list) {
  AmlaBytes line = text_view(&explainer->line);
  if (!schema_lists(list, line))
    yyjson_mut_arr_add_strncpy(explainer->document, list, line.data, line.size);
  explainer->line.size = 0;
}

static Json *add_list(const Explainer *explainer, Json *object, const char *name) {
  return must(yyjson_mut_obj_add_arr(explainer->document, object, name));
}

static bool tool_has(const Explainer *explainer, TestFinder *finds, void *context) {
  const Tool *tool = explainer->tool;
  return conditions_have(explainer->grant, tool, bytes_from(tool->method), finds, context);
}

static bool applies(const Explainer *explainer, const Capability *capability) {
  return pattern_matches(capability->pattern, bytes_from(explainer->tool->method)) &&
         (!capability->has_budget || capability->max_calls);
}

static bool governs(const Explainer *explainer, const Rule *rule) {
  return rule_matches(rule, explainer->tool, bytes_from(explainer->tool->method));
}

static bool starts_at(AmlaBytes path, AmlaBytes name) {
  AmlaBytes step;
  return json_next_step(&path, &step) && bytes_equal(step, name);
}

// Whether a budget sums a parameter whose path `fits`. With no `fits`, whether one counts calls.
static bool has_meter(const Explainer *explainer, bool (*fits)(AmlaBytes, AmlaBytes),
                      AmlaBytes path) {
  GRANT_EACH_RULE (rule, explainer->grant)
    for (size_t i = 0; i < rule->meter_count && governs(explainer, rule); i++) {
      AmlaBytes summed = rule->meters[i].param;
      if (fits ? summed.data && fits(summed, path) : !summed.data) return true;
    }
  return false;
}

static bool calls_are_counted(const Explainer *explainer) {
  const AmlaGrant *grant = explainer->grant;
  bool all_are = !grant->only_registered;
  for (size_t i = 0; i < grant->count; i++)
    all_are &= grant->capabilities[i].has_budget || !applies(explainer, &grant->capabilities[i]);
  return all_are || has_meter(explainer, NULL, (AmlaBytes){0});
}

static Schema schema_at(const Tool *tool, AmlaBytes path) {
  Schema schema = {tool->parameters, tool->parameters};
  size_t index;
  for (AmlaBytes step; json_next_step(&path, &step);) {
    bool is_item = bytes_are(step, "*") || json_read_index(step, &index);
    schema = schema_child(schema, is_item ? (AmlaBytes){0} : step);
  }
  return schema;
}

static bool bounds_below(void *param, Test test, const Json *condition) {
  (void)condition;
  bool is_bound = test.op == OP_GT || test.op == OP_GTE || test.op == OP_BETWEEN;
  return is_bound && bytes_equal(test.param, *(AmlaBytes *)param);
}

static bool has_minimum(Schema schema) {
  Json *choices = schema_choices(schema);
  JSON_EACH_ITEM (choice, choices)
    if (has_minimum((Schema){schema.root, choice})) return true;
  return json_get(schema.node, "minimum") || json_get(schema.node, "exclusiveMinimum") ||
         json_get(schema.node, "enum");
}

// By the condition itself, or by something that every call must pass as well.
static bool is_bounded_below(const Explainer *explainer, AmlaBytes param, const Json *condition) {
  const AmlaGrant *grant = explainer->grant;
  bool by_capabilities = !grant->only_registered;
  for (size_t i = 0; i < grant->count; i++)
    by_capabilities &= !applies(explainer, &grant->capabilities[i]) ||
                       condition_has(grant->capabilities[i].constraints, bounds_below, &param);
  GRANT_EACH_RULE (rule, grant)
    if (governs(explainer, rule) && !rule->labels &&
        condition_has(rule->unless, bounds_below, &param))
      return true;
  return by_capabilities || condition_has(condition, bounds_below, &param) ||
         has_minimum(schema_at(explainer->tool, param));
}

static void warn(Explainer *explainer, Test test, const char *problem) {
  text_printf(&explainer->line, "%s %s", test.param.data, problem);
  end_line(explainer, explainer->warnings);
}

static void review_number(Explainer *explainer, Test test, const Json *condition) {
  if (has_meter(explainer, bytes_equal, test.param)) return;
  if (test.op != OP_BETWEEN && !is_bounded_below(explainer, test.param, condition))
    warn(explainer, test, "has no lower bound, so a negative one passes; use between");
  if (!calls_are_counted(explainer))
    warn(explainer, test, "is bounded for each call, but not in all; add a budget with a total");
}

// The type that the test can hold for, or NULL if there are several.
static const char *type_needed(Test test) {
  if (test.op == OP_BETWEEN) return "number";
  if (test.op <= OP_NE) return json_type(test.bound);
  bool needs_text = test.op == OP_STARTS || test.op == OP_ENDS || test.op == OP_MATCHES;
  return needs_text || test_names_places(test) ? "string" : NULL;
}

static bool picks_one_item(const Tool *tool, AmlaBytes path) {
  size_t index;
  for (AmlaBytes rest = path, step; json_next_step(&rest, &step);) {
    Schema list = schema_at(tool, (AmlaBytes){path.data, (size_t)(step.data - path.data)});
    if (json_read_index(step, &index) && !json_get(list.node, "maxItems")) return true;
  }
  return false;
}

// What gets past a test that looks as if it said more, or NULL.
static const char *loophole(Test test, Schema schema) {
  AmlaBytes text = json_string(test.bound);
  Format format = format_named(schema_format_at(schema, BYTES("")));
  bool is_url = format == FORMAT_URL || (text.data && bytes_contain(text, BYTES("://")));
  bool is_mail = format == FORMAT_EMAIL || bytes_span(text, "@") < text.size;
  bool is_path = format == FORMAT_PATH || bytes_span(text, "/\\") < text.size;
  bool is_partial = test.op == OP_ENDS || (test.op == OP_CONTAINS && text.data);
  bool may_run_on = test.op == OP_STARTS && !bytes_end(text, BYTES("/"));
  if (test.op == OP_CONTAINS && !schema_allows(schema, "string"))
    return "may hold any other items too; end its path in /* to check each";
  if (is_mail && !is_url && is_partial) return "can hold a second address; use email_at";
  if (is_url && (is_partial || may_run_on)) return "can name another host or path; use url_under";
  if (is_path && may_run_on) return "can name a folder whose name starts alike; use path_under";
  if ((test.op == OP_NE || test.op == OP_NOT_IN) && (format == FORMAT_PATH || format == FORMAT_URL))
    return "can name the same thing in another way; list what is allowed instead";
  return NULL;
}

static bool review_test(void *context, Test test, const Json *condition) {
  Explainer *explainer = context;
  Schema schema = schema_at(explainer->tool, test.param);
  const char *type = type_needed(test), *problem = loophole(test, schema);
  if (!tool_could_take(explainer->tool, test.param)) {
    if (test.op != OP_NOT_EXISTS) warn(explainer, test, "is not a parameter, so it never passes");
  } else if (type && !schema_allows(schema, type)) {
    warn(explainer, test,
         schema_allows(schema, "array")
             ? "is a list, so it never passes; end its path in /* to check each item"
             : "has another type than its constraint needs, so it never passes");
  } else if (problem) {
    warn(explainer, test, problem);
  } else if (picks_one_item(explainer->tool, test.param)) {
    warn(explainer, test, "checks one item of a list and leaves the rest open; use * for each");
  } else if (test.op == OP_BETWEEN || (test.op <= OP_LTE && json_is_number(test.bound))) {
    review_number(explainer, test, condition);
  }
  return false;
}

static bool reads(void *name, Test test, const Json *condition) {
  (void)condition;
  return starts_at(test.param, *(AmlaBytes *)name);
}

static void list_free_parameters(const Explainer *explainer, Json *list) {
  Json *parameters = explainer->tool->parameters;
  Json *properties = json_get(schema_resolve((Schema){parameters, parameters}).node, "properties");
  JSON_EACH_KEY (key, properties) {
    AmlaBytes name = json_string(key);
    if (!yyjson_mut_is_false(key->next) && !tool_has(explainer, reads, &name) &&
        !has_meter(explainer, starts_at, name))
      yyjson_mut_arr_add_str(explainer->document, list, name.data);
  }
}

// Returns "denied", "open" or "limited".
static const char *list_limits(Explainer *explainer, Json *capabilities, Json *rules) {
  const AmlaGrant *grant = explainer->grant;
  bool is_granted = grant->only_registered, is_open = is_granted;
  for (size_t i = 0; i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (!applies(explainer, capability)) continue;
    capability_write(&explainer->line, capability);
    is_granted = true;
    is_open |= explainer->line.size == 0;
    if (explainer->line.size) end_line(explainer, capabilities);
  }
  if (is_open) yyjson_mut_arr_clear(capabilities);
  GRANT_EACH_RULE (rule, grant) {
    if (!is_granted || !governs(explainer, rule)) continue;
    is_open &= rule->kind == RULE_LABEL;
    rule_write(&explainer->line, rule);
    end_line(explainer, rules);
  }
  if (!is_granted || grant_forbids(grant, explainer->tool)) return "denied";
  return is_open ? "open" : "limited";
}

static bool has_after(const AmlaGrant *grant) {
  GRANT_EACH_RULE (rule, grant)
    if (rule->labels && rule->kind != RULE_LABEL) return true;
  return false;
}

static void explain_tool(Explainer *explainer, Json *report) {
  Document *document = explainer->document;
  yyjson_mut_obj_add_str(document, report, "name", explainer->tool->name);
  Json *capabilities = add_list(explainer, report, "capabilities");
  const char *access = list_limits(explainer, capabilities, add_list(explainer, report, "rules"));
  yyjson_mut_obj_add_str(document, report, "access", access);
  Json *free_parameters = add_list(explainer, report, "free");
  explainer->warnings = add_list(explainer, report, "warnings");
  if (strcmp(access, "denied") == 0) return;
  list_free_parameters(explainer, free_parameters);
  if (strcmp(access, "open") == 0) {
    text_put(&explainer->line, "it can be called with any arguments, any number of times");
    if (has_after(explainer->grant)) text_put(&explainer->line, ", whatever the sandbox's labels");
    end_line(explainer, explainer->warnings);
  }
  tool_has(explainer, review_test, explainer);
}

// Whether a Label gives it or, with `is_given` false, another rule applies after it.
static bool has_label(const AmlaGrant *grant, AmlaBytes label, bool is_given) {
  GRANT_EACH_RULE (rule, grant)
    if ((rule->kind == RULE_LABEL) == is_given && schema_lists(rule->labels, label)) return true;
  return false;
}

static void review_whole(Explainer *explainer, const AmlaTools *tools, Json *warnings) {
  const AmlaGrant *grant = explainer->grant;
  AmlaError sidestep;
  if (!sidestep_check(grant, tools, false, &sidestep)) {
    text_put(&explainer->line, sidestep.message);
    end_line(explainer, warnings);
  }
  GRANT_EACH_RULE (rule, grant)
    JSON_EACH_ITEM (label, rule->labels) {
      if (has_label(grant, json_string(label), rule->kind != RULE_LABEL)) continue;
      text_printf(&explainer->line,
                  rule->kind == RULE_LABEL
                      ? "no rule applies after the label '%s'"
                      : "no rule gives the label '%s', so only your own code can",
                  json_string(label).data);
      end_line(explainer, warnings);
    }
}

AmlaBytes amla_policy_check(AmlaBytes policy, const AmlaTools *tools, AmlaError *error) {
  AmlaGrant *grant = amla_grant_new(NULL, policy, NULL, tools, error);
  if (!grant) return (AmlaBytes){0};
  Explainer explainer = {grant, document_new()};
  Json *report = must(yyjson_mut_obj(explainer.document));
  Json *list = add_list(&explainer, report, "tools");
  for (size_t i = 0; tools && i < tools->count; i++) {
    explainer.tool = &tools->items[i];
    explain_tool(&explainer, must(yyjson_mut_arr_add_obj(explainer.document, list)));
  }
  review_whole(&explainer, tools, add_list(&explainer, report, "warnings"));
  json_write(&explainer.line, report);
  yyjson_mut_doc_free(explainer.document);
  amla_grant_release(grant);
  return text_view(&explainer.line);
}
