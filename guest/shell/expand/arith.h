// Arithmetic: 64-bit, with C's operators. An expression is compiled to postfix steps.
#pragma once

#include "shell/data/program.h"

typedef enum {
  CALC_NUMBER,
  CALC_OPERAND, // the operand `number`
  CALC_LOAD,
  CALC_STORE,     // with `combine`, as in +=
  CALC_PRE_STEP,  // ++x and --x: `number` is 1 or -1
  CALC_POST_STEP, // x++ and x--
  CALC_DROP,
  CALC_JUMP, // these go to the step `number`
  CALC_JUMP_IF_ZERO,
  CALC_AND, // these two keep the value that decides, and jump
  CALC_OR,
  CALC_TRUTH,
  CALC_NOT,
  CALC_NEGATE,
  CALC_INVERT,
  CALC_POWER, // the rest take two values
  CALC_MULTIPLY,
  CALC_DIVIDE,
  CALC_REMAINDER,
  CALC_ADD,
  CALC_SUBTRACT,
  CALC_SHIFT_LEFT,
  CALC_SHIFT_RIGHT,
  CALC_LESS,
  CALC_LESS_EQUAL,
  CALC_GREATER,
  CALC_GREATER_EQUAL,
  CALC_EQUAL,
  CALC_NOT_EQUAL,
  CALC_BIT_AND,
  CALC_BIT_XOR,
  CALC_BIT_OR
} ArithCode;

typedef struct {
  uint8_t code, combine;
  bool expands; // the subscript does
  uint32_t at;  // of the right operand in the source, for messages
  int64_t number;
  Text name, subscript;
} ArithStep;

// In a source, this stands for an expansion, as in $(($a + $b)). Their results, the operands, are
// on the shell's value stack. While those are plain numbers, the expression is not parsed again.
enum { ARITH_OPERAND = '\1' };

typedef struct Arith {
  Text source;
  size_t count, operands;
  ArithStep steps[];
} Arith;

typedef struct {
  const char *message;
  size_t at;
} ArithError;

typedef struct Shell Shell;

// NULL for a syntax error; `error` may be NULL.
const Arith *sh_arith_compile(Program *program, Str source, size_t operands, ArithError *error);
// The source, with its operands in place.
Text sh_arith_source(Shell *sh, const Arith *arith);
// These give false after a message.
bool sh_arith_run(Shell *sh, const Arith *arith, int64_t *result);
bool sh_arith_text(Shell *sh, Text source, int64_t *result);
