// A call that waits for approval can be copied, by a fork or a save. Its decision is then written
// to a ledger that all the copies can reach, so that only the first one counts.
#pragma once

#include "sandbox/sandbox.h"

// The first two are stored in ledgers.
typedef enum { DECISION_NONE, DECISION_APPROVED, DECISION_REFUSED } Decision;

// Writes the decision once, unless another copy has: `earlier` is then that one's. False if the
// ledger fails, or is not one that this sandbox has.
bool decision_take(AmlaSandbox *sandbox, Request *request, Decision decision, Decision *earlier,
                   AmlaError *error);
// Before a save: settles which ledger each call that waits for approval relies on.
bool decisions_choose_ledger(AmlaSandbox *sandbox, AmlaError *error);
// Those choices, for a copy. Reading comes after waiting_read, and is false if they are damaged.
void decisions_write(Text *out, const Run *run);
bool decisions_read(Run *run, AmlaBytes data);
