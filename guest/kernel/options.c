#include "kernel/command.h"

enum { HELP_COLUMN = 30 };

typedef struct {
  Task *task;
  const Option *options;
  int next; // the index in argv of the next word
} Parser;

#define EACH_OPTION(option, options)                                                               \
  for (const Option *option = options; option && ((option)->letter || (option)->name); (option)++)

static bool needs_value(const Option *option) {
  return option->argument && option->argument[0] != '[';
}

static bool apply(Task *task, const Option *option, const char *value) {
  if (option->kind == OPTION_CALL) return option->handler(task, value);
  void *field = (char *)task->state + option->offset;
  switch ((OptionKind)option->kind) {
  case OPTION_FLAG: *(bool *)field = true; break;
  case OPTION_CHOICE: *(int *)field = option->value; break;
  case OPTION_TEXT: *(const char **)field = value ? value : ""; break;
  case OPTION_LIST: vec_push(&task->heap, (Words *)field, (char *)(value ? value : "")); break;
  case OPTION_CALL: break;
  case OPTION_NO_EFFECT: break;
  case OPTION_NUMBER:
    if (!value || str_to_int(str_trim(str_from(value)), field)) break;
    command_error(task, command_usage_status(task), "invalid number: '%s'", value);
    return false;
  }
  return true;
}

static const Option *find_letter(const Option *options, char letter) {
  EACH_OPTION (option, options)
    if (option->letter == letter) return option;
  return NULL;
}

static bool parse_letters(Parser *parser, const char *letters) {
  Task *task = parser->task;
  while (*letters) {
    char letter = *letters++;
    const Option *option = letter == OPTION_DIGITS ? NULL : find_letter(parser->options, letter);
    const char *value = NULL;
    if (!option && ascii_is_digit(letter) &&
        (option = find_letter(parser->options, OPTION_DIGITS))) {
      const char *digits = letters - 1;
      while (ascii_is_digit(*letters)) letters++;
      value = str_copy(&task->heap, str_span(digits, letters));
    } else if (!option) {
      command_usage_error(task, "invalid option -- '%c' (unknown, or not supported here)", letter);
      return false;
    } else if (option->argument && *letters) {
      value = letters;
      letters = "";
    } else if (needs_value(option)) {
      if (parser->next == task->argc) {
        command_usage_error(task, "option requires an argument -- '%c'", letter);
        return false;
      }
      value = task->argv[parser->next++];
    }
    if (!apply(task, option, value)) return false;
  }
  return true;
}

static bool same_effect(const Option *a, const Option *b) {
  return a->kind == b->kind && a->offset == b->offset && a->value == b->value &&
         a->handler == b->handler;
}

static const Option *find_name(const Option *options, Str name, bool *ambiguous) {
  const Option *found = NULL;
  *ambiguous = false;
  EACH_OPTION (option, options) {
    if (!option->name || !str_starts(str_from(option->name), name)) continue;
    if (option->name[name.len] == '\0') {
      *ambiguous = false;
      return option;
    }
    *ambiguous |= found && !same_effect(found, option);
    found = option;
  }
  return found;
}

static OptionsResult parse_long(Parser *parser, const char *word) {
  Task *task = parser->task;
  const char *equals = strchr(word, '=');
  Str name = equals ? str_span(word, equals) : str_from(word);
  const char *value = equals ? equals + 1 : NULL;
  bool ambiguous;
  const Option *option = find_name(parser->options, name, &ambiguous);
  if (!option || !str_is(name, option->name)) {
    if (strcmp(word, "help") == 0) return OPTIONS_HELP;
    if (strcmp(word, "version") == 0) return OPTIONS_VERSION;
  }
  if (!option)
    command_usage_error(task, "unrecognized option '--%s' (unknown, or not supported here)", word);
  else if (ambiguous)
    command_usage_error(task, "option '--%.*s' is ambiguous", STR_ARG(name));
  else if (value && !option->argument)
    command_usage_error(task, "option '--%s' doesn't allow an argument", option->name);
  else if (!value && needs_value(option) && parser->next == task->argc)
    command_usage_error(task, "option '--%s' requires an argument", option->name);
  else if (apply(task, option, !value && needs_value(option) ? task->argv[parser->next++] : value))
    return OPTIONS_PARSED;
  return OPTIONS_INVALID;
}

OptionsResult options_parse(Task *task, const Option *options, bool in_order) {
  Parser parser = {task, options, 0};
  int operands = 0;
  bool ended = false;
  const Option *taker = NULL;
  while (parser.next < task->argc) {
    char *word = task->argv[parser.next++];
    if (ended || word[0] != '-' || word[1] == '\0') {
      if (!taker && !operands) taker = find_letter(options, OPTION_OPERAND);
      if (!taker)
        task->argv[operands++] = word;
      else if (!taker->handler(task, word))
        return OPTIONS_INVALID;
      ended |= in_order;
    } else if (word[1] != '-') {
      if (!parse_letters(&parser, word + 1)) return OPTIONS_INVALID;
    } else if (word[2] == '\0') {
      ended = true;
    } else {
      OptionsResult result = parse_long(&parser, word + 2);
      if (result != OPTIONS_PARSED) return result;
    }
  }
  task->argc = operands;
  task->argv[operands] = NULL;
  return OPTIONS_PARSED;
}

static void describe_spelling(Buf *out, const Option *option) {
  if (option->letter == OPTION_DIGITS) {
    buf_text(out, "  -NUM");
    return;
  }
  if (option->letter)
    buf_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
  else
    buf_text(out, "      ");
  if (option->name) buf_printf(out, "--%s", option->name);
  if (needs_value(option))
    buf_printf(out, "%c%s", option->name ? '=' : ' ', option->argument);
  else if (option->argument)
    buf_printf(out, "[%s%s", option->name ? "=" : "", option->argument + 1);
}

void options_describe(Buf *out, const Option *options) {
  EACH_OPTION (option, options) {
    if (!option->help) continue;
    size_t start = out->len;
    describe_spelling(out, option);
    buf_repeat(out, ' ', HELP_COLUMN - MIN(out->len - start, HELP_COLUMN - 2));
    buf_printf(out, "%s\n", option->help);
  }
}
