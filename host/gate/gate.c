#include "gate/gate.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"
#include "gate/policy/ledger.h"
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

bool gate_read(Gate *gate, Call *call, AmlaBytes name, AmlaBytes json, AmlaBytes words,
               Refusal *refusal) {
  if (!find_tool(gate, call, name, refusal)) return false;
  Json *schema = call->tool ? call->tool->parameters : NULL;
  AmlaError error;
  bool parsed = parse_object(call, json, &error) &&
                schema_read_bytes(schema, json, call->arguments, &error) &&
                schema_read_words(call->document, schema, words, call->arguments, &error);
  bool fits = parsed && schema_check(schema, call->arguments, &error);
  if (parsed) grant_fill_defaults(gate->grant, call->tool, call->document, call->arguments);
  if (fits) return true;
  // A denial comes first: a tool that may not be called gives away nothing of its schema.
  if (parsed && !gate_check(gate, call, GATE_CHARGED, refusal)) return false;
  return refusal_set(refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(call), error.message);
}

bool gate_reread(Call *call, AmlaBytes json, Refusal *refusal) {
  AmlaError error;
  yyjson_mut_doc_free(call->document);
  return parse_object(call, json, &error) ||
         refusal_set(refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(call), error.message);
}

typedef struct {
  char key[LEDGER_KEY_SIZE];
  uint64_t count; // with the call
} Charge;

typedef struct {
  const Gate *gate;
  const Call *call;
  GateMode mode;
  Refusal *refusal;
  Transaction transaction;
  Text charges; // what to set in the ledger, once every link has agreed
} Check;

// False if the budget is used up.
static bool plan_charge(Check *check, const AmlaGrant *grant, const Capability *capability) {
  Charge charge;
  identity_budget_key(&check->gate->identity, grant, capability->key, charge.key);
  charge.count = transaction_get(&check->transaction, charge.key);
  if (charge.count++ >= capability->max_calls) return false;
  if (check->mode == GATE_CHARGE) text_add(&check->charges, &charge, sizeof charge);
  return true;
}

static Subject subject_of(const AmlaGrant *grant, const Call *call) {
  return (Subject){call->arguments, call->tool ? call->tool->parameters : NULL, &grant->regexes};
}

static const Json *first_broken(const AmlaGrant *grant, const Capability *capability,
                                const Call *call) {
  Subject subject = subject_of(grant, call);
  JSON_EACH_ITEM (constraint, capability->constraints) {
    const Json *broken = constraint_broken(constraint, &subject);
    if (broken) return broken;
  }
  return NULL;
}

static void add_reason(Refusal *refusal, const AmlaGrant *grant, const Capability *capability,
                       const Call *call) {
  const Json *broken = first_broken(grant, capability, call);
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
  Subject subject = subject_of(grant, call);
  constraint_write_values(&refusal->message, broken, &subject);
}

static bool explain(const Check *check, const AmlaGrant *grant, AmlaBytes method) {
  deny(check->refusal, check->call, "");
  int reasons = 0;
  for (size_t i = 0; i < grant->count && reasons < REASONS_SHOWN; i++) {
    if (!pattern_matches(grant->capabilities[i].pattern, method)) continue;
    add_reason(check->refusal, grant, &grant->capabilities[i], check->call);
    reasons++;
  }
  return reasons ? false : deny(check->refusal, check->call, "no capability matches this method");
}

// A revocation in this process holds whatever ledger the sandbox uses.
static bool is_revoked(Check *check, const AmlaGrant *grant) {
  bool is_revoked = transaction_get(&check->transaction, grant->revoked_key);
  if (is_revoked || ledger_is_in_process(check->gate->ledger)) return is_revoked;
  Transaction local = {amla_process_ledger()};
  is_revoked = transaction_get(&local, grant->revoked_key);
  transaction_end(&local);
  return is_revoked;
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
    if (!pattern_matches(capability->pattern, method) || first_broken(grant, capability, call))
      continue;
    if (!capability->has_budget || check->mode == GATE_CHARGED ||
        plan_charge(check, grant, capability))
      return true;
  }
  return explain(check, grant, method);
}

bool gate_check(Gate *gate, Call *call, GateMode mode, Refusal *refusal) {
  Check check = {gate, call, mode, refusal, {gate->ledger, &gate->patience}};
  bool allowed;
  const AmlaGrant *grant = gate->grant;
  do allowed = check_link(&check, grant);
  while (allowed && grant && (grant = grant->parent));

  const Charge *charges = (const Charge *)check.charges.data;
  for (size_t i = 0; allowed && i < check.charges.size / sizeof *charges; i++)
    transaction_set(&check.transaction, charges[i].key, charges[i].count);
  if (!transaction_end(&check.transaction))
    allowed = deny(refusal, call, "the budget ledger failed");
  if (allowed && mode == GATE_CHARGE)
    call->charged = check.charges;
  else
    text_free(&check.charges);
  return allowed;
}

void gate_refund(Gate *gate, Call *call) {
  Transaction transaction = {gate->ledger, &gate->patience};
  const Charge *charges = (const Charge *)call->charged.data;
  for (size_t i = 0; i < call->charged.size / sizeof *charges; i++) {
    uint64_t count = transaction_get(&transaction, charges[i].key);
    transaction_set(&transaction, charges[i].key, count - (count > 0));
  }
  transaction_end(&transaction);
  text_free(&call->charged);
}
