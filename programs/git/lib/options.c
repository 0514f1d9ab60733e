#include "lib/options.h"

#include <ctype.h>

typedef struct {
  const char *command;
  char **rest;
  const Option *options;
  Operands operands;
} Parser;

static const Option *find(const Option *option, const char *name) {
  for (const Option *found; option->names; option++) {
    if (option->kind == OPTION_TABLE && (found = find(option->target, name))) return found;
    if (is_among(name, option->names)) return option;
  }
  return NULL;
}

static void list_names(Text *out, const Option *option) {
  for (; option->names; option++)
    if (option->kind == OPTION_TABLE)
      list_names(out, option->target);
    else
      text_printf(out, " %s", option->names);
}

static _Noreturn void refuse(const Parser *parser, const char *name) {
  Text names = {0};
  list_names(&names, parser->options);
  char *help = format("git %s takes:%s", parser->command, names.size ? names.data : " no options");
  if (is_among(name, "-h --help")) {
    puts(help);
    exit(name[1] == 'h' ? STATUS_USAGE : 0);
  }
  die_with(is_among(parser->command, "log show") ? STATUS_FATAL : STATUS_USAGE,
           "error: the option `%s' is unknown, or not supported here\n%s", name, help);
}

static bool takes_value(const Option *option) {
  return option->kind >= OPTION_TEXT && option->kind <= OPTION_CALL;
}

static void take(Parser *parser, const Option *option, const char *name, const char *value) {
  void *target = (void *)option->target;
  if (takes_value(option) && !value) value = option->fallback ? option->fallback : *parser->rest++;
  if (takes_value(option) != !!value)
    die_with(STATUS_USAGE, "error: %s `%s' %s value", name[1] == '-' ? "option" : "switch",
             name + strspn(name, "-"), value ? "takes no" : "requires a");
  switch (option->kind) {
  case OPTION_FLAG: *(bool *)target = true; break;
  case OPTION_CHOICE: *(int *)target = option->choice; break;
  case OPTION_BITS: *(int *)target |= option->choice; break;
  case OPTION_TEXT: *(const char **)target = value; break;
  case OPTION_NUMBER: *(int *)target = to_number(value); break;
  case OPTION_LIST: PUSH(*(Strings *)target, value); break;
  case OPTION_CALL: ((void (*)(const char *))target)(value); break;
  case OPTION_OPERAND: PUSH(parser->operands, name); break;
  default: break;
  }
}

static bool undo(const Option *option) {
  if (!option) return false;
  void *target = (void *)option->target;
  switch (option->kind) {
  case OPTION_FLAG: *(bool *)target = false; return true;
  case OPTION_TEXT: *(const char **)target = NULL; return true;
  default: return false;
  }
}

static void parse_long(Parser *parser, const char *word) {
  size_t size = strcspn(word, "=");
  const char *name = copy_string(word, size), *undone = after(word, "--no-");
  const Option *option = find(parser->options, name);
  if (option)
    take(parser, option, name, word[size] ? word + size + 1 : NULL);
  else if (!undone || !undo(find(parser->options, format("--%s", undone))))
    refuse(parser, name);
}

static void parse_cluster(Parser *parser, const char *letters) {
  for (; *letters; letters++) {
    const char *name = format("-%c", *letters);
    const Option *option = find(parser->options, name);
    if (!option && isdigit(*letters) && (option = find(parser->options, "-#"))) letters--;
    if (!option) refuse(parser, name);
    take(parser, option, name, takes_value(option) && letters[1] ? letters + 1 : NULL);
    if (takes_value(option)) return;
  }
}

Operands parse_options(char **argv, const Option *options) {
  Parser parser = {argv[0], argv + 1, options};
  Operands *operands = &parser.operands;
  for (const char *word; (word = *parser.rest++);) {
    if (operands->has_dashes || word[0] != '-' || !word[1]) {
      PUSH(*operands, word);
    } else if (equal(word, "--")) {
      operands->has_dashes = true;
      operands->before_dashes = operands->count;
    } else if (word[1] == '-') {
      parse_long(&parser, word);
    } else {
      parse_cluster(&parser, word + 1);
    }
  }
  if (!operands->has_dashes) operands->before_dashes = operands->count;
  // So that a missing operand reads as NULL.
  PUSH(*operands, NULL);
  PUSH(*operands, NULL);
  operands->count -= 2;
  return *operands;
}

void die_usage(const char *usage) { die_with(STATUS_USAGE, "usage: git %s", usage); }

static void set_color(const char *when) {
  if (!is_among(when, "never auto false")) die_unsupported("colour", "leave out --color");
}

const Option color_options[] = {
    OPT_CALL("--color", set_color, "always"), OPT_NO_EFFECT("--no-color"), {0}};
