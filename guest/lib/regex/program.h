// A pattern as a nondeterministic automaton, which starts at instruction 0.
#pragma once

#include "lib/regex/tree.h"

typedef enum {
  OP_SET,        // one character of the set
  OP_STAR,       // any number of them, the more the better
  OP_SPLIT,      // go on, or else go to the argument
  OP_SPLIT_LAZY, // the same in the other order
  OP_JUMP,
  OP_SAVE,          // note the place in a slot; group N has slots 2N and 2N + 1
  OP_SAVE_OPTIONAL, // the same at the end of a group that a repeat need not take
  OP_LEAVE_IDLE,    // skip the next instruction if the place is the one in the slot
  OP_ASSERT,
  OP_BACKREF,
  // Only the backtracker has these three.
  OP_LOOK, // note the place and the ways not yet tried, in the slot and the next
  OP_BACK, // go back that many bytes
  OP_CUT,  // return to what OP_LOOK noted
  OP_MATCH
} Op;

static inline bool op_forks(Op op) {
  return op == OP_STAR || op == OP_SPLIT || op == OP_SPLIT_LAZY;
}

#define SLOT_UNSET UINT32_MAX

typedef struct {
  uint32_t op : 4, fork : 28; // `fork` numbers the instructions that offer two ways
  uint32_t argument;
} Instruction;

typedef enum {
  PROGRAM_FORWARD,
  PROGRAM_BACKWARD,  // it reads the text from right to left
  PROGRAM_LIKE_GLIBC // forward, with its ways in the order that decides what glibc's groups hold
} ProgramKind;

typedef struct {
  const Tree *tree;
  ProgramKind kind;
  VEC(Instruction) code;
  uint32_t slot_count, fork_count;
  bool repeats_empty; // PROGRAM_LIKE_GLIBC: a repeat may match nothing, more than once

  // While compiling: how many repeats enclose this place, and how many are past their first copy.
  uint32_t repeats, copies;
} Program;

void program_compile(Program *program, const Tree *tree, ProgramKind kind);
void program_free(Program *program);
