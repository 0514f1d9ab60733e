// Calls. A function that does not call itself is compiled in place, arguments and all, so `map(f)`
// costs what `[.[] | f]` does. The others get frames and closures.
#include "commands/jq/builtins.h"
#include "commands/jq/compiler.h"

// Past either of these nothing more is inlined, since that could grow without bound.
enum { INLINE_SIZE_MAX = 4000, INLINE_DEPTH_MAX = 200 };

static const Exprs *parameters_of(const Name *name) {
  static const Exprs none = {0};
  return name->definition ? &name->definition->list : &none;
}

// `$x` can also be called, as `x`, but seldom is.
static bool needs_closure(const Expr *parameter) { return !parameter->by_value || parameter->flag; }

static uint32_t count_values(const Exprs *parameters) {
  uint32_t count = 0;
  for (size_t i = 0; i < parameters->count; i++) count += parameters->items[i]->by_value;
  return count;
}

// Works out the `$` arguments, the first most slowly. Returns the slot of the first.
static uint32_t compile_values(Compiler *c, const Exprs *parameters, const Expr *call,
                               Name *scope) {
  uint32_t first = new_slots(c, count_values(parameters));
  uint32_t slot = first;
  for (size_t i = 0; i < parameters->count; i++)
    if (parameters->items[i]->by_value) jq_compile_operand(c, call->list.items[i], scope, slot++);
  return first;
}

static Name *name_argument(Compiler *c, Name *inner, Str name, const Expr *argument, Name *scope) {
  inner = jq_name_add(c, inner, NAME_FUNCTION, name, 0);
  inner->body = argument;
  inner->scope = scope;
  return inner;
}

static void compile_function(Compiler *c, Name *name);

static void compile_inline(Compiler *c, const Name *callee, const Expr *call, Name *scope) {
  const Exprs *parameters = parameters_of(callee);
  uint32_t first = compile_values(c, parameters, call, scope);
  uint32_t slot = first;
  Name *inner = callee->scope;
  for (size_t i = 0; i < parameters->count; i++) {
    const Expr *parameter = parameters->items[i];
    if (parameter->by_value) inner = jq_name_add(c, inner, NAME_VARIABLE, parameter->name, slot++);
    if (needs_closure(parameter))
      inner = name_argument(c, inner, parameter->name, call->list.items[i], scope);
    // An argument that is never used must still be right.
    if (!parameter->by_value && !parameter->flag) compile_function(c, inner);
  }
  jq_compile_expr(c, callee->body, inner);
  if (slot > first) emit(c, OP_FORGET, first, slot);
}

static void mark_tail_calls(Function *function) {
  // Going backwards, what leads only to a return becomes one.
  for (size_t i = function->code.count - 1; i-- > 0;) {
    Instruction *at = &function->code.items[i];
    if (at[at->op == OP_JUMP ? at->jump : 1].op != OP_RETURN) continue;
    if (at->op == OP_JUMP || at->op == OP_FORGET) at->op = OP_RETURN;
    if (at->op == OP_CALL) at->op = OP_TAIL_CALL;
  }
}

static void compile_function(Compiler *c, Name *name) {
  Function *caller = c->function;
  uint32_t caller_level = c->level;
  bool was_tracking = c->tracking;
  c->function = name->function = HEAP_NEW(c->heap, Function);
  c->level = name->level + 1;
  c->tracking = true;
  const Exprs *parameters = parameters_of(name);
  Name *scope = name->scope;
  for (size_t i = 0; i < parameters->count; i++) {
    const Expr *parameter = parameters->items[i];
    if (parameter->by_value)
      scope = jq_name_add(c, scope, NAME_VARIABLE, parameter->name, new_slots(c, 1));
    if (needs_closure(parameter))
      scope = jq_name_add(c, scope, NAME_CLOSURE, parameter->name, c->function->closure_count++);
  }
  jq_compile_expr(c, name->body, scope);
  emit(c, OP_RETURN, 0, 0);
  mark_tail_calls(c->function);
  c->function = caller;
  c->level = caller_level;
  c->tracking = was_tracking;
}

