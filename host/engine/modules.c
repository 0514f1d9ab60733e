// An engine's modules. One that is not in the cache gets quick code at once, and good code from a
// thread in the background.
#include "abi/process.h"
#include "engine/cache.h"
#include "engine/pages.h"
#include "engine/private.h"
#include "engine/safepoints.h"
#include "engine/signals.h"
#include "engine/stack.h"
#include "engine/ticker.h"

// A module under this size takes little time to compile well.
enum { SMALL_MODULE = 256 << 10 };
// The background waits until nothing has needed quick code for this long, so as not to delay it.
enum { QUIET_MICROSECONDS = 1000 * 1000, NAP_MICROSECONDS = 10 * 1000 };

struct AmlaEngine {
  Text folder, cache_folder, pandas_path;
  uint64_t fingerprint; // of all that compiled code depends on, but its module
  bool reuses_instances, uses_signals;
  atomic_bool has_safepoints; // until its probe finds that they do not work
  bool is_probed[2];          // by Settings.is_quick
  Module *kernel;
};

// Of every engine. They are added to under `loading`, and never taken from.
static _Atomic(Module *) modules;
static Lock loading, improving;
static atomic_bool has_thread;
static _Atomic int64_t quiet_at;
static _Atomic(AmlaEngine *) default_engine;

static bool is_kernel(const Module *module) {
  return !module->engine->kernel || module == module->engine->kernel;
}

static Settings settings_for(const Module *module, bool is_quick) {
  return (Settings){is_quick, module->engine->uses_signals,
                    is_kernel(module) ? STACK_FOR_KERNEL : STACK_FOR_PROGRAM,
                    module->engine->has_safepoints && !is_quick};
}

static bool take_code(Module *module, Code *code) {
  if (!code) return false;
  code_start_ticking(code);
  if (!module->image.data)
    module->image = (AmlaBytes){instance_view(code->pristine, 0, 0), instance_size(code->pristine)};
  module->code = code;
  return true;
}

static bool load_cached(Module *module) {
  const char *path = module->cache_path.data;
  if (!path || !take_code(module, code_load(path, is_kernel(module), settings_for(module, false))))
    return false;
  module->is_stored = true;
  return module->is_final = true;
}

// Code in the cache was stored by this very library after it had passed, so only compiling probes.
static bool compile(Module *module, AmlaBytes bytes, bool is_quick, AmlaError *error) {
  Settings settings = settings_for(module, is_quick);
  bool *is_probed = &module->engine->is_probed[is_quick], stored;
  // A later wasmtime may check addresses in another way, and epochs then take over.
  if (!*is_probed && settings.has_safepoints)
    *is_probed = settings.has_safepoints = module->engine->has_safepoints =
        probe_engine(settings, error);
  if (!*is_probed && !(*is_probed = probe_engine(settings, error))) return false;
  const char *path = is_quick ? NULL : module->cache_path.data;
  if (!take_code(module, code_compile(bytes, is_kernel(module), settings, path, &stored, error)))
    return false;
  module->is_stored = stored;
  module->is_final = !is_quick;
  return true;
}

// The file may have been replaced since, and only the same build can take over from quick code.
static void improve(Module *module) {
  lock_take(&improving);
  Text bytes = {0};
  AmlaError error;
  if (!module->is_final && !load_cached(module) &&
      cache_read_file(module->path.data, &bytes, &error) &&
      cache_build_of(text_view(&bytes)) == module->build)
    compile(module, text_view(&bytes), false, &error);
  module->is_final = true;
  text_free(&bytes);
  lock_drop(&improving);
}

static Module *find_unfinished(void) {
  Module *module = modules;
  while (module && module->is_final) module = module->next;
  return module;
}

static void improve_all(void) {
  do {
    for (Module *module; (module = find_unfinished());) {
      while (loading || os_steady_clock() < quiet_at) os_sleep(NAP_MICROSECONDS);
      improve(module);
    }
    has_thread = false;
  } while (find_unfinished() && !atomic_exchange(&has_thread, true));
}

