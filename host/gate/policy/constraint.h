// Constraints on a call's arguments: {"param", "op", "value"}, {"all": [...]} or {"any": [...]}.
#pragma once

#include "base/json.h"
#include "gate/policy/places.h"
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
  OP_BETWEEN,
  OP_EMAIL_AT, // these three are in the order of PlaceKind
  OP_URL_UNDER,
  OP_PATH_UNDER,
  OP_MATCHES,
  OP_MAX_LENGTH,
  OP_CAME_FROM,
  OP_EXISTS,
  OP_NOT_EXISTS,
  OP_STATED,
  OP_COUNT
} Op;

// A constraint that is not "all" or "any".
typedef struct {
  AmlaBytes param;
  Op op;
  Json *bound; // its "value", or NULL
} Test;

static inline bool test_names_places(Test test) {
  return test.op >= OP_EMAIL_AT && test.op <= OP_PATH_UNDER;
}
static inline PlaceKind test_place_kind(Test test) { return (PlaceKind)(test.op - OP_EMAIL_AT); }

// What a constraint is tested on.
typedef struct {
  const Json *arguments;
  Json *parameters;       // the tool's schema, or NULL
  const Regexes *regexes; // those that constraint_read was given
  // Answers OP_CAME_FROM and OP_STATED, which never hold if it is NULL.
  bool (*recalls)(void *context, Test test, const Json *value);
  void *context;
} Subject;

// Checks that it is valid, and adds its patterns to `regexes`. The rest are for valid ones.
bool constraint_read(const Json *constraint, Regexes *regexes, AmlaError *error);
// The members of "all" or "any", or NULL.
Json *constraint_parts(const Json *constraint);
Test constraint_test(const Json *constraint);
// Whether the test holds for this value of its parameter, which is NULL if it is missing. It takes
// its work from `steps`, and does not hold if they run out.
bool constraint_holds_for(Test test, Json *value, const Subject *subject, int64_t *steps);
// The part that the arguments break, or NULL if it holds.
const Json *constraint_broken(const Json *constraint, const Subject *subject);
// Writes into the arguments those of the schema's defaults that the constraint reads.
// False as schema_fill_defaults is.
bool constraint_fill_defaults(const Json *constraint, Document *document, Json *schema,
                              Json *arguments);
// As `amount <= 1000`.
void constraint_write(Text *out, const Json *constraint);
// As `amount is 5000`.
void constraint_write_values(Text *out, const Json *constraint, const Subject *subject);
