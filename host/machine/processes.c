// The instances of programs, and the calls that pass between them and the kernel: abi/process.h.
#include "machine/private.h"

static size_t count_programs(const Machine *machine) {
  return machine->programs.size / sizeof(Module *);
}

static Module *program_at(const Machine *machine, size_t index) {
  return ((Module **)machine->programs.data)[index];
}

// Neither the run's time nor the guest's clock goes on while a program is fetched or compiled.
static void excuse(Machine *machine, int64_t time) {
  const Watcher *watcher = &machine->options.watcher;
  if (!machine->owner.is_inside) return;
  if (watcher->excuse) watcher->excuse(watcher->context, time);
  if (machine->replayed) return;
  if (machine->clock_offset) machine->clock_offset -= time;
  machine->replay_cost -= time;
}

static Module *find_used(const Machine *machine, AmlaBytes name) {
  for (size_t i = 0; i < count_programs(machine); i++)
    if (bytes_are(name, module_name(program_at(machine, i)))) return program_at(machine, i);
  return NULL;
}

// A save or a recording that was made with the plain Python goes on with it.
static AmlaBytes choose_program(const Machine *machine, AmlaBytes name) {
  bool is_replaced = bytes_are(name, "python") && engine_has_pandas(machine->options.engine);
  return is_replaced && !find_used(machine, name) ? BYTES(PROGRAM_PANDAS) : name;
}

bool machine_has_pandas(const Machine *machine) {
  return bytes_are(choose_program(machine, BYTES("python")), PROGRAM_PANDAS);
}

Module *processes_find_program(Machine *machine, AmlaBytes name) {
  Module *used = find_used(machine, name);
  if (used) return used;
  int64_t began = os_steady_clock();
  Module *program = engine_program(machine->options.engine, name);
  if (!program) return NULL;
  text_add(&machine->programs, (const void *)&program, sizeof(Module *));
  excuse(machine, os_steady_clock() - began);
  return program;
}

void machine_write_programs(const Machine *machine, Text *out) {
  for (size_t i = 0; i < count_programs(machine); i++) {
    text_field(out, bytes_from(module_name(program_at(machine, i))));
    text_u64(out, module_build(program_at(machine, i)));
  }
}

bool machine_has_programs(Machine *machine, AmlaBytes programs) {
  for (Fields fields = fields_of(programs); fields.size;) {
    Module *program = processes_find_program(machine, fields_next(&fields));
    if (!program || module_build(program) != fields_u64(&fields)) return false;
  }
  return true;
}

Process *processes_start(Machine *machine, uint32_t number, Module *program) {
  if (!machine->processes) machine->processes = NEW_ARRAY(Process, AMLA_PROCESSES_MAX);
  uint64_t limit = module_image_size(program) + machine->options.memory_limit;
  Process *process = &machine->processes[number];
  *process = (Process){instance_new(program, &machine->owner, limit, &(AmlaError){0})};
  return process->instance ? process : NULL;
}

static void set_added(Machine *machine, Process *process, size_t added) {
  if (added == process->added) return;
  machine->added += (uint64_t)added - process->added;
  process->added = added;
  machine_limit_kernel(machine);
}

bool processes_count_memory(Machine *machine, Process *process) {
  Instance *instance = process->instance;
  set_added(machine, process,
            instance_size(instance) - module_image_size(instance_module(instance)));
  uint64_t used = machine_memory(machine), room = machine_room(machine);
  instance_set_limit(instance, instance_size(instance) + room - MIN(room, used));
  return used <= machine->options.memory_limit;
}

void processes_free(Machine *machine, bool sound) {
  for (size_t i = 0; machine->processes && i < AMLA_PROCESSES_MAX; i++)
    if (machine->processes[i].instance) instance_free(machine->processes[i].instance, sound);
  free(machine->processes);
  machine->processes = machine->current = NULL;
  machine->added = 0;
}

