// Visiting the constraints that a policy puts on one method.
#pragma once

#include "gate/policy/constraint.h"
#include "gate/policy/grant.h"

// `condition` is the capability's list or the rule's "unless" that the test is part of.
typedef bool TestFinder(void *context, Test test, const Json *condition);

// Whether `finds` says yes to some test in a constraint, or in a list of them. It may be NULL.
bool condition_has(const Json *condition, TestFinder *finds, void *context);
// The same for all capabilities and rules of one link that match the method. `tool` may be NULL.
bool conditions_have(const AmlaGrant *grant, const Tool *tool, AmlaBytes method, TestFinder *finds,
                     void *context);
