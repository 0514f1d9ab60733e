// Modules and their instances. This is all that the rest of the host knows of the engine.
#pragma once

#include "base/text.h"

enum { WASM_PAGE = 64 << 10, ENGINE_TICK_MICROSECONDS = 50 * 1000 };

// The kernel or a program. It lasts as long as its engine.
typedef struct Module Module;
typedef struct Instance Instance;

typedef enum { FAULT_NONE, FAULT_MEMORY, FAULT_STACK, FAULT_OVERDUE, FAULT_CRASH } Fault;

// What abi.h and process.h declare. The last of each is a program's, and the others the kernel's.
typedef enum { EXPORT_RESERVE, EXPORT_HANDLE, EXPORT_SYSCALL, EXPORT_STEP, EXPORT_COUNT } Export;
typedef enum {
  IMPORT_OUTPUT,
  IMPORT_CLOCK,
  IMPORT_RANDOM,
  IMPORT_SHOULD_STOP,
  IMPORT_ABORT,
  IMPORT_MOUNT,
  IMPORT_PROCESS_NEW,
  IMPORT_PROCESS_STEP,
  IMPORT_PROCESS_COPY,
  IMPORT_PROCESS_FREE,
  IMPORT_SYS,
  IMPORT_COUNT
} Import;

enum { ARGUMENTS_MAX = 7 };

// Whoever has some instances, which may call each other through its imports. A fault from either
// function ends the call into the instance.
typedef struct Owner {
  Fault (*import)(struct Owner *owner, Import import, const uint32_t *arguments, uint64_t *result);
  // About 20 times a second, while any of them computes.
  Fault (*tick)(struct Owner *owner);
  // Whether the guest is doing again what it once did. An engine may then give it a little more
  // stack.
  bool is_replaying;

  // The engine sets these.
  bool is_inside; // a call is in progress
  struct Stack *stack;
  int64_t latest_tick;
} Owner;

// Instances may be called only between these two. False if there is no memory for a stack.
bool owner_enter(Owner *owner, bool is_new_run);
void owner_leave(Owner *owner);
// Within an import or a tick, runs a function on the thread's own stack.
void owner_call_outside(Owner *owner, void (*function)(void *), void *argument);

// The one that amla_init made, or NULL.
AmlaEngine *engine_default(void);
Module *engine_kernel(AmlaEngine *engine);
// NULL if it is not installed. The first call for a program can take seconds.
Module *engine_program(AmlaEngine *engine, AmlaBytes name);
// Whether it has the program of addons/pandas, which then stands in for Python.
#define PROGRAM_PANDAS "python-pandas"
bool engine_has_pandas(const AmlaEngine *engine);
// How much of the kernel's stack JavaScript can use before the engine's own would run out.
uint32_t engine_js_stack(const AmlaEngine *engine);

const char *module_name(const Module *module);
// A number that tells builds apart.
uint64_t module_build(const Module *module);
// The memory that each instance starts with.
const char *module_image(Module *module);
size_t module_image_size(const Module *module);

Instance *instance_new(Module *module, Owner *owner, uint64_t memory_limit, AmlaError *error);
// `sound` says that it has had no fault, so that it may be wiped and used again.
void instance_free(Instance *instance, bool sound);
Module *instance_module(const Instance *instance);
// Whether a new instance of its module would run faster code.
bool instance_is_outdated(const Instance *instance);
// At most the limit that it was made with. Not every engine can lower it.
void instance_set_limit(Instance *instance, uint64_t memory_limit);
Fault instance_call(Instance *instance, Export function, const uint32_t *arguments,
                    uint32_t *result);

// The size of its memory, which the guest can make longer. The next two must stay within it.
size_t instance_size(Instance *instance);
// The memory itself if the engine can give that, and otherwise a copy. So only the latest two views
// are valid, and what is changed in one must then be given to instance_write.
char *instance_view(Instance *instance, size_t address, size_t size);
void instance_write(Instance *instance, size_t address, AmlaBytes bytes);
bool instance_grow(Instance *instance, size_t size);

typedef struct {
  size_t start, end;
} Range;

enum { RANGES_MAX = 128 };

// The first parts of that range of its memory that may differ from a new instance's. They are whole
// multiples of 4 KiB. Returns how many, which is under RANGES_MAX only if there are no more.
size_t instance_find_written(Instance *instance, Range within, Range ranges[RANGES_MAX]);

// Where the system allows, an instance and its copies share the pages past the image until one of
// them writes. This makes what it has written there ready for that, if it is much, and says so.
bool instance_share(Instance *instance);
// How many bytes past its image a copy would share, or leave untouched.
size_t instance_shared_size(Instance *instance);
// Gives a new instance of the same size all that lies past the original's image. False, with
// nothing done, if the original shares no pages. Several threads may do this with one original.
bool instance_inherit(Instance *instance, Instance *original);
