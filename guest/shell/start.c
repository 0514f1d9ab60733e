#include "shell/start.h"

#include "shell/builtins/builtins.h"

ShellState sh_initial_state;

void sh_boot(void) {
  sh_name_main = sh_text(STR("main"));
  sh_initial_state.shopts = sh_default_shopts();
  sh_define_standard_vars(&sh_initial_state);
}

void sh_adopt_environment(Shell *sh, const Env *known) {
  if (sh->task->env != known) sh_import_env(sh, sh->task->env, known);
  sh->state.started = sh->state.seconds_zero = clock_now();
  int64_t level;
  if (!sh_parse_int(sh_get_named(sh, "SHLVL"), &level) || level < 0 || level >= 999) level = 0;
  sh_set_named(sh, "SHLVL", sh_text_int(level + 1));
  Text claimed = sh_get_named(sh, "PWD");
  sh->state.pwd = claimed && place_is_named(&sh->task->place, claimed) ? text_retain(claimed)
                                                                       : sh_physical_folder(sh);
  sh_set_named(sh, "PWD", text_retain(sh->state.pwd));
}
