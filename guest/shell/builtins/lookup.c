// What names stand for: alias, unalias, type, command, hash and enable.
#include "kernel/exec.h"
#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"
#include "shell/syntax/parser.h"

static void show_alias(Shell *sh, Text name) {
  out_printf(sh->task, "alias %s%s=", name[0] == '-' ? "-- " : "", name);
  quote_single(&sh->task->out, text_view(table_get(sh->state.aliases, name)));
  out_byte(sh->task, '\n');
}

static int define_alias(Shell *sh, const Args *args, Text word, const char *equals) {
  Text name = sh_text(str_span(word, equals));
  int status = 0;
  if (strpbrk(name, " \t\n|&;()<>'\"`\\$/")) {
    status = sh_complain(sh, args, "`%s': invalid alias name", name);
  } else {
    sh_table_set(&sh->state.aliases, &sh_table_of_texts, name, sh_text_from(equals + 1));
  }
  text_release(name);
  return status;
}

int sh_builtin_alias(Shell *sh, Args *args) {
  if (!args->count || has(args, 'p')) {
    Texts names = sh_table_names(sh->heap, sh->state.aliases);
    for (size_t i = 0; i < names.count; i++) show_alias(sh, names.items[i]);
    vec_free(sh->heap, &names);
  }
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    Text word = args->items[i];
    const char *equals = strchr(word, '=');
    if (equals && equals > word) {
      status |= define_alias(sh, args, word, equals);
    } else if (table_get(sh->state.aliases, word)) {
      show_alias(sh, word);
    } else {
      status = sh_complain(sh, args, "%s: not found", word);
    }
  }
  return status;
}

static void clear_table(Table **table) {
  sh_table_release(*table);
  *table = NULL;
}

int sh_builtin_unalias(Shell *sh, Args *args) {
  if (has(args, 'a')) clear_table(&sh->state.aliases);
  if (has(args, 'a')) return 0;
  int status = args->count ? 0 : sh_usage(sh, args);
  for (size_t i = 0; i < args->count; i++)
    if (!sh_table_remove(&sh->state.aliases, args->items[i]))
      status = sh_complain(sh, args, "%s: not found", args->items[i]);
  return status;
}

typedef enum { SHOW_SENTENCE, SHOW_KIND, SHOW_PATH, SHOW_REUSABLE } Style;

typedef struct {
  Shell *sh;
  Style style;
  bool all;
  unsigned find;
  Text name;
  bool found;
} Query;

// Says whether the query is finished.
static bool tell(Query *query, const char *kind, const char *description) {
  Task *task = query->sh->task;
  bool is_file = strcmp(kind, "file") == 0;
  if (query->style == SHOW_SENTENCE) {
    out_printf(task, "%s is %s\n", query->name, description);
  } else if (query->style == SHOW_KIND) {
    out_printf(task, "%s\n", kind);
  } else if (is_file || query->style == SHOW_REUSABLE) {
    out_printf(task, "%s\n", is_file ? description : query->name);
  }
  query->found = true;
  return !query->all;
}

static bool tell_alias(Query *query) {
  Shell *sh = query->sh;
  Text value =
      shopt_on(sh, SHOPT_expand_aliases) ? table_get(sh->state.aliases, query->name) : NULL;
  if (!value) return false;
  if (query->style == SHOW_REUSABLE) {
    show_alias(sh, query->name);
    return query->found = true;
  }
  Buf description = {.heap = sh->heap};
  buf_printf(&description, "aliased to `%s'", value);
  bool finished = tell(query, "alias", buf_cstr(&description));
  buf_free(&description);
  return finished;
}

static bool tell_internal(Query *query) {
  Shell *sh = query->sh;
  if (tell_alias(query)) return true;
  if (sh_is_keyword(text_view(query->name)) && tell(query, "keyword", "a shell keyword"))
    return true;
  const Function *function = table_get(sh->state.functions, query->name);
  if (function && query->find & FIND_FUNCTIONS) {
    bool finished = tell(query, "function", "a function");
    if (query->style == SHOW_SENTENCE) sh_show_function(sh, function);
    if (finished) return true;
  }
  bool is_special = sh_is_special_builtin(sh, query->name);
  return sh_builtin_find(sh, query->name) &&
         tell(query, "builtin", is_special ? "a special shell builtin" : "a shell builtin");
}

static void tell_files(Query *query) {
  Shell *sh = query->sh;
  Text hashed = query->all ? NULL : table_get(sh->state.hashed, query->name);
  Buf found = {.heap = sh->heap};
  if (hashed) buf_printf(&found, query->style == SHOW_SENTENCE ? "hashed (%s)" : "%s", hashed);
  bool finished = hashed && tell(query, "file", buf_cstr(&found));
  const char *search_path = sh_search_path(sh, query->find);
  Buf unusable = {.heap = sh->heap}; // the first file that is not executable
  for (Str rest = str_from(search_path[0] ? search_path : "."), part;
       !finished && str_split(&rest, ':', &part);) {
    Text folder = sh_text(part);
    found.len = 0;
    Err err = exec_find(sh->task, query->name, folder, &found);
    if (!err) finished = tell(query, "file", buf_cstr(&found)) || strchr(query->name, '/');
    if (err == ERR_ACCES && !unusable.len && !strchr(query->name, '/'))
      buf_printf(&unusable, "%s/%s", part.len ? folder : ".", query->name);
    text_release(folder);
  }
  Stat stat;
  if (unusable.len && !query->found && !query->all && !option_on(sh, SET_POSIX) &&
      !vfs_stat(&sh->task->place, buf_cstr(&unusable), &stat))
    tell(query, "file", buf_cstr(&unusable));
  buf_free(&unusable);
  buf_free(&found);
}

