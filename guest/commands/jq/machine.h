// Runs a compiled program on one input at a time. It keeps nothing on the C stack, so it can pause
// anywhere.
#pragma once

#include "commands/jq/program.h"

typedef struct {
  Value value;
  uint32_t forks; // how many there were when it was set
} Slot;

typedef struct {
  const Function *function;
  struct Frame *outer;
} Closure;

// Counted: forks, the frames that it called and closures hold it. Its closures follow its slots.
typedef struct Frame {
  uint32_t refs;
  const Function *function;
  struct Frame *outer, *caller; // where the function was defined, and where it returns to
  Instruction *return_to;
  struct Frame *next_dead;
  Slot slots[];
} Frame;

// What it means to come back here depends on the instruction that made it.
typedef struct {
  Value value, trail;
  Frame *frame;
  Instruction *maker;
  uint32_t index;
} Fork;

typedef struct {
  Jq *jq;
  const Function *program;
  Frame *root;
  VEC(Fork) forks;
  uint32_t frame_count, label_count;
  // While a path is tracked: [the trail so far, the latest key, the value there]. Otherwise null.
  Value trail;

  // Where to go on after a pause. Without `next`, it backtracks.
  Value current;
  Frame *frame;
  Instruction *next;
} Machine;

typedef enum {
  RUN_OUTPUT, // the result is `current`, which stays the machine's
  RUN_DONE,
  RUN_FAILED, // see `jq->error` and `jq->halted`
  RUN_PAUSED,
  RUN_WAITING // for input
} RunResult;

void jq_machine_init(Machine *machine, Jq *jq, const Function *program);
// Takes `input`.
void jq_machine_start(Machine *machine, Value input);
RunResult jq_machine_run(Machine *machine);

// For machine.c: frames, and the instructions that are not among the hottest. Those that give a
// value give JQ_NONE on failure.
Frame *jq_frame_call(Machine *machine, Frame *frame, Instruction *call);
void jq_frame_destroy(Machine *machine, Frame *frame);
// Takes the result of a step, adds it to the trail, and gives it back.
Value jq_trail_step(Machine *machine, Value key, Value result);
Value jq_trail_index(Machine *machine, Value target, Value key, bool is_optional);
Value jq_trail_get_path(Machine *machine, Value target, Value path);
// Whether `value` is what the trail leads to. Anything else is not part of the input.
static inline bool trail_leads_to(Value trail, Value value) {
  return as_array(trail)->items[2] == value;
}
Value jq_trail_path(Machine *machine, Value result);

static inline Frame *frame_out(Frame *frame, uint32_t hops) {
  while (hops-- > 0) frame = frame->outer;
  return frame;
}
// The slot's value: moved out if no fork could need it again.
static inline Value slot_take(const Machine *machine, Slot *slot) {
  return slot->forks == machine->forks.count ? jq_move(&slot->value) : jq_retain(slot->value);
}
