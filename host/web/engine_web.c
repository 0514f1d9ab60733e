// engine.h over JavaScript's WebAssembly. The guest's memory is not ours, so a view of it is a
// copy. Nothing can interrupt the guest here: it gets its ticks when it calls an import, and one
// that calls none is dealt with in mirror.c.
#include "web/web.h"

struct Instance {
  Machine *owner;
  int64_t next_tick;
  Text views[2];
  size_t view_count;
};

WEB_IMPORT(readImage) void js_read_image(char *to);
// If there is no room for one, this does not return, and the sandbox goes on in another worker.
WEB_IMPORT(guestNew) void js_guest_new(Instance *instance, uint32_t most_pages);
WEB_IMPORT(guestFree) void js_guest_free(Instance *instance);
// The function's result, or a Fault negated.
WEB_IMPORT(guestCall)
double js_guest_call(Instance *instance, Export function, uint32_t argument, bool is_live_step);
WEB_IMPORT(guestSize) size_t js_guest_size(Instance *instance);
WEB_IMPORT(guestGrow) bool js_guest_grow(Instance *instance, uint32_t pages);
WEB_IMPORT(guestRead) void js_guest_read(Instance *instance, size_t address, char *to, size_t size);
WEB_IMPORT(guestWrite)
void js_guest_write(Instance *instance, size_t address, const char *from, size_t size);

static struct {
  Memory image;
  uint64_t build;
  uint32_t js_stack;
} engine;

AMLA_EXPORT(init) void web_init(size_t image_size, uint64_t build, uint32_t js_stack) {
  engine.image = (Memory){NULL, image_size};
  engine.build = build;
  engine.js_stack = js_stack;
}

// The import's result, or a Fault negated.
AMLA_EXPORT(onImport)
double web_on_import(Instance *instance, Import import, uint32_t first, uint32_t second,
                     uint32_t third, uint32_t fourth) {
  Fault fault = FAULT_NONE;
  int64_t now = os_steady_clock();
  if (now >= instance->next_tick) {
    instance->next_tick = now + ENGINE_TICK_MICROSECONDS;
    fault = machine_tick(instance->owner);
  }
  uint32_t arguments[] = {first, second, third, fourth};
  uint64_t result = 0;
  if (!fault) fault = machine_import(instance->owner, import, arguments, &result);
  return fault ? -(double)fault : (double)result;
}

// Copying it takes longer than all the rest of a start, and most sandboxes never need it.
Memory engine_image(void) {
  if (!engine.image.data) js_read_image(engine.image.data = must(malloc(engine.image.size)));
  return engine.image;
}

size_t engine_image_size(void) { return engine.image.size; }

uint64_t engine_build(void) { return engine.build; }

uint32_t engine_js_stack(void) { return engine.js_stack; }

Instance *instance_new(Machine *owner, uint64_t memory_limit, AmlaError *error) {
  (void)error;
  Instance *instance = NEW(Instance);
  instance->owner = owner;
  js_guest_new(instance, (uint32_t)(memory_limit / WASM_PAGE));
  return instance;
}

void instance_free(Instance *instance, bool sound) {
  (void)sound;
  js_guest_free(instance);
  for (size_t i = 0; i < COUNT_OF(instance->views); i++) text_free(&instance->views[i]);
  free(instance);
}

Fault instance_call(Instance *instance, Export function, uint32_t argument, uint32_t *result) {
  instance->next_tick = os_steady_clock() + ENGINE_TICK_MICROSECONDS;
  bool is_step = function == EXPORT_HANDLE && argument == AMLA_MSG_STEP;
  double returned =
      js_guest_call(instance, function, argument, is_step && !instance->owner->replayed);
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

void instance_call_outside(Instance *instance, void (*function)(void *), void *argument) {
  (void)instance;
  function(argument);
}
