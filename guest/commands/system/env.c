#include "commands/kit/child.h"
#include "lib/base/map.h"
#include "lib/text/escape.h"
#include "lib/text/quote.h"

enum { FAILED = 125 };

typedef struct {
  Words unset, split;
  const char *folder;
  bool empty, zero;
} State;

// ${NAME}, at the start of `text`. Returns its size, or 0 if it is malformed.
static size_t expand_variable(Task *task, const char *text, Buf *word) {
  const char *end = strchr(text, '}');
  if (text[1] != '{' || !end) return 0;
  const char *value = env_get(task->env, str_copy(&task->heap, str_span(text + 2, end)));
  if (value) buf_text(word, value);
  return (size_t)(end - text) + 1;
}

// Returns the text after the word, or NULL if it is malformed.
static const char *read_word(Task *task, const char *text, Buf *word) {
  char quote = 0;
  for (; *text && (quote || !ascii_is_space(*text)); text++) {
    if (quote ? *text == quote : *text == '\'' || *text == '"') {
      quote = quote ? (char)0 : *text;
    } else if (*text == '$' && quote != '\'') {
      size_t size = expand_variable(task, text, word);
      if (!size) return NULL;
      text += size - 1;
    } else if (*text == '\\' && (quote != '\'' || text[1] == '\\' || text[1] == '\'')) {
      char letter = *++text;
      if (letter == '_' && !quote) return text + 1;
      int control = letter == '_' ? ' ' : escape_letter_value(letter);
      if (control < 0 && (!letter || !strchr("\\'\"#$", letter))) return NULL;
      buf_byte(word, control < 0 ? letter : (char)control);
    } else {
      buf_byte(word, *text);
    }
  }
  return quote ? NULL : text;
}

static bool split_string(Task *task, const char *value) {
  State *state = task->state;
  for (const char *text = value;;) {
    while (ascii_is_space(*text)) text++;
    if (!*text || *text == '#') return true;
    Buf word = {.heap = &task->heap};
    text = read_word(task, text, &word);
    if (!text) {
      command_error(task, FAILED, "invalid quoting or escape in -S string: %s", value);
      return false;
    }
    vec_push(&task->heap, &state->split, buf_cstr(&word));
  }
}

static const Option options[] = {
    OPT_FLAG('i', "ignore-environment", empty, "start with an empty environment"),
    OPT_LIST('u', "unset", "NAME", unset, "remove a variable"),
    OPT_TEXT('C', "chdir", "DIR", folder, "run the command in DIR"),
    OPT_CALL('S', "split-string", "TEXT", split_string, "split TEXT into arguments, for #! lines"),
    OPT_FLAG('0', "null", zero, "end each line with NUL"),
    {0}};

// The words of -S go before the operands, and may hold options of their own.
static bool parse_split_words(Task *task) {
  State *state = task->state;
  while (state->split.count && !work_interrupted(100)) {
    Words words = state->split;
    state->split = (Words){0};
    for (int i = 0; i <= task->argc; i++) vec_push(&task->heap, &words, task->argv[i]);
    task->argv = words.items;
    task->argc = (int)words.count - 1;
    if (options_parse(task, options, true) != OPTIONS_PARSED) return false;
  }
  return true;
}

static void put_entry(Task *task, Map *variables, char *entry) {
  map_put(&task->heap, variables, (Str){entry, strcspn(entry, "=")})->value = entry;
}

// Returns the index of the first operand that is not an assignment.
static int change_environment(Task *task) {
  State *state = task->state;
  int next = task->argc > 0 && strcmp(task->argv[0], "-") == 0;
  Map variables = {0};
  for (size_t i = 0; !state->empty && !next && i < task->env->count; i++)
    put_entry(task, &variables, task->env->entries[i]);
  for (size_t i = 0; i < state->unset.count; i++)
    map_remove(&task->heap, &variables, str_from(state->unset.items[i]));
  while (next < task->argc && strchr(task->argv[next], '='))
    put_entry(task, &variables, task->argv[next++]);
  Words entries = {0};
  MAP_EACH (entry, &variables) vec_push(&task->heap, &entries, entry->value);
  task_set_env(task, env_create(entries.items, entries.count));
  return next;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!parse_split_words(task)) {
    task->status = FAILED;
    return FLOW_EXIT;
  }
  for (size_t i = 0; i < state->unset.count; i++) {
    const char *name = state->unset.items[i];
    if (!name[0] || strchr(name, '='))
      return command_error(task, FAILED, "cannot unset %s: Invalid argument",
                           quoted_text(&task->heap, str_from(name)));
  }
  int first = change_environment(task);
  if (first == task->argc) {
    if (state->folder) return command_usage_error(task, "must specify command with --chdir (-C)");
    for (size_t i = 0; i < task->env->count; i++)
      out_line(task, str_from(task->env->entries[i]), state->zero ? '\0' : '\n');
    return FLOW_EXIT;
  }
  if (state->zero) return command_usage_error(task, "cannot specify --null (-0) with command");
  Err err = state->folder ? place_change(&task->place, state->folder) : ERR_NONE;
  if (err)
    return command_error(task, FAILED, "cannot change directory to %s: %s",
                         quoted_name(&task->heap, state->folder), err_text(err));
  return child_run_in_place(task, (size_t)(task->argc - first), task->argv + first);
}

const Command cmd_env = {.name = "env",
                         .usage = "[OPTION]... [NAME=VALUE]... [COMMAND [ARG]...]",
                         .summary = "print the environment, or run a command in a changed one",
                         .options = options,
                         .state_size = sizeof(State),
                         .flags = COMMAND_IN_ORDER,
                         .usage_status = FAILED,
                         .start = start};
