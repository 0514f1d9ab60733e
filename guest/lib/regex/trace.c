#include "lib/regex/trace.h"

#include "lib/base/work.h"

enum { WAY_FIRST = 1, WAY_SECOND = 2, WAY_BOTH = 3 };
// glibc can go round an empty loop for ever. After this many turns we take each way by turns.
enum { TURNS_MAX = 8 };

typedef struct {
  uint32_t place; // of the latest visit, plus one
  uint32_t turns; // how many there were at that place
} Visit;

typedef struct {
  const Program *program;
  const Tree *tree;
  Str text;
  RegexSpan match;
  uint8_t *ways; // two bits for each fork at each place: which of its ways lead to the end
  bool *leads_on, *led_on; // by instruction: whether it does, from this place and from the next
  Visit *visits;
  uint32_t *slots, *settled; // now, and when a group last took something
} Tracer;

static uint64_t bit_of(const Tracer *tracer, size_t at, Instruction fork) {
  return 2 * ((uint64_t)(at - tracer->match.start) * tracer->program->fork_count + fork.fork);
}

// `code` is the character at `at`.
static unsigned open_ways(const Tracer *tracer, uint32_t pc, size_t at, uint32_t code) {
  const Tree *tree = tracer->tree;
  const bool *here = tracer->leads_on;
  uint32_t argument = tracer->program->code.items[pc].argument;
  switch ((Op)tracer->program->code.items[pc].op) {
  case OP_SET: return tracer->led_on[pc + 1] && charset_has(&tree->sets.items[argument], code);
  case OP_STAR:
    return (tracer->led_on[pc] && charset_has(&tree->sets.items[argument], code)) |
           here[pc + 1] * WAY_SECOND;
  case OP_SPLIT: return here[pc + 1] | here[argument] * WAY_SECOND;
  case OP_SPLIT_LAZY: return here[argument] | here[pc + 1] * WAY_SECOND;
  case OP_JUMP: return here[argument];
  case OP_ASSERT:
    return here[pc + 1] && assertion_holds(argument, tree_side_before(tree, tracer->text, at),
                                           tree_side_after(tree, tracer->text, at));
  case OP_MATCH: return at == tracer->match.end;
  default: return here[pc + 1];
  }
}

static bool note_ways_at(Tracer *tracer, size_t at, uint32_t code) {
  size_t count = tracer->program->code.count;
  memset(tracer->leads_on, false, count);
  // A loop's jump goes back, so what is learnt of its start calls for another pass.
  for (bool learnt = true; learnt;) {
    if (work_interrupted((uint32_t)count / 2)) return false;
    learnt = false;
    for (uint32_t pc = (uint32_t)count; pc-- > 0;) {
      unsigned ways = open_ways(tracer, pc, at, code);
      if (!ways) continue;
      Instruction instruction = tracer->program->code.items[pc];
      if (op_forks(instruction.op)) {
        uint64_t bit = bit_of(tracer, at, instruction);
        tracer->ways[bit / 8] |= (uint8_t)(ways << bit % 8);
        learnt |= !tracer->leads_on[pc] && instruction.op != OP_STAR;
      }
      tracer->leads_on[pc] = true;
    }
  }
  memcpy(tracer->led_on, tracer->leads_on, count);
  return true;
}

static bool note_ways(Tracer *tracer) {
  Str matched = regex_text(tracer->text, tracer->match);
  for (uint32_t code = 0; note_ways_at(tracer, tracer->match.start + matched.len, code);) {
    if (matched.len == 0) return true;
    matched.len -= tree_decode_before(tracer->tree, matched, matched.len, &code);
  }
  return false;
}

// An optional group that takes nothing leaves the groups as they were, if it has matched before.
static void save(Tracer *tracer, Instruction instruction, uint32_t at) {
  uint32_t slot = instruction.argument, *slots = tracer->slots;
  size_t size = tracer->program->slot_count * sizeof *slots;
  slots[slot] = at;
  if (slot % 2 == 0 || tracer->program->kind != PROGRAM_LIKE_GLIBC) return;
  work_spend((uint32_t)size / 256);
  if (slots[slot - 1] < at) {
    memcpy(tracer->settled, slots, size);
  } else if (instruction.op == OP_SAVE_OPTIONAL && tracer->settled[slot - 1] != SLOT_UNSET) {
    memcpy(slots, tracer->settled, size);
  }
}

// Takes the first way that is open, unless that has been gone down at this place already.
static uint32_t choose(const Tracer *tracer, uint32_t pc, uint32_t at, unsigned ways) {
  Instruction split = tracer->program->code.items[pc];
  uint32_t first = split.op == OP_SPLIT ? pc + 1 : split.argument;
  uint32_t second = split.op == OP_SPLIT ? split.argument : pc + 1;
  if (ways != WAY_BOTH) return ways == WAY_FIRST ? first : second;
  uint32_t turns = tracer->visits[pc].turns;
  bool stale = tracer->visits[first].place == at + 1 && (turns < TURNS_MAX || turns % 2);
  return stale ? second : first;
}

static bool walk(Tracer *tracer) {
  Str matched = str_take(tracer->text, tracer->match.end);
  for (uint32_t pc = 0, at = (uint32_t)tracer->match.start, code; !work_interrupted(1);) {
    Visit *visit = &tracer->visits[pc];
    *visit = (Visit){at + 1, visit->place == at + 1 ? visit->turns + 1 : 0};
    Instruction instruction = tracer->program->code.items[pc];
    uint64_t bit = bit_of(tracer, at, instruction);
    unsigned ways = tracer->ways[bit / 8] >> bit % 8 & WAY_BOTH;
    Op op = instruction.op;
    if (op == OP_MATCH) return true;
    if (op == OP_SAVE || op == OP_SAVE_OPTIONAL) save(tracer, instruction, at);
    bool stays = op == OP_STAR && (ways & WAY_FIRST);
    if (op == OP_SET || stays)
      at += (uint32_t)tree_decode(tracer->tree, str_drop(matched, at), &code);
    if (op == OP_SPLIT || op == OP_SPLIT_LAZY)
      pc = choose(tracer, pc, at, ways);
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
                   .ways = heap_zalloc(heap, size_of(forks / 4 + 1)),
                   .leads_on = HEAP_ARRAY(heap, bool, 2 * count),
                   .visits = HEAP_ARRAY(heap, Visit, count),
                   .slots = slots,
                   .settled = HEAP_ARRAY(heap, uint32_t, program->slot_count)};
  tracer.led_on = tracer.leads_on + count;
  for (uint32_t i = 0; i < program->slot_count; i++) slots[i] = tracer.settled[i] = SLOT_UNSET;
  bool done = note_ways(&tracer) && walk(&tracer);
  void *blocks[] = {tracer.ways, tracer.leads_on, tracer.visits, tracer.settled};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) heap_free(heap, blocks[i]);
  return done;
}
