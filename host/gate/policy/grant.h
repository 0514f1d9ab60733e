// Grants: policies, checked for sense, each with its place in a chain and its keys in the ledger.
#pragma once

#include "gate/policy/rule.h"
#include "gate/regex/regex.h"

enum { GRANT_DEPTH_MAX = 64 };

typedef struct {
  AmlaBytes pattern; // the "/" form
  bool has_wildcard;
  Json *constraints; // a list, or NULL
  bool has_budget;
  uint64_t max_calls;
  Meter meter; // counts toward max_calls
} Capability;

// Where a came_from looks for values.
typedef struct {
  AmlaBytes pattern, path;
  const Json *written; // the constraint's [pattern, path]
} Source;

// Immutable once made, but for `outlives`.
struct AmlaGrant {
  Count holders;
  AmlaGrant *parent;
  int depth;
  uint8_t id[AMLA_ID_SIZE];
  bool only_registered; // it allows just the registered tools
  bool inherits;        // it has only rules, so its one capability is "**"
  bool is_stored;       // its policy came as a file of version 1
  Document *document;
  Regexes regexes;
  Capability *capabilities;
  size_t count;
  Rule *rules;
  size_t rule_count;
  Meter **meters; // those of its capabilities and its rules
  size_t meter_count;
  Source *sources;
  size_t source_count;

  // For a link of a token.
  bool is_signed;
  int64_t expires; // microseconds since 1970, or 0
  char revoked_key[LEDGER_KEY_SIZE];

  // Its id is known elsewhere, so its counts must stay in the process's ledger when it goes.
  atomic_bool outlives;
};

#define GRANT_EACH_RULE(rule, link)                                                                \
  for (const Rule *rule = (link)->rules; rule && rule < (link)->rules + (link)->rule_count; rule++)

// As amla_grant_new, for a policy that a stranger wrote: it does not look for an author's mistakes,
// which can take the square of the policy's size.
AmlaGrant *grant_read(AmlaGrant *parent, AmlaBytes policy, const uint8_t *id, AmlaError *error);
// Accepts NULL.
AmlaGrant *grant_retain(AmlaGrant *grant);
// For its rules, while it is being read. The pattern is in the "/" form, and lasts as the grant
// does.
bool grant_read_pattern(AmlaGrant *grant, AmlaBytes written, AmlaBytes *pattern, AmlaError *error);
bool grant_read_constraint(AmlaGrant *grant, const Json *constraint, AmlaError *error);
// Whether any link has one. It accepts NULL.
bool grant_has_rules(const AmlaGrant *grant);
// Whether a rule of this link denies every call of the tool.
bool grant_forbids(const AmlaGrant *link, const Tool *tool);
// Whether some call of the tool might be allowed.
bool grant_mentions(const AmlaGrant *grant, const Tool *tool);
// Writes into a call's arguments the defaults that some constraint on it reads. `tool` may be NULL.
// False as schema_fill_defaults is.
bool grant_fill_defaults(const AmlaGrant *grant, const Tool *tool, Document *document,
                         Json *arguments);
// As `amount <= 100, at most 5 calls`. Nothing if it has no limits.
void capability_write(Text *out, const Capability *capability);
