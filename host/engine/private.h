// What the parts of the engine over wasmtime share.
#pragma once

#include "base/os.h"
#include "engine/engine.h"
#include "engine/wasmtime_api.h"

// library.c

#define X(result, name, parameters) extern result(*name) parameters;
WASMTIME_FUNCTIONS(X)
#undef X

// Loads wasmtime. Once that has worked, it does nothing.
bool library_open(const char *path, AmlaError *error);
// On macOS, traps can come that way instead of as signals.
bool library_uses_mach_ports(void);
// Takes over wasmtime's `problem`, and returns whether there was none.
bool succeeded(void *problem, const char *doing, AmlaError *error);

typedef struct {
  bool is_quick;       // the baseline compiler, whose code is slower
  bool uses_signals;   // otherwise the code checks every address itself
  size_t stack;        // how deep the code may go
  bool has_safepoints; // otherwise wasmtime's epochs interrupt it
} Settings;

// One of wasmtime's engines.
void *library_new_engine(Settings settings);

// code.c

enum { SPARE_INSTANCES = 16 };

// A module as one compiler has built it.
typedef struct Code {
  void *engine, *prepared;
  bool is_kernel, has_safepoints;
  bool has_export[EXPORT_COUNT];
  Instance *pristine; // never run, so its memory is the image
  Instance *spares[SPARE_INSTANCES];
  size_t spare_count;
  struct Code *next_ticking;
} Code;

typedef struct {
  const char *name;
  size_t arguments;
  int result; // its type, or -1
} Signature;

extern const Signature import_signatures[IMPORT_COUNT], export_signatures[EXPORT_COUNT];

// With a `cache_path`, it also tries to store the code there, and `stored` says whether it did.
Code *code_compile(AmlaBytes bytes, bool is_kernel, Settings settings, const char *cache_path,
                   bool *stored, AmlaError *error);
// NULL unless the file is sound.
Code *code_load(const char *cache_path, bool is_kernel, Settings settings);
// Only for code that has no instances and was not given to code_start_ticking.
void code_free(Code *code);
void code_start_ticking(Code *code);
// Makes all such code call its owner's `tick`.
void code_tick_all(void);

// modules.c

struct Module {
  AmlaEngine *engine;
  Text name, path, cache_path;
  uint64_t build;
  bool reuses_instances;
  AmlaBytes image;
  _Atomic(Code *) code;
  atomic_bool is_final, is_stored; // no better code will come; that code is in the cache
  Module *next;
};

// instance.c

void instances_init(void);
WasmCallback instance_on_import;
// For signals_offer_faults. False unless a safepoint was reached and its guest may go on.
bool instance_on_fault(void *address);
// NULL if the module lacks its memory or an export, or one has the wrong type.
Instance *instance_new_pristine(Code *code, AmlaError *error);
void instance_destroy(Instance *instance);

// probe.c

// Tries out everything that the host relies on, with a small module.
bool probe_engine(Settings settings, AmlaError *error);
