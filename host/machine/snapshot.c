// Copies of a machine's memories between messages. docs/formats.md has their layout.
#include "machine/private.h"

enum { BLOCK = 4096, LINE = 64 };
// A snapshot in a scratch file leaves the process's memory in pieces of this size.
enum { PIECE = 8 << 20 };

typedef void Visitor(void *context, size_t address, AmlaBytes bytes);

// Goes through what differs from a new instance, in the order of its addresses.
static void visit_changes(Instance *instance, Range within, Visitor *visit, void *context) {
  static const char zeroes[BLOCK];
  Module *module = instance_module(instance);
  const char *image = module_image(module);
  size_t image_size = module_image_size(module);
  Range ranges[RANGES_MAX];
  for (size_t count = RANGES_MAX; count == RANGES_MAX;) {
    count = instance_find_written(instance, within, ranges);
    for (size_t i = 0; i < count; within.start = ranges[i++].end) {
      for (size_t block = ranges[i].start; block < ranges[i].end; block += BLOCK) {
        const char *bytes = instance_view(instance, block, BLOCK);
        if (memcmp(bytes, block < image_size ? image + block : zeroes, BLOCK) != 0)
          visit(context, block, (AmlaBytes){bytes, BLOCK});
      }
    }
  }
}

static void write_to_instance(void *instance, size_t address, AmlaBytes bytes) {
  instance_write(instance, address, bytes);
}

// `start` skips the kernel's stack, which is empty between messages.
static bool copy_memory(Instance *instance, Instance *original, size_t start) {
  size_t end = instance_size(original);
  if (!instance_grow(instance, end)) return false;
  if (instance_inherit(instance, original)) end = module_image_size(instance_module(original));
  visit_changes(original, (Range){start, end}, write_to_instance, instance);
  return true;
}

static size_t add_up(const Machine *machine, size_t (*measure)(Instance *)) {
  size_t sum = measure(machine->kernel);
  for (size_t i = 0; machine->processes && i < AMLA_PROCESSES_MAX; i++)
    if (machine->processes[i].instance) sum += measure(machine->processes[i].instance);
  return sum;
}

static size_t share(Instance *instance) { return instance_share(instance); }

bool snapshot_share(Machine *machine) { return add_up(machine, share) > 0; }

size_t snapshot_shared_size(const Machine *machine) {
  return add_up(machine, instance_shared_size);
}

bool snapshot_copy(Machine *machine, const Machine *original) {
  if (!copy_memory(machine->kernel, original->kernel, AMLA_STACK_SIZE)) return false;
  for (uint32_t number = 0; original->processes && number < AMLA_PROCESSES_MAX; number++) {
    const Process *from = &original->processes[number];
    if (!from->instance) continue;
    Process *process = processes_start(machine, number, instance_module(from->instance));
    if (!process || !copy_memory(process->instance, from->instance, 0)) return false;
    process->has_ended = from->has_ended;
    if (!processes_count_memory(machine, process)) return false;
  }
  return true;
}

static void upgrade(Machine *machine, Instance **instance, size_t start, uint64_t limit) {
  if (!*instance || !instance_is_outdated(*instance)) return;
  Instance *better =
      instance_new(instance_module(*instance), &machine->owner, limit, &(AmlaError){0});
  if (!better) return;
  bool is_copied = copy_memory(better, *instance, start);
  instance_free(is_copied ? *instance : better, false);
  if (is_copied) *instance = better;
}

void snapshot_upgrade(Machine *machine) {
  upgrade(machine, &machine->kernel, AMLA_STACK_SIZE,
          machine->options.memory_limit - machine->added);
  for (size_t i = 0; machine->processes && i < AMLA_PROCESSES_MAX; i++) {
    Instance **instance = &machine->processes[i].instance;
    if (*instance) upgrade(machine, instance, 0, instance_size(*instance));
  }
}

typedef struct {
  Text *out;
  AmlaBytes image;
  size_t end; // the address after the latest stretch
  bool is_in_file;
  size_t size_at; // where that stretch's size is in `out`
} Writer;

static void put_size(Text *out, size_t size_at) {
  uint32_t size = (uint32_t)(out->size - size_at - sizeof size);
  memcpy(out->data + size_at, &size, sizeof size);
}

static void add_stretch(Writer *writer, size_t address, AmlaBytes bytes) {
  Text *out = writer->out;
  if (address != writer->end) {
    text_u32(out, (uint32_t)address);
    writer->size_at = out->size;
    text_u32(out, 0);
  }
  text_bytes(out, bytes);
  if (writer->is_in_file && out->size % PIECE < bytes.size) os_scratch_evict(out->data, out->size);
  put_size(out, writer->size_at);
  writer->end = address + bytes.size;
}

static void write_block(void *context, size_t address, AmlaBytes bytes) {
  Writer *writer = context;
  if (address >= writer->image.size) {
    add_stretch(writer, address, bytes);
    return;
  }
  for (size_t at = 0; at < bytes.size; at += LINE)
    if (memcmp(bytes.data + at, writer->image.data + address + at, LINE) != 0)
      add_stretch(writer, address + at, (AmlaBytes){bytes.data + at, LINE});
}

