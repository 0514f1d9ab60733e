#include "lib/regex/backtrack.h"

#include "lib/base/for_size.h"
#include "lib/base/work.h"
#include "lib/regex/trace.h"

enum { BACKREF_STEPS_MAX = 50 * 1000 * 1000, GROUP_STEPS_MAX = 1 << 20 };
#define RESTORE UINT32_MAX

// An alternative to try after a failure: resume at `pc`, at each offset from `at` down to `floor`.
// If `pc` is RESTORE, it is an undo record instead: the slot `floor` gets the value `at` back.
typedef struct {
  uint32_t pc, at, floor;
} ChoicePoint;

typedef enum { GOAL_END, GOAL_ANY, GOAL_LONGEST } Goal;

struct Backtracker {
  Program program;
  const Tree *tree;
  const Needles *leads;
  VEC(ChoicePoint) retries;
  uint32_t *slots, *best;

  Str text;
  Goal goal;
  uint32_t start, end;
  int64_t steps_left;
};

FOR_SIZE Backtracker *backtracker_create(const Tree *tree, ProgramKind kind, const Needles *leads) {
  Backtracker *machine = HEAP_NEW(tree->heap, Backtracker);
  program_compile(&machine->program, tree, kind);
  machine->tree = tree;
  machine->leads = leads;
  machine->slots = HEAP_ARRAY(tree->heap, uint32_t, 2 * (size_t)machine->program.slot_count);
  machine->best = machine->slots + machine->program.slot_count;
  return machine;
}

FOR_SIZE void backtracker_free(Backtracker *machine) {
  if (!machine) return;
  Heap *heap = machine->tree->heap;
  program_free(&machine->program);
  vec_free(heap, &machine->retries);
  heap_free(heap, machine->slots);
  heap_free(heap, machine);
}

static inline void push(Backtracker *machine, uint32_t pc, uint32_t at, uint32_t floor) {
  vec_push(machine->tree->heap, &machine->retries, (ChoicePoint){pc, at, floor});
}

// The size of the character at `at` if it is in the set, or else 0.
static inline uint32_t size_if_in(const Backtracker *machine, const CharSet *set, uint32_t at) {
  if (at >= machine->end) return 0;
  uint32_t code = (uint8_t)machine->text.data[at];
  if (LIKELY(code < 0x80)) return charset_has(set, code);
  uint32_t wide;
  size_t size = tree_decode(machine->tree, str_drop(machine->text, at), &wide);
  return charset_has_wide(set, wide) ? (uint32_t)size : 0;
}

static uint32_t run_star(Backtracker *machine, const CharSet *set, uint32_t at) {
  const uint8_t *data = (const uint8_t *)machine->text.data;
  uint64_t low = set->ascii[0], high = set->ascii[1];
  uint32_t first = at, end = machine->end;
  for (uint32_t size = 1; size; at += size) {
    while (at < end && data[at] < 0x80 && ((data[at] < 64 ? low : high) >> (data[at] & 63) & 1))
      at++;
    size = size_if_in(machine, set, at);
  }
  machine->steps_left -= (at - first) / 8;
  work_spend((at - first) / 8);
  return at;
}

static bool match_backref(Backtracker *machine, uint32_t group, uint32_t *at) {
  const uint32_t *bounds = &machine->slots[2 * (size_t)group];
  if (bounds[0] == SLOT_UNSET || bounds[1] == SLOT_UNSET || bounds[1] < bounds[0]) return false;
  Str wanted = {machine->text.data + bounds[0], bounds[1] - bounds[0]};
  Str rest = str_drop(machine->text, *at);
  bool fold = machine->tree->flags & REGEX_IGNORE_CASE;
  if (!fold && rest.len < wanted.len) return false;
  while (wanted.len) {
    if (rest.len == 0) return false;
    uint32_t expected, actual;
    wanted = str_drop(wanted, tree_decode(machine->tree, wanted, &expected));
    rest = str_drop(rest, tree_decode(machine->tree, rest, &actual));
    if (expected != actual && (!fold || char_fold(expected) != char_fold(actual))) return false;
    machine->steps_left--;
    work_spend(1);
  }
  *at = (uint32_t)(rest.data - machine->text.data);
  return true;
}

