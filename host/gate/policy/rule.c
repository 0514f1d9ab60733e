#include "gate/policy/rule.h"

#include "gate/history/labels.h"
#include "gate/name.h"
#include "gate/policy/constraint.h"
#include "gate/policy/grant.h"

enum { TOTALS_MAX = 16, RULE_LABELS_MAX = 16, REASON_SIZE_MAX = 1000 };
#define WINDOW_SECONDS_LEAST 0.001
#define WINDOW_SECONDS_MOST 1e10

// A rule has its kind as a key, whose value is the pattern.
static const struct {
  const char *name, *fields[3];
} kinds[RULE_KINDS] = {[RULE_DENY] = {"deny", {"unless", "after", "reason"}},
                       [RULE_ASK] = {"ask", {"unless", "after", "reason"}},
                       [RULE_BUDGET] = {"budget", {"calls", "total", "per"}},
                       [RULE_LABEL] = {"label", {"as"}}};

static bool fail_rule(const Rule *rule, const char *problem, AmlaError *error) {
  return fail(error, AMLA_ERROR_INVALID, "the %s rule on '%s' %s", kinds[rule->kind].name,
              rule->pattern.data, problem);
}

static bool check_fields(const Rule *rule, Json *json, AmlaError *error) {
  const char *const *fields = kinds[rule->kind].fields;
  JSON_EACH_KEY (key, json) {
    bool is_known = bytes_are(json_string(key), kinds[rule->kind].name);
    for (size_t i = 0; i < COUNT_OF(kinds->fields) && fields[i]; i++)
      is_known |= bytes_are(json_string(key), fields[i]);
    if (!is_known)
      return fail(error, AMLA_ERROR_INVALID, "the %s rule on '%s' has no field '%.80s'",
                  kinds[rule->kind].name, rule->pattern.data, json_string(key).data);
  }
  return true;
}

// One label stands for a list of it.
static bool read_labels(Rule *rule, AmlaGrant *grant, Json *given, AmlaError *error) {
  rule->labels = given;
  if (yyjson_mut_is_str(given)) {
    rule->labels = must(yyjson_mut_arr(grant->document));
    yyjson_mut_arr_append(rule->labels, must(yyjson_mut_val_mut_copy(grant->document, given)));
  }
  if (yyjson_mut_arr_size(rule->labels) == 0 || yyjson_mut_arr_size(rule->labels) > RULE_LABELS_MAX)
    return fail_rule(rule, "needs a label, or a short list of them", error);
  JSON_EACH_ITEM (label, rule->labels)
    if (!label_is_valid(json_string(label), error)) return false;
  return true;
}

static bool read_conditions(Rule *rule, AmlaGrant *grant, Json *json, AmlaError *error) {
  Json *after = json_get(json, "after"), *reason = json_get(json, "reason");
  rule->unless = json_get(json, "unless");
  rule->reason = json_string(reason);
  if (reason && (!rule->reason.size || rule->reason.size > REASON_SIZE_MAX))
    return fail_rule(rule, "needs a short text as its reason", error);
  return (!after || read_labels(rule, grant, after, error)) &&
         (!rule->unless || grant_read_constraint(grant, rule->unless, error));
}

static bool add_meter(Rule *rule, AmlaBytes param, const Json *limit, int64_t window) {
  Meter *meter = &rule->meters[rule->meter_count++];
  *meter = (Meter){param, .window = window};
  return amount_read(limit, &meter->limit) && meter->limit.whole < AMOUNT_WHOLE_MAX;
}

