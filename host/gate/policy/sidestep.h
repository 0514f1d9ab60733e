// Finding a limit that another capability lets a script get around. A call needs only one
// capability, so two that were meant to add up allow more than either does.
#pragma once

#include "gate/policy/grant.h"

// `known` may be NULL. `only_void` asks what version 1 did: that no limit is wholly without effect.
bool sidestep_check(const AmlaGrant *grant, const AmlaTools *known, bool only_void,
                    AmlaError *error);
