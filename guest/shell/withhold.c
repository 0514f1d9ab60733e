// A saved shell holds none of the host's variables, which are given again when it is loaded. But
// one that a script has changed is the script's, and must survive that. So the names of those are
// saved, in a variable that lasts until the shell next takes the host's environment.
#include "shell/start.h"
#include "shell/vars/vars.h"

#define CHANGED "_AMLA_CHANGED"

// One that a script has only made read-only is saved without its value.
enum { LOCKED = VAR_EXPORT | VAR_READONLY };

static Str name_in(const char *entry) { return str_span(entry, strchr(entry, '=')); }

void sh_withhold_env(Shell *sh, const Env *given, const Env *defaults) {
  Buf changed = {.heap = sh->heap};
  for (size_t i = 0; i < given->count; i++) {
    Text name = sh_text(name_in(given->entries[i]));
    const char *value = env_get(given, name), *usual = env_get(defaults, name);
    const Var *var = sh_find_global(sh, name);
    bool has_value = var && var->value && strcmp(var->value, value) == 0;
    bool is_same = has_value && var->flags == VAR_EXPORT;
    if (is_same && usual)
      sh_set_named(sh, name, sh_text_from(usual));
    else if (is_same)
      sh_unset_named(sh, name);
    else if (has_value && !usual && var->flags == LOCKED)
      text_replace(&sh_edit_var(sh, name, true)->value, NULL);
    else if (!(usual && strcmp(usual, value) == 0))
      buf_printf(&changed, "%s=", name);
    text_release(name);
  }
  if (changed.len) sh_set_named(sh, CHANGED, sh_text(buf_view(&changed)));
  buf_free(&changed);
  sh_forget_env(sh);
}

static bool is_listed(Text names, Str wanted) {
  Str rest = text_view(names);
  for (Str name; str_split(&rest, '=', &name);)
    if (str_equal(name, wanted)) return true;
  return false;
}

static void refill_if_locked(Shell *sh, const char *entry) {
  Text name = sh_text(name_in(entry));
  const Var *var = sh_find_global(sh, name);
  if (var && var->flags == LOCKED && !var->value)
    sh_edit_var(sh, name, true)->value = sh_text_from(entry + text_len(name) + 1);
  text_release(name);
}

void sh_update_env(Shell *sh, const Env *given, const Env *known) {
  Text changed = sh_get_named(sh, CHANGED);
  Words kept = {0};
  for (size_t i = 0; i < given->count; i++)
    if (!changed || !is_listed(changed, name_in(given->entries[i])))
      vec_push(sh->heap, &kept, given->entries[i]);
  for (size_t i = 0; i < kept.count; i++) refill_if_locked(sh, kept.items[i]);
  Env *env = env_create(kept.items, kept.count);
  sh_unset_named(sh, CHANGED);
  sh_import_env(sh, env, known);
  env_release(env);
  vec_free(sh->heap, &kept);
}
