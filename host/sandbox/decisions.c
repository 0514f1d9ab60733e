#include "sandbox/decisions.h"

#include "gate/policy/ledger.h"
#include "sandbox/request_table.h"

#define ID_KEY "id"
#define DECISION_PREFIX "once:"

static bool fail_ledger(AmlaError *error) {
  return fail(error, AMLA_ERROR_ENGINE, "the ledger that keeps decisions failed");
}

// Where this sandbox keeps decisions, unless a call came with another ledger's id.
static const AmlaLedger *own_ledger(const AmlaSandbox *sandbox) {
  bool is_local = ledger_is_in_process(&sandbox->ledger) && sandbox->decisions.begin;
  return is_local ? &sandbox->decisions : &sandbox->ledger;
}

// Does nothing if `wanted_id` is neither 0 nor the ledger's, and then leaves `is_taken` false.
static bool take_in(Transaction transaction, uint64_t wanted_id, const char *key, Decision decision,
                    Decision *earlier, bool *is_taken) {
  *is_taken = !wanted_id || transaction_get(&transaction, ID_KEY) == wanted_id;
  uint64_t found = *is_taken ? transaction_get(&transaction, key) : DECISION_NONE;
  if (*is_taken && !found) transaction_set(&transaction, key, decision);
  *earlier = (Decision)MIN(found, DECISION_REFUSED);
  return transaction_end(&transaction);
}

bool decision_take(AmlaSandbox *sandbox, Request *request, Decision decision, Decision *earlier,
                   AmlaError *error) {
  *earlier = DECISION_NONE;
  // A call that is asked about again after it was handed out has had its one decision.
  bool has_copies = request->is_copied || request->forks_before != os_fork_count();
  if (!has_copies || request->is_recorded || request->is_paid) return true;
  Text key = {0};
  text_put(&key, DECISION_PREFIX);
  text_hex(&key, request->key, sizeof request->key);
  if (request->question == AMLA_ASK) text_put(&key, ":ask");
  const AmlaLedger *own = own_ledger(sandbox);
  const struct {
    const AmlaLedger *ledger;
    uint64_t id;
    bool applies;
  } choices[] = {
      {own, request->ledger_id, true},
      {&sandbox->decisions, request->ledger_id,
       own != &sandbox->decisions && sandbox->decisions.begin},
      {own, 0, sandbox->options.repeats_are_harmless},
  };
  bool is_sound = true, is_taken = false;
  for (size_t i = 0; i < COUNT_OF(choices) && is_sound && !is_taken; i++)
    if (choices[i].applies)
      is_sound = take_in((Transaction){choices[i].ledger, &sandbox->gate.patience}, choices[i].id,
                         text_string(&key), decision, earlier, &is_taken);
  text_free(&key);
  if (!is_sound) return fail_ledger(error);
  request->is_recorded = is_taken;
  return is_taken ||
         fail(error, AMLA_ERROR_STATE,
              "%s cannot be decided here: the ledger that says whether another copy has decided it "
              "is out of reach. Give the sandbox that saves and the one that loads the same "
              "`ledger`, or pass repeats_are_harmless=True if the call may safely be made twice",
              call_method(&request->call));
}

// A ledger gets a random id when a save first relies on it. It has 53 bits, to be exact in any
// store that keeps numbers as doubles.
static bool read_id(AmlaSandbox *sandbox, uint64_t *id) {
  Transaction transaction = {own_ledger(sandbox), &sandbox->gate.patience};
  *id = transaction_get(&transaction, ID_KEY);
  if (!*id) {
    os_random(id, sizeof *id);
    *id = *id >> 11 | 1;
    transaction_set(&transaction, ID_KEY, *id);
  }
  return transaction_end(&transaction);
}

bool decisions_choose_ledger(AmlaSandbox *sandbox, AmlaError *error) {
  const Run *run = &sandbox->run;
  uint64_t id = 0;
  for (size_t i = run->oldest; i < run->request_count; i++) {
    Request *request = run->requests[i];
    if (!request || !request_is_paused(request) || request->ledger_id) continue;
    if (!id && !read_id(sandbox, &id)) return fail_ledger(error);
    request->ledger_id = id;
  }
  return true;
}

void decisions_write(Text *out, const Run *run) {
  for (size_t i = run->oldest; i < run->request_count; i++) {
    if (!run->requests[i] || !run->requests[i]->ledger_id) continue;
    text_u32(out, run->requests[i]->id);
    text_u64(out, run->requests[i]->ledger_id);
  }
}

bool decisions_read(Run *run, AmlaBytes data) {
  Fields fields = fields_of(data);
  while (fields.size) {
    Request *request = request_find(run, fields_u32(&fields));
    uint64_t id = fields_u64(&fields);
    if (request) request->ledger_id = id;
  }
  return !fields.broken;
}
