// The ledger in this process's memory.
#include "base/os.h"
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
