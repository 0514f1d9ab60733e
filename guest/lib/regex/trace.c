#include "lib/regex/trace.h"

#include "lib/base/work.h"

enum { BRANCH_FIRST = 1, BRANCH_SECOND = 2, BRANCH_BOTH = 3 };
// glibc can repeat a loop that matches nothing for ever. Once a fork has been reached this often at
// one offset, its two branches are taken alternately, so that the walk gets out.
enum { REPEATS_MAX = 8 };

// When the forward walk last ran an instruction.
typedef struct {
  uint32_t offset;  // the offset in the text plus one, or 0 if it never did
  uint32_t repeats; // how many times it had already run at that offset
} LastRun;

typedef struct {
  const Program *program;
  const Tree *tree;
  Str text;
  RegexSpan match;
  // Two bits for each fork at each offset, set for the branches that can reach the match's end.
  uint8_t *branches;
  // For each instruction: whether it can reach the end from this offset, and from the next one.
  bool *viable, *viable_next;
  LastRun *last_runs;
  uint32_t *slots, *saved_slots; // the groups now, and after the last group that was not empty
} Tracer;

static uint64_t bit_of(const Tracer *tracer, size_t at, Instruction fork) {
  return 2 * ((uint64_t)(at - tracer->match.start) * tracer->program->fork_count + fork.fork);
}

// Which branches of an instruction can reach the match's end from `at`, where the character is
// `code`. An instruction that does not fork has only a first branch.
static unsigned viable_branches(const Tracer *tracer, uint32_t pc, size_t at, uint32_t code) {
  const Tree *tree = tracer->tree;
  const bool *here = tracer->viable;
  uint32_t argument = tracer->program->code.items[pc].argument;
  switch ((Op)tracer->program->code.items[pc].op) {
  case OP_SET: return tracer->viable_next[pc + 1] && charset_has(&tree->sets.items[argument], code);
  case OP_STAR:
    return (tracer->viable_next[pc] && charset_has(&tree->sets.items[argument], code)) |
           here[pc + 1] * BRANCH_SECOND;
  case OP_SPLIT: return here[pc + 1] | here[argument] * BRANCH_SECOND;
  case OP_SPLIT_LAZY: return here[argument] | here[pc + 1] * BRANCH_SECOND;
  case OP_JUMP: return here[argument];
  case OP_ASSERT:
    return here[pc + 1] && assertion_holds(argument, tree_side_before(tree, tracer->text, at),
                                           tree_side_after(tree, tracer->text, at));
  case OP_MATCH: return at == tracer->match.end;
  default: return here[pc + 1];
  }
}

static bool mark_viable_at(Tracer *tracer, size_t at, uint32_t code) {
  size_t count = tracer->program->code.count;
  memset(tracer->viable, false, count);
  // Instructions are visited from the last, but a loop ends in a jump to an earlier one. So the
  // pass
  // is repeated until no further fork is found to reach the end.
  for (bool changed = true; changed;) {
    if (work_interrupted((uint32_t)count / 2)) return false;
    changed = false;
    for (uint32_t pc = (uint32_t)count; pc-- > 0;) {
      unsigned branches = viable_branches(tracer, pc, at, code);
      if (!branches) continue;
      Instruction instruction = tracer->program->code.items[pc];
      if (op_forks(instruction.op)) {
        uint64_t bit = bit_of(tracer, at, instruction);
        tracer->branches[bit / 8] |= (uint8_t)(branches << bit % 8);
        changed |= !tracer->viable[pc] && instruction.op != OP_STAR;
      }
      tracer->viable[pc] = true;
    }
  }
  memcpy(tracer->viable_next, tracer->viable, count);
  return true;
}

// The backward pass. False when interrupted.
static bool mark_viable(Tracer *tracer) {
  Str matched = regex_text(tracer->text, tracer->match);
  for (uint32_t code = 0; mark_viable_at(tracer, tracer->match.start + matched.len, code);) {
    if (matched.len == 0) return true;
    matched.len -= tree_decode_before(tracer->tree, matched, matched.len, &code);
  }
  return false;
}

