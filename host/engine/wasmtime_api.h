// The part of wasmtime's C API that we use. Its wheel has no headers, so a test checks these
// against the bindings that it does have, and probe.c tries them on the user's machine.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WASMTIME_ADVICE "install wasmtime 48 to 51, or a newer amla-sandbox"

typedef struct {
  size_t size;
  void *data;
} WasmVector;

// These two are opaque, and have room to spare in case a later release makes them longer.
typedef struct {
  uint64_t words[6];
} WasmHandle; // a function or an instance

typedef struct {
  uint64_t words[6];
} WasmMemory;

typedef struct {
  uint8_t kind;
  union {
    WasmHandle function;
    WasmMemory memory;
  } of;
} WasmExtern;

typedef union {
  uint32_t i32;
  uint64_t i64;
  uint8_t v128[16];
} WasmValue;

enum { WASM_I32 = 0, WASM_I64 = 1 };
enum { WASM_EXTERN_FUNCTION = 0, WASM_EXTERN_MEMORY = 3 };
enum { WASM_TRAP_STACK_OVERFLOW = 0 };

typedef void *WasmCallback(void *data, void *caller, WasmValue *values, size_t count);
typedef void *WasmEpochCallback(void *context, void *data, uint64_t *delta, uint8_t *kind);

// clang-format off
#define WASMTIME_FUNCTIONS(X) \
  X(void *, wasm_config_new, (void)) \
  X(void *, wasm_engine_new_with_config, (void *)) \
  X(void, wasm_engine_delete, (void *)) \
  X(void, wasm_byte_vec_delete, (WasmVector *)) \
  X(void *, wasm_valtype_new, (uint8_t)) \
  X(void, wasm_valtype_vec_new, (WasmVector *, size_t, void **)) \
  X(void *, wasm_functype_new, (WasmVector *, WasmVector *)) \
  X(void, wasm_functype_delete, (void *)) \
  X(const WasmVector *, wasm_functype_params, (void *)) \
  X(const WasmVector *, wasm_functype_results, (void *)) \
  X(uint8_t, wasm_valtype_kind, (void *)) \
  X(void, wasm_trap_delete, (void *)) \
  X(void, wasmtime_config_epoch_interruption_set, (void *, bool)) \
  X(void, wasmtime_config_max_wasm_stack_set, (void *, size_t)) \
  X(void, wasmtime_config_async_stack_size_set, (void *, uint64_t)) \
  X(void, wasmtime_config_native_unwind_info_set, (void *, bool)) \
  X(void, wasmtime_config_macos_use_mach_ports_set, (void *, bool)) \
  X(void, wasmtime_config_memory_may_move_set, (void *, bool)) \
  X(void, wasmtime_config_memory_reservation_set, (void *, uint64_t)) \
  X(void, wasmtime_config_parallel_compilation_set, (void *, bool)) \
  X(void, wasmtime_config_signals_based_traps_set, (void *, bool)) \
  X(void, wasmtime_config_strategy_set, (void *, uint8_t)) \
  X(void, wasmtime_config_profiler_set, (void *, uint8_t)) \
  X(void, wasmtime_engine_increment_epoch, (void *)) \
  X(void *, wasmtime_error_new, (const char *)) \
  X(void, wasmtime_error_message, (void *, WasmVector *)) \
  X(void, wasmtime_error_delete, (void *)) \
  X(void *, wasmtime_trap_new, (const char *, size_t)) \
  X(bool, wasmtime_trap_code, (void *, uint8_t *)) \
  X(void *, wasmtime_wat2wasm, (const char *, size_t, WasmVector *)) \
  X(void *, wasmtime_module_new, (void *, const void *, size_t, void **)) \
  X(void *, wasmtime_module_serialize, (void *, WasmVector *)) \
  X(void *, wasmtime_module_deserialize_file, (void *, const char *, void **)) \
  X(void, wasmtime_module_delete, (void *)) \
  X(void *, wasmtime_linker_new, (void *)) \
  X(void, wasmtime_linker_delete, (void *)) \
  X(void *, wasmtime_linker_define_func_unchecked, (void *, const char *, size_t, const char *, size_t, void *, WasmCallback *, void *, void *)) \
  X(void *, wasmtime_linker_instantiate_pre, (void *, void *, void **)) \
  X(void *, wasmtime_instance_pre_instantiate, (void *, void *, WasmHandle *, void **)) \
  X(void, wasmtime_instance_pre_delete, (void *)) \
  X(bool, wasmtime_instance_export_get, (void *, WasmHandle *, const char *, size_t, WasmExtern *)) \
  X(void *, wasmtime_store_new, (void *, void *, void *)) \
  X(void *, wasmtime_store_context, (void *)) \
  X(void, wasmtime_store_limiter, (void *, int64_t, int64_t, int64_t, int64_t, int64_t)) \
  X(void, wasmtime_store_epoch_deadline_callback, (void *, WasmEpochCallback *, void *, void *)) \
  X(void, wasmtime_store_delete, (void *)) \
  X(void *, wasmtime_caller_context, (void *)) \
  X(void *, wasmtime_context_get_data, (void *)) \
  X(void, wasmtime_context_set_epoch_deadline, (void *, uint64_t)) \
  X(void *, wasmtime_func_type, (void *, WasmHandle *)) \
  X(void *, wasmtime_func_call_unchecked, (void *, WasmHandle *, WasmValue *, size_t, void **)) \
  X(void *, wasmtime_memory_data, (void *, WasmMemory *)) \
  X(size_t, wasmtime_memory_data_size, (void *, WasmMemory *)) \
  X(void *, wasmtime_memory_grow, (void *, WasmMemory *, uint64_t, uint64_t *))
// clang-format on
