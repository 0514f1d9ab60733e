// A saved sandbox's budgets: which grants they belong to, and how much of each was spent.
#pragma once

#include "gate/gate.h"

// Adds the sections. These return false if the ledger fails.
bool budgets_save(Text *out, const Gate *gate, AmlaError *error);
// Raises the gate's counts to those in the sections. It touches no key that the gate does not use.
bool budgets_load(AmlaBytes sections, const Gate *gate, AmlaError *error);
