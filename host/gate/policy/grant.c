#include "gate/policy/grant.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"
#include "gate/policy/mistakes.h"
#include "gate/policy/sidestep.h"
#include "gate/schema/schema.h"

enum { CAPABILITIES_MAX = 10000, RULES_MAX = 1000, SOURCES_MAX = 100, POLICY_VERSION = 2 };

bool grant_read_pattern(AmlaGrant *grant, AmlaBytes written, AmlaBytes *pattern, AmlaError *error) {
  Text form = {0};
  bool valid = written.data && name_normalize(&form, written, true);
  if (valid)
    *pattern = json_string(must(yyjson_mut_strncpy(grant->document, form.data, form.size)));
  text_free(&form);
  return valid || fail(error, AMLA_ERROR_INVALID,
                       "'%s' is not a pattern: each part between '/' or '.' is a name, '*' or '**'",
                       written.data ? written.data : "");
}

static bool add_sources(AmlaGrant *grant, const Json *constraint, AmlaError *error) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts)
    if (!add_sources(grant, part, error)) return false;
  if (parts || constraint_test(constraint).op != OP_CAME_FROM) return true;
  Json *written = constraint_test(constraint).bound;
  for (size_t i = 0; i < grant->source_count; i++)
    if (json_equal(grant->sources[i].written, written)) return true;
  if (grant->source_count == SOURCES_MAX)
    return fail(error, AMLA_ERROR_INVALID, "a policy has at most %d different came_from",
                SOURCES_MAX);
  grant->sources = must(realloc(grant->sources, (grant->source_count + 1) * sizeof(Source)));
  Source *source = &grant->sources[grant->source_count++];
  *source = (Source){.path = json_string(yyjson_mut_arr_get(written, 1)), .written = written};
  return grant_read_pattern(grant, json_string(yyjson_mut_arr_get(written, 0)), &source->pattern,
                            error);
}

bool grant_read_constraint(AmlaGrant *grant, const Json *constraint, AmlaError *error) {
  return constraint_read(constraint, &grant->regexes, error) &&
         add_sources(grant, constraint, error);
}

// The key comes from `text`, which this takes over. That says what is counted, but not the limit or
// the place in the policy, so a count follows its budget into a loaded sandbox whose policy has
// been edited. Twins in one policy are numbered.
static void add_meter(AmlaGrant *grant, Meter *meter, Text *text, Table *twins) {
  uint64_t hash = bytes_hash(text_view(text), (*table_put(twins, text_view(text)))++);
  text->size = 0;
  text_hex(text, grant->id, AMLA_ID_SIZE);
  text_char(text, ':');
  text_hex(text, (uint8_t *)&hash, sizeof hash);
  memcpy(meter->key, text->data, text->size);
  text_free(text);
  size_t count = grant->meter_count++;
  if ((count & (count + 1)) == 0)
    grant->meters =
        (Meter **)must(realloc((void *)grant->meters, 2 * (count + 1) * sizeof(Meter *)));
  grant->meters[count] = meter;
}

static void add_max_calls(AmlaGrant *grant, Capability *capability, Table *twins) {
  Text text = {0};
  text_bytes(&text, capability->pattern);
  if (capability->constraints) json_write(&text, capability->constraints);
  capability->meter.limit.whole = MIN(capability->max_calls, AMOUNT_WHOLE_MAX - 1);
  add_meter(grant, &capability->meter, &text, twins);
}

static bool read_rule(AmlaGrant *grant, Json *json, Table *twins, AmlaError *error) {
  Rule *rule = &grant->rules[grant->rule_count++];
  if (!rule_read(rule, grant, json, error)) return false;
  for (size_t i = 0; i < rule->meter_count; i++) {
    Meter *meter = &rule->meters[i];
    Text text = {0};
    text_printf(&text, "budget %s %lld ", rule->pattern.data, (long long)meter->window);
    text_bytes(&text, meter->param);
    add_meter(grant, meter, &text, twins);
  }
  return true;
}

