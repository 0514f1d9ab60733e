#include "gate/review/conditions.h"

#include "gate/name.h"

static bool part_has(const Json *part, const Json *condition, TestFinder *finds, void *context) {
  Json *parts = yyjson_mut_is_arr((Json *)part) ? (Json *)part : constraint_parts(part);
  JSON_EACH_ITEM (inner, parts)
    if (part_has(inner, condition, finds, context)) return true;
  return part && !parts && finds(context, constraint_test(part), condition);
}

bool condition_has(const Json *condition, TestFinder *finds, void *context) {
  return part_has(condition, condition, finds, context);
}

bool conditions_have(const AmlaGrant *grant, const Tool *tool, AmlaBytes method, TestFinder *finds,
                     void *context) {
  for (size_t i = 0; i < grant->count; i++)
    if (pattern_matches(grant->capabilities[i].pattern, method) &&
        condition_has(grant->capabilities[i].constraints, finds, context))
      return true;
  GRANT_EACH_RULE (rule, grant)
    if (rule_matches(rule, tool, method) && condition_has(rule->unless, finds, context))
      return true;
  return false;
}