static Fault start(Machine *machine, uint32_t address, uint32_t size, int32_t *result) {
  AmlaBytes name = {
      size <= AMLA_PROGRAM_NAME_MAX ? checked_view(machine->kernel, address, size) : NULL, size};
  if (!name.data) return FAULT_CRASH;
  uint32_t number = 0;
  while (machine->processes && number < AMLA_PROCESSES_MAX && machine->processes[number].instance)
    number++;
  Module *program = processes_find_program(machine, choose_program(machine, name));
  *result = !program                       ? -LINUX_ENOENT
            : number == AMLA_PROCESSES_MAX ? -LINUX_EAGAIN
                                           : (int32_t)number;
  return *result < 0 || processes_start(machine, number, program) ? FAULT_NONE : FAULT_MEMORY;
}

static Fault step(Machine *machine, Process *process, uint32_t argument, int32_t *result) {
  if (process->is_stepping || process->has_ended) return FAULT_CRASH;
  if (!processes_count_memory(machine, process)) return FAULT_MEMORY;
  Process *outer = machine->current;
  machine->current = process;
  process->is_stepping = true;
  Fault fault = instance_call(process->instance, EXPORT_STEP, &argument, (uint32_t *)result);
  process->is_stepping = false;
  machine->current = outer;
  if (process->has_ended) *result = AMLA_PROCESS_ENDED;
  if (fault && !process->has_ended) return fault;
  return processes_count_memory(machine, process) ? FAULT_NONE : FAULT_MEMORY;
}

static Fault system_call(Machine *machine, const uint32_t *arguments, int32_t *result) {
  Process *process = machine->current;
  if (!process) return FAULT_CRASH;
  if (!processes_count_memory(machine, process)) return FAULT_MEMORY;
  uint64_t before = machine_memory(machine);
  Fault fault = instance_call(machine->kernel, EXPORT_SYSCALL, arguments, (uint32_t *)result);
  if (fault) return fault;
  if (machine_memory(machine) != before && !processes_count_memory(machine, process))
    return FAULT_MEMORY;
  process->has_ended = *result == AMLA_PROCESS_ENDED;
  // A fault is the only way out of the process's frames, and `step` then overlooks it.
  return process->has_ended ? FAULT_CRASH : FAULT_NONE;
}

static Fault copy(Machine *machine, Process *process, const uint32_t *arguments, int32_t *result) {
  bool is_to_process = arguments[1] == AMLA_COPY_TO_PROCESS;
  uint32_t theirs = arguments[2], ours = arguments[3], size = arguments[4];
  if ((uint64_t)ours + size > instance_size(machine->kernel)) return FAULT_CRASH;
  *result = (uint64_t)theirs + size > instance_size(process->instance) ? -LINUX_EFAULT : 0;
  if (*result) return FAULT_NONE;
  Instance *from = is_to_process ? machine->kernel : process->instance;
  AmlaBytes bytes = {instance_view(from, is_to_process ? ours : theirs, size), size};
  instance_write(is_to_process ? process->instance : machine->kernel, is_to_process ? theirs : ours,
                 bytes);
  return FAULT_NONE;
}

static Fault release(Machine *machine, Process *process) {
  if (process->is_stepping) return FAULT_CRASH;
  set_added(machine, process, 0);
  instance_free(process->instance, true);
  *process = (Process){0};
  return FAULT_NONE;
}

static Fault dispatch(Machine *machine, Import import, const uint32_t *arguments, int32_t *result) {
  if (import == IMPORT_SYS) return system_call(machine, arguments, result);
  if (import == IMPORT_PROCESS_NEW) return start(machine, arguments[0], arguments[1], result);
  if (!machine->processes || arguments[0] >= AMLA_PROCESSES_MAX) return FAULT_CRASH;
  Process *process = &machine->processes[arguments[0]];
  if (!process->instance) return FAULT_CRASH;
  if (import == IMPORT_PROCESS_STEP) return step(machine, process, arguments[1], result);
  if (import == IMPORT_PROCESS_COPY) return copy(machine, process, arguments, result);
  return release(machine, process);
}

Fault processes_import(Machine *machine, Import import, const uint32_t *arguments,
                       uint64_t *result) {
  int32_t value = 0;
  Fault fault = dispatch(machine, import, arguments, &value);
  *result = (uint32_t)value;
  return fault;
}
