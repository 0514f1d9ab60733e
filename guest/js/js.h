// JavaScript, as the rest of the guest sees it.
#pragma once

#include "lib/str.h"

// Builds the sandbox's own context for the ready image. It must not call the host.
void js_boot(void);
// Makes the run's main task, which runs `script` in the sandbox's own context. Copies the script.
void js_start(Str script);
