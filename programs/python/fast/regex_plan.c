// Makes a plan from a pattern's code, which CPython has validated.
#include "regex.h"

typedef struct {
  Plan *plan;
  uint32_t count;
  bool is_unfit;
} Builder;

bool fast_regex_takes(const SRE_CODE *item, Py_UCS4 character) {
  switch (item[0]) {
  case SRE_OP_IN_IGNORE:
  case SRE_OP_LITERAL_IGNORE:
  case SRE_OP_NOT_LITERAL_IGNORE:
    if (character < 128) character = (Py_UCS4)Py_TOLOWER(character);
    break;
  case SRE_OP_IN_UNI_IGNORE:
  case SRE_OP_LITERAL_UNI_IGNORE:
  case SRE_OP_NOT_LITERAL_UNI_IGNORE: character = Py_UNICODE_TOLOWER(character); break;
  default: break;
  }
  switch (item[0]) {
  case SRE_OP_ANY: return character != '\n';
  case SRE_OP_ANY_ALL: return true;
  case SRE_OP_LITERAL:
  case SRE_OP_LITERAL_IGNORE:
  case SRE_OP_LITERAL_UNI_IGNORE: return character == item[1];
  case SRE_OP_NOT_LITERAL:
  case SRE_OP_NOT_LITERAL_IGNORE:
  case SRE_OP_NOT_LITERAL_UNI_IGNORE: return character != item[1];
  default: return sre_set_has(item + 2, character);
  }
}

// The length of an item that takes one character, or 0 for any other.
static size_t item_length(const SRE_CODE *item) {
  switch (item[0]) {
  case SRE_OP_ANY:
  case SRE_OP_ANY_ALL: return 1;
  case SRE_OP_LITERAL:
  case SRE_OP_LITERAL_IGNORE:
  case SRE_OP_LITERAL_UNI_IGNORE:
  case SRE_OP_NOT_LITERAL:
  case SRE_OP_NOT_LITERAL_IGNORE:
  case SRE_OP_NOT_LITERAL_UNI_IGNORE: return 2;
  case SRE_OP_IN:
  case SRE_OP_IN_IGNORE:
  case SRE_OP_IN_UNI_IGNORE: return 1 + item[1];
  default: return 0;
  }
}

// Once the plan is full, this writes over a spare step at its end.
static Step *add_step(Builder *builder, StepKind kind, uint32_t value, const SRE_CODE *item) {
  builder->is_unfit |= builder->count == STEPS_MAX;
  Step *step = &builder->plan->steps[builder->count];
  builder->count += !builder->is_unfit;
  builder->plan->has_splits |= kind == STEP_SPLIT;
  *step = (Step){.kind = kind, .value = value, .item = item};
  return step;
}

static uint32_t add_sequence(Builder *builder, const SRE_CODE *code, const SRE_CODE *end);

// AT which
static void add_at(Builder *builder, SRE_CODE which) {
  static const SRE_CODE ascii_word[] = {SRE_OP_IN, 4, SRE_OP_CATEGORY, SRE_CATEGORY_WORD,
                                        SRE_OP_FAILURE};
  static const SRE_CODE any_word[] = {SRE_OP_IN, 4, SRE_OP_CATEGORY, SRE_CATEGORY_UNI_WORD,
                                      SRE_OP_FAILURE};
  builder->is_unfit |= which == SRE_AT_LOC_BOUNDARY || which == SRE_AT_LOC_NON_BOUNDARY;
  if (which == SRE_AT_BOUNDARY || which == SRE_AT_NON_BOUNDARY)
    add_step(builder, STEP_AT, which, ascii_word);
  else if (which == SRE_AT_UNI_BOUNDARY || which == SRE_AT_UNI_NON_BOUNDARY)
    add_step(builder, STEP_AT, which == SRE_AT_UNI_BOUNDARY ? SRE_AT_BOUNDARY : SRE_AT_NON_BOUNDARY,
             any_word);
  else
    add_step(builder, STEP_AT, which, NULL);
}

// ASSERT length back item... SUCCESS
static void add_look(Builder *builder, const SRE_CODE *code) {
  Step *look = add_step(builder, STEP_LOOK, code[0] == SRE_OP_ASSERT, NULL);
  look->min = code[2];
  const SRE_CODE *item = code + 3;
  for (; item_length(item); item += item_length(item), look->max++)
    add_step(builder, STEP_ONE, 0, item);
  builder->is_unfit |= item != code + code[1];
}

