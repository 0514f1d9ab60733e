// The way back: bases and the mark, rolling back, copies and checkpoints.
#include "machine/private.h"

// A new base is taken when replaying would cost more than this, and more than a few copies.
enum { REPLAY_MICROSECONDS = 200 * 1000, BYTES_COPIED_PER_MICROSECOND = 1000 };
// How many times longer than the first time it may take, on a machine that has become busy.
enum { REPLAY_SLOWER_MOST = 20 };
// A new base is also taken for a journal larger than this, and than the memory.
enum { JOURNAL_BYTES = 1 << 20 };

void base_release(Base *base) {
  if (!base || !count_down(&base->holders)) return;
  if (base->is_in_file)
    os_scratch_free(base->snapshot.data, base->snapshot.cap);
  else
    text_free(&base->snapshot);
  machine_free(base->copy);
  free(base);
}

static void set_base(Machine *machine, Base base) {
  if (!machine->base) machine->base = NEW(Base);
  *machine->base = base;
  machine->has_new_base = true;
  machine->checkpointed = 0;
}

static void drop_base(Machine *machine) {
  base_release(machine->base);
  machine->base = NULL;
}

// Gives the machine an empty base with room for that many bytes, which it shares with no other. A
// large one goes to a scratch file if it can, or the process would hold all of the guest twice.
// False, with nothing changed, if the system has no room for it.
static bool renew_base(Machine *machine, size_t size) {
  Base *base = machine->base;
  char *file = size > machine_allowance(machine) / 5 * 3 ? os_scratch_new(size + 1) : NULL;
  // Filling the old one's pages again is far quicker than faulting in new ones.
  bool is_reused = !file && base && base->holders == 1 && !base->is_in_file && !base->copy;
  Text room = is_reused ? (Text){base->snapshot.data, 0, base->snapshot.cap}
                        : (Text){file, 0, file ? size + 1 : 0};
  if (!text_try_reserve(&room, size)) return false;
  if (!is_reused) drop_base(machine);
  set_base(machine, (Base){1, room, file != NULL});
  return true;
}

static bool copy_base(Machine *machine, AmlaBytes snapshot) {
  if (!renew_base(machine, snapshot.size)) return false;
  Base *base = machine->base;
  text_bytes(&base->snapshot, snapshot);
  if (base->is_in_file) os_scratch_evict(base->snapshot.data, snapshot.size);
  return true;
}

// NULL if there is no memory for it.
static Machine *new_copy(const Machine *machine, bool at_mark) {
  MachineOptions options = {machine->options.engine, machine->options.memory_limit};
  Machine *copy = machine_new(&options, &(AmlaError){0});
  if (copy && machine_copy_state(copy, machine, at_mark)) return copy;
  machine_free(copy);
  return NULL;
}

static size_t unshared_size(const Machine *machine) {
  return machine_snapshot_size(machine) - snapshot_shared_size(machine);
}

static bool shares_most(const Machine *machine) {
  return unshared_size(machine) < machine_snapshot_size(machine) / 3;
}

static void set_copy_as_base(Machine *machine, Machine *copy) {
  drop_base(machine);
  set_base(machine, (Base){1, .copy = copy, .copy_size = unshared_size(copy)});
}

static bool take_copy_as_base(Machine *machine) {
  Machine *copy = shares_most(machine) ? new_copy(machine, false) : NULL;
  if (copy) set_copy_as_base(machine, copy);
  return copy != NULL;
}

static void restart_journal(Machine *machine) {
  if (!machine->options.keeps_all) text_clear(&machine->journal);
  machine->base_at = machine->mark = machine->journal.size;
  machine->replay_cost = machine->cost_at_mark = 0;
  machine->overflowed = false;
}

