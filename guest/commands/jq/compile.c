// From expressions to instructions.
#include "commands/jq/compiler.h"
#include "kernel/out.h"

// Inlined builtins nest deeper than the program's own text does.
enum { COMPILE_DEPTH_MAX = 2 * NESTING_MAX };

void jq_compile_undefined(Compiler *c, const Expr *expr, const char *sigil, const char *suffix) {
  if (!c->failed && !work.interrupted)
    jq_report(c->jq, expr->source, expr->where, "%s%.*s%s is not defined", sigil,
              STR_ARG(expr->name), suffix);
  c->failed = true;
}

// A constant or a variable: what can be had without running anything.
typedef struct {
  Value constant; // or JQ_NONE
  const Name *variable;
} Simple;

static bool find_simple(Compiler *c, const Expr *expr, Name *scope, Simple *simple) {
  *simple = (Simple){.constant = expr->value};
  if (expr->kind != EXPR_VARIABLE) return expr->kind == EXPR_CONSTANT;
  const Name *name = jq_name_find(c, scope, NAME_VARIABLE, expr);
  if (!name)
    jq_compile_undefined(c, expr, "$", "");
  else if (name->kind == NAME_CONSTANT)
    simple->constant = name->value;
  else
    *simple = (Simple){.constant = JQ_NONE, .variable = name};
  return true;
}

static Instruction *emit_variable(Compiler *c, Op op, const Name *variable, uint32_t b) {
  Instruction *instruction = emit(c, op, variable->slot, b);
  instruction->hops = hops_to(c, variable);
  return instruction;
}

// Returns the slot that holds the input.
static uint32_t compile_aside(Compiler *c, const Expr *expr, Name *scope) {
  uint32_t input = new_slots(c, 1);
  emit(c, OP_SAVE, input, 0);
  PathTracking pause = suspend_tracking(c);
  jq_compile_expr(c, expr, scope);
  resume_tracking(c, pause);
  return input;
}

void jq_compile_operand(Compiler *c, const Expr *expr, Name *scope, uint32_t slot) {
  Simple simple;
  if (expr->kind == EXPR_IDENTITY)
    emit(c, OP_SAVE, slot, 0);
  else if (!find_simple(c, expr, scope, &simple))
    emit(c, OP_STASH, compile_aside(c, expr, scope), slot);
  else if (simple.variable)
    emit_variable(c, OP_STORE_VARIABLE, simple.variable, slot);
  else
    emit(c, OP_STORE_CONSTANT, slot, 0)->value = simple.constant;
}

static void compile_simple(Compiler *c, const Expr *expr, Name *scope) {
  Simple simple;
  find_simple(c, expr, scope, &simple);
  if (simple.variable)
    emit_variable(c, OP_LOAD, simple.variable, 0);
  else
    emit(c, OP_CONSTANT, 0, 0)->value = simple.constant;
}

static void compile_index(Compiler *c, const Expr *expr, Name *scope) {
  bool is_field = expr->b->kind == EXPR_CONSTANT && is_string(expr->b->value);
  uint32_t key = new_slots(c, !is_field);
  if (!is_field) jq_compile_operand(c, expr->b, scope, key);
  jq_compile_expr(c, expr->a, scope);
  Instruction *index = emit(c, is_field ? OP_FIELD : OP_INDEX, key, 0);
  index->value = expr->b->value;
  index->flag = expr->flag;
}

// The right operand varies more slowly.
static void compile_binary(Compiler *c, const Expr *expr, Name *scope) {
  Simple right;
  bool is_simple = find_simple(c, expr->b, scope, &right);
  uint32_t slot = new_slots(c, !is_simple);
  if (!is_simple) jq_compile_operand(c, expr->b, scope, slot);
  PathTracking pause = suspend_tracking(c);
  jq_compile_expr(c, expr->a, scope);
  resume_tracking(c, pause);
  if (!is_simple)
    emit(c, OP_BINARY, slot, 0);
  else if (right.variable)
    emit_variable(c, OP_BINARY_VARIABLE, right.variable, 0);
  else
    emit(c, OP_BINARY_CONSTANT, 0, 0)->value = right.constant;
  vec_last(&c->function->code).flag = (uint8_t)expr->binary;
}

