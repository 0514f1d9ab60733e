// What has been spent of one budget, as the ledger keeps it. docs/formats.md has the keys.
//
// A budget over a sliding window also has a queue of what was spent when. Calls within 1/256 of the
// window share an entry, which takes the time of the last. So the queue is bounded, and spending is
// forgotten a little late but never early.
#pragma once

#include "gate/policy/amount.h"
#include "gate/policy/ledger.h"

enum { LEDGER_KEY_SIZE = 2 * AMLA_ID_SIZE + 32 };

// One limit of a policy.
typedef struct {
  AmlaBytes param; // what it sums, or no data if it counts calls
  Amount limit;
  int64_t window; // microseconds, or 0 for all time
  char key[LEDGER_KEY_SIZE];
} Meter;

typedef struct {
  int64_t time;
  Amount amount;
} Spending;

// Set `meter` and `key`, and leave the rest to tally_read. It is good for one transaction.
typedef struct {
  const Meter *meter;
  char key[LEDGER_KEY_SIZE]; // the meter's, or an account's in its place
  Amount spent;
  unsigned first, count; // the queue's entries that are within the window
  unsigned expired;      // those before them, which are still in the ledger
  int64_t oldest_time;
  Spending newest;
} Tally;

// Changes nothing in the ledger.
void tally_read(Tally *tally, Transaction *transaction, int64_t now);
void tally_add(Tally *tally, Transaction *transaction, Spending spending);
// In a later transaction, takes back what tally_add last added.
void tally_take_back(const Tally *tally, Transaction *transaction, Amount amount);
// The spending that `spent` is made of, oldest first. There are `tally_entry_count` of them.
Spending tally_entry(const Tally *tally, Transaction *transaction, unsigned index);
static inline unsigned tally_entry_count(const Tally *tally) {
  return tally->meter->window ? tally->count : 1;
}
// Takes all of a meter's own keys out of the ledger.
void meter_forget(const Meter *meter, Transaction *transaction);
