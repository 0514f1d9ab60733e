// help and compgen, which list what there is.
#include "kernel/command.h"
#include "kernel/exec.h"
#include "lib/text/glob.h"
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

static bool show_builtins(Task *task, Str pattern) {
  bool found = false;
  for (const Builtin *builtin = sh_builtins; builtin->name; builtin++) {
    if (!glob_match(pattern, str_from(builtin->name), 0)) continue;
    out_printf(task, "%s: %s %s\n", builtin->name, builtin->name, builtin->usage);
    found = true;
  }
  return found;
}

// What is not about a builtin is left to the command of the same name.
int sh_builtin_help(Shell *sh, Args *args) {
  if (!args->count) {
    out_text(sh->task, "Shell builtins:");
    for (const Builtin *builtin = sh_builtins; builtin->name; builtin++)
      out_printf(sh->task, " %s", builtin->name);
    out_text(sh->task, "\n\n");
  }
  Texts words = {0};
  vec_push(sh->heap, &words, sh_text(STR("help")));
  for (size_t i = 0; i < args->count && !work_interrupted(100); i++)
    if (!show_builtins(sh->task, text_view(args->items[i])))
      vec_push(sh->heap, &words, args->items[i]);
  bool answered = args->count && words.count == 1;
  int status = answered ? 0 : sh_run_command(sh, words.items, words.count, FIND_IN_DEFAULT_PATH);
  text_release(words.items[0]);
  vec_free(sh->heap, &words);
  return status;
}

typedef struct {
  Shell *sh;
  const Args *args;
  Str prefix;
  bool found;
} Completion;

static void offer(Completion *completion, const char *word) {
  const Args *args = completion->args;
  const char *filter = sh_option_value(args, 'X');
  if (!str_starts(str_from(word), completion->prefix)) return;
  if (filter && filter[0]) {
    bool keeps = filter[0] == '!';
    if (glob_match(str_from(filter + keeps), str_from(word), sh_match_flags(completion->sh)) !=
        keeps)
      return;
  }
  out_printf(completion->sh->task, "%s%s%s\n", has(args, 'P') ? sh_option_value(args, 'P') : "",
             word, has(args, 'S') ? sh_option_value(args, 'S') : "");
  completion->found = true;
}

static void offer_names(Completion *completion, Table *table, unsigned required) {
  Shell *sh = completion->sh;
  Texts names = sh_table_names(sh->heap, table);
  for (size_t i = 0; i < names.count; i++) {
    const Var *var = table == sh->state.vars ? find_var(sh, names.items[i]) : NULL;
    if (!var || ((var->value || var->array) && (!required || var->flags & required)))
      offer(completion, names.items[i]);
  }
  vec_free(sh->heap, &names);
}

static void offer_paths(Completion *completion, Str pattern, bool only_folders) {
  Shell *sh = completion->sh;
  // The builtin's own words are on the shell's stack, which must not move.
  Texts outer = sh->values;
  sh->values = (Texts){0};
  sh_expand_pathname(sh, pattern);
  for (size_t i = 0; i < sh->values.count; i++) {
    Stat stat;
    Text path = sh->values.items[i];
    if (!only_folders || (!vfs_stat(&sh->task->place, path, &stat) && stat.type == NODE_FOLDER))
      offer(completion, path);
  }
  drop_values(sh, 0);
  vec_free(sh->heap, &sh->values);
  sh->values = outer;
}

static void offer_files(Completion *completion, bool only_folders) {
  Buf pattern = {.heap = completion->sh->heap};
  glob_escape(&pattern, completion->prefix);
  buf_byte(&pattern, '*');
  offer_paths(completion, buf_view(&pattern), only_folders);
  buf_free(&pattern);
}

static void offer_words(Completion *completion, Str words) {
  Separators separators;
  sh_separators(completion->sh, &separators);
  for (size_t len; words.len; words = str_drop(words, MIN(len + 1, words.len))) {
    for (len = 0; len < words.len && !separator_at(&separators, str_drop(words, len));) len++;
    Text word = sh_text(str_take(words, len));
    if (len) offer(completion, word);
    text_release(word);
  }
}

// False if there is no such action.
static bool offer_action(Completion *completion, const char *action) {
  Shell *sh = completion->sh;
  Str name = str_from(action);
  bool commands = str_is(name, "command"), known = commands;
  const struct {
    const char *name;
    Table *table;
    unsigned required;
  } tables[] = {{"alias", sh->state.aliases, 0},
                {"function", sh->state.functions, 0},
                {"variable", sh->state.vars, 0},
                {"export", sh->state.vars, VAR_EXPORT},
                {"arrayvar", sh->state.vars, VAR_ARRAY}};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    if (!str_is(name, tables[i].name) && !(commands && tables[i].table != sh->state.vars)) continue;
    offer_names(completion, tables[i].table, tables[i].required);
    known = true;
  }
  if (commands || str_is(name, "keyword")) {
    for (const char *const *keyword = sh_keywords; *keyword; keyword++) offer(completion, *keyword);
    known = true;
  }
  if (commands || str_is(name, "builtin")) {
    for (const Builtin *builtin = sh_builtins; builtin->name; builtin++)
      offer(completion, builtin->name);
    known = true;
  }
  for (const Command *const *command = all_commands; commands && *command; command++)
    offer(completion, (*command)->name);
  if (!str_is(name, "file") && !str_is(name, "directory")) return known;
  offer_files(completion, action[0] == 'd');
  return true;
}

int sh_builtin_compgen(Shell *sh, Args *args) {
  static const char *const actions[] = {"alias",  "builtin", "command", "directory",
                                        "export", "file",    "keyword", "variable"};
  Completion completion = {sh, args, args->count ? text_view(args->items[0]) : STR(""), false};
  for (size_t i = 0; i < COUNT_OF(actions); i++)
    if (has(args, actions[i][0])) offer_action(&completion, actions[i]);
  const char *action = sh_option_value(args, 'A');
  if (action && !offer_action(&completion, action))
    return sh_complain(sh, args, "%s: action not supported in this sandbox", action) + 1;
  if (has(args, 'W')) {
    Text words = sh_expand_now(sh, str_from(sh_option_value(args, 'W')), READ_TEXT);
    offer_words(&completion, text_view(words));
    text_release(words);
  }
  completion.prefix = STR("");
  if (has(args, 'G')) offer_paths(&completion, str_from(sh_option_value(args, 'G')), false);
  return args->on && !completion.found;
}
