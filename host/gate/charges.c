// Charging a call to its budgets: to all of them in one transaction, or to none.
#include "gate/check.h"

typedef struct {
  Tally tally;
  Amount amount;
} Charge;

bool charges_plan(Check *check, const AmlaGrant *grant, const Meter *meter, Amount amount,
                  Tally *tally) {
  *tally = (Tally){meter};
  identity_budget_key(&check->gate->identity, grant, meter->key, tally->key);
  if (meter->window && !check->now) {
    // Waiting for the ledger takes time, which must not count as passed since the call.
    transaction_begin(&check->transaction);
    check->now = os_wall_clock();
  }
  tally_read(tally, &check->transaction, check->now);
  if (amount_exceeds(amount_add(tally->spent, amount), meter->limit)) return false;
  if (check->mode != GATE_CHARGE) return true;
  // Room for a few saves growing it for each.
  if (!check->charges.size) text_reserve(&check->charges, 3 * sizeof(Charge));
  text_add(&check->charges, &(Charge){*tally, amount}, sizeof(Charge));
  return true;
}

bool charges_settle(Check *check, bool is_allowed) {
  Charge *charges = (Charge *)check->charges.data;
  for (size_t i = 0; is_allowed && i < check->charges.size / sizeof *charges; i++)
    tally_add(&charges[i].tally, &check->transaction, (Spending){check->now, charges[i].amount});
  bool is_sound = transaction_end(&check->transaction);
  if (is_allowed && is_sound && charges)
    check->call->charged = check->charges;
  else
    text_free(&check->charges);
  return is_sound;
}

void gate_refund(Gate *gate, Call *call) {
  Transaction transaction = {gate->ledger, &gate->patience};
  const Charge *charges = (const Charge *)call->charged.data;
  for (size_t i = 0; i < call->charged.size / sizeof *charges; i++)
    tally_take_back(&charges[i].tally, &transaction, charges[i].amount);
  transaction_end(&transaction);
  text_free(&call->charged);
}