static bool read_capability(AmlaGrant *grant, Json *json, Table *twins, AmlaError *error) {
  Capability *capability = &grant->capabilities[grant->count];
  JSON_EACH_KEY (key, json) {
    AmlaBytes name = json_string(key);
    if (!bytes_are(name, "method") && !bytes_are(name, "constraints") &&
        !bytes_are(name, "max_calls"))
      return fail(error, AMLA_ERROR_INVALID, "a capability has no field '%s'", name.data);
  }
  if (!grant_read_pattern(grant, json_string(json_get(json, "method")), &capability->pattern,
                          error))
    return false;
  capability->has_wildcard = memchr(capability->pattern.data, '*', capability->pattern.size);
  Json *constraints = json_get(json, "constraints"), *max_calls = json_get(json, "max_calls");
  if (constraints && !yyjson_mut_is_arr(constraints))
    return fail(error, AMLA_ERROR_INVALID, "the constraints of '%s' must be a list",
                capability->pattern.data);
  JSON_EACH_ITEM (constraint, constraints)
    if (!grant_read_constraint(grant, constraint, error)) return false;
  if (max_calls && !yyjson_mut_is_uint(max_calls))
    return fail(error, AMLA_ERROR_INVALID, "max_calls of '%s' must be a whole number, 0 or more",
                capability->pattern.data);
  capability->constraints = yyjson_mut_arr_size(constraints) ? constraints : NULL;
  capability->max_calls = yyjson_mut_get_uint(max_calls);
  capability->has_budget = max_calls != NULL;
  if (max_calls) add_max_calls(grant, capability, twins);
  grant->count++;
  return true;
}

// Version 1 has just capabilities, and version 2 has those, or rules, or both.
static bool check_envelope(Json *policy, AmlaError *error) {
  uint64_t version = yyjson_mut_get_uint(json_get(policy, "version"));
  if (version == 0 || version > POLICY_VERSION)
    return fail(error, AMLA_ERROR_INVALID,
                "a policy is a list of capabilities, or has a version; this release reads up to %d",
                POLICY_VERSION);
  JSON_EACH_KEY (key, policy) {
    AmlaBytes name = json_string(key);
    if (!bytes_are(name, "version") && !bytes_are(name, "capabilities") &&
        (version == 1 || !bytes_are(name, "rules")))
      return fail(error, AMLA_ERROR_INVALID, "a policy of version %d has no field '%.80s'",
                  (int)version, name.data);
  }
  return yyjson_mut_obj_size(policy) > 1 ||
         fail(error, AMLA_ERROR_INVALID, "a policy needs capabilities or rules");
}

static bool check_list(Json *list, const char *name, int most, AmlaError *error) {
  return !list || (yyjson_mut_is_arr(list) && yyjson_mut_arr_size(list) <= (size_t)most) ||
         fail(error, AMLA_ERROR_INVALID, "a policy has a list of at most %d %s", most, name);
}

static bool read_policy(AmlaGrant *grant, AmlaBytes text, AmlaError *error) {
  grant->document = document_new();
  Json *policy = json_parse(grant->document, text, error);
  if (!policy || (!yyjson_mut_is_arr(policy) && !check_envelope(policy, error))) return false;
  grant->is_stored = yyjson_mut_get_uint(json_get(policy, "version")) == 1;
  Json *list = yyjson_mut_is_arr(policy) ? policy : json_get(policy, "capabilities");
  Json *rules = json_get(policy, "rules");
  if (!check_list(list, "capabilities", CAPABILITIES_MAX, error) ||
      !check_list(rules, "rules", RULES_MAX, error))
    return false;
  grant->capabilities = NEW_ARRAY(Capability, yyjson_mut_arr_size(list));
  grant->only_registered = !list && !grant->parent;
  grant->inherits = !list && grant->parent;
  if (grant->inherits) grant->capabilities[grant->count++] = (Capability){BYTES("**"), true};
  if (rules) grant->rules = NEW_ARRAY(Rule, yyjson_mut_arr_size(rules));
  Table twins = {0};
  bool valid = true;
  JSON_EACH_ITEM (capability, list)
    valid = valid && read_capability(grant, capability, &twins, error);
  JSON_EACH_ITEM (rule, rules) valid = valid && read_rule(grant, rule, &twins, error);
  table_free(&twins);
  return valid;
}

AmlaGrant *grant_read(AmlaGrant *parent, AmlaBytes policy, const uint8_t *id, AmlaError *error) {
  if (parent && parent->depth + 1 == GRANT_DEPTH_MAX) {
    fail(error, AMLA_ERROR_INVALID, "authority can be passed on at most %d times",
         GRANT_DEPTH_MAX - 1);
    return NULL;
  }
  AmlaGrant *grant = NEW(AmlaGrant);
  grant->holders = 1;
  grant->parent = grant_retain(parent);
  grant->depth = parent ? parent->depth + 1 : 0;
  grant->outlives = id != NULL;
  if (id)
    memcpy(grant->id, id, AMLA_ID_SIZE);
  else
    os_random(grant->id, AMLA_ID_SIZE);
  grant->only_registered = !policy.data;
  if (grant->only_registered || read_policy(grant, policy, error)) return grant;
  amla_grant_release(grant);
  return NULL;
}

