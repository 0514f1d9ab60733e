// Instances: making and reusing them, their memory, and calls into and out of them.
#include "engine/memory.h"
#include "engine/pages.h"
#include "engine/private.h"
#include "engine/safepoints.h"
#include "engine/signals.h"
#include "engine/stack.h"
#include "engine/ticker.h"

// Wiping costs more than a new instance does once this much was written.
enum { KERNEL_WIPED_MAX = 640 << 10, PROGRAM_WIPED_MAX = 4 << 20 };

struct Instance {
  Module *module;
  Code *code;
  Owner *owner;
  void *store, *context;
  WasmHandle exports[EXPORT_COUNT];
  WasmMemory exported_memory;
  Memory memory;
  SafepointPage safepoint_page;
  size_t size; // of that, or 0 if its code has run since it was asked
  Fault fault; // what its owner has just ended its call with
};

static Lock spares_lock;
static _Thread_local Instance *running; // the one that last had control

void instances_init(void) { os_hold_across_fork(&spares_lock); }

bool owner_enter(Owner *owner, bool is_new_run) {
  owner->stack = stack_take();
  if (!owner->stack) return false;
  ticker_enter();
  owner->latest_tick = ticker_count();
  signals_enter(is_new_run);
  return true;
}

void owner_leave(Owner *owner) {
  signals_leave();
  ticker_leave();
  stack_give_back(owner->stack);
  owner->stack = NULL;
}

void owner_call_outside(Owner *owner, void (*function)(void *), void *argument) {
  signals_leave();
  stack_call_outside(owner->stack, function, argument);
  signals_enter(false);
}

// Each of an owner's instances sees the same tick, which must count once.
static Fault pass_tick(Owner *owner) {
  int64_t tick = ticker_count();
  if (tick == owner->latest_tick) return FAULT_NONE;
  owner->latest_tick = tick;
  signals_check();
  return owner->tick(owner);
}

// Code with safepoints takes its ticks here if it can, and so needs no signal for them.
static Fault give_control(Instance *instance) {
  Fault fault = FAULT_NONE;
  if (instance->code->has_safepoints)
    fault = safepoint_use(&instance->safepoint_page) ? pass_tick(instance->owner) : FAULT_MEMORY;
  running = instance;
  return fault;
}

static void pass_safepoint(void *argument) {
  Instance *instance = argument;
  instance->size = 0;
  // It is not marked as used, so the next tick closes it again.
  bool is_open = safepoint_open(&instance->safepoint_page);
  instance->fault = is_open ? pass_tick(instance->owner) : FAULT_MEMORY;
  running = instance;
}

bool instance_on_fault(void *address) {
  Instance *instance = running;
  if (!instance || !instance->code->has_safepoints) return false;
  const SafepointPage *page = &instance->safepoint_page;
  // If the page is open, this was a write.
  if ((uintptr_t)address - (uintptr_t)page->start >= WASM_PAGE || page->is_open) return false;
  if (!signals_call_from_handler(pass_safepoint, instance)) instance->fault = FAULT_MEMORY;
  return !instance->fault;
}

void *instance_on_import(void *data, void *caller, WasmValue *values, size_t count) {
  (void)count;
  Import import = (Import)(uintptr_t)data;
  const Signature *signature = &import_signatures[import];
  Instance *instance = wasmtime_context_get_data(wasmtime_caller_context(caller));
  instance->size = 0;
  uint32_t arguments[ARGUMENTS_MAX];
  for (size_t i = 0; i < signature->arguments; i++) arguments[i] = values[i].i32;
  // Another thread may have replaced a handler since the call began.
  if (import == IMPORT_SHOULD_STOP) signals_check();
  uint64_t result = 0;
  // With no owner, this is the module's start function, which ours do not have.
  Owner *owner = instance->owner;
  instance->fault = owner ? owner->import(owner, import, arguments, &result) : FAULT_CRASH;
  if (!instance->fault) instance->fault = give_control(instance);
  if (instance->fault) return wasmtime_trap_new("fault", 5);
  if (signature->result >= 0) values[0].i64 = result;
  return NULL;
}

static void *on_epoch(void *context, void *data, uint64_t *delta, uint8_t *kind) {
  (void)context, (void)kind;
  Instance *instance = data;
  *delta = 1;
  instance->size = 0;
  instance->fault = instance->owner ? pass_tick(instance->owner) : FAULT_CRASH;
  return instance->fault ? wasmtime_error_new("fault") : NULL;
}

void instance_destroy(Instance *instance) {
  safepoint_forget(&instance->safepoint_page);
  wasmtime_store_delete(instance->store);
  memory_release(&instance->memory);
  free(instance);
}

