// What one parsed command owns: its syntax tree, its strings and its bytecode. Functions and
// subshells that run parts of it hold counts.
#pragma once

#include "shell/data/text.h"

typedef struct {
  uint32_t refs;
  char *next, *end;
  void *blocks;
  struct KeptText *texts;
  struct Op *code;
} Program;

Program *sh_program_create(void);
// Accepts NULL.
void sh_program_release(Program *program);
static inline Program *program_retain(Program *program) {
  if (program) program->refs++;
  return program;
}

// What these give lasts as long as the program. The memory is zeroed.
void *sh_program_alloc(Program *program, size_t size);
Text sh_program_text(Program *program, Str s);
Str sh_program_copy(Program *program, Str s);
// Takes over one count, and returns `text`.
Text sh_program_keep(Program *program, Text text);

#define PROGRAM_NEW(program, Type) ((Type *)sh_program_alloc(program, sizeof(Type)))
