// The shell, as the rest of the guest sees it.
#pragma once

#include "lib/str.h"

// Builds the sandbox's own shell for the ready image. It must not call the host.
void shell_boot(void);
// Makes the run's main task, which runs `script` in the sandbox's own shell. Copies the script.
void shell_start(Str script);
