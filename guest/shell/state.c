#include "shell/state.h"

#include "shell/run/run.h"
#include "shell/vars/vars.h"

Text sh_current_file(const Shell *sh) { return sh->caller ? sh->caller->file : NULL; }

void sh_error(Shell *sh, const char *format, ...) {
  Buf message = {.heap = sh->heap};
  Text file = sh_current_file(sh);
  buf_printf(&message, "%s: line %d: ", file && file != sh_name_main ? file : sh->name, sh->line);
  va_list args;
  va_start(args, format);
  buf_vprintf(&message, format, args);
  va_end(args);
  err_printf(sh->task, "%s\n", buf_cstr(&message));
  buf_free(&message);
}

bool sh_abort(Shell *sh) {
  return option_on(sh, SET_ERREXIT) && !sh->divert ? sh_fatal(sh, 1) : sh_abort_line(sh);
}

bool sh_abort_line(Shell *sh) {
  if (sh->divert == DIVERT_EXIT) return false;
  sh->status = 1;
  sh->divert = DIVERT_ABORT;
  return false;
}

bool sh_fatal(Shell *sh, int status) {
  sh->status = status;
  sh->divert = DIVERT_EXIT;
  return false;
}

void sh_forget_env(Shell *sh) {
  env_release(sh->state.env);
  env_release(sh->outer_env);
  sh->state.env = sh->outer_env = NULL;
}

void sh_state_copy(ShellState *to, const ShellState *from) {
  *to = *from;
  table_retain(to->vars);
  table_retain(to->functions);
  table_retain(to->aliases);
  table_retain(to->hashed);
  table_retain(to->disabled);
  array_retain(to->folders);
  text_retain(to->pwd);
  if (to->env) env_retain(to->env);
}

void sh_state_release(ShellState *state) {
  sh_table_release(state->vars);
  sh_table_release(state->functions);
  sh_table_release(state->aliases);
  sh_table_release(state->hashed);
  sh_table_release(state->disabled);
  sh_array_release(state->folders);
  text_release(state->pwd);
  env_release(state->env);
}

void sh_init(Shell *sh, Task *task) {
  sh->task = task;
  sh->heap = sh->letters.heap = &task->heap;
  vec_reserve(sh->heap, &sh->values, 15);
  sh->options = SET_DEFAULTS;
  sh->pid = task->pid;
  sh->parent_pid = task->parent ? task->parent->pid : 1;
}

void sh_set_arguments(Shell *sh, const Text *items, size_t count) {
  Array *array = count ? sh_array_from(items, count) : NULL;
  sh_array_release(sh->arguments.items);
  sh->arguments = (Arguments){.items = array};
  work_spend((uint32_t)(count / 2));
}

// In bash, a job that is one command or one pipeline has the pid of its last process.
static void pass_on_kill(const Shell *sh) {
  int pid = sh->replaced ? sh->process.pid : 0;
  if (sh->children.count > 1 && sh->frames.count == 1 && sh->pc->code == OP_JOIN &&
      sh->pc[1].code == OP_FORK_END)
    pid = vec_last(&sh->children).pid;
  Task *task = task_find(pid);
  if (task) task_signal(task, sh->task->killed_by);
}

void sh_release(Shell *sh) {
  if (sh->task->killed_by) pass_on_kill(sh);
  // The kernel sees to the children, which may be gone already, and to the descriptors.
  sh->children.count = 0;
  while (sh->saved_fds.count) file_release(vec_pop(&sh->saved_fds).file);
  while (sh->frames.count) sh_pop_frame(sh);
  drop_values(sh, 0);
  for (size_t i = 0; i < sh->locals.count; i++) text_release(sh->locals.items[i].name);
  for (size_t i = 0; i < sh->jobs.count; i++) sh_program_release(sh->jobs.items[i].program);
  sh_program_release(sh->program);
  sh_program_release(sh->command_program);
  sh_release_caller(sh->caller);
  sh_array_release(sh->arguments.items);
  sh_array_release(sh->traps);
  sh_var_clear(&sh->special);
  text_release(sh->name);
  text_release(sh->last_argument);
  sh_cache_release(&sh->cache);
  env_release(sh->outer_env);
  text_release(sh->cursor.text);
  file_release(sh->pipe);
}
