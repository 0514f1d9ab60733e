// Putting the calls of an audit log to the real gate again, under another policy and at the times
// when they were made. No tool runs, and no real budget is touched.
#include "gate/audit/redact.h"
#include "gate/gate.h"
#include "gate/name.h"
#include "gate/review/conditions.h"

typedef enum { VERDICT_ALLOWED, VERDICT_ASKED, VERDICT_REFUSED, VERDICT_UNKNOWN } Verdict;

typedef struct {
  Gate gate;
  AmlaLedger ledger;
  Table counts; // by `owner` and then the gate's key
  Text owner;   // whose budgets the current call spends
  Text key;
  // The log's sandboxes, as indexes into `labels` plus one: by their chain and number, and the
  // latest with each chain, and with each chain and identity.
  Table by_number, by_chain, by_identity;
  Text labels;          // an AmlaLabels for each
  Table given_by_rules; // the labels that the old policy gave
  Text report;
} Trial;

static uint64_t *count_of(Trial *trial, const char *key) {
  trial->key.size = 0;
  text_bytes(&trial->key, text_view(&trial->owner));
  text_put(&trial->key, key);
  return table_put(&trial->counts, text_view(&trial->key));
}

static bool begin(void *trial) { return trial != NULL; }

static bool get(void *trial, const char *key, uint64_t *count) {
  *count = *count_of(trial, key);
  return true;
}

static bool set(void *trial, const char *key, uint64_t count) {
  *count_of(trial, key) = count;
  return true;
}

static bool end(void *trial, bool commit) {
  (void)commit;
  return trial != NULL;
}

// Leaves in `key` the entry's chain, and then those of its members that are named.
static AmlaBytes key_for(Trial *trial, const Json *entry, const char *first, const char *second) {
  trial->key.size = 0;
  JSON_EACH_ITEM (id, json_get(entry, "chain")) text_bytes(&trial->key, json_string(id));
  const char *names[] = {first, second};
  for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
    text_char(&trial->key, ' ');
    if (json_get(entry, names[i])) json_write(&trial->key, json_get(entry, names[i]));
  }
  return text_view(&trial->key);
}

static AmlaLabels *labels_in(const Trial *trial, const Table *table, AmlaBytes key) {
  const uint64_t *number = table_find(table, key);
  return number ? ((AmlaLabels **)trial->labels.data)[*number - 1] : NULL;
}

// The start of its chain that was first seen as a sandbox's whole chain. For a delegate, that is
// the sandbox which it descends from.
static AmlaBytes family_of(Trial *trial, const Json *entry) {
  AmlaBytes chain = key_for(trial, entry, NULL, NULL);
  const size_t link_size = (size_t)2 * AMLA_ID_SIZE;
  for (AmlaBytes start = {chain.data, link_size}; start.size < chain.size; start.size += link_size)
    if (table_find(&trial->by_chain, start)) return start;
  return chain;
}

// For a sandbox's first entry. A delegate shares its parent's labels, a fork copies them, and one
// that was loaded copies those of the latest sandbox like it.
static AmlaLabels *inherit_labels(Trial *trial, const Json *entry) {
  AmlaBytes type = json_string(json_get(entry, "type")), family = family_of(trial, entry);
  AmlaLabels *source = NULL;
  if (bytes_are(type, "fork")) {
    source = labels_in(trial, &trial->by_number,
                       key_for(trial, json_get(entry, "data"), "parent", NULL));
  } else if (bytes_are(type, "load")) {
    source = labels_in(trial, &trial->by_identity, key_for(trial, entry, "account", "context"));
  } else if (family.size < trial->key.size) {
    return labels_retain(labels_in(trial, &trial->by_chain, family));
  }
  return labels_copy(source);
}

// Makes the gate that of the entry's sandbox, at the entry's time.
static void enter(Trial *trial, const Json *entry) {
  uint64_t *number = table_put(&trial->by_number, key_for(trial, entry, "sandbox", NULL));
  if (!*number) {
    AmlaLabels *labels = inherit_labels(trial, entry);
    text_add(&trial->labels, (void *)&labels, sizeof(AmlaLabels *));
    *number = trial->labels.size / sizeof(AmlaLabels *);
  }
  *table_put(&trial->by_chain, key_for(trial, entry, NULL, NULL)) = *number;
  *table_put(&trial->by_identity, key_for(trial, entry, "account", "context")) = *number;
  trial->gate.history.labels = ((AmlaLabels **)trial->labels.data)[*number - 1];
  double seconds = yyjson_mut_get_num(json_get(entry, "timestamp"));
  trial->gate.replayed_time = (int64_t)(MIN(MAX(seconds, 1), 1e11) * 1e6 + 0.5);
  trial->owner.size = 0;
  if (json_get(entry, "account"))
    json_write(&trial->owner, json_get(entry, "account"));
  else
    text_bytes(&trial->owner, family_of(trial, entry));
}

