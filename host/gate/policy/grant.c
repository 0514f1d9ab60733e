#include "gate/policy/grant.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"
#include "gate/policy/sidestep.h"

enum { CAPABILITIES_MAX = 10000 };

static bool read_pattern(AmlaGrant *grant, Capability *capability, AmlaBytes written,
                         AmlaError *error) {
  Text pattern = {0};
  bool valid = written.data && name_normalize(&pattern, written, true);
  if (valid)
    capability->pattern =
        json_string(must(yyjson_mut_strncpy(grant->document, pattern.data, pattern.size)));
  capability->has_wildcard = valid && memchr(pattern.data, '*', pattern.size);
  text_free(&pattern);
  return valid || fail(error, AMLA_ERROR_INVALID,
                       "'%s' is not a pattern: each part between '/' or '.' is a name, '*' or '**'",
                       written.data ? written.data : "");
}

// The key does not depend on the capability's position or on max_calls, so a count follows it into
// a loaded sandbox whose policy has been edited. Twins in one policy are numbered.
static void choose_key(AmlaGrant *grant, Capability *capability, Table *twins) {
  Text text = {0};
  text_bytes(&text, capability->pattern);
  if (capability->constraints) json_write(&text, capability->constraints);
  uint64_t hash = bytes_hash(text_view(&text), (*table_put(twins, text_view(&text)))++);
  text.size = 0;
  text_hex(&text, grant->id, AMLA_ID_SIZE);
  text_char(&text, ':');
  text_hex(&text, (uint8_t *)&hash, sizeof hash);
  memcpy(capability->key, text.data, text.size);
  text_free(&text);
}

static bool read_capability(AmlaGrant *grant, Json *json, Table *twins, AmlaError *error) {
  Capability *capability = &grant->capabilities[grant->count];
  JSON_EACH_KEY (key, json) {
    AmlaBytes name = json_string(key);
    if (!bytes_are(name, "method") && !bytes_are(name, "constraints") &&
        !bytes_are(name, "max_calls"))
      return fail(error, AMLA_ERROR_INVALID, "a capability has no field '%s'", name.data);
  }
  if (!read_pattern(grant, capability, json_string(json_get(json, "method")), error)) return false;
  Json *constraints = json_get(json, "constraints"), *max_calls = json_get(json, "max_calls");
  if (constraints && !yyjson_mut_is_arr(constraints))
    return fail(error, AMLA_ERROR_INVALID, "the constraints of '%s' must be a list",
                capability->pattern.data);
  JSON_EACH_ITEM (constraint, constraints)
    if (!constraint_read(constraint, &grant->regexes, error)) return false;
  if (max_calls && !yyjson_mut_is_uint(max_calls))
    return fail(error, AMLA_ERROR_INVALID, "max_calls of '%s' must be a whole number, 0 or more",
                capability->pattern.data);
  capability->constraints = yyjson_mut_arr_size(constraints) ? constraints : NULL;
  capability->max_calls = yyjson_mut_get_uint(max_calls);
  capability->has_budget = max_calls != NULL;
  grant->has_budget |= capability->has_budget;
  if (max_calls) choose_key(grant, capability, twins);
  grant->count++;
  return true;
}

// `param` may have no data, to ask only for a tool.
static bool some_tool_fits(const AmlaTools *tools, AmlaBytes pattern, AmlaBytes param) {
  const Tool *first = tools->items, *end = first + tools->count;
  if (!memchr(pattern.data, '*', pattern.size)) {
    first = tools_find(tools, pattern);
    end = first ? first + 1 : NULL;
  }
  for (const Tool *tool = first; tool != end; tool++)
    if (pattern_matches(pattern, bytes_from(tool->method)) && tool_could_take(tool, param))
      return true;
  return false;
}

static bool check_params(const AmlaTools *tools, AmlaBytes pattern, Json *constraints,
                         AmlaError *error) {
  JSON_EACH_ITEM (constraint, constraints) {
    AmlaBytes param = json_string(json_get(constraint, "param"));
    if (param.data && !some_tool_fits(tools, pattern, param))
      return fail(error, AMLA_ERROR_INVALID, "'%s' has no parameter '%s'", pattern.data,
                  param.data);
    if (!check_params(tools, pattern, constraint_parts(constraint), error)) return false;
  }
  return true;
}

static bool check_against_tools(const AmlaGrant *grant, const AmlaTools *tools, AmlaError *error) {
  for (size_t i = 0; i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (!some_tool_fits(tools, capability->pattern, (AmlaBytes){0}))
      return fail(error, AMLA_ERROR_INVALID, "'%s' matches no registered tool",
                  capability->pattern.data);
    if (!check_params(tools, capability->pattern, capability->constraints, error)) return false;
  }
  return true;
}

static bool read_policy(AmlaGrant *grant, AmlaBytes policy, AmlaError *error) {
  grant->document = document_new();
  Json *list = json_parse(grant->document, policy, error);
  if (!list) return false;
  grant->is_stored =
      yyjson_mut_obj_size(list) == 2 && yyjson_mut_get_uint(json_get(list, "version")) == 1;
  if (grant->is_stored) list = json_get(list, "capabilities");
  if (!yyjson_mut_is_arr(list) || yyjson_mut_arr_size(list) > CAPABILITIES_MAX)
    return fail(error, AMLA_ERROR_INVALID, "a policy is a list of at most %d capabilities",
                CAPABILITIES_MAX);
  grant->capabilities = NEW_ARRAY(Capability, yyjson_mut_arr_size(list));
  Table twins = {0};
  bool valid = true;
  JSON_EACH_ITEM (capability, list)
    valid = valid && read_capability(grant, capability, &twins, error);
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
  if (!grant ||
      (sidestep_check(grant, known, error) && (!known || check_against_tools(grant, known, error))))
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
  const AmlaLedger *ledger = amla_process_ledger();
  ledger->begin(ledger->context);
  for (size_t i = 0; i < grant->count; i++)
    if (grant->capabilities[i].has_budget)
      ledger->set(ledger->context, grant->capabilities[i].key, 0);
  ledger->end(ledger->context, true);
}

void amla_grant_release(AmlaGrant *grant) {
  if (!grant || !count_down(&grant->holders)) return;
  if (grant->has_budget && !grant->outlives) forget_counts(grant);
  amla_grant_release(grant->parent);
  yyjson_mut_doc_free(grant->document);
  regexes_free(&grant->regexes);
  free(grant->capabilities);
  free(grant);
}

bool grant_mentions(const AmlaGrant *grant, const char *method) {
  for (; grant; grant = grant->parent) {
    bool found = grant->only_registered;
    for (size_t i = 0; i < grant->count && !found; i++)
      found = pattern_matches(grant->capabilities[i].pattern, bytes_from(method));
    if (!found) return false;
  }
  return true;
}

void grant_fill_defaults(const AmlaGrant *grant, const Tool *tool, Document *document,
                         Json *arguments) {
  for (; grant && tool && tool->has_defaults; grant = grant->parent)
    for (size_t i = 0; i < grant->count; i++) {
      const Capability *capability = &grant->capabilities[i];
      if (capability->constraints && pattern_matches(capability->pattern, bytes_from(tool->method)))
        JSON_EACH_ITEM (constraint, capability->constraints)
          constraint_fill_defaults(constraint, document, tool->parameters, arguments);
    }
}
