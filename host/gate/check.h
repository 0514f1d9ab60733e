// One check of one call, as gate.c, rules.c and charges.c share it.
#pragma once

#include "gate/gate.h"
#include "gate/policy/constraint.h"

typedef struct {
  const Gate *gate;
  Call *call;
  AmlaBytes method; // the "/" form
  GateMode mode;
  Refusal *refusal;
  Transaction transaction;
  Text charges;  // what to add in the ledger, once every link has agreed
  int64_t now;   // 0 until a window needs it
  size_t effort; // see statements_have
} Check;

Check check_begin(Gate *gate, Call *call, GateMode mode, Refusal *refusal);
// What the constraints of one link are tested on.
Subject check_subject(Check *check, const AmlaGrant *grant);

// Whether the amount fits in a budget. If so it is planned, and if not `tally` says what is spent.
bool charges_plan(Check *check, const AmlaGrant *grant, const Meter *meter, Amount amount,
                  Tally *tally);
// Ends the transaction, with the planned charges if `is_allowed`. False if the ledger failed.
bool charges_settle(Check *check, bool is_allowed);

// Applies one link's rules, and adds to the call's reasons. False after setting the refusal.
bool rules_check(Check *check, const AmlaGrant *grant);
