// Constraints on a call's arguments: {"param", "op", "value"}, {"all": [...]} or {"any": [...]}.
#pragma once

#include "base/json.h"

bool constraint_is_valid(const Json *constraint, AmlaError *error);
// The part of a valid constraint that the arguments break, or NULL if it holds.
const Json *constraint_broken(const Json *constraint, const Json *arguments);
// As `amount <= 1000`.
void constraint_write(Text *out, const Json *constraint);
// As `amount is 5000`.
void constraint_write_values(Text *out, const Json *constraint, const Json *arguments);
// The members of "all" or "any", or NULL.
Json *constraint_parts(const Json *constraint);
