#include "gate/gate.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"
#include "gate/schema/schema.h"

enum { REASONS_SHOWN = 4 };

void call_free(Call *call) {
  text_free(&call->name);
  text_free(&call->charged);
  yyjson_mut_doc_free(call->document);
  *call = (Call){0};
}

void refusal_free(Refusal *refusal) {
  text_free(&refusal->message);
  text_free(&refusal->rule);
}

bool refusal_set(Refusal *refusal, AmlaOutcome outcome, const char *method, const char *rule) {
  refusal->outcome = outcome;
  refusal->message.size = refusal->rule.size = 0;
  text_printf(&refusal->message, outcome == AMLA_OUTCOME_DENIED ? "%s was denied: %s" : "%s: %s",
              method, rule);
  text_put(&refusal->rule, outcome == AMLA_OUTCOME_BAD_ARGUMENTS ? "invalid arguments" : rule);
  return false;
}

static bool deny(Refusal *refusal, const Call *call, const char *rule) {
  return refusal_set(refusal, AMLA_OUTCOME_DENIED, call_method(call), rule);
}

static bool find_tool(const Gate *gate, Call *call, AmlaBytes name, Refusal *refusal) {
  if (!name_normalize(&call->name, name, false)) {
    call->name.size = 0;
    text_quoted(&call->name, bytes_clip(name, 80));
    return refusal_set(refusal, gate->has_handler ? AMLA_OUTCOME_DENIED : AMLA_OUTCOME_UNKNOWN_TOOL,
                       text_string(&call->name), "not a valid name for a tool");
  }
  call->tool = tools_find(gate->tools, text_view(&call->name));
  text_string(&call->name);
  bool has_policy = gate->grant && (gate->grant->parent || !gate->grant->only_registered);
  return call->tool || gate->has_handler || (!gate->tools && has_policy) ||
         refusal_set(refusal, AMLA_OUTCOME_UNKNOWN_TOOL, call->name.data,
                     "no such tool; `tool --list` or listTools() shows them");
}

static bool parse_object(Call *call, AmlaBytes json, AmlaError *error) {
  call->document = document_new();
  Json *value =
      json.size ? json_parse(call->document, json, error) : must(yyjson_mut_obj(call->document));
  call->arguments = yyjson_mut_is_obj(value) ? value : NULL;
  if (!value || call->arguments) return value != NULL;
  return fail(error, AMLA_ERROR_INVALID, "the arguments must be an object, not of type %s",
              json_type(value));
}

bool gate_read(const Gate *gate, Call *call, AmlaBytes name, AmlaBytes json, AmlaBytes words,
               Refusal *refusal) {
  if (!find_tool(gate, call, name, refusal)) return false;
  Json *schema = call->tool ? call->tool->parameters : NULL;
  AmlaError error;
  bool parsed = parse_object(call, json, &error) &&
                schema_read_words(call->document, schema, words, call->arguments, &error);
  if (parsed && schema_apply(call->document, schema, call->arguments, &error)) return true;
  // A denial comes first: a tool that may not be called gives away nothing of its schema.
  if (parsed && !gate_check(gate, call, GATE_CHARGED, NULL, refusal)) return false;
  return refusal_set(refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(call), error.message);
}

bool gate_reread(Call *call, AmlaBytes json, Refusal *refusal) {
  AmlaError error;
  yyjson_mut_doc_free(call->document);
  return parse_object(call, json, &error) ||
         refusal_set(refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(call), error.message);
}

typedef struct {
  const Gate *gate;
  const Call *call;
  GateMode mode;
  Refusal *refusal;
  bool in_ledger, ledger_failed;
  // What to set in the ledger, once every link has agreed.
  struct {
    const char *key;
    uint64_t count;
  } charges[GRANT_DEPTH_MAX + 1];
  size_t charge_count;
} Check;

static uint64_t ledger_count(Check *check, const char *key) {
  const AmlaLedger *ledger = check->gate->ledger;
  uint64_t count = 0;
  if (!check->in_ledger && !check->ledger_failed) check->in_ledger = ledger->begin(ledger->context);
  if (!check->in_ledger || !ledger->get(ledger->context, key, &count)) check->ledger_failed = true;
  return count;
}

// False if the key's count has reached `most`.
static bool plan_charge(Check *check, const char *key, uint64_t most) {
  uint64_t count = ledger_count(check, key);
  if (count >= most) return false;
  check->charges[check->charge_count].key = key;
  check->charges[check->charge_count++].count = count + 1;
  return true;
}

