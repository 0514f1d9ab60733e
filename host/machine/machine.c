#include "machine/machine.h"

#include "agent/declarations.h"
#include "machine/snapshot.h"

// A new base is taken when replaying would cost more than this, and more than a few copies.
enum { REPLAY_MICROSECONDS = 200 * 1000, BYTES_COPIED_PER_MICROSECOND = 1000 };
// How many times longer than the first time it may take, on a machine that has become busy.
enum { REPLAY_SLOWER_MOST = 20 };
// A new base is also taken for a journal larger than this, and than the memory.
enum { JOURNAL_BYTES = 1 << 20 };
enum { LINUX_EIO = 5 };

bool machine_init(Machine *machine, uint64_t memory_limit, uint64_t journal_limit,
                  AmlaError *error) {
  *machine = (Machine){.memory_limit = memory_limit, .journal_limit = journal_limit};
  machine->instance = instance_new(machine, memory_limit, error);
  return machine->instance != NULL;
}

static void release_base(Base *base) {
  if (!base || !count_down(&base->holders)) return;
  text_free(&base->snapshot);
  free(base);
}

void machine_destroy(Machine *machine) {
  if (machine->instance) instance_free(machine->instance, !machine->fault);
  release_base(machine->base);
  text_free(&machine->journal);
}

// False if there is no room. A run can do without its journal, unless it is recorded or saved.
static bool record(Machine *machine, EventTag tag, uint64_t at, uint64_t value, size_t size) {
  size_t counted = machine->journal.size - (machine->keeps_all ? 0 : machine->mark);
  machine->overflowed |= counted + (uint64_t)size > machine->journal_limit;
  if (!machine->overflowed) journal_begin_event(&machine->journal, tag, at, value, size);
  return !machine->overflowed;
}

void machine_note(Machine *machine, const Event *event) {
  if (record(machine, event->tag, event->at, event->value, event->bytes.size))
    text_bytes(&machine->journal, event->bytes);
}

static void read_next(Machine *machine) {
  Fields rest = *machine->replayed;
  bool belongs = journal_read(&rest, &machine->next) && machine->next.tag >= EVENT_CLOCK &&
                 machine->next.tag <= EVENT_MOUNT;
  if (belongs)
    *machine->replayed = rest;
  else
    machine->next.tag = 0;
}

static int64_t read_clock(Machine *machine) {
  machine->clock_reads++;
  if (machine->replayed) {
    for (; machine->next.tag == EVENT_CLOCK && machine->next.at <= machine->clock_reads;
         read_next(machine))
      machine->ticks = (machine->next.at > 1 ? machine->ticks : 0) + machine->next.value;
  } else {
    if (!machine->clock_offset) machine->clock_offset = os_wall_clock() - os_steady_clock();
    uint64_t ticks = (uint64_t)(os_steady_clock() + machine->clock_offset) / TICK_MICROSECONDS;
    uint64_t before = machine->clock_reads > 1 ? machine->ticks : 0;
    if (ticks != before) record(machine, EVENT_CLOCK, machine->clock_reads, ticks - before, 0);
    machine->ticks = ticks;
  }
  return (int64_t)(machine->ticks * TICK_MICROSECONDS);
}

static bool note_check(Machine *machine, bool stop) {
  machine->checks++;
  if (machine->stopped) return true;
  if (machine->replayed) {
    machine->stopped = machine->next.tag == EVENT_STOP && machine->next.at <= machine->checks;
    if (machine->stopped) read_next(machine);
  } else if (stop) {
    machine->stopped = true;
    record(machine, EVENT_STOP, machine->checks, 0, 0);
  }
  return machine->stopped;
}

static bool is_in_guest(Machine *machine, uint32_t address, uint64_t size) {
  return address + size <= instance_size(machine->instance);
}

// NULL unless all of it is in the guest's memory. See instance_view.
static char *guest_bytes(Machine *machine, uint32_t address, uint32_t size) {
  if (!is_in_guest(machine, address, size)) return NULL;
  return instance_view(machine->instance, address, size);
}

static Fault fill_random(Machine *machine, uint32_t address, uint32_t size) {
  char *data = size <= AMLA_RANDOM_MAX ? guest_bytes(machine, address, size) : NULL;
  if (!data) return FAULT_CRASH;
  if (!machine->replayed) {
    os_random(data, size);
    instance_write(machine->instance, address, (AmlaBytes){data, size});
    machine_note(machine, &(Event){EVENT_RANDOM, .bytes = {data, size}});
    return FAULT_NONE;
  }
  if (machine->next.tag != EVENT_RANDOM || machine->next.bytes.size != size) return FAULT_CRASH;
  instance_write(machine->instance, address, machine->next.bytes);
  read_next(machine);
  return FAULT_NONE;
}

