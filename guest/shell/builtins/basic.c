// true, false, echo, printf, test and let.
#include "shell/builtins/builtins.h"
#include "shell/expand/arith.h"
#include "shell/vars/vars.h"
#include "utilities/echo.h"
#include "utilities/printf.h"
#include "utilities/test.h"

int sh_builtin_true(Shell *sh, Args *args) {
  (void)sh, (void)args;
  return 0;
}

int sh_builtin_false(Shell *sh, Args *args) { return !sh_builtin_true(sh, args); }

int sh_builtin_echo(Shell *sh, Args *args) {
  echo_run(&sh->task->out, args->count, args->items, shopt_on(sh, SHOPT_xpg_echo));
  return 0;
}

static void report_printf(void *sh, const char *message) { sh_error(sh, "printf: %s", message); }

static bool assign_count(void *sh, const char *name, int64_t value) {
  return is_name(str_from(name)) && sh_set_named(sh, name, sh_text_int(value));
}

static bool check_count_name(void *sh, const char *name, int64_t value) {
  (void)sh, (void)value;
  return is_name(str_from(name));
}

static const char *exported_zone(void *sh) { return env_get(sh_env(sh), "TZ"); }

int sh_printf(Shell *sh, Buf *out, const Text *words, size_t count, bool assigns) {
  Printer printer = {.out = out,
                     .context = sh,
                     .report = report_printf,
                     .assign = assigns ? assign_count : check_count_name,
                     .zone = exported_zone,
                     .started = sh->state.started};
  return printf_run(&printer, count, words);
}

int sh_builtin_printf(Shell *sh, Args *args) {
  const char *variable = sh_option_value(args, 'v');
  if (variable && !sh_is_reference(str_from(variable)))
    return sh_invalid_name(sh, args, variable) + 1;
  if (!args->count) return sh_usage(sh, args);
  Buf text = {.heap = sh->heap};
  int status = sh_printf(sh, variable ? &text : &sh->task->out, args->items, args->count, true);
  if (!variable) return status;
  text.len = strlen(buf_cstr(&text));
  return sh_set_named(sh, variable, sh_text_take(&text)) ? status : 1;
}

int sh_builtin_test(Shell *sh, Args *args) {
  Buf error = {.heap = sh->heap};
  Tester tester = {.task = sh->task, .ask_shell = sh_ask, .shell = sh, .error = &error};
  TestResult result =
      test_evaluate(&tester, args->builtin->name[0] == '[', args->count, args->items);
  if (result == TEST_ERROR) {
    sh_complain(sh, args, "%s", buf_cstr(&error));
    buf_free(&error);
  }
  return (int)result;
}

int sh_builtin_let(Shell *sh, Args *args) {
  skip_dashes(args);
  if (!args->count) return sh_complain(sh, args, "expression expected");
  int64_t value = 0;
  for (size_t i = 0; i < args->count; i++)
    if (!sh_arith_text(sh, args->items[i], &value)) return 1;
  return value == 0;
}