static const Json *first_broken(const Capability *capability, const Json *arguments) {
  JSON_EACH_ITEM (constraint, capability->constraints) {
    const Json *broken = constraint_broken(constraint, arguments);
    if (broken) return broken;
  }
  return NULL;
}

static void add_reason(Refusal *refusal, const Capability *capability, const Call *call) {
  const Json *broken = first_broken(capability, call->arguments);
  size_t start = refusal->rule.size;
  text_printf(&refusal->rule, "%s'%s' ", start ? "; " : "", capability->pattern.data);
  if (broken) {
    text_put(&refusal->rule, "requires ");
    constraint_write(&refusal->rule, broken);
  } else {
    text_printf(&refusal->rule, "has used up its budget (max_calls=%llu)",
                (unsigned long long)capability->max_calls);
  }
  text_bytes(&refusal->message, bytes_drop(text_view(&refusal->rule), start));
  if (!broken) return;
  text_put(&refusal->message, ", but ");
  constraint_write_values(&refusal->message, broken, call->arguments);
}

static bool explain(const Check *check, const AmlaGrant *grant, AmlaBytes method) {
  deny(check->refusal, check->call, "");
  int reasons = 0;
  for (size_t i = 0; i < grant->count && reasons < REASONS_SHOWN; i++) {
    if (!pattern_matches(grant->capabilities[i].pattern, method)) continue;
    add_reason(check->refusal, &grant->capabilities[i], check->call);
    reasons++;
  }
  return reasons ? false : deny(check->refusal, check->call, "no capability matches this method");
}

// A revocation in this process holds whatever ledger the sandbox uses.
static bool is_revoked(Check *check, const AmlaGrant *grant) {
  const AmlaLedger *local = amla_process_ledger();
  uint64_t count = ledger_count(check, grant->revoked_key);
  if (count || check->gate->ledger->begin == local->begin) return count;
  local->begin(local->context);
  local->get(local->context, grant->revoked_key, &count);
  local->end(local->context, false);
  return count;
}

static bool check_link(Check *check, const AmlaGrant *grant) {
  const Call *call = check->call;
  if (!grant || grant->only_registered)
    return call->tool ||
           deny(check->refusal, call, "it is not a registered tool, and no capability allows it");
  if (grant->expires && os_wall_clock() >= grant->expires)
    return deny(check->refusal, call, "the token has expired");
  if (grant->is_signed && is_revoked(check, grant))
    return deny(check->refusal, call, "the token has been revoked");
  AmlaBytes method = call->tool ? bytes_from(call->tool->method) : text_view(&call->name);
  for (size_t i = 0; i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (!pattern_matches(capability->pattern, method) || first_broken(capability, call->arguments))
      continue;
    if (!capability->has_budget || check->mode == GATE_CHARGED ||
        plan_charge(check, capability->key, capability->max_calls))
      return true;
  }
  return explain(check, grant, method);
}

bool gate_check(const Gate *gate, Call *call, GateMode mode, const char *once, Refusal *refusal) {
  Check check;
  check.gate = gate;
  check.call = call;
  check.mode = mode;
  check.refusal = refusal;
  check.in_ledger = check.ledger_failed = false;
  check.charge_count = 0;
  bool allowed =
      !once || plan_charge(&check, once, 1) ||
      deny(refusal, call, "this approved call was already made, by another copy of the sandbox");
  const AmlaGrant *grant = gate->grant;
  do allowed = allowed && check_link(&check, grant);
  while (grant && (grant = grant->parent));

  const AmlaLedger *ledger = gate->ledger;
  bool charging = allowed && mode == GATE_CHARGE;
  for (size_t i = 0; charging && !check.ledger_failed && i < check.charge_count; i++) {
    check.ledger_failed =
        !ledger->set(ledger->context, check.charges[i].key, check.charges[i].count);
    text_add(&call->charged, check.charges[i].key, strlen(check.charges[i].key) + 1);
  }
  if (check.in_ledger && !ledger->end(ledger->context, charging && !check.ledger_failed))
    check.ledger_failed = true;
  return check.ledger_failed ? deny(refusal, call, "the budget ledger failed") : allowed;
}

void gate_refund(const Gate *gate, Call *call) {
  const AmlaLedger *ledger = gate->ledger;
  AmlaBytes keys = text_view(&call->charged);
  call->charged.size = 0;
  if (keys.size == 0 || !ledger->begin(ledger->context)) return;
  bool done = true;
  uint64_t count;
  for (AmlaBytes key; done && bytes_split(&keys, '\0', &key);)
    done = ledger->get(ledger->context, key.data, &count) &&
           ledger->set(ledger->context, key.data, count - (count > 0));
  ledger->end(ledger->context, done);
}
