// A pattern as a nondeterministic automaton, which starts at instruction 0.
#pragma once

#include "lib/regex/tree.h"

typedef enum {
  OP_SET,        // one character of the set
  OP_STAR,       // any number of them, the more the better
  OP_SPLIT,      // go on, or else go to the argument
  OP_SPLIT_LAZY, // the same in the other order
  OP_JUMP,
  OP_SAVE,       // note the place in a slot; group N has slots 2N and 2N + 1
  OP_LEAVE_IDLE, // skip the next instruction if the place is the one in the slot
  OP_ASSERT,
  OP_BACKREF,
  OP_MATCH
} Op;

typedef struct {
  uint32_t op : 4, fork : 28; // `fork` numbers the instructions that offer two ways
  uint32_t argument;
} Instruction;

typedef struct {
  const Tree *tree;
  VEC(Instruction) code;
  uint32_t slot_count, fork_count;
  bool backward; // it reads the text from right to left
} Program;

void program_compile(Program *program, const Tree *tree, bool backward);
void program_free(Program *program);