static void write_memory(Text *out, Instance *instance, size_t start, bool is_in_file) {
  Module *module = instance_module(instance);
  Writer writer = {out, {module_image(module), module_image_size(module)}, SIZE_MAX, is_in_file};
  text_u32(out, (uint32_t)(instance_size(instance) / WASM_PAGE));
  size_t size_at = out->size;
  text_u32(out, 0);
  visit_changes(instance, (Range){start, instance_size(instance)}, write_block, &writer);
  put_size(out, size_at);
}

size_t machine_snapshot_size(const Machine *machine) {
  return (size_t)machine_memory(machine) - module_image_size(instance_module(machine->kernel));
}

// A stretch has 8 bytes before it, and the next is at least a line or a block further on.
static size_t memory_size_most(Instance *instance) {
  Range ranges[RANGES_MAX], rest = {0, instance_size(instance)};
  size_t size = 0;
  for (size_t count = RANGES_MAX; count == RANGES_MAX;) {
    count = instance_find_written(instance, rest, ranges);
    for (size_t i = 0; i < count; rest.start = ranges[i++].end)
      size += ranges[i].end - ranges[i].start;
  }
  return size + size / (BLOCK / 8) + LINE * (size_t)4;
}

size_t snapshot_size_most(const Machine *machine) { return add_up(machine, memory_size_most); }

bool machine_write_snapshot(const Machine *machine, Text *out) {
  if (!text_try_reserve(out, machine_snapshot_size(machine))) return false;
  snapshot_write(machine, out, false);
  return true;
}

void snapshot_write(const Machine *machine, Text *out, bool is_in_file) {
  write_memory(out, machine->kernel, AMLA_STACK_SIZE, is_in_file);
  for (uint32_t number = 0; machine->processes && number < AMLA_PROCESSES_MAX; number++) {
    const Process *process = &machine->processes[number];
    if (!process->instance) continue;
    const Module *program = instance_module(process->instance);
    text_u32(out, number);
    text_u32(out, process->has_ended);
    text_field(out, bytes_from(module_name(program)));
    text_u64(out, module_build(program));
    write_memory(out, process->instance, 0, is_in_file);
  }
}

typedef struct {
  uint32_t number;
  bool has_ended;
  Module *program; // NULL unless that build is installed
  uint64_t size;
  Fields stretches;
} Stored;

static Stored read_memory(Fields *fields) {
  Stored stored = {.size = (uint64_t)fields_u32(fields) * WASM_PAGE};
  stored.stretches = fields_bytes(fields);
  return stored;
}

static Stored read_process(Machine *machine, Fields *fields) {
  uint32_t number = fields_u32(fields), has_ended = fields_u32(fields);
  Module *program = processes_find_program(machine, fields_next(fields));
  uint64_t build = fields_u64(fields);
  Stored stored = read_memory(fields);
  stored.number = number;
  stored.has_ended = has_ended;
  stored.program = program && module_build(program) == build ? program : NULL;
  return stored;
}

bool machine_fits_snapshot(Machine *machine, AmlaBytes snapshot, uint64_t memory_limit) {
  Fields fields = fields_of(snapshot);
  uint64_t total = read_memory(&fields).size;
  while (fields.size) {
    Stored stored = read_process(machine, &fields);
    if (!stored.program) return false;
    total += stored.size - MIN(stored.size, module_image_size(stored.program));
  }
  return total <= memory_limit;
}

static bool restore_memory(Instance *instance, Stored stored, bool is_in_file) {
  if (stored.size > UINT32_MAX || !instance_grow(instance, (size_t)stored.size)) return false;
  size_t size = instance_size(instance);
  while (stored.stretches.size) {
    uint32_t address = fields_u32(&stored.stretches);
    AmlaBytes bytes = fields_next(&stored.stretches);
    if ((uint64_t)address + bytes.size > size) return false;
    for (size_t at = 0; at < bytes.size; at += PIECE) {
      AmlaBytes piece = {bytes.data + at, MIN(bytes.size - at, PIECE)};
      instance_write(instance, address + at, piece);
      if (is_in_file) os_scratch_evict(piece.data, piece.size);
    }
  }
  return !stored.stretches.broken;
}

bool snapshot_restore(Machine *machine, AmlaBytes snapshot, bool is_in_file) {
  Fields fields = fields_of(snapshot);
  if (!restore_memory(machine->kernel, read_memory(&fields), is_in_file)) return false;
  while (fields.size) {
    Stored stored = read_process(machine, &fields);
    if (!stored.program || stored.number >= AMLA_PROCESSES_MAX ||
        (machine->processes && machine->processes[stored.number].instance))
      return false;
    Process *process = processes_start(machine, stored.number, stored.program);
    if (!process || !processes_count_memory(machine, process) ||
        !restore_memory(process->instance, stored, is_in_file) ||
        !processes_count_memory(machine, process))
      return false;
    process->has_ended = stored.has_ended;
  }
  return !fields.broken;
}

bool machine_play_snapshot(Machine *machine, AmlaBytes snapshot) {
  return snapshot_restore(machine, snapshot, false);
}
