// A machine's life, and the messages that it is sent.
#include "machine/private.h"

static Fault on_import(Owner *owner, Import import, const uint32_t *arguments, uint64_t *result) {
  Machine *machine = (Machine *)owner;
  return (import < IMPORT_PROCESS_NEW ? inputs_import : processes_import)(machine, import,
                                                                          arguments, result);
}

static Fault on_tick(Owner *owner) {
  Machine *machine = (Machine *)owner;
  const Watcher *watcher = &machine->options.watcher;
  machine->ticks++;
  bool is_overdue =
      watcher->is_overdue ? watcher->is_overdue(watcher->context) : machine->ticks > MESSAGE_TICKS;
  return is_overdue ? FAULT_OVERDUE : FAULT_NONE;
}

Machine *machine_new(const MachineOptions *options, AmlaError *error) {
  Machine *machine = NEW(Machine);
  machine->owner = (Owner){on_import, on_tick};
  machine->options = *options;
  machine->kernel =
      instance_new(engine_kernel(options->engine), &machine->owner, options->memory_limit, error);
  if (machine->kernel) return machine;
  free(machine);
  return NULL;
}

void machine_free(Machine *machine) {
  if (!machine) return;
  processes_free(machine, !machine->fault);
  if (machine->kernel) instance_free(machine->kernel, !machine->fault);
  base_release(machine->base);
  text_free(&machine->journal);
  text_free(&machine->programs);
  free(machine);
}

Watcher machine_watch(Machine *machine, Watcher watcher) {
  Watcher before = machine->options.watcher;
  machine->options.watcher = watcher;
  return before;
}

void machine_call_outside(Machine *machine, void (*function)(void *), void *argument) {
  owner_call_outside(&machine->owner, function, argument);
}

void machine_set_memory_limit(Machine *machine, uint64_t limit) {
  machine->options.memory_limit = limit;
  machine_limit_kernel(machine);
}

static uint64_t unkept_allowance(const Machine *machine) {
  uint64_t allowance = machine_allowance(machine);
  return allowance - MIN(allowance, machine_kept(machine));
}

uint64_t machine_spare_memory(const Machine *machine) {
  uint64_t ceiling = machine->options.memory_limit + unkept_allowance(machine);
  return ceiling - MIN(ceiling, machine_memory(machine));
}

void machine_share_memory(Machine *machine, uint64_t held) {
  uint64_t withheld =
      MIN(held - MIN(held, unkept_allowance(machine)), machine->options.memory_limit);
  if (withheld == machine->withheld) return;
  machine->withheld = withheld;
  machine_limit_kernel(machine);
}

uint64_t machine_memory_limit(const Machine *machine) { return machine->options.memory_limit; }

uint64_t machine_memory(const Machine *machine) {
  return instance_size(machine->kernel) + machine->added;
}

size_t machine_size(const Machine *machine) {
  size_t memory = machine->kernel ? (size_t)machine_memory(machine) : 0;
  return memory + (size_t)machine_kept(machine);
}

Fault machine_fault(const Machine *machine) { return machine->fault; }

void machine_fail(Machine *machine, Fault fault) {
  if (!machine->fault) machine->fault = fault;
}

bool machine_is_unused(const Machine *machine) {
  return !machine->journal.size && !machine->base && !machine->fault;
}

uint64_t machine_build(const Machine *machine) {
  return module_build(engine_kernel(machine->options.engine));
}

int64_t machine_finished_at(const Machine *machine) { return machine->finished_at; }

int machine_ticks(const Machine *machine) { return machine->ticks; }

static Fault deliver(Machine *machine, const AmlaBytes *parts, size_t count, uint64_t size) {
  if (size >= machine->options.memory_limit) return FAULT_MEMORY;
  uint32_t address;
  Fault fault =
      instance_call(machine->kernel, EXPORT_RESERVE, &(uint32_t){(uint32_t)size}, &address);
  if (fault) return fault;
  if (address + size > instance_size(machine->kernel)) return FAULT_CRASH;
  for (size_t i = 0, at = address; i < count; at += parts[i++].size)
    instance_write(machine->kernel, at, parts[i]);
  return FAULT_NONE;
}

static Fault read_reply(Machine *machine, uint32_t address, Reply *reply) {
  uint32_t header[3];
  const char *found = checked_view(machine->kernel, address, sizeof header);
  if (!found) return FAULT_CRASH;
  memcpy(header, found, sizeof header);
  *reply =
      (Reply){header[0], {checked_view(machine->kernel, header[2], header[1]), header[1], false}};
  return reply->fields.data ? FAULT_NONE : FAULT_CRASH;
}

static Fault exchange(Machine *machine, uint32_t message, const AmlaBytes *parts, size_t count,
                      uint64_t size, Reply *reply) {
  machine->clock_reads = machine->checks = 0;
  machine->stopped = false;
  machine->ticks = 0;
  machine->owner.is_replaying = machine->replayed != NULL;
  if (!owner_enter(&machine->owner, message == AMLA_MSG_START)) return FAULT_MEMORY;
  uint32_t address;
  Fault fault = size ? deliver(machine, parts, count, size) : FAULT_NONE;
  if (!fault) fault = instance_call(machine->kernel, EXPORT_HANDLE, &message, &address);
  owner_leave(&machine->owner);
  // Where the engine cannot lower the kernel's limit, it may have grown into its processes' part.
  if (!fault && machine->added && machine_memory(machine) > machine->options.memory_limit)
    return FAULT_MEMORY;
  return fault ? fault : read_reply(machine, address, reply);
}

static uint32_t reply_hash(const Reply *reply) {
  return (uint32_t)bytes_hash((AmlaBytes){reply->fields.data, reply->fields.size}, 0);
}

Fault machine_send(Machine *machine, AmlaMessage message, const AmlaBytes *parts, size_t count,
                   Reply *reply) {
  if (machine->fault) return machine->fault;
  uint64_t size = 0;
  for (size_t i = 0; i < count; i++) size += parts[i].size;
  if (size < machine->options.memory_limit &&
      inputs_record(machine, EVENT_MESSAGE, 0, message, (size_t)size))
    for (size_t i = 0; i < count; i++) text_bytes(&machine->journal, parts[i]);
  // An answer is only copied, which the journal's size accounts for.
  bool is_timed = message != AMLA_MSG_RESUME;
  int64_t began = is_timed ? os_steady_clock() : 0;
  machine->fault = exchange(machine, message, parts, count, size, reply);
  if (is_timed) machine->finished_at = os_steady_clock();
  machine->replay_cost +=
      is_timed ? machine->finished_at - began : (int64_t)machine->ticks * ENGINE_TICK_MICROSECONDS;
  if (!machine->fault && message == AMLA_MSG_STEP)
    inputs_record(machine, EVENT_REPLY, reply->code, reply_hash(reply), 0);
  return machine->fault;
}

bool machine_replay(Machine *machine, const Event *first, Fields *events) {
  if (machine->fault) return false;
  machine->replayed = events;
  inputs_advance(machine);
  Reply reply = {0};
  machine->fault =
      exchange(machine, (uint32_t)first->value, &first->bytes, 1, first->bytes.size, &reply);
  bool same = !machine->fault;
  for (; machine->next.tag; inputs_advance(machine))
    if (machine->next.tag == EVENT_REPLY)
      same = same && machine->next.at == reply.code && machine->next.value == reply_hash(&reply);
  machine->replayed = NULL;
  return same;
}
