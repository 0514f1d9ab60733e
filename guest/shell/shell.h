// The shell, as the rest of the guest sees it.
#pragma once

#include "lib/base/buf.h"

// Builds the sandbox's own shell for the ready image. It must not call the host.
void shell_boot(void);
// Makes the run's main task, which runs `script` in the sandbox's own shell. Copies the script.
// `is_interactive` is AMLA_START_INTERACTIVE.
void shell_start(Str script, bool is_interactive);
// Between runs, once the settings have the default environment: drops the host's variables.
void shell_withhold_env(void);
// As heap_survey, for the heap of its values.
size_t shell_survey(void);
// Between runs: appends a script that gives a fresh sandbox's shell the same variables, functions,
// aliases, folders, umask and lasting options.
void shell_export(Buf *out);
