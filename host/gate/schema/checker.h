// What the files that check a value share.
#pragma once

#include "gate/regex/regex.h"
#include "gate/schema/schema.h"

// Where a value is in the arguments, which are at NULL.
typedef struct Path {
  const struct Path *parent;
  AmlaBytes key; // no data for an item
  size_t index;
} Path;

typedef struct {
  Json *root;
  AmlaError *error;
  bool only_trying; // change nothing and say nothing
  bool gave_up;     // the error says why, and no "not" or other choice can make the value pass
  bool skipped;     // a "format" was passed over, so a choice may only seem to fit
  int depth;
  int64_t steps;
  Regexes regexes;
} Checker;

// A tool with a validator of its own can keep a node's "pattern" and "uniqueItems" for that.
static inline bool is_left_to_tool(const Json *node) {
  return yyjson_mut_is_true(json_get(node, "x-checked-by-tool"));
}

bool checker_check(Checker *checker, Json *node, Json *value, const Path *path);
// Only tries.
bool checker_fits(Checker *checker, Json *node, Json *value, const Path *path);
// Says "'PATH' PROBLEM DETAIL, not VALUE", and returns false. The last two may be NULL.
bool checker_refuse(const Checker *checker, const Path *path, const char *problem,
                    const Json *detail, const Json *value);
// False, having given up, once the check has taken too long.
bool checker_spend(Checker *checker, size_t steps, const Path *path);
bool checker_matches(Checker *checker, Json *pattern, Json *text, const Path *path);

// The keywords about an object's members, and about an array's items.
bool checker_check_object(Checker *checker, Json *node, Json *object, const Path *path);
bool checker_check_array(Checker *checker, Json *node, Json *array, const Path *path);
