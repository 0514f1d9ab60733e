// Expanding text that turns up in the middle of an instruction: subscripts in strings, and prompts.
#include "shell/expand/expand.h"
#include "shell/run/run.h"
#include "shell/vars/vars.h"

static void run_to_stop(Shell *sh) {
  for (;;) {
    sh_execute(sh);
    if (sh->divert != DIVERT_WAIT && sh->divert != DIVERT_YIELD) break;
    bool waits = sh->divert == DIVERT_WAIT;
    sh->divert = DIVERT_NONE;
    if (work_interrupted(1)) break;
    if (waits && !task_step_others(sh->task)) {
      sh_error(sh, "a $(...) in a quoted subscript or a prompt cannot wait for a tool or a timer; "
                   "put its result in a variable first");
      break;
    }
  }
  if (sh->divert == DIVERT_STOP) {
    sh->divert = DIVERT_NONE;
  } else {
    sh_abort(sh);
  }
}

static void report(Shell *sh, Str source, const char *message) {
  sh_error(sh, "%.*s: %s", STR_ARG(str_take(source, 400)), message);
  sh_abort(sh);
}

// Runs it on a value stack of its own, since the caller may point into the shell's.
static Texts run_program(Shell *sh, Program *program, Str source) {
  if (sh->nesting >= EVALUATION_DEPTH_MAX)
    report(sh, source, "expression recursion level exceeded");
  if (sh->divert) return (Texts){0};
  Texts outer_values = sh->values;
  const Op *outer_pc = sh->pc;
  Program *outer_program = sh->program;
  File *outer_pipe = sh->pipe;
  size_t words = sh->words.count, children = sh->children.count;
  int status = sh->status;
  sh->values = (Texts){0};
  sh->program = program_retain(program);
  sh->pc = program->code;
  sh->pipe = NULL;
  sh->nesting += 4;
  run_to_stop(sh);
  sh->nesting -= 4;
  if (sh->divert) drop_values(sh, 0);
  if (!sh->divert) sh->status = status;
  drop_words(sh, words);
  sh_drop_children(sh, children);
  file_release(sh->pipe);
  Texts results = sh->values;
  sh->values = outer_values;
  sh->pc = outer_pc;
  sh_program_release(program);
  sh->program = outer_program;
  sh->pipe = outer_pipe;
  return results;
}

static Parser parser_for(const Shell *sh, Str source) {
  return (Parser){.text = source,
                  .line = sh->line,
                  .program = sh_program_create(),
                  .extglob = shopt_on(sh, SHOPT_extglob)};
}

// NULL after an error.
static Program *compile_word(Shell *sh, Str source, ReadMode mode) {
  Text key = sh_text(source);
  unsigned flags = mode << 1 | shopt_on(sh, SHOPT_extglob);
  Cached *cached = sh_cache_entry(sh->heap, &sh->cache, CACHED_WORD, flags, key);
  text_release(key);
  if (cached->program) return cached->program;
  Parser parser = parser_for(sh, source);
  const Word *word = sh_parse_word(&parser, mode, 0);
  if (parser.error) {
    report(sh, source, parser.error);
    sh_program_release(parser.program);
    return NULL;
  }
  sh_compile_string(parser.program, word);
  return cached->program = parser.program;
}

Text sh_expand_now(Shell *sh, Str source, ReadMode mode) {
  Program *program = compile_word(sh, source, mode);
  Texts results = program ? run_program(sh, program, source) : (Texts){0};
  Text text = results.count ? results.items[0] : sh_text(STR(""));
  vec_free(sh->heap, &results);
  return text;
}

Text sh_expand_subscript(Shell *sh, Str source) {
  if (source.len > 1 && source.data[0] == '$' && is_name(str_drop(source, 1))) {
    Text name = sh_text(str_drop(source, 1));
    const Var *var = find_var(sh, name);
    text_release(name);
    if (var && var->value && !(var->flags & VAR_NAMEREF)) return text_retain(var->value);
  }
  return sh_has_any(source, EXPANDING) ? sh_expand_now(sh, source, READ_TEXT) : sh_text(source);
}

bool sh_expand_items_now(Shell *sh, Str source, bool associative, Texts *items) {
  Parser parser = parser_for(sh, source);
  const Assign *parsed = sh_parse_array_items(&parser);
  if (peek(&parser)) sh_parser_unexpected(&parser);
  if (parser.error) report(sh, source, parser.error);
  if (!parser.error) sh_compile_items(parser.program, parsed, associative);
  *items = parser.error ? (Texts){0} : run_program(sh, parser.program, source);
  sh_program_release(parser.program);
  return !sh->divert;
}
