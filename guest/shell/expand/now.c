// Expanding text that turns up in the middle of an instruction: subscripts in strings, and prompts.
#include "lib/escape.h"
#include "lib/printf.h"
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

static void ignore_report(void *context, const char *message) { (void)context, (void)message; }

static void add_time(Buf *out, Str format) {
  Buf directive = {.heap = out->heap};
  buf_printf(&directive, "%%(%.*s)T", STR_ARG(format));
  char *words[] = {buf_cstr(&directive)};
  printf_run(&(Printer){.out = out, .report = ignore_report}, 1, words);
  buf_free(&directive);
}

static void add_folder(Shell *sh, Buf *out, bool whole) {
  Text home = sh_get_named(sh, "HOME");
  Str folder = text_view(sh->state.pwd);
  bool at_home = home && text_len(home) > 1 && str_starts(folder, text_view(home)) &&
                 (folder.len == text_len(home) || (whole && folder.data[text_len(home)] == '/'));
  if (at_home) buf_byte(out, '~');
  if (at_home) folder = str_drop(folder, text_len(home));
  if (!whole && !at_home) folder = path_base(folder);
  for (size_t i = 0; i < folder.len; i++) {
    if (is_one_of(folder.data[i], "$`\\")) buf_byte(out, '\\');
    buf_byte(out, folder.data[i]);
  }
}

// Gives the size of the escape at the start of `rest`.
static size_t add_prompt_escape(Shell *sh, Buf *out, Str rest) {
  static const char *const fixed[] = {("u" VFS_USER),
                                      ("h" HOST_NAME),
                                      ("H" HOST_NAME),
                                      "v5.2",
                                      "V5.2.15",
                                      "sbash",
                                      "ltty",
                                      "$\\$",
                                      "\\\\",
                                      "[",
                                      "]",
                                      "!1",
                                      "#1"};
  static const char *const times[] = {"d%a %b %d", "t%H:%M:%S", "T%I:%M:%S", "@%I:%M %p", "A%H:%M"};
  char letter = rest.data[1];
  const char *close = str_starts(rest, STR("\\D{")) ? str_find(rest, STR("}")) : NULL;
  if (close) {
    add_time(out, str_span(rest.data + 3, close));
    return (size_t)(close + 1 - rest.data);
  }
  if (is_one_of(letter, "aenr0123")) return escape_one(out, rest, ESCAPE_ANSI_C);
  size_t before = out->len;
  if ((letter | 32) == 'w') add_folder(sh, out, letter == 'w');
  if (letter == 'j') buf_int(out, (int64_t)sh->jobs.count);
  for (size_t i = 0; i < COUNT_OF(fixed); i++)
    if (fixed[i][0] == letter) buf_text(out, fixed[i] + 1);
  for (size_t i = 0; i < COUNT_OF(times); i++)
    if (times[i][0] == letter) add_time(out, str_from(times[i] + 1));
  if (out->len == before && !is_one_of(letter, "[]")) buf_str(out, str_take(rest, 2));
  return 2;
}

Text sh_expand_prompt(Shell *sh, Str prompt) {
  Buf decoded = {.heap = sh->heap};
  while (prompt.len) {
    bool escaped = prompt.data[0] == '\\' && prompt.len > 1;
    if (!escaped) buf_byte(&decoded, prompt.data[0]);
    prompt = str_drop(prompt, escaped ? add_prompt_escape(sh, &decoded, prompt) : 1);
  }
  Text text = sh_expand_now(sh, str_from(buf_cstr(&decoded)), READ_DOCUMENT);
  buf_free(&decoded);
  return text;
}
