// Compiling a module or loading its code from the cache, and linking it to the host.
#include "engine/cache.h"
#include "engine/private.h"
#include "engine/safepoints.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

const Signature import_signatures[IMPORT_COUNT] = {
    [IMPORT_OUTPUT] = {"output", 3, WASM_I32},
    [IMPORT_CLOCK] = {"clock", 0, WASM_I64},
    [IMPORT_RANDOM] = {"random", 2, -1},
    [IMPORT_SHOULD_STOP] = {"should_stop", 0, WASM_I32},
    [IMPORT_ABORT] = {"abort", 1, -1},
    [IMPORT_MOUNT] = {"mount", 4, WASM_I32},
    [IMPORT_PROCESS_NEW] = {"process_new", 2, WASM_I32},
    [IMPORT_PROCESS_STEP] = {"process_step", 2, WASM_I32},
    [IMPORT_PROCESS_COPY] = {"process_copy", 5, WASM_I32},
    [IMPORT_PROCESS_FREE] = {"process_free", 1, -1},
    [IMPORT_SYS] = {"sys", ARGUMENTS_MAX, WASM_I32}};

const Signature export_signatures[EXPORT_COUNT] = {
    [EXPORT_RESERVE] = {"reserve", 1, WASM_I32},
    [EXPORT_HANDLE] = {"handle", 1, WASM_I32},
    [EXPORT_SYSCALL] = {"syscall", ARGUMENTS_MAX, WASM_I32},
    [EXPORT_STEP] = {"step", 1, WASM_I32}};

static _Atomic(Code *) ticking;

static WasmVector value_types(size_t count, int kind) {
  void *types[ARGUMENTS_MAX];
  for (size_t i = 0; i < count; i++) types[i] = wasm_valtype_new((uint8_t)kind);
  WasmVector vector;
  wasm_valtype_vec_new(&vector, count, types);
  return vector;
}

static bool link_imports(Code *code, void *module, AmlaError *error) {
  void *linker = wasmtime_linker_new(code->engine);
  void *problem = NULL;
  for (uintptr_t import = 0; import < IMPORT_COUNT && !problem; import++) {
    const Signature *signature = &import_signatures[import];
    if (code->is_kernel == (import == IMPORT_SYS)) continue;
    WasmVector arguments = value_types(signature->arguments, WASM_I32);
    WasmVector results = value_types(signature->result >= 0, signature->result);
    void *type = wasm_functype_new(&arguments, &results);
    problem = wasmtime_linker_define_func_unchecked(linker, "amla", 4, signature->name,
                                                    strlen(signature->name), type,
                                                    instance_on_import, (void *)import, NULL);
    wasm_functype_delete(type);
  }
  if (!problem) problem = wasmtime_linker_instantiate_pre(linker, module, &code->prepared);
  wasmtime_linker_delete(linker);
  return succeeded(problem, "link the guest", error);
}

void code_free(Code *code) {
  if (code->pristine) instance_destroy(code->pristine);
  if (code->prepared) wasmtime_instance_pre_delete(code->prepared);
  wasm_engine_delete(code->engine);
  free(code);
}

// Takes over the engine and the module, which may be NULL.
static Code *prepare(void *engine, void *module, bool is_kernel, Settings settings,
                     AmlaError *error) {
  Code *code = NEW(Code);
  *code =
      (Code){.engine = engine, .is_kernel = is_kernel, .has_safepoints = settings.has_safepoints};
  if (module && link_imports(code, module, error))
    code->pristine = instance_new_pristine(code, error);
  if (module) wasmtime_module_delete(module);
  if (code->pristine) return code;
  code_free(code);
  return NULL;
}

static bool store(void *module, const char *cache_path) {
  WasmVector bytes;
  if (!succeeded(wasmtime_module_serialize(module, &bytes), "save", &(AmlaError){0})) return false;
  bool stored = cache_store(cache_path, (AmlaBytes){bytes.data, bytes.size});
  wasm_byte_vec_delete(&bytes);
  return stored;
}

Code *code_compile(AmlaBytes bytes, bool is_kernel, Settings settings, const char *cache_path,
                   bool *stored, AmlaError *error) {
  Text rewritten = {0};
  settings.has_safepoints = settings.has_safepoints && safepoints_insert(bytes, &rewritten);
  if (settings.has_safepoints) bytes = text_view(&rewritten);
  void *engine = library_new_engine(settings), *module = NULL;
  succeeded(wasmtime_module_new(engine, bytes.data, bytes.size, &module), "compile the guest",
            error);
  text_free(&rewritten);
  *stored = module && cache_path && store(module, cache_path);
#ifdef __GLIBC__
  // It would keep what the compiler has freed, which for Python is hundreds of megabytes.
  malloc_trim(0);
#endif
  return prepare(engine, module, is_kernel, settings, error);
}

Code *code_load(const char *cache_path, bool is_kernel, Settings settings) {
  if (!cache_is_trusted(cache_path)) return NULL;
  for (;; settings.has_safepoints = false) {
    void *engine = library_new_engine(settings), *module = NULL;
    AmlaError ignored;
    // wasmtime refuses code that differs from the engine in whether it has epochs.
    succeeded(wasmtime_module_deserialize_file(engine, cache_path, &module), "load", &ignored);
    Code *code = prepare(engine, module, is_kernel, settings, &ignored);
    if (code || !settings.has_safepoints) return code;
  }
}

void code_start_ticking(Code *code) {
  code->next_ticking = ticking;
  while (!atomic_compare_exchange_weak(&ticking, &code->next_ticking, code)) continue;
}

void code_tick_all(void) {
  for (Code *code = ticking; code; code = code->next_ticking)
    wasmtime_engine_increment_epoch(code->engine);
  safepoints_close_unused();
}
