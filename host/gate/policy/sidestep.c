#include "gate/policy/sidestep.h"

#include "gate/name.h"
#include "gate/policy/constraint.h"

// A relation between two tests of one parameter.
typedef bool Relation(Test a, Test b, const Subject *subject);

static bool is_upper(Test test) { return test.op == OP_LT || test.op == OP_LTE; }
static bool is_lower(Test test) { return test.op == OP_GT || test.op == OP_GTE; }
static bool lists_values(Test test) { return test.op == OP_EQ || test.op == OP_IN; }
static bool rules_out_values(Test test) { return test.op == OP_NE || test.op == OP_NOT_IN; }

static bool admits(Test test, Json *value, const Subject *subject) {
  return constraint_holds_for(test, value, subject, &(int64_t){REGEX_STEPS});
}

// How many of the places that `a` names lie in one that `b` does.
static size_t count_covered(Test a, Test b) {
  size_t count = 0;
  JSON_EACH_ITEM (inner, a.bound) {
    bool is_covered = false;
    JSON_EACH_ITEM (outer, b.bound)
      is_covered |= place_covers(test_place_kind(a), json_string(outer), json_string(inner));
    count += is_covered;
  }
  return count;
}

// Whether `test` gives this verdict on every value that `listing` names.
static bool gives_all(Test listing, Test test, bool verdict, const Subject *subject) {
  if (listing.op != OP_IN && listing.op != OP_NOT_IN)
    return admits(test, listing.bound, subject) == verdict;
  JSON_EACH_ITEM (value, listing.bound)
    if (admits(test, value, subject) != verdict) return false;
  return true;
}

// Every value that passes `a` passes `b`.
static bool implies(Test a, Test b, const Subject *subject) {
  if (a.op == b.op && json_equal(a.bound, b.bound)) return true;
  if (lists_values(a)) return gives_all(a, b, true, subject);
  if (b.op == OP_EXISTS) return a.op != OP_NOT_EXISTS;
  if (rules_out_values(b)) return a.op != OP_NOT_EXISTS && gives_all(b, a, false, subject);
  if ((is_upper(a) && is_upper(b)) || (is_lower(a) && is_lower(b)))
    return admits(b, a.bound, subject) ||
           (json_equal(a.bound, b.bound) && (a.op == OP_LT || a.op == OP_GT));
  if (a.op != b.op) return false;
  if (test_names_places(a)) return count_covered(a, b) == yyjson_mut_arr_size(a.bound);
  if (a.op == OP_MAX_LENGTH) return json_compare(a.bound, b.bound) <= 0;
  return a.op >= OP_STARTS && a.op <= OP_CONTAINS && admits(b, a.bound, subject);
}

// No value passes both.
static bool excludes(Test a, Test b, const Subject *subject) {
  if (lists_values(a)) return gives_all(a, b, false, subject);
  if (lists_values(b)) return gives_all(b, a, false, subject);
  if (a.op == OP_NOT_EXISTS || b.op == OP_NOT_EXISTS) return a.op != b.op;
  if (a.op == b.op && test_names_places(a)) return !count_covered(a, b) && !count_covered(b, a);
  bool are_opposed = (is_upper(a) && is_lower(b)) || (is_lower(a) && is_upper(b));
  if (!are_opposed && !(a.op == b.op && (a.op == OP_STARTS || a.op == OP_ENDS))) return false;
  bool b_admits = admits(b, a.bound, subject);
  bool a_admits = admits(a, b.bound, subject);
  return are_opposed ? !(a_admits && b_admits) : !a_admits && !b_admits;
}

// `a` limits the value in the way that `b` does, though perhaps less tightly.
static bool resembles(Test a, Test b, const Subject *subject) {
  if (lists_values(a)) return true;
  if (lists_values(b)) return a.op != OP_EXISTS;
  if (rules_out_values(b)) return implies(a, b, subject);
  return a.op == b.op || b.op == OP_EXISTS || (is_upper(a) && is_upper(b)) ||
         (is_lower(a) && is_lower(b));
}

