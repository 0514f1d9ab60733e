// A guest's trap is a signal, which must reach wasmtime's handler. But any library may replace that
// handler, as crash reporters do. So before a guest runs, one of ours is put in front of any such
// newcomer. It gives wasmtime the guests' signals, and the newcomer all others.
#pragma once

#include <stdbool.h>

// Once wasmtime has installed its handlers. `inside_wasmtime` is any address in that library. False
// if they have been replaced already, and compiled code must do without signals.
bool signals_init(void *inside_wasmtime);
// From now on, `mend` is told first of each address that a guest fails to reach. If it returns
// true, the guest tries again.
void signals_offer_faults(bool (*mend)(void *address));
// Within `mend`, calls a function that may do anything. False if there is no memory for its stack.
bool signals_call_from_handler(void (*function)(void *), void *argument);
// Around the times when this thread runs a guest.
void signals_enter(bool is_new_run);
void signals_leave(void);
// Now and then in between.
void signals_check(void);
