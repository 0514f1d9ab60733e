// Rules: what restricts the calls that capabilities allow. docs/rules.md has their JSON.
#pragma once

#include "gate/policy/tally.h"
#include "gate/tools.h"

typedef enum { RULE_DENY, RULE_ASK, RULE_BUDGET, RULE_LABEL, RULE_KINDS } RuleKind;

typedef struct {
  RuleKind kind;
  AmlaBytes pattern; // the "/" form
  bool has_wildcard;
  Json *labels;     // a list: those that it applies after, or for RULE_LABEL gives; or NULL
  Json *unless;     // a constraint, or NULL
  AmlaBytes reason; // its author's words, or no data
  Meter *meters;    // for RULE_BUDGET; the grant gives them their keys
  size_t meter_count;
} Rule;

// Fills a rule that is all zero, and whose `meters` are the caller's to free even if this fails.
bool rule_read(Rule *rule, AmlaGrant *grant, Json *json, AmlaError *error);
// `tool` is NULL for a method that only the handler knows.
bool rule_matches(const Rule *rule, const Tool *tool, AmlaBytes method);
static inline bool rule_forbids_all(const Rule *rule) {
  return rule->kind == RULE_DENY && !rule->unless && !rule->labels;
}
// As `'refund' needs approval unless amount <= 100`.
void rule_write(Text *out, const Rule *rule);
// As `'refund' has a budget of 500 for amount`.
void rule_write_budget(Text *out, const Rule *rule, const Meter *meter);
