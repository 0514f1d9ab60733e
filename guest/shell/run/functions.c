// The table of functions.
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

static void release_function(void *value) {
  Function *function = value;
  if (--function->refs > 0) return;
  sh_program_release(function->program);
  text_release(function->file);
  heap_free(&sh_heap, function);
}

const TableType sh_table_of_functions = {offsetof(Function, refs), release_function};

static Function *store_function(Shell *sh, Function model) {
  Function *function = heap_alloc(&sh_heap, sizeof *function);
  *function = model;
  function->refs = 1;
  program_retain(function->program);
  text_retain(function->file);
  sh_table_set(&sh->state.functions, &sh_table_of_functions, function->ast->name, function);
  return function;
}

bool sh_define_function(Shell *sh, Program *program, const Op *define) {
  Text name = define->ast->name, file = sh_current_file(sh);
  const Function *old = table_get(sh->state.functions, name);
  bool valid = !strpbrk(name, "$'\"\\`");
  if (!valid || (old && old->readonly)) {
    sh->line = define->ast->line;
    sh_error(sh, valid ? "%s: readonly function" : "`%s': not a valid identifier", name);
    return false;
  }
  if (sh_is_special_builtin(sh, name)) {
    sh_error(sh, "`%s': is a special builtin", name);
    return sh_fatal(sh, 2);
  }
  bool exported = (old && old->exported) || option_on(sh, SET_ALLEXPORT);
  if (exported) sh_forget_env(sh);
  store_function(sh, (Function){.exported = exported,
                                .program = program,
                                .ast = define->ast,
                                .code = define + 1,
                                .file = file ? file : sh_name_main});
  return true;
}

Function *sh_edit_function(Shell *sh, Text name) {
  const Function *old = table_get(sh->state.functions, name);
  sh_forget_env(sh);
  return old ? store_function(sh, *old) : NULL;
}