static void compile_comma(Compiler *c, const Exprs *list, Name *scope) {
  VEC(size_t) exits = {0};
  for (size_t i = 0; i + 1 < list->count; i++) {
    size_t fork = emit_jump(c, OP_FORK, 0);
    jq_compile_expr(c, list->items[i], scope);
    vec_push(c->heap, &exits, emit_jump(c, OP_JUMP, 0));
    land(c, fork);
  }
  jq_compile_expr(c, vec_last(list), scope);
  while (exits.count > 0) land(c, vec_pop(&exits));
  vec_free(c->heap, &exits);
}

uint32_t jq_compile_collection(Compiler *c, const Expr *body, Name *scope, bool as_paths) {
  uint32_t array = new_slots(c, 1);
  emit(c, OP_STORE_CONSTANT, array, 0)->value = jq_array(c->heap, 0);
  size_t done = emit_jump(c, OP_LATER, 0);
  (as_paths ? jq_compile_path : jq_compile_expr)(c, body, scope);
  emit(c, OP_APPEND, array, 0);
  land(c, done);
  clear_since(c, array + 1);
  return array;
}

// NULL unless the keys are distinct constants.
static Keys *constant_shape(Compiler *c, const Exprs *members) {
  Value model = jq_object(c->heap);
  for (size_t i = 0; i < members->count; i += 2)
    if (members->items[i]->kind == EXPR_CONSTANT)
      jq_object_place(c->heap, &model, members->items[i]->value);
  return jq_count(model) == members->count / 2 ? as_object(model)->keys : NULL;
}

static void compile_object(Compiler *c, const Exprs *members, Name *scope) {
  Keys *shape = constant_shape(c, members);
  uint32_t first = new_slots(c, shape ? shape->count : members->count);
  uint32_t slot = first;
  for (size_t i = 0; i < members->count; i += 2) {
    const Expr *key = members->items[i], *value = members->items[i + 1];
    if (!shape) jq_compile_operand(c, key, scope, slot++);
    Expr input = {.kind = EXPR_IDENTITY}, same_key = {.kind = EXPR_VARIABLE, .name = STR("*key")};
    Expr lookup = {.kind = EXPR_INDEX, .a = &input, .b = &same_key};
    Name *inner = value ? scope : jq_name_add(c, scope, NAME_VARIABLE, same_key.name, slot - 1);
    jq_compile_operand(c, value ? value : &lookup, inner, slot++);
    if (key->kind != EXPR_CONSTANT) emit(c, OP_CHECK_KEY, slot - 2, 0);
  }
  emit(c, shape ? OP_OBJECT : OP_OBJECT_PAIRS, first, slot)->shape = shape;
}

static bool is_empty_text(const Expr *expr) {
  return expr->kind == EXPR_CONSTANT && is_string(expr->value) && as_str(expr->value).len == 0;
}

// The last part varies most slowly.
static void compile_string(Compiler *c, const Exprs *parts, Name *scope) {
  const Expr *first = parts->items[0], *last = vec_last(parts);
  size_t start = is_empty_text(first), count = parts->count - start - is_empty_text(last);
  uint32_t slot = new_slots(c, count);
  for (size_t i = count; i-- > 0;)
    jq_compile_operand(c, parts->items[start + i], scope, slot + (uint32_t)i);
  emit(c, OP_CONCATENATE, slot, slot + (uint32_t)count);
}

static void compile_if(Compiler *c, const Expr *expr, Name *scope) {
  size_t branch = emit_jump(c, OP_BRANCH, compile_aside(c, expr->a, scope));
  jq_compile_expr(c, expr->b, scope);
  size_t exit = emit_jump(c, OP_JUMP, 0);
  land(c, branch);
  jq_compile_expr(c, expr->c, scope);
  land(c, exit);
}

// `try a catch b` and `a // b`.
static void compile_fallback(Compiler *c, const Expr *expr, Name *scope, Op begin, Op end) {
  uint32_t mark = new_slots(c, 1);
  size_t fallback = emit_jump(c, begin, mark);
  jq_compile_expr(c, expr->a, scope);
  emit(c, end, mark, 0);
  size_t exit = emit_jump(c, OP_JUMP, 0);
  land(c, fallback);
  if (expr->b)
    jq_compile_expr(c, expr->b, scope);
  else
    emit(c, OP_BACKTRACK, 0, 0);
  land(c, exit);
}