// REPEAT_ONE length min max item SUCCESS
static void add_run(Builder *builder, const SRE_CODE *code) {
  builder->is_unfit |= 4 + item_length(code + 4) != code[1];
  Step *run =
      add_step(builder, code[0] == SRE_OP_MIN_REPEAT_ONE ? STEP_LAZY : STEP_RUN, 0, code + 4);
  run->min = code[2];
  run->max = code[3];
  run->is_possessive = code[0] == SRE_OP_POSSESSIVE_REPEAT_ONE || run->min == run->max;
}

// A jump forward holds the number of the one before it, until they are all led here.
static void land(Builder *builder, uint32_t last) {
  while (last != STEPS_MAX && !builder->is_unfit) {
    Step *step = &builder->plan->steps[last];
    last = step->value;
    step->value = builder->count;
  }
}

static uint32_t add_forward(Builder *builder, StepKind kind, uint32_t before) {
  return (uint32_t)(add_step(builder, kind, before, NULL) - builder->plan->steps);
}

// BRANCH {length code... JUMP distance} 0
static const SRE_CODE *add_branch(Builder *builder, const SRE_CODE *code, uint32_t *least) {
  uint32_t exits = STEPS_MAX;
  *least = UINT32_MAX;
  for (code++; code[0]; code += code[0]) {
    bool is_last = !code[code[0]];
    uint32_t split = is_last ? STEPS_MAX : add_forward(builder, STEP_SPLIT, STEPS_MAX);
    uint32_t width = add_sequence(builder, code + 1, code + code[0] - 2);
    *least = Py_MIN(*least, width);
    if (!is_last) exits = add_forward(builder, STEP_JUMP, exits);
    land(builder, split);
  }
  land(builder, exits);
  return code + 1;
}

// REPEAT length min max code... UNTIL
static uint32_t add_repeat(Builder *builder, const SRE_CODE *code) {
  const SRE_CODE *until = code + 1 + code[1];
  uint32_t min = code[2], max = code[3], exits = STEPS_MAX, width = 0;
  for (uint32_t turn = 0; turn < max && !builder->is_unfit; turn++) {
    uint32_t start = builder->count;
    if (turn >= min && *until == SRE_OP_MIN_UNTIL) {
      add_step(builder, STEP_SPLIT, start + 2, NULL);
      exits = add_forward(builder, STEP_JUMP, exits);
    } else if (turn >= min) {
      exits = add_forward(builder, STEP_SPLIT, exits);
    }
    width = add_sequence(builder, code + 4, until);
    // CPython has rules of its own for a turn that takes nothing.
    builder->is_unfit |= !width && max > 1;
    if (turn < min || max != SRE_MAXREPEAT) continue;
    add_step(builder, STEP_JUMP, start, NULL);
    break;
  }
  land(builder, exits);
  return min ? width : 0;
}

// Returns 0 if it may take nothing, and otherwise 1.
static uint32_t add_sequence(Builder *builder, const SRE_CODE *code, const SRE_CODE *end) {
  uint32_t width = 0;
  while (code < end && !builder->is_unfit) {
    const SRE_CODE *next = code + 2;
    uint32_t least = 0;
    switch (code[0]) {
    case SRE_OP_MARK: add_step(builder, STEP_MARK, code[1], NULL); break;
    case SRE_OP_AT: add_at(builder, code[1]); break;
    case SRE_OP_BRANCH: next = add_branch(builder, code, &least); break;
    case SRE_OP_ASSERT:
    case SRE_OP_ASSERT_NOT:
      add_look(builder, code);
      next = code + 1 + code[1];
      break;
    case SRE_OP_REPEAT_ONE:
    case SRE_OP_MIN_REPEAT_ONE:
    case SRE_OP_POSSESSIVE_REPEAT_ONE:
      add_run(builder, code);
      least = code[2] > 0;
      next = code + 1 + code[1];
      break;
    case SRE_OP_REPEAT:
      least = add_repeat(builder, code);
      next = code + 2 + code[1];
      break;
    default:
      builder->is_unfit |= !item_length(code);
      add_step(builder, STEP_ONE, 0, code);
      least = 1;
      next = code + item_length(code);
    }
    width |= least;
    code = next;
  }
  return width;
}

