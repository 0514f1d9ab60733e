// One table of options for each command, from which it is parsed and described.
#pragma once

#include "common.h"

typedef enum {
  OPTION_FLAG,   // a bool, which "--no-" before the name turns off
  OPTION_TEXT,   // a const char *
  OPTION_NUMBER, // a double, 0 or more
  OPTION_LIST,   // a Words, which several options may share
  OPTION_IGNORED,
  OPTION_REFUSED // `help` says why
} OptionKind;

typedef struct {
  const char *letters; // after one "-"; may be NULL
  const char *name;
  OptionKind kind;
  size_t offset;
  const char *value; // its name in the help, or NULL if it takes none
  const char *help;  // NULL leaves it out of the help
} Option;

// Rows for the fields of the struct that the file has defined SETTINGS as.
#define FLAG(letters, name, field, help) TAKES(FLAG, letters, name, field, NULL, help)
#define TAKES(kind, letters, name, field, value, help)                                             \
  {letters, name, OPTION_##kind, offsetof(SETTINGS, field), value, help}
#define IGNORED(letters, name, value) {letters, name, OPTION_IGNORED, 0, value, NULL}
#define REFUSED(letters, name, why) {letters, name, OPTION_REFUSED, 0, NULL, why}

typedef struct {
  const char *option; // its name, or NULL for an operand
  const char *text;
} Word;

typedef struct {
  Word *items;
  size_t count;
} Words;

void words_add(Words *words, const char *option, const char *text);

// The table ends with a row that has no name. False after saying what is wrong.
bool options_parse(const char *command, const Option *table, char **arguments, void *settings,
                   Words *operands);
void options_describe(const char *command, const Option *table);