// Records where a group starts or ends. As in glibc, when an optional group that has matched before
// now matches nothing, all groups get their earlier values back.
static void save(Tracer *tracer, Instruction instruction, uint32_t at) {
  uint32_t slot = instruction.argument, *slots = tracer->slots;
  size_t size = tracer->program->slot_count * sizeof *slots;
  slots[slot] = at;
  if (slot % 2 == 0 || tracer->program->kind != PROGRAM_LIKE_GLIBC) return;
  work_spend((uint32_t)size / 256);
  if (slots[slot - 1] < at) {
    memcpy(tracer->saved_slots, slots, size);
  } else if (instruction.op == OP_SAVE_OPTIONAL && tracer->saved_slots[slot - 1] != SLOT_UNSET) {
    memcpy(slots, tracer->saved_slots, size);
  }
}

// Picks a branch that reaches the end. The first is preferred, unless it has already run at this
// offset, which means that a loop matched nothing.
static uint32_t choose(const Tracer *tracer, uint32_t pc, uint32_t at, unsigned branches) {
  Instruction split = tracer->program->code.items[pc];
  uint32_t first = split.op == OP_SPLIT ? pc + 1 : split.argument;
  uint32_t second = split.op == OP_SPLIT ? split.argument : pc + 1;
  if (branches != BRANCH_BOTH) return branches == BRANCH_FIRST ? first : second;
  uint32_t repeats = tracer->last_runs[pc].repeats;
  bool is_empty_loop =
      tracer->last_runs[first].offset == at + 1 && (repeats < REPEATS_MAX || repeats % 2);
  return is_empty_loop ? second : first;
}

// The forward pass. False when interrupted.
static bool walk(Tracer *tracer) {
  Str matched = str_take(tracer->text, tracer->match.end);
  for (uint32_t pc = 0, at = (uint32_t)tracer->match.start, code; !work_interrupted(1);) {
    LastRun *last = &tracer->last_runs[pc];
    *last = (LastRun){at + 1, last->offset == at + 1 ? last->repeats + 1 : 0};
    Instruction instruction = tracer->program->code.items[pc];
    uint64_t bit = bit_of(tracer, at, instruction);
    unsigned branches = tracer->branches[bit / 8] >> bit % 8 & BRANCH_BOTH;
    Op op = instruction.op;
    if (op == OP_MATCH) return true;
    if (op == OP_SAVE || op == OP_SAVE_OPTIONAL) save(tracer, instruction, at);
    bool stays = op == OP_STAR && (branches & BRANCH_FIRST);
    if (op == OP_SET || stays)
      at += (uint32_t)tree_decode(tracer->tree, str_drop(matched, at), &code);
    if (op == OP_SPLIT || op == OP_SPLIT_LAZY)
      pc = choose(tracer, pc, at, branches);
    else
      pc = op == OP_JUMP ? instruction.argument : pc + !stays;
  }
  return false;
}

bool trace_match(const Program *program, Str text, RegexSpan match, uint32_t *slots) {
  Heap *heap = program->tree->heap;
  size_t count = program->code.count;
  uint64_t forks = (uint64_t)(match.end - match.start + 1) * program->fork_count;
  Tracer tracer = {.program = program,
                   .tree = program->tree,
                   .text = text,
                   .match = match,
                   .branches = heap_zalloc(heap, size_of(forks / 4 + 1)),
                   .viable = HEAP_ARRAY(heap, bool, 2 * count),
                   .last_runs = HEAP_ARRAY(heap, LastRun, count),
                   .slots = slots,
                   .saved_slots = HEAP_ARRAY(heap, uint32_t, program->slot_count)};
  tracer.viable_next = tracer.viable + count;
  for (uint32_t i = 0; i < program->slot_count; i++) slots[i] = tracer.saved_slots[i] = SLOT_UNSET;
  bool done = mark_viable(&tracer) && walk(&tracer);
  void *blocks[] = {tracer.branches, tracer.viable, tracer.last_runs, tracer.saved_slots};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) heap_free(heap, blocks[i]);
  return done;
}
