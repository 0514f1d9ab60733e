// Declared options, parsed as GNU getopt_long does: attached, combined, long, abbreviated, and
// among the operands. The table is also the command's --help.
#pragma once

#include "kernel/task.h"

typedef enum {
  OPTION_FLAG,   // sets a bool
  OPTION_CHOICE, // sets an int or enum to `value`, so that the last of several wins
  OPTION_TEXT,   // sets a const char *
  OPTION_NUMBER, // sets an int64_t
  OPTION_LIST,   // adds to a Words
  OPTION_CALL,   // calls `handler`
  OPTION_NO_EFFECT
} OptionKind;

// Gets NULL for an option without a value. Returns false after command_error.
typedef bool OptionHandler(Task *task, const char *value);

typedef struct {
  char letter;  // or 0
  uint8_t kind; // an OptionKind
  int16_t value;
  const char *name;     // or NULL
  const char *argument; // NULL: takes no value. "N": needs one. "[N]": only if it is attached
  const char *help;     // NULL hides an alias
  union {
    size_t offset;
    OptionHandler *handler;
  };
} Option;

// Fields are those of the including file's `State`. A table ends with {0}.
#define OPT_FIELD(letter, name, argument, help, kind, field, value)                                \
  {                                                                                                \
    letter, kind, value, name, argument, help, { offsetof(State, field) }                          \
  }
#define OPT_FLAG(letter, name, field, help)                                                        \
  OPT_FIELD(letter, name, NULL, help, OPTION_FLAG, field, 0)
#define OPT_CHOICE(letter, name, field, value, help)                                               \
  OPT_FIELD(letter, name, NULL, help, OPTION_CHOICE, field, value)
// An optional value that is left out gives "".
#define OPT_TEXT(letter, name, argument, field, help)                                              \
  OPT_FIELD(letter, name, argument, help, OPTION_TEXT, field, 0)
// An option that is left out leaves the field alone: set defaults in the command's `init`.
#define OPT_NUMBER(letter, name, argument, field, help)                                            \
  OPT_FIELD(letter, name, argument, help, OPTION_NUMBER, field, 0)
#define OPT_LIST(letter, name, argument, field, help)                                              \
  OPT_FIELD(letter, name, argument, help, OPTION_LIST, field, 0)
#define OPT_CALL(letter, name, argument, function, help)                                           \
  {                                                                                                \
    letter, OPTION_CALL, 0, name, argument, help, { .handler = function }                          \
  }
// Only for what truly changes nothing here, such as a buffer's size.
#define OPT_NO_EFFECT(letter, name, argument, help)                                                \
  {letter, OPTION_NO_EFFECT, 0, name, argument, help}
// As the letter of an option with a value: takes the digits of "-5", as in `head -5`.
#define OPTION_DIGITS '#'
// Gives each operand to `handler` in its turn among the options, and leaves none in `argv`.
#define OPTION_OPERAND '\1'
#define OPT_OPERANDS(handler) OPT_CALL(OPTION_OPERAND, NULL, "", handler, NULL)

typedef enum { OPTIONS_PARSED, OPTIONS_INVALID, OPTIONS_HELP, OPTIONS_VERSION } OptionsResult;

// Fills in `task->state`, and leaves only the operands in `task->argv`. With `in_order`, options
// end at the first operand.
OptionsResult options_parse(Task *task, const Option *options, bool in_order);
void options_describe(Buf *out, const Option *options);
