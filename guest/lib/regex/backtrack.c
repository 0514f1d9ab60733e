#include "lib/regex/backtrack.h"

#include "lib/work.h"

enum { BACKREF_STEPS_MAX = 50 * 1000 * 1000 };
#define UNSET UINT32_MAX
#define RESTORE UINT32_MAX

// Go on from `pc` at each place from `at` down to `floor`. If `pc` is RESTORE, put `at` back in the
// slot `floor`.
typedef struct {
  uint32_t pc, at, floor;
} Retry;

typedef enum { GOAL_END, GOAL_ANY, GOAL_LONGEST } Goal;

struct Backtracker {
  const Program *program;
  const Tree *tree;
  VEC(Retry) retries;
  uint32_t *slots, *best;

  Str text;
  Goal goal;
  uint32_t start, end;
  int64_t steps_left;
  uint8_t *tried; // optional: a bit for each fork at each place
};

Backtracker *backtracker_create(const Program *program) {
  Heap *heap = program->tree->heap;
  Backtracker *machine = HEAP_NEW(heap, Backtracker);
  machine->program = program;
  machine->tree = program->tree;
  machine->slots = HEAP_ARRAY(heap, uint32_t, 2 * (size_t)program->slot_count);
  machine->best = machine->slots + program->slot_count;
  return machine;
}

void backtracker_free(Backtracker *machine) {
  if (!machine) return;
  Heap *heap = machine->tree->heap;
  vec_free(heap, &machine->retries);
  heap_free(heap, machine->slots);
  heap_free(heap, machine);
}

static inline void push(Backtracker *machine, uint32_t pc, uint32_t at, uint32_t floor) {
  vec_push(machine->tree->heap, &machine->retries, (Retry){pc, at, floor});
}

static inline bool tried_before(Backtracker *machine, uint32_t fork, uint32_t at) {
  if (LIKELY(!machine->tried)) return false;
  uint64_t bit = (uint64_t)(at - machine->start) * machine->program->fork_count + fork;
  uint8_t mask = (uint8_t)(1 << (bit & 7));
  bool before = machine->tried[bit >> 3] & mask;
  machine->tried[bit >> 3] |= mask;
  return before;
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

static uint32_t run_star(Backtracker *machine, Instruction star, uint32_t at) {
  const CharSet *set = &machine->tree->sets.items[star.argument];
  uint32_t first = at;
  if (machine->tried) {
    for (uint32_t size; (size = size_if_in(machine, set, at)); at += size) {
      if (tried_before(machine, star.fork, at + size)) break;
    }
  } else {
    for (uint32_t size; (size = size_if_in(machine, set, at));) at += size;
  }
  machine->steps_left -= (at - first) / 2;
  work_spend((at - first) / 8);
  return at;
}

static bool match_backref(Backtracker *machine, uint32_t group, uint32_t *at) {
  const uint32_t *bounds = &machine->slots[2 * (size_t)group];
  if (bounds[0] == UNSET || bounds[1] == UNSET || bounds[1] < bounds[0]) return false;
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
  if (machine->best[1] == UNSET || at > machine->best[1]) {
    for (uint32_t i = 2; i < machine->program->slot_count; i++)
      machine->best[i] = machine->slots[i];
    machine->best[0] = machine->start;
    machine->best[1] = at;
  }
  return machine->goal == GOAL_ANY || at == machine->end;
}

// Takes the latest way not yet tried. False if there is none.
static inline bool retreat(Backtracker *machine, uint32_t *pc, uint32_t *at) {
  for (; machine->retries.count; machine->retries.count--) {
    Retry *retry = &vec_last(&machine->retries);
    if (retry->pc == RESTORE) {
      machine->slots[retry->floor] = retry->at;
      continue;
    }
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
  const Instruction *code = machine->program->code.items;
  for (uint32_t i = 0; i < machine->program->slot_count; i++) machine->slots[i] = UNSET;
  machine->best[1] = UNSET;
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
      if (tried_before(machine, instruction.fork, at)) break;
      uint32_t floor = at;
      at = run_star(machine, instruction, at);
      if (at == floor) continue;
      push(machine, pc, at, floor);
      break;
    }
    case OP_SPLIT:
      if (tried_before(machine, instruction.fork, at)) break;
      push(machine, argument, at, at);
      continue;
    case OP_SPLIT_LAZY:
      if (tried_before(machine, instruction.fork, at)) break;
      push(machine, pc, at, at);
      pc = argument;
      continue;
    case OP_JUMP: pc = argument; continue;
    case OP_SAVE:
      push(machine, RESTORE, machine->slots[argument], argument);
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
    case OP_MATCH:
      if (note_match(machine, at)) return REGEX_MATCH;
      break;
    }
    if (machine->steps_left < 0 || work_interrupted(1)) return REGEX_FAILED;
    if (!retreat(machine, &pc, &at))
      return machine->best[1] == UNSET ? REGEX_NO_MATCH : REGEX_MATCH;
  }
}

static void copy_spans(const Backtracker *machine, RegexSpan *spans, size_t count) {
  for (size_t i = 0; i < count; i++) {
    bool is_set = i <= machine->tree->group_count && machine->best[2 * i + 1] != UNSET;
    spans[i] = is_set ? (RegexSpan){machine->best[2 * i], machine->best[2 * i + 1]}
                      : (RegexSpan){REGEX_UNSET, REGEX_UNSET};
  }
}

RegexResult backtrack_groups(Backtracker *machine, Str text, RegexSpan *spans, size_t count) {
  machine->text = text;
  machine->goal = GOAL_END;
  machine->start = (uint32_t)spans[0].start;
  machine->end = (uint32_t)spans[0].end;
  int64_t places = machine->end - machine->start + 1;
  // Most patterns find their way almost at once, and need no record of what was tried.
  machine->steps_left = 32 * places + 256;
  RegexResult result = machine->tree->has_empty_loops ? REGEX_FAILED : attempt(machine);
  if (result == REGEX_FAILED) {
    Heap *heap = machine->tree->heap;
    machine->tried =
        heap_zalloc(heap, size_of((uint64_t)places * machine->program->fork_count / 8 + 1));
    machine->steps_left = INT64_MAX;
    result = attempt(machine);
    heap_free(heap, machine->tried);
    machine->tried = NULL;
  }
  if (result == REGEX_MATCH) copy_spans(machine, spans, count);
  return result;
}

RegexResult backtrack_search(Backtracker *machine, Str text, size_t from, RegexSpan *spans,
                             size_t count) {
  machine->text = text;
  machine->goal = count ? GOAL_LONGEST : GOAL_ANY;
  machine->end = (uint32_t)text.len;
  machine->steps_left = BACKREF_STEPS_MAX + 100 * (int64_t)text.len;
  for (uint32_t code;; from += tree_decode(machine->tree, str_drop(text, from), &code)) {
    machine->start = (uint32_t)from;
    RegexResult result = attempt(machine);
    if (result == REGEX_MATCH) copy_spans(machine, spans, count);
    if (result != REGEX_NO_MATCH || from == text.len) return result;
  }
}
