#include "lib/regex/program.h"

// Jumps whose target is not yet known form a chain through their arguments.
#define CHAIN_END UINT32_MAX

static uint32_t here(const Program *program) { return (uint32_t)program->code.count; }

static uint32_t emit(Program *program, Op op, uint32_t argument) {
  bool forks = op == OP_STAR || op == OP_SPLIT || op == OP_SPLIT_LAZY;
  Instruction instruction = {op, forks ? program->fork_count++ : 0, argument};
  vec_push(program->tree->heap, &program->code, instruction);
  return here(program) - 1;
}

static void land(Program *program, uint32_t chain) {
  while (chain != CHAIN_END) {
    Instruction *jump = &program->code.items[chain];
    chain = jump->argument;
    jump->argument = here(program);
  }
}

static void compile(Program *program, TermId id);

static void compile_choice(Program *program, const Term *term) {
  uint32_t exits = CHAIN_END;
  for (TermId id = term->first; id != term->last; id = tree_at(program->tree, id)->next) {
    uint32_t split = emit(program, OP_SPLIT, CHAIN_END);
    compile(program, id);
    exits = emit(program, OP_JUMP, exits);
    land(program, split);
  }
  compile(program, term->last);
  land(program, exits);
}

static void compile_loop(Program *program, const Term *term) {
  const Term *body = tree_at(program->tree, term->first);
  if (!term->lazy && (body->kind == TERM_SET || body->kind == TERM_CHAR)) {
    emit(program, OP_STAR, body->value);
    return;
  }
  // Only matching with back-references can go round an empty loop for ever.
  bool guarded = body->nullable && program->tree->has_backrefs;
  uint32_t slot = guarded ? program->slot_count++ : 0;
  uint32_t split = emit(program, term->lazy ? OP_SPLIT_LAZY : OP_SPLIT, CHAIN_END);
  if (guarded) emit(program, OP_SAVE, slot);
  compile(program, term->first);
  if (guarded) emit(program, OP_LEAVE_IDLE, slot);
  emit(program, OP_JUMP, split);
  land(program, split);
}

static void compile_repeat(Program *program, const Term *term) {
  for (unsigned i = 0; i < term->min; i++) compile(program, term->first);
  if (term->max == REPEAT_ENDLESS) {
    compile_loop(program, term);
    return;
  }
  uint32_t exits = CHAIN_END;
  for (unsigned i = term->min; i < term->max; i++) {
    exits = emit(program, term->lazy ? OP_SPLIT_LAZY : OP_SPLIT, exits);
    compile(program, term->first);
  }
  land(program, exits);
}

static void compile(Program *program, TermId id) {
  const Term *term = tree_at(program->tree, id);
  switch ((TermKind)term->kind) {
  case TERM_SEQUENCE:
    for (TermId child = program->backward ? term->last : term->first; child;) {
      compile(program, child);
      const Term *done = tree_at(program->tree, child);
      child = program->backward ? done->previous : done->next;
    }
    break;
  case TERM_CHOICE: compile_choice(program, term); break;
  case TERM_CHAR:
  case TERM_SET: emit(program, OP_SET, term->value); break;
  case TERM_REPEAT: compile_repeat(program, term); break;
  case TERM_GROUP:
    emit(program, OP_SAVE, 2 * term->value);
    compile(program, term->first);
    emit(program, OP_SAVE, 2 * term->value + 1);
    break;
  case TERM_ASSERT: emit(program, OP_ASSERT, term->value); break;
  case TERM_BACKREF: emit(program, OP_BACKREF, term->value); break;
  }
}

void program_compile(Program *program, const Tree *tree, bool backward) {
  *program = (Program){.tree = tree, .slot_count = 2 * tree->group_count + 2, .backward = backward};
  vec_reserve(tree->heap, &program->code, (size_t)tree_at(tree, tree->root)->size + 1);
  compile(program, tree->root);
  emit(program, OP_MATCH, 0);
}

void program_free(Program *program) {
  if (program->tree) vec_free(program->tree->heap, &program->code);
}
