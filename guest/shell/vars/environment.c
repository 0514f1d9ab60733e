// Variables and functions on their way to and from other programs.
#include "shell/run/run.h"
#include "shell/syntax/parser.h"
#include "shell/vars/vars.h"

#define FUNCTION_PREFIX "BASH_FUNC_"
#define FUNCTION_SUFFIX "%%"

// Only a lone definition is taken, and nothing is run.
static void import_function(Shell *sh, Str name, const char *definition) {
  Buf source = {.heap = sh->heap};
  buf_printf(&source, "%.*s %s", STR_ARG(name), definition);
  Program *program = sh_program_create();
  Parser parser = {.text = buf_view(&source), .line = 1, .program = program, .extglob = true};
  const Ast *ast = sh_parse_line(&parser);
  if (ast && ast->kind == AST_FUNCTION && !ast->next && str_equal(text_view(ast->name), name)) {
    sh_compile_commands(program, ast, true);
    sh_define_function(sh, program, program->code);
    sh_edit_function(sh, ast->name)->exported = true;
  }
  sh_program_release(program);
  buf_free(&source);
}

static void import_options(Shell *sh, Str names, bool shopts) {
  for (Str part; str_split(&names, ':', &part);) {
    Text name = sh_text(part);
    int found = shopts ? sh_find_shopt(name) : sh_find_option(name);
    if (found >= 0 && shopts) sh_set_shopt(sh, (Shopt)found, true);
    if (found >= 0 && !shopts) sh_set_option(sh, (SetOption)found, true);
    text_release(name);
  }
}

static void import_variable(Shell *sh, Str name, const char *value) {
  if (str_is(name, "IFS") || str_is(name, "OPTIND") || str_is(name, "_")) return;
  if (str_is(name, "SHELLOPTS") || str_is(name, "BASHOPTS"))
    import_options(sh, str_from(value), name.data[0] == 'B');
  Text key = sh_text(name);
  Var *var = sh_edit_var(sh, key, true);
  if (!(var->flags & VAR_READONLY) && !sh_is_computed(var)) {
    sh_var_clear(var);
    var->flags = 0;
    var->value = sh_text_from(value);
  }
  var->flags |= VAR_EXPORT;
  text_release(key);
}

static bool has_entry(const Env *env, const char *entry) {
  for (size_t i = 0; env && i < env->count; i++)
    if (strcmp(env->entries[i], entry) == 0) return true;
  return false;
}

void sh_import_env(Shell *sh, const Env *env, const Env *known) {
  for (size_t i = 0; env && i < env->count; i++) {
    const char *equals = strchr(env->entries[i], '=');
    if (!equals || has_entry(known, env->entries[i])) continue;
    Str name = str_span(env->entries[i], equals);
    if (str_starts(name, STR(FUNCTION_PREFIX)) && str_ends(name, STR(FUNCTION_SUFFIX))) {
      name.len -= strlen(FUNCTION_SUFFIX);
      import_function(sh, str_drop(name, strlen(FUNCTION_PREFIX)), equals + 1);
    } else if (name.len) {
      import_variable(sh, name, equals + 1);
    }
  }
  sh_forget_env(sh);
}

static void export_variable(Shell *sh, Buf *entries, Text name, const Var *var) {
  while (var && !(var->flags & VAR_EXPORT && (var->value || var->array || var->special)))
    var = var->shadowed;
  if (var && var->special) var = sh_read_special(sh, var);
  if (!var || !var->value) return;
  buf_str(entries, text_view(name));
  buf_byte(entries, '=');
  buf_str(entries, (Str){var->value, text_len(var->value) + 1});
}

static void export_function(Buf *entries, const char *name, const Function *function) {
  if (!function->exported) return;
  buf_printf(entries, "%s%s%s=", FUNCTION_PREFIX, name, FUNCTION_SUFFIX);
  sh_print_function(entries, function->ast);
  buf_byte(entries, '\0');
}

Env *sh_env(Shell *sh) {
  if (sh->state.env) return sh->state.env;
  Buf entries = {.heap = sh->heap};
  const Table *vars = sh->state.vars, *functions = sh->state.functions;
  for (uint32_t i = 0; i <= vars->mask; i++)
    if (vars->entries[i].name)
      export_variable(sh, &entries, vars->entries[i].name, vars->entries[i].value);
  for (uint32_t i = 0; functions && i <= functions->mask; i++)
    if (functions->entries[i].name)
      export_function(&entries, functions->entries[i].name, functions->entries[i].value);
  work_spend(vars->mask / 4 + (uint32_t)(entries.len / 16));
  Words list = {0};
  for (size_t at = 0; at < entries.len; at += strlen(entries.data + at) + 1)
    vec_push(sh->heap, &list, entries.data + at);
  sh->state.env = env_create(list.items, list.count);
  vec_free(sh->heap, &list);
  buf_free(&entries);
  return sh->state.env;
}