static bool find_export(Instance *instance, WasmHandle *handle, const char *name, int kind,
                        WasmExtern *found) {
  return wasmtime_instance_export_get(instance->context, handle, name, strlen(name), found) &&
         found->kind == kind;
}

static bool find_exports(Instance *instance, WasmHandle *handle) {
  WasmExtern found;
  for (Export export = 0; export < EXPORT_COUNT; export++) {
    bool is_wanted = instance->code->is_kernel != (export == EXPORT_STEP);
    const char *name = export_signatures[export].name;
    if (is_wanted && find_export(instance, handle, name, WASM_EXTERN_FUNCTION, &found))
      instance->exports[export] = found.of.function;
    else if (is_wanted && export != EXPORT_SYSCALL) // a kernel may run no programs
      return false;
  }
  if (!find_export(instance, handle, "memory", WASM_EXTERN_MEMORY, &found)) return false;
  instance->exported_memory = found.of.memory;
  instance->memory.base = wasmtime_memory_data(instance->context, &instance->exported_memory);
  instance->safepoint_page.start = instance->memory.base + SAFEPOINT_ADDRESS;
  return true;
}

static bool fail_not_ours(AmlaError *error) {
  return fail(error, AMLA_ERROR_ENGINE, "the module is not this version's guest");
}

static Instance *instantiate(Code *code, AmlaError *error) {
  // wasmtime's records, and ours, take less than this. A refusal of those would end the process.
  enum { RECORDS_SIZE = 96 << 10 };
  if (!can_allocate(RECORDS_SIZE)) {
    fail(error, AMLA_ERROR_ENGINE, "cannot create a sandbox: the system has no memory for it");
    return NULL;
  }
  Instance *instance = NEW(Instance);
  instance->code = code;
  instance->store = wasmtime_store_new(code->engine, instance, NULL);
  instance->context = wasmtime_store_context(instance->store);
  wasmtime_store_epoch_deadline_callback(instance->store, on_epoch, instance, NULL);
  wasmtime_context_set_epoch_deadline(instance->context, 1 << 20);
  WasmHandle handle;
  void *trap = NULL;
  void *problem =
      wasmtime_instance_pre_instantiate(code->prepared, instance->context, &handle, &trap);
  if (succeeded(problem, "create a sandbox", error)) {
    if (!trap && find_exports(instance, &handle)) return instance;
    fail_not_ours(error);
  }
  if (trap) wasm_trap_delete(trap);
  instance_destroy(instance);
  return NULL;
}

static bool are_i32(const WasmVector *types, size_t count) {
  for (size_t i = 0; i < types->size; i++)
    if (wasm_valtype_kind(((void **)types->data)[i]) != WASM_I32) return false;
  return types->size == count;
}

// Calls are unchecked, so their types are checked once, here.
Instance *instance_new_pristine(Code *code, AmlaError *error) {
  Instance *instance = instantiate(code, error);
  if (!instance) return NULL;
  bool right = true;
  for (Export export = 0; export < EXPORT_COUNT; export++) {
    // A handle starts with the number of its store, which is never 0.
    code->has_export[export] = instance->exports[export].words[0] != 0;
    if (!code->has_export[export]) continue;
    void *type = wasmtime_func_type(instance->context, &instance->exports[export]);
    right &= are_i32(wasm_functype_params(type), export_signatures[export].arguments) &&
             are_i32(wasm_functype_results(type), 1);
    wasm_functype_delete(type);
  }
  if (right) return instance;
  fail_not_ours(error);
  instance_destroy(instance);
  return NULL;
}

Instance *instance_new(Module *module, Owner *owner, uint64_t memory_limit, AmlaError *error) {
  Code *code = module->code;
  lock_take(&spares_lock);
  Instance *instance = code->spare_count ? code->spares[--code->spare_count] : NULL;
  lock_drop(&spares_lock);
  if (!instance) {
    instance = instantiate(code, error);
    if (!instance) return NULL;
    memory_prepare(&instance->memory, module->image.size);
  }
  instance->module = module;
  instance->owner = owner;
  instance_set_limit(instance, memory_limit);
  return instance;
}

// All of a guest's state is its memory. Its table never changes. The kernel's one global, the stack
// pointer, is back where it began after every call that returns, and a program's step sets its own.
void instance_free(Instance *instance, bool sound) {
  const Module *module = instance->module;
  Code *code = instance->code;
  bool wiped = sound && module->reuses_instances && code == module->code &&
               instance_size(instance) == module->image.size &&
               memory_wipe(&instance->memory, module->image,
                           code->is_kernel ? KERNEL_WIPED_MAX : PROGRAM_WIPED_MAX);
  lock_take(&spares_lock);
  bool kept = wiped && code->spare_count < SPARE_INSTANCES;
  if (kept) code->spares[code->spare_count++] = instance;
  lock_drop(&spares_lock);
  if (!kept) instance_destroy(instance);
}