// Labels that came from the host stay. Those that the old policy gave are the new one's to give.
static void note_labels(Trial *trial, const Json *data, bool is_label_entry) {
  Json *labels = json_get(data, "labels");
  bool is_by_rule = is_label_entry && json_get(data, "call");
  JSON_EACH_ITEM (label, labels) {
    AmlaBytes name = json_string(label);
    bool is_by_host = is_label_entry ? !is_by_rule && label == yyjson_mut_arr_get_last(labels)
                                     : !table_find(&trial->given_by_rules, name);
    if (is_by_rule) table_put(&trial->given_by_rules, name);
    if (is_by_host && label_is_valid(name, &(AmlaError){0}))
      labels_add(trial->gate.history.labels, name);
  }
}

// `value` is NULL for arguments that were too large to log.
static bool is_hidden(const Json *value, AmlaBytes path) {
  AmlaBytes step;
  if (!value || bytes_are(json_string(value), REDACTED)) return true;
  bool goes_on = json_next_step(&path, &step);
  if (goes_on && !bytes_are(step, "*"))
    return json_child(value, step) && is_hidden(json_child(value, step), path);
  JSON_EACH_ITEM (item, (Json *)value)
    if (is_hidden(item, path)) return true;
  JSON_EACH_KEY (key, (Json *)value)
    if (is_hidden(key->next, path)) return true;
  return false;
}

static bool reads_hidden(void *params, Test test, const Json *condition) {
  (void)condition;
  return is_hidden(params, test.param);
}

static bool needs_hidden(const AmlaGrant *grant, const Call *call, Json *params) {
  GRANT_EACH_RULE (rule, grant)
    for (size_t i = 0; i < rule->meter_count; i++)
      if (rule->meters[i].param.data && rule_matches(rule, call->tool, call_form(call)) &&
          is_hidden(params, rule->meters[i].param))
        return true;
  return conditions_have(grant, call->tool, call_form(call), reads_hidden, params);
}

static Verdict ask_gate(Gate *gate, Call *call, bool assumes_recall, Refusal *refusal) {
  gate->assumes_recall = assumes_recall;
  if (!gate_check(gate, call, GATE_ASK, refusal)) return VERDICT_REFUSED;
  return call->reasons.size ? VERDICT_ASKED : VERDICT_ALLOWED;
}

// Writes the reasons, as a JSON list.
static Verdict judge(Gate *gate, Call *call, Json *params, Text *reasons) {
  Refusal refusal = {0};
  Verdict at_worst = ask_gate(gate, call, false, &refusal);
  Verdict verdict = ask_gate(gate, call, true, &refusal);
  const char *doubt = NULL;
  if (verdict != VERDICT_REFUSED && verdict != at_worst)
    doubt = "it depends on what tools returned or the user stated, which no log holds";
  if (needs_hidden(gate->grant, call, params))
    doubt = "the policy reads an argument that the log leaves out";
  if (doubt || verdict == VERDICT_REFUSED) {
    text_char(reasons, '[');
    text_quoted(reasons, doubt ? bytes_from(doubt) : text_view(&refusal.message));
    text_char(reasons, ']');
  } else {
    text_bytes(reasons, verdict == VERDICT_ASKED ? text_view(&call->reasons) : BYTES("[]"));
  }
  refusal_free(&refusal);
  return doubt ? VERDICT_UNKNOWN : verdict;
}

// The log has the arguments as the gate judged them, so they are not checked or converted again.
static bool read_call(const Gate *gate, Call *call, const Json *data) {
  Json *params = json_get(data, "params");
  AmlaBytes name = json_string(json_get(data, "method"));
  if (!name.data || !name_normalize(&call->name, name, false)) return false;
  text_string(&call->name);
  call->tool = tools_find(gate->tools, text_view(&call->name));
  Text json = {0};
  Refusal refusal = {0};
  if (yyjson_mut_is_obj(params)) json_write(&json, params);
  bool is_read = gate_reread(call, text_view(&json), &refusal) &&
                 grant_fill_defaults(gate->grant, call->tool, call->document, call->arguments);
  refusal_free(&refusal);
  text_free(&json);
  return is_read;
}