// Sets `flag` for each character that can come first from step `at`. It may set it for more.
static void add_firsts(const Plan *plan, uint32_t at, uint8_t *table, uint8_t flag, bool *is_seen) {
  for (; !is_seen[at]; at++) {
    is_seen[at] = true;
    const Step *step = &plan->steps[at];
    bool is_end = step->kind == STEP_SUCCESS;
    if (step->kind <= STEP_LAZY || is_end)
      for (int i = 0; i < TABLE_SIZE; i++)
        table[i] |= is_end || (step->table[i] & IN_SET) ? flag : 0;
    if (step->kind == STEP_SPLIT || step->kind == STEP_JUMP)
      add_firsts(plan, step->value, table, flag, is_seen);
    if (step->kind == STEP_LOOK) at += step->max;
    bool takes_one = step->kind == STEP_ONE || (step->kind <= STEP_LAZY && step->min);
    if (takes_one || is_end || step->kind == STEP_JUMP) return;
  }
}

static void fill_set(Step *step) {
  if (step->item[0] == SRE_OP_LITERAL) {
    if (step->item[1] < TABLE_SIZE) step->table[step->item[1]] = IN_SET;
    return;
  }
  for (Py_UCS4 i = 0; i < TABLE_SIZE; i++) step->table[i] = fast_regex_takes(step->item, i);
}

static void fill_tables(Plan *plan, uint32_t count) {
  for (Step *step = plan->steps; step < plan->steps + count; step++)
    if (step->item) fill_set(step);
  for (uint32_t at = 0; at < count; at++) {
    Step *step = &plan->steps[at];
    if (step->kind == STEP_SPLIT)
      add_firsts(plan, step->value, step->table, MAY_BRANCH, (bool[STEPS_MAX]){0});
    if (step->kind != STEP_SPLIT && step->kind != STEP_RUN && step->kind != STEP_LAZY) continue;
    add_firsts(plan, at + 1, step->table, MAY_FOLLOW, (bool[STEPS_MAX]){0});
    step->is_disjoint = !memchr(step->table, IN_SET | MAY_FOLLOW, TABLE_SIZE);
  }
}

// INFO length flags min max [set]
static void plan_search(Plan *plan, const SRE_CODE *info) {
  if ((info[2] & (SRE_INFO_PREFIX | SRE_INFO_CHARSET)) == SRE_INFO_CHARSET)
    plan->charset = info + 5;
  add_firsts(plan, 0, (uint8_t *)plan->starts, true, (bool[STEPS_MAX]){0});
  int count = 0;
  for (int i = 0; i < TABLE_SIZE; i++) {
    if (plan->charset && !sre_set_has(plan->charset, (SRE_CODE)i)) plan->starts[i] = false;
    if (plan->starts[i]) plan->only_start = i, count++;
  }
  if (count != 1) plan->only_start = -1;
  const Step *first = plan->steps;
  while (first->kind == STEP_MARK) first++;
  if (first->kind == STEP_RUN && first->max == SRE_MAXREPEAT) plan->leading_run = first;
  plan->is_anchored = first->kind == STEP_AT &&
                      (first->value == SRE_AT_BEGINNING || first->value == SRE_AT_BEGINNING_STRING);
}

Py_NO_INLINE Plan *fast_regex_plan(const SRE_CODE *code, size_t size) {
  // The bound on its size also bounds the recursion.
  enum { CODE_MAX = 1024 };
  if (size > CODE_MAX || code[0] != SRE_OP_INFO) return NULL;
  Builder builder = {PyMem_Malloc(sizeof(Plan) + (STEPS_MAX + 1) * sizeof(Step))};
  Plan *plan = builder.plan;
  if (!plan) return NULL;
  *plan = (Plan){0};
  add_sequence(&builder, code + 1 + code[1], code + size - 1);
  add_step(&builder, STEP_SUCCESS, 0, NULL);
  plan = builder.is_unfit ? NULL : PyMem_Realloc(plan, sizeof(Plan) + builder.count * sizeof(Step));
  if (!plan) {
    PyMem_Free(builder.plan);
    return NULL;
  }
  fill_tables(plan, builder.count);
  plan_search(plan, code);
  return plan;
}