// True if no better match can follow.
static bool note_match(Backtracker *machine, uint32_t at) {
  if (machine->goal == GOAL_END && at != machine->end) return false;
  if (machine->best[1] == SLOT_UNSET || at > machine->best[1]) {
    for (uint32_t i = 0; i < machine->program.slot_count; i++) machine->best[i] = machine->slots[i];
    if (machine->best[0] == SLOT_UNSET) machine->best[0] = machine->start;
    if (machine->best[1] == SLOT_UNSET) machine->best[1] = at;
  }
  return machine->goal == GOAL_ANY || at == machine->end;
}

// Shortens what a star matched, until the character that must follow it is next in the text.
static inline void skip_hopeless(Backtracker *machine, ChoicePoint *retry) {
  const Instruction *next = &machine->program.code.items[retry->pc];
  while (next->op == OP_SAVE) next++;
  if (next->op != OP_SET) return;
  const CharSet *set = &machine->tree->sets.items[next->argument];
  const uint8_t *data = (const uint8_t *)machine->text.data;
  uint32_t at = retry->at;
  if (at == machine->end && data[at - 1] < 0x80) at--;
  while (at > retry->floor && data[at - 1] < 0x80 && data[at] < 0x80 && !charset_has(set, data[at]))
    at--;
  retry->at = at;
}

// Resumes at the latest choice point. False if there is none.
static inline bool retreat(Backtracker *machine, uint32_t *pc, uint32_t *at) {
  for (; machine->retries.count; machine->retries.count--) {
    ChoicePoint *retry = &vec_last(&machine->retries);
    if (retry->pc == RESTORE) {
      machine->slots[retry->floor] = retry->at;
      continue;
    }
    if (retry->at > retry->floor) skip_hopeless(machine, retry);
    *pc = retry->pc;
    *at = retry->at;
    uint32_t code;
    if (retry->at <= retry->floor)
      machine->retries.count--;
    else if ((uint8_t)machine->text.data[*at - 1] < 0x80)
      retry->at--;
    else
      retry->at -= (uint32_t)tree_decode_before(machine->tree, machine->text, *at, &code);
    return true;
  }
  return false;
}

static RegexResult attempt(Backtracker *machine) {
  const Tree *tree = machine->tree;
  const Instruction *code = machine->program.code.items;
  for (uint32_t i = 0; i < machine->program.slot_count; i++) machine->slots[i] = SLOT_UNSET;
  machine->best[1] = SLOT_UNSET;
  machine->retries.count = 0;
  uint32_t pc = 0;
  uint32_t at = machine->start;
  for (;;) {
    Instruction instruction = code[pc++];
    uint32_t argument = instruction.argument;
    machine->steps_left--;
    // An instruction that succeeds continues the loop; one that fails leaves the switch.
    switch ((Op)instruction.op) {
    case OP_SET: {
      uint32_t size = size_if_in(machine, &tree->sets.items[argument], at);
      if (size == 0) break;
      at += size;
      continue;
    }
    case OP_STAR: {
      uint32_t floor = at;
      at = run_star(machine, &tree->sets.items[argument], at);
      if (at == floor) continue;
      push(machine, pc, at, floor);
      break;
    }
    case OP_SPLIT: push(machine, argument, at, at); continue;
    case OP_SPLIT_LAZY:
      push(machine, pc, at, at);
      pc = argument;
      continue;
    case OP_JUMP:
      if (machine->steps_left < 0) break;
      pc = argument;
      continue;
    case OP_SAVE:
    case OP_SAVE_OPTIONAL:
      if (machine->retries.count) push(machine, RESTORE, machine->slots[argument], argument);
      machine->slots[argument] = at;
      continue;
    case OP_LEAVE_IDLE: pc += machine->slots[argument] == at; continue;
    case OP_ASSERT: {
      Side before = tree_side_before(tree, machine->text, at);
      if (assertion_holds(argument, before, tree_side_after(tree, machine->text, at))) continue;
      break;
    }
    case OP_BACKREF:
      if (match_backref(machine, argument, &at)) continue;
      break;
    case OP_LOOK:
      machine->slots[argument] = at;
      machine->slots[argument + 1] = (uint32_t)machine->retries.count;
      continue;
    case OP_BACK:
      if (at < argument) break;
      at -= argument;
      continue;
    case OP_CUT:
      at = machine->slots[argument];
      machine->retries.count = machine->slots[argument + 1];
      continue;
    case OP_MATCH:
      if (note_match(machine, at)) return REGEX_MATCH;
      break;
    }
    if (machine->steps_left < 0 || work_interrupted(1)) return REGEX_FAILED;
    if (!retreat(machine, &pc, &at))
      return machine->best[1] == SLOT_UNSET ? REGEX_NO_MATCH : REGEX_MATCH;
  }
}

