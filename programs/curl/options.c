#include "options.h"

typedef struct {
  const char *command;
  const Option *table;
  char **next; // the arguments that are left
  const char *word;
  char *settings;
} Parser;

void words_add(Words *words, const char *option, const char *text) {
  // The room doubles whenever the count reaches a power of two.
  if ((words->count & (words->count - 1)) == 0)
    words->items = must(reallocarray(words->items, MAX(words->count * 2, 1), sizeof(Word)));
  words->items[words->count++] = (Word){option, text};
}

static bool complain(const Parser *parser, const char *problem, const char *detail) {
  fprintf(stderr, "%s: option %s: %s%s\n%s: try '%s --help' for more information\n",
          parser->command, parser->word, problem, detail, parser->command, parser->command);
  return false;
}

// `value` is what was attached to the option, or NULL.
static bool apply(Parser *parser, const Option *option, const char *value, bool is_on) {
  if (!option) return complain(parser, "is unknown, or not supported here", "");
  if (option->kind == OPTION_REFUSED)
    return complain(parser, "is not supported here: ", option->help);
  if (value && !option->value) return complain(parser, "takes no parameter", "");
  if (option->value && !value) {
    if (!*parser->next) return complain(parser, "requires parameter", "");
    value = *parser->next++;
  }
  void *field = parser->settings + option->offset;
  if (option->kind == OPTION_FLAG) *(bool *)field = is_on;
  if (option->kind == OPTION_TEXT) *(const char **)field = value;
  if (option->kind == OPTION_LIST) words_add(field, option->name, value);
  if (option->kind != OPTION_NUMBER || !value) return true;
  char *end;
  double number = strtod(value, &end);
  *(double *)field = number == -1 || number > 1e15 ? 1e15 : number;
  return (end != value && !*end && (number >= 0 || number == -1)) ||
         complain(parser, "expected a proper numerical parameter", "");
}

// By its whole name, or by a start that only one has.
static const Option *find_named(const Option *table, AmlaBytes name) {
  const Option *found = NULL;
  int count = 0;
  for (const Option *option = table; option->name; option++) {
    if (bytes_are(name, option->name)) return option;
    if (bytes_start(bytes_from(option->name), name) && !count++) found = option;
  }
  return count == 1 ? found : NULL;
}

static bool parse_long(Parser *parser, const char *text) {
  AmlaBytes name = {text, strcspn(text, "=")};
  const char *value = text[name.size] ? text + name.size + 1 : NULL;
  const Option *option = find_named(parser->table, name);
  if (option || !bytes_start(name, BYTES("no-"))) return apply(parser, option, value, true);
  option = find_named(parser->table, bytes_drop(name, strlen("no-")));
  bool is_switch = option && !option->value && option->kind != OPTION_LIST;
  return apply(parser, is_switch ? option : NULL, value, false);
}

static bool parse_short(Parser *parser, const char *text) {
  while (*text) {
    const Option *option = parser->table;
    while (option->name &&
           !(option->letters && bytes_start(bytes_from(text), bytes_from(option->letters))))
      option++;
    if (!option->name) return apply(parser, NULL, NULL, true);
    text += strlen(option->letters);
    if (option->value) return apply(parser, option, *text ? text : NULL, true);
    if (!apply(parser, option, NULL, true)) return false;
  }
  return true;
}

bool options_parse(const char *command, const Option *table, char **arguments, void *settings,
                   Words *operands) {
  Parser parser = {command, table, arguments, NULL, settings};
  for (bool has_ended = false; *parser.next;) {
    const char *word = parser.word = *parser.next++;
    if (has_ended || word[0] != '-' || !word[1])
      words_add(operands, NULL, word);
    else if (strcmp(word, "--") == 0)
      has_ended = true;
    else if (!(word[1] == '-' ? parse_long(&parser, word + 2) : parse_short(&parser, word + 1)))
      return false;
  }
  return true;
}

void options_describe(const char *command, const Option *table) {
  printf("Usage: %s [OPTION]... URL...\nRequests go through the http tool: `tool http --help` "
         "says which are allowed.\n\n",
         command);
  for (const Option *option = table; option->name; option++) {
    if (!option->help || option->kind == OPTION_REFUSED) continue;
    int width = option->letters ? printf("  -%s, ", option->letters) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s %s\n", MAX(32 - width, 0), "", option->help);
  }
}
