// What the compiler's files share.
#pragma once

#include "shell/compile/bytecode.h"

typedef struct {
  Program *program;
  VEC(Op) code;
  bool extglob;
} Compiler;

// Jumps whose target is not yet known, linked through their `number`. 0 is none.
typedef size_t Jumps;

static inline Op *emit(Compiler *compiler, OpCode code, int flag, const void *data) {
  vec_push(&sh_heap, &compiler->code,
           (Op){.code = (uint8_t)code, .flag = (uint8_t)flag, .data = data});
  return &vec_last(&compiler->code);
}
// Adds the latest instruction to `others`.
static inline Jumps link_jump(Compiler *compiler, Jumps others) {
  vec_last(&compiler->code).number = (int32_t)others;
  return compiler->code.count;
}
static inline Jumps emit_jump(Compiler *compiler, OpCode code, int flag, Jumps others) {
  emit(compiler, code, flag, NULL);
  return link_jump(compiler, others);
}
// Makes the jumps lead to the next instruction.
static inline void land(Compiler *compiler, Jumps jumps) {
  while (jumps) {
    Op *op = &compiler->code.items[jumps - 1];
    Jumps next = (Jumps)op->number;
    op->number = (int32_t)(compiler->code.count - jumps);
    jumps = next;
  }
}

void sh_emit_word(Compiler *compiler, const Word *word, WordUse use);
// Pushes one part of a word, as a string.
void sh_emit_part(Compiler *compiler, const Part *part);
// For an operand of [[ ]] or `unset` that may be name[key]. Those expand the key themselves, so it
// is left to them, or a $ or a quote in its value would be expanded in turn.
void sh_emit_reference(Compiler *compiler, const Word *word, WordUse use);
void sh_emit_arith(Compiler *compiler, const Word *word, ArithUse use);
void sh_emit_substitution(Compiler *compiler, ForkKind kind, const Ast *list);

typedef enum { ARRAY_AS_IT_IS, ARRAY_INDEXED, ARRAY_ASSOCIATIVE } ArrayKind;
void sh_emit_items(Compiler *compiler, const Assign *assign, ArrayKind kind);
// For `declare name=(...)`: pushes "name=", the items, and ")".
void sh_emit_array_argument(Compiler *compiler, const Ast *command, const Assign *assign);
