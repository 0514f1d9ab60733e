// What the sandbox's own shell and the `bash` command share.
#pragma once

#include "shell/run/run.h"
#include "shell/vars/vars.h"

extern ShellState sh_initial_state;

void sh_boot(void);
// Gives a new shell its folder, and its task's variables but for those in `known`.
void sh_adopt_environment(Shell *sh, const Env *known);
// Takes out the variables that are still as the host gave them.
void sh_withhold_env(Shell *sh, const Env *given, const Env *defaults);
// Takes in those that the host now gives, but for the ones that a saved script had changed.
void sh_update_env(Shell *sh, const Env *given, const Env *known);
// `place` is NULL for a shell that has not run.
void sh_export_state(Buf *out, const ShellState *state, const Place *place);