static bool take_base(Machine *machine) {
  bool is_copy = take_copy_as_base(machine);
  if (!is_copy && !renew_base(machine, snapshot_size_most(machine))) return false;
  // The journal goes first, so that the two are never held at once.
  restart_journal(machine);
  if (!is_copy) snapshot_write(machine, &machine->base->snapshot, machine->base->is_in_file);
  return true;
}

static bool needs_base(const Machine *machine) {
  size_t grown = machine_snapshot_size(machine), journal = machine->journal.size - machine->base_at;
  // A fifth of the allowance is always left for the next run's journal.
  bool is_crowded =
      !machine->options.keeps_all && machine_kept(machine) > machine_allowance(machine) / 5 * 4;
  return machine->overflowed ||
         (journal > JOURNAL_BYTES && (is_crowded || journal > grown + grown / 4)) ||
         machine->replay_cost >
             (int64_t)MAX(REPLAY_MICROSECONDS, grown / BYTES_COPIED_PER_MICROSECOND);
}

bool machine_mark(Machine *machine) {
  if (machine->fault) return true;
  snapshot_upgrade(machine);
  if (needs_base(machine) && !take_base(machine) && machine->overflowed) return false;
  machine->mark = machine->journal.size;
  machine->cost_at_mark = machine->replay_cost;
  machine->clock_offset = 0;
  return true;
}

// In a run, the state at the mark has to be computed again. The journal keeps what has come since.
static void take_base_at_mark(Machine *machine) {
  AmlaBytes since = machine_journal_since_mark(machine);
  Text journal = {0};
  Machine *copy = text_try_reserve(&journal, since.size) ? new_copy(machine, true) : NULL;
  if (copy) snapshot_share(copy);
  if (!copy || unshared_size(copy) > machine_kept(machine)) {
    machine_free(copy);
    text_free(&journal);
    return;
  }
  set_copy_as_base(machine, copy);
  text_bytes(&journal, since);
  text_free(&machine->journal);
  machine->journal = journal;
  machine->base_at = machine->mark = 0;
  machine->replay_cost -= machine->cost_at_mark;
  machine->cost_at_mark = 0;
}

// With shared pages as its base, it needs no other copy of what they hold, such as the journal has
// of a file from the host, and a roll-back goes on sharing them.
void machine_share_pages(Machine *machine) {
  if (machine->fault) return;
  bool has_moved = snapshot_share(machine);
  bool is_long = machine->mark - machine->base_at > JOURNAL_BYTES;
  if (machine->mark == machine->journal.size && !machine->overflowed) {
    if ((has_moved || is_long) && take_copy_as_base(machine)) restart_journal(machine);
  } else if (is_long && !machine->options.keeps_all && shares_most(machine)) {
    take_base_at_mark(machine);
  }
}

static bool restore_base(Machine *machine, const Base *base) {
  return base->copy ? snapshot_copy(machine, base->copy)
                    : snapshot_restore(machine, text_view(&base->snapshot), base->is_in_file);
}

static bool replay_to_mark(Machine *machine, const Machine *source) {
  if (source->base && !restore_base(machine, source->base)) return false;
  Fields events = {text_view(&source->journal).data + source->base_at,
                   source->mark - source->base_at, false};
  for (Event event; journal_read(&events, &event);)
    if (event.tag == EVENT_MESSAGE && !machine_replay(machine, &event, &events)) return false;
  return true;
}

static bool count_tick(void *ticks_left) { return --*(int64_t *)ticks_left < 0; }

