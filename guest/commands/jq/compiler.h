// What the parts of the compiler share.
#pragma once

#include "commands/jq/program.h"

typedef enum {
  NAME_VARIABLE, // in `slot`; `body` is the latest pattern that set it
  NAME_CONSTANT, // a variable whose `value` is known
  NAME_LABEL,    // in `slot`
  NAME_FUNCTION, // `body` in `scope`: a definition, or an argument of one that was inlined
  NAME_CLOSURE,  // a parameter: closure number `slot`
  NAME_MODULE    // the names from `scope` back to `scope_end`; an include has no name
} NameKind;

// A scope is its latest name.
typedef struct Name {
  NameKind kind;
  Str name;
  struct Name *outer, *scope, *scope_end;
  uint32_t level; // how many functions deep the frame is that it belongs to
  uint32_t slot;
  Value value;
  const Expr *body, *definition;
  Function *function; // once it has been compiled on its own
} Name;

typedef struct {
  Jq *jq;
  Heap *heap;
  Value named, positional;
  VEC(Name *) builtins; // those written in jq that have been read
  size_t size;          // how many expressions have been compiled
  int depth;
  bool failed;

  // Where code is going.
  Function *function;
  uint32_t level;
  bool tracking; // whether a path may be tracked when this code runs
} Compiler;

// The result is valid until the next instruction is added.
static inline Instruction *emit(Compiler *c, Op op, uint32_t a, uint32_t b) {
  vec_push(c->heap, &c->function->code, (Instruction){.op = (uint8_t)op, .a = a, .b = b});
  return &vec_last(&c->function->code);
}
static inline size_t emit_jump(Compiler *c, Op op, uint32_t a) {
  emit(c, op, a, 0);
  return c->function->code.count - 1;
}
// Makes the jump lead to the next instruction.
static inline void land(Compiler *c, size_t jump) {
  c->function->code.items[jump].jump = (int32_t)(c->function->code.count - jump);
}
static inline uint32_t new_slots(Compiler *c, size_t count) {
  uint32_t first = c->function->slot_count;
  c->function->slot_count += (uint32_t)count;
  return first;
}
static inline uint16_t hops_to(const Compiler *c, const Name *name) {
  return (uint16_t)(c->level - name->level);
}

// Empties the slots made since `first`, which would otherwise keep values shared.
static inline void clear_since(Compiler *c, uint32_t first) {
  if (first < c->function->slot_count) emit(c, OP_CLEAR, first, c->function->slot_count);
}

// What is compiled between these two is not part of any path.
typedef struct {
  bool was_tracking;
  uint32_t slot;
} PathTracking;

static inline PathTracking suspend_tracking(Compiler *c) {
  PathTracking pause = {.was_tracking = c->tracking, .slot = new_slots(c, c->tracking)};
  if (c->tracking) emit(c, OP_SUSPEND, pause.slot, 0);
  c->tracking = false;
  return pause;
}

static inline void resume_tracking(Compiler *c, PathTracking pause) {
  c->tracking = pause.was_tracking;
  if (c->tracking) emit(c, OP_RESUME, pause.slot, 0);
}

void jq_compile_expr(Compiler *c, const Expr *expr, Name *scope);
// Puts each of its values in `slot`, and keeps the current value and path.
void jq_compile_operand(Compiler *c, const Expr *expr, Name *scope, uint32_t slot);
void jq_compile_path(Compiler *c, const Expr *expr, Name *scope);
// Leaves an array of its values, or of their paths, in a new slot.
uint32_t jq_compile_collection(Compiler *c, const Expr *body, Name *scope, bool as_paths);
// EXPR_SET, EXPR_UPDATE and EXPR_COMBINE.
void jq_compile_assignment(Compiler *c, const Expr *expr, Name *scope);
void jq_compile_call(Compiler *c, const Expr *call, Name *scope);
// EXPR_BIND, EXPR_REDUCE and EXPR_FOREACH.
void jq_compile_binding(Compiler *c, const Expr *expr, Name *scope);
// Reports that `expr`, as `sigil`, its name and `suffix`, is not defined.
void jq_compile_undefined(Compiler *c, const Expr *expr, const char *sigil, const char *suffix);

// Names that are added belong to the current function.
Name *jq_name_add(Compiler *c, Name *scope, NameKind kind, Str name, uint32_t slot);
Name *jq_name_define(Compiler *c, Name *scope, const Exprs *definitions);
// NAME_VARIABLE also finds constants, and NAME_FUNCTION closures and the builtins written in jq.
Name *jq_name_find(Compiler *c, Name *scope, NameKind kind, const Expr *use);
// Loads what the module imports, and gives the scope after its definitions. The names up to
// `own_end`, if that is wanted, are not its own.
Name *jq_name_module(Compiler *c, const Module *module, const char *folder, Name **own_end);
