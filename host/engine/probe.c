// wasmtime's C API may change in any release, and its wheel has no headers to build against. So
// before compiling, the host tries out each thing that it relies on.
#include "engine/private.h"
#include "engine/safepoints.h"
#include "engine/ticker.h"

enum { PROBE_STACK = 64 << 10, CLOCK_VALUE = 77 };

typedef enum { TRY_CALL, TRY_GROW, TRY_OUTSIDE, TRY_DIVIDE, TRY_RECURSE, TRY_LOOP, TRY_NEST } Try;

// `handle` does what the Try says, and `reserve` recurses as deep as it is told.
static const char source[] =
    "(module (import \"amla\" \"clock\" (func $clock (result i64)))"
    " (import \"amla\" \"should_stop\" (func $tick (result i32)))"
    " (import \"amla\" \"random\" (func $nest (param i32 i32)))"
    " (memory (export \"memory\") 1) (data (i32.const 8) \"a\")"
    " (func $descend (export \"reserve\") (param $depth i32) (result i32)"
    "  (if (result i32) (local.get $depth)"
    "   (then (i32.add (call $descend (i32.sub (local.get $depth) (i32.const 1))) (i32.const 1)))"
    "   (else (i32.const 0))))"
    " (func (export \"handle\") (param $try i32) (result i32) (local $turns i32)"
    "  (block (block (block (block (block (block (block (br_table 0 1 2 3 4 5 6 (local.get $try)))"
    "   (return (i32.add (i32.wrap_i64 (call $clock)) (i32.load (i32.const 8)))))"
    "   (return (memory.grow (i32.const 1))))"
    "   (return (i32.load (i32.shl (memory.size) (i32.const 16)))))"
    "   (return (i32.div_u (i32.const 1) (i32.load (i32.const 0)))))"
    "   (return (call $descend (i32.const 100000))))"
    "   (drop (call $tick))"
    "   (loop (br_if 0 (i32.lt_u (local.tee $turns (i32.add (local.get $turns) (i32.const 1)))"
    "    (i32.const 1000))))"
    "   (return (i32.const 0)))"
    "  (call $nest (i32.const 0) (i32.const 0)) (i32.const 0)))";

typedef struct {
  Owner owner;
  Code *code;
  Instance *instance;
  int ticks_wanted;
} Probe;

// A call back into an instance must stay under the stack limit of the call that it is within.
static __attribute__((noinline)) Fault call_from_deep(Probe *probe) {
  char filler[2 * PROBE_STACK];
  Fault fault = instance_call(probe->instance, EXPORT_RESERVE, &(uint32_t){10}, &(uint32_t){0});
  // Otherwise the compiler leaves the filler out.
  __asm__ volatile("" : : "r"(filler) : "memory");
  return fault;
}

static void make_tick(Probe *probe) {
  probe->owner.latest_tick = ticker_count() - 1;
  wasmtime_engine_increment_epoch(probe->code->engine);
  for (int i = 0; i < 2; i++) safepoints_close_unused();
}

static Fault on_import(Owner *owner, Import import, const uint32_t *arguments, uint64_t *result) {
  (void)arguments;
  Probe *probe = (Probe *)owner;
  if (import == IMPORT_RANDOM) return call_from_deep(probe);
  if (import == IMPORT_SHOULD_STOP) {
    // This import takes the first. Two more show that the safepoint was not moved out of the loop.
    probe->ticks_wanted = probe->code->has_safepoints ? 3 : 1;
    make_tick(probe);
  }
  *result = CLOCK_VALUE;
  return FAULT_NONE;
}

static Fault on_tick(Owner *owner) {
  Probe *probe = (Probe *)owner;
  if (!probe->ticks_wanted) return FAULT_NONE;
  make_tick(probe);
  return --probe->ticks_wanted ? FAULT_NONE : FAULT_OVERDUE;
}

static bool gives(Probe *probe, Try try, uint32_t expected) {
  uint32_t result;
  return !instance_call(probe->instance, EXPORT_HANDLE, &(uint32_t){try}, &result) &&
         result == expected;
}

static bool ends_in(Probe *probe, Try try, Fault expected) {
  return instance_call(probe->instance, EXPORT_HANDLE, &(uint32_t){try}, &(uint32_t){0}) ==
         expected;
}

// What does not work, or NULL.
static const char *find_failure(Probe *probe) {
  Instance *instance = probe->instance;
  if (instance_size(instance) != WASM_PAGE || *instance_view(instance, 8, 1) != 'a')
    return "reading a module's memory";
  if (!gives(probe, TRY_CALL, CLOCK_VALUE + 'a')) return "a call";
  if (!gives(probe, TRY_GROW, 1) || !gives(probe, TRY_GROW, UINT32_MAX)) return "the memory limit";
  *instance_view(instance, 8, 1) = 'b';
  if (!gives(probe, TRY_CALL, CLOCK_VALUE + 'b')) return "growing a memory in place";
  if (!ends_in(probe, TRY_OUTSIDE, FAULT_CRASH) || !ends_in(probe, TRY_DIVIDE, FAULT_CRASH))
    return "a trap";
  if (!ends_in(probe, TRY_RECURSE, FAULT_STACK) || !ends_in(probe, TRY_NEST, FAULT_STACK))
    return "the stack limit";
  return ends_in(probe, TRY_LOOP, FAULT_OVERDUE) ? NULL : "interrupting a loop";
}

static const char *run_probe(Code *code, AmlaError *error) {
  Module module = {.code = code};
  Probe probe = {{on_import, on_tick}, code};
  probe.instance = instance_new(&module, &probe.owner, 2 * (uint64_t)WASM_PAGE, error);
  if (!probe.instance) return "making an instance";
  const char *failure = "making a stack";
  if (owner_enter(&probe.owner, true)) {
    failure = find_failure(&probe);
    owner_leave(&probe.owner);
  }
  instance_destroy(probe.instance);
  return failure;
}

bool probe_engine(Settings settings, AmlaError *error) {
  WasmVector bytes;
  if (!succeeded(wasmtime_wat2wasm(source, sizeof source - 1, &bytes), "check wasmtime", error))
    return false;
  settings.stack = PROBE_STACK;
  Code *code =
      code_compile((AmlaBytes){bytes.data, bytes.size}, true, settings, NULL, &(bool){0}, error);
  wasm_byte_vec_delete(&bytes);
  const char *failure = code ? run_probe(code, error) : "loading a module";
  if (code) code_free(code);
  return !failure ||
         fail(error, AMLA_ERROR_ENGINE,
              "in this wasmtime, %s does not work as amla-sandbox needs: " WASMTIME_ADVICE,
              failure);
}
