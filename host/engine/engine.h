// Instances of the guest module. This is all that the rest of the host knows of the engine.
#pragma once

#include "base/text.h"

enum { WASM_PAGE = 64 << 10, ENGINE_TICK_MICROSECONDS = 50 * 1000 };

typedef struct Instance Instance;
typedef struct Machine Machine;

typedef enum { FAULT_NONE, FAULT_MEMORY, FAULT_STACK, FAULT_OVERDUE, FAULT_CRASH } Fault;

typedef enum { EXPORT_RESERVE, EXPORT_HANDLE } Export;

// The guest's imports: see abi.h.
typedef enum {
  IMPORT_OUTPUT,
  IMPORT_CLOCK,
  IMPORT_RANDOM,
  IMPORT_SHOULD_STOP,
  IMPORT_ABORT,
  IMPORT_MOUNT,
  IMPORT_COUNT
} Import;

typedef struct {
  char *data;
  size_t size;
} Memory;

Instance *instance_new(Machine *owner, uint64_t memory_limit, AmlaError *error);
// `sound` says that it has had no fault, so that it may be wiped and used again.
void instance_free(Instance *instance, bool sound);
Fault instance_call(Instance *instance, Export function, uint32_t argument, uint32_t *result);
// The size of its memory, which the guest can make longer. The next two must stay within it.
size_t instance_size(Instance *instance);
// The memory itself if the engine can give that, and otherwise a copy. So only the latest two views
// are valid, and what is changed in one must then be given to instance_write.
char *instance_view(Instance *instance, size_t address, size_t size);
void instance_write(Instance *instance, size_t address, AmlaBytes bytes);
bool instance_grow(Instance *instance, size_t size);
// Within an import, runs a function on the thread's own stack.
void instance_call_outside(Instance *instance, void (*function)(void *), void *argument);

// The memory that each instance starts with, and a number that tells builds of the guest apart.
Memory engine_image(void);
size_t engine_image_size(void);
uint64_t engine_build(void);
// How much of the guest's stack JavaScript can use before the engine's own would run out.
uint32_t engine_js_stack(void);

// The engine calls these two. A fault from either ends the call into the guest.
Fault machine_import(Machine *machine, Import import, const uint32_t *arguments, uint64_t *result);
// About 20 times a second, while the guest computes.
Fault machine_tick(Machine *machine);
