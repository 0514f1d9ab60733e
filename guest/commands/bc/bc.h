// bc: each line is compiled to bytecode for a stack machine, and then run.
#pragma once

#include "commands/numbers/decimal.h"
#include "kernel/command.h"
#include "lib/base/map.h"

// Arithmetic and comparisons are BC_BINARY with their token as `arg`.
typedef enum {
  BC_CONSTANT,
  BC_LOAD, // these three take an index from below the value if `indexed`
  BC_STORE,
  BC_STEP, // adds `arg`, and gives the old value
  BC_DUPLICATE,
  BC_POP,
  BC_BINARY,
  BC_NEGATE,
  BC_NOT,
  BC_LENGTH,
  BC_SCALE,
  BC_SQRT,
  BC_READ,
  BC_JUMP,
  BC_JUMP_IF_ZERO,
  BC_PASS_ARRAY,
  BC_CALL, // with `arg` arguments
  BC_RETURN,
  BC_PRINT,     // with a newline if `arg`
  BC_SHOW_CALL, // the same after a call, unless the function is void
  BC_TEXT,
  BC_HALT,
  BC_DONE
} BcOp;

enum { BC_EQUAL = 128, BC_NOT_EQUAL, BC_AT_MOST, BC_AT_LEAST, BC_FIRST_OTHER_TOKEN };

typedef struct {
  VEC(Decimal *) elements; // NULL is 0
} BcArray;

typedef struct BcSymbol BcSymbol;

typedef struct {
  BcOp op;
  int arg;
  bool indexed;
  BcSymbol *symbol;
  Str text;        // a string, or a constant's digits; its own copy
  Decimal *number; // the constant in base ten
} BcInstruction;

typedef VEC(BcInstruction) BcCode;

typedef struct {
  BcSymbol *symbol;
  bool is_array, by_reference;
} BcLocal;

typedef struct {
  const char *name;
  BcCode code;
  VEC(BcLocal) locals; // the parameters come first
  size_t parameters;
  bool is_void, in_library;
} BcFunction;

// One name is a variable, an array and a function at once.
struct BcSymbol {
  const char *name;
  Decimal *value; // NULL is 0
  BcArray *array;
  BcFunction *function;
  const char *definition; // of a function of the library that has not been needed yet
};

// On the stack, or hidden by a local.
typedef struct {
  Decimal *number;
  BcArray *array;
} BcValue;

typedef struct {
  const BcFunction *function;
  size_t next;
  int64_t ibase; // for its constants
} BcFrame;

typedef struct {
  const char *name; // NULL for the library
  Str rest;
  size_t line;
} BcSource;

typedef struct {
  Task *task;
  Heap *heap;
  Map symbols;
  BcSymbol *scale_symbol, *ibase_symbol, *obase_symbol, *last_symbol;
  int64_t scale, ibase, obase;
  BcFunction main;
  VEC(BcValue) stack, hidden;
  VEC(BcFrame) frames;
  size_t column, line_length;
  Buf digits;
  bool failed, halted;
} Bc;

// compile.c
BcSymbol *bc_symbol(Bc *bc, Str name);
// Compiles one line: defines its functions, and starts its statements or reports an error. Unless
// the source `is_all` there will be, the line may be unfinished, which gives false and uses
// nothing.
bool bc_compile_line(Bc *bc, BcSource *source, bool is_all);
// Compiles the symbol's `definition`.
void bc_define(Bc *bc, const BcSymbol *symbol);

// machine.c
Step bc_run(Bc *bc);

// text.c
Decimal *bc_parse_number(Bc *bc, Str digits, int64_t base);
void bc_write_number(Bc *bc, Decimal *number);
void bc_write(Bc *bc, Str text);

// library.c
void bc_add_library(Bc *bc);
