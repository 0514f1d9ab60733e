// engine.h over JavaScript's WebAssembly. The guest's memory is not ours, so a view of it is a
// copy. Nothing can interrupt the guest here: it gets its ticks when it calls an import, and one
// that calls none goes with its worker.
#include "abi/process.h"
#include "base/os.h"
#include "engine/engine.h"
#include "web/web.h"

struct Module {
  Text name;
  uint64_t build;
  char *image; // NULL until it is needed
  size_t image_size;
  Module *next;
};

struct AmlaEngine {
  Module *kernel, *programs;
  uint32_t js_stack;
  bool has_pandas;
};

struct Instance {
  Module *module;
  Owner *owner;
  Text views[2];
  size_t view_count;
};

// Returns the size of the module's image and writes its build, or returns 0 if there is none.
WEB_IMPORT(moduleLoad) size_t js_module_load(const char *name, size_t size, uint64_t *build);
WEB_IMPORT(moduleImage) void js_module_image(const char *name, size_t size, char *to);
// If there is no room for one, this does not return, and the sandbox goes on in another worker.
WEB_IMPORT(guestNew)
void js_guest_new(Instance *instance, const char *name, size_t size, uint32_t most_pages);
WEB_IMPORT(guestFree) void js_guest_free(Instance *instance, bool sound);
// The function's result, or a Fault negated.
WEB_IMPORT(guestCall)
double js_guest_call(Instance *instance, Export function, const uint32_t *arguments,
                     bool is_replay);
WEB_IMPORT(guestSize) size_t js_guest_size(Instance *instance);
WEB_IMPORT(guestGrow) bool js_guest_grow(Instance *instance, uint32_t pages);
WEB_IMPORT(guestRead) void js_guest_read(Instance *instance, size_t address, char *to, size_t size);
WEB_IMPORT(guestWrite)
void js_guest_write(Instance *instance, size_t address, const char *from, size_t size);

static Module *load(AmlaBytes name) {
  uint64_t build;
  size_t image_size = js_module_load(name.data, name.size, &build);
  if (!image_size) return NULL;
  Module *module = NEW(Module);
  *module = (Module){.build = build, .image_size = image_size};
  text_printf(&module->name, "%.*s", BYTES_ARG(name));
  return module;
}

AMLA_EXPORT(engineNew) AmlaEngine *web_engine_new(uint32_t js_stack, bool has_pandas) {
  AmlaEngine *engine = NEW(AmlaEngine);
  *engine = (AmlaEngine){load(BYTES("guest")), NULL, js_stack, has_pandas};
  return engine;
}

AmlaEngine *engine_default(void) { return NULL; }

Module *engine_kernel(AmlaEngine *engine) { return engine->kernel; }

Module *engine_program(AmlaEngine *engine, AmlaBytes name) {
  for (Module *module = engine->programs; module; module = module->next)
    if (bytes_equal(text_view(&module->name), name)) return module;
  Module *module =
      name.size <= AMLA_PROGRAM_NAME_MAX && !bytes_are(name, "guest") ? load(name) : NULL;
  if (!module) return NULL;
  module->next = engine->programs;
  return engine->programs = module;
}

bool engine_has_pandas(const AmlaEngine *engine) { return engine->has_pandas; }

uint32_t engine_js_stack(const AmlaEngine *engine) { return engine->js_stack; }

const char *module_name(const Module *module) { return module->name.data; }

uint64_t module_build(const Module *module) { return module->build; }

// Copying it takes longer than all the rest of a start, and most sandboxes never need it.
const char *module_image(Module *module) {
  if (!module->image) {
    module->image = must(malloc(module->image_size));
    js_module_image(module->name.data, module->name.size, module->image);
  }
  return module->image;
}

size_t module_image_size(const Module *module) { return module->image_size; }

bool owner_enter(Owner *owner, bool is_new_run) {
  (void)is_new_run;
  owner->latest_tick = os_steady_clock();
  return owner->is_inside = true;
}

void owner_leave(Owner *owner) { owner->is_inside = false; }

void owner_call_outside(Owner *owner, void (*function)(void *), void *argument) {
  (void)owner;
  function(argument);
}

// The import's result, or a Fault negated.
AMLA_EXPORT(onImport)
double web_on_import(Instance *instance, Import import, uint32_t a, uint32_t b, uint32_t c,
                     uint32_t d, uint32_t e, uint32_t f, uint32_t g) {
  Owner *owner = instance->owner;
  Fault fault = FAULT_NONE;
  int64_t now = os_steady_clock();
  if (now - owner->latest_tick >= ENGINE_TICK_MICROSECONDS) {
    owner->latest_tick = now;
    fault = owner->tick(owner);
  }
  uint32_t arguments[ARGUMENTS_MAX] = {a, b, c, d, e, f, g};
  uint64_t result = 0;
  if (!fault) fault = owner->import(owner, import, arguments, &result);
  return fault ? -(double)fault : (double)result;
}

Instance *instance_new(Module *module, Owner *owner, uint64_t memory_limit, AmlaError *error) {
  (void)error;
  Instance *instance = NEW(Instance);
  *instance = (Instance){module, owner};
  js_guest_new(instance, module->name.data, module->name.size,
               (uint32_t)(memory_limit / WASM_PAGE));
  return instance;
}

void instance_free(Instance *instance, bool sound) {
  js_guest_free(instance, sound);
  for (size_t i = 0; i < COUNT_OF(instance->views); i++) text_free(&instance->views[i]);
  free(instance);
}

Module *instance_module(const Instance *instance) { return instance->module; }

bool instance_is_outdated(const Instance *instance) {
  (void)instance;
  return false;
}

void instance_set_limit(Instance *instance, uint64_t memory_limit) {
  (void)instance, (void)memory_limit;
}

Fault instance_call(Instance *instance, Export function, const uint32_t *arguments,
                    uint32_t *result) {
  double returned = js_guest_call(instance, function, arguments, instance->owner->is_replaying);
  if (returned < 0) return (Fault)-returned;
  *result = (uint32_t)returned;
  return FAULT_NONE;
}

size_t instance_size(Instance *instance) { return js_guest_size(instance); }

char *instance_view(Instance *instance, size_t address, size_t size) {
  Text *view = &instance->views[instance->view_count++ % COUNT_OF(instance->views)];
  char *copy = text_reserve(view, size);
  js_guest_read(instance, address, copy, size);
  return copy;
}

void instance_write(Instance *instance, size_t address, AmlaBytes bytes) {
  js_guest_write(instance, address, bytes.data, bytes.size);
}

bool instance_grow(Instance *instance, size_t size) {
  size_t now = instance_size(instance);
  return size <= now || js_guest_grow(instance, (uint32_t)((size - now) / WASM_PAGE));
}

size_t instance_find_written(Instance *instance, Range within, Range ranges[RANGES_MAX]) {
  (void)instance;
  ranges[0] = within;
  return 1;
}
