// The engine: wasmtime, loaded from the library that the program names.
#include "base/os.h"
#include "engine/cache.h"
#include "engine/engine.h"
#include "engine/pages.h"
#include "engine/stack.h"
#include "engine/ticker.h"
#include "engine/wasmtime_api.h"

enum { SMALL_SANDBOX = 10 << 20, SPARE_INSTANCES = 16, PROFILER_PERFMAP = 3 };

#define X(result, name, parameters) static result(*name) parameters;
WASMTIME_FUNCTIONS(X)
#undef X

struct Instance {
  Machine *owner;
  void *store, *context;
  WasmHandle exports[2];
  WasmMemory memory;
  char *base;
  Stack *stack; // during a call
  Fault fault;
};

static struct {
  void *engine, *prepared;
  Instance *pristine;
  Memory image;
  uint64_t build;
  Text cache_path;
  bool uses_mach_ports;
  atomic_bool ready;
  Lock spares_lock;
  Instance *spares[SPARE_INSTANCES];
  size_t spare_count;
} runtime;

static const struct {
  const char *name;
  size_t arguments;
  int result;
} imports[IMPORT_COUNT] = {
    [IMPORT_OUTPUT] = {"output", 3, WASM_I32}, [IMPORT_CLOCK] = {"clock", 0, WASM_I64},
    [IMPORT_RANDOM] = {"random", 2, -1},       [IMPORT_SHOULD_STOP] = {"should_stop", 0, WASM_I32},
    [IMPORT_ABORT] = {"abort", 1, -1},         [IMPORT_MOUNT] = {"mount", 4, WASM_I32}};

enum { ARGUMENTS_MAX = 8 };

// Takes over `problem`, and returns whether there was none.
static bool succeeded(void *problem, const char *doing, AmlaError *error) {
  if (!problem) return true;
  WasmVector message;
  wasmtime_error_message(problem, &message);
  fail(error, AMLA_ERROR_ENGINE, "cannot %s: %.*s", doing, (int)message.size, (char *)message.data);
  wasm_byte_vec_delete(&message);
  wasmtime_error_delete(problem);
  return false;
}