static Test end_of(Test range, Op op) {
  return (Test){range.param, op, yyjson_mut_arr_get(range.bound, op == OP_LTE)};
}

// Whether `a` asks that what holds the parameter of `b` is missing, and `b` needs it.
static bool leaves_no_room(Test a, Test b) {
  return a.op == OP_NOT_EXISTS && b.op != OP_NOT_EXISTS && b.param.size > a.param.size &&
         bytes_start(b.param, a.param) && b.param.data[a.param.size] == '/';
}

// A range counts as its two ends.
static bool tests_relate(Test a, Relation *relation, Test b, const Subject *subject) {
  if (!bytes_equal(a.param, b.param))
    return relation == excludes && (leaves_no_room(a, b) || leaves_no_room(b, a));
  if (b.op == OP_BETWEEN) {
    bool to_low = tests_relate(a, relation, end_of(b, OP_GTE), subject);
    bool to_high = tests_relate(a, relation, end_of(b, OP_LTE), subject);
    return relation == excludes ? to_low || to_high : to_low && to_high;
  }
  if (a.op != OP_BETWEEN) return relation(a, b, subject);
  return relation(end_of(a, OP_GTE), b, subject) || relation(end_of(a, OP_LTE), b, subject);
}

// The parts of a constraint that must all hold, or NULL. A capability's list is such a constraint.
static Json *all_parts(const Json *constraint) {
  return yyjson_mut_is_arr((Json *)constraint) ? (Json *)constraint : json_get(constraint, "all");
}

// Extends a relation to constraints. It must reach from each alternative of `a` to each part of
// `b`, or for `excludes` to each alternative of `b`.
static bool relates(const Json *a, Relation *relation, const Json *b, const Subject *subject) {
  if (!a || !b) return !b && relation != excludes;
  Json *a_any = json_get(a, "any"), *a_all = all_parts(a);
  Json *b_each = relation == excludes ? json_get(b, "any") : all_parts(b);
  Json *b_some = relation == excludes ? all_parts(b) : json_get(b, "any");
  JSON_EACH_ITEM (part, b_each)
    if (!relates(a, relation, part, subject)) return false;
  if (b_each) return true;
  JSON_EACH_ITEM (part, a_any)
    if (!relates(part, relation, b, subject)) return false;
  if (a_any) return true;
  JSON_EACH_ITEM (part, b_some)
    if (relates(a, relation, part, subject)) return true;
  JSON_EACH_ITEM (part, a_all)
    if (relates(part, relation, b, subject)) return true;
  if (a_all || b_some) return false;
  return tests_relate(constraint_test(a), relation, constraint_test(b), subject);
}

// Two capabilities that share some methods.
typedef struct {
  const Capability *limited, *other;
  const AmlaTools *known;
  Subject subject;
} Pair;

// Whether the limited one goes further than the other in some respect. Its further conditions are
// then the price of that, as in "up to 100 to anyone, and up to 5000 to me".
static bool offers_more(const Pair *pair, const Json *theirs) {
  const Json *own = pair->limited->constraints;
  Json *parts = all_parts(theirs);
  JSON_EACH_ITEM (part, parts)
    if (offers_more(pair, part)) return true;
  return !parts && theirs && relates(own, resembles, theirs, &pair->subject) &&
         !relates(own, implies, theirs, &pair->subject);
}

// The first of the limited one's constraints that the other has nothing like.
static const Json *first_dropped(const Pair *pair, const Json *limit) {
  Json *parts = all_parts(limit);
  JSON_EACH_ITEM (part, parts) {
    const Json *dropped = first_dropped(pair, part);
    if (dropped) return dropped;
  }
  if (parts || relates(pair->other->constraints, resembles, limit, &pair->subject)) return NULL;
  Test test = constraint_test(limit);
  bool is_bound = is_upper(test) || is_lower(test) || test.op == OP_BETWEEN;
  return is_bound || !offers_more(pair, pair->other->constraints) ? limit : NULL;
}

