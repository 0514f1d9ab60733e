// The guest as a deterministic state machine: the instances of its kernel and its processes, the
// journal of their inputs, and the way back to an earlier state.
//
// The state is a base snapshot, or the ready image, and then the journal since. The journal up to
// the mark gives the state to roll back to.
#pragma once

#include "engine/engine.h"
#include "machine/journal.h"

typedef struct Machine Machine;

// The guest has these numbers on every system.
enum {
  LINUX_ENOENT = 2,
  LINUX_EIO = 5,
  LINUX_EAGAIN = 11,
  LINUX_ENOMEM = 12,
  LINUX_EFAULT = 14,
  LINUX_ENOSPC = 28
};

// Ticks of the engine that a guest gets to handle a message that runs no script.
enum { MESSAGE_TICKS = 100 };

// Whoever is interested in the guest while it runs. Each function may be NULL.
typedef struct {
  void *context;
  // These two return true to stop the run. In a replay, the journal decides that, and true from
  // the second abandons the guest.
  bool (*output)(void *context, uint32_t stream, AmlaBytes data);
  bool (*should_stop)(void *context);
  // True to abandon the guest where it is. With none, it has MESSAGE_TICKS.
  bool (*is_overdue)(void *context);
  // The guest was held up for this many microseconds, while a program was loaded.
  void (*excuse)(void *context, int64_t time);
} Watcher;

typedef struct {
  AmlaEngine *engine;
  uint64_t memory_limit, journal_limit;
  bool keeps_all;   // for a recording: none of the journal is ever dropped
  AmlaMounts files; // answers the guest's questions about mounts, if it has an `ask`
  Watcher watcher;
} MachineOptions;

Machine *machine_new(const MachineOptions *options, AmlaError *error);
// Accepts NULL.
void machine_free(Machine *machine);
// Returns the watcher that it had.
Watcher machine_watch(Machine *machine, Watcher watcher);
// Within one of the watcher's functions, runs a function on the thread's own stack.
void machine_call_outside(Machine *machine, void (*function)(void *), void *argument);
// A limit above the one that it was made with may take effect only at the next roll-back.
void machine_set_memory_limit(Machine *machine, uint64_t limit);
uint64_t machine_memory_limit(const Machine *machine);
// What counts toward that limit.
uint64_t machine_memory(const Machine *machine);
// The process's memory for a machine has a ceiling, somewhat above that limit. This is how much of
// it the guest, the base and the journal leave.
uint64_t machine_spare_memory(const Machine *machine);
// Its user holds this much of that. The guest may have less than its limit meanwhile.
void machine_share_memory(Machine *machine, uint64_t held);
// The bytes of its memory, base and journal.
size_t machine_size(const Machine *machine);

// After a fault, the machine is good for nothing until it is rolled back.
Fault machine_fault(const Machine *machine);
// Gives it one, unless it has one.
void machine_fail(Machine *machine, Fault fault);
bool machine_is_unused(const Machine *machine);

// Messages

typedef struct {
  uint32_t code;
  Fields fields; // in the guest's memory, until the next message
} Reply;

// Sends the parts as one message.
Fault machine_send(Machine *machine, AmlaMessage message, const AmlaBytes *parts, size_t count,
                   Reply *reply);
// Sends again the message `first`, just taken off `events`, with the inputs that follow it there.
// False unless the reply is the recorded one. Nothing is journaled.
bool machine_replay(Machine *machine, const Event *first, Fields *events);
// The steady clock when the latest message, other than AMLA_MSG_RESUME, had been handled.
int64_t machine_finished_at(const Machine *machine);
// How many ticks of the engine the latest message has taken, which costs no reading of the clock.
int machine_ticks(const Machine *machine);
// What the guest's clock says when the steady clock says `now`.
int64_t machine_clock(Machine *machine, int64_t now);

// The journal

AmlaBytes machine_journal(const Machine *machine);
AmlaBytes machine_journal_since_mark(const Machine *machine);
// Whether events since the mark are missing, for lack of room.
bool machine_has_overflowed(const Machine *machine);
// Adds an event if there is room, and otherwise overflows.
void machine_note(Machine *machine, const Event *event);
// Adds events whatever the limit. They have been played already, in `time` microseconds.
void machine_append(Machine *machine, AmlaBytes events, int64_t time);
// Adds an event that is no input, and that a roll-back then keeps. Whatever followed the mark goes.
void machine_append_at_mark(Machine *machine, const Event *event);

// Going back, and copying

// Makes the present the state to roll back to. The guest must be between runs. False if that needs
// a snapshot, and the system has no memory for one.
bool machine_mark(Machine *machine);
bool machine_roll_back(Machine *machine, AmlaError *error);

// Before a machine is copied: lets it and its copies share their pages, where that pays.
void machine_share_pages(Machine *machine);
// These two fill a machine that is unused, and return false if it has too little memory.
// The same state, journal and way back.
bool machine_copy(Machine *machine, const Machine *original);
// Only the state: the present one, or the one at the mark.
bool machine_copy_state(Machine *machine, const Machine *original, bool at_mark);

// The kernel's build, which is what a snapshot is stored under.
uint64_t machine_build(const Machine *machine);
// Each program that it has used, as bytes name and u64 build.
void machine_write_programs(const Machine *machine, Text *out);
// Whether each in such a list is installed in that build. Loads them.
bool machine_has_programs(Machine *machine, AmlaBytes programs);
// Whether its Python is the one with numpy and pandas.
bool machine_has_pandas(const Machine *machine);

// About how large one would be.
size_t machine_snapshot_size(const Machine *machine);
// False if the system has no memory for it.
bool machine_write_snapshot(const Machine *machine, Text *out);
// Whether its programs are installed in those builds, and its memories are within the limit.
bool machine_fits_snapshot(Machine *machine, AmlaBytes snapshot, uint64_t memory_limit);
// These two are false if it is damaged or does not fit. The first is for an unused machine, and
// makes it the state to roll back to. The second is for a replay, and only sets the memories.
bool machine_load_snapshot(Machine *machine, AmlaBytes snapshot);
bool machine_play_snapshot(Machine *machine, AmlaBytes snapshot);

// Whether the state at the mark has gained anything since the last checkpoint.
bool machine_has_changed(const Machine *machine);
// Adds that as a part. Returns true if it depends on no earlier one.
bool machine_checkpoint(Machine *machine, Text *out);
// Takes one such part off `parts`, into a machine that has had nothing else. After the last, a
// roll-back brings it to that state. False if it is damaged.
bool machine_restore(Machine *machine, Fields *parts);
