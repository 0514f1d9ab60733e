// Constraints on a call's arguments: {"param", "op", "value"}, {"all": [...]} or {"any": [...]}.
#pragma once

#include "base/json.h"
#include "gate/regex/regex.h"

typedef enum {
  OP_LT,
  OP_LTE,
  OP_GT,
  OP_GTE,
  OP_EQ,
  OP_NE,
  OP_IN,
  OP_NOT_IN,
  OP_STARTS,
  OP_ENDS,
  OP_CONTAINS,
  OP_EXISTS,
  OP_NOT_EXISTS,
  OP_COUNT
} Op;

// A constraint that is not "all" or "any".
typedef struct {
  AmlaBytes param;
  Op op;
  Json *bound; // its "value", or NULL
} Test;

// What a constraint is tested on.
typedef struct {
  const Json *arguments;
  Json *parameters;       // the tool's schema, or NULL
  const Regexes *regexes; // those that constraint_read was given
} Subject;

// Checks that it is valid, and adds its patterns to `regexes`. The rest are for valid ones.
bool constraint_read(const Json *constraint, Regexes *regexes, AmlaError *error);
// The members of "all" or "any", or NULL.
Json *constraint_parts(const Json *constraint);
Test constraint_test(const Json *constraint);
// Whether the test holds for this value of its parameter, which is NULL if it is missing.
bool constraint_holds_for(Test test, Json *value, const Subject *subject);
// The part that the arguments break, or NULL if it holds.
const Json *constraint_broken(const Json *constraint, const Subject *subject);
// Writes into the arguments those of the schema's defaults that the constraint reads.
void constraint_fill_defaults(const Json *constraint, Document *document, Json *schema,
                              Json *arguments);
// As `amount <= 1000`.
void constraint_write(Text *out, const Json *constraint);
// As `amount is 5000`.
void constraint_write_values(Text *out, const Json *constraint, const Json *arguments);
