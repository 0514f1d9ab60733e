// Compiled programs.
//
// The machine has one current value, and each frame has slots for variables and for operands that
// wait. An instruction that has more to give leaves a fork, to which backtracking returns. Code
// never loops by a jump, so a slot keeps its value for as long as a later fork could need it.
//
// A slot remembers how many forks there were when it was set. If there are no more than that when
// it is "taken", nothing can need it again, and the value moves out instead of being shared. That
// is what lets `. + [x]` and `.a = 1` work in place.
#pragma once

#include "commands/jq/syntax.h"

// `a` and `b` are slots, unless they are called something else. `jump` counts from the instruction.
typedef enum {
  OP_CONSTANT,       // current = value
  OP_LOAD,           // current = a, `hops` frames out
  OP_MOVE,           // current = a, which becomes null
  OP_TAKE,           // current = a, taken
  OP_SAVE,           // a = current
  OP_STORE,          // a = current, which becomes null
  OP_STASH,          // b = current; current = a, taken
  OP_STORE_CONSTANT, // a = value
  OP_STORE_VARIABLE, // b = a, `hops` frames out
  OP_CLEAR,          // the slots from a up to b become null
  OP_FORGET,         // the same, if there is no fork since a was set

  OP_FIELD,  // indexes by the string `value`. With `flag`, here and next, an error gives nothing
  OP_INDEX,  // indexes by a, taken
  OP_EACH,   // gives each element
  OP_RANGE,  // gives the numbers from a up to a + 1, by a + 2
  OP_BINARY, // `flag` is the Binary. The right operand is a, taken
  OP_BINARY_CONSTANT,
  OP_BINARY_VARIABLE, // a, `hops` frames out
  OP_NATIVE,          // its arguments start at a, and are taken
  OP_OBJECT,          // the values for `shape` start at a
  OP_OBJECT_PAIRS,    // keys and values in turn, from a up to b
  OP_ARRAY,           // the slots from a up to b, taken
  OP_CHECK_KEY,       // fails unless a is a string
  OP_CONCATENATE,     // the texts of the slots from a up to b
  OP_APPEND,          // adds the current value to the array a, and backtracks

  OP_JUMP,
  OP_BRANCH, // jumps if the current value is false; either way, current = a, taken
  OP_FORK,   // later jumps, with the current value
  OP_LATER,  // later jumps, with null
  OP_REPEAT, // gives the current value for ever
  OP_BACKTRACK,
  OP_MARK,      // a remembers the number of forks, as it does for the three that follow OP_CUT
  OP_CUT,       // drops the forks made since a, `hops` frames out, was marked
  OP_TRY,       // jumps with an error's value
  OP_OTHERWISE, // later jumps with the current value, unless OP_FOUND was passed
  OP_LABEL,     // a = a new value, which as an error ends here
  OP_TRY_END,   // errors from here on pass by the OP_TRY that marked a
  OP_FOUND,     // backtracks if the current value is false; else tells the fork that marked a
  OP_RAISE,

  OP_CALL,
  OP_TAIL_CALL,
  OP_RETURN,

  // While a path is tracked, each step adds to a trail. These keep the outer trail in a.
  OP_PATH_BEGIN,
  OP_PATH_END,
  OP_SUSPEND,
  OP_RESUME,
  OP_GET_PATH, // follows the path a, taken

  // For assignment: a is the value being changed, and b is a path.
  OP_FETCH,  // current = what is at the path; with `flag`, nothing else will look there first
  OP_PUT,    // puts the current value there, and backtracks; or with `flag`, current = a
  OP_DELETE, // current = a without the paths in b

  OP_INPUT, // at the end, fails; with `flag` drops the latest fork and backtracks
  OP_OUTPUT
} Op;

typedef struct Instruction {
  uint8_t op, flag;
  uint16_t hops;
  uint32_t a;
  union {
    uint32_t b;
    int32_t jump;
  };
  Keys *shape; // for OP_FIELD: the keys last seen, among which the field is number `a`
  union {
    Value value;
    const struct Native *native;
    const struct CallSite *call;
  };
} Instruction;

typedef struct {
  VEC(Instruction) code;
  uint32_t slot_count, closure_count;
} Function;

// A function with the frame that it was defined in, which is `hops` frames out. Without a function
// it is closure number `index` of that frame.
typedef struct {
  const Function *function;
  uint32_t hops, index;
} Callee;

// Arguments that are values go from the slots that start at the instruction's `a` to the new
// frame's first slots.
typedef struct CallSite {
  Callee callee;
  uint32_t value_count;
  VEC(Callee) closures;
} CallSite;

// `named` and `positional` are the parts of $ARGS. Prints what is wrong, and gives NULL.
Function *jq_compile(Jq *jq, const Source *source, Value named, Value positional);
