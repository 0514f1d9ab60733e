// Windows keeps a list of exception handlers, so no newcomer replaces wasmtime's.
#include "engine/signals.h"

bool signals_init(void *inside_wasmtime) {
  (void)inside_wasmtime;
  return true;
}

void signals_enter(bool is_new_run) { (void)is_new_run; }
void signals_leave(void) {}
void signals_check(void) {}