static void start_improving(void) {
  enum { COMPILER_STACK = 8 << 20 };
  quiet_at = os_steady_clock() + QUIET_MICROSECONDS;
  if (!atomic_exchange(&has_thread, true) && !os_start_thread(improve_all, COMPILER_STACK))
    has_thread = false;
}

// A forked child has to start a thread of its own.
static Module *keep_improving(Module *module) {
  if (!module->is_final && !has_thread) start_improving();
  return module;
}

static void forget_thread(void) {
  has_thread = false;
  lock_drop(&improving);
}

static bool compile_first(Module *module, bool may_be_quick, AmlaError *error) {
  Text bytes = {0};
  bool done = cache_read_file(module->path.data, &bytes, error);
  // The baseline compiler needs signals, and lacks vectors on some processors.
  may_be_quick &= module->engine->uses_signals && bytes.size >= SMALL_MODULE;
  done = done && ((may_be_quick && compile(module, text_view(&bytes), true, error)) ||
                  compile(module, text_view(&bytes), false, error));
  text_free(&bytes);
  return done;
}

static Module *load(AmlaEngine *engine, AmlaBytes name, const char *path, bool may_be_quick,
                    AmlaError *error) {
  Module *module = NEW(Module);
  module->engine = engine;
  module->reuses_instances = engine->reuses_instances;
  text_printf(&module->name, "%.*s", BYTES_ARG(name));
  text_printf(&module->path, "%s", path);
  bool found = cache_module_build(path, &module->build, error);
  if (found && engine->cache_folder.data)
    cache_choose_path(&module->cache_path, engine->cache_folder.data, module->name.data,
                      module->build, engine->fingerprint);
  if (found && (load_cached(module) || compile_first(module, may_be_quick, error))) {
    module->next = modules;
    modules = module;
    return module;
  }
  text_free(&module->name);
  text_free(&module->path);
  text_free(&module->cache_path);
  free(module);
  return NULL;
}

static Module *find(AmlaEngine *engine, AmlaBytes name) {
  for (Module *module = modules; module; module = module->next)
    if (module->engine == engine && bytes_equal(text_view(&module->name), name)) return module;
  return NULL;
}

static bool is_plain_name(AmlaBytes name) {
  for (size_t i = 0; i < name.size; i++)
    if (!name.data[i] || !strchr("abcdefghijklmnopqrstuvwxyz0123456789_-", name.data[i]))
      return false;
  return name.size && name.size <= AMLA_PROGRAM_NAME_MAX;
}

static Module *find_or_load(AmlaEngine *engine, AmlaBytes name, bool may_be_quick,
                            AmlaError *error) {
  Module *module = find(engine, name);
  if (module) return module;
  if (!is_plain_name(name)) {
    fail(error, AMLA_ERROR_INVALID, "this cannot be the name of a program");
    return NULL;
  }
  Text path = {0};
  if (engine_has_pandas(engine) && bytes_are(name, PROGRAM_PANDAS))
    text_bytes(&path, text_view(&engine->pandas_path));
  else
    text_printf(&path, "%.*s%.*s.wasm", BYTES_ARG(text_view(&engine->folder)), BYTES_ARG(name));
  lock_take(&loading);
  module = find(engine, name);
  if (!module) module = load(engine, name, text_string(&path), may_be_quick, error);
  if (module && !module->is_final) start_improving();
  lock_drop(&loading);
  text_free(&path);
  return module;
}

Module *engine_program(AmlaEngine *engine, AmlaBytes name) {
  Module *module = find_or_load(engine, name, true, &(AmlaError){0});
  return !module || module == engine->kernel ? NULL : keep_improving(module);
}

