// Windows keeps a list of exception handlers, so no newcomer replaces wasmtime's.
#include "engine/signals.h"

bool signals_init(void *inside_wasmtime) {
  (void)inside_wasmtime;
  return true;
}

void signals_offer_faults(bool (*mend)(void *address)) { (void)mend; }

bool signals_call_from_handler(void (*function)(void *), void *argument) {
  (void)function, (void)argument;
  return false;
}

void signals_enter(bool is_new_run) { (void)is_new_run; }
void signals_leave(void) {}
void signals_check(void) {}