// Gives how many of the names were found.
static size_t describe(const Args *args, Query query) {
  size_t found = 0;
  for (size_t i = 0; i < args->count && !work_interrupted(100); i++) {
    query.name = args->items[i];
    query.found = false;
    if (!(query.find & FIND_BUILTINS) || !tell_internal(&query)) tell_files(&query);
    if (!query.found && query.style == SHOW_SENTENCE)
      sh_complain(query.sh, args, "%s: not found", query.name);
    found += query.found;
  }
  return found;
}

int sh_builtin_type(Shell *sh, Args *args) {
  Query query = {.sh = sh, .all = has(args, 'a')};
  if (has(args, 'p') || has(args, 'P')) query.style = SHOW_PATH;
  if (has(args, 't') && (query.style != SHOW_PATH || args->last == 't')) query.style = SHOW_KIND;
  if (!has(args, 'P')) query.find = FIND_BUILTINS | (has(args, 'f') ? 0 : FIND_FUNCTIONS);
  return describe(args, query) < args->count;
}

int sh_builtin_command(Shell *sh, Args *args) {
  unsigned find = FIND_BUILTINS | (has(args, 'p') ? FIND_IN_DEFAULT_PATH : 0);
  if (!args->count) return 0;
  if (!has(args, 'v') && !has(args, 'V')) return sh_run_nested(sh, args, find);
  Style style = has(args, 'V') && args->last != 'v' ? SHOW_SENTENCE : SHOW_REUSABLE;
  return describe(args, (Query){.sh = sh, .style = style, .find = find | FIND_FUNCTIONS}) == 0;
}

static void list_hashed(Shell *sh, bool as_commands) {
  Texts names = sh_table_names(sh->heap, sh->state.hashed);
  if (!as_commands)
    out_text(sh->task, names.count ? "hits\tcommand\n" : "hash: hash table empty\n");
  for (size_t i = 0; i < names.count; i++) {
    Text path = table_get(sh->state.hashed, names.items[i]);
    if (as_commands) out_printf(sh->task, "builtin hash -p %s %s\n", path, names.items[i]);
    if (!as_commands) out_printf(sh->task, "   -\t%s\n", path);
  }
  vec_free(sh->heap, &names);
}

static bool hash_name(Shell *sh, const Args *args, Text name) {
  if (has(args, 'd')) return sh_table_remove(&sh->state.hashed, name);
  if (has(args, 't')) {
    Text path = table_get(sh->state.hashed, name);
    if (path && args->count > 1) out_printf(sh->task, "%s\t", name);
    if (path) out_printf(sh->task, "%s\n", path);
    return path;
  }
  bool internal = sh_builtin_find(sh, name) || table_get(sh->state.functions, name);
  if (strchr(name, '/') || (internal && !has(args, 'p'))) return true;
  Buf path = {.heap = sh->heap};
  if (has(args, 'p')) buf_text(&path, sh_option_value(args, 'p'));
  bool found = path.len || !exec_find(sh->task, name, sh_search_path(sh, 0), &path);
  if (found) sh_table_set(&sh->state.hashed, &sh_table_of_texts, name, sh_text(buf_view(&path)));
  buf_free(&path);
  return found;
}

int sh_builtin_hash(Shell *sh, Args *args) {
  if (has(args, 'r')) clear_table(&sh->state.hashed);
  if (!args->count && !has(args, 'r')) list_hashed(sh, has(args, 'l'));
  int status = 0;
  for (size_t i = 0; i < args->count; i++)
    if (!hash_name(sh, args, args->items[i]))
      status = sh_complain(sh, args, "%s: not found", args->items[i]);
  return status;
}

int sh_builtin_enable(Shell *sh, Args *args) {
  for (const Builtin *builtin = sh_builtins; !args->count && builtin->name; builtin++) {
    Text name = sh_text_from(builtin->name);
    bool disabled = table_get(sh->state.disabled, name);
    if ((has(args, 'a') || disabled == has(args, 'n')) &&
        (!has(args, 's') || builtin->flags & BUILTIN_SPECIAL))
      out_printf(sh->task, "enable %s%s\n", disabled ? "-n " : "", name);
    text_release(name);
  }
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    Text name = args->items[i];
    if (!sh_builtin_named(name)) {
      status = sh_complain(sh, args, "%s: not a shell builtin", name);
    } else if (has(args, 'n')) {
      sh_table_set(&sh->state.disabled, &sh_table_of_texts, name, text_retain(name));
    } else {
      sh_table_remove(&sh->state.disabled, name);
    }
  }
  return status;
}
