// Lets the guest link while the shell or JavaScript is not yet part of it.
#include "js/js.h"
#include "shell/shell.h"

#define WEAK __attribute__((weak))

WEAK void js_boot(void) {}
WEAK void shell_boot(void) {}
WEAK void js_start(Str script) { (void)script, __builtin_trap(); }
WEAK void shell_start(Str script) { (void)script, __builtin_trap(); }