// `constraint` may be NULL, to ask only for a tool.
static bool share_a_tool(const Pair *pair, const Json *constraint) {
  AmlaBytes param = constraint_test(constraint).param;
  for (size_t i = 0; i < pair->known->count; i++) {
    const Tool *tool = &pair->known->items[i];
    if (pattern_matches(pair->limited->pattern, bytes_from(tool->method)) &&
        pattern_matches(pair->other->pattern, bytes_from(tool->method)) &&
        tool_could_take(tool, param))
      return true;
  }
  return false;
}

// `limit` is NULL for the budget.
static bool refuse(const Pair *pair, const Json *limit, AmlaError *error) {
  Text shown = {0};
  if (limit)
    constraint_write(&shown, limit);
  else
    text_printf(&shown, "max_calls=%llu", (unsigned long long)pair->limited->max_calls);
  fail(error, AMLA_ERROR_INVALID,
       "the limit %.200s on '%s' would have no effect on calls that another capability, '%s', "
       "allows without it. A call needs only one capability: give both this limit, or merge them, "
       "joining alternatives with | (\"any\")",
       text_string(&shown), pair->limited->pattern.data, pair->other->pattern.data);
  text_free(&shown);
  return false;
}

static const Json *first_not_implied(const Pair *pair) {
  JSON_EACH_ITEM (limit, pair->limited->constraints)
    if (!relates(pair->other->constraints, implies, limit, &pair->subject)) return limit;
  return NULL;
}

static bool check_pair(const Pair *pair, AmlaError *error) {
  const Capability *limited = pair->limited, *other = pair->other;
  bool covers_methods = pattern_matches(other->pattern, limited->pattern);
  // One with no limits, for only some of the methods, is plainly an exception.
  bool is_exception = !covers_methods && !other->constraints && !other->has_budget;
  if (is_exception || (other->has_budget && !other->max_calls) ||
      relates(limited->constraints, excludes, other->constraints, &pair->subject))
    return true;
  const Json *dropped = first_dropped(pair, limited->constraints);
  if (dropped && (covers_methods || !pair->known || share_a_tool(pair, dropped)))
    return refuse(pair, dropped, error);
  if (!covers_methods ||
      !relates(limited->constraints, implies, other->constraints, &pair->subject))
    return true;
  // The other allows all these calls. That is a tier if it allows more, a limited number of times.
  const Json *loosened = first_not_implied(pair);
  if (loosened && other->has_budget && !(limited->has_budget && !limited->max_calls)) return true;
  return (!loosened && !limited->has_budget) || refuse(pair, loosened, error);
}

static bool has_all_constraints(const Capability *capability, const Capability *other) {
  JSON_EACH_ITEM (wanted, other->constraints) {
    bool found = false;
    JSON_EACH_ITEM (own, capability->constraints) found |= json_equal(own, wanted);
    if (!found) return false;
  }
  return true;
}

static bool leaves_void(const Capability *other, const Capability *limited) {
  return !other->has_budget && pattern_matches(other->pattern, limited->pattern) &&
         has_all_constraints(limited, other);
}

bool sidestep_check(const AmlaGrant *grant, const AmlaTools *known, bool only_void,
                    AmlaError *error) {
  const Capability *end = grant->capabilities + grant->count;
  for (const Capability *limited = grant->capabilities; limited < end; limited++) {
    if (!limited->has_budget && !limited->constraints) continue;
    for (const Capability *other = grant->capabilities; other < end; other++) {
      bool share_methods = limited->has_wildcard || other->has_wildcard
                               ? patterns_overlap(limited->pattern, other->pattern)
                               : bytes_equal(limited->pattern, other->pattern);
      if (other == limited || !share_methods || (only_void && !leaves_void(other, limited)))
        continue;
      if (!check_pair(&(Pair){limited, other, known, {.regexes = &grant->regexes}}, error))
        return false;
    }
  }
  return true;
}
