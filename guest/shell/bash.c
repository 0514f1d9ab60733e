// The `bash` and `sh` commands: a new shell, which knows only its environment.
#include "kernel/command.h"
#include "kernel/exec.h"
#include "shell/builtins/builtins.h"
#include "shell/start.h"

typedef struct {
  Shell shell;  // first, for sh_step
  File *script; // until it has been read
  const char *path;
  bool has_begun;
} State;

static bool set_named_option(Shell *sh, char letter, const char *name, bool on) {
  int found = !name ? -1 : letter == 'o' ? sh_find_option(name) : sh_find_shopt(name);
  if (found < 0) command_error(sh->task, 2, "%s: invalid option name", name ? name : "");
  return found >= 0 && (letter == 'o' ? sh_set_option(sh, (SetOption)found, on)
                                      : sh_set_shopt(sh, (Shopt)found, on));
}

static bool take_long_option(Shell *sh, const char *word) {
  if (strcmp(word, "--posix") == 0) return sh_set_option(sh, SET_POSIX, true);
  if (strcmp(word, "--verbose") == 0) return sh_set_option(sh, SET_VERBOSE, true);
  // There are no start-up files to read or to skip.
  if (strcmp(word, "--norc") == 0 || strcmp(word, "--noprofile") == 0 ||
      strcmp(word, "--login") == 0 || strcmp(word, "--noediting") == 0)
    return true;
  if (strcmp(word, "--version") == 0) {
    out_printf(sh->task, "amla shell, compatible with GNU bash, version %s\n",
               sh_get_named(sh, "BASH_VERSION"));
    sh->task->status = 0;
  } else {
    command_usage_error(sh->task, "%s: invalid option", word);
  }
  return false;
}

// Gives the first operand, or NULL if the shell must end.
static char **take_options(Shell *sh, char **words) {
  while (*words && is_one_of((*words)[0], "-+")) {
    const char *word = *words++;
    if (strcmp(word, "-") == 0 || strcmp(word, "--") == 0) break;
    // A start-up file is only for an interactive shell.
    if (*words && (strcmp(word, "--rcfile") == 0 || strcmp(word, "--init-file") == 0)) {
      words++;
      continue;
    }
    if (word[1] == '-') {
      if (!take_long_option(sh, word)) return NULL;
      continue;
    }
    for (const char *letter = word + 1; *letter; letter++) {
      int option = sh_find_option_letter(*letter);
      if (*letter == 'c' || *letter == 's') {
        if (sh->invoked_as != 'c') sh->invoked_as = *letter;
      } else if ((*letter | 32) == 'o') {
        if (!set_named_option(sh, *letter, *words++, word[0] == '-')) return NULL;
      } else if (option >= 0) {
        if (!sh_set_option(sh, (SetOption)option, word[0] == '-')) return NULL;
      } else if (*letter != 'l') {
        command_usage_error(sh->task, "%c%c: %s", word[0], *letter,
                            is_one_of(*letter, "irD") ? "not supported in this sandbox"
                                                      : "invalid option");
        return NULL;
      }
    }
  }
  return words;
}

static Flow open_script(Task *task, const char *path) {
  State *state = task->state;
  Buf found = {.heap = &task->heap};
  Err err = task_open_input(task, path, &state->script);
  if (err == ERR_NOENT && !exec_find(task, path, sh_search_path(&state->shell, 0), &found))
    err = task_open_input(task, buf_cstr(&found), &state->script);
  if (err) return command_error(task, exec_status(err), "%s: %s", path, err_text(err));
  Shell *sh = &state->shell;
  state->path = path;
  text_replace(&sh->name, sh_text_from(path));
  sh_push_caller(sh, text_retain(sh_name_main), sh->name)->is_script = true;
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  Shell *sh = &state->shell;
  sh_init(sh, task);
  sh_state_copy(&sh->state, &sh_initial_state);
  sh->name = sh_text_from(task->name);
  sh_adopt_environment(sh, NULL);
  task->status = 2;
  char **words = take_options(sh, task->argv);
  if (!words) return FLOW_EXIT;
  if (sh->invoked_as == 'c') {
    if (!*words) return command_error(task, 2, "-c: option requires an argument");
    sh_start_source(sh, SOURCE_SCRIPT, sh_text_from(*words++));
    if (*words) text_replace(&sh->name, sh_text_from(*words++));
  } else if (*words && !sh->invoked_as) {
    if (open_script(task, *words++) == FLOW_EXIT) return FLOW_EXIT;
  } else {
    sh->invoked_as = 's';
    state->script = task_fd(task, 0);
    if (!state->script) sh_start_source(sh, SOURCE_SCRIPT, sh_text(STR("")));
  }
  for (; *words; words++) sh_array_push(&sh->arguments.items, sh_text_from(*words));
  return FLOW_ON;
}

// The file that BASH_ENV names runs before the script, if it can be read.
static void start_startup_file(Shell *sh) {
  Text name = sh_get_named(sh, "BASH_ENV");
  if (!name || option_on(sh, SET_POSIX) || strcmp(sh->task->name, "sh") == 0) return;
  Str text;
  if (!vfs_read(&sh->task->place, name, &text)) sh_start_file(sh, sh_text(text), name, NULL, 0);
}

static Step step(Task *task) {
  State *state = task->state;
  if (state->script) {
    Str text;
    Io io = file_peek_all(task, state->script, &text);
    if (io == IO_WAIT) return STEP_WAIT;
    if (io == IO_ERROR || sh_is_binary(text)) {
      command_error(task, 126, "%s: %s", state->path ? state->path : "stdin",
                    io == IO_ERROR ? err_text(file_error(state->script))
                                   : "cannot execute binary file");
      return STEP_DONE;
    }
    sh_start_source(&state->shell, SOURCE_SCRIPT, sh_text(text));
    Source *source = top_frame(&state->shell)->call.source;
    if (!state->path && text_len(source->text) == text.len) {
      source->input = file_retain(state->script);
    } else {
      file_consume(state->script, text.len);
    }
    state->script = NULL;
  }
  if (!state->has_begun) start_startup_file(&state->shell);
  state->has_begun = true;
  return sh_step(task);
}

static void destroy(Task *task) {
  Shell *sh = task->state;
  if (!sh->task) return;
  sh_release(sh);
  sh_state_release(&sh->state);
}

#define SHELL_COMMAND(command_name, text)                                                          \
  {.name = (command_name),                                                                         \
   .usage = "[-aefnuvxBCE] [-o OPTION] [-O SHOPT] [-c SCRIPT [NAME] | FILE] [ARGUMENT]...",        \
   .summary = (text),                                                                              \
   .state_size = sizeof(State),                                                                    \
   .flags = COMMAND_OWN_PARSER,                                                                    \
   .usage_status = 2,                                                                              \
   .start = start,                                                                                 \
   .step = step,                                                                                   \
   .destroy = destroy}

const Command cmd_bash = SHELL_COMMAND("bash", "run a script in a new shell");
const Command cmd_sh = SHELL_COMMAND("sh", "the same as bash");