AmlaGrant *amla_grant_new(AmlaGrant *parent, AmlaBytes policy, const uint8_t *id,
                          const AmlaTools *known, AmlaError *error) {
  AmlaGrant *grant = grant_read(parent, policy, id, error);
  if (!grant || (sidestep_check(grant, known, grant->is_stored, error) &&
                 mistakes_check_labels(grant, error) &&
                 (!known || mistakes_check_names(grant, known, error))))
    return grant;
  amla_grant_release(grant);
  return NULL;
}

const uint8_t *amla_grant_id(const AmlaGrant *grant) {
  ((AmlaGrant *)grant)->outlives = true;
  return grant->id;
}

AmlaGrant *grant_retain(AmlaGrant *grant) {
  if (grant) count_up(&grant->holders);
  return grant;
}

static void forget_counts(const AmlaGrant *grant) {
  Transaction transaction = {amla_process_ledger()};
  for (size_t i = 0; i < grant->meter_count; i++) meter_forget(grant->meters[i], &transaction);
  transaction_end(&transaction);
}

void amla_grant_release(AmlaGrant *grant) {
  if (!grant || !count_down(&grant->holders)) return;
  if (grant->meter_count && !grant->outlives) forget_counts(grant);
  amla_grant_release(grant->parent);
  yyjson_mut_doc_free(grant->document);
  regexes_free(&grant->regexes);
  free(grant->capabilities);
  for (size_t i = 0; i < grant->rule_count; i++) free(grant->rules[i].meters);
  free(grant->rules);
  free((void *)grant->meters);
  free(grant->sources);
  free(grant);
}

bool grant_has_rules(const AmlaGrant *grant) {
  while (grant && !grant->rule_count) grant = grant->parent;
  return grant != NULL;
}

bool amla_grant_may_ask(const AmlaGrant *grant) {
  for (; grant; grant = grant->parent)
    GRANT_EACH_RULE (rule, grant)
      if (rule->kind == RULE_ASK) return true;
  return false;
}

bool grant_forbids(const AmlaGrant *link, const Tool *tool) {
  for (size_t i = 0; i < link->rule_count; i++) {
    const Rule *rule = &link->rules[i];
    if (rule_forbids_all(rule) && rule_matches(rule, tool, bytes_from(tool->method))) return true;
  }
  return false;
}

bool grant_mentions(const AmlaGrant *grant, const Tool *tool) {
  for (; grant; grant = grant->parent) {
    bool found = grant->only_registered;
    for (size_t i = 0; i < grant->count && !found; i++)
      found = pattern_matches(grant->capabilities[i].pattern, bytes_from(tool->method));
    if (!found || grant_forbids(grant, tool)) return false;
  }
  return true;
}

static bool fill_for_rule(const Rule *rule, const Tool *tool, Document *document, Json *arguments) {
  if (!rule_matches(rule, tool, bytes_from(tool->method))) return true;
  for (const Meter *meter = rule->meters; meter && meter < rule->meters + rule->meter_count;
       meter++)
    if (meter->param.data &&
        !schema_fill_defaults(document, tool->parameters, arguments, (Defaults){meter->param}))
      return false;
  return !rule->unless ||
         constraint_fill_defaults(rule->unless, document, tool->parameters, arguments);
}

bool grant_fill_defaults(const AmlaGrant *grant, const Tool *tool, Document *document,
                         Json *arguments) {
  for (; grant && tool && tool->has_defaults; grant = grant->parent) {
    for (size_t i = 0; i < grant->rule_count; i++)
      if (!fill_for_rule(&grant->rules[i], tool, document, arguments)) return false;
    for (size_t i = 0; i < grant->count; i++) {
      const Capability *capability = &grant->capabilities[i];
      if (capability->constraints && pattern_matches(capability->pattern, bytes_from(tool->method)))
        JSON_EACH_ITEM (constraint, capability->constraints)
          if (!constraint_fill_defaults(constraint, document, tool->parameters, arguments))
            return false;
    }
  }
  return true;
}

void capability_write(Text *out, const Capability *capability) {
  const char *separator = "";
  JSON_EACH_ITEM (constraint, capability->constraints) {
    text_put(out, separator);
    constraint_write(out, constraint);
    separator = " and ";
  }
  if (!capability->has_budget) return;
  text_printf(out, "%sat most %llu call%s", *separator ? ", " : "",
              (unsigned long long)capability->max_calls, capability->max_calls == 1 ? "" : "s");
  if (memchr(capability->pattern.data, '*', capability->pattern.size))
    text_printf(out, " of %s together", capability->pattern.data);
}
