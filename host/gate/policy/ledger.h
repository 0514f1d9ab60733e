// A transaction on a ledger. It begins at its first use, so one that reads nothing costs nothing.
#pragma once

#include "gate/patience.h"

// Set the first two, and leave the rest zero. Once it has failed, it reads 0 and writes nothing.
typedef struct {
  const AmlaLedger *ledger;
  Patience *patience;
  bool has_begun, has_written, has_failed;
} Transaction;

// False if it has failed.
bool transaction_begin(Transaction *transaction);
uint64_t transaction_get(Transaction *transaction, const char *key);
void transaction_set(Transaction *transaction, const char *key, uint64_t count);
// Commits what was set. False if anything failed.
bool transaction_end(Transaction *transaction);

static inline bool ledger_is_in_process(const AmlaLedger *ledger) {
  return ledger->begin == amla_process_ledger()->begin;
}
