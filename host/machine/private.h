// What the parts of the machine share.
#pragma once

#include "abi/process.h"
#include "base/os.h"
#include "machine/machine.h"

// A snapshot or, so as not to copy the pages that forks share, a machine that is never run.
typedef struct {
  Count holders;
  Text snapshot;
  bool is_in_file; // its memory is a scratch file, and must not grow
  Machine *copy;
  size_t copy_size; // what that does not share
} Base;

typedef struct {
  Instance *instance; // NULL if the number is free
  size_t added;       // to its image, when last looked at
  bool is_stepping, has_ended;
} Process;

struct Machine {
  Owner owner;
  MachineOptions options;
  Fault fault;

  Instance *kernel;   // NULL only with a fault
  Process *processes; // AMLA_PROCESSES_MAX of them, or NULL if there has been none
  Process *current;   // the innermost in a step
  uint64_t added;     // by all of them together
  uint64_t withheld;  // of the memory limit, for now
  Text programs;      // a Module * for each that it has used

  Base *base; // or NULL
  Text journal;
  size_t base_at, mark;
  bool overflowed;
  int64_t replay_cost;  // microseconds of computing since the base
  int64_t cost_at_mark; // the same, at the mark
  int64_t clock_offset, finished_at;
  // How much of the journal is in checkpoints, and whether the base is not.
  size_t checkpointed;
  bool has_new_base;

  // The message being handled.
  uint64_t clock_reads, checks, clock_ticks;
  int ticks;
  bool stopped;
  Fields *replayed; // where imports get their values, or NULL if from the world
  Event next;       // the first of `replayed`, already taken off it; its tag is 0 if none
};

// NULL unless all of it is in the instance's memory. See instance_view.
static inline char *checked_view(Instance *instance, uint32_t address, uint32_t size) {
  if ((uint64_t)address + size > instance_size(instance)) return NULL;
  return instance_view(instance, address, size);
}

// What the base and the journal may take together. A recording's journal has only its own limit.
static inline uint64_t machine_allowance(const Machine *machine) {
  return MAX(machine->options.memory_limit / 8 * 5, 320 << 20);
}
// What they do take.
static inline uint64_t machine_kept(const Machine *machine) {
  const Base *base = machine->base;
  return machine->journal.size +
         (base && !base->is_in_file ? base->snapshot.size + base->copy_size : 0);
}
// What the kernel and its processes may have now.
static inline uint64_t machine_room(const Machine *machine) {
  return machine->options.memory_limit - machine->withheld;
}
static inline void machine_limit_kernel(Machine *machine) {
  uint64_t room = machine_room(machine);
  if (machine->kernel) instance_set_limit(machine->kernel, room - MIN(room, machine->added));
}

// inputs.c

// Begins an event. False if there is no room: a run can do without its journal, unless it is
// recorded or saved.
bool inputs_record(Machine *machine, EventTag tag, uint64_t at, uint64_t value, size_t size);
// In a replay, moves on to the message's next input.
void inputs_advance(Machine *machine);
// The imports of abi.h.
Fault inputs_import(Machine *machine, Import import, const uint32_t *arguments, uint64_t *result);

// processes.c

// The imports of process.h.
Fault processes_import(Machine *machine, Import import, const uint32_t *arguments,
                       uint64_t *result);
// NULL if it is not installed.
Module *processes_find_program(Machine *machine, AmlaBytes name);
// Gives the number, which is free, an instance. NULL if there is no memory for one.
Process *processes_start(Machine *machine, uint32_t number, Module *program);
// Notes how far it has grown. False if the machine is then past its limit.
bool processes_count_memory(Machine *machine, Process *process);
void processes_free(Machine *machine, bool sound);

// snapshot.c

// No snapshot of the present state is larger.
size_t snapshot_size_most(const Machine *machine);
void snapshot_write(const Machine *machine, Text *out, bool is_in_file);
// Both fill new instances, and are false if they do not fit, or the snapshot is damaged.
bool snapshot_restore(Machine *machine, AmlaBytes snapshot, bool is_in_file);
bool snapshot_copy(Machine *machine, const Machine *original);
// instance_share and instance_shared_size, over all its instances.
bool snapshot_share(Machine *machine);
size_t snapshot_shared_size(const Machine *machine);
// Moves each memory to an instance with better code, where there is one by now.
void snapshot_upgrade(Machine *machine);

// recovery.c

void base_release(Base *base);
