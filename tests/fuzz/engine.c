#include "engine.h"

#include "fuzz.h"
#include "machine/journal.h"

// The guest's state lies above its stack, where snapshots reach: how far it has got, then its
// reply. The inbox is in the stack.
enum { POSITION = AMLA_STACK_SIZE, HEADER = POSITION + 4, FIELDS = HEADER + 12 };
enum { IMAGE_SIZE = AMLA_STACK_SIZE + WASM_PAGE, MEMORY_MOST = IMAGE_SIZE + WASM_PAGE };

typedef struct {
  char *data;
  size_t size;
} Memory;

struct Module {
  const char *name;
};

struct AmlaEngine {
  Module kernel, program;
};

struct Instance {
  Module *module;
  Owner *owner;
  Memory memory;
  Instance *next_spare;
};

static AmlaBytes deeds;
static Instance *spares;

void engine_follow(AmlaBytes given) { deeds = given; }

AmlaEngine *engine_default(void) {
  static AmlaEngine engine = {{"guest"}, {""}};
  return &engine;
}

Module *engine_kernel(AmlaEngine *engine) { return &engine->kernel; }

// Its name is the easiest for a fuzzer to find.
Module *engine_program(AmlaEngine *engine, AmlaBytes name) {
  return name.size ? NULL : &engine->program;
}

bool engine_has_pandas(const AmlaEngine *engine) {
  (void)engine;
  return false;
}

uint32_t engine_js_stack(const AmlaEngine *engine) {
  (void)engine;
  return 1 << 20;
}

const char *module_name(const Module *module) { return module->name; }

uint64_t module_build(const Module *module) {
  (void)module;
  return 1;
}

const char *module_image(Module *module) {
  static char image[IMAGE_SIZE];
  (void)module;
  return image;
}

size_t module_image_size(const Module *module) {
  (void)module;
  return IMAGE_SIZE;
}

bool owner_enter(Owner *owner, bool is_new_run) {
  (void)is_new_run;
  return owner->is_inside = true;
}

void owner_leave(Owner *owner) { owner->is_inside = false; }

void owner_call_outside(Owner *owner, void (*function)(void *), void *argument) {
  (void)owner;
  function(argument);
}

Module *instance_module(const Instance *instance) { return instance->module; }

bool instance_is_outdated(const Instance *instance) {
  (void)instance;
  return false;
}

void instance_set_limit(Instance *instance, uint64_t memory_limit) {
  (void)instance, (void)memory_limit;
}

Instance *instance_new(Module *module, Owner *owner, uint64_t memory_limit, AmlaError *error) {
  (void)memory_limit, (void)error;
  Instance *instance = spares ? spares : NEW(Instance);
  spares = instance->next_spare;
  char *data = instance->memory.data ? instance->memory.data : NEW_ARRAY(char, IMAGE_SIZE);
  memset(data + POSITION, 0, WASM_PAGE);
  *instance = (Instance){module, owner, {data, IMAGE_SIZE}};
  return instance;
}

void instance_free(Instance *instance, bool sound) {
  (void)sound;
  if (instance->memory.size > IMAGE_SIZE) {
    free(instance->memory.data);
    instance->memory.data = NULL;
  }
  instance->next_spare = spares;
  spares = instance;
}

size_t instance_size(Instance *instance) { return instance->memory.size; }

char *instance_view(Instance *instance, size_t address, size_t size) {
  REQUIRE(address + size <= instance->memory.size);
  return instance->memory.data + address;
}

void instance_write(Instance *instance, size_t address, AmlaBytes bytes) {
  if (bytes.size) memmove(instance_view(instance, address, bytes.size), bytes.data, bytes.size);
}

// The memory is no larger than it says, so that the sanitizer sees any use past its end.
bool instance_grow(Instance *instance, size_t size) {
  Memory *memory = &instance->memory;
  if (size <= memory->size || size > MEMORY_MOST) return size <= memory->size;
  memory->data = must(realloc(memory->data, size));
  memset(memory->data + memory->size, 0, size - memory->size);
  memory->size = size;
  return true;
}

// Nothing below the state matters.
size_t instance_find_written(Instance *instance, Range within, Range ranges[RANGES_MAX]) {
  (void)instance;
  ranges[0] = (Range){MAX(within.start, POSITION), within.end};
  return 1;
}

static void store(Instance *instance, uint32_t address, const void *data, size_t size) {
  if (address + size <= instance->memory.size) memcpy(instance->memory.data + address, data, size);
}

static void reply(Instance *instance, uint32_t code, AmlaBytes fields) {
  store(instance, HEADER, (uint32_t[]){code, (uint32_t)fields.size, FIELDS}, 12);
  store(instance, FIELDS, fields.data, fields.size);
}

static Fault call_import(Instance *instance, Fields *rest) {
  Import import = fields_u32(rest) % IMPORT_COUNT;
  if (*instance->module->name == 0)
    import = IMPORT_SYS;
  else if (import == IMPORT_SYS)
    return FAULT_CRASH;
  uint32_t arguments[ARGUMENTS_MAX] = {0};
  for (size_t i = 0; i < (import == IMPORT_PROCESS_COPY ? 5u : 4u); i++)
    arguments[i] = fields_u32(rest);
  return instance->owner->import(instance->owner, import, arguments, &(uint64_t){0});
}

static Fault do_deeds(Instance *instance, Fields *rest) {
  while (rest->size) {
    Deed deed = (unsigned char)fields_take(rest, 1).data[0] % DEED_COUNT;
    Fault fault = FAULT_NONE;
    if (deed == DEED_REPLY) {
      uint32_t code = fields_u32(rest);
      reply(instance, code, fields_next(rest));
      return FAULT_NONE;
    }
    if (deed == DEED_HEADER) {
      Fields header = fields_take(rest, 12);
      store(instance, HEADER, header.data, header.size);
      return FAULT_NONE;
    }
    if (deed == DEED_WRITE) {
      uint32_t address = fields_u32(rest);
      AmlaBytes data = fields_next(rest);
      store(instance, address, data.data, data.size);
    }
    if (deed == DEED_IMPORT) fault = call_import(instance, rest);
    if (deed == DEED_FAULT) fault = fields_u32(rest) % (FAULT_CRASH + 1);
    if (fault) return fault;
  }
  return FAULT_NONE;
}

Fault instance_call(Instance *instance, Export function, const uint32_t *arguments,
                    uint32_t *result) {
  static const char zeroes[12];
  *result = function == EXPORT_HANDLE ? HEADER : 0;
  if (function == EXPORT_SYSCALL) *result = arguments[0];
  if (function == EXPORT_RESERVE || function == EXPORT_SYSCALL) return FAULT_NONE;
  uint32_t position;
  memcpy(&position, instance->memory.data + POSITION, sizeof position);
  Fields rest = fields_of(bytes_drop(deeds, MIN(position, deeds.size)));
  // To a step this says that the run has ended well, and to any other message that it worked.
  reply(instance, 0, (AmlaBytes){zeroes, sizeof zeroes});
  if (arguments[0] != AMLA_MSG_STEP && !(rest.size && rest.data[0] == DEED_INTERFERE))
    return FAULT_NONE;
  Fault fault = do_deeds(instance, &rest);
  store(instance, POSITION, &(uint32_t){(uint32_t)(deeds.size - rest.size)}, sizeof position);
  return fault;
}
