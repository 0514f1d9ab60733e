// Safepoints interrupt a guest for less than wasmtime's epochs do, whose calls cost every function
// and loop its registers.
//
// Before a module is compiled, each function and loop is given a read of one page, which lies past
// the end of its memory and within the address space that wasmtime reserves. The host keeps the
// page readable while the guest keeps calling it. Otherwise the page is closed, and the next read
// is a signal. A guest cannot change its code or the page, so it has no way round that.
#pragma once

#include "engine/engine.h"

#include <stdatomic.h>

#if defined(__linux__) && defined(__x86_64__)
#define HAS_SAFEPOINTS 1
#else
#define HAS_SAFEPOINTS 0
#endif

// The highest page that one instruction can read. No memory may grow into it.
enum { SAFEPOINT_ADDRESS = INT32_MAX - WASM_PAGE + 1 };

// False if the module has an instruction that this does not know.
bool safepoints_insert(AmlaBytes module, Text *out);

typedef struct SafepointPage {
  char *start;
  atomic_bool is_open, is_used;
  struct SafepointPage *next, **link; // among the open ones
} SafepointPage;

void safepoints_init(void);
// False if the system refuses. Only the thread that runs the guest may open its page.
bool safepoint_open(SafepointPage *page);
// Before its memory is unmapped.
void safepoint_forget(SafepointPage *page);
// Closes each page that was not used since the last call: its guest is stuck, or is not running.
void safepoints_close_unused(void);

// Whenever the host passes control to the guest.
static inline bool safepoint_use(SafepointPage *page) {
  atomic_store_explicit(&page->is_used, true, memory_order_relaxed);
  return page->is_open || safepoint_open(page);
}
