// Most stages of pipelines, and most of $(...), are one simple command. If expanding its words can
// neither fail nor change anything, the shell does that itself and starts the program directly, or
// fills the pipe with what `echo` or `printf` prints.
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"
#include "utilities/echo.h"

// A builtin with more to print than this might have to wait for its reader, or outlive it.
enum { WORDS_SIZE_MAX = 16 << 10 };

static bool is_harmless(const Shell *sh, const Part *part) {
  if (part->kind != PART_PARAM) return part->kind == PART_TEXT;
  Text name = part->param->name;
  if (!param_is_plain(part->param)) return false;
  if (!ascii_is_digit(name[0])) return plain_value(sh, name);
  return !name[1] && (size_t)(name[0] - '0') <= argument_count(sh);
}

static bool has_harmless_words(const Shell *sh, const Ast *command) {
  for (const Word *word = command->words; word; word = word->next) {
    if (word->braces) return false;
    for (const Part *part = word->parts; part; part = part->next)
      if (!is_harmless(sh, part)) return false;
  }
  return !shopt_on(sh, SHOPT_failglob);
}

bool sh_begin_shortcut(Shell *sh, const Op *op) {
  ForkKind kind = op->flag;
  if (kind != FORK_STAGE && kind != FORK_LAST_STAGE && kind != FORK_SUBSTITUTE) return false;
  const Ast *command = op[1].code == OP_COMMAND ? op[1].ast : NULL;
  if (!command || command->kind != AST_SIMPLE || !command->words || command->assigns ||
      command->redirects || option_on(sh, SET_XTRACE) || option_on(sh, SET_NOEXEC) ||
      trap_active(sh, TRAP_DEBUG) || (trap_active(sh, TRAP_ERR) && option_on(sh, SET_ERRTRACE)))
    return false;
  const Op *run = op + 2;
  Text name = word_literal(command->words);
  if (!name || run->code != OP_PUSH || table_get(sh->state.functions, name) ||
      !has_harmless_words(sh, command))
    return false;
  const Builtin *builtin = sh_builtin_find(sh, name);
  if (builtin && (kind == FORK_LAST_STAGE ||
                  (builtin->run != sh_builtin_echo && builtin->run != sh_builtin_printf)))
    return false;
  // Only an OP_FINISH and the OP_FORK_END may follow.
  while (run->code != OP_RUN) run++;
  if (run + 2 != op + op->number) return false;
  sh->shortcut = op;
  sh->shortcut_values = sh->values.count;
  sh->pc = op + 2;
  return true;
}

static bool print(Shell *sh, const Builtin *builtin, Text *words, size_t count) {
  size_t size = 0;
  for (size_t i = 0; i < count; i++) size += MIN(text_len(words[i]), WORDS_SIZE_MAX) + 1;
  bool is_echo = builtin->run == sh_builtin_echo;
  if (size > WORDS_SIZE_MAX || count > WORDS_SIZE_MAX ||
      (!is_echo && (count < 2 || words[1][0] == '-')))
    return false;
  Buf text = {.heap = sh->heap};
  int status = 0;
  if (is_echo) echo_run(&text, count - 1, words + 1, shopt_on(sh, SHOPT_xpg_echo));
  if (!is_echo) status = sh_printf(sh, &text, words + 1, count - 1, false);
  file_release(sh->pipe);
  sh->pipe = file_filled_pipe(buf_view(&text));
  buf_free(&text);
  vec_push(sh->heap, &sh->children, (Child){.status = status});
  return true;
}

static bool start_program(Shell *sh, Text *words, size_t count, ForkKind kind) {
  if (sh_find_and_spawn(sh, words, count, FIND_FOR_SUBSHELL)) return false;
  sh_connect_child(sh, sh->process.task, kind);
  sh->process.task = NULL;
  return true;
}

void sh_end_shortcut(Shell *sh) {
  const Op *op = sh->shortcut;
  sh->shortcut = NULL;
  Text *words = sh->values.items + sh->shortcut_values;
  size_t count = sh->values.count - sh->shortcut_values;
  const Builtin *builtin = sh_builtin_find(sh, words[0]);
  bool done =
      builtin ? print(sh, builtin, words, count) : start_program(sh, words, count, op->flag);
  drop_values(sh, sh->shortcut_values);
  sh->pc = op + 1 + op->number;
  if (!done) sh_start_subshell(sh, op);
}