static Fault ask_mount(Machine *machine, const uint32_t *arguments, uint64_t *result) {
  AmlaBytes question = {guest_bytes(machine, arguments[0], arguments[1]), arguments[1]};
  char *answer = guest_bytes(machine, arguments[2], arguments[3]);
  uint32_t room = arguments[3];
  if (!question.data || !answer || room > INT32_MAX) return FAULT_CRASH;
  uint32_t hash = (uint32_t)bytes_hash(question, room);
  if (!machine->replayed) {
    bool is_declaration = machine->declarations.ask && declarations_own(question);
    const AmlaMounts *mounts = is_declaration ? &machine->declarations : machine->mounts;
    uint32_t size =
        (uint32_t)(mounts ? mounts->ask(mounts->context, question, answer, room) : -LINUX_EIO);
    AmlaBytes written = {answer, size <= room ? size : 0};
    instance_write(machine->instance, arguments[2], written);
    machine_note(machine, &(Event){EVENT_MOUNT, hash, size, written});
    *result = size;
    return FAULT_NONE;
  }
  const Event *next = &machine->next;
  if (next->tag != EVENT_MOUNT || next->at != hash || next->bytes.size > room) return FAULT_CRASH;
  instance_write(machine->instance, arguments[2], next->bytes);
  *result = (uint32_t)next->value;
  read_next(machine);
  return FAULT_NONE;
}

Fault machine_import(Machine *machine, Import import, const uint32_t *arguments, uint64_t *result) {
  const Watcher *watcher = &machine->watcher;
  char *data;
  bool stop;
  switch (import) {
  case IMPORT_OUTPUT:
    data = guest_bytes(machine, arguments[1], arguments[2]);
    if (!data || arguments[0] < 1 || arguments[0] > 2) return FAULT_CRASH;
    *result =
        note_check(machine, watcher->output && watcher->output(watcher->context, arguments[0],
                                                               (AmlaBytes){data, arguments[2]}));
    return FAULT_NONE;
  case IMPORT_SHOULD_STOP:
    stop = watcher->should_stop && watcher->should_stop(watcher->context);
    *result = note_check(machine, stop);
    return stop && machine->replayed ? FAULT_OVERDUE : FAULT_NONE;
  case IMPORT_MOUNT: return ask_mount(machine, arguments, result);
  case IMPORT_CLOCK: *result = (uint64_t)read_clock(machine); return FAULT_NONE;
  case IMPORT_RANDOM: return fill_random(machine, arguments[0], arguments[1]);
  default: return arguments[0] == AMLA_ABORT_MEMORY ? FAULT_MEMORY : FAULT_CRASH;
  }
}

Fault machine_tick(Machine *machine) {
  const Watcher *watcher = &machine->watcher;
  machine->ticks_seen++;
  return watcher->is_overdue && watcher->is_overdue(watcher->context) ? FAULT_OVERDUE : FAULT_NONE;
}

static Fault deliver(Machine *machine, const AmlaBytes *parts, size_t count, uint64_t size) {
  if (size >= machine->memory_limit) return FAULT_MEMORY;
  uint32_t address;
  Fault fault = instance_call(machine->instance, EXPORT_RESERVE, (uint32_t)size, &address);
  if (fault) return fault;
  if (!is_in_guest(machine, address, size)) return FAULT_CRASH;
  for (size_t i = 0, at = address; i < count; at += parts[i++].size)
    instance_write(machine->instance, at, parts[i]);
  return FAULT_NONE;
}

static Fault exchange(Machine *machine, uint32_t message, const AmlaBytes *parts, size_t count,
                      uint64_t size, Reply *reply) {
  machine->clock_reads = machine->checks = 0;
  machine->stopped = false;
  machine->ticks_seen = 0;
  uint32_t address, header[3];
  Fault fault = size ? deliver(machine, parts, count, size) : FAULT_NONE;
  if (!fault) fault = instance_call(machine->instance, EXPORT_HANDLE, message, &address);
  if (fault) return fault;
  const char *found = guest_bytes(machine, address, sizeof header);
  if (!found) return FAULT_CRASH;
  memcpy(header, found, sizeof header);
  *reply = (Reply){header[0], {guest_bytes(machine, header[2], header[1]), header[1], false}};
  return reply->fields.data ? FAULT_NONE : FAULT_CRASH;
}

static uint32_t reply_hash(const Reply *reply) {
  return (uint32_t)bytes_hash((AmlaBytes){reply->fields.data, reply->fields.size}, 0);
}

Fault machine_send(Machine *machine, AmlaMessage message, const AmlaBytes *parts, size_t count,
                   Reply *reply) {
  if (machine->fault) return machine->fault;
  uint64_t size = 0;
  for (size_t i = 0; i < count; i++) size += parts[i].size;
  if (size < machine->memory_limit && record(machine, EVENT_MESSAGE, 0, message, (size_t)size))
    for (size_t i = 0; i < count; i++) text_bytes(&machine->journal, parts[i]);
  // An answer is only copied, which the journal's size accounts for.
  bool is_timed = message != AMLA_MSG_RESUME;
  int64_t began = is_timed ? os_steady_clock() : 0;
  machine->fault = exchange(machine, message, parts, count, size, reply);
  machine->replay_cost +=
      is_timed ? (machine->now = os_steady_clock()) - began : machine_time_seen(machine);
  if (!machine->fault && message == AMLA_MSG_STEP)
    record(machine, EVENT_REPLY, reply->code, reply_hash(reply), 0);
  return machine->fault;
}

