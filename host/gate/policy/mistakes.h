// An author's mistakes: parts of a valid policy that cannot mean what was written.
#pragma once

#include "gate/policy/grant.h"

// Tools and parameters that do not exist.
bool mistakes_check_names(const AmlaGrant *grant, const AmlaTools *tools, AmlaError *error);
// A label that no rule of the chain gives, and that is close to one that a rule does.
bool mistakes_check_labels(const AmlaGrant *grant, AmlaError *error);
