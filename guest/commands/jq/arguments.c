#include "commands/jq/arguments.h"

typedef Arguments State;

static const char *next_argument(Task *task) {
  State *state = task->state;
  return state->next < task->argc ? task->argv[state->next++] : NULL;
}

static Value text_value(Task *task, const char *text) {
  return jq_string_repaired(&task->heap, str_from(text));
}

static bool parse_json(Task *task, const char *option, const char *text, Value *value) {
  if (jq_parse_one(&task->heap, str_from(text), value)) return true;
  command_usage_error(task, "invalid JSON text passed to --%s: %.200s", option,
                      as_string(*value)->data);
  return false;
}

// As in jq, the first value of a name wins. Files get theirs later.
static bool add_named(Task *task, const char *option) {
  State *state = task->state;
  const char *name = next_argument(task), *text = next_argument(task);
  bool is_file = strstr(option, "file") != NULL;
  if (!text) {
    command_usage_error(task, "--%s takes two parameters (e.g. --%s varname %s)", option, option,
                        is_file ? "filename" : "value");
    return false;
  }
  if (jq_object_field(state->named, name) != JQ_NONE) return true;
  Value value = JQ_NULL;
  if (is_file)
    vec_push(&task->heap, &state->named_files,
             (NamedFile){name, text, strcmp(option, "rawfile") == 0});
  else if (strcmp(option, "arg") == 0)
    value = text_value(task, text);
  else if (!parse_json(task, option, text, &value))
    return false;
  jq_object_put(&task->heap, &state->named, name, value);
  return true;
}

static bool set_layout(Task *task, const char *option) {
  Style *style = &((State *)task->state)->style;
  int64_t indent = strcmp(option, "tab") == 0 ? -1 : 0;
  if (strcmp(option, "indent") == 0) {
    const char *text = next_argument(task);
    if (!text || !str_to_int(str_from(text), &indent) || indent < -1 || indent > 7) {
      command_usage_error(task, "--indent takes a number between -1 and 7");
      return false;
    }
  }
  style->pretty = strcmp(option, "compact-output") != 0;
  style->tabs = indent < 0;
  style->indent = (int)indent;
  return true;
}

static bool show_version(Task *task, const char *option) {
  (void)option;
  out_text(task, "jq-1.8.2\n");
  return false;
}

// A handler here is given the option's long name, and takes the values that it needs.
const Option jq_options[] = {
    OPT_FLAG('r', "raw-output", raw_output, "print strings without quotes and escapes"),
    OPT_CALL('c', "compact-output", NULL, set_layout, "print each value on one line"),
    OPT_FLAG('n', "null-input", null_input, "run once, on null; `input` and `inputs` still read"),
    OPT_FLAG('s', "slurp", inputs.slurp, "read all inputs into one array, or with -R one string"),
    OPT_FLAG('R', "raw-input", inputs.raw, "read each line as a string"),
    OPT_FLAG('j', "join-output", join_output, "as -r, without newlines"),
    OPT_FLAG(0, "raw-output0", nul_output, "as -r, with a NUL after each value"),
    OPT_FLAG('a', "ascii-output", style.ascii, "escape all that is not ASCII"),
    OPT_FLAG('S', "sort-keys", style.sort_keys, "print the keys of objects in order"),
    OPT_FLAG('C', "color-output", color, "print in color, as JQ_COLORS says"),
    OPT_FLAG('M', "monochrome-output", monochrome, "print without color (the default)"),
    OPT_CALL(0, "tab", NULL, set_layout, "indent with tabs"),
    OPT_CALL(0, "indent", "N", set_layout, "indent with N spaces, at most 7"),
    OPT_FLAG('e', "exit-status", exit_status,
             "exit 1 if the last output is false or null, 4 if none"),
    OPT_FLAG('f', "from-file", from_file, "FILTER names a file that holds the program"),
    OPT_CALL(0, "arg", "NAME TEXT", add_named, "set $NAME to a string"),
    OPT_CALL(0, "argjson", "NAME JSON", add_named, "set $NAME to a value"),
    OPT_CALL(0, "slurpfile", "NAME FILE", add_named, "set $NAME to an array of the file's values"),
    OPT_CALL(0, "rawfile", "NAME FILE", add_named, "set $NAME to the file's text"),
    OPT_CHOICE(0, "args", operands, OPERANDS_STRINGS,
               "later operands are strings for $ARGS.positional"),
    OPT_CHOICE(0, "jsonargs", operands, OPERANDS_JSON,
               "later operands are values for $ARGS.positional"),
    OPT_FLAG(0, "stream", inputs.reader.streaming,
             "read [path, leaf] events instead of whole values"),
    OPT_FLAG(0, "stream-errors", inputs.errors_as_events,
             "as --stream, with a parse error as an event"),
    OPT_FLAG(0, "seq", inputs.reader.sequence, "read and write application/json-seq"),
    OPT_LIST('L', "library-path", "DIR", library_path, "look for modules in DIR"),
    OPT_FLAG(0, "unbuffered", unbuffered, "keep output in order with error messages"),
    OPT_NO_EFFECT('b', "binary", NULL, NULL),
    OPT_CALL('V', "version", NULL, show_version, "print the version of jq that this follows"),
    {0},
};