Fault machine_replay(Machine *machine, const Event *first, Fields *events, Reply *reply,
                     bool *same) {
  machine->replayed = events;
  read_next(machine);
  machine->fault =
      exchange(machine, (uint32_t)first->value, &first->bytes, 1, first->bytes.size, reply);
  *same = !machine->fault;
  for (; machine->next.tag; read_next(machine))
    if (machine->next.tag == EVENT_REPLY)
      *same = *same && machine->next.at == reply->code && machine->next.value == reply_hash(reply);
  machine->replayed = NULL;
  return machine->fault;
}

static void take_base(Machine *machine) {
  // Filling the old one's pages again is far quicker than faulting in new ones.
  if (!machine->base || machine->base->holders > 1) {
    release_base(machine->base);
    machine->base = NEW(Base);
    machine->base->holders = 1;
  }
  machine->base->snapshot.size = 0;
  snapshot_take(&machine->base->snapshot, machine->instance);
  machine->bases_taken++;
  if (!machine->keeps_all) text_clear(&machine->journal);
  machine->base_at = machine->journal.size;
  machine->replay_cost = 0;
  machine->overflowed = false;
}

void machine_mark(Machine *machine) {
  if (machine->fault) return;
  size_t grown = instance_size(machine->instance) - engine_image_size();
  if (machine->overflowed ||
      machine->journal.size - machine->base_at > MAX(JOURNAL_BYTES, grown + grown / 4) ||
      machine->replay_cost >
          (int64_t)MAX(REPLAY_MICROSECONDS, grown / BYTES_COPIED_PER_MICROSECOND))
    take_base(machine);
  machine->mark = machine->journal.size;
  machine->cost_at_mark = machine->replay_cost;
  machine->clock_offset = 0;
}

static bool replay_to_mark(Machine *machine, const Machine *source) {
  if (source->base && !snapshot_restore(machine->instance, text_view(&source->base->snapshot)))
    return false;
  Fields events = {text_view(&source->journal).data + source->base_at,
                   source->mark - source->base_at, false};
  bool same = true;
  Reply reply;
  for (Event event; same && journal_read(&events, &event);)
    if (event.tag == EVENT_MESSAGE) machine_replay(machine, &event, &events, &reply, &same);
  return same;
}

static bool count_tick(void *ticks_left) { return --*(int64_t *)ticks_left < 0; }

bool machine_roll_back(Machine *machine, AmlaError *error) {
  if (machine->instance) instance_free(machine->instance, false);
  machine->instance = instance_new(machine, machine->memory_limit, error);
  machine->fault = machine->instance ? FAULT_NONE : FAULT_MEMORY;
  if (!machine->instance) return false;
  machine->journal.size = machine->mark;
  machine->replay_cost = machine->cost_at_mark;
  machine->overflowed = false;
  Watcher watcher = machine->watcher;
  // A subverted guest can tell a replay from the first time, by what is left on its stack.
  int64_t ticks_left =
      MESSAGE_TICKS + REPLAY_SLOWER_MOST * machine->cost_at_mark / ENGINE_TICK_MICROSECONDS;
  machine->watcher = (Watcher){&ticks_left, .is_overdue = count_tick};
  bool restored = replay_to_mark(machine, machine);
  machine->watcher = watcher;
  if (!restored) machine->fault = FAULT_CRASH;
  return restored || fail(error, AMLA_ERROR_ENGINE, "the sandbox could not be rebuilt");
}

bool machine_copy_state(Machine *machine, const Machine *original, bool at_mark) {
  return at_mark ? replay_to_mark(machine, original)
                 : snapshot_copy(machine->instance, original->instance);
}

bool machine_copy(Machine *machine, const Machine *original) {
  Machine own = *machine;
  *machine = *original;
  machine->instance = own.instance;
  machine->watcher = own.watcher;
  machine->declarations = own.declarations;
  machine->journal = own.journal;
  text_bytes(&machine->journal, text_view(&original->journal));
  if (machine->base) count_up(&machine->base->holders);
  return machine_copy_state(machine, original, false);
}

bool machine_restore(Machine *machine, AmlaBytes snapshot) {
  if (!snapshot_restore(machine->instance, snapshot)) return false;
  if (machine->keeps_all)
    machine_note(machine, &(Event){EVENT_IMAGE, .value = engine_build(), .bytes = snapshot});
  machine->base = NEW(Base);
  machine->base->holders = 1;
  text_bytes(&machine->base->snapshot, snapshot);
  machine->base_at = machine->mark = machine->journal.size;
  return true;
}

size_t machine_size(const Machine *machine) {
  size_t memory = machine->instance ? instance_size(machine->instance) : 0;
  return memory + machine->journal.size + (machine->base ? machine->base->snapshot.size : 0);
}