// A call that was made is taken to be approved, wherever the new policy would ask.
static void carry_out(Gate *gate, Call *call, bool was_made, Verdict verdict) {
  Refusal refusal = {0};
  call->is_answered = true;
  bool goes_ahead = verdict == VERDICT_ALLOWED || (was_made && verdict != VERDICT_REFUSED);
  if (!goes_ahead) return;
  gate_check(gate, call, GATE_CHARGE, &refusal);
  gate_apply_labels(gate, call);
  refusal_free(&refusal);
}

// Whether it failed before any policy had a say.
static bool was_malformed(const Json *data) {
  AmlaBytes rule = json_string(json_get(data, "rule"));
  return bytes_are(rule, "invalid arguments") || bytes_start(rule, BYTES("no such tool"));
}

static void try_call(Trial *trial, const Json *data, size_t line) {
  static const char *const names[] = {"allowed", "asked", "refused", "unknown"};
  Call call = {0};
  if (!json_get(data, "repeated") && !was_malformed(data) && read_call(&trial->gate, &call, data)) {
    Json *params = json_get(data, "params");
    bool was_made = yyjson_mut_is_true(json_get(data, "allowed"));
    text_printf(&trial->report, "%s{\"line\":%zu,\"was_allowed\":%s,\"reasons\":",
                trial->report.size > 1 ? "," : "", line, was_made ? "true" : "false");
    Verdict verdict =
        judge(&trial->gate, &call, yyjson_mut_is_obj(params) ? params : NULL, &trial->report);
    text_printf(&trial->report, ",\"verdict\":\"%s\"}", names[verdict]);
    carry_out(&trial->gate, &call, was_made, verdict);
  }
  call_free(&call);
}

static bool try_line(Trial *trial, AmlaBytes text, size_t line, AmlaError *error) {
  // An entry nests deeper than arguments may, so json_parse would refuse some.
  JsonSpace space;
  yyjson_doc *read = json_read(text, &space, NULL);
  Document *document = document_new();
  Json *entry = yyjson_val_mut_copy(document, yyjson_doc_get_root(read));
  yyjson_doc_free(read);
  Json *data = json_get(entry, "data");
  AmlaBytes type = json_string(json_get(entry, "type"));
  if (type.data) {
    enter(trial, entry);
    note_labels(trial, data, bytes_are(type, "label"));
    if (bytes_are(type, "tool_call")) try_call(trial, data, line);
  }
  yyjson_mut_doc_free(document);
  return type.data || fail(error, AMLA_ERROR_INVALID, "line %zu is not an audit entry", line);
}

static void trial_free(Trial *trial) {
  for (size_t i = 0; i < trial->labels.size / sizeof(AmlaLabels *); i++)
    amla_labels_release(((AmlaLabels **)trial->labels.data)[i]);
  Table *tables[] = {&trial->counts, &trial->by_number, &trial->by_chain, &trial->by_identity,
                     &trial->given_by_rules};
  for (size_t i = 0; i < COUNT_OF(tables); i++) table_free(tables[i]);
  text_free(&trial->owner);
  text_free(&trial->key);
  text_free(&trial->labels);
  amla_grant_release(trial->gate.grant);
}

AmlaBytes amla_policy_test(AmlaBytes policy, const AmlaTools *tools, AmlaBytes log,
                           AmlaError *error) {
  // With no tools to go by, a policy that has only rules allows every method.
  AmlaGrant *anything =
      tools ? NULL : grant_read(NULL, BYTES("[{\"method\":\"**\"}]"), NULL, error);
  AmlaGrant *grant = amla_grant_new(anything, policy, NULL, tools, error);
  amla_grant_release(anything);
  Trial trial = {{(AmlaTools *)tools, true, grant, &trial.ledger}, {&trial, begin, get, set, end}};
  static const atomic_bool never_cancelled;
  trial.gate.patience.cancelled = &never_cancelled;
  text_char(&trial.report, '[');
  bool is_sound = grant != NULL;
  size_t line = 0;
  for (AmlaBytes text; is_sound && bytes_split(&log, '\n', &text);)
    is_sound = try_line(&trial, text, ++line, error);
  text_char(&trial.report, ']');
  trial_free(&trial);
  if (!is_sound) text_free(&trial.report);
  return (AmlaBytes){trial.report.data, trial.report.size};
}
