#include "gate/policy/mistakes.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"

static int fold(char byte) {
  return byte >= 'A' && byte <= 'Z' ? byte | 32 : byte == '-' || byte == ' ' ? '_' : byte;
}

// Whether that many bytes added, dropped, changed or swapped could turn one into the other.
static bool is_within(AmlaBytes a, AmlaBytes b, int edits) {
  while (a.size && b.size && fold(a.data[0]) == fold(b.data[0])) {
    a = bytes_drop(a, 1);
    b = bytes_drop(b, 1);
  }
  if (!a.size || !b.size) return a.size + b.size <= (size_t)edits;
  if (edits-- == 0) return false;
  bool is_swap = a.size > 1 && b.size > 1 && a.data[0] == b.data[1] && a.data[1] == b.data[0];
  return (is_swap && is_within(bytes_drop(a, 2), bytes_drop(b, 2), edits)) ||
         is_within(bytes_drop(a, 1), bytes_drop(b, 1), edits) ||
         is_within(bytes_drop(a, 1), b, edits) || is_within(a, bytes_drop(b, 1), edits);
}

// "trusted" is two letters from "untrusted", and "tier1" one from "tier2", but neither is a slip.
static bool is_close(AmlaBytes a, AmlaBytes b) {
  if (a.size < b.size) return is_close(b, a);
  if (bytes_start(a, BYTES("un")) && bytes_equal(bytes_drop(a, 2), b)) return false;
  bool differs_in_digits = a.size == b.size && !bytes_equal(a, b);
  for (size_t at = 0; differs_in_digits && at < a.size; at++)
    differs_in_digits = a.data[at] == b.data[at] ||
                        (strchr("0123456789", a.data[at]) && strchr("0123456789", b.data[at]));
  return !differs_in_digits && is_within(a, b, a.size < 4 ? 0 : a.size < 8 ? 1 : 2);
}

// The label that a rule gives which is the same as `name`, or else is close to it, or no data.
static AmlaBytes nearest_given(const AmlaGrant *grant, AmlaBytes name) {
  AmlaBytes nearest = {0};
  for (; grant; grant = grant->parent)
    GRANT_EACH_RULE (rule, grant)
      JSON_EACH_ITEM (label, rule->kind == RULE_LABEL ? rule->labels : NULL) {
        if (bytes_equal(json_string(label), name)) return name;
        if (is_close(json_string(label), name)) nearest = json_string(label);
      }
  return nearest;
}

bool mistakes_check_labels(const AmlaGrant *grant, AmlaError *error) {
  GRANT_EACH_RULE (rule, grant)
    JSON_EACH_ITEM (label, rule->kind == RULE_LABEL ? NULL : rule->labels) {
      AmlaBytes name = json_string(label), nearest = nearest_given(grant, name);
      if (nearest.data && nearest.data != name.data)
        return fail(error, AMLA_ERROR_INVALID,
                    "the rule on '%s' applies after '%s', which no rule gives; is it '%s'?",
                    rule->pattern.data, name.data, nearest.data);
    }
  return true;
}

// `param` may have no data, to ask only for a tool.
static bool some_tool_fits(const AmlaTools *tools, AmlaBytes pattern, AmlaBytes param) {
  const Tool *first = tools->items, *end = first + tools->count;
  if (!memchr(pattern.data, '*', pattern.size)) {
    first = tools_find(tools, pattern);
    end = first ? first + 1 : NULL;
  }
  for (const Tool *tool = first; tool != end; tool++)
    if (pattern_matches(pattern, bytes_from(tool->method)) && tool_could_take(tool, param))
      return true;
  return false;
}

static bool check_fit(const AmlaTools *tools, AmlaBytes pattern, AmlaBytes param,
                      AmlaError *error) {
  if (some_tool_fits(tools, pattern, param)) return true;
  if (param.data)
    return fail(error, AMLA_ERROR_INVALID, "'%s' has no parameter '%s'", pattern.data, param.data);
  return fail(error, AMLA_ERROR_INVALID, "'%s' matches no registered tool", pattern.data);
}

static bool check_params(const AmlaTools *tools, AmlaBytes pattern, Json *constraint,
                         AmlaError *error) {
  Json *parts = yyjson_mut_is_arr(constraint) ? constraint : constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts)
    if (!check_params(tools, pattern, part, error)) return false;
  return !constraint || parts ||
         check_fit(tools, pattern, constraint_test(constraint).param, error);
}

static AmlaBytes first_part(AmlaBytes name, const char *separators) {
  return (AmlaBytes){name.data, strcspn(name.data, separators)};
}

// A Deny may close off a whole group of tools that this sandbox lacks, but not one that it misses
// by a slip: "admn/**", or "admin/*" for admin_delete.
static bool closes_absent_group(const Rule *rule, const AmlaTools *tools) {
  AmlaBytes group = first_part(rule->pattern, "/");
  if (!rule_forbids_all(rule) || !rule->has_wildcard || group.data[0] == '*') return false;
  for (const Tool *tool = tools->items; tool < tools->items + tools->count; tool++)
    if (bytes_start(bytes_from(tool->method), group) ||
        is_close(group, first_part(bytes_from(tool->method), "/")) ||
        is_close(group, first_part(bytes_from(tool->flat), "_")))
      return false;
  return true;
}

static bool check_rule(const Rule *rule, const AmlaTools *tools, AmlaError *error) {
  if (closes_absent_group(rule, tools)) return true;
  bool fits = check_fit(tools, rule->pattern, (AmlaBytes){0}, error) &&
              check_params(tools, rule->pattern, rule->unless, error);
  for (size_t i = 0; fits && i < rule->meter_count; i++)
    fits = check_fit(tools, rule->pattern, rule->meters[i].param, error);
  return fits;
}

bool mistakes_check_names(const AmlaGrant *grant, const AmlaTools *tools, AmlaError *error) {
  for (size_t i = 0; i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (!check_fit(tools, capability->pattern, (AmlaBytes){0}, error) ||
        !check_params(tools, capability->pattern, capability->constraints, error))
      return false;
  }
  for (size_t i = 0; i < grant->rule_count; i++)
    if (!check_rule(&grant->rules[i], tools, error)) return false;
  for (size_t i = 0; i < grant->source_count; i++)
    if (!check_fit(tools, grant->sources[i].pattern, (AmlaBytes){0}, error)) return false;
  return true;
}
