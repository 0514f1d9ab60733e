// A plan is a pattern's code in a form that is quicker to match: sets are tables, counted groups
// are written out, and each step knows which characters can come next. It backtracks in CPython's
// order.
#pragma once

#include "fast.h"

#include "../Modules/_sre/sre.h"

enum { STEPS_MAX = 128, TABLE_SIZE = 256 };

typedef enum {
  STEP_ONE,   // one character of the set
  STEP_RUN,   // from `min` to `max` of them, as many as can be
  STEP_LAZY,  // the same, as few as can be
  STEP_MARK,  // either end of a group, numbered by `value`
  STEP_AT,    // `value` is one of SRE_AT. For a boundary, the set is of word characters
  STEP_LOOK,  // tests the `max` steps after it, `min` characters back. `value` is what it wants
  STEP_SPLIT, // goes on, and failing that goes to step `value`
  STEP_JUMP,  // to step `value`
  STEP_SUCCESS,
} StepKind;

// For each of the first 256 characters: it is in the set; it can come first after this step; it can
// come first at the other end of a split.
enum { IN_SET = 1, MAY_FOLLOW = 2, MAY_BRANCH = 4 };

typedef struct {
  uint8_t kind;
  bool is_possessive; // a run never gives a character back
  bool is_disjoint;   // doing so cannot help, for the first 256
  uint32_t value, min, max;
  const SRE_CODE *item; // what the set was made from
  uint8_t table[TABLE_SIZE];
} Step;

typedef struct {
  bool has_splits, is_anchored;
  const Step *leading_run; // if every match starts with one that has no bound
  const SRE_CODE *charset; // CPython's search tries only these
  int only_start;          // the one character in `starts`, or -1
  bool starts[TABLE_SIZE];
  Step steps[];
} Plan;

// NULL for a pattern that it cannot do.
Plan *fast_regex_plan(const SRE_CODE *code, size_t size);
// Whether an item of the code that takes one character takes this one.
bool fast_regex_takes(const SRE_CODE *item, Py_UCS4 character);

// CPython's own test, which patches/python exports.
int sre_set_has(const SRE_CODE *set, SRE_CODE character);