void jq_compile_path(Compiler *c, const Expr *expr, Name *scope) {
  bool was_tracking = c->tracking;
  uint32_t outer = new_slots(c, 1);
  emit(c, OP_PATH_BEGIN, outer, 0);
  c->tracking = true;
  jq_compile_expr(c, expr, scope);
  c->tracking = was_tracking;
  emit(c, OP_PATH_END, outer, 0);
}

// A program's `break` is an error that `try` can see, as in jq. A builtin's just drops forks.
static void compile_label(Compiler *c, const Expr *expr, Name *scope) {
  uint32_t slot = new_slots(c, 1);
  emit(c, expr->source->name ? OP_LABEL : OP_MARK, slot, 0);
  jq_compile_expr(c, expr->a, jq_name_add(c, scope, NAME_LABEL, expr->name, slot));
}

static void compile_break(Compiler *c, const Expr *expr, Name *scope) {
  const Name *label = jq_name_find(c, scope, NAME_LABEL, expr);
  if (!label) {
    jq_compile_undefined(c, expr, "$*label-", "");
    return;
  }
  emit_variable(c, expr->source->name ? OP_LOAD : OP_CUT, label, 0);
  emit(c, expr->source->name ? OP_RAISE : OP_BACKTRACK, 0, 0);
}

static void compile_by_kind(Compiler *c, const Expr *expr, Name *scope) {
  switch (expr->kind) {
  case EXPR_CONSTANT:
  case EXPR_VARIABLE: compile_simple(c, expr, scope); break;
  case EXPR_CALL: jq_compile_call(c, expr, scope); break;
  case EXPR_INDEX: compile_index(c, expr, scope); break;
  case EXPR_EACH:
    jq_compile_expr(c, expr->a, scope);
    emit(c, OP_EACH, 0, 0)->flag = expr->flag;
    break;
  case EXPR_PIPE:
    for (size_t i = 0; i < expr->list.count; i++) jq_compile_expr(c, expr->list.items[i], scope);
    break;
  case EXPR_COMMA: compile_comma(c, &expr->list, scope); break;
  case EXPR_ARRAY: emit(c, OP_MOVE, jq_compile_collection(c, expr->a, scope, false), 0); break;
  case EXPR_OBJECT: compile_object(c, &expr->list, scope); break;
  case EXPR_STRING: compile_string(c, &expr->list, scope); break;
  case EXPR_BINARY: compile_binary(c, expr, scope); break;
  case EXPR_OTHERWISE: compile_fallback(c, expr, scope, OP_OTHERWISE, OP_FOUND); break;
  case EXPR_TRY: compile_fallback(c, expr, scope, OP_TRY, OP_TRY_END); break;
  case EXPR_SET:
  case EXPR_UPDATE:
  case EXPR_COMBINE: jq_compile_assignment(c, expr, scope); break;
  case EXPR_IF: compile_if(c, expr, scope); break;
  case EXPR_BIND:
  case EXPR_REDUCE:
  case EXPR_FOREACH: jq_compile_binding(c, expr, scope); break;
  case EXPR_LABEL: compile_label(c, expr, scope); break;
  case EXPR_BREAK: compile_break(c, expr, scope); break;
  case EXPR_SCOPE: jq_compile_expr(c, expr->a, jq_name_define(c, scope, &expr->list)); break;
  default: break;
  }
}

void jq_compile_expr(Compiler *c, const Expr *expr, Name *scope) {
  c->failed |= work_interrupted(4);
  if (c->failed) return;
  if (c->depth >= COMPILE_DEPTH_MAX) {
    err_printf(c->jq->task, "jq: error: program nested too deeply\n");
    c->failed = true;
    return;
  }
  c->size++;
  c->depth++;
  compile_by_kind(c, expr, scope);
  c->depth--;
}

Function *jq_compile(Jq *jq, const Source *source, Value named, Value positional) {
  Module module;
  if (!jq_parse(jq, source, false, &module)) return NULL;
  if (!module.body) {
    err_printf(jq->task, "jq: error: Top-level program not given (try \".\")\n");
    return NULL;
  }
  Compiler c = {.jq = jq, .heap = jq->heap, .named = named, .positional = positional};
  c.function = HEAP_NEW(c.heap, Function);
  Name *scope = jq_name_module(&c, &module, jq->program_folder, NULL);
  jq_compile_expr(&c, module.body, scope);
  emit(&c, OP_OUTPUT, 0, 0);
  return c.failed ? NULL : c.function;
}
