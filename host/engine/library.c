// wasmtime's shared library, and the settings of its engines.
#include "engine/private.h"

enum { STRATEGY_WINCH = 2, PROFILER_PERFMAP = 3 };

#define X(result, name, parameters) result(*name) parameters;
WASMTIME_FUNCTIONS(X)
#undef X

static bool is_open, uses_mach_ports, is_forked_child;

static void note_fork(void) { is_forked_child = true; }

bool library_open(const char *path, AmlaError *error) {
  if (is_open) return true;
#ifdef __APPLE__
  // Mach ports break a forked child, but every engine in a process must make the same choice, and
  // whoever loaded the library before us is likely to take the default.
  if (!wasm_config_new) uses_mach_ports = os_library_is_open(path);
#endif
  void *library = os_library_open(path, error);
  if (!library) return false;
#define X(result, name, parameters)                                                                \
  *(void **)&name = os_library_find(library, #name);                                               \
  if (!name) return fail(error, AMLA_ERROR_ENGINE, "%s lacks %s: " WASMTIME_ADVICE, path, #name);
  WASMTIME_FUNCTIONS(X)
#undef X
  os_after_fork(note_fork);
  return is_open = true;
}

bool library_uses_mach_ports(void) { return uses_mach_ports; }

bool succeeded(void *problem, const char *doing, AmlaError *error) {
  if (!problem) return true;
  WasmVector message;
  wasmtime_error_message(problem, &message);
  fail(error, AMLA_ERROR_ENGINE, "cannot %s: %.*s", doing, (int)message.size, (char *)message.data);
  wasm_byte_vec_delete(&message);
  wasmtime_error_delete(problem);
  return false;
}

void *library_new_engine(Settings settings) {
  void *config = wasm_config_new();
  if (settings.is_quick) wasmtime_config_strategy_set(config, STRATEGY_WINCH);
  // The compiler's threads do not exist in a forked child, which would wait for them for ever.
  wasmtime_config_parallel_compilation_set(config, !is_forked_child);
  wasmtime_config_signals_based_traps_set(config, settings.uses_signals);
  wasmtime_config_epoch_interruption_set(config, !settings.has_safepoints);
  wasmtime_config_max_wasm_stack_set(config, settings.stack);
  // Unused, but it may not be the smaller.
  wasmtime_config_async_stack_size_set(config, 2 * (uint64_t)settings.stack);
#ifndef _WIN32 // where it is required
  wasmtime_config_native_unwind_info_set(config, false);
#endif
  wasmtime_config_macos_use_mach_ports_set(config, uses_mach_ports);
  wasmtime_config_memory_may_move_set(config, false);
  // That is the default, but the page of the safepoints must be sure to lie within it.
  wasmtime_config_memory_reservation_set(config, UINT64_C(1) << 32);
  if (getenv("AMLA_PERF_MAP")) wasmtime_config_profiler_set(config, PROFILER_PERFMAP);
  return wasm_engine_new_with_config(config);
}
