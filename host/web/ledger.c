// A worker can be ended at any time, and copies of a sandbox live in several. So the ledger is with
// the thread that owns them: web/src/ledger.ts has both ends.
#include "web/web.h"

WEB_IMPORT(ledgerGet) bool js_ledger_get(const char *key, size_t size, uint64_t *count);
WEB_IMPORT(ledgerSet) void js_ledger_set(const char *key, size_t size, uint64_t count);
WEB_IMPORT(ledgerEnd) bool js_ledger_end(bool commit);

// The owner begins at the first key.
static bool begin(void *context) {
  (void)context;
  return true;
}

static bool get(void *context, const char *key, uint64_t *count) {
  (void)context;
  return js_ledger_get(key, strlen(key), count);
}

static bool set(void *context, const char *key, uint64_t count) {
  (void)context;
  js_ledger_set(key, strlen(key), count);
  return true;
}

static bool end(void *context, bool commit) {
  (void)context;
  return js_ledger_end(commit);
}

const AmlaLedger *web_ledger(void) {
  static const AmlaLedger ledger = {NULL, begin, get, set, end};
  return &ledger;
}
