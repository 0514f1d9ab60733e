#include "lib/regex/program.h"

// Jumps whose target is not yet known form a chain through their arguments.
#define CHAIN_END UINT32_MAX

static uint32_t here(const Program *program) { return (uint32_t)program->code.count; }

static uint32_t emit(Program *program, Op op, uint32_t argument) {
  Instruction instruction = {op, op_forks(op) ? program->fork_count++ : 0, argument};
  vec_push(program->tree->heap, &program->code, instruction);
  return here(program) - 1;
}

// Points the latest jump of a chain here, and returns the rest.
static uint32_t land_one(Program *program, uint32_t chain) {
  uint32_t rest = program->code.items[chain].argument;
  program->code.items[chain].argument = here(program);
  return rest;
}

static void land(Program *program, uint32_t chain) {
  while (chain != CHAIN_END) chain = land_one(program, chain);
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

// glibc groups alternatives as (a|b)|c, and tries an empty `a` only after `b`.
static void compile_choice_like_glibc(Program *program, const Term *term) {
  const Term *first = tree_at(program->tree, term->first);
  bool first_is_empty = first->kind == TERM_SEQUENCE && !first->first;
  uint32_t splits = CHAIN_END, exits = CHAIN_END;
  for (TermId id = first->next; id; id = tree_at(program->tree, id)->next) {
    splits = emit(program, first_is_empty && id == term->last ? OP_SPLIT_LAZY : OP_SPLIT, splits);
  }
  for (TermId id = term->first; id != term->last; id = tree_at(program->tree, id)->next) {
    compile(program, id);
    exits = emit(program, OP_JUMP, exits);
    splits = land_one(program, splits);
  }
  compile(program, term->last);
  land(program, exits);
}

// glibc marks only the first optional copy, and loses the marks within all but the very first.
static void compile_copy(Program *program, const Term *repeat, unsigned index) {
  program->copies += index > 0;
  program->repeats += repeat->max > 1;
  compile(program, repeat->first);
  program->repeats -= repeat->max > 1;
  program->copies -= index > 0;
  bool is_group = tree_at(program->tree, repeat->first)->kind == TERM_GROUP;
  if (program->kind == PROGRAM_LIKE_GLIBC && is_group && index == repeat->min && !program->copies) {
    vec_last(&program->code).op = OP_SAVE_OPTIONAL;
  }
}

static void compile_loop(Program *program, const Term *term) {
  const Term *body = tree_at(program->tree, term->first);
  // Only matching with back-references can go round an empty loop for ever.
  bool guarded = body->nullable && program->tree->has_backrefs;
  uint32_t slot = guarded ? program->slot_count++ : 0;
  uint32_t split = emit(program, term->lazy ? OP_SPLIT_LAZY : OP_SPLIT, CHAIN_END);
  if (guarded) emit(program, OP_SAVE, slot);
  compile_copy(program, term, term->min);
  if (guarded) emit(program, OP_LEAVE_IDLE, slot);
  emit(program, OP_JUMP, split);
  land(program, split);
}

static void compile_repeat(Program *program, const Term *term) {
  const Term *body = tree_at(program->tree, term->first);
  bool is_single = body->kind == TERM_SET || body->kind == TERM_CHAR;
  bool like_glibc = program->kind == PROGRAM_LIKE_GLIBC && !is_single;
  program->repeats_empty |= like_glibc && body->nullable && (term->max > 1 || program->repeats);
  for (unsigned i = 0; i < term->min; i++) compile_copy(program, term, i);
  if (term->max == REPEAT_ENDLESS) {
    if (is_single && !term->lazy)
      emit(program, OP_STAR, body->value);
    else
      compile_loop(program, term);
    return;
  }
  // x{0,3} is (x(x(x)?)?)?, but for glibc (((x)?x)?x)?, which prefers more copies to longer ones.
  uint32_t exits = CHAIN_END;
  for (unsigned i = term->min; like_glibc && i < term->max; i++) {
    exits = emit(program, OP_SPLIT, exits);
  }
  for (unsigned i = term->min; i < term->max; i++) {
    if (!like_glibc) exits = emit(program, term->lazy ? OP_SPLIT_LAZY : OP_SPLIT, exits);
    compile_copy(program, term, i);
    if (like_glibc) exits = land_one(program, exits);
  }
  land(program, exits);
}

static void compile_look(Program *program, const Term *term) {
  uint32_t slot = program->slot_count;
  program->slot_count += 2;
  emit(program, OP_LOOK, slot);
  uint32_t otherwise = term->negated ? emit(program, OP_SPLIT, CHAIN_END) : CHAIN_END;
  if (term->value) emit(program, OP_BACK, term->value);
  compile(program, term->first);
  emit(program, OP_CUT, slot);
  if (term->negated) emit(program, OP_BACK, UINT32_MAX); // which always fails
  land(program, otherwise);
}

static void compile(Program *program, TermId id) {
  const Term *term = tree_at(program->tree, id);
  bool backward = program->kind == PROGRAM_BACKWARD;
  switch ((TermKind)term->kind) {
  case TERM_SEQUENCE:
    for (TermId child = backward ? term->last : term->first; child;) {
      compile(program, child);
      const Term *done = tree_at(program->tree, child);
      child = backward ? done->previous : done->next;
    }
    break;
  case TERM_CHOICE:
    (program->kind == PROGRAM_LIKE_GLIBC ? compile_choice_like_glibc : compile_choice)(program,
                                                                                       term);
    break;
  case TERM_CHAR:
  case TERM_SET: emit(program, OP_SET, term->value); break;
  case TERM_REPEAT: compile_repeat(program, term); break;
  case TERM_GROUP:
    emit(program, OP_SAVE, 2 * term->value);
    compile(program, term->first);
    emit(program, OP_SAVE, 2 * term->value + 1);
    break;
  case TERM_LOOK: compile_look(program, term); break;
  case TERM_MARK: emit(program, OP_SAVE, term->value); break;
  case TERM_ASSERT: emit(program, OP_ASSERT, term->value); break;
  case TERM_BACKREF: emit(program, OP_BACKREF, term->value); break;
  }
}

void program_compile(Program *program, const Tree *tree, ProgramKind kind) {
  *program = (Program){.tree = tree, .slot_count = 2 * tree->group_count + 2, .kind = kind};
  vec_reserve(tree->heap, &program->code, (size_t)tree_at(tree, tree->root)->size + 1);
  compile(program, tree->root);
  emit(program, OP_MATCH, 0);
}

void program_free(Program *program) {
  if (program->tree) vec_free(program->tree->heap, &program->code);
}
