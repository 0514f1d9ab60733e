// Simple commands: assignments, and finding and starting what the words name.
#include "kernel/exec.h"
#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

static void assign_temporarily(Shell *sh, const Assign *assign, Text value) {
  if (assign->subscript) {
    sh_error(sh, "`%s[%.*s]': not a valid identifier", assign->name,
             STR_ARG(assign->subscript->source));
    return;
  }
  Frame *frame = top_frame(sh);
  if (!frame->has_scope) sh->level++;
  frame->has_scope = true;
  // A command's environment cannot hold an array, so it gets the text.
  Text text = value ? text_retain(value) : sh_text_from(strchr(assign->source.data, '('));
  if (!sh_assign_temporary(sh, assign->name, text, assign->append) && option_on(sh, SET_POSIX))
    sh_abort(sh);
  text_release(text);
}

void sh_run_assign(Shell *sh, const Assign *assign, bool words_follow) {
  size_t first = sh->values.count - 1;
  while (assign->compound && sh->values.items[first]) first--;
  size_t base = first - (assign->subscript != NULL);
  Text value = sh->values.items[first];
  Text subscript = assign->subscript ? sh->values.items[base] : NULL;
  unsigned flags = assign->append ? ASSIGN_APPEND : 0;
  if (UNLIKELY(option_on(sh, SET_XTRACE))) sh_trace_assign(sh, assign, subscript, value);
  if (words_follow && base > top_frame(sh)->values &&
      !sh_is_special_builtin(sh, sh->values.items[top_frame(sh)->values])) {
    assign_temporarily(sh, assign, value);
  } else if (subscript && !assign->subscript->parts) {
    sh_error(sh, "%s[]: bad array subscript", assign->name);
    sh_abort(sh);
  } else if (value) {
    if (!sh_assign(sh, assign->name, subscript, value, flags)) sh_abort(sh);
  } else if (subscript) {
    sh_error(sh, "%s[%s]: cannot assign list to array member", assign->name, subscript);
    sh_abort(sh);
  } else if (!sh_assign_items(sh, assign->name, sh->values.items + first + 1,
                              sh->values.count - first - 1, flags)) {
    sh_abort(sh);
  }
  drop_values(sh, base);
}

const char *sh_search_path(Shell *sh, unsigned find) {
  if (find & FIND_IN_DEFAULT_PATH) return DEFAULT_PATH;
  Text path = sh_get(sh, sh_name_path);
  return path ? path : "";
}

static int report_failure(Shell *sh, const char *name, Err err) {
  Stat stat;
  if (err != ERR_NOENT) {
    sh_error(sh, "%s: %s", name, err_text(err));
  } else if (!strchr(name, '/')) {
    Buf shown = {.heap = sh->heap};
    (quote_needs_ansi_c(str_from(name)) ? quote_ansi_c : buf_str)(&shown, str_from(name));
    sh_error(sh, "%s: command not found", buf_cstr(&shown));
    buf_free(&shown);
  } else if (vfs_stat(&sh->task->place, name, &stat) == ERR_NONE) {
    sh_error(sh, "%s: cannot execute: required file not found", name);
  } else {
    sh_error(sh, "%s: %s", name, err_text(err));
  }
  const char *hint = err == ERR_NOENT ? sh_hint(name) : NULL;
  if (hint) err_printf(sh->task, "hint: %s\n", hint);
  return exec_status(err);
}

static Err spawn(Shell *sh, const char *program, Text *words, size_t count, Env *env) {
  if (env != sh->task->env) task_set_env(sh->task, env_retain(env));
  Err err = exec_spawn(sh->task, program, (int)count, words, &sh->process.task);
  if (!err) sh->process.pid = sh->process.task->pid;
  return err;
}

int sh_spawn(Shell *sh, const char *program, Text *words, size_t count, Env *env) {
  Buf found = {.heap = sh->heap};
  Err err = exec_find(sh->task, program, sh_search_path(sh, 0), &found);
  if (!err) err = spawn(sh, buf_cstr(&found), words, count, env);
  buf_free(&found);
  return err ? report_failure(sh, program, err) : STATUS_WAIT;
}

void sh_become_command(Shell *sh) {
  sh->replaced = sh->task->stands_in = true;
  sh->task->caught = UINT32_MAX;
}

// Whether a subshell has nothing left to do after this command.
static bool is_last_act(const Shell *sh) {
  return sh->frames.count == 2 && is_subshell(sh) && !sh->active_traps &&
         sh->pc[0].code == OP_FINISH && sh->pc[1].code == OP_FORK_END;
}