bool machine_roll_back(Machine *machine, AmlaError *error) {
  const MachineOptions *options = &machine->options;
  processes_free(machine, false);
  if (machine->kernel) instance_free(machine->kernel, false);
  machine->kernel =
      instance_new(engine_kernel(options->engine), &machine->owner, options->memory_limit, error);
  machine->fault = machine->kernel ? FAULT_NONE : FAULT_MEMORY;
  if (!machine->kernel) return false;
  machine->journal.size = machine->mark;
  machine->replay_cost = machine->cost_at_mark;
  machine->overflowed = false;
  // A subverted guest can tell a replay from the first time, by what is left on its stack.
  int64_t ticks_left =
      MESSAGE_TICKS + REPLAY_SLOWER_MOST * machine->cost_at_mark / ENGINE_TICK_MICROSECONDS;
  Watcher watcher = machine_watch(machine, (Watcher){&ticks_left, .is_overdue = count_tick});
  bool restored = replay_to_mark(machine, machine);
  machine_watch(machine, watcher);
  if (!restored) machine_fail(machine, FAULT_CRASH);
  return restored || fail(error, AMLA_ERROR_ENGINE, "the sandbox could not be rebuilt");
}

bool machine_copy_state(Machine *machine, const Machine *original, bool at_mark) {
  text_bytes(&machine->programs, text_view(&original->programs));
  return at_mark ? replay_to_mark(machine, original) : snapshot_copy(machine, original);
}

bool machine_copy(Machine *machine, const Machine *original) {
  if (original->options.memory_limit > machine->options.memory_limit) {
    machine_set_memory_limit(machine, original->options.memory_limit);
    if (!machine_roll_back(machine, &(AmlaError){0})) return false;
  }
  if (!text_try_reserve(&machine->journal, original->journal.size)) return false;
  text_bytes(&machine->journal, text_view(&original->journal));
  machine->base = original->base;
  if (machine->base) count_up(&machine->base->holders);
  machine->has_new_base = machine->base != NULL;
  machine->base_at = original->base_at;
  machine->mark = original->mark;
  machine->overflowed = original->overflowed;
  machine->replay_cost = original->replay_cost;
  machine->cost_at_mark = original->cost_at_mark;
  machine->clock_offset = original->clock_offset;
  return machine_copy_state(machine, original, false);
}

bool machine_load_snapshot(Machine *machine, AmlaBytes snapshot) {
  if (!snapshot_restore(machine, snapshot, false) || !copy_base(machine, snapshot)) return false;
  if (machine->options.keeps_all)
    machine_note(machine,
                 &(Event){EVENT_IMAGE, .value = machine_build(machine), .bytes = snapshot});
  machine->base_at = machine->mark = machine->journal.size;
  return true;
}

bool machine_has_changed(const Machine *machine) {
  return machine->has_new_base || machine->checkpointed != machine->mark;
}

static void write_base(Text *out, const Base *base) {
  Text written = {0};
  if (base->copy) snapshot_write(base->copy, &written, false);
  text_field(out, text_view(base->copy ? &written : &base->snapshot));
  text_free(&written);
}

// A part is u64 memory limit, u64 cost, u32 where the base lies in the journal, bytes a new base or
// nothing, and bytes more of the journal.
bool machine_checkpoint(Machine *machine, Text *out) {
  bool is_whole = !machine->checkpointed && (machine->has_new_base || !machine->base);
  text_u64(out, machine->options.memory_limit);
  text_u64(out, (uint64_t)machine->cost_at_mark);
  text_u32(out, (uint32_t)machine->base_at);
  if (machine->has_new_base)
    write_base(out, machine->base);
  else
    text_field(out, BYTES(""));
  text_field(out, (AmlaBytes){machine_journal(machine).data + machine->checkpointed,
                              machine->mark - machine->checkpointed});
  machine->checkpointed = machine->mark;
  machine->has_new_base = false;
  return is_whole;
}

bool machine_restore(Machine *machine, Fields *parts) {
  machine->options.memory_limit = fields_u64(parts);
  machine->cost_at_mark = (int64_t)fields_u64(parts);
  machine->base_at = fields_u32(parts);
  AmlaBytes base = fields_next(parts);
  if (base.size && !copy_base(machine, base)) return false;
  text_bytes(&machine->journal, fields_next(parts));
  machine->checkpointed = machine->mark = machine->journal.size;
  machine->has_new_base = false;
  return !parts->broken && machine->base_at <= machine->mark;
}
