// The only way to stop a guest that heeds no stop is to end its worker, and this module ends with
// it. So budgets are copied out as they change, and a new worker takes them back.
#include "web/web.h"

WEB_IMPORT(budget) void js_budget(const char *key, size_t size, double count);

static bool set_and_tell(void *context, const char *key, uint64_t count) {
  js_budget(key, strlen(key), (double)count);
  return amla_process_ledger()->set(context, key, count);
}

const AmlaLedger *web_ledger(void) {
  static AmlaLedger ledger;
  ledger = *amla_process_ledger();
  ledger.set = set_and_tell;
  return &ledger;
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
