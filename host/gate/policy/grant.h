// Grants: policies, checked for sense, each with its place in a chain and its keys in the ledger.
#pragma once

#include "gate/regex/regex.h"
#include "gate/tools.h"

enum { GRANT_DEPTH_MAX = 64, LEDGER_KEY_SIZE = 2 * AMLA_ID_SIZE + 32 };

typedef struct {
  AmlaBytes pattern; // the "/" form
  bool has_wildcard;
  Json *constraints; // a list, or NULL
  bool has_budget;
  uint64_t max_calls;
  char key[LEDGER_KEY_SIZE];
} Capability;

// Immutable once made, but for `outlives`.
struct AmlaGrant {
  Count holders;
  AmlaGrant *parent;
  int depth;
  uint8_t id[AMLA_ID_SIZE];
  bool only_registered; // it has no policy
  bool is_stored;       // its policy came as a file of version 1
  Document *document;
  Regexes regexes;
  Capability *capabilities;
  size_t count;
  bool has_budget;

  // For a link of a token.
  bool is_signed;
  int64_t expires; // microseconds since 1970, or 0
  char revoked_key[LEDGER_KEY_SIZE];

  // Its id is known elsewhere, so its counts must stay in the process's ledger when it goes.
  atomic_bool outlives;
};

// As amla_grant_new, for a policy that a stranger wrote: it does not look for an author's mistakes,
// which can take the square of the policy's size.
AmlaGrant *grant_read(AmlaGrant *parent, AmlaBytes policy, const uint8_t *id, AmlaError *error);
// Accepts NULL.
AmlaGrant *grant_retain(AmlaGrant *grant);
// Whether some call of the method might be allowed.
bool grant_mentions(const AmlaGrant *grant, const char *method);
// Writes into a call's arguments the defaults that some constraint on it reads. `tool` may be NULL.
void grant_fill_defaults(const AmlaGrant *grant, const Tool *tool, Document *document,
                         Json *arguments);