static void copy_spans(const Backtracker *machine, RegexSpan *spans, size_t count) {
  for (size_t i = 0; i < count; i++) {
    bool is_set = i <= machine->tree->group_count && machine->best[2 * i + 1] != SLOT_UNSET;
    spans[i] = is_set ? (RegexSpan){machine->best[2 * i], machine->best[2 * i + 1]}
                      : (RegexSpan){REGEX_UNSET, REGEX_UNSET};
  }
}

RegexResult backtrack_groups(Backtracker *machine, Str text, RegexSpan *spans, size_t count) {
  machine->text = text;
  machine->goal = GOAL_END;
  machine->start = (uint32_t)spans[0].start;
  machine->end = (uint32_t)spans[0].end;
  // Backtracking finds most groups in a few steps. Otherwise trace.c does, in linear time.
  int64_t size = machine->end - machine->start;
  machine->steps_left = MIN(32 * size + 256, GROUP_STEPS_MAX + size);
  RegexResult result = machine->program.repeats_empty ? REGEX_FAILED : attempt(machine);
  if (result == REGEX_FAILED) {
    if (!trace_match(&machine->program, text, spans[0], machine->slots)) return REGEX_FAILED;
    machine->best[1] = SLOT_UNSET;
    note_match(machine, machine->end);
    result = REGEX_MATCH;
  }
  if (result == REGEX_MATCH) copy_spans(machine, spans, count);
  return result;
}

RegexResult backtrack_search(Backtracker *machine, Str text, size_t from, RegexSpan *spans,
                             size_t count) {
  const Tree *tree = machine->tree;
  const Instruction *first = machine->program.code.items;
  machine->text = text;
  machine->goal = count && tree->has_backrefs ? GOAL_LONGEST : GOAL_ANY;
  machine->end = (uint32_t)text.len;
  machine->steps_left = (tree->has_backrefs ? BACKREF_STEPS_MAX : 1000) + 100 * (int64_t)text.len;
  for (;;) {
    machine->start = (uint32_t)from;
    bool may_start = first->op != OP_SET ||
                     size_if_in(machine, &tree->sets.items[first->argument], machine->start);
    RegexResult result = may_start ? attempt(machine) : REGEX_NO_MATCH;
    if (result == REGEX_MATCH) copy_spans(machine, spans, count);
    if (result != REGEX_NO_MATCH || from == text.len) return result;
    if (first->op == OP_ASSERT && first->argument == ASSERT_TEXT_START) return result;
    uint32_t code;
    from += tree_decode(tree, str_drop(text, from), &code);
    if (machine->leads) from = needles_find(machine->leads, text, from);
    if (from == REGEX_UNSET) return REGEX_NO_MATCH;
  }
}
