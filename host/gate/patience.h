// How long a sandbox waits for a ledger or an audit log that somebody else has locked.
#pragma once

#include "base/os.h"

typedef struct {
  const atomic_bool *cancelled;
  int64_t noticed_at; // when a wait first saw the cancellation, on the steady clock, or 0
} Patience;

// Makes amla_should_stop_waiting answer for this sandbox, on this thread. It returns the one
// before, which the caller passes back when the ledger or the sink has returned.
Patience *patience_use(Patience *patience);
