// The sandbox's own shell, whose state lasts from run to run.
#include "shell/shell.h"

#include "kernel/run.h"
#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"
#include "shell/start.h"

enum { STATUS_INTERRUPTED = 130 };

static struct {
  ShellState state;
  Place place; // has no folder before the first run
  Env *imported;
  bool is_interactive; // the run in progress
  // How the latest interactive run ended.
  int status;
  uint32_t options;
} lasting;

void shell_boot(void) {
  sh_boot();
  Shell shell = {.heap = &sandbox_heap};
  sh_state_copy(&shell.state, &sh_initial_state);
  sh_import_env(&shell, settings.env, NULL);
  lasting.state = shell.state;
  lasting.options = SET_DEFAULTS;
  lasting.imported = env_retain(settings.env);
}

static void destroy(Task *task) {
  Shell *sh = task->state;
  if (task->status == AMLA_STATUS_DENIED) run_note_denial();
  if (lasting.is_interactive) {
    lasting.status = task->killed_by ? STATUS_INTERRUPTED : task->status;
    // With `set -n`, no later line could turn it off again.
    lasting.options = sh->options & ~(1u << SET_NOEXEC);
  }
  sh_release(sh);
  lasting.state = sh->state;
  sh_table_release(lasting.state.hashed);
  lasting.state.hashed = NULL;
  lasting.place = place_copy(&task->place);
  run_leave_folder(task);
}

static const TaskType main_type = {sh_step, destroy};

void shell_start(Str script, bool is_interactive) {
  Task *task = run_main_task(&main_type, sizeof(Shell));
  Shell *sh = task->state;
  sh_init(sh, task);
  sh->state = lasting.state;
  lasting.is_interactive = is_interactive;
  if (is_interactive) {
    sh->status = lasting.status;
    sh->options = lasting.options;
  }
  sh->name = sh_text(STR("bash"));
  // It looks like a script's file, so that `[[ ${BASH_SOURCE[0]} == "$0" ]] && main` runs.
  sh_push_caller(sh, text_retain(sh_name_main), sh->name)->is_script = true;
  sh->caller->is_run = true;
  if (lasting.place.folder) {
    place_release(&task->place);
    task->place = lasting.place;
    if (settings.env != lasting.imported) sh_update_env(sh, settings.env, lasting.imported);
  } else {
    sh_adopt_environment(sh, lasting.imported);
  }
  if (run_enter_folder(task)) {
    sh_set_named(sh, "OLDPWD", text_retain(sh->state.pwd));
    text_replace(&sh->state.pwd, sh_physical_folder(sh));
    sh_set_named(sh, "PWD", text_retain(sh->state.pwd));
  }
  env_retain(settings.env);
  env_release(lasting.imported);
  lasting.imported = settings.env;
  sh_start_source(sh, SOURCE_SCRIPT, sh_text(script));
  // An empty script gives the status 0, but a line with only a comment leaves it alone.
  if (is_interactive) top_frame(sh)->call.source->has_run = true;
}

void shell_withhold_env(void) {
  if (!lasting.place.folder) return;
  Shell shell = {.heap = &sandbox_heap, .state = lasting.state};
  sh_withhold_env(&shell, lasting.imported, settings.env);
  lasting.state = shell.state;
  env_release(lasting.imported);
  lasting.imported = env_retain(settings.env);
}

size_t shell_survey(void) { return heap_survey(&sh_heap); }

void shell_export(Buf *out) {
  sh_export_state(out, &lasting.state, lasting.place.folder ? &lasting.place : NULL);
  const Place *shared = run_folder();
  Buf path = {.heap = out->heap};
  bool has_moved = shared && shared->folder != lasting.place.folder && !place_path(shared, &path);
  if (has_moved && (lasting.place.folder || !str_is(buf_view(&path), VFS_HOME))) {
    buf_text(out, "builtin cd -- ");
    quote_value(out, buf_view(&path));
    buf_byte(out, '\n');
  }
  buf_free(&path);
}
