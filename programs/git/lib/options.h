// Options, as git's parser takes them: in any order, in clusters, and with "--no-" to undo one.
#pragma once

#include "lib/base.h"

typedef enum {
  OPTION_FLAG,
  OPTION_CHOICE,
  OPTION_BITS,
  OPTION_TEXT,
  OPTION_NUMBER,
  OPTION_LIST,
  OPTION_CALL,
  OPTION_OPERAND,
  OPTION_NO_EFFECT,
  OPTION_TABLE
} OptionKind;

typedef struct {
  const char *names; // such as "-q --quiet". "-#" stands for a dash and digits
  OptionKind kind;
  const void *target;
  int choice;
  const char *fallback; // if set, the value is optional, and must be joined to the name
} Option;

// clang-format off
#define OPT_FLAG(names, flag) {names, OPTION_FLAG, flag}
#define OPT_CHOICE(names, number, value) {names, OPTION_CHOICE, number, value}
#define OPT_BITS(names, number, bits) {names, OPTION_BITS, number, bits}
#define OPT_TEXT(names, string) {names, OPTION_TEXT, string}
#define OPT_OPTIONAL(names, string, fallback) {names, OPTION_TEXT, string, 0, fallback}
#define OPT_NUMBER(names, number) {names, OPTION_NUMBER, number}
#define OPT_OPTIONAL_NUMBER(names, number, fallback) {names, OPTION_NUMBER, number, 0, fallback}
#define OPT_LIST(names, strings) {names, OPTION_LIST, strings}
#define OPT_CALL(names, function, fallback) {names, OPTION_CALL, (const void *)function, 0, fallback}
// Its place among the operands matters, so it becomes one.
#define OPT_OPERAND(names) {names, OPTION_OPERAND}
// It asks for what is so anyway.
#define OPT_NO_EFFECT(names) {names, OPTION_NO_EFFECT}
#define OPT_TABLE(table) {"", OPTION_TABLE, table}
// clang-format on

typedef struct {
  const char **items;
  size_t count, room;
  bool has_dashes;
  size_t before_dashes; // all of them, if there is no "--"
} Operands;

// `argv` starts with the subcommand's name. The table ends with {0}.
Operands parse_options(char **argv, const Option *options);
_Noreturn void die_usage(const char *usage);
// --color and --no-color, for commands that have them. Nothing is ever coloured.
extern const Option color_options[];
