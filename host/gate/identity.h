// Whom a sandbox works for: the account whose budgets it spends, and what its audit entries say.
#pragma once

#include "gate/policy/grant.h"

// All zero is nobody.
typedef struct {
  Text account; // as a JSON string
  Text context; // a JSON object
  char account_hash[2 * AMLA_ID_SIZE];
} Identity;

// What `given` leaves out comes from `inherited`, which may be NULL. Free it even if this fails.
bool identity_read(Identity *identity, const AmlaIdentity *given, const Identity *inherited,
                   AmlaError *error);
// Appends the members of an audit entry, each after a comma.
void identity_write(Text *out, const Identity *identity);
// Where a budget of `grant` is counted, given its key with no account.
void identity_budget_key(const Identity *identity, const AmlaGrant *grant,
                         const char own_key[LEDGER_KEY_SIZE], char key[LEDGER_KEY_SIZE]);
void identity_free(Identity *identity);