static bool load_library(const char *path, AmlaError *error) {
#ifdef __APPLE__
  // Mach ports break a forked child, but every engine in a process must make the same choice, and
  // whoever loaded the library before us is likely to take the default.
  if (!wasm_config_new) runtime.uses_mach_ports = os_library_is_open(path);
#endif
  void *library = os_library_open(path, error);
  if (!library) return false;
#define X(result, name, parameters)                                                                \
  *(void **)&name = os_library_find(library, #name);                                               \
  if (!name) return fail(error, AMLA_ERROR_ENGINE, "%s lacks %s", path, #name);
  WASMTIME_FUNCTIONS(X)
#undef X
  return true;
}

static void *new_engine(void) {
  void *config = wasm_config_new();
  wasmtime_config_epoch_interruption_set(config, true);
  wasmtime_config_max_wasm_stack_set(config, STACK_USABLE);
  // Unused, but it may not be the smaller.
  wasmtime_config_async_stack_size_set(config, 2 * (uint64_t)STACK_USABLE);
#ifndef _WIN32 // where it is required
  wasmtime_config_native_unwind_info_set(config, false);
#endif
  wasmtime_config_macos_use_mach_ports_set(config, runtime.uses_mach_ports);
  wasmtime_config_memory_may_move_set(config, false);
  if (getenv("AMLA_PERF_MAP")) wasmtime_config_profiler_set(config, PROFILER_PERFMAP);
  return wasm_engine_new_with_config(config);
}

static void *load_cached(const char *path) {
  void *module = NULL;
  AmlaError ignored;
  if (!cache_is_trusted(path)) return NULL;
  succeeded(wasmtime_module_deserialize_file(runtime.engine, path, &module), "load", &ignored);
  return module;
}

static void *compile(const char *module_path, const char *cache_path, AmlaError *error) {
  Text bytes = {0};
  void *module = NULL;
  if (cache_read_file(module_path, &bytes, error))
    succeeded(wasmtime_module_new(runtime.engine, bytes.data, bytes.size, &module),
              "compile the guest", error);
  text_free(&bytes);
  WasmVector code;
  if (!module || !cache_path || !succeeded(wasmtime_module_serialize(module, &code), "save", error))
    return module;
  bool stored = cache_store(cache_path, (AmlaBytes){code.data, code.size});
  wasm_byte_vec_delete(&code);
  if (!stored) text_free(&runtime.cache_path);
  return module;
}

static void *load_module(const AmlaSetup *setup, AmlaError *error) {
  if (!cache_module_build(setup->module_path, &runtime.build, error)) return NULL;
  text_free(&runtime.cache_path);
  if (setup->cache_folder) cache_choose_path(setup, runtime.build, &runtime.cache_path);
  const char *path = runtime.cache_path.data;
  void *module = path ? load_cached(path) : NULL;
  return module ? module : compile(setup->module_path, path, error);
}

static void *on_import(void *data, void *caller, WasmValue *values, size_t count) {
  (void)count;
  Import import = (Import)(uintptr_t)data;
  Instance *instance = wasmtime_context_get_data(wasmtime_caller_context(caller));
  uint32_t arguments[ARGUMENTS_MAX];
  for (size_t i = 0; i < imports[import].arguments; i++) arguments[i] = values[i].i32;
  uint64_t result = 0;
  // With no owner, this is the module's start function, which ours does not have.
  instance->fault =
      instance->stack ? machine_import(instance->owner, import, arguments, &result) : FAULT_CRASH;
  if (instance->fault) return wasmtime_trap_new("fault", 5);
  if (imports[import].result >= 0) values[0].i64 = result;
  return NULL;
}

static void *on_epoch(void *context, void *data, uint64_t *delta, uint8_t *kind) {
  (void)context, (void)kind;
  Instance *instance = data;
  *delta = 1;
  instance->fault = instance->stack ? machine_tick(instance->owner) : FAULT_CRASH;
  return instance->fault ? wasmtime_error_new("fault") : NULL;
}

static WasmVector value_types(size_t count, int kind) {
  void *types[ARGUMENTS_MAX];
  for (size_t i = 0; i < count; i++) types[i] = wasm_valtype_new((uint8_t)kind);
  WasmVector vector;
  wasm_valtype_vec_new(&vector, count, types);
  return vector;
}

static bool link_imports(void *module, AmlaError *error) {
  void *linker = wasmtime_linker_new(runtime.engine);
  void *problem = NULL;
  for (uintptr_t import = 0; import < IMPORT_COUNT && !problem; import++) {
    WasmVector arguments = value_types(imports[import].arguments, WASM_I32);
    WasmVector results = value_types(imports[import].result >= 0, imports[import].result);
    void *type = wasm_functype_new(&arguments, &results);
    const char *name = imports[import].name;
    problem = wasmtime_linker_define_func_unchecked(linker, "amla", 4, name, strlen(name), type,
                                                    on_import, (void *)import, NULL);
    wasm_functype_delete(type);
  }
  if (!problem) problem = wasmtime_linker_instantiate_pre(linker, module, &runtime.prepared);
  wasmtime_linker_delete(linker);
  return succeeded(problem, "link the guest", error);
}

static void destroy(Instance *instance) {
  wasmtime_store_delete(instance->store);
  free(instance);
}

static bool find_exports(Instance *instance, WasmHandle *handle) {
  static const char *const names[] = {"reserve", "handle", "memory"};
  WasmExtern found[3];
  for (size_t i = 0; i < 3; i++)
    if (!wasmtime_instance_export_get(instance->context, handle, names[i], strlen(names[i]),
                                      &found[i]) ||
        found[i].kind != (i < 2 ? WASM_EXTERN_FUNCTION : WASM_EXTERN_MEMORY))
      return false;
  instance->exports[EXPORT_RESERVE] = found[0].of.function;
  instance->exports[EXPORT_HANDLE] = found[1].of.function;
  instance->memory = found[2].of.memory;
  instance->base = wasmtime_memory_data(instance->context, &instance->memory);
  os_prefer_huge_pages(instance->base + SMALL_SANDBOX, (size_t)INT32_MAX - SMALL_SANDBOX);
  return true;
}

static Instance *instantiate(AmlaError *error) {
  Instance *instance = NEW(Instance);
  instance->store = wasmtime_store_new(runtime.engine, instance, NULL);
  instance->context = wasmtime_store_context(instance->store);
  wasmtime_store_epoch_deadline_callback(instance->store, on_epoch, instance, NULL);
  wasmtime_context_set_epoch_deadline(instance->context, 1 << 20);
  WasmHandle handle;
  void *trap = NULL;
  void *problem =
      wasmtime_instance_pre_instantiate(runtime.prepared, instance->context, &handle, &trap);
  if (succeeded(problem, "create a sandbox", error)) {
    if (!trap && find_exports(instance, &handle)) return instance;
    fail(error, AMLA_ERROR_ENGINE, "the module is not this version's guest");
  }
  if (trap) wasm_trap_delete(trap);
  destroy(instance);
  return NULL;
}

static bool is_one_i32(const WasmVector *types) {
  return types->size == 1 && wasm_valtype_kind(*(void **)types->data) == WASM_I32;
}

// Calls are unchecked, so their types are checked once, here.
static bool check_exports(Instance *instance, AmlaError *error) {
  bool right = true;
  for (size_t i = 0; i < COUNT_OF(instance->exports); i++) {
    void *type = wasmtime_func_type(instance->context, &instance->exports[i]);
    right &= is_one_i32(wasm_functype_params(type)) && is_one_i32(wasm_functype_results(type));
    wasm_functype_delete(type);
  }
  return right || fail(error, AMLA_ERROR_ENGINE, "the module is not this version's guest");
}

static void tick(void) { wasmtime_engine_increment_epoch(runtime.engine); }

static bool start_runtime(const AmlaSetup *setup, AmlaError *error) {
  if (!load_library(setup->wasmtime_path, error)) return false;
  runtime.engine = new_engine();
  void *module = load_module(setup, error);
  bool linked = module && link_imports(module, error);
  if (module) wasmtime_module_delete(module);
  Instance *first = linked ? instantiate(error) : NULL;
  if (!first || !check_exports(first, error)) {
    if (first) destroy(first);
    wasm_engine_delete(runtime.engine);
    return false;
  }
  runtime.image = (Memory){first->base, instance_size(first)};
  runtime.pristine = first;
  os_hold_across_fork(&runtime.spares_lock);
  stack_init();
  pages_init();
  ticker_init(tick);
  return true;
}

bool amla_init(const AmlaSetup *setup, AmlaError *error) {
  static Lock lock;
  lock_take(&lock);
  if (!runtime.ready) runtime.ready = start_runtime(setup, error);
  lock_drop(&lock);
  return runtime.ready;
}

const char *amla_cache_path(void) { return runtime.cache_path.data; }

Memory engine_image(void) { return runtime.image; }

size_t engine_image_size(void) { return runtime.image.size; }

uint64_t engine_build(void) { return runtime.build; }

uint32_t engine_js_stack(void) { return AMLA_STACK_SIZE - (512 << 10); }

Instance *instance_new(Machine *owner, uint64_t memory_limit, AmlaError *error) {
  if (!runtime.ready) {
    fail(error, AMLA_ERROR_STATE, "amla_init has not been called");
    return NULL;
  }
  lock_take(&runtime.spares_lock);
  Instance *instance = runtime.spare_count ? runtime.spares[--runtime.spare_count] : NULL;
  lock_drop(&runtime.spares_lock);
  if (!instance) instance = instantiate(error);
  if (!instance) return NULL;
  instance->owner = owner;
  wasmtime_store_limiter(instance->store, (int64_t)memory_limit, -1, -1, -1, -1);
  return instance;
}

// All of the guest's state is its memory: its table never changes, and its one global, the stack
// pointer, is back where it began after every call that returns.
void instance_free(Instance *instance, bool sound) {
  bool wiped = sound && instance_size(instance) == runtime.image.size &&
               pages_restore(instance->base, runtime.image.data, runtime.image.size);
  lock_take(&runtime.spares_lock);
  bool kept = wiped && runtime.spare_count < SPARE_INSTANCES;
  if (kept) runtime.spares[runtime.spare_count++] = instance;
  lock_drop(&runtime.spares_lock);
  if (!kept) destroy(instance);
}

size_t instance_size(Instance *instance) {
  return wasmtime_memory_data_size(instance->context, &instance->memory);
}

char *instance_view(Instance *instance, size_t address, size_t size) {
  (void)size;
  return instance->base + address;
}

void instance_write(Instance *instance, size_t address, AmlaBytes bytes) {
  char *target = instance->base + address;
  if (bytes.size && bytes.data != target) memcpy(target, bytes.data, bytes.size);
}

bool instance_grow(Instance *instance, size_t size) {
  size_t now = instance_size(instance);
  uint64_t before;
  AmlaError ignored;
  return size <= now || succeeded(wasmtime_memory_grow(instance->context, &instance->memory,
                                                       (size - now) / WASM_PAGE, &before),
                                  "grow", &ignored);
}

typedef struct {
  Instance *instance;
  Export function;
  WasmValue value;
  void *problem, *trap;
} Entry;

static void enter(void *argument) {
  Entry *entry = argument;
  Instance *instance = entry->instance;
  entry->problem = wasmtime_func_call_unchecked(
      instance->context, &instance->exports[entry->function], &entry->value, 1, &entry->trap);
}

Fault instance_call(Instance *instance, Export function, uint32_t argument, uint32_t *result) {
  Entry entry = {instance, function, {.i32 = argument}};
  instance->fault = FAULT_NONE;
  instance->stack = stack_take();
  if (!instance->stack) return FAULT_MEMORY;
  ticker_enter();
  wasmtime_context_set_epoch_deadline(instance->context, 1);
  stack_call(instance->stack, enter, &entry);
  ticker_leave();
  stack_give_back(instance->stack);
  instance->stack = NULL;
  *result = entry.value.i32;
  if (!entry.problem && !entry.trap) return FAULT_NONE;
  uint8_t code;
  bool overflowed =
      entry.trap && wasmtime_trap_code(entry.trap, &code) && code == WASM_TRAP_STACK_OVERFLOW;
  if (entry.problem) wasmtime_error_delete(entry.problem);
  if (entry.trap) wasm_trap_delete(entry.trap);
  return instance->fault ? instance->fault : overflowed ? FAULT_STACK : FAULT_CRASH;
}

void instance_call_outside(Instance *instance, void (*function)(void *), void *argument) {
  stack_call_outside(instance->stack, function, argument);
}