Err sh_find_and_spawn(Shell *sh, Text *words, size_t count, unsigned find) {
  const Var *path = table_get(sh->state.vars, sh_name_path);
  bool usual_path = !(find & FIND_IN_DEFAULT_PATH) && path && path->value && !path->temporary;
  Text hashed = usual_path ? table_get(sh->state.hashed, words[0]) : NULL;
  if (hashed && !spawn(sh, hashed, words, count, sh_env(sh))) return ERR_NONE;
  bool remembers = usual_path && !is_subshell(sh) && !(find & FIND_FOR_SUBSHELL) &&
                   option_on(sh, SET_HASHALL) && !strchr(words[0], '/');
  // The kernel searches the exported PATH more quickly.
  if (usual_path && !remembers && path->flags == VAR_EXPORT)
    return spawn(sh, words[0], words, count, sh_env(sh));
  Buf found = {.heap = sh->heap};
  Err err = exec_find(sh->task, words[0], sh_search_path(sh, find), &found);
  if (!err) err = spawn(sh, buf_cstr(&found), words, count, sh_env(sh));
  if (!err && remembers)
    sh_table_set(&sh->state.hashed, &sh_table_of_texts, words[0], sh_text(buf_view(&found)));
  buf_free(&found);
  return err;
}

static int run_program(Shell *sh, Text *words, size_t count, unsigned find) {
  Err err = sh_find_and_spawn(sh, words, count, find);
  if (!err) {
    if (is_last_act(sh)) sh_become_command(sh);
    return STATUS_WAIT;
  }
  Text name = sh_text(STR("command_not_found_handle"));
  const Function *handler = table_get(sh->state.functions, name);
  if (err != ERR_NOENT || strchr(words[0], '/')) handler = NULL;
  if (handler) sh_call_function(sh, name, handler, words, count);
  text_release(name);
  return handler ? sh->status : report_failure(sh, words[0], err);
}

int sh_run_command(Shell *sh, Text *words, size_t count, unsigned find) {
  const Function *function =
      find & FIND_FUNCTIONS ? table_get(sh->state.functions, words[0]) : NULL;
  if (function) {
    sh_call_function(sh, words[0], function, words + 1, count - 1);
    return sh->status;
  }
  const Builtin *builtin = find & FIND_BUILTINS ? sh_builtin_find(sh, words[0]) : NULL;
  return builtin ? sh_builtin_run(sh, builtin, words, count) : run_program(sh, words, count, find);
}

static void await_command(Shell *sh) {
  if (sh->replaced) task_pass_signals(sh->task, sh->process.task, task_signal);
  if (!task_reap(sh->process.task, &sh->status)) {
    sh->divert = DIVERT_WAIT;
    return;
  }
  sh->process.task = NULL;
  if (sh->replaced) sh->divert = DIVERT_DONE;
}

void sh_run_simple(Shell *sh) {
  if (sh->process.task) {
    await_command(sh);
    return;
  }
  size_t base = top_frame(sh)->values, count = sh->values.count - base;
  if (count == 0 || UNLIKELY(option_on(sh, SET_NOEXEC))) {
    sh->status = sh->substitution_status;
    if (!sh->last_argument || sh->last_argument[0])
      text_replace(&sh->last_argument, sh_text(STR("")));
    return;
  }
  push_value(sh, NULL);
  sh->values.count--;
  Text *words = sh->values.items + base;
  if (UNLIKELY(option_on(sh, SET_XTRACE)) && !sh->resuming) {
    Buf line = sh_trace_begin(sh);
    sh_trace_words(&line, words, count);
    sh_trace_end(sh, &line);
    if (sh->divert) return;
  }
  int status = sh_run_command(sh, words, count, FIND_FUNCTIONS | FIND_BUILTINS);
  sh->resuming = status == STATUS_WAIT && !sh->process.task;
  if (status != STATUS_WAIT) {
    if (sh->divert != DIVERT_ABORT && sh->divert != DIVERT_EXIT) sh->status = status;
  } else if (sh->resuming && sh->task->pending & ~sh->running_traps) {
    // The builtin starts again after the trap.
    sh->resuming = false;
    sh->pc--;
    sh_take_signal(sh);
  } else {
    sh->divert = DIVERT_WAIT;
  }
}

// For $(<file).
void sh_copy_input(Shell *sh) {
  File *input = task_fd(sh->task, 0);
  Str data;
  Io io = file_peek_all(sh->task, input, &data);
  if (io == IO_WAIT) sh->divert = DIVERT_WAIT;
  if (io == IO_OK) file_forward(sh->task, task_fd(sh->task, 1), input, data);
  sh->status = 0;
}
