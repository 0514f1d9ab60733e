// The only way to stop a guest that heeds no stop is to end its worker, and this module ends with
// it. So the state to roll back to, and the budgets, are copied out as they change. A new worker
// takes them back, and ends the run as the machine's own fault would have.
#include "web/web.h"

WEB_IMPORT(budget) void js_budget(const char *key, size_t size, double count);

static AmlaError error;
// What JavaScript has been given.
static struct {
  uint32_t bases_taken;
  size_t journal_size;
} given;

static bool set_and_tell(void *context, const char *key, uint64_t count) {
  js_budget(key, strlen(key), (double)count);
  return amla_process_ledger()->set(context, key, count);
}

AmlaLedger mirrored_ledger(void) {
  AmlaLedger ledger = *amla_process_ledger();
  ledger.set = set_and_tell;
  return ledger;
}

// Between runs, gives what has changed: a new base or nothing, where the base lies in the journal,
// how much of the journal stands, and the rest of it.
AMLA_EXPORT(checkpoint) void web_checkpoint(void) {
  Machine *machine = &web_sandbox->machine;
  if (amla_is_running(web_sandbox) || !sandbox_prepare(web_sandbox, &error)) return;
  bool has_new_base = machine->bases_taken != given.bases_taken;
  if (has_new_base && !machine->keeps_all) given.journal_size = 0;
  give_bytes(has_new_base ? text_view(&machine->base->snapshot) : BYTES(""));
  give_number(machine->base_at);
  give_number(given.journal_size);
  give_bytes(bytes_drop(text_view(&machine->journal), given.journal_size));
  given.bases_taken = machine->bases_taken;
  given.journal_size = machine->journal.size;
}

// Seconds that the run may still compute, and the calls that a roll-back's message would list.
AMLA_EXPORT(progress) void web_progress(void) {
  const Run *run = &web_sandbox->run;
  give_number((double)run->time_left / 1e6);
  give_bytes(text_view(&run->made));
  give_number((double)run->made_count);
}

AMLA_EXPORT(restoreBudget) void web_restore_budget(const char *key, size_t size, double count) {
  const AmlaLedger *ledger = amla_process_ledger();
  Text name = {0};
  text_add(&name, key, size);
  ledger->begin(ledger->context);
  ledger->set(ledger->context, text_string(&name), (uint64_t)count);
  ledger->end(ledger->context, true);
  text_free(&name);
}

AMLA_EXPORT(restoreJournal) void web_restore_journal(const char *part, size_t size) {
  text_add(&web_sandbox->machine.journal, part, size);
}

// After the whole journal.
AMLA_EXPORT(restore)
void web_restore(const char *base, size_t base_size, size_t base_at, uint32_t last_request_id) {
  Machine *machine = &web_sandbox->machine;
  if (base_size) {
    machine->base = NEW(Base);
    machine->base->holders = 1;
    text_add(&machine->base->snapshot, base, base_size);
  }
  machine->base_at = base_at;
  given.journal_size = machine->mark = machine->journal.size;
  web_sandbox->is_configured = machine->base || machine->mark;
  web_sandbox->last_request_id = last_request_id;
  int64_t began = os_steady_clock();
  if (!machine_roll_back(machine, &error)) give_error(&error);
  machine->replay_cost = os_steady_clock() - began;
}

// After the lost run has been started again, and before it has had a step.
AMLA_EXPORT(abandon)
void web_abandon(AmlaLimit limit, const char *out, size_t out_size, const char *err,
                 size_t err_size, const char *made, size_t made_size, double made_count) {
  Run *run = &web_sandbox->run;
  text_add(&run->out, out, out_size);
  text_add(&run->err, err, err_size);
  text_add(&run->made, made, made_size);
  run->made_count = (uint64_t)made_count;
  run_stop(web_sandbox, limit);
  web_sandbox->machine.fault = FAULT_OVERDUE;
}