// `attached` is the rest of a group of letters, which an option with a value uses up.
static bool apply_option(Task *task, const Option *option, const char **attached) {
  if (option->kind == OPTION_CALL) return option->handler(task, option->name);
  void *field = (char *)task->state + option->offset;
  if (option->kind == OPTION_FLAG) *(bool *)field = true;
  if (option->kind == OPTION_CHOICE) *(Operands *)field = (Operands)option->value;
  if (option->kind != OPTION_LIST) return true;
  const char *value = **attached ? *attached : next_argument(task);
  *attached = "";
  if (value)
    vec_push(&task->heap, (Words *)field, str_copy(&task->heap, str_from(value)));
  else
    command_usage_error(task, "-L takes a parameter: (e.g. -L /search/path or -L/search/path)");
  return value != NULL;
}

static bool parse_option(Task *task, const Command *command, const char *word) {
  bool is_long = word[1] == '-';
  const char *rest = is_long ? "" : word + 1;
  do {
    char letter = *rest;
    rest += !is_long;
    if (letter == 'h' || strcmp(word, "--help") == 0) {
      command_help(&task->out, command);
      return false;
    }
    const Option *option = jq_options;
    while (option->name &&
           (is_long ? strcmp(option->name, word + 2) != 0 : option->letter != letter))
      option++;
    if (!option->name) {
      command_usage_error(task, "Unknown option %s", is_long ? word : (char[]){'-', letter, '\0'});
      return false;
    }
    if (!apply_option(task, option, &rest)) return false;
  } while (*rest);
  return true;
}

static bool add_operand(Task *task, char *word) {
  State *state = task->state;
  Value value;
  if (!state->program) {
    state->program = word;
  } else if (state->operands == OPERANDS_FILES) {
    vec_push(&task->heap, &state->inputs.paths, word);
  } else if (state->operands == OPERANDS_STRINGS) {
    jq_array_push(&task->heap, &state->positional, text_value(task, word));
  } else {
    if (!parse_json(task, "jsonargs", word, &value)) return false;
    jq_array_push(&task->heap, &state->positional, value);
  }
  return true;
}

static void choose_colors(Task *task) {
  State *state = task->state;
  const char *own = env_get(task->env, "JQ_COLORS");
  if (own && own[strspn(own, "0123456789;:")]) {
    err_printf(task, "Failed to set $JQ_COLORS\n");
    own = NULL;
  }
  Str defaults = STR("0;90:0;39:0;39:0;39:0;32:1;39:1;39:1;34"), chosen = str_from(own ? own : "");
  for (size_t i = 0; i < COLOR_COUNT; i++) {
    str_split(&defaults, ':', &state->colors[i]);
    if (chosen.len > 0) str_split(&chosen, ':', &state->colors[i]);
  }
  state->style.colors = state->colors;
}

bool jq_arguments_parse(Task *task, const Command *command) {
  State *state = task->state;
  jq_inputs_init(&state->inputs, task);
  state->style = (Style){.pretty = true, .indent = 2};
  state->named = jq_object(&task->heap);
  state->positional = jq_array(&task->heap, 0);
  bool options_ended = false;
  while (state->next < task->argc) {
    char *word = task->argv[state->next++];
    bool is_option =
        !options_ended && word[0] == '-' && (word[1] == '-' || ascii_is_alpha(word[1]));
    if (is_option && strcmp(word, "--") == 0)
      options_ended = true;
    else if (!(is_option ? parse_option(task, command, word) : add_operand(task, word)))
      return false;
  }
  if (state->from_file && !state->program) {
    command_usage_error(task, "-f needs the name of a file");
    return false;
  }
  state->raw_output |= state->join_output || state->nul_output;
  state->inputs.reader.streaming |= state->inputs.errors_as_events;
  if (state->color && !state->monochrome) choose_colors(task);
  return true;
}
