// Applying rules to a call, and keeping the history that they read.
#include "gate/check.h"
#include "gate/name.h"

// Whether a Deny or an Ask whose pattern matches has something against the call.
static bool objects(Check *check, const AmlaGrant *grant, const Rule *rule) {
  JSON_EACH_ITEM (label, rule->labels)
    if (!labels_have(check->gate->history.labels, json_string(label))) return false;
  Subject subject = check_subject(check, grant);
  return !rule->unless || constraint_broken(rule->unless, &subject);
}

// What follows a rule's text for the script or the reviewer, and is kept out of the log.
static void write_values(Text *out, Check *check, const AmlaGrant *grant, const Rule *rule) {
  if (!rule->unless) return;
  text_put(out, ", but ");
  Subject subject = check_subject(check, grant);
  constraint_write_values(out, rule->unless, &subject);
  if (check->gate->history.origins.count == ORIGINS_MAX)
    text_printf(out, " (only the first %d values that tools returned are remembered)", ORIGINS_MAX);
}

// Takes over `rule`.
static bool refuse(const Check *check, Text *rule) {
  refusal_set(check->refusal, AMLA_OUTCOME_DENIED, call_method(check->call), text_string(rule));
  text_free(rule);
  return false;
}

static bool deny(Check *check, const AmlaGrant *grant, const Rule *rule) {
  Text text = {0};
  text_put(&text, "by rule, ");
  rule_write(&text, rule);
  refuse(check, &text);
  write_values(&check->refusal->message, check, grant, rule);
  return false;
}

// Keeps the text a whole JSON list.
static void add_item(Text *list, AmlaBytes item) {
  if (list->size) list->data[list->size - 1] = ',';
  if (!list->size) text_char(list, '[');
  text_quoted(list, item);
  text_char(list, ']');
}

static void add_reason(Check *check, const AmlaGrant *grant, const Rule *rule) {
  enum { REASONS_SIZE_MAX = 16 << 10 };
  if (check->call->reasons.size > REASONS_SIZE_MAX) return;
  Text text = {0};
  rule_write(&text, rule);
  add_item(&check->call->asking_rules, text_view(&text));
  write_values(&text, check, grant, rule);
  add_item(&check->call->reasons, text_view(&text));
  text_free(&text);
}

// Adds the number at a path, where "*" is every item of a list. False if one is not an amount.
static bool add_up(const Json *value, AmlaBytes path, Amount *sum) {
  AmlaBytes step;
  Amount amount;
  if (!json_next_step(&path, &step)) {
    if (!amount_read(value, &amount)) return false;
    *sum = amount_add(*sum, amount);
    return true;
  }
  if (!bytes_are(step, "*")) return add_up(json_child(value, step), path, sum);
  JSON_EACH_ITEM (item, (Json *)value)
    if (!add_up(item, path, sum)) return false;
  return yyjson_mut_is_arr((Json *)value);
}

static void write_what_is_left(Text *out, const Check *check, const Tally *tally, Amount amount) {
  const Meter *meter = tally->meter;
  if (meter->param.data) {
    text_put(out, ", of which ");
    amount_write(out, amount_subtract(meter->limit, tally->spent));
    text_put(out, " is left, but this call needs ");
    amount_write(out, amount);
  } else {
    text_put(out, ", which is used up");
  }
  if (meter->window && tally->count && !amount_exceeds(amount, meter->limit)) {
    double wait = (double)(tally->oldest_time - check->now) + (double)meter->window;
    text_printf(out, "; more is free in %.1f seconds", wait / 1e6 + 0.05);
  }
}

static bool fits_budget(Check *check, const AmlaGrant *grant, const Rule *rule,
                        const Meter *meter) {
  Amount amount = {meter->param.data ? 0 : 1};
  Tally tally;
  bool has_amount = !meter->param.data || add_up(check->call->arguments, meter->param, &amount);
  if (has_amount &&
      (check->mode == GATE_CHARGED || charges_plan(check, grant, meter, amount, &tally)))
    return true;
  Text text = {0};
  rule_write_budget(&text, rule, meter);
  if (!has_amount) text_put(&text, ", which must be given as a number, 0 or more");
  refuse(check, &text);
  if (has_amount) write_what_is_left(&check->refusal->message, check, &tally, amount);
  return false;
}

bool rules_check(Check *check, const AmlaGrant *grant) {
  const Call *call = check->call;
  GRANT_EACH_RULE (rule, grant) {
    if (rule->kind == RULE_LABEL || !rule_matches(rule, call->tool, check->method)) continue;
    if (rule->kind == RULE_DENY && objects(check, grant, rule)) return deny(check, grant, rule);
    if (rule->kind == RULE_ASK && !call->is_answered && objects(check, grant, rule))
      add_reason(check, grant, rule);
    for (size_t i = 0; i < rule->meter_count; i++)
      if (!fits_budget(check, grant, rule, &rule->meters[i])) return false;
  }
  return true;
}

void gate_find_reasons(Gate *gate, Call *call) {
  Check check = check_begin(gate, call, GATE_ASK, NULL);
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    GRANT_EACH_RULE (rule, grant) {
      if (rule->kind == RULE_ASK && rule_matches(rule, call->tool, check.method) &&
          objects(&check, grant, rule))
        add_reason(&check, grant, rule);
    }
}

bool gate_apply_labels(Gate *gate, const Call *call) {
  bool has_new = false;
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    GRANT_EACH_RULE (rule, grant) {
      if (rule->kind != RULE_LABEL) continue;
      if (call && !rule_matches(rule, call->tool, call_form(call))) continue;
      JSON_EACH_ITEM (label, rule->labels)
        has_new |= labels_add(history_labels(&gate->history), json_string(label));
    }
  return has_new;
}

// Here "*" is every item of a list or value of an object, and what is missing is passed over.
static void remember(Origins *origins, const Source *source, Json *value, AmlaBytes path) {
  AmlaBytes step;
  if (!value) return;
  if (!json_next_step(&path, &step)) {
    origins_add(origins, source->written, value);
  } else if (bytes_are(step, "*")) {
    JSON_EACH_ITEM (item, value) remember(origins, source, item, path);
    JSON_EACH_KEY (key, value) remember(origins, source, key->next, path);
  } else {
    remember(origins, source, json_child(value, step), path);
  }
}

// NULL for a result that could be read two ways, such as one with a key given twice.
static Json *read_result(Document *document, AmlaOutcome outcome, AmlaBytes result) {
  if (outcome == AMLA_OUTCOME_TEXT) return yyjson_mut_strn(document, result.data, result.size);
  return outcome == AMLA_OUTCOME_JSON ? json_parse(document, result, &(AmlaError){0}) : NULL;
}

void gate_note_result(Gate *gate, const Call *call, AmlaOutcome outcome, AmlaBytes result) {
  Document *document = NULL;
  Json *value = NULL;
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->source_count; i++) {
      const Source *source = &grant->sources[i];
      if (!pattern_matches(source->pattern, call_form(call))) continue;
      if (!document) value = read_result(document = document_new(), outcome, result);
      remember(&gate->history.origins, source, value, source->path);
    }
  yyjson_mut_doc_free(document);
}
