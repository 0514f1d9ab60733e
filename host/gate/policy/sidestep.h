// Finding a limit that another capability lets a script get around. A call needs only one
// capability, so two that were meant to add up allow more than either does.
#pragma once

#include "gate/policy/grant.h"

// `known` may be NULL. A stored policy is held only to what its release asked: that no limit is
// wholly void.
bool sidestep_check(const AmlaGrant *grant, const AmlaTools *known, AmlaError *error);
