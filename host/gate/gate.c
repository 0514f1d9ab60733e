#include "gate/gate.h"

#include "gate/check.h"
#include "gate/http/http.h"
#include "gate/name.h"
#include "gate/schema/schema.h"

enum { REASONS_SHOWN = 4 };
// Bytes of trusted text that one call's check may search, which takes a few milliseconds.
enum { EFFORT_MAX = 64 << 20 };

void call_free(Call *call) {
  text_free(&call->name);
  text_free(&call->charged);
  text_free(&call->reasons);
  text_free(&call->asking_rules);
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
  if (parsed && !grant_fill_defaults(gate->grant, call->tool, call->document, call->arguments))
    fits = fail(&error, AMLA_ERROR_INVALID, "the arguments' defaults are too complex to check");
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

Check check_begin(Gate *gate, Call *call, GateMode mode, Refusal *refusal) {
  call->reasons.size = call->asking_rules.size = 0;
  return (Check){gate,
                 call,
                 call_form(call),
                 mode,
                 refusal,
                 {gate->ledger, &gate->patience},
                 .now = gate->replayed_time,
                 .effort = EFFORT_MAX};
}

static bool recalls(void *context, Test test, const Json *value) {
  Check *check = context;
  const History *history = &check->gate->history;
  if (check->gate->assumes_recall) return true;
  return test.op == OP_STATED
             ? statements_have(text_view(&history->statements), value, &check->effort)
             : origins_have(&history->origins, test.bound, value);
}

Subject check_subject(Check *check, const AmlaGrant *grant) {
  const Call *call = check->call;
  return (Subject){call->arguments, call->tool ? call->tool->parameters : NULL, &grant->regexes,
                   recalls, check};
}

static const Json *first_broken(Check *check, const AmlaGrant *grant,
                                const Capability *capability) {
  Subject subject = check_subject(check, grant);
  JSON_EACH_ITEM (constraint, capability->constraints) {
    const Json *broken = constraint_broken(constraint, &subject);
    if (broken) return broken;
  }
  return NULL;
}

static void add_reason(Check *check, const AmlaGrant *grant, const Capability *capability) {
  Refusal *refusal = check->refusal;
  const Json *broken = first_broken(check, grant, capability);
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
  Subject subject = check_subject(check, grant);
  constraint_write_values(&refusal->message, broken, &subject);
}

static bool explain(Check *check, const AmlaGrant *grant) {
  deny(check->refusal, check->call, "");
  int reasons = 0;
  for (size_t i = 0; i < grant->count && reasons < REASONS_SHOWN; i++) {
    if (!pattern_matches(grant->capabilities[i].pattern, check->method)) continue;
    add_reason(check, grant, &grant->capabilities[i]);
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

static bool check_capabilities(Check *check, const AmlaGrant *grant) {
  if (!grant || grant->only_registered)
    return check->call->tool || deny(check->refusal, check->call,
                                     "it is not a registered tool, and no capability allows it");
  for (size_t i = 0; i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (!pattern_matches(capability->pattern, check->method) ||
        first_broken(check, grant, capability))
      continue;
    Tally tally;
    if (!capability->has_budget || check->mode == GATE_CHARGED ||
        charges_plan(check, grant, &capability->meter, (Amount){1}, &tally))
      return true;
  }
  return explain(check, grant);
}

static bool check_link(Check *check, const AmlaGrant *grant) {
  if (grant->expires && os_wall_clock() >= grant->expires)
    return deny(check->refusal, check->call, "the token has expired");
  if (grant->is_signed && is_revoked(check, grant))
    return deny(check->refusal, check->call, "the token has been revoked");
  return check_capabilities(check, grant) && rules_check(check, grant);
}

static bool check_http(const Call *call, Refusal *refusal) {
  Text rule = {0};
  bool allowed = http_allows(call->tool->http, call->arguments, &rule) ||
                 deny(refusal, call, text_string(&rule));
  text_free(&rule);
  return allowed;
}

bool gate_check(Gate *gate, Call *call, GateMode mode, Refusal *refusal) {
  if (call->tool && call->tool->http && !check_http(call, refusal)) return false;
  Check check = check_begin(gate, call, mode, refusal);
  bool allowed = gate->grant || check_capabilities(&check, NULL);
  for (const AmlaGrant *grant = gate->grant; grant && allowed; grant = grant->parent)
    allowed = check_link(&check, grant);
  if (charges_settle(&check, allowed && !call->reasons.size)) return allowed;
  return deny(refusal, call, "the budget ledger failed");
}

bool gate_leaves_raw(const Gate *gate, AmlaBytes name, AmlaBytes words) {
  AmlaBytes rest = words, word = {0};
  while (!bytes_are(word, "--raw"))
    if (!bytes_split(&rest, '\0', &word)) return false;
  Call call = {0};
  Refusal refusal = {0};
  bool leaves = find_tool(gate, &call, name, &refusal) && call.tool &&
                grant_mentions(gate->grant, call.tool) &&
                schema_leaves_raw(call.tool->parameters, words);
  call_free(&call);
  refusal_free(&refusal);
  return leaves;
}
