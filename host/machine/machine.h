// The guest as a deterministic state machine: an instance, the journal of its inputs, and the way
// back to an earlier state.
#pragma once

#include "base/os.h"
#include "engine/engine.h"
#include "machine/journal.h"

// Ticks of the engine that a guest gets to handle a message that runs no script.
enum { MESSAGE_TICKS = 100 };

// Whoever is interested in the guest while it runs.
typedef struct {
  void *context;
  // These two return true to stop the run. In a replay, the journal decides that, and true from
  // the second abandons the guest.
  bool (*output)(void *context, uint32_t stream, AmlaBytes data);
  bool (*should_stop)(void *context);
  // True to abandon the guest where it is.
  bool (*is_overdue)(void *context);
} Watcher;

typedef struct {
  Count holders;
  Text snapshot;
} Base;

typedef struct {
  uint32_t code;
  Fields fields; // in the guest's memory, until the next message
} Reply;

// The state is `base`, or the ready image if that is NULL, and then the journal from `base_at`.
// The journal up to `mark` gives the state to roll back to.
struct Machine {
  Instance *instance;
  Fault fault; // if set, the instance is good for nothing until it is rolled back
  uint64_t memory_limit;
  Watcher watcher;
  const AmlaMounts *mounts; // or NULL
  AmlaMounts declarations;  // answers about AMLA_TOOLS_FOLDER, if it has an `ask`

  Base *base;
  uint32_t bases_taken;
  Text journal;
  size_t base_at, mark;
  bool keeps_all; // for a recording: nothing before `base_at` is dropped
  uint64_t journal_limit;
  bool overflowed;      // events since `mark` are missing
  int64_t replay_cost;  // microseconds of computing since the base
  int64_t cost_at_mark; // the same, at the mark
  int64_t clock_offset, now;

  // The message being handled.
  uint64_t clock_reads, checks, ticks;
  int ticks_seen; // the engine's, not the clock's
  bool stopped;
  Fields *replayed; // where imports get their values, or NULL if from the world
  Event next;       // the first of `replayed`, already taken off it; its tag is 0 if none
};

bool machine_init(Machine *machine, uint64_t memory_limit, uint64_t journal_limit,
                  AmlaError *error);
void machine_destroy(Machine *machine);
// The bytes of its memory, base and journal.
size_t machine_size(const Machine *machine);

// Sends the parts as one message. Sets `now` to the steady clock when it has been handled.
Fault machine_send(Machine *machine, AmlaMessage message, const AmlaBytes *parts, size_t count,
                   Reply *reply);
// The microseconds that the latest message took, to the nearest tick, for no reading of the clock.
static inline int64_t machine_time_seen(const Machine *machine) {
  return (int64_t)machine->ticks_seen * ENGINE_TICK_MICROSECONDS;
}
// Makes the present the state to roll back to. The guest must be between runs.
void machine_mark(Machine *machine);
bool machine_roll_back(Machine *machine, AmlaError *error);

// These three fill a machine that has had no message, and return false if it has too little memory.
// The same state, journal and way back.
bool machine_copy(Machine *machine, const Machine *original);
// Only the state: the present one, or the one at the mark.
bool machine_copy_state(Machine *machine, const Machine *original, bool at_mark);
// Also false if the snapshot is damaged.
bool machine_restore(Machine *machine, AmlaBytes snapshot);

// Journals an event, if there is room. Otherwise sets `overflowed`.
void machine_note(Machine *machine, const Event *event);

// Sends again the message `first`, just taken off `events`, with the inputs that follow it there.
// `same` says whether the reply was the recorded one. Nothing is journaled.
Fault machine_replay(Machine *machine, const Event *first, Fields *events, Reply *reply,
                     bool *same);