static Callee callee_of(Compiler *c, Name *name) {
  if (name->kind == NAME_FUNCTION && !name->function) compile_function(c, name);
  return (Callee){.function = name->function, .hops = hops_to(c, name), .index = name->slot};
}

// An argument that only names a function is passed on as that, so recursion builds no chain.
static Callee closure_of(Compiler *c, const Expr *argument, Name *scope) {
  Name *name = NULL;
  if (argument->kind == EXPR_CALL && argument->list.count == 0)
    name = jq_name_find(c, scope, NAME_FUNCTION, argument);
  return callee_of(c, name ? name : name_argument(c, NULL, STR(""), argument, scope));
}

static void compile_with_frame(Compiler *c, Name *callee, const Expr *call, Name *scope) {
  const Exprs *parameters = parameters_of(callee);
  CallSite *site = HEAP_NEW(c->heap, CallSite);
  uint32_t first = compile_values(c, parameters, call, scope);
  site->value_count = count_values(parameters);
  site->callee = callee_of(c, callee);
  for (size_t i = 0; i < parameters->count; i++)
    if (needs_closure(parameters->items[i]))
      vec_push(c->heap, &site->closures, closure_of(c, call->list.items[i], scope));
  emit(c, OP_CALL, first, 0)->call = site;
}

// The last argument varies most slowly.
static uint32_t compile_arguments(Compiler *c, const Expr *call, Name *scope) {
  uint32_t first = new_slots(c, call->list.count);
  for (size_t i = call->list.count; i-- > 0;)
    jq_compile_operand(c, call->list.items[i], scope, first + (uint32_t)i);
  return first;
}

static void compile_first(Compiler *c, const Expr *generator, Name *scope) {
  uint32_t mark = new_slots(c, 1);
  emit(c, OP_MARK, mark, 0);
  jq_compile_expr(c, generator, scope);
  emit(c, OP_CUT, mark, 0);
  emit(c, OP_CLEAR, mark, c->function->slot_count);
}

static void compile_native(Compiler *c, const Native *native, const Expr *call, Name *scope) {
  switch (native->form) {
  case FORM_EMPTY: emit(c, OP_BACKTRACK, 0, 0); break;
  case FORM_ERROR: emit(c, OP_RAISE, 0, 0); break;
  case FORM_PATH: jq_compile_path(c, call->list.items[0], scope); break;
  case FORM_FIRST: compile_first(c, call->list.items[0], scope); break;
  case FORM_GET_PATH: emit(c, OP_GET_PATH, compile_arguments(c, call, scope), 0); break;
  case FORM_RANGE: emit(c, OP_RANGE, compile_arguments(c, call, scope), 0); break;
  case FORM_INPUT: emit(c, OP_INPUT, 0, 0); break;
  case FORM_INPUTS:
    emit(c, OP_REPEAT, 0, 0);
    emit(c, OP_INPUT, 0, 0)->flag = true;
    break;
  case FORM_REPEAT:
    emit(c, OP_REPEAT, 0, 0);
    jq_compile_expr(c, call->list.items[0], scope);
    break;
  default: emit(c, OP_NATIVE, compile_arguments(c, call, scope), 0)->native = native;
  }
}

static bool can_inline(const Compiler *c, const Name *callee) {
  if (callee->kind == NAME_CLOSURE || (callee->definition && callee->definition->flag))
    return false;
  return c->size < INLINE_SIZE_MAX && c->depth < INLINE_DEPTH_MAX;
}

void jq_compile_call(Compiler *c, const Expr *call, Name *scope) {
  Name *callee = jq_name_find(c, scope, NAME_FUNCTION, call);
  const Native *native = callee ? NULL : jq_native_find(call->name, call->list.count);
  if (native) {
    compile_native(c, native, call, scope);
  } else if (!callee) {
    Buf arity = {.heap = c->heap};
    buf_printf(&arity, "/%zu", call->list.count);
    jq_compile_undefined(c, call, "", buf_cstr(&arity));
  } else if (can_inline(c, callee)) {
    compile_inline(c, callee, call, scope);
  } else {
    compile_with_frame(c, callee, call, scope);
  }
}
