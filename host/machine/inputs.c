// What the guest learns of the world. It goes into the journal, and in a replay it comes from
// there.
#include "machine/private.h"

AmlaBytes machine_journal(const Machine *machine) { return text_view(&machine->journal); }

AmlaBytes machine_journal_since_mark(const Machine *machine) {
  return bytes_drop(text_view(&machine->journal), machine->mark);
}

bool machine_has_overflowed(const Machine *machine) { return machine->overflowed; }

bool inputs_record(Machine *machine, EventTag tag, uint64_t at, uint64_t value, size_t size) {
  size_t counted = machine->journal.size - (machine->options.keeps_all ? 0 : machine->mark);
  machine->overflowed |= counted + (uint64_t)size > machine->options.journal_limit;
  if (!machine->options.keeps_all)
    machine->overflowed |= machine_kept(machine) + size > machine_allowance(machine);
  // Memory that the system refuses is no different from the limit.
  machine->overflowed =
      machine->overflowed || !text_try_reserve(&machine->journal, EVENT_HEAD_MAX + size);
  if (!machine->overflowed) journal_begin_event(&machine->journal, tag, at, value, size);
  return !machine->overflowed;
}

void machine_note(Machine *machine, const Event *event) {
  if (inputs_record(machine, event->tag, event->at, event->value, event->bytes.size))
    text_bytes(&machine->journal, event->bytes);
}

void machine_append(Machine *machine, AmlaBytes events, int64_t time) {
  text_bytes(&machine->journal, events);
  machine->replay_cost += time;
}

void machine_append_at_mark(Machine *machine, const Event *event) {
  machine->journal.size = machine->mark;
  journal_add_event(&machine->journal, event);
  machine->mark = machine->journal.size;
}

void inputs_advance(Machine *machine) {
  Fields rest = *machine->replayed;
  bool belongs = journal_read(&rest, &machine->next) && machine->next.tag >= EVENT_CLOCK &&
                 machine->next.tag <= EVENT_MOUNT;
  if (belongs)
    *machine->replayed = rest;
  else
    machine->next.tag = 0;
}

int64_t machine_clock(Machine *machine, int64_t now) {
  if (!machine->clock_offset) machine->clock_offset = os_wall_clock() - now;
  return (now + machine->clock_offset) / TICK_MICROSECONDS * TICK_MICROSECONDS;
}

static uint64_t read_clock(Machine *machine) {
  machine->clock_reads++;
  if (machine->replayed) {
    for (; machine->next.tag == EVENT_CLOCK && machine->next.at <= machine->clock_reads;
         inputs_advance(machine))
      machine->clock_ticks =
          (machine->next.at > 1 ? machine->clock_ticks : 0) + machine->next.value;
  } else {
    uint64_t ticks = (uint64_t)machine_clock(machine, os_steady_clock()) / TICK_MICROSECONDS;
    uint64_t before = machine->clock_reads > 1 ? machine->clock_ticks : 0;
    if (ticks != before)
      inputs_record(machine, EVENT_CLOCK, machine->clock_reads, ticks - before, 0);
    machine->clock_ticks = ticks;
  }
  return machine->clock_ticks * TICK_MICROSECONDS;
}

static bool note_check(Machine *machine, bool stop) {
  machine->checks++;
  if (machine->stopped) return true;
  if (machine->replayed) {
    machine->stopped = machine->next.tag == EVENT_STOP && machine->next.at <= machine->checks;
    if (machine->stopped) inputs_advance(machine);
  } else if (stop) {
    machine->stopped = true;
    inputs_record(machine, EVENT_STOP, machine->checks, 0, 0);
  }
  return machine->stopped;
}

static Fault fill_random(Machine *machine, uint32_t address, uint32_t size) {
  char *data = size <= AMLA_RANDOM_MAX ? checked_view(machine->kernel, address, size) : NULL;
  if (!data) return FAULT_CRASH;
  if (!machine->replayed) {
    os_random(data, size);
    instance_write(machine->kernel, address, (AmlaBytes){data, size});
    machine_note(machine, &(Event){EVENT_RANDOM, .bytes = {data, size}});
    return FAULT_NONE;
  }
  if (machine->next.tag != EVENT_RANDOM || machine->next.bytes.size != size) return FAULT_CRASH;
  instance_write(machine->kernel, address, machine->next.bytes);
  inputs_advance(machine);
  return FAULT_NONE;
}

static Fault ask_mount(Machine *machine, const uint32_t *arguments, uint64_t *result) {
  AmlaBytes question = {checked_view(machine->kernel, arguments[0], arguments[1]), arguments[1]};
  char *answer = checked_view(machine->kernel, arguments[2], arguments[3]);
  uint32_t room = arguments[3];
  if (!question.data || !answer || room > INT32_MAX) return FAULT_CRASH;
  uint32_t hash = (uint32_t)bytes_hash(question, room);
  if (!machine->replayed) {
    const AmlaMounts *files = &machine->options.files;
    uint32_t size =
        (uint32_t)(files->ask ? files->ask(files->context, question, answer, room) : -LINUX_EIO);
    AmlaBytes written = {answer, size <= room ? size : 0};
    instance_write(machine->kernel, arguments[2], written);
    machine_note(machine, &(Event){EVENT_MOUNT, hash, size, written});
    *result = size;
    return FAULT_NONE;
  }
  const Event *next = &machine->next;
  if (next->tag != EVENT_MOUNT || next->at != hash || next->bytes.size > room) return FAULT_CRASH;
  instance_write(machine->kernel, arguments[2], next->bytes);
  *result = (uint32_t)next->value;
  inputs_advance(machine);
  return FAULT_NONE;
}

static Fault take_output(Machine *machine, const uint32_t *arguments, uint64_t *result) {
  const Watcher *watcher = &machine->options.watcher;
  uint32_t stream = arguments[0];
  AmlaBytes data = {checked_view(machine->kernel, arguments[1], arguments[2]), arguments[2]};
  if (!data.data || stream < 1 || stream > AMLA_STREAM_ATTACHED) return FAULT_CRASH;
  *result = note_check(machine, watcher->output && watcher->output(watcher->context, stream, data));
  return FAULT_NONE;
}

Fault inputs_import(Machine *machine, Import import, const uint32_t *arguments, uint64_t *result) {
  const Watcher *watcher = &machine->options.watcher;
  bool stop;
  switch (import) {
  case IMPORT_OUTPUT: return take_output(machine, arguments, result);
  case IMPORT_SHOULD_STOP:
    stop = watcher->should_stop && watcher->should_stop(watcher->context);
    *result = note_check(machine, stop);
    return stop && machine->replayed ? FAULT_OVERDUE : FAULT_NONE;
  case IMPORT_MOUNT: return ask_mount(machine, arguments, result);
  case IMPORT_CLOCK: *result = read_clock(machine); return FAULT_NONE;
  case IMPORT_RANDOM: return fill_random(machine, arguments[0], arguments[1]);
  default: return arguments[0] == AMLA_ABORT_MEMORY ? FAULT_MEMORY : FAULT_CRASH;
  }
}