Module *instance_module(const Instance *instance) { return instance->module; }

bool instance_is_outdated(const Instance *instance) {
  return instance->code != instance->module->code;
}

void instance_set_limit(Instance *instance, uint64_t memory_limit) {
  wasmtime_store_limiter(instance->store, (int64_t)MIN(memory_limit, SAFEPOINT_ADDRESS), -1, -1, -1,
                         -1);
}

size_t instance_size(Instance *instance) {
  if (!instance->size)
    instance->size = wasmtime_memory_data_size(instance->context, &instance->exported_memory);
  return instance->size;
}

char *instance_view(Instance *instance, size_t address, size_t size) {
  (void)size;
  return instance->memory.base + address;
}

void instance_write(Instance *instance, size_t address, AmlaBytes bytes) {
  char *target = instance->memory.base + address;
  if (bytes.size && bytes.data != target) memcpy(target, bytes.data, bytes.size);
}

bool instance_grow(Instance *instance, size_t size) {
  size_t now = instance_size(instance);
  uint64_t before;
  AmlaError ignored;
  if (size <= now) return true;
  void *problem = wasmtime_memory_grow(instance->context, &instance->exported_memory,
                                       (size - now) / WASM_PAGE, &before);
  if (!problem) instance->size = now + (size - now) / WASM_PAGE * WASM_PAGE;
  return succeeded(problem, "grow", &ignored);
}

static Range grown_part(Instance *instance) {
  return (Range){instance->module->image.size, instance_size(instance)};
}

size_t instance_find_written(Instance *instance, Range within, Range ranges[RANGES_MAX]) {
  // Pages that it shares differ from a new instance's too, but the system does not list them.
  size_t end = instance->memory.layer_count ? instance->module->image.size : within.end;
  int count =
      pages_scan(instance->memory.base, (Range){within.start, MIN(end, within.end)}, ranges);
  Range rest = {count < 0 ? within.start : MAX(end, within.start), within.end};
  count = MAX(count, 0);
  if (count < RANGES_MAX && rest.start < rest.end) ranges[count++] = rest;
  return (size_t)count;
}

bool instance_share(Instance *instance) {
  return memory_share(&instance->memory, grown_part(instance));
}

size_t instance_shared_size(Instance *instance) {
  return memory_shared_size(&instance->memory, grown_part(instance));
}

bool instance_inherit(Instance *instance, Instance *original) {
  if (!original->memory.layer_count) return false;
  memory_inherit(&instance->memory, &original->memory, grown_part(original));
  return true;
}

typedef struct {
  Instance *instance;
  Export function;
  WasmValue values[ARGUMENTS_MAX];
  void *problem, *trap;
} Entry;

static void enter(void *argument) {
  Entry *entry = argument;
  Instance *instance = entry->instance;
  instance->fault = give_control(instance);
  if (instance->fault) return;
  entry->problem = wasmtime_func_call_unchecked(
      instance->context, &instance->exports[entry->function], entry->values,
      export_signatures[entry->function].arguments, &entry->trap);
}

Fault instance_call(Instance *instance, Export function, const uint32_t *arguments,
                    uint32_t *result) {
  if (!instance->code->has_export[function]) return FAULT_CRASH;
  Entry entry;
  entry.instance = instance;
  entry.function = function;
  entry.problem = entry.trap = NULL;
  for (size_t i = 0; i < export_signatures[function].arguments; i++)
    entry.values[i].i64 = arguments[i];
  Owner *owner = instance->owner;
  if (function != EXPORT_SYSCALL) wasmtime_context_set_epoch_deadline(instance->context, 1);
  if (owner->is_inside) {
    enter(&entry);
  } else {
    owner->is_inside = true;
    stack_call(owner->stack, enter, &entry);
    owner->is_inside = false;
  }
  instance->size = 0;
  *result = entry.values[0].i32;
  if (!entry.problem && !entry.trap) return instance->fault;
  uint8_t code;
  bool overflowed =
      entry.trap && wasmtime_trap_code(entry.trap, &code) && code == WASM_TRAP_STACK_OVERFLOW;
  if (entry.problem) wasmtime_error_delete(entry.problem);
  if (entry.trap) wasm_trap_delete(entry.trap);
  return instance->fault ? instance->fault : overflowed ? FAULT_STACK : FAULT_CRASH;
}
