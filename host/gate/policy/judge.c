// Following a constraint through a call's arguments: "all", "any", and the "*" that stands for each
// item of a list.
#include "gate/policy/constraint.h"

// The item that a "*" stands for at present.
typedef struct Binding {
  const struct Binding *outer;
  AmlaBytes prefix; // of a parameter's path, up to and with the "*"
  Json *item;
  size_t index;
} Binding;

typedef struct {
  const Subject *subject;
  int64_t steps;
  Binding culprit; // the latest item that failed
} Judge;

// Where a path leads. If it has a "*" that is not bound, `prefix` ends with that, and `value` is
// what should be a list.
typedef struct {
  Json *value;
  AmlaBytes prefix;
} Location;

static bool goes_through(AmlaBytes path, AmlaBytes prefix) {
  return bytes_start(path, prefix) && (path.size == prefix.size || path.data[prefix.size] == '/');
}

static Location locate(const Subject *subject, AmlaBytes path, const Binding *binding) {
  while (binding && !goes_through(path, binding->prefix)) binding = binding->outer;
  Json *value = binding ? binding->item : (Json *)subject->arguments;
  for (AmlaBytes rest = bytes_drop(path, binding ? binding->prefix.size : 0), step;
       json_next_step(&rest, &step); value = json_child(value, step))
    if (bytes_are(step, "*"))
      return (Location){value, {path.data, (size_t)(step.data - path.data) + 1}};
  return (Location){value};
}

static const Json *broken_part(Judge *judge, const Json *constraint, const Binding *binding);

static bool holds_for_each(Judge *judge, const Json *constraint, Location list,
                           const Binding *outer) {
  Binding binding = {outer, list.prefix};
  JSON_EACH_ITEM (item, list.value) {
    binding.item = item;
    if (broken_part(judge, constraint, &binding)) {
      if (!outer) judge->culprit = binding;
      return false;
    }
    binding.index++;
  }
  return yyjson_mut_is_arr(list.value);
}

// The first list with items that the constraint goes through and that is not bound, if any.
static Location first_list(const Judge *judge, const Json *constraint, const Binding *binding) {
  Json *parts = constraint_parts(constraint);
  Location found = {0};
  if (!parts) found = locate(judge->subject, constraint_test(constraint).param, binding);
  JSON_EACH_ITEM (part, parts)
    if (!found.prefix.size) found = first_list(judge, part, binding);
  return found.prefix.size && yyjson_mut_arr_size(found.value) ? found : (Location){0};
}

// Alternatives about one list's items are tried item by item, so each may pass in its own way.
static bool some_part_holds(Judge *judge, const Json *constraint, const Binding *binding) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts)
    if (!broken_part(judge, part, binding)) return true;
  Location lists[8];
  size_t count = 0;
  JSON_EACH_ITEM (part, parts) {
    Location list = first_list(judge, part, binding);
    if (!list.prefix.size) continue;
    for (size_t i = 0; i < count; i++)
      if (bytes_equal(lists[i].prefix, list.prefix))
        return holds_for_each(judge, constraint, list, binding);
    if (count < COUNT_OF(lists)) lists[count++] = list;
  }
  return false;
}

static const Json *broken_part(Judge *judge, const Json *constraint, const Binding *binding) {
  enum { STEPS_PER_PART = 20 };
  if ((judge->steps -= STEPS_PER_PART) < 0) return constraint;
  if (yyjson_mut_obj_size((Json *)constraint) > 1) {
    Test test = constraint_test(constraint);
    Location found = locate(judge->subject, test.param, binding);
    bool holds = found.prefix.size
                     ? holds_for_each(judge, constraint, found, binding)
                     : constraint_holds_for(test, found.value, judge->subject, &judge->steps);
    return holds ? NULL : constraint;
  }
  Json *all = json_get(constraint, "all");
  if (!all) return some_part_holds(judge, constraint, binding) ? NULL : constraint;
  JSON_EACH_ITEM (part, all) {
    const Json *broken = broken_part(judge, part, binding);
    if (broken) return broken;
  }
  return NULL;
}

const Json *constraint_broken(const Json *constraint, const Subject *subject) {
  return broken_part(&(Judge){subject, REGEX_STEPS}, constraint, NULL);
}

static void write_value(Text *out, const Judge *judge, AmlaBytes path) {
  const Binding *culprit = &judge->culprit;
  bool is_bound = culprit->item && goes_through(path, culprit->prefix);
  Location found = locate(judge->subject, path, is_bound ? culprit : NULL);
  if (found.prefix.size > 1) path.size = found.prefix.size - strlen("/*");
  if (is_bound)
    text_printf(out, "%.*s%zu", (int)culprit->prefix.size - 1, path.data, culprit->index);
  text_bytes(out, bytes_drop(path, is_bound ? culprit->prefix.size : 0));
  text_put(out, found.value ? " is " : " is missing");
  if (found.value) json_show(out, found.value);
  if (found.value && found.prefix.size && !yyjson_mut_is_arr(found.value))
    text_put(out, ", not a list");
}

static void write_values(Text *out, size_t start, const Judge *judge, const Json *constraint) {
  Json *parts = constraint_parts(constraint);
  JSON_EACH_ITEM (part, parts) write_values(out, start, judge, part);
  if (parts) return;
  Text line = {0};
  write_value(&line, judge, constraint_test(constraint).param);
  if (!strstr(text_string(out) + start, text_string(&line)))
    text_printf(out, "%s%s", out->size > start ? ", " : "", line.data);
  text_free(&line);
}

void constraint_write_values(Text *out, const Json *constraint, const Subject *subject) {
  Judge judge = {subject, REGEX_STEPS};
  broken_part(&judge, constraint, NULL);
  if (judge.steps <= 0)
    text_put(out, "the arguments are too large to check");
  else
    write_values(out, out->size, &judge, constraint);
}