const char *amla_precompile(AmlaEngine *engine, const char *name, AmlaError *error) {
  if (!engine && !(engine = engine_default())) {
    fail(error, AMLA_ERROR_STATE, "amla_init has not been called");
    return NULL;
  }
  Module *module = name ? find_or_load(engine, bytes_from(name), false, error) : engine->kernel;
  if (module) improve(module);
  if (module && !module->is_stored)
    fail(error, AMLA_ERROR_FILE, "cannot store the compiled module");
  return module && module->is_stored ? module->cache_path.data : NULL;
}

static bool is_worth_finishing(const Module *module) {
  return has_thread && !module->is_final && module->cache_path.data &&
         cache_can_store(module->cache_path.data);
}

bool amla_is_compiling(void) {
  for (Module *module = modules; module; module = module->next)
    if (is_worth_finishing(module)) return true;
  return false;
}

void amla_finish_compiling(void) {
  for (Module *module = modules; module; module = module->next)
    if (is_worth_finishing(module)) improve(module);
}

static void start_process(void) {
  os_hold_across_fork(&loading);
  os_after_fork(forget_thread);
  instances_init();
  stack_init();
  pages_init();
  safepoints_init();
  ticker_init(code_tick_all);
}

// wasmtime installs its signal handlers with its first engine.
static bool find_signal_handlers(void) {
  wasm_engine_delete(library_new_engine((Settings){.uses_signals = true, .stack = WASM_PAGE}));
  return library_uses_mach_ports() || signals_init((void *)wasm_config_new);
}

static AmlaEngine *new_engine(const AmlaSetup *setup, AmlaError *error) {
  static bool is_started;
  if (!library_open(setup->wasmtime_path, error)) return NULL;
  if (!is_started) start_process();
  is_started = true;
  AmlaEngine *engine = NEW(AmlaEngine);
  engine->reuses_instances = !setup->without_reuse;
  engine->uses_signals = !setup->without_signals && find_signal_handlers();
  engine->has_safepoints = HAS_SAFEPOINTS && engine->uses_signals;
  if (engine->has_safepoints) signals_offer_faults(instance_on_fault);
  engine->fingerprint =
      cache_fingerprint(setup->wasmtime_path, engine->uses_signals, engine->has_safepoints);
  if (setup->cache_folder) text_printf(&engine->cache_folder, "%s", setup->cache_folder);
  if (setup->pandas_path) text_put(&engine->pandas_path, setup->pandas_path);
  text_put(&engine->folder, setup->module_path);
  Text *folder = &engine->folder;
  while (folder->size && !strchr("/\\", folder->data[folder->size - 1])) folder->size--;
  engine->kernel = load(engine, BYTES("guest"), setup->module_path, true, error);
  if (engine->kernel && !engine->kernel->is_final) start_improving();
  if (engine->kernel) return engine;
  text_free(&engine->folder);
  text_free(&engine->cache_folder);
  text_free(&engine->pandas_path);
  free(engine);
  return NULL;
}

AmlaEngine *amla_engine_new(const AmlaSetup *setup, AmlaError *error) {
  lock_take(&loading);
  AmlaEngine *engine = new_engine(setup, error);
  lock_drop(&loading);
  return engine;
}

bool amla_init(const AmlaSetup *setup, AmlaError *error) {
  lock_take(&loading);
  if (!default_engine) default_engine = new_engine(setup, error);
  lock_drop(&loading);
  return default_engine != NULL;
}

const char *amla_cache_path(void) { return amla_precompile(NULL, NULL, &(AmlaError){0}); }

AmlaEngine *engine_default(void) { return default_engine; }

bool engine_has_pandas(const AmlaEngine *engine) { return engine->pandas_path.size > 0; }

Module *engine_kernel(AmlaEngine *engine) { return keep_improving(engine->kernel); }

uint32_t engine_js_stack(const AmlaEngine *engine) {
  (void)engine;
  return AMLA_STACK_SIZE - (512 << 10);
}

const char *module_name(const Module *module) { return module->name.data; }

uint64_t module_build(const Module *module) { return module->build; }

const char *module_image(Module *module) { return module->image.data; }

size_t module_image_size(const Module *module) { return module->image.size; }