static bool read_budget(Rule *rule, Json *json, AmlaError *error) {
  Json *calls = json_get(json, "calls"), *total = json_get(json, "total");
  Json *per = json_get(json, "per");
  double seconds = yyjson_mut_get_num(per);
  size_t total_count = yyjson_mut_obj_size(total);
  if (!calls && !total) return fail_rule(rule, "needs `calls` or `total`", error);
  if (total && (total_count == 0 || total_count > TOTALS_MAX))
    return fail_rule(rule, "needs a few parameters' names and their limits as its `total`", error);
  if (per && !(seconds >= WINDOW_SECONDS_LEAST && seconds <= WINDOW_SECONDS_MOST))
    return fail_rule(rule, "needs `per` to be from 0.001 to 1e10 seconds", error);
  int64_t window = (int64_t)(seconds * 1e6);
  rule->meters = NEW_ARRAY(Meter, total_count + 1);
  if (calls && !(yyjson_mut_is_uint(calls) && add_meter(rule, (AmlaBytes){0}, calls, window)))
    return fail_rule(rule, "needs `calls` to be a whole number from 0 to 2^62", error);
  JSON_EACH_KEY (key, total) {
    AmlaBytes param = json_string(key);
    if (!json_next_step(&(AmlaBytes){param.data, param.size}, &(AmlaBytes){0}))
      return fail_rule(rule, "needs a parameter's name for each `total`", error);
    if (!add_meter(rule, param, key->next, window))
      return fail_rule(rule, "needs each `total` to be a number from 0 to 2^62", error);
  }
  return true;
}

bool rule_read(Rule *rule, AmlaGrant *grant, Json *json, AmlaError *error) {
  while (rule->kind < RULE_KINDS && !json_get(json, kinds[rule->kind].name)) rule->kind++;
  if (rule->kind == RULE_KINDS) {
    Text shown = {0};
    json_show(&shown, json);
    fail(error, AMLA_ERROR_INVALID,
         "unknown rule %s; this release knows deny, ask, budget and label", text_string(&shown));
    text_free(&shown);
    return false;
  }
  AmlaBytes written = json_string(json_get(json, kinds[rule->kind].name));
  if (!grant_read_pattern(grant, written, &rule->pattern, error) ||
      !check_fields(rule, json, error))
    return false;
  rule->has_wildcard = memchr(rule->pattern.data, '*', rule->pattern.size);
  if (rule->kind == RULE_BUDGET) return read_budget(rule, json, error);
  if (rule->kind == RULE_LABEL) return read_labels(rule, grant, json_get(json, "as"), error);
  return read_conditions(rule, grant, json, error);
}

bool rule_matches(const Rule *rule, const Tool *tool, AmlaBytes method) {
  // A rule that missed its tool would let calls through, so the JavaScript name counts too.
  if (!rule->has_wildcard)
    return bytes_equal(rule->pattern, method) || (tool && bytes_are(rule->pattern, tool->flat));
  return bytes_equal(rule->pattern, BYTES("**")) || pattern_matches(rule->pattern, method);
}

static void write_labels(Text *out, Json *labels) {
  const char *before = "";
  JSON_EACH_ITEM (label, labels) {
    text_printf(out, "%s'%s'", before, json_string(label).data);
    before = " and ";
  }
}

static void write_limit(Text *out, const Meter *meter) {
  amount_write(out, meter->limit);
  if (meter->param.data)
    text_printf(out, " for the total of %s", meter->param.data);
  else
    text_put(out, meter->limit.whole == 1 ? " call" : " calls");
  if (meter->window) text_printf(out, " in any %.10g seconds", (double)meter->window / 1e6);
}

void rule_write_budget(Text *out, const Rule *rule, const Meter *meter) {
  text_printf(out, "'%s' has a budget of ", rule->pattern.data);
  write_limit(out, meter);
}

void rule_write(Text *out, const Rule *rule) {
  if (rule->kind == RULE_BUDGET) {
    rule_write_budget(out, rule, rule->meters);
    for (size_t i = 1; i < rule->meter_count; i++) {
      text_put(out, ", and of ");
      write_limit(out, &rule->meters[i]);
    }
    return;
  }
  static const char *const effects[] = {[RULE_DENY] = "is denied",
                                        [RULE_ASK] = "needs approval",
                                        [RULE_LABEL] = "labels the sandbox "};
  text_printf(out, "'%s' %s", rule->pattern.data, effects[rule->kind]);
  if (rule->labels && rule->kind != RULE_LABEL) text_put(out, " once the sandbox is labelled ");
  write_labels(out, rule->labels);
  if (rule->unless) {
    text_put(out, rule->labels ? ", unless " : " unless ");
    constraint_write(out, rule->unless);
  }
  if (rule->reason.size) text_printf(out, " (%s)", rule->reason.data);
}
