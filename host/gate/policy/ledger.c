// Transactions, and the ledger in this process's memory.
#include "gate/policy/ledger.h"

#include "base/table.h"

static Lock lock;
static Table counts;

__attribute__((constructor)) static void prepare_for_fork(void) { os_hold_across_fork(&lock); }

static bool begin(void *context) {
  (void)context;
  lock_take(&lock);
  return true;
}

static bool get(void *context, const char *key, uint64_t *count) {
  (void)context;
  const uint64_t *found = table_find(&counts, bytes_from(key));
  *count = found ? *found : 0;
  return true;
}

static bool set(void *context, const char *key, uint64_t count) {
  (void)context;
  if (count)
    *table_put(&counts, bytes_from(key)) = count;
  else
    table_remove(&counts, bytes_from(key));
  return true;
}

// Nothing is set until it is known to stand, and `set` cannot fail, so there is nothing to undo.
static bool end(void *context, bool commit) {
  (void)context, (void)commit;
  lock_drop(&lock);
  return true;
}

const AmlaLedger *amla_process_ledger(void) {
  static const AmlaLedger ledger = {NULL, begin, get, set, end};
  return &ledger;
}

bool transaction_begin(Transaction *transaction) {
  if (!transaction->has_begun && !transaction->has_failed) {
    Patience *before = patience_use(transaction->patience);
    transaction->has_begun = transaction->ledger->begin(transaction->ledger->context);
    transaction->has_failed = !transaction->has_begun;
    patience_use(before);
  }
  return !transaction->has_failed;
}

uint64_t transaction_get(Transaction *transaction, const char *key) {
  const AmlaLedger *ledger = transaction->ledger;
  uint64_t count = 0;
  transaction->has_failed =
      !transaction_begin(transaction) || !ledger->get(ledger->context, key, &count);
  return transaction->has_failed ? 0 : count;
}

void transaction_set(Transaction *transaction, const char *key, uint64_t count) {
  const AmlaLedger *ledger = transaction->ledger;
  transaction->has_failed =
      !transaction_begin(transaction) || !ledger->set(ledger->context, key, count);
  transaction->has_written = true;
}

bool transaction_end(Transaction *transaction) {
  const AmlaLedger *ledger = transaction->ledger;
  bool is_sound = !transaction->has_failed;
  if (!transaction->has_begun) return is_sound;
  return ledger->end(ledger->context, is_sound && transaction->has_written) && is_sound;
}
